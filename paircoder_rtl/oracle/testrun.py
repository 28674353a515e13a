"""Run one test once, on the design or on what stands in for it."""

import contextlib
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from paircoder_rtl.design.assertions import with_loud_assertions
from paircoder_rtl.design.model import Parameters, Simulator, Testbench
from paircoder_rtl.design.testbench import StagedTest
from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.oracle.netlist_wrapper import ADDED
from paircoder_rtl.oracle.simulated_top import SimulatedTop
from paircoder_rtl.sim import simulator
from paircoder_rtl.sim.cocotb_python import cocotb_python
from paircoder_rtl.sim.stall import StallWatch
from paircoder_rtl.sim.tags import untagged
from paircoder_rtl.sim.testing import BuiltTest, Run
from paircoder_rtl.testkit.trace import READS, WATCHED, Case, Trace
from paircoder_rtl.toolchain.catalog import ProgramSpec
from paircoder_rtl.toolchain.sandbox import Outcome
from paircoder_rtl.verdict import clip

if TYPE_CHECKING:
    from paircoder_rtl.sim.judging.runs import Bench

DESIGN_ENDED = "the design itself ended the simulation"
# ERROR: src/fifo.v:31: overflow   |   [120] %Error: fifo.v:31: Assertion failed in top: overflow
# After a $write, either may begin in the middle of a line.
HDL_ERROR = re.compile(
    r"(?m)(?:^(?:ERROR|FATAL)|(?:ERROR|FATAL)(?=: src/)|%(?:Error|Fatal)): "
    r"(?:\S*/)?([\w.]+):(\d+): (.*)(?:\n\s+Time: (\d+))?"
)


@dataclass
class TestRun:
    __test__ = False

    staged: StagedTest
    simulated: SimulatedTop
    parameters: Parameters
    """The overrides of the simulated top."""
    built: BuiltTest
    outcome: Outcome
    trace: Trace
    stalled: bool

    @property
    def simulator(self) -> Simulator:
        return self.built.build.simulator

    @property
    def folder(self) -> Path:
        return self.built.build.folder

    @property
    def test(self) -> Testbench:
        return self.staged.test

    @property
    def cases(self) -> list[Case]:
        return self.trace.cases

    @property
    def waveform(self) -> Path | None:
        """None for a plain bench that passed, which runs with no dump."""
        path = self.folder / simulator.WAVEFORM
        return path if path.is_file() else None

    @property
    def reads(self) -> Path:
        return self.folder / READS

    @property
    def passed(self) -> bool:
        outcomes = {case.outcome for case in self.cases} - {"skipped"}
        ended_well = self.trace.complete and (self.outcome.ok or not self.test.is_cocotb)
        return ended_well and outcomes == {"passed"} and not HDL_ERROR.search(untagged(self.outcome.output))

    def moved(self, top: str, outputs: Collection[str]) -> set[str]:
        """Those of these outputs that took two known values."""
        from paircoder_rtl.sim.vcd import Vcd

        if self.waveform is None or self.simulated.top != top:
            return set()
        waves = Vcd(self.waveform)
        signals = {name: signal for name, signal in waves.scope(top).items() if name in outputs}
        first: dict[str, str] = {}
        moved = set()
        for _, changes in waves.steps(signals):
            known = (change for change in changes.items() if not change[1].strip("01"))
            moved |= {name for name, bits in known if first.setdefault(name, bits) != bits}
            if len(moved) == len(outputs):
                break
        return moved


def build_test(
    job: Job,
    staged: StagedTest,
    simulated: SimulatedTop,
    parameters: Parameters,
    chosen: Simulator,
    replaced: Mapping[str, str] | None = None,
    flags: Sequence[str] = (),
) -> BuiltTest:
    """`replaced` gives other text for staged files, and under ADDED more. Raises BuildError."""
    test, folder, sources = staged.test, job.folder("simulate"), staged.sources
    sources.write(folder)
    texts = {name: sources.text(name) for name in sources.code()} | dict(replaced or {})
    added = f"`default_nettype wire\n{simulated.models}\n{texts.pop(ADDED, '')}\n"
    (folder / "_added.v").write_text(added, encoding="utf-8")

    def build(bench: "Bench | None", code: Mapping[str, str], release: str | ProgramSpec) -> BuiltTest:
        for name, text in code.items():
            in_design = name in job.sources.files and sources.origins.get(name) != staged.origin
            (folder / name).write_text(_prepared(text, in_design), encoding="utf-8")
        made = simulator.build(
            folder,
            chosen,
            [*sources.order, "_added.v"],
            simulated.top,
            python=cocotb_python(test.python) if test.is_cocotb else None,
            parameters=parameters,
            systemverilog=simulated.systemverilog,
            flags=flags,
            timeout=job.checks.timeout,
            release=release,
        )
        return BuiltTest(staged, made, job.checks.seed, bench)

    def build_on(release: str | ProgramSpec) -> BuiltTest:
        if test.is_cocotb:
            return build(None, texts, release)
        # Slow to load, and of no use to a cocotb test.
        from paircoder_rtl.design.bench.model import BenchMap
        from paircoder_rtl.design.bench.tagged import tagged
        from paircoder_rtl.sim.judging.runs import Bench

        # A bench that cannot be tagged still has its words.
        with contextlib.suppress(UnavailableError, simulator.BuildError):
            bench = _bench(job, staged, simulated, parameters, chosen)
            edited = texts.keys() & bench.map.edits.keys()
            code = {name: tagged(bench.map, sources, name, texts[name], chosen) for name in edited}
            return build(bench, texts | code, release)
        return build(Bench(BenchMap(), job.checks.pass_lines, job.checks.fail_lines), texts, release)

    try:
        return build_on("iverilog")
    except simulator.BuildError as refusal:
        if chosen == "icarus" and (older := simulator.older_icarus(refusal)):
            with contextlib.suppress(simulator.BuildError):
                return build_on(older)
        raise


def _bench(
    job: Job, staged: StagedTest, simulated: SimulatedTop, values: Parameters, chosen: Simulator
) -> "Bench":
    from paircoder_rtl.design.bench.tagged import map_bench
    from paircoder_rtl.sim.judging.runs import Bench

    def mapped() -> Bench:
        found = map_bench(
            staged.sources,
            simulated.top,
            values,
            set(job.elaboration.used_modules) - {simulated.top},
            systemverilog=simulated.systemverilog,
            simulator=chosen,
            timeout=job.checks.timeout,
        )
        return Bench(found, job.checks.pass_lines, job.checks.fail_lines)

    return job.once(("bench", id(staged), len(staged.left_out), chosen, *values.items()), mapped)


def run_test(
    job: Job,
    staged: StagedTest,
    simulated: SimulatedTop,
    parameters: Parameters,
    chosen: Simulator,
    replaced: Mapping[str, str] | None = None,
    waves: bool = True,
) -> TestRun:
    """Raises BuildError if the simulator refuses the code."""
    test, built = staged.test, build_test(job, staged, simulated, parameters, chosen, replaced)
    # Verilator ends a loop that never settles by itself.
    watch = StallWatch(built.build.folder) if waves and chosen == "icarus" else None

    def execute(dump: bool) -> Run:
        return built.run(job.checks.timeout, waves=dump, env={WATCHED: "1"} if watch else {}, give_up=watch)

    # A plain bench may run for millions of cycles, so it dumps only to explain a failure.
    outcome = execute(waves and test.is_cocotb)
    stalled = bool(watch and watch.stalled)
    run = TestRun(staged, simulated, parameters, built, outcome, built.trace(outcome), stalled)
    if built.build.python is None:
        if waves and any(case.outcome == "failed" for case in run.cases) and not outcome.timed_out:
            execute(True)
    elif built.build.python.hooked and not run.reads.exists() and not outcome.timed_out:
        # The hook opens that file before it imports the test, so the test has had no part in this.
        said = clip(" ".join(outcome.output.strip().split("\n")[-2:]), 400)
        raise UnavailableError(f"cocotb did not start in the simulator: {said}")
    return run


def _prepared(text: str, in_design: bool) -> str:
    """Edits that keep every line where it was."""
    text = re.sub(r'\$dumpfile\s*\(\s*"[^"\n]*"', f'$dumpfile("{simulator.WAVEFORM}"', text)
    text = with_loud_assertions(text)
    if in_design:
        # Else a design could end a bench before its checks, with exit code 0.
        return re.sub(r"\$(?:finish|stop)\b(?: *\([ \d]*\))?(?= *;)", f'$fatal(1, "{DESIGN_ENDED}")', text)
    return text
