"""Turn what a solver cannot see into ports: unknown values, undriven pads, and cells with no model."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from functools import cache

from paircoder_rtl.netlist.cones import cells_behind, walk
from paircoder_rtl.netlist.model import Bit, Cell, Netlist, Wire, constant
from paircoder_rtl.toolchain.cache import digest

UNKNOWN = "$unknown"
"""An input with one bit for each x in the design, free to take any value at any step."""
PAD = "$pad:"
"""Starts the name of an input that is what a port carries while the design does not drive it."""
BOX = "$box:"
"""Starts the names of the pins of a cell that was cut out."""

LARGEST_MEMORY_BITS = 8192
_SMALLEST_KEPT_BITS = 64
_DIVISIONS = ("$div", "$mod", "$divfloor", "$modfloor")


class UnprovableError(Exception):
    """The design is beyond the prover. The message says why."""


def same_memories(old: Netlist, new: Netlist) -> set[str]:
    """Those with one name, shape and number of ports in both designs, and enough bits to be worth it."""
    a, b = (
        {
            name: (each.width, each.size, Counter(cell.type for cell in side.cells if cell.memory == name))
            for name, each in side.memories.items()
            if each.width * each.size >= _SMALLEST_KEPT_BITS
        }
        for side in (old, new)
    )
    return {name for name in a if a[name] == b.get(name)}


def is_large(netlist: Netlist, name: str, largest: int = LARGEST_MEMORY_BITS) -> bool:
    return netlist.memories[name].width * netlist.memories[name].size > largest


def make_explicit(
    netlist: Netlist, kept: Collection[str] = (), largest: int = LARGEST_MEMORY_BITS
) -> list[str]:
    """Afterwards the netlist has only inputs and outputs, and every net is 0 or 1.

    The `kept` memories are cut out whatever their size. The result names the place of each bit of UNKNOWN.
    """
    outputs = netlist.port_bits("output", "inout")
    closed = {name for name in netlist.memories if name in kept or is_large(netlist, name, largest)}
    boxes = [cell for cell in netlist.cells if cell.is_primitive or cell.memory in closed]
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
    live.update(boxes)
    netlist.cells = sorted((cell for cell in netlist.cells if cell in live or cell.memory), key=_source_order)
    _cut_out(netlist, sorted(boxes, key=_source_order), kept)
    pads = _add_pads(netlist, outputs)
    for cell in list(netlist.cells):
        _guard(netlist, cell, pads)
    return _name_unknowns(netlist, pads)


def _cut_out(netlist: Netlist, boxes: list[Cell], kept: Collection[str]) -> None:
    """Equal cells that are given equal inputs give equal outputs, whatever they do inside."""
    memories = list(dict.fromkeys(cell.memory for cell in boxes if cell.memory))
    unnamed = (name for name in memories if name not in kept)
    labels = {name: f"memory#{number}" for number, name in enumerate(unnamed, 1)}
    netlist.cells = [cell for cell in netlist.cells if not cell.is_primitive and cell.memory not in memories]
    copies: Counter[str] = Counter()
    for cell in boxes:
        label, settings = cell.type, cell.parameters
        if cell.memory:
            memory, label = netlist.memories[cell.memory], labels.get(cell.memory, cell.memory)
            settings = {k: v for k, v in settings.items() if k not in ("MEMID", "PRIORITY", "ABITS")}
            settings["memory"] = f"{cell.type} {memory.size} {memory.start_offset}"
            _plain_port(netlist, cell)
        kind = f"{label}:{digest(sorted(settings.items()))}"
        copies[kind] += 1
        for pin, bits in cell.pins.items():
            direction = cell.directions.get(pin)
            if bits and direction not in ("input", "output"):
                _cut_out_pad(netlist, f"{BOX}{kind}:{copies[kind]}:{pin}", cell, bits)
            elif bits:
                _add_port(netlist, f"{BOX}{kind}:{copies[kind]}:{pin}", bits, is_input=direction == "output")
    for name in memories:
        del netlist.memories[name]


def _plain_port(netlist: Netlist, cell: Cell) -> None:
    """Leaves only what the memory heeds: nothing of a write that is not enabled, and no address width."""
    pins = cell.pins
    if cell.type.startswith("$memwr"):
        writes = netlist.add("$reduce_or", 1, A=pins["EN"]).pins["Y"]
        for pin, mask in (("DATA", pins["EN"]), ("ADDR", writes * len(pins["ADDR"]))):
            pins[pin] = netlist.add("$and", len(mask), A=pins[pin], B=mask).pins["Y"] if mask else []
    elif cell.type.startswith("$memrd") and not cell.number("CLK_ENABLE"):
        cell.pins = pins = {pin: pins[pin] for pin in ("ADDR", "DATA")}
    pins["ADDR"] = [*pins["ADDR"], *constant(0, 32 - len(pins["ADDR"]))]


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
    elif cell.type == "$pmux" and "parallel_case" in cell.attributes:
        # Where two items match, a simulator takes the first, and synthesis anything.
        less = netlist.add("$sub", len(pins["S"]), A=pins["S"], B=["1"]).pins["Y"]
        others = netlist.add("$and", len(less), A=pins["S"], B=less).pins["Y"]
        _unknown_unless(netlist, cell, "Y", netlist.add("$logic_not", 1, A=others).pins["Y"])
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


def _name_unknowns(netlist: Netlist, pads: dict[Bit, Bit]) -> list[str]:
    known = {"0", "1", *(bit for cell in netlist.cells for bit in cell.outputs())}
    known.update(bit for bits in netlist.port_bits("input").values() for bit in bits)
    unknown: list[Bit] = []
    places: list[str] = []
    readers = replace(netlist).readers

    @cache
    def signal_after(cell: Cell) -> str:
        after = walk([cell], lambda each: (reader for bit in each.drives for reader in readers[bit]))
        names = (each.memory or next(filter(None, map(netlist.label, each.drives)), "") for each in after)
        return next(filter(None, names), "")

    def named(bit: Bit, cell: Cell | None, pin: str) -> Bit:
        if bit in known:
            return bit
        if bit in pads:
            return pads[bit]
        unknown.extend(netlist.wire(1))
        places.append(f"{signal_after(cell) if cell else ''} {pin}")
        return unknown[-1]

    for cell in netlist.cells:
        pins = [pin for pin in cell.pins if not cell.is_output(pin)]
        if cell.type.startswith("$mem") and not cell.type.startswith("$memwr"):
            pins = ["ADDR"]
        for pin in pins:
            cell.pins[pin] = [named(bit, cell, str(n)) for n, bit in enumerate(cell.pins[pin])]
        if "x" in cell.parameters.get("ARST_VALUE", ""):
            raise UnprovableError(f"`{netlist.label(cell.pins['Q'][0])}` is reset to x")
    for name, bits in netlist.port_bits("output").items():
        netlist.ports[name].bits = [named(bit, None, name) for bit in bits]
        if name in netlist.nets and netlist.nets[name].bits != netlist.ports[name].bits:
            netlist.nets[f"$was${name}"] = netlist.nets.pop(name)
    if unknown:
        _add_port(netlist, UNKNOWN, unknown, is_input=True)
    return places


def _add_port(netlist: Netlist, name: str, bits: list[Bit], *, is_input: bool) -> None:
    netlist.ports[name] = Wire(bits, "input" if is_input else "output")


def _source_order(cell: Cell) -> tuple[int, int, str, int, str]:
    span = cell.span
    return span.line if span else 0, span.column if span else 0, cell.type, len(cell.name), cell.name
