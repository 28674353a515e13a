"""A flat Yosys JSON netlist as a graph, before or after mapping to a device."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

Bit = int | str
"""A net's number, or one of the constants "0", "1", "x" and "z"."""

_CLOCK_PINS = re.compile(r"CLK[AB0-3RW]?|(RD|WR)_CLK|[RW]CLKN?|CLOCK|(IN|OUT)PUT_CLK|WCK|[SE]CLK")
_CLOCK_MAKERS = re.compile(r"SB_PLL40.*|SB_[HL]FOSC|EHXPLLL|OSCG|CLKDIVF")
_REFERENCE_PINS = ("REFERENCECLK", "PACKAGEPIN", "CLKI")
# Primitives that sit in an I/O cell, and those of their pins that must go straight to a port.
_PAD_PINS = {
    re.compile(r"SB_(GB_)?IO.*|SB_PLL40.*PAD"): ("PACKAGE_PIN", "PACKAGEPIN"),
    re.compile(r"SB_RGBA?_DRV"): ("RGB0", "RGB1", "RGB2"),
    re.compile(r"TRELLIS_IO|BB(P[UD])?"): ("B",),
    re.compile(r"IB(P[UD])?"): ("I",),
    re.compile(r"OBZ?(P[UD])?"): ("O",),
    re.compile(r"ODDR.*"): ("Q",),
    re.compile(r"IDDR.*"): ("D",),
    re.compile(r"DELAY[FG]"): ("A", "Z"),
}
_CLOCK_NAME = re.compile(r"cl(oc)?k", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Cell:
    name: str
    kind: str
    inputs: dict[str, list[Bit]]
    outputs: dict[str, list[Bit]]
    parameters: dict[str, str]
    source: str

    @cached_property
    def makes_clock(self) -> bool:
        return bool(_CLOCK_MAKERS.fullmatch(self.kind))

    @cached_property
    def clocks(self) -> list[int]:
        if self.makes_clock:
            return []
        pins = ["C"] if self.kind.startswith("SB_DFF") else filter(_CLOCK_PINS.fullmatch, self.inputs)
        return nets(self.inputs[pin] for pin in pins)

    @property
    def is_logic(self) -> bool:
        """Its outputs follow its inputs with no clock in between."""
        return not self.clocks and not self.makes_clock

    @property
    def is_flip_flop(self) -> bool:
        return self.kind.startswith(("SB_DFF", "TRELLIS_FF"))

    @cached_property
    def reads(self) -> list[int]:
        return [bit for bit in nets(self.inputs.values()) if bit not in self.clocks]

    @cached_property
    def drives(self) -> list[int]:
        return nets(self.outputs.values())


def nets(signals: Iterable[list[Bit]]) -> list[int]:
    return [bit for bits in signals for bit in bits if isinstance(bit, int)]


def labels(name: str, wire: dict[str, Any]) -> list[str]:
    """The bits of a port or wire as nextpnr and constraint files spell them, lowest first."""
    width, offset = len(wire["bits"]), wire.get("offset", 0)
    if width == 1 and offset == 0:
        return [name]
    indices = range(offset, offset + width)
    return [f"{name}[{index}]" for index in (reversed(indices) if wire.get("upto") else indices)]


class Netlist:
    def __init__(self, path: Path) -> None:
        modules = json.loads(path.read_text(encoding="utf-8", errors="replace"))["modules"]
        self.module: dict[str, Any] = next(m for m in modules.values() if "top" in m["attributes"])
        self.cells = {name: _cell(name, cell) for name, cell in self.module["cells"].items()}
        self.driver = {bit: cell for cell in self.cells.values() for bit in cell.drives}
        self.readers: dict[int, list[Cell]] = defaultdict(list)
        for cell in self.cells.values():
            for bit in cell.reads:
                self.readers[bit].append(cell)

    def port_bits(self, *directions: str) -> dict[str, Bit]:
        return {
            label: bit
            for name, port in self.module["ports"].items()
            if port["direction"] in directions
            for label, bit in zip(labels(name, port), port["bits"], strict=True)
        }

    @cached_property
    def by_label(self) -> dict[str, Bit]:
        return {
            label: bit
            for name, wire in self.module["netnames"].items()
            for label, bit in zip(labels(name, wire), wire["bits"], strict=True)
        }

    @cached_property
    def names(self) -> dict[Bit, list[str]]:
        """The labels that each net has in the source, the plainest first."""
        found = defaultdict(list)
        for label in sorted(self.by_label, key=lambda label: (label.count("."), len(label), label)):
            if "$" not in label:
                found[self.by_label[label]].append(label)
        return found

    def upstream(self, bits: Iterable[int], seen: set[int] | None = None) -> Iterator[int]:
        """These nets and all that reach them through logic alone, nearest first, leaving out `seen`."""
        return self._spread(bits, set() if seen is None else seen, forward=False)

    def downstream(self, bits: Iterable[int], seen: set[int] | None = None) -> Iterator[int]:
        return self._spread(bits, set() if seen is None else seen, forward=True)

    def _spread(self, bits: Iterable[int], seen: set[int], forward: bool) -> Iterator[int]:
        queue = list(bits)
        crossed = set()
        for bit in queue:
            if bit in seen:
                continue
            seen.add(bit)
            yield bit
            for cell in self.readers.get(bit, []) if forward else [self.driver.get(bit)]:
                if cell and cell.is_logic and cell not in crossed:
                    crossed.add(cell)
                    queue += cell.drives if forward else cell.reads

    def inputs_behind(self, bit: int) -> list[str]:
        """The input ports that make this clock net. Of a gated clock's, only the one named as a clock."""
        cone = set(self.upstream([bit]))
        ports = [label for label, net in self.port_bits("input", "inout").items() if net in cone]
        named = [port for port in ports if _CLOCK_NAME.search(port)]
        from_pll = any(net in self.driver and self.driver[net].makes_clock for net in cone)
        return named or ([] if from_pll else ports)

    @cached_property
    def pad_nets(self) -> set[int]:
        """Nets that allow no logic between an I/O primitive and the port."""
        return {
            bit
            for cell in self.cells.values()
            for kinds, pins in _PAD_PINS.items()
            if kinds.fullmatch(cell.kind)
            for bit in nets(cell.inputs.get(pin) or cell.outputs.get(pin, []) for pin in pins)
        }

    @cached_property
    def clock_nets(self) -> list[int]:
        return list(dict.fromkeys(bit for cell in self.cells.values() for bit in cell.clocks))

    @cached_property
    def clock_ports(self) -> list[str]:
        """Ports that clock registers."""
        return list(dict.fromkeys(port for bit in self.clock_nets for port in self.inputs_behind(bit)))

    @cached_property
    def reference_ports(self) -> list[str]:
        """Ports that feed a PLL."""
        makers = [cell for cell in self.cells.values() if cell.makes_clock]
        bits = nets(cell.inputs.get(pin, []) for cell in makers for pin in _REFERENCE_PINS)
        return list(dict.fromkeys(port for bit in bits for port in self.inputs_behind(bit)))


def _cell(name: str, cell: dict[str, Any]) -> Cell:
    directions = cell.get("port_directions", {})
    inputs = {pin: bits for pin, bits in cell["connections"].items() if directions.get(pin) != "output"}
    outputs = {pin: bits for pin, bits in cell["connections"].items() if pin not in inputs}
    return Cell(name, cell["type"], inputs, outputs, cell["parameters"], cell["attributes"].get("src", ""))
