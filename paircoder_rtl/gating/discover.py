"""Find the targets that the configuration does not name, as the tables that `init` would write."""

import functools
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from paircoder_rtl.config import Config, TargetSettings
from paircoder_rtl.design.outline import Unit
from paircoder_rtl.design.readers.project import SOURCE_SUFFIXES
from paircoder_rtl.design.readers.tinytapeout import is_tiny_tapeout
from paircoder_rtl.errors import InputError, UnavailableError
from paircoder_rtl.fpga.boards import board_files
from paircoder_rtl.gating import unchecked
from paircoder_rtl.gating.hierarchy import is_named_as_bench
from paircoder_rtl.gating.namesakes import nearest
from paircoder_rtl.gating.pinouts import Pinouts
from paircoder_rtl.gating.repository import Repository, is_makefile
from paircoder_rtl.gating.targets import Target, resolve

Table = dict[str, Any]
_COCOTB_TEST = re.compile(r"(?m)^\s*@cocotb\.test\b|\bTestFactory\(|^from cocotb import .*\btest\b")
_RUNNER_TOP = re.compile(r"""\b(?:hdl_toplevel|toplevel|dut)\s*=\s*["'](\w+)["']""")
_SIGNAL = re.compile(r"\bdut\.([A-Za-z]\w*)")
_ONLY_SIMULATED: Table = {"skip": ["synthesize", "netlist", "crossings"]}
"""A mock is no hardware."""
_REMEDY = "Correct it, or add it to 'exclude' under [gate] in paircoder.toml."
_DISCOVER = "Set discover = true, or exclude them, under [gate]."
_UNPLACED = (
    "cannot tell which module {} tests. List it in a target's 'tests' in paircoder.toml, "
    "or add it to 'exclude' under [gate]."
)


@dataclass
class Plan:
    targets: list[Target] = field(default_factory=list)
    in_scope: list[Target] = field(default_factory=list)
    """Those that the folder which was asked for selects."""
    sby_files: list[Path] = field(default_factory=list)
    """Those in that folder, where the key `formal` asks for them."""
    tables: dict[str, Table] = field(default_factory=dict)
    unusable: dict[str, str] = field(default_factory=dict)
    """By file: why something that should be checked cannot be. Each keeps the gate from passing."""
    notes: list[str] = field(default_factory=list)


def make_plan(repository: Repository, config: Config, scope: Path | None = None) -> Plan:
    """`scope` is a folder inside the repository, where only that was asked for."""
    scope = scope or repository.root
    search = _Search(repository, config, scope)
    for name, settings in config.targets.items():
        try:
            search.add(settings.model_dump(exclude_unset=True), name)
        except InputError as error:
            raise InputError(f"paircoder.toml, target {name}: {error}") from error
        except UnavailableError as error:
            search.plan.unusable[settings.project or name] = str(error)
    discover = config.gate.discover
    if discover is None:
        discover = not config.targets or (scope != repository.root and not search.in_scope())
    if discover:
        search.projects()
        search.tests()
        search.tops()
    elif strays := {repository.name_of(u.path) for u in search.unreached() if u.path.is_relative_to(scope)}:
        note = f"No target checks {unchecked.listed(strays)}. {_DISCOVER}"
        if not search.in_scope() and scope != repository.root:
            raise InputError(note)
        search.plan.notes.append(note)
    search.name_targets()
    if discover and scope != repository.root:
        search.used_from_outside()
        search.name_targets()
    return search.finish()


@dataclass
class _Entry:
    table: Table
    target: Target
    configured: bool


def _have_namesakes(first: Target, second: Target) -> bool:
    """Whether they take some module from different files."""
    files = {unit.name: unit.path for unit in first.units}
    return any(files.get(unit.name, unit.path) != unit.path for unit in second.units)


class _Search:
    def __init__(self, repository: Repository, config: Config, scope: Path) -> None:
        self.plan = Plan()
        self._scope = scope
        self._repository = repository
        self._defaults = config.defaults
        self._pinouts = Pinouts(repository)
        self._waiver_files = repository.own_files(".vlt")
        self._entries: list[_Entry] = []
        self._by_top: dict[Unit, _Entry] = {}
        self._reached: set[Unit] = set()
        self._claimed: set[Path] = set()
        """Project files and tests that a target already has."""
        self._listed_by: dict[Path, Table] = {}

    def add(self, table: Table, name: str | None = None) -> _Entry:
        entry = _Entry(table, self._resolve(name or "", table), configured=name is not None)
        self._entries.append(entry)
        self._claim(entry)
        return entry

    def _resolve(self, name: str, table: Table) -> Target:
        return resolve(name, TargetSettings.model_validate(table).over(self._defaults), self._repository)

    def _claim(self, entry: _Entry) -> None:
        target = entry.target
        # A build with a mock in it leaves the real design still to be checked.
        if target.units and (entry.configured or not self._is_mocked(target)):
            self._reached.update(target.units)
            self._by_top.setdefault(target.units[-1], entry)
        tests = (*target.checks.tests, *(target.project.tests if target.project else ()))
        self._claimed.update(target.read, (path for test in tests for path in (test.path, *test.sources)))
        if target.project:
            self.plan.notes += target.project.left_out
            origin = target.settings.model_dump(include={"project", "project_target"}, exclude_none=True)
            for path in target.design.files:
                self._listed_by.setdefault(path, origin)

    def _is_mocked(self, target: Target) -> bool:
        hierarchy = self._repository.hierarchy
        mocks = set(filter(hierarchy.is_displaced, target.units[:-1]))
        return bool(mocks and mocks.difference(hierarchy.below(target.units[-1])))

    def projects(self) -> None:
        repository = self._repository
        own, text = repository.own_files, repository.text
        lists = [path for path in own(".f") if re.search(r"(?im)\.s?v\b|^\s*-f\s", text(path))]
        nested = {name for path in lists for name in re.findall(r"[\w.-]+\.f\b", text(path))}
        configured = set(self._claimed)
        for path in (
            *(p for p in own(".yaml") if p.name == "info.yaml" and is_tiny_tapeout(text(p))),
            *(p for p in own(".ini") if p.name == "apio.ini"),
            *(p for p in own(".core") if text(p).startswith("CAPI=2")),
            *repository.cocotb_makefiles(),
            *sorted(lists, key=lambda path: path.name in nested),
        ):
            try:
                # A core that another depends on still has targets of its own.
                if path not in (configured if path.suffix == ".core" else self._claimed):
                    self._project(path)
            except UnavailableError as error:
                if is_makefile(path) or path.suffix == ".yaml":
                    self.plan.unusable[repository.name_of(path)] = str(error)
                else:
                    self.plan.notes.append(str(error))
            except InputError as error:
                if is_makefile(path) and not path.name.lower().startswith(("makefile", "gnumakefile")):
                    # It may be a part that needs values from its caller. Its tests are still looked for.
                    self.plan.notes.append(f"{repository.name_of(path)} is not read: {error}")
                else:
                    self.plan.unusable[repository.name_of(path)] = f"{error}\n{_REMEDY}"

    def _project(self, path: Path) -> None:
        project = self._repository.project(path)
        table: Table = {"project": self._repository.name_of(path)}
        listed = self._repository.hierarchy_of(project.design.files)
        driven = listed.benches()
        has_target = project.design.top or project.tests or len(driven) == 1
        target = self._resolve("", table) if has_target else None
        if not target or (self._is_mocked(target) and not target.checks.tests):
            # A library or a list for lint: its tops are found later, and take its includes and defines.
            self._claimed.update(project.read)
            self.plan.notes += project.left_out
            for file in project.design.files:
                self._listed_by.setdefault(file, table)
            return
        same = self._by_top.get(target.units[-1]) if target.units else None
        if same and _have_namesakes(same.target, target):
            same = None
        if self._is_mocked(target):
            self.add(table | _ONLY_SIMULATED)
        elif same and is_makefile(path) and same.target.design.parameters == target.design.parameters:
            self._attach(same, table["project"])
        elif not same or target.checks.tests:
            plain = target.units and not project.board and not project.waiver_files
            self.add(table | (self._extras(target.units[-1]) if plain else {}))

    def tests(self) -> None:
        repository, hierarchy = self._repository, self._repository.hierarchy
        cocotb = [path for path in repository.own_files(".py") if _COCOTB_TEST.search(repository.text(path))]
        for path in cocotb:
            if path not in self._claimed:
                self._cocotb_test(path, repository.text(path))
        # Taken now, or the first bench of a file would claim it from the second.
        taken = self._claimed | hierarchy.included_anywhere()
        self._reached.update(unit for unit in hierarchy.units if unit.only_binds)
        cocotb_folders = {path.parent for path in cocotb}
        for bench in filter(hierarchy.is_for_testing, hierarchy.tops(hierarchy.units)):
            if not (bench in self._reached or bench.path in taken or repository.is_excluded(bench.path)):
                self._bench(bench, beside_cocotb=bench.path.parent in cocotb_folders)

    def _bench(self, bench: Unit, *, beside_cocotb: bool) -> None:
        """Run it, report why it cannot be run, or pass over it as a wrapper or a model."""
        repository, hierarchy = self._repository, self._repository.hierarchy
        name, design = repository.name_of(bench.path), hierarchy.under_test(bench)
        named, judges = is_named_as_bench(bench), hierarchy.may_judge(bench)
        plain = not bench.has_ports and bool(bench.instances)
        # A syntax error in the header looks like ports too.
        drives_itself = not bench.has_inputs and (judges or not (beside_cocotb or bench.has_ports))
        if "$from_myhdl" in bench.words:
            self.plan.notes.append("Benches driven by MyHDL are not run; give their command as a test.")
        elif design and drives_itself and (plain or judges or named):
            alone = len(hierarchy.tops(repository.outline(bench.path).units)) == 1
            self._give(design, bench.path, name if alone else {"file": name, "top": bench.name})
        elif design and named and judges and not beside_cocotb:
            self.plan.unusable[name] = (
                f"{name} has inputs that nothing drives. Give the command that runs it as a test and "
                "add it to 'exclude' under [gate] in paircoder.toml."
            )
        elif design and (named or plain):
            self.plan.notes.append(f"{name} is taken for a wrapper that no test uses, and is not run.")
        elif not design and bench.instances and (plain or (named and judges and drives_itself)):
            missing = ", ".join(bench.instances)
            self.plan.unusable[name] = f"no file declares what {name} instantiates ({missing}). {_REMEDY}"
        elif named and judges and not bench.has_ports and "initial" in bench.words:
            self.plan.unusable[name] = _UNPLACED.format(name)

    def _cocotb_test(self, path: Path, text: str) -> None:
        """Its top is the one that its runner names, else the one in its own name, else the only candidate.

        A wrapper beside the test outranks that guess if it has more of the signals that the test uses.
        """
        repository, hierarchy = self._repository, self._repository.hierarchy
        name = repository.name_of(path)
        stems = (re.sub(r"(?i)^(test|tb)_|_(test|tb)$", "", part) for part in (path.stem, path.parent.name))
        named = (hierarchy.find(guess, path) for guess in (*_RUNNER_TOP.findall(text), *stems))
        top = next(filter(None, named), None) or self._only_top_around(path)
        if top and top.name not in _RUNNER_TOP.findall(text):
            signals = set(_SIGNAL.findall(text))
            wrappers = [
                unit
                for unit in repository.hierarchy_under([path.parent]).units
                if unit.path.parent == path.parent and hierarchy.is_for_testing(unit)
                if hierarchy.under_test(unit) and not hierarchy.may_judge(unit)
            ]
            top = min([top, *wrappers], key=lambda unit: len(signals - unit.words))
        design = hierarchy.under_test(top) or top if top and hierarchy.is_for_testing(top) else top
        if top and design:
            self._give(design, path, name if top is design else {"file": name, "top": top.name})
        else:
            self.plan.unusable[name] = _UNPLACED.format(name)

    def _only_top_around(self, path: Path) -> Unit | None:
        for folder in path.parents:
            if not folder.is_relative_to(self._repository.root):
                break
            around = self._repository.hierarchy_under([folder])
            if tops := around.tops(around.units):
                return tops[0] if len(tops) == 1 else None
        return None

    def _give(self, design: Unit, path: Path, test: str | Table) -> None:
        repository = self._repository
        if repository.is_excluded(design.path):
            return
        if mocks := repository.hierarchy.mocks_for(path, design):
            files = [repository.name_of(file) for file in (design.path, *mocks)]
            table = {"top": design.name, "files": files, "search": ["."], "tests": [test]}
            self.add(table | (_ONLY_SIMULATED if self._is_mocked(self._resolve("", table)) else {}))
        else:
            self._attach(self._by_top.get(design) or self.add(self._table_for(design)), test)

    def _attach(self, entry: _Entry, test: str | Table) -> None:
        if entry.configured and entry.table.get("tests") == []:
            return
        inherited = self._defaults.model_dump(exclude_unset=True).get("tests", [])
        entry.table["tests"] = [*entry.table.get("tests", inherited), test]
        entry.target = self._resolve(entry.target.name, entry.table)
        self._claim(entry)

    def unreached(self) -> list[Unit]:
        hierarchy = self._repository.hierarchy
        benches = [unit for unit in hierarchy.units if not unit.has_ports]
        helpers = {unit for bench in benches for unit in hierarchy.children(bench) if unit.path == bench.path}
        return [
            unit
            for unit in hierarchy.units
            if unit.kind == "module" and unit not in self._reached and unit not in helpers
            if not (hierarchy.is_for_testing(unit) or self._repository.is_excluded(unit.path))
            if unit not in hierarchy.bound
        ]

    def tops(self) -> None:
        repository = self._repository
        self._add_tops(self.unreached())
        compiled = {path for entry in self._entries for path in entry.target.design.files}
        for path in repository.own_files(*SOURCE_SUFFIXES):
            if repository.outline(path).is_broken and path not in compiled and path not in self._claimed:
                self.add({"files": [repository.name_of(path)]})
        for path, reason in repository.unreadable.items():
            # A crash leaves a binary file called .core too.
            if not repository.is_excluded(path) and path.suffix != ".core":
                self.plan.unusable[repository.name_of(path)] = reason

    def used_from_outside(self) -> None:
        """The modules in the folder that was asked for, which only designs elsewhere reach."""
        self._reached = {unit for entry in self.in_scope() for unit in entry.target.units}
        self._add_tops([unit for unit in self.unreached() if unit.path.is_relative_to(self._scope)])

    def _add_tops(self, units: list[Unit]) -> None:
        hierarchy = self._repository.hierarchy
        is_a_design = functools.cache(self._is_a_design)
        while dropped := {top for top in hierarchy.tops(units) if not is_a_design(top)}:
            units = [unit for unit in units if unit not in dropped]
        # The second part is for modules that instantiate each other, so that none is a top.
        for unit in (*hierarchy.tops(units), *units):
            if unit not in self._reached:
                self.add(self._table_for(unit))
                self._reached.add(unit)

    def _is_a_design(self, unit: Unit) -> bool:
        if self._repository.hierarchy.is_displaced(unit):
            reason = "it is taken for a mock or a stub, and the real one is used"
        elif unit.is_conditional and unchecked.is_compiled_out(
            self._resolve("", self._table_for(unit)).design
        ):
            reason = "an `ifdef leaves it out. Set 'defines' in paircoder.toml to check it"
        else:
            return True
        self.plan.notes.append(
            f"Not checked: {unit.name} of {self._repository.name_of(unit.path)}: {reason}."
        )
        return False

    def _table_for(self, top: Unit) -> Table:
        repository, hierarchy = self._repository, self._repository.hierarchy
        units = hierarchy.below(top)
        origin = self._listed_by.get(top.path)
        project = None
        if origin:
            project = repository.project(repository.root / origin["project"], origin.get("project_target"))
        if origin and project and not project.tests and {u.path for u in units} <= set(project.design.files):
            return {**origin, "top": top.name}
        files, _ = hierarchy.compile_order(units)
        table: Table = {"top": top.name, "files": [repository.name_of(top.path)]}
        headers = [header for path in files for header in hierarchy.headers(path).values()]
        # Even for a design of one file, since what `init` writes must find the modules that it gains later.
        folders = {path.parent for path in (*files, *headers)}
        outermost = sorted(folder for folder in folders if folders.isdisjoint(folder.parents))
        table["search"] = [repository.name_of(folder) for folder in outermost]
        if project and project.design.defines:
            table["defines"] = project.design.defines
        return table | self._extras(top)

    def _extras(self, top: Unit) -> Table:
        table: Table = {} if self._defaults.options.board else dict(self._pinouts.for_top(top))
        if self._waiver_files and not self._defaults.options.waiver_files:
            table["waiver_files"] = [self._repository.name_of(nearest(self._waiver_files, top.path))]
        return table

    def in_scope(self) -> list[_Entry]:
        """Those with their top, a test or a project file in the folder; of named ones, any source."""

        def files(entry: _Entry) -> list[Path]:
            target = entry.target
            top = [unit.path for unit in target.units[-1:] if not entry.configured]
            return [*(top or target.design.files), *target.read, *(test.path for test in target.checks.tests)]

        whole = self._scope == self._repository.root
        return [e for e in self._entries if whole or any(p.is_relative_to(self._scope) for p in files(e))]

    def name_targets(self) -> None:
        """A found target is called after its top, and after its folder too where tops share a name."""
        counts = Counter(entry.target.name or entry.target.design.top for entry in self._entries)
        for entry in self._entries:
            name = entry.target.name
            if not name:
                top = entry.target.design.top
                place = Path(entry.table.get("project") or entry.table["files"][0])
                choices = [top if counts[top] == 1 else None, top and (place.parent / top).as_posix()]
                choices += [place.as_posix() + (f":{top}" if top else "")]
                taken = self.plan.tables
                name = next((c for c in choices if c and c not in taken), f"{choices[-1]}:{len(taken)}")
            self.plan.tables[name] = entry.table
            entry.target = replace(entry.target, name=name)

    def finish(self) -> Plan:
        plan, repository = self.plan, self._repository
        plan.targets = [target for entry in self._entries for target in entry.target.at_each_parameter_set()]
        plan.in_scope = [
            target for entry in self.in_scope() for target in entry.target.at_each_parameter_set()
        ]
        guessed = repository.hierarchy.guessed
        for target in (entry.target for entry in self.in_scope()):
            plan.notes += unchecked.unrouted(target, board_files())
            for unit in filter(guessed.__contains__, target.units):
                others = unchecked.listed([repository.name_of(path) for path in guessed[unit]])
                plan.notes.append(
                    f"{unit.name} is taken from {repository.name_of(unit.path)}, not from {others}. "
                    "To choose, list the file in a target's 'files'."
                )
        if self._defaults.options.formal or any(target.checks.formal for target in plan.targets):
            plan.sby_files = [it for it in repository.own_files(".sby") if it.is_relative_to(self._scope)]
        kinds = unchecked.other_kinds(repository, self._scope, plan.sby_files)
        plan.notes = list(dict.fromkeys([*plan.notes, *kinds]))
        return plan
