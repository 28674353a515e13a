"""Run one test on many mutants: all in one run, else in a simulator that forks, else one run for each."""

import json
import re
from collections.abc import Sequence

from paircoder_rtl.design.outline import with_module_renamed
from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.oracle.mutation import lanes, verilog
from paircoder_rtl.oracle.mutation.instrument import instrument
from paircoder_rtl.oracle.mutation.mutants import Mutant
from paircoder_rtl.oracle.mutation.original import Original
from paircoder_rtl.oracle.netlist_wrapper import ADDED
from paircoder_rtl.oracle.testrun import TestRun, build_test
from paircoder_rtl.sim import simulator
from paircoder_rtl.sim.testing import BuiltTest
from paircoder_rtl.testkit import trace, trials
from paircoder_rtl.testkit.trials import Outcome
from paircoder_rtl.toolchain import progress, sandbox
from paircoder_rtl.verdict import clip

_WORST_FIRST: tuple[Outcome, ...] = ("killed", "timed_out", "crashed", "survived")
_PICOSECONDS = -12


class UnmutatedError(Exception):
    """The test does not pass on the netlist as it is, so a failure on a mutant would mean nothing."""


def strongest(*outcomes: Outcome) -> Outcome:
    return min(outcomes, key=_WORST_FIRST.index)


def judge(job: Job, original: Original, run: TestRun, mutants: Sequence[Mutant]) -> dict[Mutant, Outcome]:
    like = (job.top, run.staged.name, len(mutants), progress.size_class(sum(case.end for case in run.cases)))
    with progress.working(f"{len(mutants)} mutants side by side", like=like):
        outcomes = lanes.judge(job, original, run, mutants)
    if left := [mutant for mutant in mutants if mutant not in outcomes]:
        outcomes |= on_icarus(job, original, run, left)
    return {mutant: outcomes[mutant] for mutant in mutants}


def on_icarus(job: Job, original: Original, run: TestRun, mutants: Sequence[Mutant]) -> dict[Mutant, Outcome]:
    """Gates pass on an x that `if` and `case` drop, so a netlist that fails from x is tried from zeros."""
    failure = UnmutatedError()
    for zeroed in (False, True):
        made = build(job, original, run, mutants, zeroed=zeroed)
        method = forked if made.build.python and made.build.python.hooked else plain
        try:
            return dict(zip(mutants, method(job, original, run, made, len(mutants)), strict=True))
        except UnmutatedError as error:
            failure = error
    raise failure


def build(
    job: Job, original: Original, run: TestRun, mutants: Sequence[Mutant], *, zeroed: bool
) -> BuiltTest:
    """Mutants are numbered from 1."""
    folder, sources = job.folder("mutants"), run.staged.sources
    netlist = instrument(original.sites, dict(enumerate(mutants, 1)), len(mutants) + 1, original.wanted)
    text = verilog.design(netlist, original.constants, folder, job.checks.timeout, zeroed=zeroed)
    control = verilog.control()
    texts = {ADDED: f"`timescale 1ns/1ps\n{text}\n`timescale 1ps/1ps\n{control}"}
    is_bare = run.simulated.top == job.top and sources.order == job.sources.order
    # A bench may need the design's packages and macros, so those files stay and the top gives up its name.
    for name in sources.code():
        texts[name] = "" if is_bare else with_module_renamed(sources.text(name), job.top, "paircoder_source")
    parameters = {} if run.simulated.top == job.top else run.parameters
    try:
        return build_test(job, run.staged, run.simulated, parameters, "icarus", texts, ["-s", trials.CONTROL])
    except simulator.BuildError as error:
        raise UnmutatedError(
            f"Icarus does not build it: {clip(sources.restore_names(str(error)), 400)}"
        ) from error


def forked(job: Job, original: Original, run: TestRun, made: BuiltTest, count: int) -> list[Outcome]:
    outputs = [port.name for port in run.simulated.elaboration.ports if port.direction == "output"]
    plan = trials.Plan(count, job.checks.timeout, outputs)
    (made.build.folder / trials.PLAN).write_text(json.dumps(plan), encoding="utf-8")
    # The time limit is for each mutant, and the simulator applies it.
    path = made.build.folder / trials.RESULTS
    with progress.working("one mutant at a time", total=count) as work:
        work.count = lambda: path.read_bytes().partition(b"\n")[2].count(b"\n") if path.exists() else 0
        done = made.run(job.checks.timeout * (count + 2), entry="forking:serve")
    results = (
        [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()] if path.exists() else []
    )
    if results and results[0][0] != "survived":
        raise UnmutatedError(clip(results[0][1] or f"it {results[0][0].replace('_', ' ')}", 400))
    if len(results) != count + 1:
        raise UnavailableError(
            f"the simulator stopped after {len(results)} mutants: {done.output[-400:].strip()}"
        )
    return [outcome for outcome, _ in results[1:]]


def plain(job: Job, original: Original, run: TestRun, made: BuiltTest, count: int) -> list[Outcome]:
    done = made.run(job.checks.timeout, plusargs=["+mutant=0"])
    found = made.trace(done)
    if _outcome(run, found, done) != "survived":
        told = (case.message for case in found.cases if case.outcome != "passed")
        raise UnmutatedError(clip(next(told, "it did not run to its end"), 400))
    # tb.v:40: $finish called at 215000 (1ps)
    finished = re.findall(r"\$finish called at (\d+) \(1ps\)", done.output)
    end = max([*(case.end for case in found.cases), *map(int, finished)], default=0)
    limit = [f"+last_step={trials.time_limit(end, _PICOSECONDS)}"] if end else []
    seconds = min(job.checks.timeout, trials.processor_limit(done.seconds))
    outcomes: list[Outcome] = []
    with progress.working("one mutant at a time", total=count) as work:
        for number in range(1, count + 1):
            done = made.run(seconds, plusargs=[f"+mutant={number}", *limit])
            outcomes.append(_outcome(run, made.trace(done), done))
            work.done = number
    return outcomes


def _outcome(run: TestRun, found: trace.Trace, done: sandbox.Outcome) -> Outcome:
    outcomes: list[Outcome] = [
        trials.outcome(case) for case in found.cases if case.outcome not in ("passed", "skipped")
    ]
    if done.timed_out or verilog.HUNG in done.output:
        outcomes.append("timed_out")
    return strongest("survived" if found.complete and found.cases else "crashed", *outcomes)
