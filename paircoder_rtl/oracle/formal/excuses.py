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
from paircoder_rtl.formal.goals import Reach, decide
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

    def unexcused(self, group: Sequence["Decided"]) -> list["Decided"]:
        """Settle the rules whose cover some trace reaches. Give those that are ordinary assertions."""
        asked = [each for each in group if each.rule.unless and not each.rule.before]
        reached = self._reached(asked, [each.rule.unless for each in asked], self._end(0.25))
        for each, is_reached in zip(asked, reached, strict=True):
            if is_reached:
                each.result.outcome = "proved"
            elif is_reached is None:
                each.is_excused = True
                each.result.reason = (
                    "no trace was found in which it rises first, nor a proof that none exists"
                )
        return [
            it for it in group if it.result.outcome == "unknown" and not (it.is_excused or it.rule.only_after)
        ]

    def waits(self, group: Sequence["Decided"]) -> list[tuple["Decided", Judged]]:
        """Decide the rules that can fail only after their cover."""
        machine, asked = self._machine, [each for each in group if each.rule.only_after]
        judged = [Judged(it.watch, machine, goal=machine.goal(it.watch, it.watch.hit)) for it in asked]
        end = self._end(0.3 if all(each.rule.warns for each in asked) else 1)
        reached = self._reached(asked, [each.rule.only_after for each in asked], end)
        goals = [
            each.goal for each, is_reached in zip(judged, reached, strict=True) if is_reached is not False
        ]
        found = decide(machine.aig, goals, self._folder, max(end, self._end(0)), first=_LONG_GLANCE)
        for each in judged:
            conclude(each, found.get(each.goal, Reach(is_never=True)))
        return list(zip(asked, judged, strict=True))

    def weigh(self, each: "Decided") -> None:
        """Keep a failure only if, from the end of its trace, no inputs reach `unless` ahead of `before`."""
        if not (each.rule.before and each.judged and each.judged.rows):
            return
        ends = [self._goal(each, label) for label in (each.rule.unless, each.rule.before)]
        aig, (escapes, gives_up) = self._machine.aig.resumed(each.judged.rows, ends)
        gave_up = aig.register()
        aig.next[gave_up] = aig.either(gave_up, gives_up)
        goal = aig.both(escapes, gave_up ^ 1)
        reach = decide(aig, [goal], self._folder, self._end(0.5))[goal]
        if not reach.is_never:
            each.result.outcome, each.result.depth, each.is_excused = "unknown", None, not reach.is_open
            each.result.reason = (
                "a request can wait for ever, and the solver could not tell whether other inputs end that"
                if reach.is_open
                else "a request can wait for as long as the design's other inputs hold it up"
            )

    def _reached(self, asked: Sequence["Decided"], labels: Sequence[str], until: float) -> list[bool | None]:
        """For each one's cover. None where the solver cannot tell."""
        if not (goals := list(map(self._goal, asked, labels))):
            return []
        aig = self._machine.aig
        seen = solver.first_hits(
            aig.aiger(*goals), _GLANCE_STEPS, self._folder, time.monotonic() + _SECONDS / 2
        )
        found = decide(aig, [goal for n, goal in enumerate(goals) if n not in seen], self._folder, until)
        return [
            goal not in found or (None if found[goal].is_open else bool(found[goal].rows)) for goal in goals
        ]

    def _end(self, share: float) -> float:
        now = time.monotonic()
        return now + max(_SECONDS, (self._until - now) * share)

    def _goal(self, each: "Decided", label: str) -> int:
        cover = self._covers[each.watch.statement.file, label]
        return self._machine.goal(cover, cover.hit)
