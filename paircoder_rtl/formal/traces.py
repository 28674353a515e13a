"""The inputs that break a property, read back as the design's own signals."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from paircoder_rtl.formal.explicit import BOX, UNKNOWN
from paircoder_rtl.formal.goals import Cone, Rows
from paircoder_rtl.formal.machine import Machine
from paircoder_rtl.formal.miter import InputBit
from paircoder_rtl.formal.monitors import is_past

CYCLE_NS = 10
_MOST_TRIES = 24
_MOST_BITS_SHOWN = 2_000_000


@dataclass(frozen=True)
class Trace:
    steps: list[dict[str, int]]
    """The circuit's inputs and named wires, from power-up."""
    widths: dict[str, int]
    relevant: list[str]
    """Those that the property depends on."""
    edges: dict[InputBit, int] | None
    """As `Machine.edges`. None where a step is a sample."""
    first_state: dict[str, int]
    """Of each bit of a register that has no initial value, under all its names."""
    power_up: dict[str, int]
    """The same by signal, for those that the property depends on."""
    needed: list[str]
    """The signals of `power_up` that must not be 0."""
    needs_x: bool
    loop: int | None = None
    """The step from which it can repeat for ever."""

    def moments(self, again: int = 0) -> Iterator[tuple[int, dict[str, int]]]:
        """Each step's number and values, with clocks as levels. A cycle starts with the last one's edge."""
        numbers = list(range(len(self.steps)))
        if self.loop is not None:
            numbers += numbers[self.loop :] * again
        if self.edges is None:
            yield from ((number, self.steps[number]) for number in numbers)
            return
        before: dict[str, int] = {}
        for number in numbers:
            step = self.steps[number]
            yield number, step | self._levels(step, before)
            yield number, step | self._levels(step, {})
            before = step
        yield len(self.steps), before | self._levels(before, before)

    def _levels(self, step: dict[str, int], ticks: dict[str, int]) -> dict[str, int]:
        levels = {name: step[name] for name, _ in self.edges or ()}
        for (name, position), active in (self.edges or {}).items():
            is_high = ticks.get(name, 0) >> position & 1 == active
            levels[name] = levels[name] & ~(1 << position) | is_high << position
        return levels


def box_behind(machine: Machine, goal: int, rows: Rows) -> str:
    """A cell that was cut out, if the trace reaches the goal only for some values of such cells' outputs."""
    cone = Cone(machine.aig, [goal])
    boxes = {
        node: name.split(":")[1]
        for name, bits in machine.inputs.items()
        if name.startswith(BOX)
        for node in machine.aig.cone(bits) & cone.nodes
    }
    boxes = {node: name for node, name in boxes.items() if node in set(machine.aig.inputs)} if boxes else {}
    return next(iter(boxes.values())) if boxes and not cone.first_steps(rows, boxes) else ""


def trace_of(machine: Machine, goal: int, rows: Rows, looping: int | None = None) -> Trace:
    """`looping` is that of `Machine.for_ever`."""
    circuit, cone = machine.circuit, Cone(machine.aig, [goal])
    arbitrary = defaultdict(list)
    for each in circuit.registers:
        if each.initial is None:
            arbitrary[each.signal].append(machine.power_up[each.output])
    rows, needed = _zeroed(machine, cone, rows, {UNKNOWN: machine.inputs.get(UNKNOWN, []), **arbitrary})
    wrong = machine.unmodelled()
    wires = {
        name: bits
        for name, bits in (circuit.wires | circuit.outputs).items()
        if "paircoder_" not in name and name[0] != "$" and wrong.isdisjoint(bit & ~1 for bit in bits)
    }
    if sum(map(len, wires.values())) * len(rows) > _MOST_BITS_SHOWN:
        wires = {name: bits for name, bits in wires.items() if name in circuit.outputs}
    literals = {name: [machine.now[bit] for bit in bits] for name, bits in wires.items()} | machine.inputs
    unset = [each for each in circuit.registers if each.initial is None]
    steps, first, loop = [], {}, None
    for number, values in enumerate(machine.aig.run(rows)):
        steps.append(
            {name: sum(values[bit] << n for n, bit in enumerate(bits)) for name, bits in literals.items()}
        )
        if not number:
            first = {each: values[machine.now[each.output]] for each in unset}
        if looping is not None and not values[looping]:
            loop = number
    power_up: dict[str, int] = defaultdict(int)
    for each in unset:
        if each.output in machine.relevant and each.aliases and not is_past(each):
            power_up[each.signal] |= first[each] << each.rank[-1]
    return Trace(
        # The last step of a loop is its first again.
        steps if loop is None else steps[:-1],
        {name: len(bits) for name, bits in literals.items()},
        [
            name
            for name, bits in (wires | circuit.inputs).items()
            if any(b & ~1 in machine.relevant for b in bits if b > 1)
        ],
        machine.edges if machine.by_cycles else None,
        {name: value for each, value in first.items() for name in each.aliases},
        dict(power_up),
        [name for name in needed if name in power_up],
        UNKNOWN in needed,
        loop,
    )


def _zeroed(machine: Machine, cone: Cone, rows: Rows, groups: dict[str, list[int]]) -> tuple[Rows, list[str]]:
    """The rows with as many groups of inputs at 0 as can be, and the names of the others."""
    column = {node: number for number, node in enumerate(machine.aig.inputs)}

    def without(rows: Rows, names: list[str]) -> Rows:
        zeros = {column[node] for name in names for node in groups[name]}
        return [[0 if n in zeros else value for n, value in enumerate(row)] for row in rows]

    used = [
        name for name, nodes in groups.items() if any(row[column[node]] for row in rows for node in nodes)
    ]
    waiting, needed = [used] if used else [], []
    for _ in range(_MOST_TRIES):
        if not waiting:
            break
        names = waiting.pop()
        if cone.first_steps(fewer := without(rows, names)):
            rows = fewer
        elif len(names) == 1:
            needed += names
        else:
            waiting += [names[len(names) // 2 :], names[: len(names) // 2]]
    return rows, needed
