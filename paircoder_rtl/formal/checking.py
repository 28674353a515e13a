"""Prove the assertions of one machine, reach its covers, and make sure that the proofs say something."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from paircoder_rtl.formal import solver
from paircoder_rtl.formal.aig import FALSE, TRUE
from paircoder_rtl.formal.goals import Reach, Rows, decide
from paircoder_rtl.formal.machine import Machine
from paircoder_rtl.formal.monitors import Watch
from paircoder_rtl.formal.results import Outcome
from paircoder_rtl.formal.traces import Trace, box_behind, trace_of

HORIZON = 32
"""Assumptions that no trace keeps for so many cycles contradict each other."""
CONTRADICTORY = "the assumptions contradict each other"
_GLANCE_SECONDS = 3
_VACUITY_SECONDS = 5
_AFTER_A_FAILURE_SECONDS = 10


@dataclass
class Judged:
    watch: Watch
    machine: Machine
    outcome: Outcome = "unknown"
    depth: int | None = None
    reason: str = ""
    box: str = ""
    """The cell or memory whose inside it would take to decide."""
    may_be_vacuous: bool = False
    goal: int = FALSE
    looping: int | None = None
    rows: Rows | None = None

    def trace(self) -> Trace:
        assert self.rows
        return trace_of(self.machine, self.goal, self.rows, self.looping)


@dataclass
class Checked:
    judged: list[Judged]
    is_contradictory: bool = False


def check(
    machine: Machine,
    watches: Sequence[Watch],
    folder: Path,
    until: float,
    *,
    must_trigger: Collection[Watch] = (),
) -> Checked:
    """`watches` are assertions and covers."""
    aig, began = machine.aig, time.monotonic()
    judged = [Judged(watch, machine, goal=machine.goal(watch, watch.hit)) for watch in watches]
    covers = [each for each in judged if each.watch.statement.kind == "cover"]
    triggers = {
        watch: machine.goal(watch, watch.triggered) for watch in must_trigger if watch.triggered != TRUE
    }
    lasting = [] if machine.allowed == TRUE else [machine.lasts(HORIZON)]

    # A cover that leans on a cell that was cut out needs its trace, to tell.
    has_boxes = machine.circuit.has_boxes
    wanted = list(dict.fromkeys([*lasting, *triggers.values(), *(it.goal for it in covers if not has_boxes)]))
    steps = (HORIZON + machine.held.cycles + 2) * (1 if machine.by_cycles else 2)
    glance = min(_share(until, 0.25), began + _GLANCE_SECONDS)
    hits = solver.first_hits(aig.aiger(*wanted), steps, folder, glance) if wanted else {}
    seen = {wanted[number]: step for number, step in hits.items()}
    for each in covers:
        if each.goal in seen and not has_boxes:
            each.outcome, each.depth = "reached", seen[each.goal]

    assertions = [each for each in judged if each.watch.statement.kind == "assert"]
    groups = [assertions, [each for each in covers if each.outcome != "reached"]]
    groups, doubts = (
        list(filter(None, groups)),
        [goal for goal in (*lasting, *triggers.values()) if goal not in seen],
    )
    for number, group in enumerate(groups, 1):
        if any(each.outcome == "failed" for each in judged):
            until = min(until, time.monotonic() + _AFTER_A_FAILURE_SECONDS)
        end = _share(until, 0.75 if number < len(groups) else 0.85 if doubts else 1)
        haste = None if group[0].watch.statement.kind == "cover" else _AFTER_A_FAILURE_SECONDS
        found = decide(aig, [each.goal for each in group], folder, end, after_a_hit=haste)
        for each in group:
            conclude(each, found[each.goal])

    # A proof that holds for want of any trace takes as long as the proof that there is none.
    proved = [each for each in judged if each.outcome == "proved"]
    matter = {*lasting, *(triggers.get(each.watch) for each in proved)}
    now = time.monotonic()
    end = min(max(until, now + 1), now + max(_VACUITY_SECONDS, now - began))
    found = decide(aig, [goal for goal in doubts if goal in matter], folder, end)
    never = {goal for goal, reach in found.items() if reach.is_never}
    undecided = {goal for goal, reach in found.items() if reach.is_open}
    is_contradictory = not never.isdisjoint(lasting)
    # An `if` in a loop need not be taken in every turn.
    taken = {id(watch.statement) for watch in must_trigger if triggers.get(watch) not in never}
    for each in proved:
        statement, trigger = each.watch.statement, triggers.get(each.watch)
        each.may_be_vacuous = not undecided.isdisjoint([trigger, *lasting])
        if is_contradictory:
            each.outcome, each.reason = "vacuous", CONTRADICTORY
        elif trigger in never and (statement.term or id(statement) not in taken):
            each.outcome, each.reason = "vacuous", "it is never triggered"
    return Checked(judged, is_contradictory)


def conclude(each: Judged, reach: Reach) -> None:
    is_cover = each.watch.statement.kind == "cover"
    if reach.is_never:
        each.outcome = "unreachable" if is_cover else "proved"
    elif reach.rows is None:
        each.outcome, each.depth = ("bounded", reach.depth) if reach.depth > 0 else ("unknown", None)
        each.reason = "" if each.depth else "the solver ran out of time or memory"
    elif box := box_behind(each.machine, each.goal, reach.rows):
        each.box = box
        what = "a large memory" if box.startswith("memory#") else f"`{box}`"
        each.reason = f"it depends on what comes out of {what}, which the prover does not look into"
    else:
        each.outcome, each.rows = "reached" if is_cover else "failed", reach.rows
        each.depth = len(reach.rows) - 1 - (each.looping is not None)


def _share(until: float, share: float) -> float:
    now = time.monotonic()
    return now + (until - now) * share
