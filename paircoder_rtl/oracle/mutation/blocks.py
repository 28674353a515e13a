"""An instrumented netlist as the table that lanes.c simulates: blocks, in the order in which they settle."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from enum import IntEnum
from graphlib import CycleError, TopologicalSorter

from paircoder_rtl.netlist.cones import cells_behind
from paircoder_rtl.netlist.model import Bit, Cell, Netlist
from paircoder_rtl.oracle.mutation.gates import ONE, UNKNOWN, ZERO, Gates, Word
from paircoder_rtl.oracle.mutation.instrument import SELECT

_MOST_GATES = 2_000_000
_MOST_MEMORY_BITS = 1 << 23
_REGISTERS = ("$dff", "$dffe", "$aldff", "$aldffe")


class NotModelledError(Exception):
    """The netlist needs a full Verilog simulator."""


class Kind(IntEnum):
    """lanes.c has the same list, and says what the parts of each kind of block are."""

    SELECT, INPUT, MEMORY, GATES, READ, WRITE, REGISTER, OUTPUT = range(8)


def table(netlist: Netlist, *, zeroed: bool) -> bytes:
    """`zeroed` puts 0 for every x in the design and at power-up."""
    return _Table(netlist, ZERO if zeroed else UNKNOWN).packed()


class _Table:
    def __init__(self, netlist: Netlist, unknown: int) -> None:
        self.netlist, self.unknown, self.gates = netlist, unknown, Gates()
        self.literals: dict[Bit, int] = {"0": ZERO, "1": ONE}
        self.blocks: list[tuple[Kind, Sequence[Word]]] = []
        self.reads: list[Sequence[int]] = []
        """For each block, the literals whose change wakes it."""
        self.readers: dict[int, set[int]] = defaultdict(set)
        self.owners: dict[int, int] = {}
        """The block that drives each node."""
        self.memories: dict[str, int] = {}

        outputs = netlist.port_bits("output")
        live = cells_behind(netlist, [bit for bits in outputs.values() for bit in bits])
        cells = [cell for cell in netlist.cells if cell in live]
        registers = [cell for cell in cells if cell.type in _REGISTERS]
        writes = [cell for cell in cells if cell.type == "$memwr_v2"]
        for name, bits in {SELECT: netlist.nets[SELECT].bits, **netlist.port_bits("input")}.items():
            nodes = self._driven(bits)
            self._add(Kind.SELECT if name == SELECT else Kind.INPUT, [nodes], drives=nodes)
        stored = [self._driven(cell.pins["Q"]) for cell in registers]
        for name in dict.fromkeys(cell.memory for cell in cells if cell.memory):
            self._memory(name)
        for cell in self._in_order([cell for cell in cells if cell.type not in (*_REGISTERS, "$memwr_v2")]):
            self._logic(cell)
        for cell in sorted(writes, key=lambda cell: cell.number("PORTID")):
            self._write(cell)
        initial = netlist.initial_values()
        for cell, nodes in zip(registers, stored, strict=True):
            self._register(cell, nodes, self._word([initial.get(bit, "x") for bit in cell.pins["Q"]]))
        for bits in outputs.values():
            self._add(Kind.OUTPUT, [self._word(bits)], reads=self._word(bits))

    def packed(self) -> bytes:
        """Every list follows its length. A block is its kind, the blocks that read it, and five parts."""
        for number, literals in enumerate(self.reads):
            for owner in {self.owners[literal & ~1] for literal in literals if literal > UNKNOWN + 1}:
                if owner != number or self.blocks[number][0] == Kind.REGISTER:
                    self.readers[owner].add(number)
        numbers = array("i", [self.gates.literals, len(self.blocks)])
        for number, (kind, parts) in enumerate(self.blocks):
            numbers.append(kind)
            for part in (sorted(self.readers[number]), *parts, *[[]] * (5 - len(parts))):
                numbers.extend([len(part), *part])
        return numbers.tobytes()

    def _add(
        self, kind: Kind, parts: Sequence[Word], reads: Sequence[int] = (), drives: Sequence[int] = ()
    ) -> int:
        number = len(self.blocks)
        self.blocks.append((kind, parts))
        self.reads.append(reads)
        self.owners |= dict.fromkeys(drives, number)
        return number

    def _driven(self, bits: Sequence[Bit]) -> Word:
        nodes = self.gates.nodes(len(bits))
        self._name(bits, nodes)
        return nodes

    def _name(self, bits: Sequence[Bit], word: Word) -> None:
        if any(bit in self.literals for bit in bits):
            raise NotModelledError("a net has several drivers")
        self.literals.update(zip(bits, word, strict=True))

    def _word(self, bits: Sequence[Bit]) -> Word:
        if "z" in bits:
            raise NotModelledError("a net carries z")
        return [self.literals.get(bit, self.unknown) for bit in bits]

    def _in_order(self, cells: list[Cell]) -> list[Cell]:
        drivers = {bit: cell for cell in cells for bit in cell.outputs()}
        needs = {
            cell: dict.fromkeys(drivers[bit] for bit in cell.inputs() if bit in drivers) for cell in cells
        }
        try:
            return list(TopologicalSorter(needs).static_order())
        except CycleError:
            raise NotModelledError("a word feeds itself") from None

    def _logic(self, cell: Cell) -> None:
        pins = {pin: self._word(bits) for pin, bits in cell.pins.items() if not cell.is_output(pin)}
        if cell.type in ("$memrd", "$memrd_v2") and not cell.number("CLK_ENABLE"):
            memory, data = self._memory_of(cell), self._driven(cell.pins["DATA"])
            block = self._add(Kind.READ, [[memory], pins["ADDR"], data], reads=pins["ADDR"], drives=data)
            self.readers[memory].add(block)
            return
        result = None
        if cell.type == "$mux":
            result = self.gates.choose(pins["S"][0], pins["A"], pins["B"])
        elif "Y" in cell.pins and pins.keys() in ({"A"}, {"A", "B"}):
            signs = [
                f"{pin}_SIGNED" in cell.parameters and bool(cell.number(f"{pin}_SIGNED"))
                for pin in sorted(pins)
            ]
            result = self.gates.operator(cell.type, pins["A"], pins.get("B", []), len(cell.pins["Y"]), signs)
        if result is None or self.gates.literals > 2 * _MOST_GATES:
            raise NotModelledError(f"{cell.type} is not modelled, or the design is too large")
        self._name(cell.pins["Y"], result)
        made, self.gates.made = self.gates.made, []
        if made:
            self._add(Kind.GATES, [made], reads=made, drives=made[::4])

    def _active(self, cell: Cell, pin: str, absent: int = ZERO) -> int:
        """The literal that is 1, or rises, when the pin acts."""
        return (
            self._word(cell.pins[pin])[0] ^ (not cell.number(f"{pin}_POLARITY"))
            if pin in cell.pins
            else absent
        )

    def _register(self, cell: Cell, stored: Word, initial: Word) -> None:
        controls = [self._active(cell, "CLK"), self._active(cell, "ALOAD"), self._active(cell, "EN", ONE)]
        data, loaded = (self._word(cell.pins.get(pin, cell.pins["D"])) for pin in ("D", "AD"))
        self._add(Kind.REGISTER, [controls, stored, data, loaded, initial], reads=controls[:2], drives=stored)

    def _memory(self, name: str) -> None:
        memory = self.netlist.memories[name]
        width, size, first = memory.width, memory.size, memory.start_offset
        if width * size > _MOST_MEMORY_BITS or first < 0:
            raise NotModelledError(f"{name} is too large, or starts below 0")
        content = [self.unknown] * (width * size)
        fills = [
            cell for cell in self.netlist.cells if cell.memory == name and cell.type.startswith("$meminit")
        ]
        for cell in sorted(fills, key=lambda cell: cell.number("PRIORITY")):
            start = (int("".join(map(str, reversed(cell.pins["ADDR"]))), 2) - first) * width
            enables = cell.pins.get("EN", ["1"] * width)
            for place, bit in enumerate(self._word(cell.pins["DATA"]), start):
                if 0 <= place < len(content) and enables[place % width] == "1":
                    content[place] = bit
        self.memories[name] = self._add(Kind.MEMORY, [[width, size, first], content])

    def _memory_of(self, cell: Cell) -> int:
        memory = self.memories[cell.memory or ""]
        if len(cell.pins["DATA"]) != self.blocks[memory][1][0][0] or len(cell.pins["ADDR"]) > 64:
            raise NotModelledError(f"a port of {cell.memory} is wider than its words")
        return memory

    def _write(self, cell: Cell) -> None:
        if not cell.number("CLK_ENABLE"):
            raise NotModelledError(f"{cell.memory} is written with no clock")
        clock, words = (
            [self._active(cell, "CLK")],
            [self._word(cell.pins[pin]) for pin in ("ADDR", "DATA", "EN")],
        )
        self._add(Kind.WRITE, [[self._memory_of(cell)], *words, clock], reads=clock)
