"""A design as gates and registers, which can be copied into a larger graph."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path

from paircoder_rtl.formal.aig import FALSE, TRUE, Aig
from paircoder_rtl.formal.explicit import BOX, LARGEST_MEMORY_BITS, UNKNOWN, UnprovableError, make_explicit
from paircoder_rtl.netlist import yosys
from paircoder_rtl.netlist.cones import reach
from paircoder_rtl.netlist.model import Bit, Cell, Netlist, Wire

Values = dict[str, list[int]]
"""The literals of each port, lowest bit first."""

_FLIP_FLOP, _LATCH = "$_DFFSR_PPP_", "$_DLATCHSR_PPP_"
# Each gate's function and its pins. Yosys would make five cells of a multiplexer, and most of the time
# would go on writing and reading them.
_GATES: dict[str, tuple[Callable[..., int], str]] = {
    "$_NOT_": (lambda _, a: a ^ 1, "A"),
    "$_AND_": (Aig.both, "AB"),
    "$_OR_": (Aig.either, "AB"),
    "$_XOR_": (Aig.differ, "AB"),
    "$_MUX_": (Aig.choose, "SBA"),
}
_TO_GATES = (
    "read_json words.json",
    "memory_collect",
    "memory_map",
    "techmap",
    f"dfflegalize -cell {_FLIP_FLOP} 01 -cell {_LATCH} 01",
    "aigmap * " + " ".join(f"t:{gate} %d" for gate in _GATES),
    "opt_clean",
    "write_json gates.json",
)
_MOST_GATES_MB = 200


@dataclass(frozen=True)
class Register:
    """One bit of state. From `output` on, the fields are literals of the circuit's own graph."""

    name: str
    aliases: tuple[str, ...]
    rank: tuple[int, int, int, str, int]
    """The width of its signal, then its place in the source: how a renamed register is recognised."""
    initial: int | None
    is_latch: bool
    output: int
    data: int
    clock: int
    """A rising edge loads a flip-flop; a high level opens a latch."""
    set: int
    clear: int

    @property
    def signal(self) -> str:
        return self.name.rpartition("[")[0]


class Circuit:
    def __init__(self, gates: Netlist, unknowns: Sequence[str] = (), words: Collection[str] = ()) -> None:
        for kind in {cell.type for cell in gates.cells} - {_FLIP_FLOP, _LATCH, *_GATES}:
            raise UnprovableError(f"the prover has no model of the cell `{kind}`")
        self._unknowns, self._words = unknowns, words
        self.logic = Aig()
        self._gates = gates
        self._literals: dict[Bit, int] = {"0": FALSE, "1": TRUE}
        stored = [cell for cell in gates.cells if cell.type in (_FLIP_FLOP, _LATCH)]
        sources = [bit for bits in gates.port_bits("input").values() for bit in bits]
        self._literals |= {bit: self.logic.input() for bit in (*sources, *(c.pins["Q"][0] for c in stored))}
        self.inputs = {
            name: list(map(self._literal, bits)) for name, bits in gates.port_bits("input").items()
        }
        self.outputs = {
            name: list(map(self._literal, bits)) for name, bits in gates.port_bits("output").items()
        }
        initial = gates.initial_values()
        self.registers = [self._register(cell, initial) for cell in stored]
        self.wires = {
            name: [self._literals[bit] for bit in wire.bits]
            for name, wire in gates.nets.items()
            if "$" not in name and all(bit in self._literals for bit in wire.bits)
        }
        """Those that the source names."""
        self.has_settled_unknowns = False
        self.has_boxes = any(name.startswith(BOX) for name in gates.ports)

    @classmethod
    def lower(
        cls,
        netlist: Netlist,
        folder: Path,
        seconds: float,
        kept: Collection[str] = (),
        largest: int = LARGEST_MEMORY_BITS,
    ) -> "Circuit":
        """Uses up the netlist. The `kept` memories are not looked into, nor any of over `largest` bits."""
        words = {_declared_as(netlist, cell) for cell in netlist.cells if cell.is_register}
        unknowns = make_explicit(netlist, kept, largest)
        (folder / "words.json").write_text(netlist.text(), encoding="utf-8")
        outcome = yosys.run_script(folder, _TO_GATES, seconds)
        if outcome.timed_out or (
            outcome.ok and (folder / "gates.json").stat().st_size > _MOST_GATES_MB * 2**20
        ):
            raise UnprovableError("the design is too large to turn into gates in the time allowed")
        if not outcome.ok:
            raise UnprovableError(
                f"Yosys could not turn the design into gates: {outcome.output[-300:].strip()}"
            )
        return cls(Netlist.load(folder / "gates.json", netlist.top), unknowns, words)

    def align(self, old: "Circuit") -> None:
        """Prepare to be compared with `old`, which has the same ports and the same cells cut out."""
        self._pair_unknowns(old)
        self.drop_plain_pins(old)

    def drop_plain_pins(self, old: "Circuit") -> None:
        """A pin that both wire straight to a port needs no proof, and a clock there would count as data."""
        ports = [
            {node: (name, n) for name, bits in each.inputs.items() for n, node in enumerate(bits)}
            for each in (old, self)
        ]
        for name in [name for name in self.outputs if name.startswith(BOX)]:
            before = [ports[0].get(bit) for bit in old.outputs[name]]
            if all(before) and before == [ports[1].get(bit) for bit in self.outputs[name]]:
                del old.outputs[name]
                self.outputs.pop(name, None)

    def with_unknowns_of(self, new: "Circuit") -> "Circuit | None":
        """One reading of each x: that of `new` at the same place, else 0. None unless it has fewer."""
        if len(new._unknowns) >= len(self._unknowns):
            return None
        settled, logic = copy(self), Aig()
        settled.logic, settled.has_settled_unknowns = logic, True
        settled.inputs = {
            name: [logic.input() for _ in bits] for name, bits in self.inputs.items() if name != UNKNOWN
        }
        kept = {place: logic.input() for place in sorted({*self._unknowns} & {*new._unknowns})}
        values = {UNKNOWN: [kept.get(place, FALSE) for place in self._unknowns]}
        now = self.copy(logic, settled.inputs | values, [logic.input() for _ in self.registers])
        settled._unknowns = list(kept)
        if kept:
            settled.inputs[UNKNOWN] = list(kept.values())
        settled.outputs, settled.wires = (
            {name: [now[bit] for bit in bits] for name, bits in each.items()}
            for each in (self.outputs, self.wires)
        )
        settled.registers = [
            replace(
                it,
                output=now[it.output],
                data=now[it.data],
                clock=now[it.clock],
                set=now[it.set],
                clear=now[it.clear],
            )
            for it in self.registers
        ]
        return settled

    def _pair_unknowns(self, old: "Circuit") -> None:
        """An x takes the value of the old design's x at the same place. Any one-to-one pairing is sound."""
        at_place = defaultdict(list)
        for place, bit in reversed(list(zip(self._unknowns, self.inputs.get(UNKNOWN, []), strict=True))):
            at_place[place].append(bit)
        paired = [at_place[place].pop() if at_place[place] else None for place in old._unknowns]
        left = iter(sorted(bit for bits in at_place.values() for bit in bits))
        if self._unknowns:
            self.inputs[UNKNOWN] = [*(bit or next(left, None) or self.logic.input() for bit in paired), *left]

    def copy(self, into: Aig, inputs: Mapping[str, Sequence[int]], state: Sequence[int]) -> dict[int, int]:
        """Build the logic in another graph, and give what each literal became."""
        new = {FALSE: FALSE, TRUE: TRUE}
        given = [pair for name, bits in self.inputs.items() for pair in zip(bits, inputs[name], strict=False)]
        given += zip((register.output for register in self.registers), state, strict=True)
        for node, literal in given:
            new[node], new[node + 1] = literal, literal ^ 1
        both = into.both
        for (a, b), gate in self.logic.gates.items():
            new[gate] = literal = both(new[a], new[b])
            new[gate + 1] = literal ^ 1
        return new

    def support(self, literals: Iterable[int]) -> set[int]:
        """The input bits and register outputs that the literals are computed from."""
        needed = {literal & ~1 for literal in literals}
        for (a, b), gate in reversed(self.logic.gates.items()):
            if gate in needed:
                needed.update((a & ~1, b & ~1))
        return needed.intersection(self.logic.inputs)

    def sources(self) -> dict[int, tuple[int, ...]]:
        """For each gate and register, the nodes that it reads."""
        pins = {it.output: (it.data, it.clock, it.set, it.clear) for it in self.registers}
        reads = {gate: pair for pair, gate in self.logic.gates.items()} | pins
        return {node: tuple(literal & ~1 for literal in literals) for node, literals in reads.items()}

    def behind(self, literals: Iterable[int]) -> set[int]:
        """The nodes that the literals depend on, over any number of steps."""
        sources = self.sources()
        return reach((literal & ~1 for literal in literals), lambda node: sources.get(node, ()))

    def after(self, nodes: Collection[int]) -> set[int]:
        """The nodes that depend on these, over any number of steps."""
        readers = defaultdict(list)
        for node, sources in self.sources().items() if nodes else ():
            for source in sources:
                readers[source].append(node)
        return reach(nodes, readers.__getitem__)

    def _register(self, cell: Cell, initial: Mapping[Bit, str]) -> Register:
        (bit,) = cell.pins["Q"]
        aliases = self._gates.aliases.get(bit, [(cell.name, 0)])
        signal, position = next((each for each in aliases if each[0] in self._words), aliases[0])
        net = self._gates.nets.get(signal, Wire([bit]))
        span = cell.span or net.span
        is_latch = cell.type == _LATCH
        return Register(
            f"{signal}[{position}]",
            tuple(f"{name}[{n}]" for name, n in aliases if "$" not in name),
            (len(net.bits), span.line if span else 0, len(signal), signal, position),
            int(initial[bit]) if bit in initial else None,
            is_latch,
            *(self._literal(cell.pins[pin][0]) for pin in ("Q", "D", "E" if is_latch else "C", "S", "R")),
        )

    def _literal(self, wanted: Bit) -> int:
        literals, drivers = self._literals, self._gates.drivers
        waiting, opened = [wanted], set()
        while waiting:
            bit = waiting[-1]
            cell = drivers.get(bit)
            if bit in literals or cell is None:
                # What still has no driver lies behind a guard that make_explicit put there.
                literals.setdefault(waiting.pop(), FALSE)
            elif missing := [operand for operand in cell.inputs() if operand not in literals]:
                if bit in opened:
                    raise UnprovableError("the design has a combinational loop")
                opened.add(bit)
                waiting += missing
            else:
                function, pins = _GATES[cell.type]
                literals[bit] = function(self.logic, *(literals[cell.pins[pin][0]] for pin in pins))
        return literals[wanted]


def _declared_as(netlist: Netlist, register: Cell) -> str:
    """The narrowest wire that has all its bits. A port may carry just one of them."""
    bits = register.pins["Q"]
    whole = (name for name in netlist.names_of(bits[0]) if set(bits) <= set(netlist.nets[name].bits))
    return min(whole, key=lambda name: (len(netlist.nets[name].bits), name in netlist.ports), default="")
