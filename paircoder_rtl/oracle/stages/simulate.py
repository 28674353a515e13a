"""Run every test on the design, at each of its parameter sets."""

import re
from dataclasses import replace

from paircoder_rtl.design.elaborate import elaborate, suggestion
from paircoder_rtl.design.model import Parameters, Simulator
from paircoder_rtl.design.statements import Statements, without
from paircoder_rtl.design.testbench import StagedTest
from paircoder_rtl.design.values import describe
from paircoder_rtl.oracle import netlist_wrapper
from paircoder_rtl.oracle.blame import findings_of
from paircoder_rtl.oracle.cocotb_doubts import checks_that_ran
from paircoder_rtl.oracle.evidence import Evidence, evidence_of
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.oracle.placeholders import excusing_placeholders
from paircoder_rtl.oracle.simulated_top import SimulatedTop, design_parameters, simulated_top
from paircoder_rtl.oracle.stage import Stage
from paircoder_rtl.oracle.testrun import TestRun, run_test
from paircoder_rtl.sim.simulator import BuildError
from paircoder_rtl.verdict import Finding, Metric, StageResult, clip

# src/tb.v:12: error: Unable to bind wire/reg/memory `q'   |   %Error: src/tb.v:12:5: Can't find definition
_REFUSAL = re.compile(r"(?m)^(?:%Error[-\w]*: )?(?:\./)?(src/[\w.]+):(\d+):(?:\d+:)? (?!warning)(.*)")


def run(job: Job) -> StageResult:
    if not job.tests:
        gap = "behaviour: no test was given"
        return StageResult.skipped("simulate", "no test", gap, required=False)
    if job.elaboration.errors and (lint := job.result("lint")) and lint.status == "fail":
        return StageResult.skipped("simulate", "lint did not pass", "behaviour")
    findings: list[Finding] = []
    evidence: Evidence | None = None
    for staged in job.tests:
        simulated = simulated_top(job, staged)
        if obstacle := staged.problem or _obstacle(job, staged, simulated):
            findings.append(obstacle)
            continue
        for parameters in parameter_sets(job, staged):
            attempt = _run_somewhere(job, staged, simulated, parameters)
            if isinstance(attempt, Finding):
                findings.append(attempt)
                break
            job.runs.append(attempt)
            found = findings_of(job, attempt)
            if attempt.simulator != (job.checks.simulator or "icarus"):
                _doubt_fallback(job, attempt, found)
            findings += found
            if found and not (evidence and evidence.text):
                evidence = evidence_of(job, attempt, "simulate")
                findings += [_driver_note(evidence.place, staged)] if evidence.place else []
            if attempt.outcome.timed_out or attempt.trace.load_error:
                break
    return _result(job, findings, evidence)


def parameter_sets(job: Job, staged: StagedTest) -> list[Parameters]:
    """A bench around the design takes only those of the shipped overrides that it has itself."""
    known = simulated_top(job, staged).elaboration.parameters
    return [
        {name: value for name, value in values.items() if name in known or name not in job.parameters}
        for values in staged.parameter_sets
    ]


def _driver_note(place: tuple[str, int], staged: StagedTest) -> Finding:
    note = Finding(rule="failing-driver", severity="note", message="this line drives the signal that failed")
    note.file, note.line, note.test = *place, staged.name
    return note


def _obstacle(job: Job, staged: StagedTest, simulated: SimulatedTop) -> Finding | None:
    found = simulated.elaboration
    if not simulated.top and found.errors:
        error = found.errors[0]
        return staged.finding("test-broken", error.message, error.line, error.file)
    if not simulated.top:
        return staged.finding(
            "test-broken", f"it has no one top module to simulate ({', '.join(found.tops or found.modules)})."
        )
    for name in (
        name for values in parameter_sets(job, staged) for name in values if name not in found.parameters
    ):
        nearest = suggestion(name, found.parameters)
        message = f"the test sets parameter {name}, which {simulated.top} lacks. {nearest}"
        if job.checks.generated and not staged.test.generated:
            return job.finding("interface-mismatch", message, None, test=staged.name, missing=name)
        return staged.finding("test-parameters", message).model_copy(update={"missing": name})
    if simulated.unmodelled:
        names = ", ".join(simulated.unmodelled)
        if job.checks.generated and set(simulated.unmodelled) - set(job.elaboration.unknown_modules) - set(
            job.elaboration.used_modules
        ):
            return job.finding(
                "interface-mismatch", f"the bench needs a module named {names}.", None, test=staged.name
            )
        message = (
            f"{names} is a black box with no simulation model, so the design "
            "cannot be simulated. Add a model."
        )
        return job.finding(
            "black-box", message, found.unknown_modules.get(simulated.unmodelled[0]), blame="tool"
        )
    return None


def _run_somewhere(
    job: Job, staged: StagedTest, simulated: SimulatedTop, parameters: Parameters
) -> TestRun | Finding:
    order: list[Simulator] = (
        ["verilator", "icarus"] if job.checks.simulator == "verilator" else ["icarus", "verilator"]
    )
    refusals = []
    for chosen in order:
        try:
            return run_test(job, staged, simulated, parameters, chosen)
        except BuildError as error:
            refusals.append(str(error))
    if not job.checks.generated and _cut_assertions(job, staged, refusals[order.index("verilator")]):
        return _run_somewhere(job, staged, simulated, parameters)
    places = [found for text in refusals for found in _REFUSAL.finditer(text)]
    reason = places[0][3] if places else clip(refusals[0].strip(), 500)
    message = (
        "neither Icarus nor Verilator builds "
        f"this{f' at {describe(parameters)}' if parameters else ''}: {reason}"
    )
    place = (places[0][1], int(places[0][2])) if places else None
    in_bench = place is not None and (
        place[0] not in job.sources.files or staged.sources.origin(place[0]) == staged.origin
    )
    if place and in_bench and (staged.test.generated or not job.checks.generated):
        return staged.finding("test-broken", message, place[1], place[0])
    blame = "artifact" if job.checks.generated or _breaks_at(job, staged, simulated, parameters) else "tool"
    if blame == "tool" and place and "`ifndef SYNTHESIS" in job.sources.code().get(place[0], ""):
        message += ". If that code is set apart from the hardware, -D SYNTHESIS leaves it out."
    return job.finding("does-not-build", message, place, blame=blame, test=staged.name)


def _breaks_at(job: Job, staged: StagedTest, simulated: SimulatedTop, parameters: Parameters) -> bool:
    """Whether these values are what makes the code wrong. Otherwise it is the simulators that fall short."""
    if job.is_shipped(parameters):
        return False
    there = elaborate(staged.sources, simulated.top, parameters, library=job.black_boxes)
    known = {(error.file, error.line) for error in simulated.elaboration.errors}
    is_new = any((error.file, error.line) not in known for error in there.errors)
    return is_new or there.unknown_modules.keys() > simulated.elaboration.unknown_modules.keys()


def _cut_assertions(job: Job, staged: StagedTest, refusal: str) -> bool:
    """Take out those of the design's concurrent assertions that even Verilator refuses."""
    refused = {(found[1], int(found[2])) for found in _REFUSAL.finditer(refusal)}
    files = dict(staged.sources.files)
    for name in sorted({name for name, _ in refused if name in job.sources.files}):
        text = staged.sources.text(name)
        code = Statements(text)
        cut = [
            (start, end)
            for start, end in code.properties()
            if any((name, line) in refused for line in range(code.line(start), code.line(end) + 1))
        ]
        if cut and staged.sources.origin(name) != staged.origin:
            files[name] = without(text, cut, ";").encode()
            staged.left_out += [f"{job.sources.origin(name)}:{code.line(start)}" for start, _ in cut]
    before, staged.sources = staged.sources, replace(staged.sources, files=files)
    return files != before.files


def _doubt_fallback(job: Job, run: TestRun, findings: list[Finding]) -> None:
    """A failure on a simulator that nobody chose stands if the first one sees it on the netlist."""
    in_design = set(job.sources.origins.values()) - {run.staged.origin}
    failures = [each for each in findings if each.rule == "test-failed" and each.file not in in_design]
    if not failures or _fails_on_netlist(job, run):
        return
    first = (job.checks.simulator or "icarus").capitalize()
    for failure in failures:
        failure.blame = "tool"
        failure.message += (
            f"; but {first} refuses this code, and only {run.simulator.capitalize()} showed the failure. "
            f"If the test is meant for it, say so with --simulator {run.simulator}."
        )


def _fails_on_netlist(job: Job, run: TestRun) -> bool:
    instances = design_parameters(job, run.staged, run.parameters)
    if len(instances) != 1 or job.elaboration.compound_ports or not job.synthesis(instances[0]).run.ok:
        return False
    try:
        gates = netlist_wrapper.alone(job, job.synthesis(instances[0]), instances[0], settled=True)
        first = job.checks.simulator or "icarus"
        again = run_test(job, run.staged, run.simulated, run.parameters, first, gates, waves=False)
    except (BuildError, LookupError):
        return False
    return not again.passed and any(each.blame == "artifact" for each in findings_of(job, again))


def _result(job: Job, findings: list[Finding], evidence: Evidence | None) -> StageResult:
    cases = [case for run in job.runs for case in run.cases if case.outcome != "skipped"]
    failed = sum(case.outcome != "passed" for case in cases)
    simulators = " and ".join(sorted({run.built.build.name for run in job.runs}))
    sets = list(dict.fromkeys(describe(run.parameters) or "the defaults" for run in job.runs))
    tally = f"{len(cases) - failed} of {len(cases)} tests passed on {simulators}"
    summary = tally if cases else "no test ran to its end"
    summary += f" at {'; '.join(sets)}" if any(run.parameters for run in job.runs) else ""
    metrics: dict[str, Metric] = {"tests": len(cases), "failed": failed}
    checks = {
        (run.staged.origin, spot) for run in job.runs if run.trace.ran for spot in checks_that_ran(job, run)
    }
    # A check that fails ends its test uncounted, and a library's checks are not seen.
    if checks and not failed:
        metrics["checks"] = len(checks)
        summary += f", with {len(checks)} check{'s' * (len(checks) > 1)} of an output"
    if evidence is None:
        evidence = Evidence()
        if (first := next(iter(job.runs), None)) and first.waveform:
            evidence.attachments = [job.keep(first.waveform, "waveform", first.staged.name, "simulate.vcd")]
    return StageResult.judged(
        "simulate",
        findings,
        summary=summary,
        metrics=metrics,
        evidence=evidence.text,
        attachments=evidence.attachments,
        not_checked=_gaps(job),
        details={
            **evidence.details,
            "parameter_sets": [run.parameters for run in job.runs],
            "simulators": sorted({run.simulator for run in job.runs}),
            "checks": len(checks),
        },
    )


def _gaps(job: Job) -> list[str]:
    if not job.runs:
        return ["behaviour: no test could run"]
    places = dict.fromkeys(place for staged in job.tests for place in staged.left_out)
    gaps = [f"the assertion at {place}: neither simulator takes it" for place in places]
    simulated = [values for run in job.runs for values in design_parameters(job, run.staged, run.parameters)]
    if not simulated:
        gaps.append(f"the behaviour of {job.top} as a whole: the tests drive only modules inside it")
    elif not any(map(job.is_shipped, simulated)):
        gaps.append(f"the shipped values {describe(job.elaboration.parameters)} were never simulated")
    if any(run.simulator == "verilator" for run in job.runs):
        gaps.append("unknown (X) values: Verilator has only two states")
    untagged = {run.staged.name for run in job.runs if run.built.bench and not run.built.bench.map.edits}
    gaps += [f"whether {name} could have failed: only its words could be judged" for name in sorted(untagged)]
    skipped = [case.name for run in job.runs for case in run.cases if case.outcome == "skipped"]
    if skipped:
        gaps.append(f"tests that were skipped or expected to fail: {', '.join(dict.fromkeys(skipped))}")
    return gaps


STAGE = Stage("simulate", excusing_placeholders(run))
