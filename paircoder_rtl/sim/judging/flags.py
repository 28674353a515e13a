"""Lines that an output made a bench print, with no comparison to tell a log from a failure."""

from collections.abc import Iterator

from paircoder_rtl.design.bench.model import Report
from paircoder_rtl.sim.judging import DECLARE
from paircoder_rtl.sim.judging.runs import Runs, say
from paircoder_rtl.sim.printed import is_neutral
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
    expected, seen = _expected_levels(runs), set[int]()
    for line in runs.run.lines:
        for number in sorted(set(line.reports) - seen):
            seen.add(number)
            report = runs.map.reports[number]
            if report.flags and not say("pass", [line.text]) and not _is_log(runs, number, expected):
                said = f'{", ".join(name for name, _ in report.flags)} made it print "{line.text.strip()}"'
                yield runs.at(report, f"{said}, which may or may not be a failure. {DECLARE}", "test-broken")


def _expected_levels(runs: Runs) -> set[tuple[str, bool]]:
    """Those that a check asked of an output. That a flag is 0 after reset does not excuse a 1."""
    found = {
        (output, level)
        for each in runs.trusted.values()
        for output in runs.covered.intersection(each.outputs)
        for level in (False, True)
        if each.level in (None, level)
    }
    for number, decision in runs.map.decisions.items():
        counts = runs.run.counts(number)
        if counts.known and not (counts.false and counts.true) and not decision.is_guard:
            side = bool(counts.true)
            taken, other = decision.sides[side], decision.sides[not side]
            is_check = other.alarms or say("fail", other.texts)
            if is_check or ((other.speaks or other.counts) and not taken.speaks):
                found |= {(output, level == side) for output, level in decision.flags}
    return found


def _is_log(runs: Runs, number: int, expected: set[tuple[str, bool]]) -> bool:
    """Forcing a flag shows only that the line follows it. The rest of the bench must show that it may."""
    report = runs.map.reports[number]
    handshakes = runs.map.handshakes if report.polls or report.shows_output else []
    if report.shows_tally or expected.union(handshakes).issuperset(report.flags):
        return True
    if _is_praise(runs, report):
        return True
    follows = report.polls or all(level for _, level in report.flags)
    if follows and is_neutral(" ".join(report.texts), report.shown):
        return True
    # A bench that counts its failures into a verdict would have counted this one.
    passes = say("pass", (line.text for line in runs.run.lines))
    if follows and report.shown and passes and runs.verdict_held():
        return True
    return runs.vanishes(number) or runs.is_the_better_side(report)


def _is_praise(runs: Runs, report: Report) -> bool:
    if not report.branch:
        return not report.conditional and any(
            say("pass", runs.map.processes[n].texts) for n in report.processes
        )
    sides = runs.map.decisions[report.branch[0]].sides
    taken, other = sides[report.branch[1]], sides[not report.branch[1]]
    return say("pass", taken.texts) or other.alarms or say("fail", other.texts)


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
