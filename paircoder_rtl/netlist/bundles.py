"""Synchronized bits that are read together. Each may land a cycle late, so only one may change at a time."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from paircoder_rtl.netlist import names
from paircoder_rtl.netlist.cones import reach
from paircoder_rtl.netlist.crossings import Crossing, Lane
from paircoder_rtl.netlist.graph import Graph
from paircoder_rtl.netlist.model import Bit


@dataclass(frozen=True)
class Bundle:
    crossings: tuple[Crossing, ...]
    bits: tuple[Bit, ...]
    """At the source, lowest first. One that is synchronized twice is here twice."""
    meeting: Bit | None = None
    """Where separate signals are combined. None for the bits of one value."""
    acknowledged: frozenset[Bit] = frozenset()
    """Bits with a handshake of their own. Two of those may arrive in either order."""
    is_count: bool = False
    comes_from_ports: bool = False
    """A code of an input word: how that steps is up to the module outside."""


def bundles(graph: Graph, crossings: Sequence[Crossing]) -> list[Bundle]:
    signals: dict[tuple[str, str, str], list[Crossing]] = defaultdict(list)
    for each in crossings:
        if each.lanes:
            signals[each.source, each.destination, each.signal].append(each)
    found: list[Bundle] = []
    single: dict[tuple[str, str], list[tuple[Crossing, Lane]]] = defaultdict(list)
    for (source, destination, _), parts in signals.items():
        lanes = [(part, lane) for part in parts for lane in part.lanes]
        bits = sorted({lane.sent for _, lane in lanes}, key=lambda bit: graph.netlist.names.get(bit, ("", 0)))
        if len(bits) > 1 and _belong_together(graph, bits):
            found.append(_value(graph, parts, bits))
        else:
            single[source, destination] += [each for each in lanes if not _is_reset(graph, each[1])]
    for (source, destination), lanes in single.items():
        returning = [each for each in crossings if (each.destination, each.source) == (source, destination)]
        found += _meetings(graph, lanes, [lane for each in returning for lane in each.lanes])
    return found


def _belong_together(graph: Graph, bits: Sequence[Bit]) -> bool:
    """Two are computed from the same data, or one from another. Flags that only share a vector are not."""
    steering = [graph.leaves(graph.flip_flops[bit].inputs) for bit in bits]
    if any((leaves - {bit}).intersection(bits) for bit, leaves in zip(bits, steering, strict=True)):
        return True
    # A pipeline register hides what its bits are made from.
    origins = ([each for each in reach([bit], graph.origins) if each in graph.flip_flops] for bit in bits)
    causes = (graph.leaves(net for q in stored for net in graph.flip_flops[q].inputs) for stored in origins)
    shared = Counter(leaf for leaves in causes for leaf in leaves if not is_named_reset(graph, leaf))
    return any(count > 1 for count in shared.values())


def _value(graph: Graph, parts: list[Crossing], bits: list[Bit]) -> Bundle:
    def data(bit: Bit) -> Iterable[Bit]:
        if bit in graph.flip_flops:
            return graph.flip_flops[bit].inputs
        return (edge.source for edge in graph.edges(bit) if edge.role != "select")

    made_from, drivers = reach(bits, data), graph.netlist.drivers
    adds = any(drivers[bit].type in ("$add", "$sub") for bit in made_from if bit in drivers)
    words = (port for port in graph.netlist.port_bits("input").values() if len(port) > 1)
    is_coded = any(part.kind == "gray" for part in parts)
    return Bundle(
        tuple(parts),
        tuple(bits),
        is_count=adds and is_coded,
        comes_from_ports=is_coded and not adds and any(not made_from.isdisjoint(port) for port in words),
    )


def _meetings(graph: Graph, lanes: list[tuple[Crossing, Lane]], returning: list[Lane]) -> Iterator[Bundle]:
    arriving: dict[Bit, list[int]] = defaultdict(list)
    for number, (_, lane) in enumerate(lanes):
        for end in lane.ends:
            arriving[end].append(number)
    groups = {frozenset(group): end for end, group in sorted(arriving.items(), key=str) if len(group) > 1}
    if not groups:
        return
    sent = {lane.sent for _, lane in lanes} | {lane.sent for lane in returning}
    behind = {bit: _behind(graph, bit) for bit in sent} if returning else {}
    acknowledged = frozenset(
        lane.sent
        for _, lane in lanes
        for back in returning
        if lane.stages & behind[back.sent] and back.stages & behind[lane.sent]
    )
    for group, end in groups.items():
        members = [lanes[number] for number in sorted(group)]
        bits = tuple(lane.sent for _, lane in members)
        if not any(group < other for other in groups) and not acknowledged.issuperset(bits):
            yield Bundle(tuple(dict.fromkeys(each for each, _ in members)), bits, end, acknowledged)


def _behind(graph: Graph, stored: Bit) -> set[Bit]:
    """What a flip-flop depends on, through the state of its own clock."""
    clock = graph.flip_flops[stored].clock

    def causes(bit: Bit) -> Iterable[Bit]:
        store = graph.flip_flops.get(bit)
        return graph.sources(bit) if store is None else store.inputs if store.clock == clock else ()

    return reach([stored], causes)


def _is_reset(graph: Graph, lane: Lane) -> bool:
    return is_named_reset(graph, lane.sent) or any(is_named_reset(graph, bit) for bit in lane.stages)


def is_named_reset(graph: Graph, bit: Bit) -> bool:
    return any(names.mentions_reset(name.rpartition(".")[2]) for name in graph.netlist.names_of(bit))
