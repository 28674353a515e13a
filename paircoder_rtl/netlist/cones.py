"""Logic cones: what a net depends on, and what depends on it."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from paircoder_rtl.netlist.model import Bit, Cell, Netlist

_T = TypeVar("_T", bound=Hashable)
ASYNCHRONOUS_PINS = ("ARST", "SET", "CLR", "ALOAD", "AD")


def walk(
    starts: Iterable[_T],
    step: Callable[[_T], Iterable[_T]],
    seen: set[_T] | None = None,
    counts: Callable[[_T], bool] = lambda _: True,
) -> Iterator[_T]:
    """Everything that steps lead to, once, nearest first. Only a step to what `counts` adds to the distance.

    Walks that share one `seen` never cover the same ground.
    """
    seen = set() if seen is None else seen
    queue = deque(starts)
    while queue:
        if (here := queue.popleft()) not in seen:
            seen.add(here)
            yield here
            for there in step(here):
                (queue.append if counts(there) else queue.appendleft)(there)


def reach(starts: Iterable[_T], step: Callable[[_T], Iterable[_T]]) -> set[_T]:
    return set(walk(starts, step))


def in_order(ends: Iterable[_T], before: Callable[[_T], Iterable[_T]]) -> list[_T]:
    """The ends and all that comes before them, each after what it follows. A loop is cut where it is met."""
    order: list[_T] = []
    seen: set[_T] = set()
    stack = [(end, False) for end in ends]
    while stack:
        here, is_ready = stack.pop()
        if is_ready:
            order.append(here)
        elif here not in seen:
            seen.add(here)
            stack += [(here, True), *((earlier, False) for earlier in before(here))]
    return order


def upstream(netlist: Netlist, bits: Iterable[int], seen: set[int] | None = None) -> Iterator[int]:
    """These nets and all that reach them with no clock in between."""
    cross = _once(lambda cell: cell.reads if cell.is_logic else [])
    return walk(bits, lambda bit: cross(netlist.drivers[bit]) if bit in netlist.drivers else (), seen)


def downstream(netlist: Netlist, bits: Iterable[int], seen: set[int] | None = None) -> Iterator[int]:
    cross = _once(lambda cell: cell.drives if cell.is_logic else [])
    return walk(bits, lambda bit: [net for cell in netlist.readers[bit] for net in cross(cell)], seen)


def cells_behind(netlist: Netlist, bits: Iterable[Bit]) -> set[Cell]:
    """The cells that the bits depend on, word by word, through registers and memories."""

    def drivers(bits: Iterable[Bit]) -> set[Cell]:
        return {netlist.drivers[bit] for bit in bits if bit in netlist.drivers}

    return reach(drivers(bits), lambda cell: [*drivers(cell.inputs()), *netlist.write_ports[cell.memory]])


@dataclass(frozen=True)
class Cone:
    names: list[str]
    """The named signals, the nearest first. Distance counts named signals, not cells."""
    cells: list[Cell]


def cone(netlist: Netlist, signals: Iterable[str], *, across_clocks: bool = True) -> Cone:
    """What can affect the signals, bit by bit; or only what can do so with no clock edge."""
    cells: dict[Cell, None] = {}

    def sources(bit: Bit) -> list[Bit]:
        if (cell := netlist.drivers.get(bit)) is None:
            return []
        if cell.is_flip_flop and not across_clocks:
            return [source for pin in ASYNCHRONOUS_PINS for source in cell.pins.get(pin, ())]
        parts = [] if cell in cells else [cell, *(netlist.write_ports[cell.memory] if across_clocks else ())]
        cells.update(dict.fromkeys(parts))
        return own_inputs(netlist, bit) + [source for part in parts for source in shared_inputs(part)]

    starts = (bit for signal in signals for bit in netlist.nets[signal].bits)
    return Cone(netlist.names_of(*walk(starts, sources, counts=netlist.aliases.__contains__)), list(cells))


def is_constant(netlist: Netlist, found: Cone) -> bool:
    """No input, register, memory or black box is in the cone."""
    inputs = netlist.port_bits("input", "inout")
    return inputs.keys().isdisjoint(found.names) and not any(
        cell.is_register or cell.memory or cell.is_primitive for cell in found.cells
    )


def own_inputs(netlist: Netlist, bit: Bit) -> list[Bit]:
    """What only this bit of its driver's output depends on, in a cell that works bit by bit."""
    cell, position = netlist.drivers[bit], netlist.positions[bit]
    width = len(cell.pins.get("Y") or cell.pins.get("Q", ()))
    return [source for pin in _bitwise(cell) for source in cell.pins[pin][position::width]]


def shared_inputs(cell: Cell) -> list[Bit]:
    """What every bit of the output depends on, but for the clock."""
    others = (*_bitwise(cell), *cell.clock_pins)
    return [
        bit
        for pin, bits in cell.pins.items()
        if pin not in others and not cell.is_output(pin)
        for bit in bits
    ]


def _bitwise(cell: Cell) -> tuple[str, ...]:
    if cell.is_register and "D" in cell.pins:
        return ("D",)
    if cell.type in ("$mux", "$pmux"):
        return ("A", "B")
    if cell.type in ("$and", "$or", "$xor", "$xnor", "$not"):
        return tuple(pin for pin in "AB" if len(cell.pins.get(pin, ())) == len(cell.pins["Y"]))
    return ()


def _once(across: Callable[[Cell], list[int]]) -> Callable[[Cell], list[int]]:
    """Crossing a wide cell once for each of its bits would take the square of its width."""
    crossed: set[Cell] = set()

    def cross(cell: Cell) -> list[int]:
        found = [] if cell in crossed else across(cell)
        crossed.add(cell)
        return found

    return cross
