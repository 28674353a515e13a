"""Lines that an output made a bench print, with no comparison to tell a log from a failure."""

from collections.abc import Iterator

from paircoder_rtl.sim.judging import DECLARE
from paircoder_rtl.sim.judging.runs import Runs, say
from paircoder_rtl.testkit.trace import Case


def unexplained(runs: Runs) -> Iterator[Case]:
    """What an output made the bench do, where no comparison says whether that is good."""
    if runs.bench.fail_lines:
        return
    for number, decision in runs.map.decisions.items():
        counts = runs.run.counts(number)
        if decision.is_guard or any(any(runs.run.counts(n)) for n in decision.comparisons):
            continue
        for side in (0, 1):
            taken, other = decision.sides[side], decision.sides[1 - side]
            if counts[side] and (problem := _problem(runs, number, side)):
                yield runs.at(
                    decision, f"{problem}, which may or may not be a failure. {DECLARE}", "test-broken"
                )
            is_silent = counts[side] == counts.known == 1 and decision.is_bare and not taken.speaks
            if is_silent and say("pass", other.texts) and not say("fail", other.texts):
                yield runs.at(decision, f"it did not print this pass. {DECLARE}", "test-broken")


def _problem(runs: Runs, number: int, side: int) -> str:
    decision, counts = runs.map.decisions[number], runs.run.counts(number)
    taken, other = decision.sides[side], decision.sides[1 - side]
    if say("pass", taken.texts) or other.alarms or say("fail", other.texts):
        return ""
    if taken.counts and not runs.failure_counts().isdisjoint(taken.counts):
        return f"{', '.join(decision.outputs)} made it count as it does for a mismatch"
    here = [n for n in runs.run.ran if runs.map.reports[n].branch == (number, bool(side))]
    line = next((line for line in runs.run.lines if set(line.reports) & set(here)), None)
    if line is None or any(map(runs.vanishes, here)):
        return ""
    logs = decision.is_positive_flag and side and any(runs.map.reports[n].shows_output for n in here)
    checked = decision.on_data and runs.covered.issuperset(decision.outputs)
    is_event = logs or checked or (not decision.is_rule and (counts[1 - side] or not decision.is_bare))
    if any(map(runs.grows, here)) or not is_event:
        said = f'{", ".join(decision.outputs)} made it print "{line.text.strip()}"'
        return "" if runs.is_the_better_side(runs.map.reports[here[0]]) else said
    return ""
