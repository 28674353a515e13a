"""What pyslang knows of a design: its top, ports, parameters and errors."""

import difflib
import json
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from paircoder_rtl.design.model import Parameters, Port
from paircoder_rtl.design.sources import Sources
from paircoder_rtl.design.values import checked_parameters, identifier, literal
from paircoder_rtl.errors import InputError, UnavailableError
from paircoder_rtl.toolchain import sandbox
from paircoder_rtl.toolchain.scratch import temporary_folder
from paircoder_rtl.verdict import Record, clip

LIBRARY = "src/_library.v"
Place = tuple[str, int]
"""A staged name and a line."""


class Diagnostic(NamedTuple):
    code: str
    message: str
    file: str
    line: int


class Declaration(NamedTuple):
    file: str
    line: int
    is_input: bool


class FilledArray(NamedTuple):
    file: str
    line: int
    words: int


class Elaboration(Record):
    top: str = ""
    """Empty where no top could be elaborated: see `errors` and `tops`."""
    tops: list[str] = []
    """The modules that could be the top, where none was named."""
    systemverilog: bool = True
    """False where the code parses only with the keywords of Verilog-2005."""
    ports: list[Port] = []
    compound_ports: list[str] = []
    """Interfaces and unpacked arrays, which `ports` leaves out."""
    parameters: Parameters = {}
    local_parameters: Parameters = {}
    inner_parameters: Parameters = {}
    """Those below the top whose names suggest a clock rate, as `uart.CLK_HZ`."""
    modules: dict[str, Place] = {}
    used_modules: list[str] = []
    unknown_modules: dict[str, Place] = {}
    black_boxes: list[str] = []
    errors: list[Diagnostic] = []
    strict_errors: list[Diagnostic] = []
    """What the standard forbids and most tools allow."""
    timed_blocks: list[Place] = []
    empty_ranges: list[Place] = []
    """Declarations that come out as `[-1:0]` or the like, where a parameter of the top is 0 or less."""
    filled_arrays: list[FilledArray] = []
    """Each `initial` block that sets an array in a loop."""
    declarations: dict[str, Declaration] = {}
    """With `locate`: every signal, by its path below the top."""
    watched: list[Parameters] = []
    """The parameters of each instance of the module named by `watch`."""
    watched_path: str = ""
    """The hierarchical name of the first of them."""


def elaborate(
    sources: Sources,
    top: str | None = None,
    parameters: Parameters | None = None,
    *,
    library: str = "",
    watch: str | None = None,
    locate: bool = False,
    timeout: float = 300,
) -> Elaboration:
    """`library` declares vendor primitives. With `watch`, the top is a bench around that module."""
    found = Elaboration.model_validate_json(
        ask_pyslang(
            "slang_probe.py", sources, request(sources, top, parameters, watch, locate), library, timeout
        )
    )
    for values in (found.parameters, found.local_parameters, found.inner_parameters, *found.watched):
        values.update({name: _number(str(text)) for name, text in values.items()})
    return found


def request(
    sources: Sources,
    top: str | None,
    parameters: Parameters | None,
    watch: str | None = None,
    locate: bool = False,
) -> dict[str, object]:
    values = checked_parameters(parameters or {})
    return {
        "files": [*sources.order, LIBRARY],
        "library": LIBRARY,
        "top": top and identifier(top, "a top module"),
        "parameters": [f"{name}={literal(value)}" for name, value in values.items()],
        "may_be_2005": not all(name.endswith(".sv") for name in sources.order[1:]),
        "watch": watch,
        "locate": locate,
    }


def ask_pyslang(script: str, sources: Sources, asked: object, library: str, timeout: float) -> str:
    """What a script of this package answers. An `include` can name any file, so it runs in the sandbox."""
    here = Path(__file__).parent
    with temporary_folder() as scratch:
        sources.write(scratch)
        (scratch / LIBRARY).write_text(library + "\n", encoding="utf-8")
        done = sandbox.run(
            [sys.executable, "-P", here / script],
            scratch,
            env={**sandbox.python_environment(), "PYTHONPATH": ":".join(sandbox.this_package())},
            stdin=json.dumps(asked),
            split=True,
            limits=sandbox.Limits(max(timeout, 30), output_mb=256),
        )
    if not done.ok:
        reason = "ran out of time" if done.timed_out else f"crashed: {clip(done.errors.strip(), 600)}"
        raise UnavailableError(f"pyslang {reason}")
    return done.output


def require_top(found: Elaboration, top: str | None, parameters: Mapping[str, object]) -> None:
    """Refuse a top or a parameter that the design lacks. Broken code is for lint to report."""
    if any(error.code == "InvalidTopModule" for error in found.errors) and len(found.errors) == 1:
        raise InputError(
            f"{top or found.tops[0]} has a parameter with no default value. Give it one with --param."
        )
    if found.errors and not found.top:
        return
    if not found.modules:
        raise InputError("the sources hold no module.")
    if top and top not in found.modules:
        raise InputError(f"there is no module {top}. {suggestion(top, found.modules)}")
    if not found.top:
        raise InputError(f"the top could be {clip(', '.join(found.tops), 400)}. Choose one with --top.")
    for name in parameters:
        if name not in found.parameters and not found.errors:
            raise InputError(f"{found.top} has no parameter {name}. {suggestion(name, found.parameters)}")


def suggestion(name: str, known: Iterable[str]) -> str:
    by_folded = {other.casefold(): other for other in known}
    close = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    if close:
        return f"Did you mean {by_folded[close[0]]}?"
    return f"It has: {clip(', '.join(by_folded.values()), 400)}." if by_folded else "It has none."


def _number(text: str) -> int | float | str:
    if "'" in text or text.startswith('"'):
        return text
    number: int | float = json.loads(text)
    return number
