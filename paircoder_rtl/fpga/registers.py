"""Put a mapped design between registers, so that it can be timed with no pins.

The registers are added after synthesis: none of the design's logic can be optimized away because
of them, and the counts of its cells are its own.
"""

import itertools
import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paircoder_rtl.fpga.families.family import Family
from paircoder_rtl.fpga.netlist import Cell, Netlist, nets

ADDED_CLOCK = "added_clock"
PREFIX = "$registers$"

_Edge = tuple[int, bool]
"""A clock net, and whether its falling edge is used."""


@dataclass(frozen=True)
class Enclosed:
    registers: int
    added_clock: bool


def enclose(mapped: Netlist, family: Family, target: Path) -> Enclosed:
    """Write `mapped` with a register in place of each port bit, but for clocks and I/O primitives' pads."""
    module = mapped.module
    cells, names = dict(module["cells"]), dict(module["netnames"])
    fresh = itertools.count(max(nets(wire["bits"] for wire in names.values()), default=1) + 1)
    spare_clock = next(fresh)
    kept = {*mapped.clock_ports, *mapped.reference_ports}
    ports: dict[str, dict[str, Any]] = {
        label: {"direction": direction, "bits": [bit]}
        for direction in ("input", "output", "inout")
        for label, bit in mapped.port_bits(direction).items()
        if label in kept or bit in mapped.pad_nets
    }
    pins = set(nets(port["bits"] for port in ports.values()))
    launched = [bit for bit in nets([[*mapped.port_bits("input", "inout").values()]]) if bit not in pins]
    captured = [bit for bit in nets([[*mapped.port_bits("output", "inout").values()]]) if bit not in pins]
    for buffer in (cell for cell in mapped.cells.values() if cell.kind == "$_TBUF_"):
        if not pins.intersection(buffer.drives):
            del cells[buffer.name]
            captured = [bit for bit in captured if bit not in buffer.drives] + buffer.reads
            launched += buffer.drives
    driven = {bit for bit, cell in mapped.driver.items() if cell.name in cells}
    launched = [bit for bit in launched if bit not in driven]

    edges = Counter(_edge(cell) for cell in mapped.cells.values() if cell.clocks)
    usual = edges.most_common(1)[0][0] if edges else (spare_clock, False)
    ahead, behind = _edges_ahead(mapped), _edges_behind(mapped)
    added = [
        _register(family, ahead.get(bit, usual), "0", bit)
        for bit in dict.fromkeys(launched)
        if bit in mapped.readers or bit in captured
    ]
    added += [
        _register(family, behind.get(bit, usual), bit, next(fresh))
        for bit in dict.fromkeys(captured)
        if bit not in mapped.clock_nets
    ]
    cells |= {f"{PREFIX}{number}": register for number, register in enumerate(added)}
    if not edges:
        ports[ADDED_CLOCK] = {"direction": "input", "bits": [spare_clock]}
        names[ADDED_CLOCK] = {"hide_name": 0, "bits": [spare_clock], "attributes": {}}
    enclosed = {**module, "ports": ports, "cells": cells, "netnames": names}
    target.write_text(json.dumps({"modules": {"enclosed": enclosed}}))
    return Enclosed(len(added), not edges)


def _edge(cell: Cell) -> _Edge:
    return cell.clocks[0], cell.kind.startswith("SB_DFFN") or cell.parameters.get("CLKMUX") == "INV"


def _edges_ahead(mapped: Netlist) -> dict[int, _Edge]:
    """For each net, the clock edge of a register that it leads to."""
    seen: set[int] = set()
    clocked = [cell for cell in mapped.cells.values() if cell.clocks]
    return {bit: _edge(cell) for cell in clocked for bit in mapped.upstream(cell.reads, seen)}


def _edges_behind(mapped: Netlist) -> dict[int, _Edge]:
    seen: set[int] = set()
    clocked = [cell for cell in mapped.cells.values() if cell.clocks]
    return {bit: _edge(cell) for cell in clocked for bit in mapped.downstream(cell.drives, seen)}


def _register(family: Family, edge: _Edge, data: int | str, output: int) -> dict[str, Any]:
    clock, falling = edge
    cell = family.flip_flop(falling)
    inputs = {cell.clock_pin: [clock], cell.data_pin: [data], **{pin: ["0"] for pin in cell.tied_low}}
    return {
        "type": cell.kind,
        "parameters": cell.parameters,
        "attributes": {},
        "port_directions": {**dict.fromkeys(inputs, "input"), "Q": "output"},
        "connections": {**inputs, "Q": [output]},
    }
