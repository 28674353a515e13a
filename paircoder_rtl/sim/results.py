"""The trace of a test that ran without our hook: a plain bench, or cocotb in the user's own Python."""

import re
from collections.abc import Callable, Collection
from pathlib import Path
from xml.etree import ElementTree

from paircoder_rtl.sim.judging.runs import Bench, Runs
from paircoder_rtl.sim.judging.verdict import judge, judge_unfinished
from paircoder_rtl.sim.printed import printed_verdict
from paircoder_rtl.sim.tags import untagged
from paircoder_rtl.testkit.trace import Case, Trace
from paircoder_rtl.toolchain.sandbox import Outcome

# ERROR: src/tb.v:31: got 3   then, on the next line,   Time: 4500  Scope: tb
_RAISED = re.compile(r"(?m)^(?:ERROR|FATAL): (src/[\w.]+):(\d+): .*\n\s+Time: (\d+)")


def bench_trace(
    bench: Bench, name: str, outcome: Outcome, force: Callable[[int, Collection[int]], str]
) -> Trace:
    """One case, or none where the bench gave no verdict."""
    ended = not outcome.timed_out and not outcome.overflowed
    if raised := _RAISED.search(output := untagged(outcome.output)):
        message = raised[0].partition("\n")[0]
        case = Case(name, "failed", 0, int(raised[3]), "", message, raised[1], int(raised[2]), settled=True)
        return Trace([case], complete=ended)
    runs = Runs(bench, name, outcome.output, force)
    # Untagged, $stop ends a bench with exit code 1, and only its words can show that it passed.
    stopped = not bench.map.edits and outcome.returncode == 1
    found = judge(runs) if outcome.ok or stopped else judge_unfinished(runs)
    if not bench.map.edits and found and found.rule == "checks-nothing":
        found = Case(name, "passed") if printed_verdict(output).verdict == "pass" else None
    complete = ended and (outcome.returncode == 0 or stopped or bool(found))
    return Trace([found] if found else [], complete=complete)


def xml_trace(results: Path, outcome: Outcome) -> Trace:
    """cocotb's own results. They give no time and no signal, and the log alone names the exception."""
    try:
        tests = list(ElementTree.parse(results).iter("testcase"))
    except (OSError, ElementTree.ParseError):
        return Trace()
    trace = Trace(complete=True)
    for test in tests:
        name = test.get("name", "")
        if test.find("skipped") is not None:
            trace.cases.append(Case(name, "skipped"))
        elif test.find("failure") is None and test.find("error") is None:
            trace.cases.append(Case(name, "passed"))
        else:
            log = re.split(rf"\b{re.escape(name)} failed", outcome.output, maxsplit=1)[-1].partition(
                " running "
            )[0]
            error = re.search(r"(?m)^\s*(?:\w+\.)*(\w*(?:Error|Failure|Exception))(?:: (.*))?$", log)
            frames = re.findall(
                rf'File "(?:{re.escape(str(results.parent))}/)?([^"/][^"]*)", line (\d+)', log
            )
            kind, message = (error[1], error[2] or "") if error else ("", "see the log")
            about_design = (
                kind in ("AssertionError", "TestFailure", "SimTimeoutError") or "Unresolvable bit" in message
            )
            case = Case(name, "failed" if about_design else "crashed", error=kind, message=message)
            case.file, case.line = (frames[-1][0], int(frames[-1][1])) if frames else (None, None)
            trace.cases.append(case)
    return trace
