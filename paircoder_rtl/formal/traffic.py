"""Random inputs on a miter, many runs at once: each run is one bit of a Python integer."""

import random
from collections.abc import Iterable, Mapping
from itertools import islice

from paircoder_rtl.formal.aig import FALSE
from paircoder_rtl.formal.miter import Miter

_RUNS = 512
_ALL = (1 << _RUNS) - 1
_STEPS = 96
_STEPS_AFTER_A_LEAD = 24
# Runs times steps of one literal are a few kilobytes, so a large design gets fewer steps.
_MOST_GATE_STEPS = 6_000_000


class Traffic:
    """It proves nothing. It suggests what may be true, and finds the differences that are common."""

    def __init__(self, miter: Miter, resets: Mapping[str, int], watched: Iterable[int] = ()) -> None:
        self._miter, self._resets = miter, resets
        self._random = random.Random(0)
        self._gates = [(gate, a, b) for (a, b), gate in miter.aig.gates.items()]
        held = (each.now for side in miter.held for each in side)
        self._seen = dict.fromkeys((literal & ~1 for literal in (FALSE, *held, *watched)), 0)
        self.everywhere = 0
        """What `seen` gives for a literal that was always 1."""
        self.difference: str | None = None
        """Inputs that make the designs differ, written as the solver writes them."""
        running = len(self._gates) - miter.reset_gates
        self._run([], max(_STEPS // 4, min(_STEPS, _MOST_GATE_STEPS // (running + 1))))

    def seen(self, literal: int) -> int:
        """One bit for each step of each run."""
        return self._seen[literal & ~1] ^ (self.everywhere if literal & 1 else 0)

    def follow(self, inputs: str) -> None:
        """Add runs that start as the solver's counterexample does, and go their own ways from there."""
        width = len(self._miter.aig.inputs)
        lead = [inputs[at : at + width] for at in range(0, len(inputs), width)] if width else []
        self._run(lead, len(lead) + _STEPS_AFTER_A_LEAD)

    def _run(self, lead: list[str], steps: int) -> None:
        miter, aig = self._miter, self._miter.aig
        values = [0, _ALL] * (len(aig.inputs) + len(aig.next) + len(aig.gates) + 1)
        moods = {name: (self._any(), self._any(), self._any()) for name in miter.offered}
        history: list[list[int]] = []
        given: list[list[int]] = []
        for step in range(steps):
            if step < len(lead):
                given.append([_ALL * int(bit) for bit in lead[step]])
            else:
                drawn = self._draw(moods)
                given.append([drawn[node] if node in drawn else self._any() for node in aig.inputs])
            state = [(node, values[literal] if step else 0) for node, literal in aig.next.items()]
            for node, value in (*zip(aig.inputs, given[-1], strict=True), *state):
                values[node], values[node + 1] = value, value ^ _ALL
            for gate, a, b in islice(self._gates, miter.reset_gates if step else 0, None):
                values[gate] = value = values[a] & values[b]
                values[gate + 1] = value ^ _ALL
            if step >= len(lead) - _STEPS_AFTER_A_LEAD:
                history.append([values[node] for node in self._seen])
            if values[miter.bad]:
                run = values[miter.bad].bit_length() - 1
                self.difference = "".join(str(value >> run & 1) for row in given for value in row)
                break
        length = _RUNS * len(history)
        for node, column in zip(self._seen, zip(*history, strict=True), strict=bool(history)):
            packed = b"".join(value.to_bytes(_RUNS // 8) for value in column)
            self._seen[node] = self._seen[node] << length | int.from_bytes(packed)
        self.everywhere = self.everywhere << length | (1 << length) - 1

    def _draw(self, moods: Mapping[str, tuple[int, int, int]]) -> dict[int, int]:
        """In each run a port is even, or mostly 0, or mostly 1. A reset is rare, and a clock is busy."""
        drawn = {}
        clocks = {name for name, _ in self._miter.edges}
        for name, bits in self._miter.offered.items():
            skewed, high, quiet = moods[name]
            for bit in bits:
                rare = self._any() & self._any() & self._any()
                if name in self._resets:
                    pulse = rare & self._any() & skewed & high & quiet
                    drawn[bit] = pulse if self._resets[name] else pulse ^ _ALL
                elif name in clocks:
                    drawn[bit] = rare ^ _ALL
                else:
                    drawn[bit] = self._any() & ~skewed | (rare ^ high) & skewed
        return drawn

    def _any(self) -> int:
        return self._random.getrandbits(_RUNS)
