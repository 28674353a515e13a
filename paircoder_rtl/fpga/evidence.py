"""The timing and size of a routed design, as text for a seat or a person."""

import statistics
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from paircoder_rtl.fpga.boards import Board
from paircoder_rtl.fpga.causes import SourceLine
from paircoder_rtl.fpga.paths import Hop, TimedPath, TimingReport
from paircoder_rtl.fpga.size import Mapped, Share, SizeReport
from paircoder_rtl.verdict import clip

_WIDTH = 150
_PATH_LINES = 62
_HOPS, _OPERATORS, _GROUPS, _LINES, _NAMES = 24, 6, 24, 10, 6


def render(board: Board, timing: TimingReport | None, size: SizeReport | None, *, brief: bool = False) -> str:
    """At most 120 lines. `brief` leaves room for other evidence: fewer paths, and no source text."""
    lines: list[str] = []
    if timing and timing.paths:
        lines += _timing(timing, brief)
        lines += _wrapped(_costs(board, timing))
    if size:
        lines += _size(board, size, brief)
    return "\n".join(lines)


def over_seeds(reports: Mapping[int, TimingReport]) -> Iterator[str]:
    """A path that is slow in one placement may be bad luck. The first report is taken as rendered."""
    if len(reports) < 2:
        return
    periods = defaultdict(list)
    for report in reports.values():
        for group in report.groups:
            periods[group.name, group.clock].append(group.period_ns)
    everywhere = [(statistics.mean(ns), name) for (name, _), ns in periods.items() if len(ns) == len(reports)]
    yield f"Over {len(reports)} placements, the register groups that need the most ns on average:"
    slowest = sorted(everywhere, reverse=True)[:_GROUPS]
    yield from _wrapped(", ".join(f"{name} {ns:.2f}" for ns, name in slowest), "  ")
    for seed, report in list(reports.items())[1:]:
        for path in report.paths[:2]:
            yield from _path(f"With seed {seed},", path, brief=True)


def _timing(timing: TimingReport, brief: bool) -> Iterator[str]:
    groups = timing.groups[: _GROUPS // (1 + brief)]
    yield f"The worst {len(groups)} of {timing.group_count} register groups, as NAME ns needed (slack):"
    several = len({group.clock for group in timing.groups}) > 1
    items = [f"{g.name}{f' on {g.clock}' * several} {g.period_ns:.1f}{_slack(g.slack_ns)}" for g in groups]
    yield from _wrapped(", ".join(items), "  ")
    own = sorted(((g.own_loop_ns, g.name) for g in timing.groups if g.own_loop_ns), reverse=True)[:_LINES]
    if own:
        loops_ns = ", ".join(f"{name} {ns:.1f}" for ns, name in own)
        yield from _wrapped(f"Registers that feed themselves, and the ns that this alone needs: {loops_ns}")
    yield "The worst distinct paths. A hop is CELL ns+wire ns xFAN-OUT. Source lines between are inferred."
    paths = timing.paths[: 3 if brief else None]
    texts = [list(_path(f"{number}.", path, brief)) for number, path in enumerate(paths, 1)]
    loops = [line for path in timing.loops[: 1 if brief else None] for line in _path("Loop:", path, brief)]
    while sum(map(len, texts)) + len(loops) > _PATH_LINES:
        texts.pop()
    yield from (line for text in [*texts, loops] for line in text)


def _path(title: str, path: TimedPath, brief: bool) -> Iterator[str]:
    wires = sum(hop.wire_ns for hop in path.hops)
    ends = " -> ".join(
        f"{end.what} ({end.file}:{end.line})" if end.line else end.what for end in (path.start, path.end)
    )
    yield f"{title} {ends}: {path.period_ns:.2f} ns{_slack(path.slack_ns)}, {wires:.1f} in wires"
    if path.loop:
        through = _some([*path.loop, path.loop[0]], " -> ")
        yield f"   Feedback loop {through}: a pipeline stage cannot cut it without slowing the loop."
    else:
        yield "   Its end does not feed its start, so a pipeline stage can cut it."
    hops = [_hop(hop) for hop in path.hops]
    if len(hops) > _HOPS:
        hops[_HOPS - 4 : -3] = [f"{len(hops) - _HOPS + 1} more hops"]
    hops += [f"setup {path.setup_ns:.2f}"] if path.setup_ns else []
    hops += ["all in half a cycle, between opposite edges"] if path.half_cycle else []
    yield from _wrapped(" > ".join(hops), "   ")
    if brief and path.operators:
        yield clip("   " + "; ".join(f"line {each.line}: {each.what}" for each in path.operators), _WIDTH)
    elif path.operators:
        # A chain of `if` and `case` gives many lines of one selection each.
        costliest = sorted(path.operators, key=lambda each: -each.cost)[:_OPERATORS]
        yield from (f"     {each}" for each in path.operators if each in costliest)
    if path.also_ends_in:
        yield f"   Mostly the same path ends in {_some(path.also_ends_in)}."


def _hop(hop: Hop) -> str:
    kind = "" if hop.kind == "start" else hop.kind + f"({hop.cells})" * (hop.cells > 1)
    return f"{f'{kind} {hop.name}'.strip()} {hop.cell_ns:.2f}+{hop.wire_ns:.2f} x{hop.fanout}"


def _costs(board: Board, timing: TimingReport) -> str:
    costs = board.family.costs(board)
    parts = [f"flip-flop {costs.flip_flop:g}", f"LUT {costs.lut:g}", f"carry {costs.carry_bit:g} a bit"]
    parts += [f"wire {timing.wire_ns:g} (the median here)"] if timing.wire_ns else []
    parts += [f"block RAM {costs.block_ram:g} from clock to data"]
    parts += [f"multiplier {costs.multiplier:g}"] if costs.multiplier else []
    return f"Costs on the {board.part}, in ns: {', '.join(parts)}. {board.family.cells_hold}"


def _size(board: Board, size: SizeReport, brief: bool) -> Iterator[str]:
    counts = size.counts
    yield from _wrapped(
        f"Size in the {board.part}'s own cells: {counts['luts']} LUTs with carry and LUT RAM, "
        f"{counts['flip_flops']} flip-flops, {counts['block_rams']} block RAMs, {counts['multipliers']} "
        "multipliers. The synthesize stage's counts are generic, and are not what the part spends."
    )
    if len(size.modules) > 1:
        yield from _wrapped(f"By module (LUTs/flip-flops): {_table(size.modules[:_LINES])}")
    yield from _wrapped(f"By register, with the logic that feeds it: {_table(size.registers[:_LINES])}")
    yield "By line (LUTs, estimated/flip-flops):"
    for share in size.lines[: _LINES // (1 + brief)]:
        yield f"  {share.luts}/{share.flip_flops} {_where(share.source, brief)}"
    for title, found in (("Memory", size.memories), ("Multiplier", size.multipliers)):
        yield from (f"{title} {_mapped(each)}" for each in found[:_NAMES])
        if len(found) > _NAMES:
            yield f"  and {len(found) - _NAMES} smaller"


def _mapped(found: Mapped) -> str:
    became = ", ".join(f"{count} {kind}" for kind, count in found.cells.items()) or "LUTs and flip-flops"
    place = f" ({_where(found.source, True)})" if found.source.line else ""
    why_not = f" No block: {found.why_not}." if found.why_not else ""
    return f"{found.source.what}{place}: {became}.{why_not} {found.note}".strip()


def _where(source: SourceLine | None, brief: bool) -> str:
    return f"{source.file}:{source.line}" + ("" if brief else f"  | {source.text}") if source else ""


def _table(shares: Sequence[Share]) -> str:
    return ", ".join(f"{share.name} {share.luts}/{share.flip_flops}" for share in shares)


def _slack(slack_ns: float | None) -> str:
    return "" if slack_ns is None else f" ({slack_ns:+.1f})"


def _some(names: Sequence[str], between: str = ", ") -> str:
    more = f" and {len(names) - _NAMES} more" if len(names) > _NAMES else ""
    return between.join(names[:_NAMES]) + more


def _wrapped(text: str, indent: str = "") -> list[str]:
    return textwrap.wrap(text, _WIDTH, initial_indent=indent, subsequent_indent=indent or "  ", max_lines=5)
