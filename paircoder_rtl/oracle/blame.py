"""Turn a test run into findings, each held against the design, the test or a tool."""

import re
from pathlib import Path

from paircoder_rtl.design.values import describe
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.oracle.results import unmarked
from paircoder_rtl.oracle.testrun import DESIGN_ENDED, HDL_ERROR, TestRun
from paircoder_rtl.testkit.trace import Case
from paircoder_rtl.verdict import Blame, Finding, clip

_COCOTB_1 = re.compile(
    r"'fork'|BinaryValue|cocotb\.binary|TestFailure|TestError|TestSuccess"
    r"|'coroutine'|'integer'|'binstr'|'signed_integer'"
    r"|'units'|cocotb\.(?:scoreboard|drivers|monitors|decorators|log)\b|operand type.*'Logic(?:Array)?'"
    r"|between instances of .*'Logic(?:Array)?'|'<=' not supported"
)
_MISFIT = re.compile(
    r"contains no child object named|the design has no port named|out of range for assignment|Cannot assign"
)


def findings_of(job: Job, run: TestRun) -> list[Finding]:
    """Empty only where the run passed and checked something."""
    raised = _raised_in_hdl(job, run)
    cases = [case for case in run.cases if case.outcome in ("failed", "crashed")]
    if raised:
        # Once the HDL has ended the simulation, the tests that were cut short say nothing more.
        cases = [case for case in cases if case.error != "SimFailure" and run.test.is_cocotb]
    findings = [*raised, *(_of_case(job, run, case) for case in cases)]
    if not raised and (trouble := _of_ending(job, run, bool(findings))):
        findings.append(trouble)
    if run.simulator == "verilator" != job.checks.simulator and _needs_four_states(run):
        for finding in (finding for finding in findings if finding.rule == "test-failed"):
            finding.blame = "tool"
            finding.message += (
                "; but Icarus refuses this code, and Verilator cannot show the X or Z that the bench uses"
            )
    at = f" (at {describe(run.parameters)})" if run.parameters else ""
    for finding in findings:
        finding.message = run.staged.sources.restore_names(finding.message.replace(f"{run.folder}/", "")) + at
        finding.test = run.staged.name
    return findings


def _needs_four_states(run: TestRun) -> bool:
    own = (
        code
        for name, code in run.staged.sources.code().items()
        if run.staged.sources.origins[name] == run.staged.origin
    )
    return any(re.search(r"(?i)'[bh]?[xz]\b", code) for code in own)


def _raised_in_hdl(job: Job, run: TestRun) -> list[Finding]:
    """The first $error, $fatal or failed assertion. cocotb takes no notice of them."""
    found = HDL_ERROR.search(unmarked(run.outcome.output))
    if found is None:
        return []
    message = DESIGN_ENDED if DESIGN_ENDED in found[3] else found[3].strip() or "an assertion failed"
    missing_file = "Unable to open" in message or "file not found" in message
    rule = "early-finish" if message == DESIGN_ENDED else "missing-file" if missing_file else "test-failed"
    blame: Blame = "tool" if missing_file and not job.checks.generated else "artifact"
    file = run.staged.sources.origins.get(f"src/{found[1]}", run.staged.origin)
    return [Finding(rule=rule, blame=blame, message=message, file=file, line=int(found[2]))]


def _of_case(job: Job, run: TestRun, case: Case) -> Finding:
    message = clip(case.message.strip() or case.statement, 1200)
    rule = "test-broken"
    blame: Blame = "test"
    if case.outcome == "failed":
        rule, blame = "test-failed", "artifact"
        if case.error == "SimTimeoutError":
            message = "the design did not answer in time"
        elif case.error == "ValueError":
            message = f"a signal was X or Z where the test needed a number ({message})"
    elif case.error == "SimFailure":
        message = (
            "the simulation ended while the test was waiting: nothing drives what "
            "it waits for, or $finish was called"
        )
    elif _MISFIT.search(message) and job.checks.generated and not run.test.generated:
        # The user's test defines the interface that a model must meet.
        rule, blame = "interface-mismatch", "artifact"
    elif _COCOTB_1.search(message):
        rule = "cocotb-1"
        message = (
            f"{case.error}: {message}. This is cocotb 1 style, and the test ran "
            "on cocotb 2: use cocotb.start_soon, "
            "assert, unit= and int(signal.value), or name a Python that has cocotb 1 in paircoder.toml"
        )
    else:
        message = f"{case.error}: {message}" if case.error else message
    file = run.staged.sources.origins.get(case.file or "", run.staged.origin)
    message = f"{case.name}: {message}" if case.name else message
    return Finding(rule=rule, blame=blame, message=message, file=file, line=case.line)


def _of_ending(job: Job, run: TestRun, explained: bool) -> Finding | None:
    trace, outcome, finding = run.trace, run.outcome, run.staged.finding
    if trace.load_error:
        if "No tests were discovered" in trace.load_error.message:
            return finding("no-tests", "the file holds no test. Mark each with @cocotb.test().")
        return _of_case(job, run, trace.load_error)
    if run.stalled:
        message = "simulation time stopped advancing: the design has a loop that never settles or never ends."
        return job.finding("zero-delay-loop", message, None)
    if outcome.timed_out:
        message = (
            f"the simulation was still running after {job.checks.timeout:g} s. Raise --timeout, scale time "
            "constants down with parameters, or bound whatever the test waits for."
        )
        return finding("timeout", message).model_copy(
            update={"blame": "test" if run.test.generated else "tool"}
        )
    if outcome.overflowed:
        return finding("too-much-output", "the simulation printed more than the limit of 64 MB.")
    if explained:
        return None
    if not trace.complete or (outcome.returncode and run.test.is_cocotb):
        tail = clip("\n".join(unmarked(outcome.output).strip().split("\n")[-6:]), 800)
        return finding(
            "simulator-crashed", f"the simulation ended abnormally (exit code {outcome.returncode}): {tail}"
        )
    if not any(case.outcome == "passed" for case in trace.cases):
        if run.test.is_cocotb:
            return finding("no-tests", "no test ran: each was skipped or is expected to fail.")
        return finding(
            "no-verdict",
            "the bench ended with no verdict. Print PASS or FAIL, or check with $error or assert.",
        )
    return _of_emptiness(job, run)


def _of_emptiness(job: Job, run: TestRun) -> Finding | None:
    """A test that could not have failed."""
    if not run.test.is_cocotb:
        drives = set(run.setting.elaboration.used_modules) & set(job.elaboration.used_modules)
        return (
            None
            if drives
            else run.staged.finding("checks-nothing", "the bench does not instantiate the design.")
        )
    checking = run.staged.sources.code()
    if job.checks.generated:
        checking = {name: code for name, code in checking.items() if name not in job.sources.files}
    if any(
        re.search(r"\bassert\b|\$error\b|\$fatal\b", code) for code in checking.values() if run.test.sources
    ):
        return None
    if not run.staged.may_check:
        return run.staged.finding("checks-nothing", "the test has no assertion, so it would pass any design.")
    inputs = {port.name for port in job.ports if port.direction == "input" and run.setting.top == job.top}
    if Path(run.reads).exists() and not set(run.trace.read) - inputs:
        return run.staged.finding(
            "checks-nothing", "the test never read an output, so it would pass any design."
        )
    return None
