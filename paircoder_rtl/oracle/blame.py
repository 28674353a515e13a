"""Turn a test run into findings, each held against the design, the test or a tool."""

import os
import re

from paircoder_rtl.design.assertions import WARNED
from paircoder_rtl.design.values import describe
from paircoder_rtl.oracle.cocotb_doubts import doubts_about
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.oracle.testrun import DESIGN_ENDED, HDL_ERROR, TestRun
from paircoder_rtl.sim.judging import DECLARE
from paircoder_rtl.sim.tags import untagged
from paircoder_rtl.testkit.trace import Case
from paircoder_rtl.verdict import Blame, Finding, clip

COCOTB_1 = re.compile(
    r"'fork'|BinaryValue|cocotb\.binary|TestFailure|TestError|TestSuccess"
    r"|'coroutine'|'integer'|'binstr'|'signed_integer'"
    r"|'units'|cocotb\.(?:scoreboard|drivers|monitors|decorators|log|runner|result)\b"
    r"|operand type.*'Logic(?:Array)?'"
    r"|between instances of .*'Logic(?:Array)?'|'<=' not supported|cannot be cast to bool"
)
_DOES_NOT_FIT = re.compile("out of range for assignment|Cannot assign")  # in cocotb's words
# ERROR: src/tb.v:6: invalid file descriptor (0x0) given to $fscanf.
# ERROR: src/rom.v:4: $readmemh: Unable to open rom.hex for reading.
# %Warning: rom.hex:0: $readmem file not found
_UNOPENED = re.compile(
    r"(?m)^ERROR: .*invalid file descriptor.*|^.*\$readmem.*(?:Unable to open|file not found).*"
)
_SAYS_UNOPENED = re.compile(
    r"(?i)(?:not|n't|unable to|failed to|error) open|open\w* (?:fail|error)|\bfile\b.*\b(?:not found|null)"
)
_OPENS_TO_READ = re.compile(r'\$fopen\s*\(\s*"([^"\n]+)"\s*,\s*"r')


def findings_of(job: Job, run: TestRun) -> list[Finding]:
    """Empty only where the run passed and checked something."""
    raised = _raised_in_hdl(run)
    cases = [case for case in run.cases if case.outcome in ("failed", "crashed")]
    if raised:
        # Once the HDL has ended the simulation, the tests that were cut short say nothing more.
        cases = [case for case in cases if case.error != "SimFailure" and run.test.is_cocotb]
    findings = [*raised, *(_of_case(job, run, case) for case in cases)]
    if not raised and (trouble := _of_ending(job, run, bool(findings))):
        findings.append(trouble)
    findings = findings or _of_emptiness(job, run)
    if unopened := _unopened_file(job, run, findings):
        # Whatever else the run showed, it showed without its data.
        findings = [unopened]
    at = f" (at {describe(run.parameters)})" if run.parameters else ""
    for finding in findings:
        finding.message = run.staged.sources.restore_names(finding.message.replace(f"{run.folder}/", "")) + at
        finding.test = run.staged.name
    return findings


def _unopened_file(job: Job, run: TestRun, findings: list[Finding]) -> Finding | None:
    """`$fopen` fails silently, so this goes by the bench's text as well as by what was printed."""
    sources, code = run.staged.sources, run.staged.sources.code()
    bench = [
        name for name in code if name not in job.sources.files or sources.origin(name) == run.staged.origin
    ]
    blame: Blame = "test" if run.test.generated else "tool"

    def finding(cause: str, name: str | None, line: int | None) -> Finding:
        message = f"{cause}. Check the path, which must be relative, or give the file with --data."
        own_fault = job.checks.generated and name in code and name not in bench
        found = run.staged.finding("missing-file", message, line, name)
        found.blame = "artifact" if own_fault else blame
        return found

    for name in bench:
        for call in _OPENS_TO_READ.finditer(code[name]):
            if not os.path.exists(run.folder / call[1]):  # noqa: PTH110 - it raises on no name
                return finding(
                    f"the bench cannot open {call[1]}", name, code[name].count("\n", 0, call.start()) + 1
                )
    if said := _UNOPENED.search(untagged(run.outcome.output)):
        place = HDL_ERROR.match(said[0])
        cause = f"a file could not be opened ({(place[3] if place else said[0]).strip(' .')})"
        return finding(cause, place and f"src/{place[1]}", place and int(place[2]))
    if any("$fopen" in code[name] for name in (bench if job.checks.generated else code)):
        for failure in (failure for failure in findings if _SAYS_UNOPENED.search(failure.message)):
            return failure.model_copy(update={"rule": "missing-file", "blame": blame})
    return None


def _raised_in_hdl(run: TestRun) -> list[Finding]:
    """The first $error, $fatal or failed assertion. cocotb takes no notice of them."""
    found = HDL_ERROR.search(untagged(run.outcome.output))
    if found is None:
        return []
    message = DESIGN_ENDED if DESIGN_ENDED in found[3] else found[3].strip() or "an assertion failed"
    rule = "early-finish" if message == DESIGN_ENDED else "test-failed"
    file = run.staged.sources.origins.get(f"src/{found[1]}", run.staged.origin)
    if message.endswith(WARNED):
        message = f"{WARNED}. Make it an $error, or keep the test from breaking it."
        return [Finding(rule="hidden-failure", blame="test", message=message, file=file, line=int(found[2]))]
    return [Finding(rule=rule, blame="artifact", message=message, file=file, line=int(found[2]))]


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
    elif case.rule:
        rule = case.rule
    elif case.error == "SimFailure":
        message = (
            "the simulation ended while the test was waiting: nothing drives what "
            "it waits for, or $finish was called"
        )
    elif (case.missing or _DOES_NOT_FIT.search(message)) and job.checks.generated and not run.test.generated:
        # The user's test defines the interface that a model must meet.
        rule, blame = "interface-mismatch", "artifact"
    elif case.error == "ModuleNotFoundError" and not run.test.generated and not COCOTB_1.search(message):
        remedy = (
            f"Install it in {run.test.python}"
            if run.test.python
            else "Name a Python that has it with --python"
        )
        message = f"{case.error}: {message}. {remedy}"
    elif COCOTB_1.search(message):
        rule = "cocotb-1"
        message = (
            f"{case.error}: {message}. This is cocotb 1 style, and the test ran "
            "on cocotb 2: use cocotb.start_soon, "
            "assert, unit= and int(signal.value), or name a Python that has cocotb 1 with --python"
        )
    else:
        message = f"{case.error}: {message}" if case.error else message
    file = run.staged.sources.origins.get(case.file or "", run.staged.origin)
    message = f"{case.name}: {message}" if case.name else message
    return Finding(rule=rule, blame=blame, message=message, file=file, line=case.line, missing=case.missing)


def _of_ending(job: Job, run: TestRun, explained: bool) -> Finding | None:
    trace, outcome, finding = run.trace, run.outcome, run.staged.finding
    if trace.load_error:
        if "No tests were discovered" in trace.load_error.message:
            return finding("no-tests", "the file holds no test. Mark each with @cocotb.test().")
        found = _of_case(job, run, trace.load_error)
        # Nothing has been driven yet: it is the test's model that fails, against its own examples.
        return (
            found.model_copy(update={"rule": "test-broken", "blame": "test"})
            if run.test.generated and found.rule == "test-failed"
            else found
        )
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
        tail = clip("\n".join(untagged(outcome.output).strip().split("\n")[-6:]), 800)
        return finding(
            "simulator-crashed", f"the simulation ended abnormally (exit code {outcome.returncode}): {tail}"
        )
    if not any(case.outcome == "passed" for case in trace.cases):
        if run.test.is_cocotb:
            return finding("no-tests", "no test ran: each was skipped or is expected to fail.")
        message = "the bench ended with no verdict: no output of the design can change what it reports."
        return finding("no-verdict", f"{message} Compare the outputs with what they should be. {DECLARE}")
    return None


def _of_emptiness(job: Job, run: TestRun) -> list[Finding]:
    """Why a pass is worth nothing."""
    if run.test.is_cocotb:
        return doubts_about(job, run)
    if set(run.simulated.elaboration.used_modules) & set(job.elaboration.used_modules):
        return []
    return [run.staged.finding("checks-nothing", "the bench does not instantiate the design.")]
