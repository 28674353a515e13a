"""Put a mapped design between registers, so that it can be timed with no pins.

The registers are added after synthesis: none of the design's logic can be optimized away because
of them, and the counts of its cells are its own.
"""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from paircoder_rtl.fpga.families.family import Family
from paircoder_rtl.netlist.clocks import clock_nets, clock_ports, on_rising_edge, reference_ports
from paircoder_rtl.netlist.cones import downstream, upstream
from paircoder_rtl.netlist.model import Bit, Cell, Netlist, Wire, nets

ADDED_CLOCK = "added_clock"
PREFIX = "$registers$"

_Edge = tuple[Bit, bool]
"""A clock net, and whether its falling edge is used."""


@dataclass(frozen=True)
class Enclosed:
    registers: list[Cell]
    added_clock: bool
    ports: list[str]
    """Those that are left."""


def enclose(mapped: Netlist, family: Family, target: Path) -> Enclosed:
    """Write `mapped` with a register in place of each port bit, but for clocks and I/O primitives' pads."""
    enclosed = replace(mapped, cells=list(mapped.cells), nets=dict(mapped.nets))
    kept = {*clock_ports(mapped), *reference_ports(mapped)}
    enclosed.ports = {
        label: Wire([bit], direction)
        for direction in ("input", "output", "inout")
        for label, bit in mapped.port_labels(direction).items()
        if label in kept or bit in mapped.pad_nets
    }
    pins = set(nets(*(port.bits for port in enclosed.ports.values())))
    launched = [bit for bit in nets(mapped.port_labels("input", "inout").values()) if bit not in pins]
    captured = [bit for bit in nets(mapped.port_labels("output", "inout").values()) if bit not in pins]
    for buffer in (cell for cell in mapped.cells if cell.type == "$_TBUF_"):
        if not pins.intersection(buffer.drives):
            enclosed.cells.remove(buffer)
            captured = [bit for bit in captured if bit not in buffer.drives] + buffer.reads
            launched += buffer.drives
    driven = {bit for cell in enclosed.cells for bit in cell.drives}
    launched = [bit for bit in launched if bit not in driven]

    edges = Counter(_edge(cell) for cell in mapped.cells if cell.clocks)
    if not edges:
        enclosed.ports[ADDED_CLOCK] = Wire(enclosed.wire(1, ADDED_CLOCK), "input")
    usual = edges.most_common(1)[0][0] if edges else (enclosed.ports[ADDED_CLOCK].bits[0], False)
    ahead, behind, clocks = _edges_ahead(mapped), _edges_behind(mapped), clock_nets(mapped)
    added: list[tuple[_Edge, Bit, Bit]] = [
        (ahead.get(bit, usual), "0", bit)
        for bit in dict.fromkeys(launched)
        if mapped.readers[bit] or bit in captured
    ]
    added += [
        (behind.get(bit, usual), bit, enclosed.wire(1)[0])
        for bit in dict.fromkeys(captured)
        if bit not in clocks
    ]
    registers = [_register(f"{PREFIX}{number}", family, *each) for number, each in enumerate(added)]
    enclosed.cells += registers
    _add_pad_buffers(enclosed, family)
    target.write_text(enclosed.text(), encoding="utf-8")
    return Enclosed(registers, not edges, list(enclosed.ports))


def _add_pad_buffers(enclosed: Netlist, family: Family) -> None:
    buffered = nets(*(bits for c in enclosed.cells if c.type.endswith("BUF") for bits in c.pins.values()))
    for label, port in list(enclosed.ports.items()):
        if (kind := family.pad_buffers.get(port.direction)) and port.bits[0] not in buffered:
            # The inner net keeps the port's name, by which its timing is known.
            outside = enclosed.wire(1)
            enclosed.ports[label] = Wire(outside, port.direction)
            ends = (outside, port.bits) if port.direction == "input" else (port.bits, outside)
            pins = dict(zip("IO", ends, strict=True))
            enclosed.cells.append(Cell(f"$buffer${label}", kind, pins, {"I": "input", "O": "output"}))


def _edge(cell: Cell) -> _Edge:
    pin = next(pin for pin in cell.clock_pins if nets(cell.pins[pin]))
    return cell.clocks[0], not on_rising_edge(cell, pin)


def _edges_ahead(mapped: Netlist) -> dict[int, _Edge]:
    """For each net, the clock edge of a register that it leads to."""
    seen: set[int] = set()
    clocked = [cell for cell in mapped.cells if cell.clocks]
    return {bit: _edge(cell) for cell in clocked for bit in upstream(mapped, cell.reads, seen)}


def _edges_behind(mapped: Netlist) -> dict[int, _Edge]:
    seen: set[int] = set()
    clocked = [cell for cell in mapped.cells if cell.clocks]
    return {bit: _edge(cell) for cell in clocked for bit in downstream(mapped, cell.drives, seen)}


def _register(name: str, family: Family, edge: _Edge, data: Bit, output: Bit) -> Cell:
    clock, falling = edge
    cell = family.flip_flop(falling)
    inputs: dict[str, list[Bit]] = {cell.clock_pin: [clock], cell.data_pin: [data]}
    inputs |= {pin: ["0"] for pin in cell.tied_low}
    directions = dict.fromkeys(inputs, "input") | {"Q": "output"}
    return Cell(name, cell.kind, inputs | {"Q": [output]}, directions, dict(cell.parameters))
