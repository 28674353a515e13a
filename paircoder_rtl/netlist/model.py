"""One flattened module of a Yosys JSON netlist, to search and to edit."""

import itertools
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

Bit = int | str
"""A net's number, or one of the constants "0", "1", "x" and "z"."""

# Cells that are still words and still know their source line, in one module.
FLATTEN = (
    "proc -norom",
    "setattr -mod -unset keep_hierarchy",
    "setattr -unset keep_hierarchy",
    "flatten -wb -noscopeinfo",
    "delete t:$print t:$check",
    "tribuf",
)

_SPAN = re.compile(r"(.+):(\d+)\.(\d+)-(\d+)\.(\d+)")


@dataclass(frozen=True)
class Span:
    file: str
    line: int
    column: int
    end_line: int
    end_column: int


def span_of(attributes: dict[str, Any]) -> Span | None:
    """The narrowest place in a `src` attribute such as `fifo.v:9.19-9.19|fifo.v:7.7-12.14`."""
    matches = (_SPAN.fullmatch(part) for part in str(attributes.get("src", "")).split("|"))
    spans = [Span(match[1], *map(int, match.groups()[1:])) for match in matches if match and match[2] != "0"]
    return min(spans, key=lambda span: span.end_line - span.line, default=None)


@dataclass(eq=False)
class Cell:
    name: str
    data: dict[str, Any]

    @property
    def type(self) -> str:
        return str(self.data["type"])

    @property
    def pins(self) -> dict[str, list[Bit]]:
        pins: dict[str, list[Bit]] = self.data["connections"]
        return pins

    @property
    def span(self) -> Span | None:
        return span_of(self.data.get("attributes", {}))

    @property
    def memory(self) -> str | None:
        name: str | None = self.data["parameters"].get("MEMID")
        return name and name.removeprefix("\\")

    @property
    def is_register(self) -> bool:
        """A flip-flop or a latch."""
        return self.type.startswith("$") and "Q" in self.pins

    def number(self, parameter: str) -> int:
        value = self.data["parameters"][parameter]
        return value if isinstance(value, int) else int(value, 2)

    def is_output(self, pin: str) -> bool:
        return bool(self.data.get("port_directions", {}).get(pin, "input") != "input")

    def inputs(self) -> list[Bit]:
        return [bit for pin, bits in self.pins.items() if not self.is_output(pin) for bit in bits]

    def outputs(self) -> list[Bit]:
        return [bit for pin, bits in self.pins.items() if self.is_output(pin) for bit in bits]


class Netlist:
    """`drivers`, `readers` and `names` describe the module as it was when they were first used."""

    def __init__(self, text: str, top: str) -> None:
        self.top = top
        self.module: dict[str, Any] = json.loads(text)["modules"][top]
        self.ports: dict[str, dict[str, Any]] = self.module["ports"]
        self.nets: dict[str, dict[str, Any]] = self.module["netnames"]
        self.cells = [Cell(name, data) for name, data in self.module["cells"].items()]
        used = (bit for net in self.nets.values() for bit in net["bits"] if isinstance(bit, int))
        self._numbers = itertools.count(max(used, default=1) + 1)

    @classmethod
    def load(cls, path: Path, top: str) -> "Netlist":
        return cls(path.read_text(encoding="utf-8", errors="replace"), top)

    def text(self) -> str:
        module = self.module | {"cells": {cell.name: cell.data for cell in self.cells}}
        return json.dumps({"modules": {self.top: module}}, ensure_ascii=False)

    def port_bits(self, *directions: str) -> dict[str, list[Bit]]:
        return {name: port["bits"] for name, port in self.ports.items() if port["direction"] in directions}

    @cached_property
    def drivers(self) -> dict[Bit, Cell]:
        return {bit: cell for cell in self.cells for bit in cell.outputs() if isinstance(bit, int)}

    @cached_property
    def readers(self) -> dict[Bit, list[Cell]]:
        readers: dict[Bit, list[Cell]] = defaultdict(list)
        for cell in self.cells:
            for bit in dict.fromkeys(cell.inputs()):
                readers[bit].append(cell)
        return readers

    @cached_property
    def names(self) -> dict[Bit, tuple[str, int]]:
        """The wire and position by which the source knows each net: a port, else the outermost name."""
        public = [name for name, net in self.nets.items() if not net["hide_name"] and "$" not in name]
        public.sort(key=lambda name: (name not in self.ports, name.count("."), len(name), name), reverse=True)
        return {
            bit: (name, position)
            for name in public
            for position, bit in enumerate(self.nets[name]["bits"])
            if isinstance(bit, int)
        }

    def label(self, bit: Bit) -> str | None:
        """Such as `count[3]`."""
        if bit not in self.names:
            return None
        name, position = self.names[bit]
        net = self.nets[name]
        width = len(net["bits"])
        index = net.get("offset", 0) + (width - 1 - position if net.get("upto") else position)
        return name if width == 1 else f"{name}[{index}]"

    def initial_values(self) -> dict[Bit, str]:
        return {
            bit: value
            for net in self.nets.values()
            for bit, value in zip(net["bits"], reversed(net["attributes"].get("init", "")), strict=False)
            if value in "01"
        }

    def cone(self, bits: Iterable[Bit], through: Callable[[Cell], bool] = lambda cell: True) -> set[Cell]:
        """The cells that the bits depend on. A memory's read port depends on its write ports."""
        ports: dict[str | None, list[Cell]] = defaultdict(list)
        for cell in self.cells:
            if cell.type.startswith("$memwr"):
                ports[cell.memory].append(cell)
        found: set[Cell] = set()
        waiting = [self.drivers[bit] for bit in bits if bit in self.drivers]
        while waiting:
            cell = waiting.pop()
            if cell not in found:
                found.add(cell)
                if through(cell):
                    waiting += {self.drivers[bit] for bit in cell.inputs() if bit in self.drivers}
                    waiting += ports.get(cell.memory, [])
        return found

    def wire(self, width: int, name: str = "") -> list[Bit]:
        bits: list[Bit] = [next(self._numbers) for _ in range(width)]
        self.nets[name or f"$added${bits[0]}"] = {"hide_name": int(not name), "bits": bits, "attributes": {}}
        return bits

    def add(
        self, kind: str, result: int | Sequence[Bit], signed: bool = False, **inputs: Sequence[Bit]
    ) -> Cell:
        """Add an operator or a `$mux`. `result` is the bits to drive, or the width of a new wire."""
        output = self.wire(result) if isinstance(result, int) else list(result)
        pins = {pin: list(bits) for pin, bits in inputs.items()} | {"Y": output}
        parameters = {f"{pin}_WIDTH": len(bits) for pin, bits in pins.items()}
        parameters |= {f"{pin}_SIGNED": int(signed) for pin in inputs}
        data = {
            "type": kind,
            "parameters": {"WIDTH": len(output)} if kind == "$mux" else parameters,
            "attributes": {},
            "port_directions": dict.fromkeys(inputs, "input") | {"Y": "output"},
            "connections": pins,
        }
        self.cells.append(Cell(f"$added${next(self._numbers)}", data))
        return self.cells[-1]


def constant(value: int, width: int) -> list[Bit]:
    return [str(value >> position & 1) for position in range(width)]
