"""Which module needs which, across the Verilog files of a repository."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from paircoder_rtl.design.outline import Outline, Unit
from paircoder_rtl.design.readers.project import SOURCE_SUFFIXES, joined
from paircoder_rtl.gating.namesakes import Scripts, distance, is_named_as_substitute, is_primitive, nearest

_TEST_FOLDER = re.compile(r"(?i)tbs?|tests?|sims?|simulation|(test)?bench(es)?|verif(ication)?|dv|formal")
_BENCH_NAME = re.compile(r"(?i)tb|tb_.*|.*_tb|.*testbench.*")
_TOOL_MACROS = frozenset(("SYNTHESIS", "YOSYS", "VERILATOR", "__ICARUS__", "COCOTB_SIM"))
_JUDGING = frozenset(("$finish", "$stop", "$fatal", "$error", "$display", "$write", "assert"))


def is_named_as_bench(unit: Unit) -> bool:
    return any(map(_BENCH_NAME.fullmatch, (unit.name, unit.path.stem)))


class Hierarchy:
    def __init__(
        self, root: Path, files: Iterable[Path], outline: Callable[[Path], Outline], scripts: Scripts
    ) -> None:
        self._scripts = scripts
        self.guessed: dict[Unit, list[Path]] = {}
        """Each module that was chosen over others of its name with no script to say so, and their files."""
        self._root = root
        self._outline = outline
        self.units: list[Unit] = []
        self._declared: dict[str, dict[Path, Unit]] = defaultdict(dict)
        self._by_file_name: dict[str, list[Path]] = defaultdict(list)
        self._macro_files: dict[str, list[Path]] = defaultdict(list)
        self._branches: dict[tuple[Path, str], list[Unit]] = defaultdict(list)
        self._children: dict[Unit, list[Unit]] = {}
        self._binds: list[tuple[Path, str, str]] = []
        for path in files:
            found = outline(path)
            self._binds += [(path, *names) for names in found.binds]
            self._by_file_name[path.name].append(path)
            for unit in found.units:
                self._branches[path, unit.name].append(unit)
                if self._declared[unit.name].setdefault(path, unit) is unit:
                    self.units.append(unit)
            for macro in () if found.units else found.macros_defined:
                self._macro_files[macro].append(path)
        self._types = {unit.name for unit in self.units if unit.kind in ("package", "interface")}

    def find(self, name: str, user: Path) -> Unit | None:
        """The module that the file `user` means. None for a primitive's stub: we have the real one."""
        declared = self._declared.get(name, {})
        if user in declared or not declared:
            return declared.get(user)
        unit = (
            self._choose(list(declared.values()), user)
            if len(declared) > 1
            else next(iter(declared.values()))
        )
        return None if name.isupper() and unit.is_empty and is_primitive(name) else unit

    @cached_property
    def bound(self) -> set[Unit]:
        """The modules that a `bind` adds to others, which are no designs of their own."""
        found = (self.find(module, path) for path, _, module in self._binds)
        return {unit for unit in found if unit}

    def assertions_bound_to(self, units: Collection[Unit]) -> list[Path]:
        """The files that attach assertions to these modules from outside, with all that they need."""
        files: list[Path] = []
        for path, target, module in self._binds:
            if self.find(target, path) in units and (checker := self.find(module, path)):
                needed = self.below(checker)
                if any(unit.words & {"assert", "assume", "cover"} for unit in needed):
                    files += [*self.compile_order(needed)[0], path]
        return list(dict.fromkeys(files))

    def _choose(self, namesakes: list[Unit], user: Path) -> Unit:
        """Real hardware first, then what a script names, then what can be built, then the nearest."""
        by_path = {unit.path: unit for unit in namesakes}
        named = self._scripts.built_with(user, by_path)
        testing = user.suffix == ".py" or self._is_in_test_folder(user)

        def rank(unit: Unit) -> tuple[object, ...]:
            # Only a module with the same ports can take the place of a nearer one that cannot be built.
            twins = [other for other in namesakes if other.ports.keys() == unit.ports.keys()]
            lacking = [name for name in unit.instances if name not in self._declared]
            shared, *rest = distance(unit.path, user)
            is_beside = unit.path == user.with_name(unit.name + unit.path.suffix)
            return (
                not (testing and unit.path in named),
                self.is_substitute(unit) or (unit.is_empty and not is_beside),
                unit.path not in named,
                not is_beside,
                self._is_incomplete(unit) and not all(map(self._is_incomplete, twins)),
                shared,
                bool(lacking),
                *rest,
            )

        chosen = min(namesakes, key=rank)
        differing = [unit.path for unit in namesakes if unit.body != chosen.body]
        if differing and named != {chosen.path} and chosen.path.parent != user.parent:
            self.guessed[chosen] = differing
        return chosen

    def _is_incomplete(self, unit: Unit) -> bool:
        return unit.is_empty or not all(n in self._declared or is_primitive(n) for n in unit.instances)

    def is_substitute(self, unit: Unit) -> bool:
        """Whether it looks like a mock, a model or a stub. That only matters beside a namesake."""
        return self.is_for_testing(unit) or is_named_as_substitute(unit, self._folders(unit.path))

    def is_displaced(self, unit: Unit) -> bool:
        """Whether it stands for a module or a primitive that we have, and so is no design of its own."""
        if unit.is_empty and unit.name.isupper() and is_primitive(unit.name):
            return True
        others = [other for other in self._declared.get(unit.name, {}).values() if other.path != unit.path]
        real = any(not other.is_empty and not self.is_substitute(other) for other in others)
        return real and (unit.is_empty or self.is_substitute(unit))

    def mocks_for(self, test: Path, design: Unit) -> list[Path]:
        """The files that the project's scripts build a test with, in place of modules below its design."""
        mocks = []
        for unit in self.below(design)[:-1]:
            if len(declared := self._declared.get(unit.name, {})) > 1:
                named = self._scripts.built_with(test, declared)
                mocks += [nearest(named, test)] if named and unit.path not in named else []
        return list(dict.fromkeys(mocks))

    def _folders(self, path: Path) -> tuple[str, ...]:
        return path.parent.relative_to(self._root).parts if path.is_relative_to(self._root) else ()

    def _is_in_test_folder(self, path: Path) -> bool:
        return any(map(_TEST_FOLDER.fullmatch, self._folders(path)))

    def files_declaring(self, name: str) -> list[Path]:
        return list(self._declared.get(name, ()))

    def names(self) -> list[str]:
        return list(self._declared)

    def is_for_testing(self, unit: Unit) -> bool:
        """A bench, a wrapper or a simulation model, going by its ports, its name and its folder."""
        return unit.kind in ("module", "program") and (
            not unit.has_ports
            or bool(_BENCH_NAME.fullmatch(unit.name))
            or (is_named_as_bench(unit) and "$finish" in unit.words and not unit.has_inputs)
            or self._is_in_test_folder(unit.path)
        )

    def may_judge(self, unit: Unit) -> bool:
        """Whether it prints, checks or ends a simulation, which a mere wrapper does not."""
        words = [unit.words]
        if not unit.has_ports:
            # A bench may leave all that to its helpers and macros.
            words += [helper.words for helper in self.below(unit) if self.is_for_testing(helper)]
            words += [self._outline(p).outer_words for p in (unit.path, *self.headers(unit.path).values())]
        return not all(map(_JUDGING.isdisjoint, words))

    def children(self, unit: Unit) -> list[Unit]:
        if unit not in self._children:
            around = [self._outline(path) for path in (unit.path, *self.headers(unit.path).values())]
            words = unit.words.union(*(outline.outer_words for outline in around))
            # `ifdef branches may each declare the module.
            names = [
                name for twin in self._branches.get((unit.path, unit.name), [unit]) for name in twin.instances
            ]
            names += [name for outline in around for name in outline.outer_instances]
            names += [name for outline in around for macro, name in outline.aliases if macro in unit.words]
            found = (
                self.find(name, unit.path) for name in dict.fromkeys([*names, *sorted(words & self._types)])
            )
            self._children[unit] = [child for child in found if child and child.name != unit.name]
        return self._children[unit]

    def below(self, top: Unit, stop_at: Collection[str] = ()) -> list[Unit]:
        """The unit and all that it needs, each after what it needs in turn."""
        ordered, seen = [], {top}
        trail: list[tuple[Unit, Iterator[Unit]]] = [(top, iter(self.children(top)))]
        while trail:
            child = next((c for c in trail[-1][1] if c not in seen and c.name not in stop_at), None)
            if child:
                seen.add(child)
                trail.append((child, iter(self.children(child))))
            else:
                ordered.append(trail.pop()[0])
        return ordered

    def tops(self, among: Iterable[Unit]) -> list[Unit]:
        """The modules that none of the others instantiates."""
        modules = [unit for unit in among if unit.kind in ("module", "program")]
        used = {child for unit in modules for child in self.children(unit)}
        return [unit for unit in modules if unit not in used]

    def benches(self) -> list[Unit]:
        """The tops that drive a design."""
        return [
            top
            for top in self.tops(self.units)
            if self.is_for_testing(top) and not top.only_binds and self.under_test(top)
        ]

    def under_test(self, bench: Unit) -> Unit | None:
        """The design that a bench drives: of several, the one in the bench's name, else the first."""
        testing, designs = [bench], []
        for unit in testing:
            for child in self.children(unit):
                if child.kind == "module" and not self.is_for_testing(child):
                    designs.append(child)
                elif child not in testing:
                    testing.append(child)
        designs = designs or [unit for unit in testing[1:] if unit.kind == "module" and unit.has_ports]
        title = f"{bench.name} {bench.path.stem}".lower()
        return max(designs, key=lambda unit: len(unit.name) * (unit.name.lower() in title), default=None)

    def headers(self, path: Path) -> dict[str, Path]:
        """What a file includes, directly or not, by the name that it is included under."""
        found: dict[str, Path] = {}
        waiting = [path]
        for includer in waiting:
            for name in self._outline(includer).includes:
                parts = Path(name).parts
                beside = joined(includer.parent, name)
                places = [
                    p
                    for p in self._by_file_name.get(beside.name, ())
                    if p == beside or p.parts[-len(parts) :] == parts
                ]
                if places and name not in found:
                    found[name] = beside if beside in places else nearest(places, includer)
                    waiting.append(found[name])
        return found

    def compile_order(
        self, units: Iterable[Unit], defines: Collection[str] = ()
    ) -> tuple[list[Path], list[Path]]:
        """The files to compile for these units, and the include folders that they need."""
        files = list(
            dict.fromkeys(unit.path for unit in sorted(units, key=lambda unit: unit.kind != "package"))
        )
        headers = [pair for path in files for pair in self.headers(path).items()]
        outlines = [self._outline(path) for path in {*files, *(header for _, header in headers)}]
        defined = _TOOL_MACROS.union(defines, *(outline.macros_defined for outline in outlines))
        in_force = {
            name
            for outline in outlines
            for name, switches in zip(outline.includes, outline.include_switches, strict=True)
            if switches <= defined
        }
        included = {header for name, header in headers if name in in_force}
        undefined = (
            set().union(*(o.macros_used for o in outlines)).difference(*(o.macros_defined for o in outlines))
        )
        # Vendor tools let one file define macros for all the others, with no include.
        macro_files = {
            nearest(self._macro_files[macro], files[-1]) for macro in undefined if macro in self._macro_files
        }
        folders = [header.parents[len(Path(name).parts) - 1] for name, header in headers if ".." not in name]
        compiled = [path for path in files if path not in included or path == files[-1]]
        return [*sorted(macro_files), *compiled], list(dict.fromkeys(folders))

    def included_anywhere(self) -> set[Path]:
        sources = (
            p for paths in self._by_file_name.values() for p in paths if p.suffix.lower() in SOURCE_SUFFIXES
        )
        return {header for path in sources for header in self.headers(path).values()}
