"""Which of many literals can ever be 1. They are tried together first: assertions support each other."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from paircoder_rtl.formal import solver
from paircoder_rtl.formal.aig import FALSE, Aig

Rows = list[list[int]]
"""For each step, a value for each input of the graph."""

_FIRST_SECONDS = 10
_FEW_REGISTERS = 48
_SHORTENING_SECONDS = 5


@dataclass
class Reach:
    is_never: bool = False
    rows: Rows | None = None
    """Inputs that make it 1 in their last step."""
    depth: int = 0
    """It stays 0 for at least so many steps."""

    @property
    def is_open(self) -> bool:
        return not self.is_never and self.rows is None


class Cone:
    """The part of a graph that some literals need, to simulate."""

    def __init__(self, aig: Aig, goals: Collection[int]) -> None:
        self.nodes = aig.cone(goals)
        self._goals, self._inputs = goals, aig.inputs
        self._gates = [(a, b, gate) for (a, b), gate in aig.gates.items() if gate in self.nodes]
        self._next = {node: literal for node, literal in aig.next.items() if node in self.nodes}

    def first_steps(self, rows: Rows, unknown: Collection[int] = ()) -> dict[int, int]:
        """The first step at which each goal is 1, whatever values the `unknown` inputs take."""
        found: dict[int, int] = {}
        # A node and its inverse are both 0 where it is not known.
        state = dict.fromkeys(self._next, (0, 1))
        known = [
            (n, node) for n, node in enumerate(self._inputs) if node in self.nodes and node not in unknown
        ]
        for step, row in enumerate(rows):
            values = bytearray(max(self.nodes) + 2)
            values[1] = 1
            for position, node in known:
                values[node + 1 - row[position]] = 1
            for node, pair in state.items():
                values[node], values[node + 1] = pair
            for a, b, gate in self._gates:
                values[gate], values[gate + 1] = values[a] & values[b], values[a ^ 1] | values[b ^ 1]
            found = {goal: step for goal in self._goals if values[goal]} | found
            state = {node: (values[literal], values[literal ^ 1]) for node, literal in self._next.items()}
        return found


def decide(
    aig: Aig,
    goals: Sequence[int],
    folder: Path,
    until: float,
    *,
    after_a_hit: float | None = None,
    first: solver.Rounds = (),
) -> dict[int, Reach]:
    """With `after_a_hit`, traces are made short, and the first one leaves the rest only so many seconds."""
    found = {goal: Reach(is_never=goal == FALSE) for goal in goals}

    def attempt(groups: list[list[int]], rounds: solver.Rounds, seconds: float) -> None:
        problems = (aig.aiger(aig.any(group)) for group in groups)
        answers = solver.solve(problems, rounds, folder, min(until, time.monotonic() + seconds))
        for group, answer in zip(groups, answers, strict=False):
            for goal in group:
                found[goal].is_never = answer.proven
                found[goal].depth = max(found[goal].depth, answer.depth)
            if answer.inputs is not None:
                follow(group, answer)

    def follow(group: list[int], answer: solver.Answer) -> None:
        width, bits = len(aig.inputs), answer.inputs or ""
        rows = [list(map(int, bits[at : at + width])) for at in range(0, len(bits) - width + 1, width)]
        # No answer is believed until it has been simulated.
        hits = Cone(aig, group).first_steps(rows)
        if not answer.is_shortest and (not hits or after_a_hit is not None):
            steps = min(hits.values(), default=100_000)
            if steps:
                attempt([list(hits) or group], solver.within(steps), _SHORTENING_SECONDS)
            if any(not found[goal].is_open for goal in group):
                return
        for goal, step in hits.items():
            found[goal].rows = rows[: step + 1]

    def still_open() -> list[int]:
        return [goal for goal, reach in found.items() if reach.is_open]

    seconds, survivors = _FIRST_SECONDS, list[int]()
    while (group := still_open()) and (left := until - time.monotonic()) > 0:
        is_small = len(aig.cone(group) & aig.next.keys()) <= _FEW_REGISTERS
        quick = (*first, *solver.FEW_STATES * is_small, *solver.PROPERTY)
        rounds = solver.PATIENT if group == survivors else quick
        # Some time is kept to try them one by one.
        attempt([group], rounds, min(seconds, left * (0.8 if group[1:] else 1)))
        if len(group) > 1 and still_open() == group:
            alone = solver.MANY if len(group) > 3 else solver.PROPERTY
            attempt([[goal] for goal in group], alone, seconds / 2)
        if still_open() == group:
            if seconds >= left:
                break
            seconds, survivors = seconds * 8, group
        if after_a_hit is not None and any(reach.rows for reach in found.values()):
            until = min(until, time.monotonic() + after_a_hit)
    return found
