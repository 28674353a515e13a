"""From Verilog in a folder to a bitstream: Yosys, nextpnr and the packer, seeded and in the sandbox."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from paircoder_rtl.errors import InputError, UnavailableError
from paircoder_rtl.fpga import constraints, pll, tools
from paircoder_rtl.fpga.boards import Board
from paircoder_rtl.fpga.families.family import Family, Pad
from paircoder_rtl.fpga.settings import DEFAULTS, BuildSettings
from paircoder_rtl.netlist.model import Bit, Netlist
from paircoder_rtl.netlist.yosys import FLATTEN, Reader, run_script
from paircoder_rtl.toolchain import cache, programs, progress, sandbox
from paircoder_rtl.verdict import clip

DESIGN = "design.il"
EXPORTED = "design.json"
GENERIC = "generic.json"
"""The design as written, flattened: its cells still know their source lines."""
COARSE = "coarse.json"
"""The same after Yosys has simplified it and settled its memories' ports, just before mapping."""
REFERENCE = "reference.v"
"""The same as Verilog, in a module named `paircoder_reference`. Only `from_zero` writes it."""
MAPPED = "mapped.json"
NETLIST = "mapped.v"
LOG = "nextpnr.log"
SDF = "routed.sdf"
INNER_CLOCK = "paircoder_clock"
REGISTER = "paircoder_register"
"""An attribute of the wires that the source declares as registers, unlike their other names."""
_MARK_REGISTERS = f"setattr -set {REGISTER} 1 t:$*dff* %co:+[Q] w:* %i"

# Info: 	         ICESTORM_LC:     379/   5280     7%
_USE = re.compile(r"^Info:\s+(\w+):\s+(\d+)/\s*(\d+)\s+\d+%", re.MULTILINE)
# Info:     Derived frequency constraint of 48.0 MHz for net clock
_DERIVED = re.compile(r"Derived frequency constraint of ([\d.]+) MHz for net (\S+)")
# ERROR: Unable to find legal placement for all cells, design is probably at utilisation limit.
_NO_ROOM = re.compile(r"(?i)unable to (place|find)|failed to (place|route|expand)|no BELs remaining")
# ERROR: package does not have a pin named '99' (on line 1)
# ERROR: IO pin 'led$tr_io' constrained to pin 'Z9', which does not exist for package 'CABGA381'.
# ERROR: Pin 99 not found (pin# style)
_BAD_PIN = re.compile(
    r"(?i)does not have a pin|does not exist for package|unsupported package|IO voltages|Pin \w+ not found"
)


@dataclass(frozen=True)
class Use:
    used: int
    available: int


@dataclass(frozen=True)
class Step:
    """One of nextpnr's steps along a path."""

    kind: str
    delay_ns: float
    net: str
    to_cell: str
    to_pin: str


@dataclass(frozen=True)
class ClockTiming:
    net: str
    fmax_mhz: float
    constraint_mhz: float
    path: list[Step]


@dataclass(frozen=True)
class Build:
    folder: Path
    constraints: Path
    use: dict[str, Use]
    clocks: list[ClockTiming] = field(default_factory=list)
    derived: dict[str, float] = field(default_factory=dict)
    """MHz of the nets that nextpnr worked out from a PLL's or an oscillator's settings."""
    no_room: str = ""
    """nextpnr's complaint, where the design does not fit."""
    bitstream: Path | None = None

    @property
    def netlist(self) -> Path:
        """The mapped design as Verilog; `primitives.library` has the models of its cells."""
        return self.folder / NETLIST

    @property
    def fits(self) -> bool:
        return not self.no_room


def export(reader: Reader, folder: Path, *, inner_clock: str | None = None) -> Netlist:
    """Write the elaborated design to DESIGN, and return it flattened with its resets worked out.

    `inner_clock` names a net to bring out as the extra port INNER_CLOCK.
    """
    commands = ["proc -latches warn", "delete t:$print t:$check"]
    if inner_clock:
        commands += [*FLATTEN, f"cd {reader.top}", f"add -output {INNER_CLOCK} 1"]
        commands += [f"connect -set {INNER_CLOCK} \\{inner_clock}", "cd"]
    commands += ["select =* =A:blackbox %d", f"write_rtlil -selected {DESIGN}", "select -clear", *FLATTEN]
    commands += ["tribuf", "opt_expr", "opt_dff", "opt_clean", f"json -o {EXPORTED} A:top"]
    done = reader.run(folder, commands)
    if not done.ok:
        raise UnavailableError(f"Yosys could not read the design: {reader.sources.restore_names(done.error)}")
    return Netlist.load(folder / EXPORTED)


def build(
    folder: Path,
    board: Board,
    *,
    files: Sequence[str],
    top: str,
    pads: Mapping[str, Pad],
    clocks: Mapping[str, float],
    other_mhz: float | None = None,
    hasty: bool = False,
    seed: int = 1,
    timeout: float = 300,
) -> Build:
    """The whole flow. Every port bit needs a pad. A design that misses timing still gets its bitstream."""
    synthesize(folder, board, files, top, timeout=timeout, traceable=False)
    routed = place_and_route(
        folder, board, pads, clocks, other_mhz=other_mhz, hasty=hasty, seed=seed, timeout=timeout
    )
    return pack(routed, board, timeout) if routed.fits else routed


def synthesize(
    folder: Path,
    board: Board,
    files: Sequence[str],
    top: str,
    *,
    timeout: float,
    from_zero: bool = False,
    settings: BuildSettings = DEFAULTS,
    timing_only: bool = False,
    traceable: bool = True,
    cached: bool = False,
) -> None:
    """Map `.v`, `.sv` and `.il` files in `folder` to the board's part.

    With `from_zero`, a register that has no initial value starts at 0. Left undefined, Yosys may
    start it anywhere, and recodes state machines so that they power up in no state at all.
    With `timing_only`, there is no NETLIST, and the ports have no buffers.
    Unless `traceable`, there is no GENERIC or COARSE.
    """
    if not all(re.fullmatch(r"[\w.$/][\w.$/-]*", word) for word in (*files, top)):
        raise InputError(f"'{top}' cannot be built for a board: give the top module a plain name.")
    script = [f"read_rtlil {name}" if name.endswith(".il") else f"read_verilog -sv {name}" for name in files]
    family = board.family
    flags = settings.words_for("synthesis", family)
    synth = " ".join([family.synthesis(board), f"-top {top}", *family.synthesis_flags, *flags])
    script += settings.words_for("script", family)
    script += [f"{synth} -run :{family.mapping_starts_at}", "proc -latches warn"]
    if from_zero:
        script += ["tribuf", "opt_clean", f"zinit -all {family.can_start_at_zero}".strip()]
    if traceable:
        script += ["design -save whole", _MARK_REGISTERS, *FLATTEN, "opt_clean", "memory_collect"]
        script += [f"json -o {GENERIC} A:top"]
        if from_zero:
            script += ["rename -top paircoder_reference", f"write_verilog -noattr {REFERENCE}"]
        script += ["design -load whole"]
    script += [
        *family.mapping(synth, any_pins=timing_only),
        *FLATTEN,
        "blackbox =A:whitebox",
        f"write_json {MAPPED}",
    ]
    if not timing_only:
        # Memory with no contents is loaded with zeros, and single nets simulate faster than buses.
        script += ["setundef -zero -params " + " ".join(f"t:{kind}" for kind in family.memory_cells)]
        script += ["splitnets", "opt_clean -purge", f"write_verilog -noattr {NETLIST}"]
    if traceable:
        # Stopping the first run here to look would change how it maps the design.
        script += ["design -load whole", f"{synth} -run {family.mapping_starts_at}:map_ram"]
        script += [_MARK_REGISTERS, *FLATTEN, f"json -o {COARSE} A:top"]
    key = _key(folder, files, script, programs.require("yosys").version) if cached else None
    outputs = [
        *[GENERIC, COARSE] * traceable,
        MAPPED,
        *[NETLIST] * (not timing_only),
        *[REFERENCE] * from_zero,
    ]
    with progress.working("mapping", like=(board.part, top, _size_class(folder, *files))):
        outcome = tools.remembered(key, folder, outputs, lambda: run_script(folder, script, timeout))
    if outcome.timed_out:
        raise UnavailableError(f"Yosys did not finish in {timeout:g} s. Allow it longer with --timeout.")
    if not outcome.ok:
        raise UnavailableError(f"Yosys could not map the design to the {board.part}: {_errors(outcome)}")


def place_and_route(
    folder: Path,
    board: Board,
    pads: Mapping[str, Pad],
    clocks: Mapping[str, float],
    *,
    seed: int,
    timeout: float,
    other_mhz: float | None = None,
    hasty: bool = False,
    netlist: str = MAPPED,
    any_pins: bool = False,
    settings: BuildSettings = DEFAULTS,
    pack_only: bool = False,
    cached: bool = False,
) -> Build:
    """With `any_pins`, nextpnr chooses the pins that `pads` leaves out: for timing only.

    `other_mhz` is its aim for clocks made by logic, by default the fastest of the rest.
    If `hasty`, it places with no regard to timing, which takes a third less time.
    """
    family = board.family
    seed = seed if settings.seed is None else settings.seed
    pins = folder / f"pins{family.constraints_suffix}"
    pins.write_text(constraints.render(family, pads, clocks))
    made = {}
    if not family.times_as_mapped:
        mapped = Netlist.load(folder / netlist)
        made, netlist = _made_clocks(mapped, board, clocks), "timeable.json"
        family.make_timeable(mapped)
        (folder / netlist).write_text(mapped.text(), encoding="utf-8")
    fastest = other_mhz or max([*clocks.values(), *made.values()], default=board.clock.mhz)
    arguments = [
        *family.nextpnr_arguments(board, pins.name, any_pins=any_pins),
        *settings.words_for("nextpnr", family),
        *("--json", netlist, *(["--pack-only"] if pack_only else ["--report", "report.json", "--sdf", SDF])),
        *("--seed", str(seed % 2**31), "--freq", f"{fastest:g}"),
        # A latch becomes a loop of logic on these parts. Synthesis has refused all unintended ones.
        *("--timing-allow-fail", "--ignore-loops"),
        *["--no-tmdriv"] * hasty,
    ]
    key = _key(folder, [netlist, pins.name], arguments, tools.version(family.nextpnr)) if cached else None
    outputs = [] if pack_only else ["report.json", SDF]
    step = "packing" if pack_only else "placing and routing"
    with progress.working(step, like=(board.part, _size_class(folder, netlist))):
        outcome = tools.remembered(
            key, folder, outputs, lambda: tools.run(family.nextpnr, arguments, folder, timeout)
        )
    (folder / LOG).write_text(outcome.output, encoding="utf-8")
    use = {kind: Use(int(used), int(available)) for kind, used, available in _USE.findall(outcome.output)}
    if outcome.ok and pack_only:
        return Build(folder, pins, use)
    if outcome.ok:
        derived = {plain(net, family): float(mhz) for mhz, net in _DERIVED.findall(outcome.output)}
        return Build(folder, pins, use, _timing(folder / "report.json", family), derived | made)
    errors = _errors(outcome)
    if _BAD_PIN.search(errors):
        raise InputError(f"The pins do not suit the {board.part} in {board.package}: {errors}")
    if _NO_ROOM.search(errors) or any(kind.used > kind.available for kind in use.values()):
        return Build(folder, pins, use, no_room=errors)
    raise UnavailableError(f"nextpnr stopped: {errors}")


def pack(routed: Build, board: Board, timeout: float) -> Build:
    family = board.family
    arguments = family.pack_arguments(board)
    outcome = tools.run(family.packer, arguments, routed.folder, timeout)
    if not outcome.ok:
        raise UnavailableError(f"{family.packer} stopped: {_errors(outcome)}")
    return replace(routed, bitstream=routed.folder / arguments[-1])


def _made_clocks(mapped: Netlist, board: Board, clocks: Mapping[str, float]) -> dict[str, float]:
    """By each name of each net that a PLL or an oscillator drives and something reads."""
    made = pll.made_clocks(mapped, board, clocks)
    read: dict[Bit, float] = {bit: mhz for bit, mhz in made.items() if mapped.readers[bit]}
    return {label: mhz for label, bit in mapped.by_label.items() if (mhz := read.get(bit))}


def _size_class(folder: Path, *names: str) -> int:
    return progress.size_class(sum((folder / name).stat().st_size for name in names))


def _key(folder: Path, inputs: Sequence[str], commands: Sequence[str], version: str) -> str:
    return cache.digest(version, commands, *((folder / name).read_bytes() for name in inputs))


def _timing(path: Path, family: Family) -> list[ClockTiming]:
    report = json.loads(path.read_text(encoding="utf-8", errors="replace"))
    # "from": "posedge clk$SB_IO_IN_$glb_clk", "to": "negedge clk$SB_IO_IN_$glb_clk"
    paths = {
        (found["from"].partition(" ")[2], found["to"].partition(" ")[2]): [
            Step(
                step["type"],
                step["delay"],
                plain(step.get("net", ""), family),
                step["to"]["cell"],
                step["to"]["port"],
            )
            for step in found["path"]
        ]
        for found in reversed(report["critical_paths"])
    }
    return [
        ClockTiming(plain(net, family), fmax["achieved"], fmax["constraint"], paths.get((net, net), []))
        for net, fmax in report["fmax"].items()
    ]


def plain(net: str, family: Family) -> str:
    """A net's name as it was before nextpnr."""
    return re.sub(family.net_marks, "", net)


def _errors(outcome: sandbox.Outcome) -> str:
    errors = re.findall(r"ERROR: (.*)", outcome.output)
    return clip(" ".join(errors) or outcome.output.strip()[-400:] or f"exit code {outcome.returncode}", 600)
