"""Why Yosys would not take a design, and whether that is the design's fault or a limit of Yosys."""

import re

from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.netlist.places import Place
from paircoder_rtl.netlist.synthesis import Synthesis
from paircoder_rtl.netlist.yosys import LONG_FILL
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.verdict import Finding, clip

SLOW_FILL = (
    "only Yosys's older reader takes this design, and its time grows with the square of an `initial` loop's "
    "length. Assign with `=` there and mend what lint reports, or load the memory with $readmemh."
)
# src/top.v:12: ERROR: syntax error, unexpected TOK_ID   |   src/top.sv:4:9: error: unsupported ...
_ERROR = re.compile(r"(?m)^(?:\S*?(src/[\w.]+):(\d+)\S* )?(?:ERROR|error): (.*)")
_MISSING_FILE = re.compile(r"(?i)(?:can ?not|failed to|could not) open (?:\w+ )?file")
_OUT_OF_MEMORY = re.compile(r"bad_alloc|[Oo]ut of memory")
# The errors in which read_slang says that no hardware fits the code. Its others say what it has yet to learn.
_NO_HARDWARE = re.compile(
    r"unsynthesizable|not be synthesized|does not model a flip-flop|cannot be unrolled|unroll limit"
    r"|if-else pattern|polarity of condition|condition cannot be matched|mixing of implicit|dynamic size"
)


def refusal(job: Job, synthesis: Synthesis) -> Finding:
    """A time-out or a crash of Yosys is raised instead."""
    attempt = synthesis.run
    if attempt.timed_out:
        slow = not attempt.by_slang and job.reader.filled_words >= LONG_FILL
        cause = f": {SLOW_FILL}" if slow else ". Raise --timeout."
        raise UnavailableError(f"Yosys ran out of time after {job.checks.timeout:g} s{cause}")
    older, fuller = (list(_ERROR.finditer(text)) for text in (attempt.verilog_refusal, attempt.slang_refusal))
    fuller = [found for found in fuller if "Assert `" not in found[3]]
    impossible = [found for found in fuller if _NO_HARDWARE.search(found[3])]
    # The older reader knows less SystemVerilog, so its syntax errors say little.
    errors = sorted([*older[:1], *impossible, *fuller], key=lambda found: "syntax error" in found[3])
    errors = list(_ERROR.finditer(attempt.output)) if attempt.read else errors
    if not errors or _OUT_OF_MEMORY.search(attempt.output) or "Assert `" in errors[0][3]:
        raise UnavailableError(f"Yosys crashed: {clip(attempt.output.strip(), 600)}")
    missing = next((found for found in errors if _MISSING_FILE.search(found[3])), None)
    reason, place = errors[0][3].rstrip("."), _place(errors[0], synthesis)
    if job.checks.generated or (
        not missing and (attempt.read or (impossible and not job.elaboration.errors))
    ):
        return job.finding("unsynthesizable", f"Yosys cannot synthesize this: {errors[0][3]}", place)
    if missing:
        message = f"{missing[3].rstrip('.')}. Give it with --data, or `data` in paircoder.toml."
        return job.finding("missing-file", message, _place(missing, synthesis), blame="tool")
    return job.finding("unreadable", f"Yosys cannot read this: {reason}. {_remedy(job)}", place, blame="tool")


def misreading(job: Job, synthesis: Synthesis) -> Finding:
    """The fuller reader refused the design, and the older one guessed at some of its names."""
    found = _ERROR.search(synthesis.run.slang_refusal)
    reason = f": {found[3]}" if found else ""
    message = f"Yosys cannot follow the name {synthesis.run.guessed[0]}{reason}. {_remedy(job)}"
    return job.finding("unreadable", message, found and _place(found, synthesis), blame="tool")


def _remedy(job: Job) -> str:
    if job.elaboration.errors:
        # Code off the standard shuts out Yosys's fuller reader, and a vendor's tool may well take it.
        return "Mend what lint reports."
    if ports := job.elaboration.compound_ports:
        return f"Give port {ports[0]} a modport if it is an interface, or check a top that connects it."
    return (
        "Another tool may well take it. Write it another way, or leave its module out with --simulation-only."
    )


def _place(error: re.Match[str], synthesis: Synthesis) -> Place | None:
    if error[1]:
        return (error[1], int(error[2])) if error[2] != "0" else None
    named = re.findall(r"(src/[\w.]+):([1-9]\d*)", synthesis.log("proc") + error[3])
    return (named[-1][0], int(named[-1][1])) if named else None
