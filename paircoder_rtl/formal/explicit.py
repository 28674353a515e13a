"""Turn what a solver cannot see into ports: unknown values, undriven pads, and cells with no model."""

from collections import Counter

from paircoder_rtl.netlist.cones import cells_behind
from paircoder_rtl.netlist.model import Bit, Cell, Netlist, Wire, constant
from paircoder_rtl.toolchain.cache import digest

UNKNOWN = "$unknown"
"""An input with one bit for each x in the design, free to take any value at any step."""
PAD = "$pad:"
"""Starts the name of an input that is what a port carries while the design does not drive it."""
BOX = "$box:"
"""Starts the names of the pins of a cell that was cut out."""

LARGEST_MEMORY_BITS = 8192
_DIVISIONS = ("$div", "$mod", "$divfloor", "$modfloor")


class UnprovableError(Exception):
    """The design is beyond the prover. The message says why."""


def make_explicit(netlist: Netlist) -> None:
    """Afterwards the netlist has only inputs and outputs, and every net is 0 or 1."""
    outputs = netlist.port_bits("output", "inout")
    boxes = [cell for cell in netlist.cells if _is_box(netlist, cell)]
    seen = [*(bit for bits in outputs.values() for bit in bits), *(b for box in boxes for b in box.inputs())]
    live = cells_behind(netlist, seen)
    driven = Counter(
        bit
        for cell in netlist.cells
        for pin, direction in cell.directions.items()
        if direction == "output"
        for bit in cell.pins.get(pin, [])
    )
    driven.update(bit for bits in netlist.port_bits("input").values() for bit in bits)
    for bit in (*seen, *(bit for cell in live for bit in cell.inputs())):
        if driven[bit] > isinstance(bit, int):
            raise UnprovableError(f"`{netlist.label(bit) or 'a net'}` has several drivers")
    netlist.cells = sorted(
        (c for c in netlist.cells if c in live or c.memory or c in boxes), key=_source_order
    )
    _cut_out(netlist, [cell for cell in netlist.cells if cell in boxes])
    pads = _add_pads(netlist, outputs)
    for cell in list(netlist.cells):
        _guard(netlist, cell, pads)
    _name_unknowns(netlist, pads)


def _is_box(netlist: Netlist, cell: Cell) -> bool:
    if cell.memory:
        memory = netlist.memories[cell.memory]
        return memory.width * memory.size > LARGEST_MEMORY_BITS
    return cell.is_primitive


def _cut_out(netlist: Netlist, boxes: list[Cell]) -> None:
    """Equal cells that are given equal inputs give equal outputs, whatever they do inside."""
    memories = list(dict.fromkeys(cell.memory for cell in boxes))
    copies: Counter[str] = Counter()
    for cell in boxes:
        netlist.cells.remove(cell)
        settings = {k: v for k, v in cell.parameters.items() if k not in ("MEMID", "PRIORITY")}
        if cell.memory:
            memory = netlist.memories[cell.memory]
            settings["memory"] = f"{memories.index(cell.memory)} {memory.size} {memory.start_offset}"
        kind = f"{cell.type}:{digest(sorted(settings.items()))}"
        copies[kind] += 1
        for pin, bits in cell.pins.items():
            direction = cell.directions.get(pin)
            if bits and direction not in ("input", "output"):
                _cut_out_pad(netlist, f"{BOX}{kind}:{copies[kind]}:{pin}", cell, bits)
            elif bits:
                _add_port(netlist, f"{BOX}{kind}:{copies[kind]}:{pin}", bits, is_input=direction == "output")
    for name in filter(None, memories):
        del netlist.memories[name]


def _cut_out_pad(netlist: Netlist, name: str, cell: Cell, bits: list[Bit]) -> None:
    """An I/O cell's two-way pin, which must go to the same port in both designs."""
    if any(bit not in netlist.names or netlist.names[bit][0] not in netlist.ports for bit in bits):
        raise UnprovableError(f"nothing is known of what `{cell.type}` does")
    _add_port(netlist, f"{name}:{netlist.label(bits[0])}", ["0"], is_input=False)


def _add_pads(netlist: Netlist, outputs: dict[str, list[Bit]]) -> dict[Bit, Bit]:
    pads: dict[Bit, Bit] = {}
    tristate = {bit for cell in netlist.cells if cell.type == "$tribuf" for bit in cell.pins["Y"]}
    for name, bits in outputs.items():
        port = netlist.ports[name]
        if port.direction == "inout" or "z" in bits or not tristate.isdisjoint(bits):
            outside = netlist.wire(len(bits))
            _add_port(netlist, PAD + name, outside, is_input=True)
            pads |= {
                bit: pad
                for bit, pad in zip(bits, outside, strict=True)
                if isinstance(bit, int) and (bit in tristate or port.direction == "inout")
            }
            port.direction = "output"
            port.bits = [pad if bit == "z" else bit for bit, pad in zip(bits, outside, strict=True)]
    return pads


def _guard(netlist: Netlist, cell: Cell, pads: dict[Bit, Bit]) -> None:
    """Spell out the x that Verilog defines and that Yosys would replace by whatever is cheapest."""
    pins = cell.pins
    if cell.type == "$tribuf":
        netlist.cells.remove(cell)
        netlist.add("$mux", pins["Y"], A=[pads.get(bit, "x") for bit in pins["Y"]], B=pins["A"], S=pins["EN"])
    elif cell.type in _DIVISIONS and not set(pins["B"]) <= {"0", "1"}:
        _unknown_unless(netlist, cell, "Y", netlist.add("$reduce_bool", 1, A=pins["B"]).pins["Y"])
    elif cell.memory and cell.type.startswith("$memrd"):
        memory = netlist.memories[cell.memory]
        index = netlist.add("$sub", 33, A=pins["ADDR"], B=constant(memory.start_offset, 32)).pins["Y"]
        if memory.start_offset or memory.size < 2 ** len(pins["ADDR"]):
            inside = netlist.add("$lt", 1, A=index, B=constant(memory.size, 32))
            _unknown_unless(netlist, cell, "DATA", inside.pins["Y"])
    elif cell.type == "$shiftx":
        result, width = pins["Y"], len(pins["Y"])
        cell.type = "$shift"
        cell.parameters["A_SIGNED"] = "0"
        pins["Y"] = netlist.wire(width)
        inside = netlist.add("$shift", width, A=["1"] * len(pins["A"]), B=pins["B"])
        inside.parameters = cell.parameters
        outside = netlist.add("$not", width, A=inside.pins["Y"])
        unknown = netlist.add("$and", width, A=outside.pins["Y"], B=["x"] * width)
        netlist.add("$or", result, A=pins["Y"], B=unknown.pins["Y"])


def _unknown_unless(netlist: Netlist, cell: Cell, pin: str, condition: list[Bit]) -> None:
    result = cell.pins[pin]
    cell.pins[pin] = netlist.wire(len(result))
    netlist.add("$mux", result, A=["x"] * len(result), B=cell.pins[pin], S=condition)


def _name_unknowns(netlist: Netlist, pads: dict[Bit, Bit]) -> None:
    known = {"0", "1", *(bit for cell in netlist.cells for bit in cell.outputs())}
    known.update(bit for bits in netlist.port_bits("input").values() for bit in bits)
    unknown: list[Bit] = []

    def named(bit: Bit) -> Bit:
        if bit in known:
            return bit
        if bit in pads:
            return pads[bit]
        unknown.extend(netlist.wire(1))
        return unknown[-1]

    for cell in netlist.cells:
        pins = [pin for pin in cell.pins if not cell.is_output(pin)]
        if cell.type.startswith("$mem") and not cell.type.startswith("$memwr"):
            pins = ["ADDR"]
        for pin in pins:
            cell.pins[pin] = [named(bit) for bit in cell.pins[pin]]
        if "x" in cell.parameters.get("ARST_VALUE", ""):
            raise UnprovableError(f"`{netlist.label(cell.pins['Q'][0])}` is reset to x")
    for name, bits in netlist.port_bits("output").items():
        netlist.ports[name].bits = [named(bit) for bit in bits]
        if name in netlist.nets and netlist.nets[name].bits != netlist.ports[name].bits:
            netlist.nets[f"$was${name}"] = netlist.nets.pop(name)
    if unknown:
        _add_port(netlist, UNKNOWN, unknown, is_input=True)


def _add_port(netlist: Netlist, name: str, bits: list[Bit], *, is_input: bool) -> None:
    netlist.ports[name] = Wire(bits, "input" if is_input else "output")


def _source_order(cell: Cell) -> tuple[int, int, str, int, str]:
    span = cell.span
    return span.line if span else 0, span.column if span else 0, cell.type, len(cell.name), cell.name
