"""The ways through a design that its clock rate says nothing about."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from paircoder_rtl.netlist import names
from paircoder_rtl.netlist.clocks import on_rising_edge
from paircoder_rtl.netlist.cones import ASYNCHRONOUS_PINS, reach
from paircoder_rtl.netlist.graph import Graph, Store
from paircoder_rtl.netlist.model import Bit, Cell, nets
from paircoder_rtl.netlist.resets import before_inverters

_LONGEST_CHAIN = 8


@dataclass(frozen=True)
class Control:
    """What drives a clock pin, or an asynchronous set or reset."""

    signals: tuple[str, ...]
    """The ports and registers behind it."""
    level: int | None
    """The level of the one signal at which it acts. None where logic lies between."""


@dataclass(frozen=True)
class Synchronizer:
    source: str
    """An input's label, or the clock that the signal comes from."""
    clock: str
    stages: int
    is_certain: bool
    """From another clock, or marked as one. Two flip-flops behind an input may be a plain delay."""
    cell: Cell


def clocks(graph: Graph) -> dict[Control, Cell]:
    return {
        _control(graph, bit, int(on_rising_edge(cell, pin))): cell
        for cell in graph.netlist.cells
        for pin in cell.clock_pins
        for bit in nets(cell.pins[pin])
    }


def asynchronous(graph: Graph) -> dict[Control, Cell]:
    return {
        _control(graph, bit, int("0" not in cell.parameters.get(f"{pin}_POLARITY", "1")[-1:])): cell
        for cell in graph.netlist.cells
        if cell.is_register
        for pin in ASYNCHRONOUS_PINS
        for bit in set(nets(cell.pins.get(pin, ())))
    }


def feedthroughs(graph: Graph) -> set[tuple[str, str]]:
    """Each input port and output port with nothing but logic between them."""
    inputs = {bit: name for name, bits in graph.netlist.port_bits("input", "inout").items() for bit in bits}
    return {
        (inputs[bit], output)
        for output, bits in graph.netlist.port_bits("output", "inout").items()
        for bit in reach(bits, graph.sources)
        if inputs.get(bit, output) != output
    }


def synchronizers(graph: Graph) -> Iterator[Synchronizer]:
    """Chains of flip-flops in which each is the only reader of the one before."""
    netlist, chains = graph.netlist, _Chains(graph)
    inputs = {bit: label for label, bit in netlist.port_labels("input", "inout").items()}
    for output, first in graph.flip_flops.items():
        source = chains.copied(first)
        stages = chains.length(first) if source else 0
        if source is None or stages < 2:
            continue
        if (sender := graph.flip_flops.get(source)) and sender.clock != first.clock:
            yield Synchronizer(sender.clock, first.clock, stages, True, first.cell)
        elif source in inputs:
            marked = any(
                names.mentions_synchronizer(f"{name} {' '.join(netlist.nets[name].attributes)}")
                for name in netlist.names_of(output)
            )
            port = inputs[source]
            if marked or ("[" not in port and not names.is_handshake(port) and not chains.holds(first)):
                yield Synchronizer(port, first.clock, stages, marked, first.cell)


class _Chains:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        netlist = graph.netlist
        self._takers: dict[Bit, list[Store | None]] = defaultdict(list)
        for store in graph.stores:
            for bit in store.inputs:
                self._takers[bit].append(store)
        others = (c.inputs() for c in netlist.cells if c.is_primitive or c.is_latch)
        for bits in (*netlist.port_bits("output", "inout").values(), *others):
            for bit in bits:
                self._takers[bit].append(None)
        self._readers = defaultdict(list)
        for bit in reach(self._takers, graph.sources):
            for source in graph.sources(bit):
                self._readers[source].append(bit)
        inputs = netlist.port_labels("input")
        self._resets = {bit for label, bit in inputs.items() if names.mentions_reset(label)}

    def copied(self, store: Store) -> Bit | None:
        """The one signal that it samples, whatever resets or enables it. For a constant, its own reset."""
        graph = self._graph
        if store.output is None:
            return None
        data = graph.leaves(
            store.inputs, lambda bit: (e.source for e in graph.edges(bit) if e.role != "select")
        )
        data = data - {store.output} or graph.leaves(store.cell.pins.get("ARST", ()))
        data = data - self._resets or data
        return next(iter(data)) if len(data) == 1 else None

    def holds(self, store: Store) -> bool:
        return store.output in reach(store.inputs, self._graph.copies)

    def length(self, store: Store, passed: int = 1) -> int:
        reached = reach([store.output], lambda bit: self._readers.get(bit, ())) if store.output else ()
        takers = {taker for bit in reached if bit for taker in self._takers.get(bit, ())} - {store}
        stages = [t for t in takers if t and t.clock == store.clock and self.copied(t) == store.output]
        if not stages or len(stages) < len(takers) or passed >= _LONGEST_CHAIN:
            return 1
        return 1 + min(self.length(each, passed + 1) for each in stages)


def _control(graph: Graph, bit: Bit, level: int) -> Control:
    netlist = graph.netlist
    bit, level = before_inverters(netlist, bit, level)
    leaves = graph.leaves([bit])
    signals = tuple(sorted({netlist.label(leaf) or "an unnamed net" for leaf in leaves}))
    return Control(signals, level if leaves == {bit} else None)
