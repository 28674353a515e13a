"""Why a cocotb test that passed may have shown nothing: a failure that it hid, or no check that ran."""

import re

from paircoder_rtl.design.python_checks import PythonChecks, read_checks
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.oracle.testrun import TestRun
from paircoder_rtl.testkit.trace import CORRUPT, Hidden, Spot
from paircoder_rtl.verdict import Finding, clip

_MOST_NAMED = 5
# In the user's own Python there is only the log:     2.00ns ERROR    cocotb.add    sum is 1
_LOGGED = re.compile(r"(?m)^\s*[-.\d]+[munpf]?s (?:ERROR|CRITICAL) +\S+ +(.*)")
_UNAWAITED = re.compile(r"(?:([\w./]+\.py):(\d+): )?RuntimeWarning: coroutine '([\w.<>]+)' was never awaited")


def checks_that_ran(job: Job, run: TestRun) -> set[Spot]:
    """The places in the test that held an output to something."""
    return _read(job, run).checks & run.trace.ran


def doubts_about(job: Job, run: TestRun) -> list[Finding]:
    checks, finding, ran = _read(job, run), run.staged.finding, run.trace.ran
    hooked = run.reads.exists()
    found = [
        finding(flaw.rule, flaw.message, flaw.spot.line, flaw.spot.file)
        for flaw in checks.flaws
        if (flaw.spot in ran and flaw.unless.isdisjoint(ran))
        or flaw.always
        or (not hooked and flaw.rule == "empty-assertion")
    ]
    for each in run.trace.hidden if hooked else _in_log(run.outcome.output):
        text = clip(each.text.strip().partition("\n")[0], 300)
        rule, file, line = "hidden-failure", each.file, each.line
        if each.kind == "caught":
            message = f"a check failed ({text}), and the test caught that and went on."
        elif each.kind == "logged":
            message = f'it logged the error "{text}" and passed. Assert it, or log it at a lower level.'
        elif each.kind == "wrapped":
            rule = "empty-assertion"
            message = f"this asserts a {text}, which is true whatever it holds. Assert the results in it."
        elif each.kind == "skipped":
            if (file, line) not in checks.swallowing:
                continue
            message = f"this caught {text}, and so left out a check. Let it fail the test."
        elif (name := text.rpartition(".")[2]) in checks.checkers:
            # Python warns where the coroutine is dropped, which for a stored one is inside cocotb.
            if not line and (defined := checks.checkers[name]):
                file, line = defined.file, defined.line
            rule, message = "never-awaited", f"{text}() is called without await, so its checks never run."
        else:
            continue
        found.append(finding(rule, message, line, file))
    by_place = {(each.file, each.line): each for each in found}
    return list(by_place.values())[:_MOST_NAMED] or _if_nothing_ran(job, run, checks)


def _read(job: Job, run: TestRun) -> PythonChecks:
    return job.once(("checks", id(run.staged)), lambda: read_checks(run.staged.trees, _inputs(job, run)))


def _inputs(job: Job, run: TestRun) -> set[str]:
    return {port.name for port in job.ports if port.direction == "input" and run.simulated.top == job.top}


def _in_log(output: str) -> list[Hidden]:
    logged = [Hidden("logged", text) for text in _LOGGED.findall(output)]
    calls = _UNAWAITED.findall(output)
    return logged + [
        Hidden("unawaited", name, file, int(line) if line else None) for file, line, name in calls
    ]


def _if_nothing_ran(job: Job, run: TestRun, checks: PythonChecks) -> list[Finding]:
    verilog, finding = run.staged.sources.code(), run.staged.finding
    if job.checks.generated:
        verilog = {name: code for name, code in verilog.items() if name not in job.sources.files}
    if run.test.sources and any(
        re.search(r"\bassert\b|\$error\b|\$fatal\b", code) for code in verilog.values()
    ):
        return []
    if not run.staged.may_check:
        return [finding("checks-nothing", "the test has no assertion, so it would pass any design.")]
    if not run.reads.exists():
        return []
    if not set(run.trace.read) - _inputs(job, run):
        return [finding("checks-nothing", "the test never read an output, so it would pass any design.")]
    if checks_that_ran(job, run):
        return []
    # A library may do the checking. Flags come last: a false `valid` could wake a check that never ran.
    if any(_notices_corruption(run, which) for which in ("buses", "all")[: 1 if checks.checks else 2]):
        return []
    if first := min(checks.checks, default=None):
        return [
            finding("checks-nothing", "no check of an output ever ran, such as this.", first.line, first.file)
        ]
    message = (
        "no assertion depends on an output: the test passes even when every value that it reads is wrong."
    )
    return [finding("checks-nothing", message)]


def _notices_corruption(run: TestRun, which: str) -> bool:
    again = run.built.elsewhere()
    trace = again.trace(again.run(10 * run.outcome.seconds + 10, env={CORRUPT: which}))
    return not trace.complete or any(case.outcome in ("failed", "crashed") for case in trace.cases)
