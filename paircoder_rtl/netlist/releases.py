"""Asynchronous resets that one clock releases and another obeys."""

from collections import defaultdict
from collections.abc import Iterator

from paircoder_rtl.netlist.cones import ASYNCHRONOUS_PINS, reach
from paircoder_rtl.netlist.crossings import Crossing
from paircoder_rtl.netlist.graph import Graph, Store
from paircoder_rtl.netlist.model import Bit, Cell


def asynchronous_sources(graph: Graph, register: Cell) -> set[Bit]:
    return graph.leaves(bit for pin in ASYNCHRONOUS_PINS for bit in register.pins.get(pin, ()))


def releases(graph: Graph) -> Iterator[Crossing]:
    """A `synchronizer` where only a reset synchronizer takes the reset, else a `reset`."""
    netlist = graph.netlist
    sources = {cell: asynchronous_sources(graph, cell) for cell in {store.cell for store in graph.stores}}
    obeying: dict[tuple[Bit, str], dict[Bit, Store]] = defaultdict(dict)
    for output, store in graph.flip_flops.items():
        for reset in sources[store.cell] & graph.flip_flops.keys():
            if graph.flip_flops[reset].clock != store.clock:
                obeying[reset, store.clock][output] = store
    used = _used(graph) if obeying else set()
    for (reset, clock), stores in obeying.items():
        bare = sorted(stores.keys() - _synchronizer(graph, stores, used), key=int)
        end = (bare or list(stores))[0]
        signal, receiver = (netlist.names.get(bit, ("a register", 0))[0] for bit in (reset, end))
        source = graph.flip_flops[reset].clock
        yield Crossing(
            signal, source, clock, 1, "reset" if bare else "synchronizer", receiver, stores[end].cell.span
        )


def _synchronizer(graph: Graph, stores: dict[Bit, Store], used: set[Bit]) -> set[Bit]:
    """Those that the release cannot upset: one that only another flip-flop reads, and those behind it."""
    first = []
    following: dict[Bit, list[Bit]] = defaultdict(list)
    for output, store in stores.items():
        taken = graph.leaves(store.inputs) - {output}
        if output not in used and not taken & stores.keys():
            first.append(output)
        # While it takes what it already holds, the release changes nothing.
        elif len(before := taken & stores.keys()) == 1 and before <= reach(store.inputs, graph.copies):
            following[before.pop()].append(output)
    return reach(first, following.__getitem__)


def _used(graph: Graph) -> set[Bit]:
    """Nets that logic, a port, a vendor cell or an asynchronous pin reads, even through copies."""
    netlist = graph.netlist
    ends = [bit for bits in netlist.port_bits("output", "inout").values() for bit in bits]
    for cell in netlist.cells:
        if cell.is_flip_flop and cell.is_register:
            ends += [bit for pin in ASYNCHRONOUS_PINS for bit in cell.pins.get(pin, ())]
        elif cell.is_primitive or cell.is_latch or cell.memory:
            ends += cell.inputs()
    stored = reach((bit for store in graph.stores for bit in store.inputs), graph.sources)
    ends += [edge.source for bit in stored for edge in graph.edges(bit) if edge.role != "copy"]
    return reach(ends, graph.sources)
