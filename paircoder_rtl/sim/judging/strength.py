"""Whether a pass means anything: could the bench have said something else?"""

from collections.abc import Collection

from paircoder_rtl.design.bench.model import Report
from paircoder_rtl.sim.judging import DECLARE
from paircoder_rtl.sim.judging.runs import Runs, say, words_of
from paircoder_rtl.sim.printed import holds
from paircoder_rtl.testkit.trace import Case


def could_fail(runs: Runs) -> bool:
    if runs.map.has_property or runs.negative:
        return True
    ran = {n: each for n, each in runs.map.decisions.items() if runs.run.counts(n).known}
    # A long run is spared its corrupted twin if the bench's own words tell what that would show.
    trusted = runs.run.is_long or not runs.trusted
    judging = {
        n
        for n, each in ran.items()
        if each.on_data
        and not each.is_guard
        and (trusted or runs.trusted.keys().isdisjoint(each.comparisons))
    }
    if any(ran[number].sides[0].alarms for number in judging):
        return True
    for number, report in runs.map.reports.items():
        if judging.isdisjoint(report.decisions):
            continue
        fails = say("fail", report.texts) or holds(" ".join(report.texts), runs.bench.fail_lines)
        if runs.run.ran[number]:
            if (report.steered and say("pass", report.texts)) or (report.shows_tally and fails):
                return True
            if report.shows_output and say("pass", report.texts[1:]) and say("fail", report.texts[1:]):
                return True
        elif fails or report.kind in ("alarm", "stop") or _kept_quiet(runs, report, judging):
            return True
    before, after = runs.corrupted
    return not before.says_the_same(after) or _waited_for_a_pass(runs)


def _kept_quiet(runs: Runs, report: Report, judging: Collection[int]) -> bool:
    """`if (!full) $display(...)`, never printed. Had it been, `_problem` would have stopped the pass."""
    if not report.branch or report.branch[0] not in judging or report.shows_output:
        return False
    decision = runs.map.decisions[report.branch[0]]
    is_check = decision.is_rule or (decision.is_bare and not decision.is_positive_flag)
    return is_check and not decision.comparisons and not decision.sides[not report.branch[1]].speaks


def _waited_for_a_pass(runs: Runs) -> bool:
    """A bench may check only that the design gets somewhere, unless it leaves values to the eye."""
    ran = [runs.map.reports[number] for number in runs.run.ran]
    passes = (report for report in ran if say("pass", report.texts))
    waited = any(runs.map.processes[n].waits for report in passes for n in report.processes)
    return waited and not runs.map.comparisons and not any(report.shows_output for report in ran)


def checks_nothing(runs: Runs) -> Case | None:
    claims = next((line for line in runs.run.lines if words_of(line.text).verdict == "pass"), None)
    if claims is None:
        return None
    message = f'it prints "{claims.text.strip()}", and no check that ran could have changed that. {DECLARE}'
    return runs.at_line(claims, message, "checks-nothing")
