"""Models and declarations of vendor primitives: Yosys's where it has them, ours where its are empty."""

import functools
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.fpga.families import FAMILIES
from paircoder_rtl.fpga.families.family import Family
from paircoder_rtl.toolchain import programs

_MODELS = Path(__file__).with_name("families")
_WAIVED = re.findall(
    r"\w+",
    """ASSIGNIN BLKSEQ CASEINCOMPLETE COMBDLY DECLFILENAME INITIALDLY LATCH MULTIDRIVEN PINMISSING SELRANGE
    TIMESCALEMOD UNDRIVEN UNOPTFLAT UNUSED WIDTH ZERODLY""",
)
# Synthesis leaves this cell for nextpnr to put in an I/O block.
_TRISTATE = "module \\$_TBUF_ (input A, input E, output Y);\n  assign Y = E ? A : 1'bz;\nendmodule\n"


@dataclass(frozen=True)
class Primitives:
    family: Family
    modules: frozenset[str]
    """The names that are primitives of this family."""
    unmodelled: frozenset[str]
    """Those of them that nothing models: a simulation that holds one proves nothing."""
    simulation: str
    """Verilator needs `--timing` for the PLLs and oscillators."""
    blackboxes: str


@dataclass(frozen=True)
class _Primitive:
    declaration: str
    model: str | None


def for_modules(names: Collection[str]) -> Primitives | None:
    """The primitives among these undefined modules, of the family that has the most of them."""
    # Gowin has rPLL and pROM.
    if not any(name[1:].isupper() for name in names):
        return None
    telling = {
        family: sum(
            not re.fullmatch(family.common_names, name) for name in _primitives(family).keys() & names
        )
        for family in FAMILIES.values()
    }
    family = max(telling, key=telling.__getitem__)
    if not telling[family]:
        return None
    known = _primitives(family)
    modules = sorted(known.keys() & set(names))
    return Primitives(
        family,
        frozenset(modules),
        frozenset(name for name in modules if known[name].model is None),
        _simulation(known, modules),
        _waived("".join(f"(* blackbox *)\n{known[name].declaration}endmodule\n" for name in modules)),
    )


def library(family: Family, netlist: str | None = None) -> str:
    """Models of the cells in a mapped Verilog netlist, or of all that synthesis can infer."""
    known = _primitives(family)
    modelled = [name for name, primitive in known.items() if primitive.model]
    names = modelled if netlist is None else sorted(_instantiated(netlist, known))
    # Synthesis has tied off every open input, and plain nets simulate faster.
    return re.sub(r"\btri[01] ", "", _simulation(known, names)) + _TRISTATE


def _instantiated(text: str, known: Collection[str]) -> set[str]:
    return {
        name
        for name in re.findall(r"(?<![.\w])([a-z]?[A-Z]\w+)\s+(?:#|[\\\w]\S*\s*\()", text)
        if name in known
    }


def _simulation(known: dict[str, _Primitive], names: list[str]) -> str:
    needed = list(names)
    texts = []
    for name in needed:
        texts.append(known[name].model or f"{known[name].declaration}endmodule\n")
        needed += sorted(_instantiated(texts[-1], known) - set(needed))
    return "`timescale 1ns / 1ps\n`default_nettype wire\n" + _waived("".join(texts))


def _waived(text: str) -> str:
    waivers = "".join(f"/* verilator lint_off {rule} */\n" for rule in _WAIVED)
    return f"/* verilator lint_save */\n{waivers}{text}/* verilator lint_restore */\n"


@functools.cache
def _primitives(family: Family) -> dict[str, _Primitive]:
    text = "\n".join(_yosys_file(name) for name in family.library_files)
    text = re.sub(r"//.*|/\*[\s\S]*?\*/|\(\*(?!\))[\s\S]*?\*\)|\bspecify\b[\s\S]*?\bendspecify\b", "", text)
    text = family.without_macros(text)
    ours = _our_models(family)
    found = {}
    for whole, header, name, body in re.findall(r"(?s)((\bmodule\s+(\w+)[^;]*;)(.*?)\bendmodule)", text):
        ports_in_header = re.search(r"\b(input|output|inout)\b", header)
        keywords = "parameter" if ports_in_header else "parameter|input|output|inout"
        statement = rf"\b(?:{keywords})\b[^;]*;"
        declaration = "\n".join([header, *re.findall(statement, body)]) + "\n"
        model = None
        if name in ours:
            model = f"{declaration}{ours.pop(name)}endmodule\n"
        elif re.sub(statement, "", body).strip() or not re.search(r"\b(output|inout)\b", whole):
            model = whole + "\n"
        found[name] = _Primitive(re.sub(r"\btri[01] ", "", declaration), model)
    helper = (_MODELS / "multiplier.v").read_text(encoding="utf-8")
    return {**found, "PAIRCODER_MULTIPLIER": _Primitive("", helper)}


def _our_models(family: Family) -> dict[str, str]:
    """Module bodies by name. Each follows a `//# NAME...` line, and a name may have several parts."""
    bodies: dict[str, str] = {}
    path = _MODELS / f"{family.name}.vh"
    for section in path.read_text(encoding="utf-8").split("\n//# ")[1:] if path.exists() else []:
        names, _, body = section.partition("\n")
        # {{DIA 18}} stands for {DIA17, ..., DIA0}: some primitives have a port for each bit.
        body = re.sub(
            r"\{\{(\w+) (\d+)\}\}",
            lambda bus: "{" + ", ".join(f"{bus[1]}{bit}" for bit in reversed(range(int(bus[2])))) + "}",
            body,
        )
        # {{INITVAL}} stands for a block RAM's 64 rows, {INITVAL_3F, ..., INITVAL_00}.
        body = re.sub(
            r"\{\{(INIT\w+)\}\}",
            lambda rows: "{" + ", ".join(f"{rows[1]}_{row:02X}" for row in reversed(range(64))) + "}",
            body,
        )
        for name in names.split():
            bodies[name] = bodies.get(name, "") + body + "\n"
    return bodies


def _yosys_file(name: str) -> str:
    yosys = programs.require("yosys").path.resolve()
    for share in (yosys.parent.parent / "share" / "yosys", yosys.parent / "share"):
        if (share / name).is_file():
            return (share / name).read_text(encoding="utf-8", errors="replace")
    raise UnavailableError(f"The installation of {yosys} has no share/yosys/{name}. Install Yosys whole.")
