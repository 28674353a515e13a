"""Rules that lean on a cover of their checker.

No single trace shows a hang, or that a valid rises only after its ready: such a rule is broken only where
its cover is out of reach. And a long wait is slow to rule out, where a short one is quick.
"""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from paircoder_rtl.formal import solver
from paircoder_rtl.formal.checking import Judged, conclude
from paircoder_rtl.formal.goals import decide
from paircoder_rtl.formal.machine import Machine
from paircoder_rtl.formal.monitors import Watch
from paircoder_rtl.oracle.formal.view import View

if TYPE_CHECKING:
    from paircoder_rtl.oracle.formal.proving import Decided

_SECONDS = 5
_GLANCE_STEPS = 24
_LONG_GLANCE = (("read {n}.aig; bmc3 -F 100 -C 2000 -T {t}", 0.3),)


def covers_named(view: View, watches: Sequence[Watch]) -> dict[tuple[str, str], Watch]:
    """By the file of their checker and their label. They are no properties of their own."""
    return {
        (watch.statement.file, watch.statement.label): watch
        for watch in watches
        if (checker := view.checker_of(watch.statement))
        and any(watch.statement.label in rule.covers for rule in checker.rules.values())
    }


class Excuses:
    def __init__(
        self, machine: Machine, covers: Mapping[tuple[str, str], Watch], folder: Path, until: float
    ) -> None:
        self._machine, self._covers, self._folder, self._until = machine, covers, folder, until

    def settled(self, group: Sequence["Decided"]) -> dict[Watch, Judged]:
        """The rules that hold if some trace reaches their cover. Where none does, they are assertions."""
        asked = [each for each in group if each.rule.unless and not each.rule.only_after]
        reached = self._reached(asked, [each.rule.unless for each in asked], self._end(0.2))
        found = {}
        for each, is_reached in zip(asked, reached, strict=True):
            if is_reached:
                found[each.watch] = Judged(each.watch, self._machine, "proved")
            elif is_reached is None:
                reason = "no trace was found in which it rises first, nor a proof that none exists"
                found[each.watch], each.is_excused = Judged(each.watch, self._machine, reason=reason), True
        return found

    def waits(self, asked: Sequence["Decided"]) -> dict[Watch, Judged]:
        """The rules that can fail only after their cover. A bus that hangs gets no word on its progress."""
        machine = self._machine
        found = {each.watch: Judged(each.watch, machine, "proved") for each in asked}
        reached = self._reached(asked, [each.rule.only_after for each in asked], self._end(0.5))
        left = [each for each, is_reached in zip(asked, reached, strict=True) if is_reached is not False]
        hangs, bounds = ([it for it in left if it.rule.eventually == wanted] for wanted in (True, False))
        for each in hangs:
            goal, looping = machine.for_ever(each.watch)
            found[each.watch] = Judged(each.watch, machine, goal=goal, looping=looping)
        is_binding = any(not (it.rule.warns or (it.checker and it.checker.is_guess)) for it in hangs)
        self._decide([found[each.watch] for each in hangs], self._end(0.7 if is_binding else 0.2), ())
        for each in hangs:
            self._weigh(each, found[each.watch])
        hung = [each.checker for each in hangs if found[each.watch].outcome == "failed"]
        for each in bounds:
            found[each.watch] = Judged(each.watch, machine, goal=machine.goal(each.watch, each.watch.hit))
            if each.checker in hung:
                del found[each.watch]
        end = self._end(0.3 if all(each.rule.warns for each in bounds) else 1)
        self._decide([found[each.watch] for each in bounds if each.watch in found], end, _LONG_GLANCE)
        return found

    def _decide(self, judged: Sequence[Judged], until: float, first: solver.Rounds) -> None:
        goals, seconds = [each.goal for each in judged], until - time.monotonic()
        found = decide(self._machine.aig, goals, self._folder, until, after_a_hit=seconds, first=first)
        for each in judged:
            conclude(each, found[each.goal])

    def _weigh(self, decided: "Decided", judged: Judged) -> None:
        """Keep a failure only if, from the end of its trace, no inputs reach `unless` ahead of `before`."""
        if not judged.rows:
            return
        ends = [self._goal(decided, label) for label in (decided.rule.unless, decided.rule.before)]
        aig, (escapes, gives_up) = self._machine.aig.resumed(judged.rows, ends)
        gave_up = aig.register()
        aig.next[gave_up] = aig.either(gave_up, gives_up)
        goal = aig.both(escapes, gave_up ^ 1)
        reach = decide(aig, [goal], self._folder, self._end(0.5))[goal]
        if not reach.is_never:
            judged.outcome, judged.depth, decided.is_excused = "unknown", None, not reach.is_open
            judged.reason = (
                "a request can wait for ever, and the solver could not tell whether other inputs end that"
                if reach.is_open
                else "a request can wait for as long as the design's other inputs hold it up"
            )

    def _reached(self, asked: Sequence["Decided"], labels: Sequence[str], until: float) -> list[bool | None]:
        """For each one's cover. None where the solver cannot tell."""
        if not (goals := list(map(self._goal, asked, labels))):
            return []
        aig = self._machine.aig
        distinct = list(dict.fromkeys(goals))
        seen = solver.first_hits(
            aig.aiger(*distinct), _GLANCE_STEPS, self._folder, time.monotonic() + _SECONDS / 2
        )
        found = decide(aig, [goal for n, goal in enumerate(distinct) if n not in seen], self._folder, until)
        return [
            goal not in found or (None if found[goal].is_open else bool(found[goal].rows)) for goal in goals
        ]

    def _end(self, share: float) -> float:
        now = time.monotonic()
        return now + max(_SECONDS, (self._until - now) * share)

    def _goal(self, each: "Decided", label: str) -> int:
        cover = self._covers[each.watch.statement.file, label]
        return self._machine.goal(cover, cover.hit)
