"""Run one test on many mutants: in a simulator that forks where that can be done, else one run for each."""

import json
import re
from collections.abc import Mapping, Sequence

from paircoder_rtl.design.outline import with_module_renamed
from paircoder_rtl.design.sources import PRELUDE
from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.oracle.mutation import verilog
from paircoder_rtl.oracle.mutation.instrument import instrument
from paircoder_rtl.oracle.mutation.mutants import Mutant
from paircoder_rtl.oracle.mutation.original import Original
from paircoder_rtl.oracle.testrun import TestRun
from paircoder_rtl.sim import simulator
from paircoder_rtl.sim.cocotb_python import cocotb_python
from paircoder_rtl.sim.results import bench_trace, marked, xml_trace
from paircoder_rtl.testkit import trace, trials
from paircoder_rtl.testkit.trials import Outcome
from paircoder_rtl.toolchain import sandbox
from paircoder_rtl.verdict import clip

_FORKING_HOOK = ",".join([*simulator.HOOK[:-1], "paircoder_rtl.testkit.forking:serve"])
_WORST_FIRST: tuple[Outcome, ...] = ("killed", "timed_out", "crashed", "survived")
_PICOSECONDS = -12


class UnmutatedError(Exception):
    """The test does not pass on the netlist as it is, so a failure on a mutant would mean nothing."""


def strongest(*outcomes: Outcome) -> Outcome:
    return min(outcomes, key=_WORST_FIRST.index)


def judge(job: Job, original: Original, run: TestRun, mutants: Sequence[Mutant]) -> dict[Mutant, Outcome]:
    """Gates pass on an x that `if` and `case` drop, so a netlist that fails from x is tried from zeros."""
    failure = UnmutatedError()
    for zeroed in (False, True):
        made = build(job, original, run, mutants, zeroed=zeroed)
        method = forked if made.python and made.python.hooked else plain
        try:
            return dict(zip(mutants, method(job, original, run, made, len(mutants)), strict=True))
        except UnmutatedError as error:
            failure = error
    raise failure


def build(
    job: Job, original: Original, run: TestRun, mutants: Sequence[Mutant], *, zeroed: bool
) -> simulator.Build:
    """Mutants are numbered from 1."""
    folder, sources = job.folder("mutants"), run.staged.sources
    sources.write(folder)
    netlist = instrument(original.sites, dict(enumerate(mutants, 1)), len(mutants) + 1, original.wanted)
    text = verilog.design(netlist, original.constants, folder, job.checks.timeout, zeroed=zeroed)
    control = verilog.control(job.top, job.ports if _can_replay(job, run) else None)
    parts = [
        "`default_nettype wire",
        run.simulated.models,
        "`timescale 1ns/1ps",
        text,
        "`timescale 1ps/1ps",
        control,
    ]
    (folder / "_mutants.v").write_text("\n".join(parts), encoding="utf-8")
    is_bare = run.simulated.top == job.top and sources.order == job.sources.order
    # A bench may need the design's packages and macros, so those files stay and the top gives up its name.
    for name in [] if is_bare else sources.code():
        code = with_module_renamed(sources.text(name), job.top, "paircoder_source")
        (folder / name).write_text(
            code if run.test.is_cocotb else marked(code, name, "icarus"), encoding="utf-8"
        )
    try:
        return simulator.build(
            folder,
            "icarus",
            [*([PRELUDE] if is_bare else sources.order), "_mutants.v"],
            run.simulated.top,
            python=cocotb_python(run.test.python) if run.test.is_cocotb else None,
            parameters={} if run.simulated.top == job.top else run.parameters,
            systemverilog=run.simulated.systemverilog,
            flags=["-s", trials.CONTROL],
            timeout=job.checks.timeout,
        )
    except simulator.BuildError as error:
        raise UnmutatedError(
            f"Icarus does not build it: {clip(sources.restore_names(str(error)), 400)}"
        ) from error


def forked(job: Job, original: Original, run: TestRun, made: simulator.Build, count: int) -> list[Outcome]:
    visible = [*(port.name for port in job.ports), *(name for name in original.constants if "." not in name)]
    plan = {
        "count": count,
        "seconds": job.checks.timeout,
        "replayable": visible if _can_replay(job, run) else None,
    }
    (made.folder / trials.PLAN).write_text(json.dumps(plan), encoding="utf-8")
    # The time limit is for each mutant, and the simulator applies it.
    done = _run(job, run, made, job.checks.timeout * (count + 2), env={"PYGPI_USERS": _FORKING_HOOK})
    path = made.folder / trials.RESULTS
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


def plain(job: Job, original: Original, run: TestRun, made: simulator.Build, count: int) -> list[Outcome]:
    done = _run(job, run, made, job.checks.timeout, ["+mutant=0"])
    found = _trace(job, run, made, done)
    if _outcome(run, found, done) != "survived":
        told = (case.message for case in found.cases if case.outcome != "passed")
        raise UnmutatedError(clip(next(told, "it did not run to its end"), 400))
    # tb.v:40: $finish called at 215000 (1ps)
    finished = re.findall(r"\$finish called at (\d+) \(1ps\)", done.output)
    end = max([*(case.end for case in found.cases), *map(int, finished)], default=0)
    limit = [f"+last_step={trials.time_limit(end, _PICOSECONDS)}"] if end else []
    seconds = min(job.checks.timeout, trials.processor_limit(done.seconds))
    outcomes: list[Outcome] = []
    for number in range(1, count + 1):
        done = _run(job, run, made, seconds, [f"+mutant={number}", *limit])
        outcomes.append(_outcome(run, _trace(job, run, made, done), done))
    return outcomes


def _can_replay(job: Job, run: TestRun) -> bool:
    """Only if the inputs are all that the design is given, and the outputs all that the test can see."""
    two_way = any(port.direction == "inout" for port in job.ports)
    return run.simulated.top == job.top and not (
        run.simulated.models or two_way or job.elaboration.compound_ports
    )


def _run(
    job: Job,
    run: TestRun,
    made: simulator.Build,
    seconds: float,
    plusargs: Sequence[str] = (),
    env: Mapping[str, str] | None = None,
) -> sandbox.Outcome:
    for left_over in (trace.CASES, simulator.RESULTS):
        (made.folder / left_over).unlink(missing_ok=True)
    return made.run(
        module=run.staged.module,
        seed=job.checks.seed,
        timeout=seconds,
        plusargs=[*plusargs, *(argument for argument in run.test.plusargs if argument.startswith("+"))],
        env={**run.test.environment, **(env or {})},
    )


def _trace(job: Job, run: TestRun, made: simulator.Build, done: sandbox.Outcome) -> trace.Trace:
    if made.python is None:
        return bench_trace(run.staged, job.sources.files, done)
    if made.python.hooked:
        return trace.load(made.folder / trace.CASES)
    return xml_trace(made.folder / simulator.RESULTS, done)


def _outcome(run: TestRun, found: trace.Trace, done: sandbox.Outcome) -> Outcome:
    outcomes: list[Outcome] = [
        # A plain bench's watchdog is a time-out like any other.
        "timed_out"
        if not run.test.is_cocotb and re.search(r"(?i)timed?[ -]?out", case.message)
        else trials.outcome(case)
        for case in found.cases
        if case.outcome not in ("passed", "skipped")
    ]
    if done.timed_out or verilog.HUNG in done.output:
        outcomes.append("timed_out")
    return strongest("survived" if found.complete and found.cases else "crashed", *outcomes)
