"""The flattened netlist as a graph: what drives a signal, and which named signals feed it."""

import json
import re
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Bit = int | str
"""A net's number, or one of the constants 0, 1, x and z."""

_PLACE = re.compile(r"([^|]+):(\d+)\.\d+")
_INVERTERS = ("$not", "$logic_not")
_ASYNCHRONOUS = ("ARST", "SET", "CLR", "ALOAD", "AD")


@dataclass(frozen=True, eq=False)
class Cell:
    kind: str
    ports: dict[str, list[Bit]]
    outputs: tuple[str, ...]
    parameters: dict[str, str]
    place: tuple[str, int] | None

    def number(self, parameter: str) -> int:
        return int(self.parameters.get(parameter, "0"), 2)

    @property
    def is_register(self) -> bool:
        return "CLK" in self.ports and "Q" in self.ports

    def own_inputs(self, index: int) -> list[Bit]:
        """What only this bit of the output depends on, in a cell that works bit by bit."""
        width = len(self.ports[self.outputs[0]])
        return [bit for port in self._bitwise for bit in self.ports[port][index::width]]

    @property
    def shared_inputs(self) -> list[Bit]:
        """What every bit of the output depends on, but for the clock."""
        others = (*self.outputs, *self._bitwise, "CLK")
        return [bit for port, bits in self.ports.items() if port not in others for bit in bits]

    @property
    def _bitwise(self) -> tuple[str, ...]:
        if self.outputs == ("Q",) and "D" in self.ports:
            return ("D",)
        if self.kind in ("$mux", "$pmux"):
            return ("A", "B")
        if self.kind in ("$and", "$or", "$xor", "$xnor", "$not"):
            return tuple(port for port in "AB" if len(self.ports.get(port, ())) == len(self.ports["Y"]))
        return ()


@dataclass(frozen=True)
class Net:
    bits: list[Bit]
    place: tuple[str, int] | None


@dataclass(frozen=True)
class Cone:
    names: list[str]
    """The named signals that can affect it, the nearest first."""
    cells: list[Cell]


@dataclass(frozen=True)
class Reset:
    port: str
    active: str


class Logic:
    """The top module of Yosys's JSON, written after `proc; flatten; opt_clean`."""

    def __init__(self, module: dict[str, Any]) -> None:
        self.inputs = [name for name, port in module["ports"].items() if port["direction"] != "output"]
        self.nets = {
            name.replace("\\", ""): Net(net["bits"], _place(net))
            for name, net in module["netnames"].items()
            if not net["hide_name"]
        }
        self._names: dict[Bit, list[str]] = {}
        # One net has a name at each level that it passes through; ports and outer names come first.
        for name in sorted(self.nets, key=lambda name: (name not in module["ports"], name.count("."), name)):
            for bit in self.nets[name].bits:
                if isinstance(bit, int):
                    self._names.setdefault(bit, []).append(name)
        self.drivers: dict[Bit, tuple[Cell, int]] = {}
        self._writers: dict[str, list[Cell]] = {}
        for entry in module["cells"].values():
            outputs = tuple(port for port, way in entry.get("port_directions", {}).items() if way == "output")
            cell = Cell(entry["type"], entry["connections"], outputs, entry["parameters"], _place(entry))
            for port in outputs:
                self.drivers.update({bit: (cell, index) for index, bit in enumerate(cell.ports[port])})
            if cell.kind.startswith("$memwr"):
                self._writers.setdefault(cell.parameters["MEMID"], []).append(cell)

    @classmethod
    def read(cls, path: Path | None, top: str) -> "Logic | None":
        """None where there is no usable netlist: the evidence is then thinner, but still there."""
        try:
            modules = json.loads(path.read_bytes())["modules"] if path else {}
            marked = (module for module in modules.values() if "top" in module["attributes"])
            return cls(modules.get(top) or next(marked))
        except (OSError, ValueError, KeyError, TypeError, StopIteration):
            return None

    def names_of(self, bit: Bit) -> list[str]:
        return self._names.get(bit, [])

    def input_of(self, bit: Bit) -> str | None:
        return next((name for name in self.names_of(bit) if name in self.inputs), None)

    def driver(self, bit: Bit) -> Cell | None:
        return self.drivers[bit][0] if bit in self.drivers else None

    def cone(self, signals: Iterable[str]) -> Cone:
        """Walk back through registers and memories. Distance counts named signals, not cells."""
        queue = deque(bit for signal in signals for bit in self.nets[signal].bits)
        seen: set[Bit] = set()
        names: dict[str, None] = {}
        cells: dict[Cell, None] = {}
        while queue:
            bit = queue.popleft()
            if bit in seen:
                continue
            seen.add(bit)
            names.update(dict.fromkeys(self.names_of(bit)))
            if bit not in self.drivers:
                continue
            cell, index = self.drivers[bit]
            sources = cell.own_inputs(index)
            if cell not in cells:
                writers = self._writers.get(cell.parameters.get("MEMID", ""), [])
                cells.update(dict.fromkeys([cell, *writers]))
                sources += [source for part in (cell, *writers) for source in part.shared_inputs]
            for source in sources:
                (queue.append if source in self._names else queue.appendleft)(source)
        return Cone(list(names), list(cells))

    def followed_by(self, signals: Iterable[str]) -> set[str]:
        """These signals, and those that can change them with no clock edge."""
        pending = [bit for signal in signals for bit in self.nets[signal].bits]
        seen: set[Bit] = set()
        while pending:
            if (bit := pending.pop()) in seen:
                continue
            seen.add(bit)
            if bit not in self.drivers:
                continue
            cell, index = self.drivers[bit]
            if cell.is_register:
                pending += [source for port in _ASYNCHRONOUS for source in cell.ports.get(port, ())]
            else:
                pending += cell.own_inputs(index) + cell.shared_inputs
        return {name for bit in seen for name in self.names_of(bit)}

    def clocks(self, cone: Cone) -> dict[str, str]:
        """Each clock of the cone, the nearest first, with the level that its active edge goes to."""
        found: dict[str, str] = {}
        for cell in cone.cells:
            for name in self.names_of(cell.ports.get("CLK", ["x"])[0]):
                if len(self.nets[name].bits) == 1:
                    found.setdefault(name, str(cell.number("CLK_POLARITY")))
        return found

    def reset_of(self, register: Cell) -> Reset | None:
        """The input that forces a register to a constant and outranks all else."""
        if "ARST" in register.ports:
            return self._traced(register.ports["ARST"][0], register.number("ARST_POLARITY"))
        mux = self.driver(register.ports["D"][0])
        if mux and mux.kind == "$mux":
            for port, level in (("B", 1), ("A", 0)):
                if all(bit in ("0", "1") for bit in mux.ports[port]):
                    return self._traced(mux.ports["S"][0], level)
        return None

    def _traced(self, bit: Bit, level: int) -> Reset | None:
        passed = set()
        while (cell := self.driver(bit)) and cell not in passed:
            passed.add(cell)
            (bit, *rest), other = cell.ports.get("A", ["x"]), cell.ports.get("B", [])
            if any(extra != "0" for extra in rest + other[1:]):
                return None
            if cell.kind in _INVERTERS:
                level = 1 - level
            elif cell.kind in ("$eq", "$ne") and other[0] in ("0", "1"):
                level ^= (cell.kind == "$eq") != (other[0] == "1")
            else:
                return None
        port = self.input_of(bit)
        return Reset(port, str(level)) if port and len(self.nets[port].bits) == 1 else None

    def is_constant(self, cone: Cone) -> bool:
        stores = any("Q" in cell.ports or "MEMID" in cell.parameters for cell in cone.cells)
        foreign = any(not cell.kind.startswith("$") for cell in cone.cells)
        return not stores and not foreign and not any(name in self.inputs for name in cone.names)

    def is_inverted(self, signal: str) -> bool:
        """Whether the last thing that happens to every bit is an inversion."""
        cells = [self.driver(bit) for bit in self.nets[signal].bits]
        return all(cell and cell.kind == "$not" for cell in cells)


def _place(entry: dict[str, Any]) -> tuple[str, int] | None:
    places = [(file, int(line)) for file, line in _PLACE.findall(entry["attributes"].get("src", ""))]
    # Flattening puts the places of the enclosing instances first.
    return next((place for place in reversed(places) if place[1]), None)
