"""The RTL plug-in: it lays candidates out as files and hands them to the oracle."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from paircoder_rtl.design.elaborate import Elaboration, elaborate
from paircoder_rtl.design.model import Design, Parameters, Testbench
from paircoder_rtl.design.outline import outline_of
from paircoder_rtl.design.readers.project import SOURCE_SUFFIXES
from paircoder_rtl.design.sources import stage
from paircoder_rtl.design.values import describe
from paircoder_rtl.domains.rtl import cocotb_text, kept_assertions, rules
from paircoder_rtl.domains.rtl.buses import bus_guide
from paircoder_rtl.domains.rtl.context import Context, Needs
from paircoder_rtl.domains.rtl.craft import RtlCraft
from paircoder_rtl.domains.rtl.demands import Untried
from paircoder_rtl.domains.rtl.prompts import render, testing
from paircoder_rtl.errors import InputError
from paircoder_rtl.fpga.boards import load_board
from paircoder_rtl.oracle.check import check
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.oracle.stages import NAMES as STAGE_NAMES
from paircoder_rtl.pair.domain import Brief, Candidate, Task, Test
from paircoder_rtl.toolchain import sandbox
from paircoder_rtl.toolchain.scratch import temporary_folder
from paircoder_rtl.verdict import Finding, Record, StageResult, Verdict, status_of

MUTANTS = 100
# From the first line of code to the last `endmodule`. A testbench, which has no output, is passed over.
_WHOLE_DESIGN = r"(?ms)^[ \t]*(?:`[a-z]+[ \t]|module\s|package\s)(?=.*\b(?:output|inout)\b).*\bendmodule\b"


@dataclass(frozen=True)
class Setup:
    """What is the same for every candidate of a run."""

    design: Design = field(default_factory=lambda: Design(()))
    """Its relative paths are within the candidate. With no files, those of the candidate are compiled."""
    checks: Checks = field(default_factory=lambda: Checks(generated=True))
    mutants: int = MUTANTS
    """For the generated test."""
    cache: bool = True
    given: Mapping[str, str] = field(default_factory=dict)
    """The user's own files, where the run starts from them."""
    beside: Mapping[str, bytes] = field(default_factory=dict)
    """Data files that lie among the candidate's files."""
    editing: bool = False
    only_mending: bool = False
    """No change of behaviour was asked for."""
    new_ports: bool = False
    plain: bool = False
    """The generated test is asked to do without our testkit."""
    scratch: Path | None = None
    """Where candidates are laid out, if nothing outside one folder may be read."""
    root: Path | None = None
    """Where the user's files are, if a seat may add to them."""
    context: Context | None = None


class _Tried(Record):
    parameter_sets: list[Parameters] = []


class RtlDomain:
    def __init__(self, setup: Setup | None = None) -> None:
        self._setup = setup or Setup()
        self._proved: dict[tuple[object, ...], StageResult] = {}
        self._stated = 0
        """How many assertions and covers the prover found in the user's own files."""

    def brief(self, task: Task) -> Brief:
        setup = self._setup
        checks = setup.checks
        writing = render(
            "writing",
            editing=setup.editing,
            new_ports=setup.new_ports,
            formal=checks.formal,
            top=self._top(task),
            parameters=describe(setup.design.parameters),
            data=[path.name for path in setup.design.data],
            board=load_board(checks.board) if checks.board else None,
            clocks=", ".join(f"{mhz:g} MHz{port and f' on {port}'}" for port, mhz in checks.clocks.items()),
        )
        return Brief(
            artifact="a Verilog design",
            language="verilog",
            file_name="design.v",
            writing=writing,
            reviewing=render("reviewing"),
            testing=testing(task.spec, setup.plain)
            + bus_guide(task.spec, checks.python)
            + render("properties") * checks.formal,
            test_file_name="test_design.py",
            pattern=_WHOLE_DESIGN,
            name_file=rules.file_name,
            parts="module",
            craft=RtlCraft(task.spec, self._top(task), setup.given, setup.editing, setup.root, setup.context),
            shelf=setup.context,
        )

    def interface(self, candidate: Candidate) -> str:
        design = self._elaborate(candidate)
        return rules.header(design) if design.top and design.ports else ""

    def verify(self, task: Task, candidate: Candidate, tests: Sequence[Test]) -> Verdict:
        if broken := rules.conduct(candidate.files, self._setup.given) or self._changed_ports(candidate):
            return _refused(broken)
        setup, is_new = self._setup, not task.is_of_version_1
        changes = kept_assertions.changed(
            candidate.files,
            setup.given,
            may_reword=not setup.only_mending,
            guards_proofs=setup.checks.formal and not setup.checks.generated,
        )
        if is_new and status_of(changes) == "fail":
            return _refused(changes)
        checks = replace(setup.checks, proves_buses=is_new and setup.checks.generated and not setup.editing)
        if any(test.generated for test in tests):
            checks = replace(checks, mutants=0, min_kill=None, coverage=False)
        verdict = self._proving_once(task, candidate, tests, checks)
        if (stated := kept_assertions.stated(verdict)) is not None and candidate.files == setup.given:
            self._stated = stated
        elif stated is not None and stated < self._stated and setup.only_mending:
            message = f"the prover finds {stated} of the user's {self._stated} assertions and covers"
            return _refused([Finding(rule=kept_assertions.RULE, message=f"{message}. Switch none off.")])
        if is_new and (lint := verdict.stage("lint")):
            lint.findings += changes
        return _blame_missing_names(verdict, task.spec, {test.name for test in tests if test.generated})

    def qualify(self, task: Task, candidate: Candidate, test: Test) -> Verdict:
        setup = self._setup
        checks = replace(self._unplaced(), mutants=setup.mutants, skip=("netlist", "crossings"), formal=False)
        verdict = self._check(task, candidate, [test], checks, shown=("mutate", "coverage"))
        simulated, mutated = verdict.stage("simulate"), verdict.stage("mutate")
        tried = simulated.read(_Tried).parameter_sets if simulated else []
        untried = {}
        if not setup.editing:
            pinned = setup.design.parameters
            untried = rules.untried_parameters(task.spec, verdict.parameters, tried, pinned, test.name)
        # The candidate has passed this test before, so a fault now lies in the test or the tools.
        findings = list(untried.values()) + [
            error.model_copy(update={"blame": "test", "message": f"on a second run: {error.message}"})
            for error in (simulated.errors if simulated else [])
        ]
        if mutated and [error.rule for error in mutated.errors] == ["no-mutants"]:
            # Wires and constants have nothing to mutate. That is no fault of the test or the tools.
            mutated.status, mutated.required, mutated.findings = "skipped", False, []
            mutated.not_checked = ["the strength of the generated test: no mutant changes an output"]
        gaps = [] if mutated else ["the strength of the generated test: mutation was off"]
        if rules.has_examples(task.spec) and not cocotb_text.examples(test.text):
            gaps.append("the spec's worked examples: the generated test lists none in EXAMPLES")
        stages = [result for result in verdict.stages if result.name in ("mutate", "coverage")]
        own = StageResult.judged(
            "qualify", findings, summary=f"{len(tried)} parameter set(s)", not_checked=gaps
        )
        own.details = Untried(untried=list(untried)).model_dump(exclude_defaults=True)
        rate = mutated.metrics.get("kill_rate") if mutated else None
        return Verdict.of([own, *stages], score=None if rate is None else float(rate))

    def compare(self, task: Task, a: Candidate, b: Candidate, test: Test) -> Verdict:
        from paircoder_rtl.oracle.witness import compare

        if broken := rules.conduct(b.files, self._setup.given):
            return Verdict.of([StageResult.unavailable("witness", str(broken[0]))])
        with self.laid_out(a, task) as first, self.laid_out(b, task) as second:
            checks = self._for_task(replace(self._unplaced(), mutants=0, min_kill=None, coverage=False), task)
            bench = _bench(test, first.root)
            try:
                return compare(first, second, bench, checks, out=task.out, names=("design", "witness"))
            except InputError as error:
                return Verdict.of([StageResult.unavailable("witness", str(error))])

    def _proving_once(
        self, task: Task, candidate: Candidate, tests: Sequence[Test], checks: Checks
    ) -> Verdict:
        """Unasked proofs depend on no test, and each new version of the test would repeat them."""
        key = (task.out.parent, *candidate.files.items())
        if checks.formal or not (known := self._proved.get(key)):
            verdict = self._check(task, candidate, tests, checks)
            if (stage := verdict.stage("formal")) and stage.details:
                self._proved[key] = stage
            return verdict
        verdict = self._check(task, candidate, tests, replace(checks, skip=(*checks.skip, "formal")))
        order = {name: number for number, name in enumerate(STAGE_NAMES)}
        stages = sorted([*verdict.stages, known], key=lambda stage: order[stage.name])
        return Verdict.of(stages, **verdict.subject)

    def _check(
        self,
        task: Task,
        candidate: Candidate,
        tests: Sequence[Test],
        checks: Checks,
        shown: Sequence[str] = (),
    ) -> Verdict:
        def on_stage(name: str, result: StageResult | None) -> None:
            if task.on_stage and (not shown or name in shown):
                task.on_stage(name, result)

        if task.generated:
            sandbox.require_isolation()
        with self.laid_out(candidate, task) as design:
            # A target's test comes with its own top, sources and settings.
            benches = [
                bench
                for test in tests
                for bench in [own for own in checks.tests if own.path == test.path]
                or [_bench(test, design.root)]
            ]
            checks = replace(self._for_task(checks, task), tests=tuple(benches))
            try:
                verdict = check(
                    design,
                    checks,
                    out=task.out,
                    cache=self._setup.cache,
                    on_stage=on_stage,
                    on_note=task.on_note,
                )
            except InputError as error:
                # The options name a top, a parameter or a port that this candidate lacks.
                if self._setup.editing and not task.generated:
                    raise
                message = str(error).replace(f"{design.root}/", "")
                return _refused([Finding(rule="interface-mismatch", message=message, file=candidate.name)])
        for result in verdict.stages if verdict.cached else ():
            on_stage(result.name, result)
        return verdict

    @contextmanager
    def laid_out(self, candidate: Candidate, task: Task | None = None) -> Iterator[Design]:
        model = self._setup.design
        contents = {name: text.encode(errors="replace") for name, text in candidate.files.items()}
        needs = self._setup.context.needs(candidate.files) if self._setup.context else None
        contents = {**(needs.contents if needs else {}), **self._setup.beside, **contents}
        with temporary_folder(self._setup.scratch) as root:
            for name, content in contents.items():
                if not (root / name).resolve().is_relative_to(root.resolve()):
                    raise InputError(f"'{name}' cannot be the name of a design's file")
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                (root / name).write_bytes(content)
            for folder in model.includes:
                if not folder.is_absolute():
                    (root / folder).mkdir(parents=True, exist_ok=True)
            design = replace(
                model,
                files=tuple(root / name for name in self._compiled(candidate)),
                top=self._top(task),
                includes=tuple(root / folder for folder in model.includes),
                root=root,
                copy_of=self._setup.root or Path.cwd(),
            )
            yield _built_on(design, candidate, needs) if needs else design

    def _compiled(self, candidate: Candidate) -> list[Path]:
        """A file that a seat has added follows the user's, unless it holds a package."""
        setup = self._setup
        if not setup.design.files:
            return list(map(Path, candidate.files))
        added = [n for n in candidate.files if n not in setup.given and n.endswith(SOURCE_SUFFIXES)]
        first = [n for n in added if any(u.kind == "package" for u in outline_of(candidate.files[n]).units)]
        return list(dict.fromkeys([*map(Path, first), *setup.design.files, *map(Path, added)]))

    def _top(self, task: Task | None) -> str | None:
        return self._setup.design.top or (task.options.get("top") if task else None)

    def _for_task(self, checks: Checks, task: Task) -> Checks:
        return replace(checks, seed=task.seed, timeout=task.timeout or checks.timeout)

    def _unplaced(self) -> Checks:
        return replace(self._setup.checks, board=None, clocks={}, pins={}, constraints=None, on_board=None)

    def _elaborate(self, candidate: Candidate) -> Elaboration:
        with self.laid_out(candidate) as design:
            try:
                return elaborate(stage(design, confined=self._setup.checks.generated), design.top)
            except InputError:
                return Elaboration()

    def _changed_ports(self, candidate: Candidate) -> list[Finding]:
        given = self._setup.given
        if not self._setup.editing or candidate.files == given:
            return []
        before, after = self._elaborate(Candidate(files=dict(given))), self._elaborate(candidate)
        if not (before.top and after.top) or after.errors:
            return []
        if before.top != after.top:
            return [Finding(rule="ports-changed", message=f"the top module must stay {before.top}")]
        # Ports that a syntax error hid are not new.
        return rules.kept_ports(before.ports, after.ports, self._setup.new_ports or bool(before.errors))


def _built_on(design: Design, candidate: Candidate, needs: Needs) -> Design:
    """After the copies of the project's files. Those may hold other modules that nothing uses."""

    def copies(paths: Sequence[Path]) -> tuple[Path, ...]:
        return tuple(design.root / needs.names[path] for path in paths)

    theirs, tops = needs.design, outline_of("\n".join(candidate.files.values())).tops
    for folder in copies(theirs.includes):
        folder.mkdir(parents=True, exist_ok=True)
    return replace(
        design,
        files=(*copies(theirs.files), *design.files),
        top=design.top or (tops[0] if len(tops) == 1 else None),
        includes=(*design.includes, *copies(theirs.includes), design.root),
        defines=theirs.defines | design.defines,
        reused=copies(theirs.reused),
    )


def _bench(test: Test, root: Path) -> Testbench:
    if test.path:
        return Testbench(test.path)
    (root / test.name).write_bytes(test.text.encode(errors="replace"))
    return Testbench(root / test.name, generated=True)


def _refused(findings: list[Finding]) -> Verdict:
    return Verdict.of([StageResult.judged("lint", findings, not_checked=["behaviour: lint did not pass"])])


def _blame_missing_names(verdict: Verdict, spec: str, generated: set[str]) -> Verdict:
    """A test that stops at a name from the spec is not broken. Repairing it would bend it to the design."""
    missing = [
        (f, name) for f in verdict.findings if f.test in generated and (name := rules.missing_name(f, spec))
    ]
    if not missing:
        return verdict
    for finding, name in missing:
        finding.rule, finding.blame = "interface-mismatch", "artifact"
        finding.message = f"the test uses {name}, which the spec names and the design lacks"
    for result in verdict.stages:
        if result.errors:
            result.status = status_of(result.findings)
    return Verdict.of(verdict.stages, **verdict.subject)
