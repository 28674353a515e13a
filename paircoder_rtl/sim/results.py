"""The trace of a test that ran without our hook: a plain bench, or cocotb in the user's own Python."""

import re
from collections.abc import Container
from pathlib import Path
from xml.etree import ElementTree

from paircoder_rtl.design.model import Simulator
from paircoder_rtl.design.testbench import StagedTest
from paircoder_rtl.sim.printed import printed_verdict
from paircoder_rtl.testkit.trace import Case, Trace
from paircoder_rtl.toolchain.sandbox import Outcome

_MARK = re.compile(r"<<(src/[\w.]+):(\d+)@(\d+)>>")
_CHECKS_SILENTLY = re.compile(r"\$(?:error|fatal)\b|\bassert\s*(?:\(|property|final|#0)")
# ERROR: src/tb.v:31: got 3   then, on the next line,   Time: 4500  Scope: tb
_RAISED = re.compile(r"^(?:ERROR|FATAL): (src/[\w.]+):(\d+): .*\n\s+Time: (\d+)")
_PRINT = re.compile(r'\$display[ \t]*\([ \t]*"((?:[^"\\\n]|\\.)*)"[^;]*;')
# What may stand between a bench's last word and its end.
_THEN_ENDS = re.compile(
    r'(?:\s|;|\b(?:begin|end|else)\b|#\s*\w+|\$(?!finish|stop)\w+(?:"[^"\n]*"|[^;"])*+;)*+\$(?:finish|stop)\b'
)


def marked(text: str, name: str, chosen: Simulator) -> str:
    """A bench whose prints begin with their place and time, which `bench_trace` needs of every run."""
    now = "$simtime" if chosen == "icarus" else "0"
    return "\n".join(
        re.sub(r'\$display\s*\((?=\s*")', f'$display("<<{name}:{number}@%0d>>", {now}, ', line)
        for number, line in enumerate(text.split("\n"), 1)
    )


def unmarked(output: str) -> str:
    return _MARK.sub("", output)


def bench_trace(staged: StagedTest, design: Container[str], outcome: Outcome) -> Trace:
    """One case, by what the bench printed, or none. `design` holds the staged names of the design."""
    printed = printed_verdict(unmarked(outcome.output))
    name = staged.test.path.stem
    ended = not outcome.timed_out and not outcome.overflowed
    final = _final_passes(staged)
    concluded = any(
        re.search(rf"<<{re.escape(file)}:{line}@\d+>>{re.escape(start)}", outcome.output)
        for file, line, start in final
    )
    if printed.verdict == "fail":
        case = Case(name, "failed", message=printed.line)
        if printed.doubtful and concluded:
            message = f'it printed its pass, but also "{printed.line}". If that is no failure, reword it.'
            case = Case(name, "crashed", message=message)
        lines = outcome.output.split("\n")[printed.index : printed.index + 2]
        if place := _MARK.search(lines[0]) or _RAISED.match("\n".join(lines)):
            case.file, case.line, case.end, case.settled = place[1], int(place[2]), int(place[3]), True
        return Trace([case], complete=ended)
    origins = staged.sources.origins
    bench = [
        code
        for file, code in staged.sources.code().items()
        if file not in design or origins[file] == staged.origin
    ]
    # `$stop` is a failure after a check and an ordinary end after a printed pass.
    stopped = outcome.returncode == 1 and any("$stop" in code for code in bench)
    cut_short = bool(final) and not concluded
    if stopped and (printed.verdict == "none" or cut_short):
        return Trace(
            [Case(name, "failed", message="the bench ended with $stop before its pass")], complete=ended
        )
    if cut_short and outcome.ok and ended:
        message = (
            "the simulation ended before this pass was printed. The bench may be waiting for the design."
        )
        return Trace(
            [Case(name, "crashed", message=message, file=final[-1][0], line=final[-1][1])], complete=True
        )
    if printed.verdict == "pass" or any(map(_CHECKS_SILENTLY.search, bench)):
        return Trace([Case(name, "passed")], complete=ended and (outcome.returncode == 0 or stopped))
    return Trace(complete=ended and outcome.returncode == 0)


def _final_passes(staged: StagedTest) -> list[tuple[str, int, str]]:
    """Each pass that the bench prints and then ends: its file, its line and how its text begins."""
    return [
        (file, code.count("\n", 0, found.start()) + 1, re.split(r"[^ -~]|[%\\]", found[1])[0])
        for file, code in staged.sources.code().items()
        if staged.sources.origins[file] == staged.origin
        for found in _PRINT.finditer(code)
        if _THEN_ENDS.match(code, found.end()) and printed_verdict(found[1]).verdict == "pass"
    ]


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
