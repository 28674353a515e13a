"""The order in which the signs of a failure count."""

from paircoder_rtl.sim.judging.comparisons import mismatches, unknowns
from paircoder_rtl.sim.judging.ending import early_ending
from paircoder_rtl.sim.judging.flags import unexplained
from paircoder_rtl.sim.judging.runs import Runs
from paircoder_rtl.sim.judging.strength import checks_nothing, could_fail
from paircoder_rtl.sim.judging.words import declared_case, failure_words
from paircoder_rtl.testkit.trace import Case


def judge(runs: Runs) -> Case | None:
    """None where the bench gave no verdict."""
    if any(runs.run.did_the_same(earlier.run) for earlier in runs.bench.passed):
        return Case(runs.name, "passed")
    declared = declared_case(runs)
    if declared and declared.outcome != "passed":
        return declared
    if declared and runs.bench.fail_lines:
        return next(unknowns(runs), declared)
    doubt = None
    for look in (failure_words, mismatches, unknowns, early_ending, unexplained):
        for found in look(runs) if not (declared and look == failure_words) else ():
            if found.outcome == "failed":
                return found
            doubt = doubt or found
    if declared:
        return next(unknowns(runs), declared)
    if doubt or not could_fail(runs):
        return doubt or checks_nothing(runs)
    runs.bench.passed[:] = runs.bench.passed or [runs]
    return Case(runs.name, "passed")


def judge_unfinished(runs: Runs) -> Case | None:
    """Of a run that was cut off, only a failure that it printed counts."""
    runs.force = lambda mode, probes: ""
    found = declared_case(runs) if runs.bench.fail_lines else next(failure_words(runs), None)
    return found if found and found.outcome == "failed" and found.rule != "no-pass" else None
