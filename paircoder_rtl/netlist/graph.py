"""A netlist bit by bit: what each net is computed from, and which clock each stored bit belongs to."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal

from paircoder_rtl.netlist import names, vendor
from paircoder_rtl.netlist.cones import reach
from paircoder_rtl.netlist.model import Bit, Cell, Netlist

_BITWISE = ("$and", "$or", "$xor", "$xnor")
_GATES = ("$and", "$or", "$logic_and", "$logic_or")


@dataclass(frozen=True)
class Edge:
    source: Bit
    role: Literal["copy", "select", "logic"]
    """A `copy` hands the value on as it is, or inverted: through a wire or the data side of a multiplexer."""
    guards: tuple[Bit, ...] = ()
    """Nets that can shut this way."""


@dataclass(frozen=True)
class Store:
    """A flip-flop, or a memory's write port, which has no output."""

    cell: Cell
    clock: str
    inputs: tuple[Bit, ...]
    output: Bit | None


class Graph:
    def __init__(self, netlist: Netlist, related: Iterable[Collection[str]] = ()) -> None:
        """The clocks of each `related` group, by their labels, make one domain."""
        self.netlist = netlist
        self.edges = cache(self._edges)
        clocked = [
            c for c in netlist.cells if "CLK" in c.pins and (c.is_register or c.type.startswith("$memwr"))
        ]
        self._clock_nets = {cell.pins["CLK"][0] for cell in clocked}
        clocks = {net: self._clock(net, frozenset()) for net in self._clock_nets}
        for group in related:
            named = (netlist.by_label[label] for label in group if label in netlist.by_label)
            roots = {self._clock(net, frozenset()) for net in named}
            joined = {domain for domain in clocks.values() if not roots.isdisjoint(domain.split("+"))}
            clocks |= {net: "+".join(sorted(joined)) for net, domain in clocks.items() if domain in joined}
        self.stores: list[Store] = []
        for cell in clocked:
            clock, pins = clocks[cell.pins["CLK"][0]], cell.pins
            if cell.memory:
                self.stores.append(Store(cell, clock, (*pins["ADDR"], *pins["DATA"], *pins["EN"]), None))
            else:
                self.stores += [
                    Store(cell, clock, (d,), q) for d, q in zip(pins["D"], pins["Q"], strict=True)
                ]
        self.flip_flops = {store.output: store for store in self.stores if store.output is not None}
        self.clocks = sorted(set(clocks.values()))

    def sources(self, bit: Bit) -> Iterator[Bit]:
        return (edge.source for edge in self.edges(bit))

    def copies(self, bit: Bit) -> Iterator[Bit]:
        return (edge.source for edge in self.edges(bit) if edge.role == "copy")

    def origins(self, bit: Bit) -> Iterable[Bit]:
        """What it is a copy of, in this cycle or of the one before."""
        return self.flip_flops[bit].inputs if bit in self.flip_flops else self.copies(bit)

    def leaves(self, bits: Iterable[Bit], step: Callable[[Bit], Iterable[Bit]] | None = None) -> set[Bit]:
        """The ports and stored bits that the logic starts from."""
        return {
            bit for bit in reach(bits, step or self.sources) if isinstance(bit, int) and not self.edges(bit)
        }

    def is_mask(self, bit: Bit, edge: Edge) -> bool:
        """Shutting this way into the bit leaves a constant, where an enable would leave the old value."""
        if edge.role == "copy":
            return not self.leaves(set(self.copies(bit)) - {edge.source})
        return self.netlist.drivers[bit].type in _GATES

    def _edges(self, bit: Bit) -> tuple[Edge, ...]:
        cell = self.netlist.drivers.get(bit)
        if cell is None or cell.is_register:
            return ()
        pins, n = cell.pins, self.netlist.positions[bit]
        if cell.type in vendor.CLOCK_BUFFERS:
            return (Edge(pins[vendor.CLOCK_BUFFERS[cell.type]][0], "copy"),)
        if cell.is_primitive:
            return ()
        if cell.type in ("$mux", "$pmux"):
            guards, choices = tuple(pins["S"]), (pins["A"][n], *pins["B"][n :: len(pins["A"])])
            return (
                *(Edge(each, "copy", guards) for each in choices),
                *(Edge(each, "select") for each in guards),
            )
        if cell.type in ("$pos", "$not") or (cell.type == "$logic_not" and len(pins["A"]) == 1):
            return tuple(Edge(each, "copy") for each in _extended(cell, "A", n))
        if cell.type in _BITWISE or cell.type in _GATES:
            a, b = (_extended(cell, pin, n) if cell.type in _BITWISE else pins[pin] for pin in "AB")
            pairs = ((a, b), (b, a)) if cell.type in _GATES else ((a, []), (b, []))
            return tuple(Edge(each, "logic", tuple(other)) for own, other in pairs for each in own)
        if cell.type == "$shiftx":
            guards = tuple(pins["B"])
            return (
                *(Edge(each, "logic", guards) for each in pins["A"]),
                *(Edge(g, "select") for g in guards),
            )
        return tuple(Edge(each, "logic") for each in cell.inputs())

    def _clock(self, net: Bit, seen: frozenset[Bit]) -> str:
        """A clock that is inverted, gated or divided stays in the domain of the one it is made from."""
        leaves = self.leaves([net])
        drivers = {leaf: self.netlist.drivers.get(leaf) for leaf in leaves}
        stored = {leaf: cell for leaf, cell in drivers.items() if cell and cell.is_register}
        free = leaves - stored.keys()
        found = {self._name(leaf) for leaf in free & self._clock_nets}
        if not found:
            made_by = {cell.pins["CLK"][0] for cell in stored.values() if "CLK" in cell.pins} - seen - {net}
            found = {self._clock(clock, seen | {net}) for clock in made_by} or set(map(self._name, free))
            if not made_by and len(found) > 1:
                found = set(filter(names.mentions_clock, found))
        return found.pop() if len(found) == 1 else self._name(net)

    def _name(self, bit: Bit) -> str:
        return self.netlist.label(bit) or f"net {bit}"


def _extended(cell: Cell, pin: str, position: int) -> list[Bit]:
    bits = cell.pins[pin]
    return bits[position : position + 1] or (bits[-1:] if cell.number(f"{pin}_SIGNED") else [])
