"""Stage `crossings`: signals that pass from one clock to another, which no simulation shows to be unsafe."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from paircoder_rtl.netlist.crossings import UNSAFE, Crossing, Kind, crossings
from paircoder_rtl.netlist.graph import Graph
from paircoder_rtl.netlist.model import Netlist
from paircoder_rtl.netlist.yosys import TO_WORDS
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.oracle.stage import Stage
from paircoder_rtl.verdict import Finding, StageResult

if TYPE_CHECKING:
    from paircoder_rtl.formal.jumps import Jump
    from paircoder_rtl.netlist.bundles import Bundle

_COMMANDS = (*TO_WORDS, "opt_clean", "opt_expr -mux_undef", "opt_clean", "write_json crossings.json")
_PROOF_SECONDS = 4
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
    "reset": (
        "reset-crossing",
        "is the asynchronous reset of `{receiver}` on {destination}, and can be released too close to an "
        "edge of that clock. Release it through two flip-flops on {destination}.",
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
    related = [group.replace(",", " ").split() for group in job.checks.related_clocks]
    graph = Graph(Netlist.load(folder / "crossings.json", job.top), related)
    is_several = len(graph.clocks) > 1
    found = _crossings(graph) if is_several else []
    findings = [_finding(job, crossing) for crossing in found if crossing.kind in _TROUBLE]
    gaps = ["crossings from input ports and inside vendor cells"] if is_several else []
    kinds: dict[Crossing, Kind] = {}
    proofs: dict[Crossing, str] = {}
    for bundle, jump in _proved(job, graph, found, folder) if found else ():
        if jump.proof == "unknown":
            why = "that depends on an input port" if bundle.comes_from_ports else "the proof did not end"
            gaps.append(f"whether {_named(bundle)} can change two bits at once: {why}")
        elif jump.proof == "refuted":
            findings.append(
                _apart(job, graph, bundle, jump) if bundle.meeting else _jumped(job, bundle, jump)
            )
        if bundle.meeting is None:
            proofs |= dict.fromkeys(bundle.crossings, jump.proof)
            kinds |= {each: _kind(each, bundle, jump) for each in bundle.crossings}
    listed = [_listed(job, replace(it, kind=kinds.get(it, it.kind)), proofs.get(it)) for it in found]
    unsafe = sum(kinds.get(crossing, crossing.kind) in UNSAFE for crossing in found)
    summary = f"{len(graph.clocks)} clocks, {len(found)} crossings, {unsafe} unsafe"
    return StageResult.judged(
        "crossings",
        [*(_unknown_clocks(graph, related) if is_several else ()), *findings],
        summary=summary if is_several else "one clock" if graph.clocks else "no clock",
        required=False,
        metrics={"clocks": len(graph.clocks), "unsynchronized": unsafe, "crossings": len(found)},
        not_checked=gaps + [f"crossings between the related clocks {c}" for c in graph.clocks if "+" in c],
        details={"clocks": graph.clocks, "crossings": listed},
    )


def _crossings(graph: Graph) -> list[Crossing]:
    from paircoder_rtl.netlist.releases import releases

    return [*crossings(graph), *releases(graph)]


def _proved(job: Job, graph: Graph, crossed: list[Crossing], folder: Path) -> "list[tuple[Bundle, Jump]]":
    from paircoder_rtl.netlist.bundles import bundles

    if not (found := bundles(graph, crossed)):
        return []
    from paircoder_rtl.formal.jumps import Jump, jumps

    asked = [bundle for bundle in found if not bundle.comes_from_ports]
    answers = jumps(graph, asked, folder, min(_PROOF_SECONDS, job.checks.timeout)) if asked else []
    known = dict(zip(asked, answers, strict=True))
    return [(bundle, known.get(bundle, Jump("unknown"))) for bundle in found]


def _kind(crossing: Crossing, bundle: "Bundle", jump: "Jump") -> Kind:
    if jump.proof == "refuted":
        return "jumping" if bundle.is_count and jump.is_certain else "bus"
    return "gray" if jump.proof == "proved" else crossing.kind


def _finding(job: Job, crossing: Crossing) -> Finding:
    rule, advice = _TROUBLE[crossing.kind]
    message = f"`{crossing.signal}` from {crossing.source} " + advice.format_map(vars(crossing))
    return _at(job, crossing, rule, message)


def _jumped(job: Job, bundle: "Bundle", jump: "Jump") -> Finding:
    first = bundle.crossings[0]
    step = f", as from {jump.before[::-1]} to {jump.after[::-1]}" if jump.before else ""
    advice = (
        "A Gray count must step by one, and wrap at a power of two."
        if bundle.is_count
        else "Send a Gray code, or use a handshake."
    )
    message = (
        f"`{first.signal}` from {first.source} can change several bits at once{step}{_doubt(jump)}. "
        f"`{first.receiver}` on {first.destination} can then take a value that was never sent. {advice}"
    )
    return _at(job, replace(first, kind=_kind(first, bundle, jump)), "multi-bit-crossing", message)


def _apart(job: Job, graph: Graph, bundle: "Bundle", jump: "Jump") -> Finding:
    first, label = bundle.crossings[0], graph.netlist.label
    moved = [bit for bit, a, b in zip(bundle.bits, jump.before, jump.after, strict=False) if a != b]
    signals = list(dict.fromkeys(f"`{label(bit) or 'a register'}`" for bit in moved or bundle.bits))
    what = (
        f"{signals[0]} from {first.source} is synchronized twice"
        if len(signals) == 1
        else f"{' and '.join(signals[:2])} from {first.source} can change together{_doubt(jump)}, "
        "and are synchronized apart"
    )
    meeting = graph.netlist.names.get(bundle.meeting or "x", ("a memory", 0))[0]
    message = (
        f"{what}. They can arrive in different cycles at `{meeting}` on {first.destination}, which combines "
        f"them. Combine them on {first.source} and synchronize the result once, or use a handshake."
    )
    store = graph.flip_flops.get(bundle.meeting or "x")
    return _at(
        job, replace(first, span=store.cell.span) if store else first, "reconverging-crossing", message
    )


def _doubt(jump: "Jump") -> str:
    return "" if jump.is_certain else ", unless logic further back prevents it"


def _named(bundle: "Bundle") -> str:
    return " with ".join(dict.fromkeys(f"`{each.signal}`" for each in bundle.crossings))


def _unknown_clocks(graph: Graph, related: list[list[str]]) -> Iterator[Finding]:
    for group in related:
        if missing := [name for name in group if name not in graph.netlist.by_label]:
            message = (
                f"the related clocks {','.join(group)} name `{missing[0]}`, which the design does not have. "
                f"Its clocks are {', '.join(graph.clocks)}."
            )
            # A group of which nothing is here may be meant for another target.
            severity = "note" if missing == group else "warning"
            yield Finding(rule="unknown-clock", severity=severity, blame="spec", message=message)


def _at(job: Job, crossing: Crossing, rule: str, message: str) -> Finding:
    # Between two clocks of one reused module, the crossing is that module's own work.
    is_reused = crossing.span and crossing.span.file in job.sources.reused
    is_generated = job.checks.generated and not (is_reused and crossing.is_inner)
    return Finding(
        rule=rule,
        severity="error" if is_generated and crossing.kind in UNSAFE else "warning",
        message=message,
        file=job.sources.origin(crossing.span.file) if crossing.span else None,
        line=crossing.span.line if crossing.span else None,
    )


def _listed(job: Job, crossing: Crossing, proof: str | None) -> dict[str, object]:
    span = crossing.span
    place = {"file": span and job.sources.origin(span.file), "line": span and span.line}
    fields = {
        name: value for name, value in vars(crossing).items() if name not in ("span", "lanes", "is_inner")
    }
    return fields | place | {"safe": crossing.kind not in UNSAFE} | ({"proof": proof} if proof else {})


STAGE = Stage("crossings", run, overlaps=("synthesize",), required=False)
