"""Run the same tests on the synthesized netlist, to catch what simulation and synthesis read differently."""

import contextlib
import re
from typing import NamedTuple

from paircoder_rtl.design.model import Parameters
from paircoder_rtl.design.testbench import StagedTest
from paircoder_rtl.design.values import describe
from paircoder_rtl.oracle import netlist_wrapper
from paircoder_rtl.oracle.blame import findings_of
from paircoder_rtl.oracle.evidence import evidence_of
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.oracle.refusals import refusal
from paircoder_rtl.oracle.simulated_top import design_parameters, simulated_top
from paircoder_rtl.oracle.stage import Stage
from paircoder_rtl.oracle.stages.simulate import parameter_sets
from paircoder_rtl.oracle.testrun import TestRun, run_test
from paircoder_rtl.sim.simulator import BuildError
from paircoder_rtl.verdict import Finding, StageResult

_CAUSES = (
    "It passed on the RTL, so simulation and synthesis read the design differently. Look for an incomplete "
    "sensitivity list, blocking assignments that race between clocked blocks, a delay, code hidden from "
    "synthesis, or logic that depends on X or on the state at power-up."
)
_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*"')
_REACHES_INSIDE = re.compile(
    r"\bforce\b|\$(?:readmem[hb]|deposit)\s*\([^;]*,\s*\w+\.\w|(?:^|[;)]"
    r"|\bbegin)\s*\w+(?:\.\w+)+\s*(?:\[[^\]]*\])*\s*<?=",
    re.M,
)


class _LeftOut(NamedTuple):
    reason: str


def _skipped(summary: str, gaps: list[str]) -> StageResult:
    return StageResult(name="netlist", status="skipped", required=False, summary=summary, not_checked=gaps)


def run(job: Job) -> StageResult:
    if not job.tests or {"simulate", "synthesize"} & set(job.checks.skip):
        reason = "it needs a test, simulation and synthesis" if job.tests else "no test"
        return _skipped(reason, ["the netlist"] * bool(job.tests))
    passed, gaps = 0, []
    for staged in job.tests:
        runs = not staged.problem and simulated_top(job, staged).top
        for parameters in parameter_sets(job, staged) if runs else ():
            if _passes_compiled(job, staged, parameters):
                passed += 1
                continue
            outcome = _attempt(job, staged, parameters)
            if isinstance(outcome, _LeftOut):
                gaps.append(f"{staged.name} on the netlist: {outcome.reason}")
            elif isinstance(outcome, Finding):
                return StageResult.judged("netlist", [outcome], summary="the netlist could not be built")
            elif outcome.passed:
                passed += 1
            else:
                return _mismatch(job, outcome)
    if not passed:
        return _skipped("no test can run on it", gaps)
    summary = f"{passed} run{'s' * (passed != 1)} passed on the netlist"
    return StageResult(
        name="netlist", status="pass", summary=summary, metrics={"runs": passed}, not_checked=gaps
    )


def _passes_compiled(job: Job, staged: StagedTest, parameters: Parameters) -> bool:
    """Mutants bring a faster simulator. Only its pass counts: anything else is for Icarus to explain."""
    if not job.checks.mutants or job.checks.simulator:
        return False
    from paircoder_rtl.oracle.mutation.lanes import passes_on_netlist

    instances = design_parameters(job, staged, parameters)
    return len(instances) == 1 and passes_on_netlist(job, staged, instances[0])


def _attempt(job: Job, staged: StagedTest, parameters: Parameters) -> TestRun | Finding | _LeftOut:
    if job.elaboration.compound_ports:
        return _LeftOut(f"synthesis flattens port {job.elaboration.compound_ports[0]}")
    instances = design_parameters(job, staged, parameters)
    if len(instances) != 1:
        return _LeftOut(
            f"it has {job.top} at several parameter values" if instances else f"it does not use {job.top}"
        )
    synthesis = job.synthesis(instances[0])
    if not synthesis.run.ok:
        finding = refusal(job, synthesis)
        finding.message += f" (at {describe(instances[0]) or 'the defaults'})"
        return finding
    simulated, chosen = simulated_top(job, staged), job.checks.simulator or "icarus"

    def on(replaced: dict[str, str], waves: bool) -> TestRun | None:
        with contextlib.suppress(BuildError):
            return run_test(job, staged, simulated, parameters, chosen, replaced, waves)
        return None

    try:
        first = on(netlist_wrapper.alone(job, synthesis, instances[0]), waves=False)
    except LookupError:
        return _LeftOut("a macro declares the top module")
    if first and (first.passed or first.outcome.timed_out):
        return first
    # Before blaming the design, rule out the test's view of inner signals, undriven inputs and races.
    on_rtl = job.result("simulate")
    original = next((run for run in job.runs if run.staged is staged and run.parameters == parameters), None)
    if not on_rtl or on_rtl.status != "pass" or original is None:
        return _LeftOut("it did not pass on the RTL")
    ports = {port.name for port in job.ports}
    direct = simulated.top == job.top
    inner_reads = direct and not ports.issuperset(name.partition("[")[0] for name in original.trace.read)
    if _writes_inside(job, original):
        return _LeftOut("it writes signals inside the design, which the netlist does not have")
    # The RTL would drive an inout port beside the gates, and hide that they do not.
    has_inout = any(port.direction == "inout" for port in job.ports)
    can_embed = original.simulator == chosen == "icarus" and not has_inout
    second = on(netlist_wrapper.embedded(job, synthesis, "forced"), waves=True) if can_embed else None
    if second and staged.test.is_cocotb and not second.passed and not second.outcome.timed_out:
        # Icarus tells cocotb of an edge of a forced output when the RTL beneath it changes.
        beside = on(netlist_wrapper.embedded(job, synthesis, "compared"), waves=False)
        if beside and beside.passed:
            return beside
    if second is None:
        if inner_reads or (first and any(case.outcome == "crashed" for case in first.cases)):
            need = "a top with no inout port" if has_inout else "Icarus to take the RTL"
            return _LeftOut(f"it reads signals inside the design, which needs {need}")
        if first is None and chosen != original.simulator:
            chosen = original.simulator
        second = on(netlist_wrapper.alone(job, synthesis, instances[0], settled=True), waves=True)
    return second or _LeftOut("the test does not build around it")


def _writes_inside(job: Job, run: TestRun) -> bool:
    if run.test.is_cocotb:
        inside = run.simulated.prefix(job.top)
        written = (name.removeprefix(inside) for name in run.trace.written if name.startswith(inside))
        return not {port.name for port in job.ports}.issuperset(re.split(r"[\[.]", n)[0] for n in written)
    bench = (code for name, code in run.staged.sources.code().items() if name not in job.sources.files)
    return any(_REACHES_INSIDE.search(_STRING.sub('""', code)) for code in bench)


def _mismatch(job: Job, run: TestRun) -> StageResult:
    findings = findings_of(job, run)
    if not any(finding.blame == "artifact" for finding in findings):
        for finding in findings:
            finding.blame, finding.message = "tool", f"on the netlist: {finding.message}"
        return StageResult.judged("netlist", findings, summary="the test did not run to its end")
    first = next(finding for finding in findings if finding.blame == "artifact")
    evidence = evidence_of(job, run, "netlist")
    first.rule, first.message = "netlist-mismatch", f"on the netlist, {first.message}\n{_CAUSES}"
    if evidence.place:
        first.file, first.line = evidence.place
    return StageResult.judged(
        "netlist",
        [first],
        summary="a test that passed on the RTL failed",
        evidence=evidence.text,
        attachments=evidence.attachments,
        details=evidence.details,
    )


STAGE = Stage("netlist", run, overlaps=("simulate", "synthesize"))
