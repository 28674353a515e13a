"""An and-inverter graph with registers, in the numbering of the AIGER format.

A literal is twice a node's number, plus one if inverted. Equal gates are shared and constants folded.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce

FALSE, TRUE = 0, 1


class Aig:
    def __init__(self) -> None:
        self.inputs: list[int] = []
        self.next: dict[int, int] = {}
        """Each register, which starts at 0, and what it takes at the next step."""
        self.gates: dict[tuple[int, int], int] = {}
        self._last = 0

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

    def differ(self, a: int, b: int) -> int:
        return self.either(self.both(a, b ^ 1), self.both(a ^ 1, b))

    def choose(self, condition: int, then: int, otherwise: int) -> int:
        if then == otherwise:
            return then
        return self.either(self.both(condition, then), self.both(condition ^ 1, otherwise))

    def aiger(self, output: int) -> bytes:
        """The binary format, which is the one that ABC reads."""
        nodes = [FALSE, *self.inputs, *self.next, *self.gates.values()]
        new = {node + sign: 2 * number + sign for number, node in enumerate(nodes) for sign in (0, 1)}
        lines = [f"aig {len(nodes) - 1} {len(self.inputs)} {len(self.next)} 1 {len(self.gates)}"]
        lines += [str(new[literal]) for literal in (*self.next.values(), output)]
        data = bytearray("\n".join(lines).encode() + b"\n")
        for (a, b), gate in self.gates.items():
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
