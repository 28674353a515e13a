"""Comparisons that did not match, and those that an X slipped through."""

from collections.abc import Iterator

from paircoder_rtl.design.bench.model import RIGHT, STRICT
from paircoder_rtl.sim.judging import DECLARE
from paircoder_rtl.sim.judging.runs import Place, Runs, say
from paircoder_rtl.testkit.trace import Case

_MOST_TRIED_ALONE, _MOST_TRIED_ALONE_IF_LONG = 32, 3
_UNKNOWN_BEFORE_RESET = 2


def mismatches(runs: Runs) -> Iterator[Case]:
    suspects = {
        number: each
        for number, each in runs.map.comparisons.items()
        if (runs.run.counts(number).false or runs.run.counts(number).unknown or not each.counted)
        and not runs.only_observes(number, runs.covered)
    }
    if runs.run.says_the_same(runs.forced(RIGHT, suspects)):
        return
    possible = [
        n for n, each in suspects.items() if not each.mismatch.speaks or say("pass", each.mismatch.texts)
    ]
    possible.sort(key=lambda n: (suspects[n].asks_mismatch, bool(runs.run.counts(n).true)))
    most = _MOST_TRIED_ALONE_IF_LONG if runs.run.is_long else _MOST_TRIED_ALONE
    runs.negative = {n for n in possible[:most] if runs.fails_where_this_did_not(runs.forced(RIGHT, [n]))}
    left = {number: each for number, each in suspects.items() if number not in runs.negative}
    right = runs.forced(RIGHT, left)
    if runs.run.says_the_same(right):
        return
    number = min(left, key=lambda n: (left[n].expects != "value", runs.run.mismatch_times.get(n, 1 << 64)))
    first, counts = left[number], runs.run.counts(number)
    line = next((line for line in runs.run.lines if runs.run.lines[line] > right.lines[line]), None)
    said = f'"{line.text.strip()}"' if line else "less than it does when they match"
    message = f"{', '.join(first.outputs)} is not what the bench expects here, and it printed {said}"
    # A constant may be one that the design must not show, or a state that is only logged.
    is_sure = first.expects == "value" and (first.asks_mismatch or first.mismatch.speaks or not first.polls)
    if first.expects == "constant" and first.asks_mismatch and not counts.true:
        is_sure = not runs.verdict_held()
    gains = [line.text for line in right.lines if line not in runs.run.lines]
    is_sure |= say("pass", gains) and not counts.true
    if is_sure and (counts.true or first.asks_mismatch or first.mismatch.speaks or say("pass", gains)):
        yield runs.at(first, message, time=runs.run.mismatch_times.get(number, 0))
    else:
        yield runs.at(first, f"{message}, which may or may not be a failure. {DECLARE}", "test-broken")


def unknowns(runs: Runs) -> Iterator[Case]:
    """`if (q != 0)` is not taken when q is X, so it lets the worst of values through."""
    slipped = []
    for number, each in runs.map.comparisons.items():
        counts = runs.run.counts(number)
        before_reset = each.polls and counts.known and counts.first_unknown <= _UNKNOWN_BEFORE_RESET
        if counts.later_unknown or (counts.first_unknown and not before_reset):
            slipped.append(number)
    places: list[Place] = [runs.map.comparisons[n] for n in slipped if n in runs.negative]
    if not runs.run.says_the_same(runs.forced(STRICT, slipped)):
        places += [runs.map.comparisons[number] for number in slipped]
    for number, decision in runs.map.decisions.items():
        counts, then = runs.run.counts(number), decision.sides[1]
        reports = (
            then.alarms or say("fail", then.texts) or set(then.counts) & runs.failure_counts(counts.unknown)
        )
        judges = reports and not decision.comparisons and not decision.is_guard
        if judges and (
            counts.later_unknown or counts.first_unknown > _UNKNOWN_BEFORE_RESET * bool(counts.known)
        ):
            places.append(decision)
    for place in places:
        message = (
            f"{', '.join(place.outputs)} was X or Z here, which this condition lets through unchecked. "
            "Compare with !== or ===."
        )
        yield runs.at(place, message, "unknown-unchecked")
