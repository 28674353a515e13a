"""Every signal that one clock stores and another samples, and the means by which it gets across."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Literal

from paircoder_rtl.netlist.cones import reach
from paircoder_rtl.netlist.graph import Edge, Graph, Store
from paircoder_rtl.netlist.model import Bit, Cell
from paircoder_rtl.netlist.places import Span

Kind = Literal[
    "unsynchronized",
    "binary",
    "jumping",
    "reset",
    "logic",
    "bus",
    "gray",
    "synchronizer",
    "handshake",
    "memory",
]
UNSAFE: tuple[Kind, ...] = ("unsynchronized", "binary", "jumping", "reset")

_Way = Literal["data", "control", "guarded"]


@dataclass(frozen=True)
class Lane:
    """One bit's synchronizer."""

    sent: Bit
    stages: frozenset[Bit]
    """The flip-flops that carry the bit on, and the nets between them."""
    ends: frozenset[Bit]
    """The stored bits and output ports that are computed from those."""


@dataclass(frozen=True)
class Crossing:
    signal: str
    source: str
    destination: str
    width: int
    kind: Kind
    receiver: str
    span: Span | None
    lanes: tuple[Lane, ...] = ()
    is_inner: bool = False
    """Whether the sender and all its open ends are known to lie in one instance below the top."""


def crossings(graph: Graph) -> list[Crossing]:
    return [crossing for clock in graph.clocks for crossing in _Receiver(graph, clock).crossings()]


class _Receiver:
    """The logic in front of the flip-flops of one clock."""

    def __init__(self, graph: Graph, clock: str) -> None:
        self.graph, self.clock = graph, clock
        self.stores = [store for store in graph.stores if store.clock == clock]
        self.takers: dict[Bit, list[Store]] = defaultdict(list)
        for store in self.stores:
            for bit in store.inputs:
                self.takers[bit].append(store)
        self.cone = reach(self.takers, graph.sources)
        self.onward: dict[Bit, list[tuple[Bit, Edge]]] = defaultdict(list)
        for bit in self.cone:
            for edge in graph.edges(bit):
                self.onward[edge.source].append((bit, edge))
        selects = (edge.source for bit in self.cone for edge in graph.edges(bit) if edge.role == "select")
        self.steering = reach(selects, graph.sources)
        stored = self.cone & graph.flip_flops.keys()
        self.foreign = {bit for bit in stored if graph.flip_flops[bit].clock != clock}
        self.ports = {bit for bits in graph.netlist.port_bits("output", "inout").values() for bit in bits}
        self.shown = reach(self.ports, graph.sources)
        self.outward: dict[Bit, list[Bit]] = defaultdict(list)
        for bit in self.shown - self.cone:
            for source in graph.sources(bit):
                self.outward[source].append(bit)

    def crossings(self) -> Iterator[Crossing]:
        for source in self.graph.clocks:
            if source != self.clock:
                yield from self._from(source)
                yield from self._memories(source)

    def _from(self, source: str) -> Iterator[Crossing]:
        graph = self.graph
        sent = sorted((bit for bit in self.foreign if graph.flip_flops[bit].clock == source), key=int)
        touched = {store for bit in reach(sent, self._readers) for store in self.takers[bit]}
        first = {store for store in touched if self._is_first_stage(store)}
        settled = reach((store.output for store in first if store.output), self._next_stages)
        followers = cache(partial(self._followers, settled))
        # A stage that never holds its value samples all the time, whatever resets it.
        sampling = {store for store in first if store.output and not self._holds(store.output)}
        registers: dict[Cell, list[Bit]] = defaultdict(list)
        for bit in sent:
            registers[graph.flip_flops[bit].cell].append(bit)
        for cell, bits in registers.items():
            is_word = len(cell.pins["Q"]) > 1
            prompt, informed = followers(self._clears(bits, settled))
            ways = self._ways(bits, prompt, informed, informed if is_word else ())
            racing = self._counts(bits) and not any(map(self._holds, bits))
            open_ends = [store for store, way in ways if way != "guarded" or racing or store in sampling]
            bare = [store for store in open_ends if store not in first]
            kind: Kind = "unsynchronized" if bare else self._code(open_ends) if open_ends else "handshake"
            end = min(bare or open_ends or [store for store, _ in ways], key=lambda store: store.cell.name)
            lanes = tuple(self._lanes(open_ends)) if kind in ("gray", "synchronizer") else ()
            # $flatten\u_sync.$procdff$12
            homes = {it.name.rpartition(".$")[0] for it in (cell, *(store.cell for store in open_ends))}
            is_inner = len(homes) == 1 and homes.pop().startswith("$flatten")
            yield Crossing(
                self._name(bits[0]),
                source,
                self.clock,
                len(bits),
                kind,
                self._end(end),
                end.cell.span,
                lanes,
                is_inner,
            )

    def _lanes(self, first_stages: list[Store]) -> Iterator[Lane]:
        for store in sorted(set(first_stages), key=lambda store: int(store.output or 0)):
            stages = reach([store.output or "x"], self._next_stages)
            felt = reach(stages, lambda bit: [*self._readers(bit), *self.outward[bit]])
            ends = {taker.output or taker.cell.name for bit in felt for taker in self.takers[bit]}
            for sent in self.graph.leaves(store.inputs, self._data_sources) & self.foreign:
                yield Lane(sent, frozenset(stages), frozenset(ends | felt & self.ports))

    def _memories(self, source: str) -> Iterator[Crossing]:
        written = {store.cell.memory for store in self.graph.stores if store.clock == source}
        reads = {cell.memory: cell for cell in self.graph.netlist.cells if self._reads_memory(cell)}
        for name, cell in reads.items():
            if name and name in written:
                yield Crossing(name, source, self.clock, len(cell.pins["DATA"]), "memory", name, cell.span)

    def _reads_memory(self, cell: Cell) -> bool:
        data = cell.pins["DATA"] if cell.type.startswith("$memrd") else []
        return not self.cone.isdisjoint(data) or (
            not self.shown.isdisjoint(data)
            and any(self._is_ours(bit) for bit in self.graph.leaves(cell.pins["ADDR"]))
        )

    def _followers(self, settled: set[Bit], clears: frozenset[Bit]) -> tuple[set[Bit], set[Bit]]:
        """Nets that follow a synchronizer at once, and nets that follow it through any amount of state."""
        starts = settled - reach(clears, self._readers)
        return reach(starts, self._readers), reach(starts, lambda bit: set(self._influenced(bit)) - clears)

    def _clears(self, bits: list[Bit], settled: set[Bit]) -> frozenset[Bit]:
        """Synchronized levels that only put a constant in place of the bits, and so guard nothing.

        A pulse or a comparison of pointers takes more than one synchronized bit, so it is no level.
        """
        graph = self.graph
        masks = {
            edge.guards
            for bit in reach(bits, self._readers)
            for reader, edge in self.onward[bit]
            if edge.guards and reader not in self.steering and graph.is_mask(reader, edge)
        }
        levels = {bit for guards in masks if len(ours := graph.leaves(guards) & settled) == 1 for bit in ours}
        return frozenset(level for level in levels if not self._announces(level, bits))

    def _announces(self, level: Bit, bits: list[Bit]) -> bool:
        """`valid ? word : 0` looks like a clear, but what loads the word also decides on `valid`."""
        graph = self.graph
        enables = graph.leaves(
            guard
            for bit in bits
            for net in reach(graph.flip_flops[bit].inputs, graph.copies)
            for edge in graph.edges(net)
            if edge.source == bit
            for guard in edge.guards
        )
        # A register that a reset leaves out is held by that reset, which announces nothing.
        return not reach([level], self._causes).isdisjoint(enables - reach([level], self.graph.origins))

    def _ways(
        self, bits: Iterable[Bit], prompt: Collection[Bit], informed: Collection[Bit], word: Collection[Bit]
    ) -> set[tuple[Store, _Way]]:
        """Where the bits are stored, and whether a synchronized signal guards the way there.

        Data may wait behind anything that a synchronizer informs. A lone bit that steers logic needs more:
        nearly all state is informed by something, and `busy && stop` does not make `stop` safe.
        """
        found: set[tuple[Bit, _Way]] = {(bit, "data") for bit in bits}
        waiting = list(found)
        while waiting:
            bit, way = waiting.pop()
            for reader, edge in self.onward[bit]:
                enough = informed if way == "data" and edge.role == "copy" else word or prompt
                after: _Way = "control" if edge.role == "select" else way
                if way == "guarded" or any(guard in enough for guard in edge.guards):
                    after = "guarded"
                if (reader, after) not in found:
                    found.add((reader, after))
                    waiting.append((reader, after))
        return {
            (store, "guarded" if store.cell.memory and store.cell.pins["EN"][0] in prompt else way)
            for bit, way in found
            for store in self.takers[bit]
        }

    def _is_first_stage(self, store: Store) -> bool:
        """It takes nothing but foreign data, and only the next flip-flop sees what may be metastable."""
        output = store.output
        if output is None or output in self.shown:
            return False
        passed = reach([output], self._readers)
        uses = [edge for bit in passed for _, edge in self.onward[bit]]
        followers = {taker for bit in passed for taker in self.takers[bit]} - {store}
        if (
            not followers
            or any(not self._is_plain(edge) for edge in uses)
            or any(f.cell.memory for f in followers)
        ):
            return False
        taken = self.graph.leaves(store.inputs, self._data_sources) - {output}
        return not taken.isdisjoint(self.foreign) and not any(map(self._is_ours, taken))

    def _is_plain(self, edge: Edge) -> bool:
        """A copy, or a gate whose other side comes straight from a port, as a reset does."""
        others = self.graph.leaves(edge.guards) if edge.role == "logic" else None
        return edge.role == "copy" or bool(others and others.isdisjoint(self.graph.flip_flops))

    def _code(self, stages: list[Store]) -> Kind:
        """What a signal that goes through synchronizers is: its bits can land in different cycles."""
        graph = self.graph
        taken = [graph.leaves(store.inputs, self._data_sources) & self.foreign for store in set(stages)]
        bits = {bit for each in taken for bit in each}
        if any(len(each) > 1 for each in taken):
            return "logic"
        if len(bits) == 1:
            return "synchronizer"
        if self._counts(bits):
            return "binary"
        makers = [graph.netlist.drivers.get(bit) for bit in reach(bits, self.graph.origins)]
        if any(maker and maker.type in ("$xor", "$xnor") for maker in makers):
            return "gray"
        ports = {bit for each in graph.netlist.port_bits("input").values() for bit in each}
        return "bus" if len(reach(bits, self.graph.origins) & ports) > 1 else "synchronizer"

    def _counts(self, bits: Iterable[Bit]) -> bool:
        """Two or more of the bits are copies of a sum. Of a Gray code, only the top one is."""
        drivers = self.graph.netlist.drivers
        sums = {
            bit
            for bit in bits
            for origin in reach([bit], self.graph.origins)
            if origin in drivers and drivers[origin].type in ("$add", "$sub")
        }
        return len(sums) > 1

    def _holds(self, bit: Bit) -> bool:
        return bit in reach(self.graph.flip_flops[bit].inputs, self.graph.copies)

    def _causes(self, bit: Bit) -> Iterable[Bit]:
        return self.graph.flip_flops[bit].inputs if bit in self.graph.flip_flops else self.graph.sources(bit)

    def _data_sources(self, bit: Bit) -> Iterator[Bit]:
        """Leaves out what resets or enables a flip-flop from within its own domain."""
        for edge in self.graph.edges(bit):
            if edge.role != "select" or not self.foreign.isdisjoint(self.graph.leaves([edge.source])):
                yield edge.source

    def _readers(self, bit: Bit) -> Iterator[Bit]:
        return (reader for reader, _ in self.onward[bit])

    def _influenced(self, bit: Bit) -> Iterator[Bit]:
        yield from self._readers(bit)
        yield from (store.output for store in self.takers[bit] if store.output)

    def _next_stages(self, bit: Bit) -> Iterator[Bit]:
        yield from (reader for reader, edge in self.onward[bit] if self._is_plain(edge))
        yield from (store.output for store in self.takers[bit] if store.output)

    def _is_ours(self, bit: Bit) -> bool:
        return bit in self.graph.flip_flops and self.graph.flip_flops[bit].clock == self.clock

    def _name(self, bit: Bit) -> str:
        return self.graph.netlist.names.get(bit, ("a register", 0))[0]

    def _end(self, store: Store) -> str:
        return store.cell.memory or self._name(store.output or "x")
