"""The keyword arguments of every function that reads RTL, checked and turned into oracle inputs."""

import difflib
import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, TypedDict, get_args

from paircoder_rtl.design.model import Design, ParameterValue, Simulator, Testbench
from paircoder_rtl.errors import InputError
from paircoder_rtl.oracle.checks import Checks

PathLike = str | os.PathLike[str]
_DEFAULT_MUTANTS = 100
_MOST_MUTANTS = 10_000


class RtlOptions(TypedDict, total=False):
    top: str | None
    includes: Sequence[PathLike]
    defines: Mapping[str, str]
    parameters: Mapping[str, ParameterValue]
    data: Sequence[PathLike]
    simulator: Simulator | None
    seed: int
    timeout: float
    allow_latches: Sequence[str]
    simulation_only: Sequence[str]
    mutants: int
    min_kill: float | None
    coverage: bool
    board: str | None
    clock: float | Mapping[str, float] | None
    pins: Mapping[str, str]
    constraints: PathLike | None
    on_board: str | None
    board_mode: Literal["auto", "stepped", "burst"]
    uart_pins: tuple[str, str] | None
    cache: bool


def paths(given: PathLike | Sequence[PathLike]) -> tuple[Path, ...]:
    """One path or several, each of which must be a file."""
    found = tuple(map(Path, [given] if isinstance(given, str | os.PathLike) else given))
    for path in found:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name the files in it, or run `paircoder-rtl gate {path}`.")
        if not path.is_file():
            raise InputError(f"{path} does not exist or is not a regular file. Check the path.")
    return found


def design_from(files: PathLike | Sequence[PathLike], options: RtlOptions) -> Design:
    design = Design(
        files=paths(files),
        top=options.get("top"),
        includes=tuple(map(Path, options.get("includes", ()))),
        defines={name: str(value) for name, value in options.get("defines", {}).items()},
        parameters=dict(options.get("parameters", {})),
        data=paths(options.get("data", ())),
    )
    if any(path.suffix.lower() == ".f" for path in design.files):
        from paircoder_rtl.design.readers.filelist import expand_lists

        return expand_lists(design)
    return design


def checks_from(
    options: RtlOptions,
    tests: Sequence[Testbench] = (),
    *,
    against: Design | None = None,
    generated: bool = False,
) -> Checks:
    _refuse_unknown(options)
    clock = options.get("clock")
    constraints = options.get("constraints")
    min_kill = options.get("min_kill")
    checks = Checks(
        tests=tuple(tests),
        simulator=options.get("simulator"),
        seed=options.get("seed", Checks.seed),
        timeout=options.get("timeout", Checks.timeout),
        generated=generated,
        allow_latches=tuple(options.get("allow_latches", ())),
        simulation_only=tuple(options.get("simulation_only", ())),
        mutants=options.get("mutants", 0 if min_kill is None else _DEFAULT_MUTANTS),
        min_kill=min_kill,
        coverage=options.get("coverage", False),
        against=against,
        board=options.get("board"),
        clocks=dict(clock) if isinstance(clock, Mapping) else {} if clock is None else {"": clock},
        pins=dict(options.get("pins", {})),
        constraints=paths(constraints)[0] if constraints else None,
        on_board=options.get("on_board"),
        board_mode=options.get("board_mode", "auto"),
        uart_pins=options.get("uart_pins"),
    )
    _refuse_out_of_range(checks)
    _refuse_bad_on_board(options)
    return checks


def _refuse_unknown(options: RtlOptions) -> None:
    for name in options.keys() - RtlOptions.__annotations__.keys():
        close = difflib.get_close_matches(name, RtlOptions.__annotations__, n=1)
        raise InputError(f"there is no option {name!r}." + (f" Did you mean {close[0]!r}?" if close else ""))


def _refuse_out_of_range(checks: Checks) -> None:
    rules = {
        "--simulator is icarus or verilator": checks.simulator in (None, *get_args(Simulator)),
        "--seed is a whole number from 0 to 2147483647": 0 <= checks.seed < 2**31,
        "--timeout is a number of seconds above 0": 0 < checks.timeout < math.inf,
        f"--mutants is a number from 0 to {_MOST_MUTANTS}": 0 <= checks.mutants <= _MOST_MUTANTS,
        "--min-kill is a share from 0 to 1, such as 0.9": 0 <= (checks.min_kill or 0) <= 1,
        "--min-kill needs --mutants above 0": not checks.min_kill or checks.mutants > 0,
        "--clock is in MHz, above 0 and at most 2000": all(0 < mhz <= 2000 for mhz in checks.clocks.values()),
        "--board-mode is auto, stepped or burst": checks.board_mode in ("auto", "stepped", "burst"),
        "--uart-pins takes two pins, as RX,TX": checks.uart_pins is None or len(checks.uart_pins) == 2,
    }
    for rule, holds in rules.items():
        if not holds:
            raise InputError(f"{rule}.")


def _refuse_bad_on_board(options: RtlOptions) -> None:
    where = options.get("on_board")
    if where is None:
        for name, flag in (("board_mode", "--board-mode"), ("uart_pins", "--uart-pins")):
            if options.get(name):
                raise InputError(f"{flag} needs --on-board, with `virtual` or a serial port.")
    elif not where.strip():
        raise InputError("--on-board takes `virtual` or a serial port, and was given nothing.")
    elif where.isalpha() and where.lower() != "virtual":
        close = difflib.get_close_matches(where.lower(), ["virtual"])
        if close and not Path(where).exists():
            raise InputError(f"--on-board {where} is not a serial port. Did you mean `virtual`?")
