"""An and-inverter graph with registers, in the numbering of the AIGER format.

A literal is twice a node's number, plus one if inverted. Equal gates are shared and constants folded.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import count, islice

FALSE, TRUE = 0, 1


class Aig:
    def __init__(self) -> None:
        self.inputs: list[int] = []
        self.next: dict[int, int] = {}
        """Each register, which starts at 0, and what it takes at the next step."""
        self.gates: dict[tuple[int, int], int] = {}
        self._last = 0
        self._operands: dict[int, tuple[int, int]] = {}

    def copy(self) -> "Aig":
        twin = Aig()
        twin.inputs, twin.next, twin.gates = self.inputs.copy(), self.next.copy(), self.gates.copy()
        twin._last = self._last
        return twin

    def input(self) -> int:
        self._last += 2
        self.inputs.append(self._last)
        return self._last

    def register(self) -> int:
        self._last += 2
        self.next[self._last] = FALSE
        return self._last

    def both(self, a: int, b: int) -> int:
        if a < b:
            a, b = b, a
        if b <= TRUE:
            return a if b else FALSE
        if a ^ b <= 1:
            return a if a == b else FALSE
        gate = self.gates.get((a, b))
        if gate is None:
            self._last += 2
            gate = self.gates[a, b] = self._last
        return gate

    def either(self, a: int, b: int) -> int:
        return self.both(a ^ 1, b ^ 1) ^ 1

    def any(self, literals: Iterable[int]) -> int:
        return reduce(self.either, literals, FALSE)

    def all(self, literals: Iterable[int]) -> int:
        return reduce(self.both, literals, TRUE)

    def differ(self, a: int, b: int) -> int:
        return self.either(self.both(a, b ^ 1), self.both(a ^ 1, b))

    def choose(self, condition: int, then: int, otherwise: int) -> int:
        if then == otherwise:
            return then
        return self.either(self.both(condition, then), self.both(condition ^ 1, otherwise))

    def add(self, a: Sequence[int], b: Sequence[int]) -> list[int]:
        total, carry = [], FALSE
        for x, y in zip(a, b, strict=True):
            total.append(self.differ(self.differ(x, y), carry))
            carry = self.choose(self.differ(x, y), carry, x)
        return total

    def with_parities_shared(self, outputs: Iterable[int]) -> tuple["Aig", list[int]]:
        """One gate for all that are the XOR of the same bits. No solver sees that in a reordered CRC."""
        aig, operands = self.copy(), {gate: pair for pair, gate in self.gates.items()}
        new: dict[int, int] = {}
        # For a node, a bit for each node that goes into it, and bit 0 if it is inverted.
        parity: dict[int, int] = {FALSE: 0}
        literals, numbers = {0: FALSE}, count(1)

        def mapped(literal: int) -> int:
            return new.get(literal & ~1, literal & ~1) ^ (literal & 1)

        def bits(literal: int) -> int:
            if (node := literal & ~1) not in parity:
                parity[node] = 1 << next(numbers)
                literals[parity[node]] = node
            return parity[node] ^ (literal & 1)

        for (a, b), gate in self.gates.items():
            new[gate] = literal = aig.both(mapped(a), mapped(b))
            pair = operands.get(a ^ 1)
            if pair and operands.get(b ^ 1) == (pair[0] ^ 1, pair[1] ^ 1):
                whole = bits(mapped(pair[0])) ^ bits(mapped(pair[1]))
                new[gate] = literals.setdefault(whole & ~1, literal ^ (whole & 1)) ^ (whole & 1)
                parity.setdefault(literal & ~1, whole ^ (literal & 1))
        aig.next = {node: mapped(literal) for node, literal in self.next.items()}
        return aig, list(map(mapped, outputs))

    def resumed(self, steps: Iterable[Sequence[int]], outputs: Sequence[int]) -> tuple["Aig", list[int]]:
        """The same graph and outputs, starting from the state that it has in the last of these steps."""
        (values,) = deque(self.run(steps), 1)
        aig, new = Aig(), {FALSE: FALSE}
        new |= {node: aig.input() for node in self.inputs}
        new |= {node: aig.register() ^ values[node] for node in self.next}

        def mapped(literal: int) -> int:
            return new[literal & ~1] ^ (literal & 1)

        for (a, b), gate in self.gates.items():
            new[gate] = aig.both(mapped(a), mapped(b))
        aig.next = {new[node] & ~1: mapped(literal) ^ values[node] for node, literal in self.next.items()}
        return aig, list(map(mapped, outputs))

    def cone(self, literals: Iterable[int]) -> set[int]:
        """The nodes that the literals depend on, over any number of steps."""
        # Gates are only ever added, so what an earlier call listed still holds.
        operands = self._operands
        operands.update((gate, pair) for pair, gate in islice(self.gates.items(), len(operands), None))
        found: set[int] = set()
        waiting = list(literals)
        while waiting:
            if (node := waiting.pop() & ~1) not in found:
                found.add(node)
                waiting += [self.next[node]] if node in self.next else operands.get(node, ())
        return found

    def aiger(self, *outputs: int) -> bytes:
        """The binary format, which is the one that ABC reads: every input, and what the outputs need."""
        # ABC's sequential engines refuse a graph that has lost its last register.
        needed = self.cone([*outputs, *islice(self.next, 1)])
        registers = {node: literal for node, literal in self.next.items() if node in needed}
        gates = {pair: gate for pair, gate in self.gates.items() if gate in needed}
        nodes = [FALSE, *self.inputs, *registers, *gates.values()]
        new = {node + sign: 2 * number + sign for number, node in enumerate(nodes) for sign in (0, 1)}
        lines = [f"aig {len(nodes) - 1} {len(self.inputs)} {len(registers)} {len(outputs)} {len(gates)}"]
        lines += [str(new[literal]) for literal in (*registers.values(), *outputs)]
        data = bytearray("\n".join(lines).encode() + b"\n")
        for (a, b), gate in gates.items():
            low, high = sorted((new[a], new[b]))
            for delta in (new[gate] - high, high - low):
                while delta > 0x7F:
                    data.append(delta & 0x7F | 0x80)
                    delta >>= 7
                data.append(delta)
        return bytes(data)

    def run(self, steps: Iterable[Sequence[int]]) -> Iterator[bytearray]:
        """For each step's input values, the value of every literal."""
        state = dict.fromkeys(self.next, 0)
        for step in steps:
            values = bytearray(b"\0\1" * (self._last // 2 + 1))
            for node, value in (*zip(self.inputs, step, strict=True), *state.items()):
                values[node], values[node + 1] = value, value ^ 1
            for (a, b), gate in self.gates.items():
                if values[a] and values[b]:
                    values[gate], values[gate + 1] = 1, 0
            yield values
            state = {register: values[literal] for register, literal in self.next.items()}
