"""One flattened module of Yosys's JSON, before or after mapping to a part: to search and to edit."""

import itertools
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from paircoder_rtl.netlist import vendor
from paircoder_rtl.netlist.places import Placed

Bit = int | str
"""A net's number, or one of the constants "0", "1", "x" and "z"."""


def nets(*signals: Iterable[Bit]) -> list[int]:
    """The bits that are not constants."""
    return [bit for bits in signals for bit in bits if isinstance(bit, int)]


def constant(value: int, width: int) -> list[Bit]:
    return [str(value >> position & 1) for position in range(width)]


@dataclass(eq=False)
class Cell(Placed):
    name: str
    type: str
    pins: dict[str, list[Bit]]
    directions: dict[str, str]
    parameters: dict[str, str] = field(default_factory=dict)
    """Numbers are binary digits, the highest first."""
    attributes: dict[str, str] = field(default_factory=dict)

    def number(self, parameter: str) -> int:
        return int(self.parameters.get(parameter) or "0", 2)

    def is_output(self, pin: str) -> bool:
        return self.directions.get(pin, "input") != "input"

    def inputs(self) -> list[Bit]:
        """An inout pin is among both the inputs and the outputs."""
        return [
            bit for pin, bits in self.pins.items() if self.directions.get(pin) != "output" for bit in bits
        ]

    def outputs(self) -> list[Bit]:
        return [bit for pin, bits in self.pins.items() if self.is_output(pin) for bit in bits]

    @property
    def reads(self) -> list[int]:
        """The nets at its inputs, but for clocks."""
        clocks = self.clocks
        return [bit for bit in nets(self.inputs()) if bit not in clocks]

    @property
    def drives(self) -> list[int]:
        return nets(self.outputs())

    @property
    def memory(self) -> str | None:
        name = self.parameters.get("MEMID")
        return name and name.removeprefix("\\")

    @property
    def is_primitive(self) -> bool:
        """A vendor's cell or another black box: Yosys's own begin with `$`."""
        return not self.type.startswith("$")

    @property
    def is_register(self) -> bool:
        """One of Yosys's own flip-flops or latches."""
        return not self.is_primitive and "Q" in self.pins

    @property
    def is_flip_flop(self) -> bool:
        return "dff" in self.type.lower() if self.is_register else _is(vendor.FLIP_FLOPS, self.type)

    @property
    def is_latch(self) -> bool:
        return self.is_register and "latch" in self.type.lower()

    @property
    def makes_clock(self) -> bool:
        return _is(vendor.CLOCK_MAKERS, self.type)

    @property
    def clock_pins(self) -> list[str]:
        if self.is_flip_flop and "C" in self.pins:
            return ["C"]
        pins = [pin for pin in self.pins if _is(vendor.CLOCK_PINS, pin) and not self.is_output(pin)]
        return [] if self.makes_clock else pins

    @property
    def clocks(self) -> list[int]:
        return nets(*(self.pins[pin] for pin in self.clock_pins))

    @property
    def is_logic(self) -> bool:
        """Its outputs follow its inputs with no clock in between."""
        return not self.clocks and not self.makes_clock


@cache
def _is(pattern: re.Pattern[str], name: str) -> bool:
    return bool(pattern.fullmatch(name))


@dataclass(eq=False)
class Wire(Placed):
    bits: list[Bit]
    """The lowest first."""
    direction: str = ""
    """Only a port has one."""
    attributes: dict[str, str] = field(default_factory=dict)
    offset: int = 0
    upto: int = 0
    signed: int = 0

    def index(self, position: int) -> int:
        """What the source calls this position of `bits`."""
        return self.offset + (len(self.bits) - 1 - position if self.upto else position)

    def label(self, name: str, position: int) -> str:
        """Such as `count[3]`, as nextpnr and constraint files spell it."""
        return name if len(self.bits) == 1 and not self.offset else f"{name}[{self.index(position)}]"

    def labels(self, name: str) -> dict[str, Bit]:
        return {self.label(name, position): bit for position, bit in enumerate(self.bits)}


@dataclass
class Memory:
    width: int
    size: int
    start_offset: int
    attributes: dict[str, str]


@dataclass(eq=False)
class Netlist:
    """The cached properties describe the module as it was when they were first used."""

    top: str
    ports: dict[str, Wire]
    nets: dict[str, Wire]
    """Every wire, the ports' too. The names that Yosys made up begin with `$`."""
    cells: list[Cell]
    memories: dict[str, Memory]
    """Until `memory_collect`, which makes each of them one `$mem_v2` cell."""
    attributes: dict[str, str]

    @classmethod
    def load(cls, path: Path, top: str = "") -> "Netlist":
        """With no name, the module that is marked as the top."""
        return cls.parse(path.read_text(encoding="utf-8", errors="replace"), top)

    @classmethod
    def parse(cls, text: str, top: str = "") -> "Netlist":
        modules = json.loads(text)["modules"]
        if top not in modules:
            top = next(name for name, module in modules.items() if "top" in module["attributes"])
        return cls._of(modules, top)

    @classmethod
    def load_all(cls, path: Path) -> list["Netlist"]:
        """Each module of a design that is not flattened."""
        modules = json.loads(path.read_text(encoding="utf-8", errors="replace"))["modules"]
        return [cls._of(modules, name) for name in modules]

    @classmethod
    def _of(cls, modules: dict[str, Any], top: str) -> "Netlist":
        module = modules[top]
        ports, wires = (
            {name: Wire(**{k: v for k, v in wire.items() if k != "hide_name"}) for name, wire in each.items()}
            for each in (module["ports"], module["netnames"])
        )
        cells = [
            Cell(
                name,
                c["type"],
                c["connections"],
                c.get("port_directions", {}),
                c["parameters"],
                c["attributes"],
            )
            for name, c in module["cells"].items()
        ]
        for cell in cells:
            if "hdlname" in (box := modules.get(cell.type, {})).get("attributes", ()):
                _name_instance(cell, box["attributes"]["hdlname"], box.get("parameter_default_values", {}))
        memories = {
            name: Memory(each["width"], each["size"], each["start_offset"], each["attributes"])
            for name, each in module.get("memories", {}).items()
        }
        return cls(top, ports, wires, cells, memories, module["attributes"])

    def text(self) -> str:
        """JSON for Yosys and nextpnr."""
        cells = {
            cell.name: {
                "type": cell.type,
                "parameters": cell.parameters,
                "attributes": cell.attributes,
                "port_directions": cell.directions,
                "connections": cell.pins,
            }
            for cell in self.cells
        }
        module = {"ports": self.ports, "cells": cells, "netnames": self.nets, "memories": self.memories}
        modules = {self.top: {"attributes": self.attributes, **module}}
        return json.dumps({"modules": modules}, ensure_ascii=False, default=vars)

    def copy(self) -> "Netlist":
        return self.parse(self.text(), self.top)

    def port_bits(self, *directions: str) -> dict[str, list[Bit]]:
        return {name: port.bits for name, port in self.ports.items() if port.direction in directions}

    def port_labels(self, *directions: str) -> dict[str, Bit]:
        """The same bit by bit."""
        ports = (self.ports[name].labels(name) for name in self.port_bits(*directions))
        return {label: bit for labels in ports for label, bit in labels.items()}

    @cached_property
    def cell_named(self) -> dict[str, Cell]:
        return {cell.name: cell for cell in self.cells}

    @cached_property
    def drivers(self) -> dict[Bit, Cell]:
        return {bit: cell for cell in self.cells for bit in cell.drives}

    @cached_property
    def positions(self) -> dict[Bit, int]:
        """Which bit of its driver's output each net is."""
        return {bit: position for cell in self.cells for position, bit in enumerate(cell.outputs())}

    @cached_property
    def readers(self) -> dict[Bit, list[Cell]]:
        readers: dict[Bit, list[Cell]] = defaultdict(list)
        for cell in self.cells:
            for bit in dict.fromkeys(cell.inputs()):
                readers[bit].append(cell)
        return readers

    @cached_property
    def write_ports(self) -> dict[str | None, list[Cell]]:
        """By the name of their memory."""
        ports: dict[str | None, list[Cell]] = defaultdict(list)
        for cell in self.cells:
            if cell.type.startswith("$memwr"):
                ports[cell.memory].append(cell)
        return ports

    @cached_property
    def aliases(self) -> dict[Bit, list[tuple[str, int]]]:
        """The wires of the source that carry each net, with its position: ports and outer names first."""
        found: dict[Bit, list[tuple[str, int]]] = {}
        for name in sorted(self.nets, key=lambda name: (name not in self.ports, *_plainness(name))):
            for position, bit in enumerate(self.nets[name].bits if "$" not in name else ()):
                if isinstance(bit, int):
                    found.setdefault(bit, []).append((name, position))
        return found

    @cached_property
    def names(self) -> dict[Bit, tuple[str, int]]:
        """The first of each net's aliases."""
        return {bit: aliases[0] for bit, aliases in self.aliases.items()}

    def names_of(self, *bits: Bit) -> list[str]:
        return list(dict.fromkeys(name for bit in bits for name, _ in self.aliases.get(bit, ())))

    def labels_of(self, bit: Bit) -> list[str]:
        """Its aliases as labels, the shortest first, port or not."""
        return sorted(
            (self.nets[name].label(name, n) for name, n in self.aliases.get(bit, ())), key=_plainness
        )

    def label(self, bit: Bit) -> str | None:
        return next((self.nets[name].label(name, n) for name, n in self.aliases.get(bit, ())), None)

    @cached_property
    def by_label(self) -> dict[str, Bit]:
        return {label: bit for name, wire in self.nets.items() for label, bit in wire.labels(name).items()}

    @cached_property
    def pad_nets(self) -> set[int]:
        """Nets that allow no logic between an I/O primitive and the port."""
        pads = (
            (cell, pins)
            for kinds, pins in vendor.PAD_PINS.items()
            for cell in self.cells
            if _is(kinds, cell.type)
        )
        return set(nets(*(cell.pins.get(pin, []) for cell, pins in pads for pin in pins)))

    def initial_values(self) -> dict[Bit, str]:
        return {
            bit: value
            for net in self.nets.values()
            for bit, value in zip(net.bits, reversed(net.attributes.get("init", "")), strict=False)
            if value in "01"
        }

    @cached_property
    def _numbers(self) -> Iterator[int]:
        used = nets(*(net.bits for net in self.nets.values()), *(cell.outputs() for cell in self.cells))
        return itertools.count(max(used, default=1) + 1)

    def wire(self, width: int, name: str = "") -> list[Bit]:
        """Add one."""
        bits: list[Bit] = [next(self._numbers) for _ in range(width)]
        self.nets[name or f"$added${bits[0]}"] = Wire(bits)
        return bits

    def add(
        self, kind: str, result: int | Sequence[Bit], signed: bool = False, **inputs: Sequence[Bit]
    ) -> Cell:
        """Add an operator or a `$mux`. `result` is the bits to drive, or the width of a new wire."""
        output = self.wire(result) if isinstance(result, int) else list(result)
        pins = {pin: list(bits) for pin, bits in inputs.items()} | {"Y": output}
        numbers = {f"{pin}_WIDTH": len(bits) for pin, bits in pins.items()}
        numbers |= {f"{pin}_SIGNED": int(signed) for pin in inputs}
        numbers = {"WIDTH": len(output)} if kind == "$mux" else numbers
        parameters = {name: f"{number:032b}" for name, number in numbers.items()}
        directions = dict.fromkeys(inputs, "input") | {"Y": "output"}
        self.cells.append(Cell(f"$added${next(self._numbers)}", kind, pins, directions, parameters))
        return self.cells[-1]


def _name_instance(cell: Cell, name: str, values: dict[str, str]) -> None:
    """Yosys moves an instance's parameters into its type, as in `$paramod\\fir\\TAPS=s32'0...011`."""
    # `values` lacks real numbers. A type that may hold one, as `=r` or behind a hash, must still count.
    if cell.type.startswith("$paramod$") or "=r" in cell.type:
        cell.parameters["$derived"] = cell.type
    cell.type, cell.parameters = name, values | cell.parameters


def _plainness(name: str) -> tuple[int, int, str]:
    return name.count("."), len(name), name
