"""From a command's options, and paircoder.toml under them, to what the oracle takes."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic, TypeVar

from paircoder_rtl.config_search import FILE_NAME, find_config
from paircoder_rtl.design.files import admitted, boundary, shown
from paircoder_rtl.design.model import Design, Parameters, Testbench
from paircoder_rtl.errors import InputError
from paircoder_rtl.options import CheckOptions, DesignOptions, RtlOptions, TargetOptions
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.verdict import Verdict

Taken = TypeVar("Taken", bound=TargetOptions)

# How to read a design. Nothing else of [defaults] applies unasked, since it would change what is checked.
_FOR_READING = (
    "includes",
    "defines",
    "data",
    "allow_latches",
    "simulation_only",
    "waiver_files",
    "related_clocks",
    "buses",
    "bus_wait",
)


@dataclass(frozen=True)
class Chosen(Generic[Taken]):
    """What a command works on."""

    options: Taken
    design: Design
    checks: Checks
    configuration: Path | None = None
    not_checked: Sequence[str] = ()
    parameter_sets: Sequence[Parameters] = ()

    def note_in(self, verdict: Verdict) -> None:
        verdict.configuration = shown(self.configuration, Path()) if self.configuration else None
        verdict.not_checked += self.not_checked


def choose(files: Sequence[Path], options: Taken) -> Chosen[Taken]:
    """The named target, or else `files` with the defaults of the paircoder.toml above them. Flags win."""
    if options.target:
        return _named_target(files, options, str(options.given["target"]))
    if not files:
        raise InputError(f"name the source files, or a target of {FILE_NAME} with --target.")
    found, limit = find_config(files[0].parent), boundary.get()
    defaults = _defaults(found) if found and (limit is None or found.is_relative_to(limit)) else {}
    return as_given(files, _over(options, defaults), found if defaults else None)


def as_given(files: Sequence[Path], options: Taken, configuration: Path | None = None) -> Chosen[Taken]:
    checks = replace(Checks.asked(options), tests=tuple(map(Testbench, options.tests)))
    return Chosen(options, design_from(files, options), checks, configuration)


def design_from(files: Sequence[Path], options: DesignOptions) -> Design:
    design = Design(tuple(files), **{name: getattr(options, name) for name in DesignOptions.declared()})
    if any(path.suffix.lower() == ".f" for path in design.files):
        from paircoder_rtl.design.readers.filelist import expand_lists

        return expand_lists(design)
    return design


def _defaults(file: Path) -> dict[str, Any]:
    from paircoder_rtl.config import read_config
    from paircoder_rtl.gating.patterns import located

    given = read_config(admitted(file)).defaults.options.given
    try:
        return located(RtlOptions(**{n: given[n] for n in _FOR_READING if given.get(n)}), file.parent).given
    except InputError as error:
        raise InputError(f"{file}, [defaults]: {error}") from error


def _over(options: Taken, settings: dict[str, Any]) -> Taken:
    """A flag's list comes first and the file's follows, so that one more -I loses no folder."""
    lists = {}
    for name in settings.keys() & options.given.keys() & set(_FOR_READING) - {"defines"}:
        own = getattr(options, name)
        # A data file is found by its bare name, so the flag's takes the place of its namesake.
        taken = {path.name for path in own} if name == "data" else ()
        lists[name] = [*own, *(one for one in settings[name] if not (taken and one.name in taken))]
    return options.but(**lists).over(settings)


def _named_target(files: Sequence[Path], options: Taken, name: str) -> Chosen[Taken]:
    from paircoder_rtl.config import TargetSettings, read_config
    from paircoder_rtl.gating.repository import Repository
    from paircoder_rtl.gating.targets import resolve

    if files:
        raise InputError(f"for RTL, --target names a target of {FILE_NAME}, which brings its own files.")
    if (file := find_config(Path())) is None:
        raise InputError(f"--target {name} needs a {FILE_NAME}. `paircoder-rtl init` writes one.")
    config = read_config(file)
    if name not in config.targets:
        close = difflib.get_close_matches(name, config.targets, n=1)
        hint = f"Did you mean '{close[0]}'?" if close else f"It has {', '.join(config.targets) or 'none'}."
        raise InputError(f"{file} has no target '{name}'. {hint}")
    # These decide which files are found, and what their tests drive.
    early = {key: getattr(options, key) for key in ("top", "parameters") if getattr(options, key)}
    settings = TargetSettings.model_validate(early).over(config.targets[name].over(config.defaults))
    try:
        target = resolve(name, settings, Repository(file.parent, config.gate.exclude))
    except InputError as error:
        raise InputError(f"{file}, target {name}: {error}") from error

    values = {key: getattr(target.design, key) for key in DesignOptions.declared()}
    values |= {key: getattr(target.checks, key) for key in CheckOptions.declared()}
    values |= {"clock": target.checks.clocks}
    if options.board and target.checks.board and options.board.lower() != target.checks.board.lower():
        values |= {"clock": {}, "pins": {}, "constraints": None}
    if options.constraints:
        values["pins"] = {}
    elif options.pins:
        values["constraints"] = None
    if "" in options.clock:
        values["clock"] = {}
    unset = RtlOptions()
    tests = tuple(map(Testbench, options.tests)) or target.checks.tests
    options = _over(options, {key: value for key, value in values.items() if value != getattr(unset, key)})
    options = options.but(tests=[test.path for test in tests])
    design = replace(target.design, **{key: getattr(options, key) for key in DesignOptions.declared()})
    of_the_gate = {
        "parameter sets": settings.parameter_sets,
        "test commands": target.commands,
        "budgets": settings.budgets.model_fields_set - {"min_kill"},
    }
    gaps = [
        f"the target's {what}: `gate --only {name}` checks them" for what, has in of_the_gate.items() if has
    ]
    return Chosen(
        options,
        design,
        replace(Checks.asked(options), tests=tests),
        file,
        gaps,
        settings.parameter_sets or (),
    )
