"""Sequences and properties as logic and registers.

A sequence is a graph of tests, which take no time, and ticks. An attempt is a set of threads in it.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, pairwise
from typing import NamedTuple

from paircoder_rtl.design.sva.model import COUNT_BITS, Term
from paircoder_rtl.formal.aig import FALSE, TRUE, Aig
from paircoder_rtl.formal.explicit import UnprovableError
from paircoder_rtl.netlist.cones import in_order, reach

MOST_STATES = 4096


class State(NamedTuple):
    """A register that starts at 0."""

    now: int
    load: Callable[[int], None]


@dataclass(frozen=True)
class Context:
    logic: Aig
    samples: Sequence[int]
    state: Callable[[], State]
    unjudged: Callable[[int], int]
    """When a boolean has no value yet. An attempt that reads it then is dropped."""


class _Part(NamedTuple):
    entry: int
    exit: int
    may_be_empty: bool = False
    """No path stands for the match of no length, as in `a[*0]`."""


class Monitor:
    def __init__(self, context: Context) -> None:
        self._context, self._logic = context, context.logic
        self._nodes = count()
        self._tests: dict[int, list[tuple[int, int]]] = defaultdict(list)
        """For a node, those that lead to it at once, each under a condition."""
        self._ticks: dict[int, list[int]] = defaultdict(list)
        self._states = 0

    def broken(self, term: Term, start: int = TRUE) -> tuple[int, int]:
        """When an attempt of the property fails, and when one gets past its last implication."""
        if term.operator == "implies":
            return self.broken(term.parts[1], self.matched(term.parts[0], start))
        if term.operator == "and":
            fails, triggers = zip(*(self.broken(part, start) for part in term.parts), strict=True)
            return self._logic.any(fails), self._logic.any(triggers)
        if term.operator == "not":
            return self.matched(term.parts[0], start), start
        return self._unmatched(term, start), start

    def covered(self, term: Term, start: int = TRUE) -> int:
        """An implication counts only where both of its sides happen."""
        if term.operator == "implies":
            return self.covered(term.parts[1], self.matched(term.parts[0], start))
        return self.matched(term, start)

    def matched(self, term: Term, start: int) -> int:
        """Every match counts, so all attempts can share their threads."""
        logic, part = self._logic, self._part(term, TRUE)
        nodes = self._before(part.exit)
        waiting = {node: self._state() for node in nodes if self._ticks[node]}
        started = {node: state.now for node, state in waiting.items()}
        started[part.entry] = logic.either(started.get(part.entry, FALSE), start)
        at, _ = self._spread(nodes, started)
        for node, state in waiting.items():
            state.load(logic.any(at[source] for source in self._ticks[node]))
        return at[part.exit]

    def _unmatched(self, term: Term, start: int) -> int:
        """One attempt's match does not excuse another, so each age has threads of its own."""
        logic, part = self._logic, self._part(term, TRUE)
        if part.may_be_empty:
            raise UnprovableError("a property that can match with no cycle at all")
        if _is_endless(term):
            raise UnprovableError("a wait without end, which no trace of any length can break")
        nodes, failures = self._before(part.exit), []
        after: dict[int, list[int]] = defaultdict(list)
        for node in nodes:
            for source in (*self._ticks[node], *(source for source, _ in self._tests[node])):
                after[source].append(node)
        order = {node: number for number, node in enumerate(nodes)}
        threads = {part.entry: start}
        while threads:
            near = reach(threads, lambda node: (n for n in after[node] if node not in self._ticks[n]))
            at, dropped = self._spread(sorted(near & order.keys(), key=order.__getitem__), threads)
            is_open = logic.either(at[part.exit], dropped) ^ 1
            following = {
                node: logic.both(is_open, logic.any(at[source] for source in self._ticks[node]))
                for node in sorted({n for each in near for n in after[each] if each in self._ticks[n]})
            }
            failures.append(
                logic.all([logic.any(threads.values()), is_open, logic.any(following.values()) ^ 1])
            )
            threads = {}
            for node, literal in following.items():
                if literal != FALSE:
                    state = self._state()
                    state.load(literal)
                    threads[node] = state.now
        return logic.any(failures)

    def _state(self) -> State:
        self._states += 1
        if self._states > MOST_STATES:
            raise UnprovableError(f"a property that needs over {MOST_STATES} registers")
        return self._context.state()

    def _before(self, end: int) -> list[int]:
        """The nodes from which it can be reached, each after those that lead to it at once."""
        nodes = reach([end], lambda node: [*self._ticks[node], *(each for each, _ in self._tests[node])])
        return in_order(sorted(nodes), lambda node: (each for each, _ in self._tests[node]))

    def _spread(self, nodes: Sequence[int], threads: Mapping[int, int]) -> tuple[dict[int, int], int]:
        """Where the threads get within this tick, and whether one read a boolean that has no value."""
        logic, dropped = self._logic, FALSE
        at: dict[int, int] = defaultdict(lambda: FALSE)
        for node in nodes:
            at[node] = threads.get(node, FALSE)
            for source, condition in self._tests[node]:
                unjudged = self._context.unjudged(condition)
                dropped = logic.either(dropped, logic.both(at[source], unjudged))
                at[node] = logic.either(at[node], logic.all([at[source], condition, unjudged ^ 1]))
        return at, dropped

    def _node(self) -> int:
        if (node := next(self._nodes)) > 16 * MOST_STATES:
            raise UnprovableError(f"a property that needs over {MOST_STATES} registers")
        return node

    def _join(self, source: int, target: int, condition: int = TRUE) -> None:
        self._tests[target].append((source, condition))

    def _tick(self, source: int, throughout: int) -> int:
        """A new node, one tick later."""
        arrived, passed = self._node(), self._node()
        self._ticks[arrived].append(source)
        self._join(arrived, passed, throughout)
        return passed

    def _part(self, term: Term, throughout: int) -> _Part:
        entry, end = self._node(), self._node()
        if term.operator == "boolean":
            self._join(entry, end, self._context.samples[term.at])
            return _Part(entry, end)
        if term.operator == "or":
            parts = [self._part(each, throughout) for each in term.parts]
            for part in parts:
                self._join(entry, part.entry)
                self._join(part.exit, end)
            return _Part(entry, end, any(part.may_be_empty for part in parts))
        if term.operator == "throughout" and term.parts[0].operator == "boolean":
            condition = self._context.samples[term.parts[0].at]
            inner = self._part(term.parts[1], self._logic.both(throughout, condition))
            self._join(entry, inner.entry, condition)
            return inner._replace(entry=entry)
        if term.operator not in ("delay", "repeat"):
            what = "an implication" if term.operator == "implies" else f"`{term.operator}`"
            raise UnprovableError(f"{what} in this place")
        low, high = self._count(term.at), None if term.high is None else self._count(term.high)
        if high is not None and high < low:
            raise UnprovableError(f"the range [{low}:{high}]")
        build = self._delay if term.operator == "delay" else self._repeat
        return _Part(entry, end, build(term, low, high, entry, end, throughout))

    def _delay(self, term: Term, low: int, high: int | None, entry: int, end: int, throughout: int) -> bool:
        first, second = (self._part(each, throughout) for each in term.parts)
        self._join(entry, first.entry)
        self._join(second.exit, end)
        later = [first.exit]
        for _ in range(max(low, 1) if high is None else high):
            later.append(self._tick(later[-1], throughout))
        if high is None:
            self._join(self._tick(later[-1], throughout), later[-1])
        if first.may_be_empty and later[1:]:
            # An empty match ends one tick before it starts.
            self._join(entry, later[1])
        for node in later[low:]:
            self._join(node, second.entry)
        for node in later[max(low, 1) - 1 : high] if second.may_be_empty else ():
            self._join(node, end)
        return first.may_be_empty and second.may_be_empty and low <= 1 and high != 0

    def _repeat(self, term: Term, low: int, high: int | None, entry: int, end: int, throughout: int) -> bool:
        copies = [self._part(term.parts[0], throughout) for _ in range(max(low, 1) if high is None else high)]
        if not copies:
            return True
        low = 0 if copies[0].may_be_empty else low
        self._join(entry, copies[0].entry)
        for before, after in pairwise([*copies, *copies[-1:] * (high is None)]):
            self._join(self._tick(before.exit, throughout), after.entry)
        for copy in copies[max(low, 1) - 1 :]:
            self._join(copy.exit, end)
        return low == 0

    def _count(self, at: int) -> int:
        bits = self._context.samples[at : at + COUNT_BITS]
        if not set(bits) <= {FALSE, TRUE}:
            raise UnprovableError("a count that is not a constant")
        if (number := sum(bit << n for n, bit in enumerate(bits))) > MOST_STATES:
            raise UnprovableError(f"a count below 0 or over {MOST_STATES}")
        return number


def _is_endless(term: Term) -> bool:
    return (term.operator in ("delay", "repeat") and term.high is None) or any(map(_is_endless, term.parts))
