"""From a target's settings to what the oracle takes."""

import difflib
from dataclasses import dataclass, replace
from pathlib import Path

from paircoder_rtl.config import Budgets, TargetSettings, TestSettings
from paircoder_rtl.design.model import Design, Testbench
from paircoder_rtl.design.outline import Unit
from paircoder_rtl.design.readers.project import SOURCE_SUFFIXES, Project
from paircoder_rtl.errors import InputError
from paircoder_rtl.fpga.boards import board_file, board_files
from paircoder_rtl.gating.hierarchy import Hierarchy
from paircoder_rtl.gating.namesakes import is_primitive
from paircoder_rtl.gating.patterns import located, matching_files, matching_folders, one_file, program
from paircoder_rtl.gating.repository import Repository, is_makefile
from paircoder_rtl.options import DEFAULT_MUTANTS, RtlOptions
from paircoder_rtl.oracle.checks import Checks

_SKIPPABLE = ("lint", "simulate", "synthesize", "netlist", "crossings")


@dataclass(frozen=True)
class Target:
    name: str
    settings: TargetSettings
    design: Design
    checks: Checks
    units: tuple[Unit, ...]
    """The top, last, and all that it needs."""
    project: Project | None
    read: tuple[Path, ...]
    """The project files that describe it."""

    @property
    def commands(self) -> list[TestSettings]:
        return [test for test in self.settings.tests or () if test.command]

    def at_each_parameter_set(self) -> list["Target"]:
        """The values that ship, then one target for each set, since lint and synthesis differ too."""
        # A wrapper or a plain bench sets the parameters itself, and budgets are for the values that ship.
        tests = [t for t in self.checks.tests if t.is_cocotb and t.top in (None, self.design.top)]
        plain = replace(
            self.checks, mutants=0, min_kill=None, board=None, clocks={}, pins={}, constraints=None, build={}
        )
        variants = [self]
        for values in self.settings.parameter_sets:
            merged = self.design.parameters | values
            variants.append(
                replace(
                    self,
                    name=f"{self.name}({','.join(f'{name}={value}' for name, value in values.items())})",
                    settings=TargetSettings(equivalent=self.settings.equivalent),
                    design=replace(self.design, parameters=merged),
                    checks=replace(plain, tests=tuple(replace(t, parameter_sets=(merged,)) for t in tests)),
                )
            )
        return variants


def resolve(name: str, settings: TargetSettings, repository: Repository) -> Target:
    root = repository.root
    options = located(settings.options, root)
    project = None
    if settings.project:
        project = repository.project(one_file(root, settings.project), settings.project_target)
    listed = project.design if project else Design((), root=root)
    files = matching_files(root, settings.files)
    lists = [repository.project(path) for path in files if path.suffix.lower() == ".f"]
    for other in lists:
        listed = listed.merged(other.design)
    listed = listed.merged(Design(tuple(path for path in files if path.suffix.lower() != ".f")))
    projects = [*filter(None, [project]), *lists]
    if not (listed.files or options.top):
        raise InputError("it needs 'top', 'files' or 'project'")

    if project:
        listed = _as_built(listed, project, repository)
    hierarchy = repository.hierarchy_of(listed.files)
    entry = _entry(options.top or listed.top, listed.files, hierarchy, settings, repository)
    if is_searched := bool(settings.search or not listed.files):
        listed, hierarchy = _searched(entry, listed, settings, repository)
    wrapped = entry and not options.top and hierarchy.is_for_testing(entry)
    top = (hierarchy.under_test(entry) if entry and wrapped else None) or entry
    units = hierarchy.below(top) if top else []

    needed = {unit.path for unit in units}
    if options.formal:
        among = repository.hierarchy if is_searched else hierarchy
        bound = among.assertions_bound_to(units)
        bound = [path for path in bound if path in listed.files or not repository.is_excluded(path)]
        listed, needed = listed.merged(Design(tuple(bound))), needed.union(bound)
    benches = [
        path for path in listed.files if path not in needed and _only_tests(path, hierarchy, repository)
    ]
    own_values = top is not None and top.name == (listed.top or top.name)
    design = replace(
        listed,
        files=tuple(path for path in listed.files if path not in benches) or listed.files,
        top=top.name if top else options.top,
        includes=listed.includes + options.includes,
        defines=listed.defines | options.defines,
        parameters=(listed.parameters if own_values else {}) | options.parameters,
        data=listed.data + options.data,
    )

    offered = project.tests if project and settings.tests != [] else ()
    tests = [test for test in offered if not repository.is_excluded(test.path)]
    if not own_values and listed.parameters:
        tests = [
            replace(test, parameter_sets=(listed.parameters,)) if test.is_cocotb else test for test in tests
        ]
    if entry and entry is not top and not offered and settings.tests != []:
        tests.append(Testbench(entry.path, top=entry.name))
    tests = [replace(t, sources=t.sources + tuple(benches)) if t.top and not t.sources else t for t in tests]
    read = [path for other in projects for path in other.read]
    for test in settings.tests or ():
        tests += _tests(test, design, repository, read)
    completed = [_completed(t, design, repository) for t in tests]
    checks = _checks(options, settings.budgets, project, completed, root)
    checks = replace(checks, waiver_files=sum((p.waiver_files for p in projects), ()) + options.waiver_files)
    return Target(name, settings, design, checks, tuple(units), project, tuple(read))


def _as_built(listed: Design, project: Project, repository: Repository) -> Design:
    """Less stubs of primitives, and with what only its tests list of the design, such as a hardened macro."""
    outline = repository.outline
    offered = [path for test in project.tests for path in test.sources]
    given = [unit for path in listed.files for unit in outline(path).units]
    stubs = {unit for unit in given if unit.name.isupper() and unit.is_empty and is_primitive(unit.name)}
    files = [
        path for path in listed.files if not (outline(path).units and stubs.issuperset(outline(path).units))
    ]
    hierarchy = repository.hierarchy_of([*files, *offered])
    names = {unit.name for unit in given}
    designs = [unit for unit in given if not hierarchy.is_for_testing(unit)]
    needed = [unit for top in designs for unit in hierarchy.below(top, names)]
    files += [unit.path for unit in needed if unit not in stubs and not hierarchy.is_for_testing(unit)]
    return replace(listed, files=tuple(dict.fromkeys(files)) or listed.files)


def _entry(
    name: str | None,
    files: tuple[Path, ...],
    listed: Hierarchy,
    settings: TargetSettings,
    repository: Repository,
) -> Unit | None:
    """The module named as top, else the only one there is. None where no module can be made out at all."""
    if name is None:
        designs = (unit for unit in listed.units if unit not in listed.bound)
        tops = listed.tops(unit for unit in designs if not listed.is_for_testing(unit))
        driving = listed.benches()
        if len(driving) == 1 and settings.project:
            return driving[0]
        tops = tops or driving or listed.tops(listed.units)
        if len(tops) > 1:
            raise InputError(f"set 'top' to one of {', '.join(unit.name for unit in tops)}")
        return tops[0] if tops else None
    if files and (unit := listed.find(name, files[0])):
        return unit
    if files and not settings.search:
        if any(not outline.units and outline.is_broken for outline in map(repository.outline, files)):
            return None
        known, places = listed.names(), []
    else:
        searched = _search_space(settings, repository)
        known, places = searched.names(), searched.files_declaring(name)
        places = [path for path in places if not repository.is_excluded(path)] or places
        if len(places) == 1:
            return searched.find(name, places[0])
    if places:
        raise InputError(
            f"{' and '.join(map(repository.name_of, places))} declare {name}: put one in 'files'"
        )
    close = difflib.get_close_matches(name, known, n=1)
    raise InputError(
        f"no file declares the top module '{name}'" + (f"; did you mean '{close[0]}'?" if close else "")
    )


def _searched(
    entry: Unit | None, listed: Design, settings: TargetSettings, repository: Repository
) -> tuple[Design, Hierarchy]:
    """The design with the modules and headers that its files lack."""
    searched = _search_space(settings, repository)
    given = [unit for path in listed.files for unit in repository.outline(path).units]
    names = {unit.name for unit in given}
    found = [unit for top in (*given, *filter(None, [entry])) for unit in searched.below(top, names)]
    files, includes = searched.compile_order(found, listed.defines | settings.options.defines)
    design = replace(listed, files=tuple(files)).merged(Design(listed.files, includes=tuple(includes)))
    headers = [header for path in files for header in searched.headers(path).values()]
    return design, repository.hierarchy_of([*design.files, *headers])


def _search_space(settings: TargetSettings, repository: Repository) -> Hierarchy:
    return repository.hierarchy_under(matching_folders(repository.root, settings.search) or [repository.root])


def _only_tests(path: Path, hierarchy: Hierarchy, repository: Repository) -> bool:
    units = repository.outline(path).units
    return bool(units) and all(map(hierarchy.is_for_testing, units))


def _tests(
    settings: TestSettings, design: Design, repository: Repository, read: list[Path]
) -> list[Testbench]:
    root = repository.root
    if not settings.file:
        matching_folders(root, [settings.folder])
        return []
    tests: list[Testbench] = []
    for path in matching_files(root, [settings.file]):
        if is_makefile(path):
            made = repository.project(path)
            read += made.read
            tests += made.tests_beside(design)
        elif path.suffix.lower() in (".py", *SOURCE_SUFFIXES):
            tests.append(Testbench(path))
        else:
            raise InputError(
                f"the test {settings.file} is not .py, .v, .sv or a Makefile; use 'command' for it"
            )
    return [
        replace(
            test,
            top=settings.top or test.top,
            sources=test.sources + tuple(matching_files(root, settings.sources)),
            parameter_sets=tuple(settings.parameter_sets) or test.parameter_sets,
            python=program(root, settings.python) if settings.python else None,
            defines=test.defines | settings.defines,
            environment=test.environment | settings.environment,
            plusargs=test.plusargs + tuple(settings.plusargs),
        )
        for test in tests
    ]


def _completed(test: Testbench, design: Design, repository: Repository) -> Testbench:
    """The test with its top, and with the wrappers, models and headers that it needs from the repository."""
    everything = repository.hierarchy
    given = [*design.files, *test.sources, *([] if test.is_cocotb else [test.path])]
    declared = {unit.name: unit for path in given for unit in repository.outline(path).units}
    if test.top:
        top = declared.get(test.top) or everything.find(test.top, test.path)
    else:
        tops = [] if test.is_cocotb else everything.tops(repository.outline(test.path).units)
        top = max(tops, key=lambda unit: (not unit.has_ports, len(unit.instances)), default=None)
    sources, includes = list(test.sources), list(test.includes)
    if top and top.path not in design.files:
        starts = [top, *(unit for path in test.sources for unit in repository.outline(path).units)]
        files, folders = everything.compile_order(
            (unit for start in starts for unit in everything.below(start, declared)),
            design.defines | test.defines,
        )
        sources, includes = files + sources, includes + folders
    return replace(
        test,
        top=None if test.top == design.top else top.name if top else test.top,
        sources=tuple(
            path for path in dict.fromkeys(sources) if path != test.path and path not in design.files
        ),
        includes=tuple(dict.fromkeys(includes)),
        python=test.python if test.is_cocotb else None,
    )


def _checks(
    options: RtlOptions, budgets: Budgets, project: Project | None, tests: list[Testbench], root: Path
) -> Checks:
    for stage in set(options.skip) - set(_SKIPPABLE):
        raise InputError(f"skip takes {', '.join(_SKIPPABLE)}, not '{stage}'")
    board, constraints = options.board, options.constraints
    if board and board.lower().endswith(".toml"):
        board = str(one_file(root, board))
    elif board:
        board_file(board)
    elif project and project.constraints and (project.board or "").lower() in board_files():
        board = project.board
    if board and project and not options.pins and (project.board or "").lower() == board.lower():
        constraints = constraints or project.constraints
    judges_kills = budgets.min_kill is not None or budgets.max_kill_loss is not None
    return replace(
        Checks.asked(options),
        tests=tuple(test for n, test in enumerate(tests) if test not in tests[:n]),
        simulator=options.simulator or (project.simulator if project else None),
        mutants=options.mutants or DEFAULT_MUTANTS * judges_kills,
        min_kill=budgets.min_kill,
        board=board,
        constraints=constraints if board else None,
        build=options.build if board or options.clock else {},
    )
