"""Stage `crossings`: signals that pass from one clock to another, which no simulation shows to be unsafe."""

from paircoder_rtl.netlist.crossings import UNSAFE, Crossing, crossings
from paircoder_rtl.netlist.graph import Graph
from paircoder_rtl.netlist.model import Netlist
from paircoder_rtl.netlist.yosys import TO_WORDS
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.oracle.stage import Stage
from paircoder_rtl.verdict import Finding, StageResult

_COMMANDS = (*TO_WORDS, "opt_clean", "opt_expr -mux_undef", "opt_clean", "write_json crossings.json")
_TROUBLE = {
    "unsynchronized": (
        "unsynchronized-crossing",
        "reaches `{receiver}` on {destination} with no synchronizer. Give it two flip-flops "
        "on {destination}, or sample it only under a synchronized handshake.",
    ),
    "binary": (
        "binary-counter-crossing",
        "is a binary count, and its {width} bits can reach `{receiver}` on {destination} in different "
        "cycles. Send it as a registered Gray code.",
    ),
    "logic": (
        "logic-before-synchronizer",
        "goes through logic on its way to `{receiver}` on {destination}, which can catch a glitch. "
        "Register the result on {source} first.",
    ),
    "bus": (
        "bus-crossing",
        "has a synchronizer for each of its {width} bits, which can reach `{receiver}` on {destination} in "
        "different cycles. Use a handshake if they belong together.",
    ),
}


def run(job: Job) -> StageResult:
    folder = job.folder("crossings")
    done = job.reader.run(folder, _COMMANDS)
    if not done.ok:
        gap = "clock crossings: Yosys made no netlist"
        return StageResult.skipped("crossings", done.error, gap, required=False)
    graph = Graph(Netlist.load(folder / "crossings.json", job.top))
    found = crossings(graph) if len(graph.clocks) > 1 else []
    unsafe = sum(crossing.kind in UNSAFE for crossing in found)
    summary = f"{len(graph.clocks)} clocks, {len(found)} crossings, {unsafe} unsafe"
    gaps = ["crossings from input ports, on asynchronous resets and inside vendor cells"]
    return StageResult.judged(
        "crossings",
        [_finding(job, crossing) for crossing in found if crossing.kind in _TROUBLE],
        summary=summary if len(graph.clocks) > 1 else "one clock" if graph.clocks else "no clock",
        required=False,
        metrics={"clocks": len(graph.clocks), "unsynchronized": unsafe, "crossings": len(found)},
        not_checked=gaps if len(graph.clocks) > 1 else [],
        details={"clocks": graph.clocks, "crossings": [_listed(job, crossing) for crossing in found]},
    )


def _finding(job: Job, crossing: Crossing) -> Finding:
    rule, advice = _TROUBLE[crossing.kind]
    return Finding(
        rule=rule,
        severity="error" if job.checks.generated and crossing.kind in UNSAFE else "warning",
        message=f"`{crossing.signal}` from {crossing.source} " + advice.format_map(vars(crossing)),
        file=job.sources.origin(crossing.span.file) if crossing.span else None,
        line=crossing.span.line if crossing.span else None,
    )


def _listed(job: Job, crossing: Crossing) -> dict[str, object]:
    span = crossing.span
    place = {"file": span and job.sources.origin(span.file), "line": span and span.line}
    fields = {name: value for name, value in vars(crossing).items() if name != "span"}
    return fields | place | {"safe": crossing.kind not in UNSAFE}


STAGE = Stage("crossings", run, overlaps=("synthesize",), required=False)
