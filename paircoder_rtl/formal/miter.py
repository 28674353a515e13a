"""Two circuits side by side on the same inputs, with one output that says they differ.

Time is modelled in one of two ways. `CycleMiter` takes a step per clock edge and proves the most, but it
holds only for flip-flops that input ports clock and reset. `EventMiter` steps as a simulator does and
holds for everything else: both edges, gated and divided clocks, latches, resets made by logic.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import NamedTuple

from paircoder_rtl.formal.aig import FALSE, TRUE, Aig
from paircoder_rtl.formal.circuit import Circuit, Values
from paircoder_rtl.formal.explicit import BOX, UNKNOWN
from paircoder_rtl.formal.resets import Reset, forced

InputBit = tuple[str, int]

ZERO = -1

_SETTLING_STEPS = 8
_PATIENCE_BITS = 6
_MOST_CONTROLS = 3


@dataclass(frozen=True)
class Side:
    circuit: Circuit
    power_up: Sequence[int]
    """For each register, ZERO or which of the miter's arbitrary values it starts with."""
    fixed: Mapping[str, list[int]] = field(default_factory=dict)
    moved: Mapping[int, int] = field(default_factory=dict)
    """Registers that power up as a literal of the other design does, unless that is 1 on an FPGA."""


@dataclass(frozen=True)
class Frame:
    """Where in the graph to read one step of a counterexample."""

    inputs: Values
    outputs: list[Values]
    logic: list[dict[int, int]]
    """For each side, what the literals of its circuit became, before any asynchronous set or clear."""
    steady: int = TRUE


class Held(NamedTuple):
    """A register of a design, as literals of the miter."""

    now: int
    first: int
    """When the reset has ended."""
    next: int


class Case(NamedTuple):
    """What the miter does in the steps in which `when` is 1."""

    when: int
    bad: int
    held: list[list[Held]]


class Miter(ABC):
    """The sides are the old design and the new. A third is the old again with every x taken the other way:
    an output bit on which it and the first disagree is undefined, and is not compared."""

    unit = "cycles"
    edges: Mapping[InputBit, int] = {}
    """The level that each clock goes to on its active edge, where a step stands for that edge."""

    def __init__(self, sides: Sequence[Side], *, from_zero: bool) -> None:
        self.aig = Aig()
        self.sides = sides
        self.reset_frames: list[Frame] = []
        self.frame = Frame({}, [], [])
        self.bad = FALSE
        self.held: list[list[Held]] = []
        self.offered: Values = {}
        """The inputs of the graph from which each port takes its values after the reset."""
        self.reset_gates = 0
        """So many gates come first, and matter only in the first step."""
        self.widths: dict[str, int] = {}
        for side in sides:
            for name, bits in side.circuit.inputs.items():
                if name not in side.fixed:
                    self.widths[name] = max(len(bits), self.widths.get(name, 0))
        self.started = self.aig.register()
        self.aig.next[self.started] = TRUE
        numbers = dict.fromkeys(number for side in sides for number in side.power_up)
        arbitrary = {n: FALSE if from_zero or n == ZERO else self.aig.input() for n in numbers}
        self._states = [
            [
                arbitrary[number] if register.initial is None else register.initial
                for register, number in zip(side.circuit.registers, side.power_up, strict=True)
            ]
            for side in sides
        ]
        if not from_zero:
            self._move()

    @property
    def whole(self) -> Case:
        return Case(TRUE, self.bad, self.held)

    @cached_property
    def cases(self) -> list[Case]:
        """In every step exactly one of them holds."""
        return [self.whole]

    def _move(self) -> None:
        for own, other in ((0, 1), (1, 0)):
            if moved := self.sides[own].moved:
                circuit = self.sides[other].circuit
                idle = {name: [FALSE] * len(bits) for name, bits in circuit.inputs.items()}
                zeros = circuit.copy(Aig(), idle, [each.initial or FALSE for each in circuit.registers])
                new = circuit.copy(self.aig, idle, self._states[other])
                for number, literal in moved.items():
                    if zeros[literal] == FALSE:
                        self._states[own][number] = new[literal]

    def _fresh(self, levels: Mapping[str, int]) -> Values:
        return {
            name: [levels[name]] if name in levels else [self.aig.input() for _ in range(width)]
            for name, width in self.widths.items()
        }

    def _copy(self, side: Side, inputs: Values, state: Sequence[int]) -> dict[int, int]:
        return side.circuit.copy(self.aig, {**inputs, **side.fixed}, state)

    def _remember(self, start: Iterable[int]) -> tuple[list[int], list[tuple[int, int]]]:
        """Registers that begin at the given values, and what `_store` needs to load them."""
        values, cells = [], []
        for value in start:
            register = self.aig.register()
            constant = value in (FALSE, TRUE)
            values.append(register ^ value if constant else self.aig.choose(self.started, register, value))
            cells.append((register, value if constant else 0))
        return values, cells

    def _store(self, cells: Iterable[tuple[int, int]], values: Iterable[int]) -> None:
        for (register, inverted), value in zip(cells, values, strict=True):
            self.aig.next[register] = value ^ inverted

    @abstractmethod
    def _step(self, states: Sequence[list[int]], inputs: Values) -> tuple[Frame, list[list[int]]]: ...

    def _run(self, first: Sequence[list[int]], inputs: Values) -> Frame:
        """The step that repeats for ever, from these states."""
        kept = [self._remember(state) for state in first]
        frame, following = self._step([values for values, _ in kept], inputs)
        for (values, cells), start, state in zip(kept, first, following, strict=True):
            self._store(cells, state)
            self.held.append(list(map(Held, values, start, state)))
        return frame

    def _difference(self, frame: Frame, prefix: str = "") -> int:
        aig = self.aig
        old, new, *others = frame.outputs
        other = others[0] if others else old
        return aig.any(
            aig.both(aig.differ(a, b), aig.differ(a, c) ^ 1)
            for name in old
            if name.startswith(prefix)
            for a, b, c in zip(old[name], new[name], other[name], strict=True)
        )

    def _finish(self, frame: Frame, compared: int) -> None:
        self.frame, self.bad = frame, self._bad(frame, compared)

    def _bad(self, frame: Frame, compared: int) -> int:
        # A cell that was cut out remembers what it was given during reset.
        early = self.aig.any(self._difference(each, BOX) for each in self.reset_frames)
        now = self.aig.both(compared, self._difference(frame))
        return self.aig.either(now, self.aig.both(self.started ^ 1, early))


class CycleMiter(Miter):
    """In each step the inputs change, the outputs are compared, and then any of the clocks may tick."""

    def __init__(
        self, sides: Sequence[Side], reset: Reset, edges: Mapping[InputBit, int], from_zero: bool
    ) -> None:
        super().__init__(sides, from_zero=from_zero)
        self.edges = edges
        self._asynchronous = any(each.set or each.clear for side in sides for each in side.circuit.registers)
        states = self._states
        for _ in range(reset.cycles):
            frame, states = self._step(states, self._ticking(self._fresh(reset.levels)))
            self.reset_frames.append(frame)
        self.reset_gates = len(self.aig.gates)
        inputs = self._fresh({})
        # A step without a tick matters where another clock, or a pulse on a reset, can fall into it.
        if len(edges) == 1 and not self._asynchronous:
            inputs = self._ticking(inputs)
        self.offered = inputs
        self._finish(self._run(states, inputs), TRUE)

    @cached_property
    def cases(self) -> list[Case]:
        """One for each level of the clocks and the asynchronous resets.

        Such a reset puts a gate behind every register. Logic that was moved across a register is then on
        the other side of that gate, and is the same logic again only where the reset is a constant.
        """
        resets = {bit for side in self.sides for bit in _input_bits(side.circuit, _forcing(side.circuit))}
        controls = sorted({*resets, *self.edges})
        if not resets or len(controls) > _MOST_CONTROLS or any(name == UNKNOWN for name, _ in resets):
            return [self.whole]
        found = []
        for levels in product((FALSE, TRUE), repeat=len(controls)):
            inputs, when = {name: [*bits] for name, bits in self.offered.items()}, TRUE
            for (name, position), level in zip(controls, levels, strict=True):
                when = self.aig.both(when, inputs[name][position] ^ level ^ 1)
                inputs[name][position] = level
            frame, following = self._step([[each.now for each in side] for side in self.held], inputs)
            held = [
                [each._replace(next=value) for each, value in zip(side, values, strict=True)]
                for side, values in zip(self.held, following, strict=True)
            ]
            found.append(Case(when, self._bad(frame, TRUE), held))
        return found

    def _ticking(self, inputs: Values) -> Values:
        for name, position in self.edges:
            inputs[name][position] = TRUE
        return inputs

    def _step(self, states: Sequence[list[int]], inputs: Values) -> tuple[Frame, list[list[int]]]:
        aig, outputs, following, logic = self.aig, [], [], []
        for side, state in zip(self.sides, states, strict=True):
            registers = side.circuit.registers
            new = self._copy(side, inputs, state)
            logic.append(new)
            if self._asynchronous:
                new = self._copy(
                    side, inputs, [forced(aig, each, new, new[each.output]) for each in registers]
                )
            outputs.append(_outputs(side, new))
            loaded = (
                aig.choose(new[each.clock & ~1], new[each.data], new[each.output]) for each in registers
            )
            following.append(
                [forced(aig, each, new, value) for each, value in zip(registers, loaded, strict=True)]
            )
        return Frame(inputs, outputs, logic), following


class EventMiter(Miter):
    """In each step every register reacts once. When all are at rest the outputs are compared, and then
    either the clocks or the other inputs change: both at once would be a race."""

    unit = "events"

    def __init__(self, sides: Sequence[Side], reset: Reset, from_zero: bool) -> None:
        super().__init__(sides, from_zero=from_zero)
        aig = self.aig
        clocks = {bit for side in sides for bit in _input_bits(side.circuit, _clock_literals(side.circuit))}
        self._clocks = {(name, n) for name, n in clocks if name != UNKNOWN and name not in reset.levels}
        inputs, states = self._reset(reset)
        self.reset_gates = len(aig.gates)
        bits = [(name, position) for name, width in self.widths.items() for position in range(width)]
        values, input_cells = self._remember(inputs[name][position] for name, position in bits)
        held = dict(zip(bits, values, strict=True))
        inputs = {name: [held[name, n] for n in range(width)] for name, width in self.widths.items()}
        frame = self._run(states, inputs)
        ready = self._ready(frame.steady)
        turn = aig.input()
        changes = (aig.both(ready, turn ^ (bit in self._clocks)) for bit in bits)
        self.offered = self._fresh({})
        following = zip(changes, bits, strict=True)
        self._store(input_cells, [aig.choose(c, self.offered[b[0]][b[1]], held[b]) for c, b in following])
        self._finish(frame, ready)

    def _reset(self, reset: Reset) -> tuple[Values, list[list[int]]]:
        """The inputs and states to start from. A state ends with each clock's last level."""
        inputs = self._at(FALSE, self._fresh(reset.levels))
        states = []
        for side, state in zip(self.sides, self._states, strict=True):
            new = self._copy(side, inputs, state)
            states.append([*state, *(new[clock] for clock in _clock_literals(side.circuit))])
        for level in [FALSE, *[TRUE, FALSE] * reset.cycles] if reset.levels else []:
            inputs = self._at(level, inputs)
            for _ in range(_SETTLING_STEPS):
                before, (frame, states) = states, self._step(states, inputs)
                if states == before:
                    break
            self.reset_frames.append(frame)
        return inputs, states

    def _at(self, level: int, inputs: Values) -> Values:
        return {
            name: [level if (name, n) in self._clocks else bit for n, bit in enumerate(bits)]
            for name, bits in inputs.items()
        }

    def _ready(self, steady: int) -> int:
        """Also true after many restless steps: a design that oscillates must not stop the comparison."""
        aig = self.aig
        count, cells = self._remember([FALSE] * _PATIENCE_BITS)
        carry, following = TRUE, []
        for bit in count:
            following.append(aig.both(steady ^ 1, aig.differ(bit, carry)))
            carry = aig.both(carry, bit)
        self._store(cells, following)
        return aig.either(steady, carry)

    def _step(self, states: Sequence[list[int]], inputs: Values) -> tuple[Frame, list[list[int]]]:
        aig, outputs, following, logic, moving = self.aig, [], [], [], FALSE
        for side, state in zip(self.sides, states, strict=True):
            registers, clocks = side.circuit.registers, _clock_literals(side.circuit)
            new = self._copy(side, inputs, state[: len(registers)])
            was = dict(zip(clocks, state[len(registers) :], strict=True))
            values = []
            for each in registers:
                load = new[each.clock] if each.is_latch else aig.both(new[each.clock], was[each.clock] ^ 1)
                values.append(forced(aig, each, new, aig.choose(load, new[each.data], new[each.output])))
                moving = aig.either(moving, aig.differ(values[-1], new[each.output]))
            outputs.append(_outputs(side, new))
            logic.append(new)
            following.append([*values, *(new[clock] for clock in clocks)])
        return Frame(inputs, outputs, logic, moving ^ 1), following


def build(sides: Sequence[Side], reset: Reset, *, from_zero: bool = False) -> Miter:
    edges = _plain_edges([side.circuit for side in sides])
    return (
        EventMiter(sides, reset, from_zero) if edges is None else CycleMiter(sides, reset, edges, from_zero)
    )


def _plain_edges(circuits: Sequence[Circuit]) -> dict[InputBit, int] | None:
    """The active edge of each clock, or None unless a step per edge is a faithful model."""
    edges: dict[InputBit, int] = {}
    data: set[InputBit] = set()
    for circuit in circuits:
        ports = {node: (name, n) for name, bits in circuit.inputs.items() for n, node in enumerate(bits)}
        forcing = _forcing(circuit)
        if any(each.is_latch for each in circuit.registers) or not circuit.support(forcing) <= ports.keys():
            return None
        for clock in _clock_literals(circuit):
            if clock & ~1 not in ports or edges.setdefault(ports[clock & ~1], ~clock & 1) != ~clock & 1:
                return None
        shown = [literal for bits in circuit.outputs.values() for literal in bits]
        data |= _input_bits(circuit, [*forcing, *shown, *(each.data for each in circuit.registers)])
    return edges if data.isdisjoint(edges) else None


def _forcing(circuit: Circuit) -> list[int]:
    return [literal for each in circuit.registers for literal in (each.set, each.clear)]


def _clock_literals(circuit: Circuit) -> list[int]:
    return list(dict.fromkeys(register.clock for register in circuit.registers))


def _input_bits(circuit: Circuit, literals: Iterable[int]) -> set[InputBit]:
    support = circuit.support(literals)
    return {
        (name, n) for name, bits in circuit.inputs.items() for n, node in enumerate(bits) if node in support
    }


def _outputs(side: Side, new: Mapping[int, int]) -> Values:
    return {name: [new[literal] for literal in bits] for name, bits in side.circuit.outputs.items()}
