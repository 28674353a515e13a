"""Whether a bench got to the end of its checks."""

from collections.abc import Iterator

from paircoder_rtl.design.bench.model import WRONG
from paircoder_rtl.sim.judging.runs import Place, Runs, say, words_of
from paircoder_rtl.sim.judging.strength import could_fail
from paircoder_rtl.testkit.trace import Case


def early_ending(runs: Runs) -> Iterator[Case]:
    """Whether the simulation ended with checks still to come."""
    ran, reports = runs.run.ran, runs.map.reports
    ends = [number for number in ran if reports[number].kind in ("finish", "stop")][:1]
    enders = {process for number in ends for process in reports[number].processes}
    ender_checks = any(runs.map.processes[process].checks for process in enders)
    passes = [n for n, each in reports.items() if each.last and say("pass", each.texts)]
    pending: list[Place] = [] if any(ran[n] for n in passes) else [reports[n] for n in passes[-1:]]
    for number in (number for number in ran if reports[number].kind == "start"):
        # A process's end has the number after its start's.
        process = runs.map.processes[which := reports[number].processes[0]]
        if ran[number + 1] >= ran[number] or which in enders:
            continue
        pending += [
            decision
            for n, decision in runs.map.decisions.items()
            if which in decision.processes and not decision.is_nested and not any(runs.run.counts(n))
        ]
        is_alarm = not process.checks and say("fail", process.texts)
        must_end = (process.compares and not process.is_branch) or not ender_checks
        if process.waits and must_end and not is_alarm:
            pending.append(reports[number])
    for stop in (number for number in ends if reports[number].kind == "stop"):
        said_pass = any(words_of(line.text).verdict == "pass" for line in runs.run.lines)
        if reports[stop].steered and (pending or not (said_pass or runs.vanishes(stop) or could_fail(runs))):
            yield runs.at(
                reports[stop], "the bench ended with $stop before its pass", time=runs.run.times[stop]
            )
    for place in pending:
        message = "the simulation ended before this was done. The bench may be waiting for the design."
        yield runs.at(place, message, "test-broken")
    compared = {
        name for n, each in runs.map.comparisons.items() if any(runs.run.counts(n)) for name in each.outputs
    }
    for number, each in runs.map.comparisons.items():
        if (
            each.counted
            and each.expects == "value"
            and compared.isdisjoint(each.outputs)
            and _is_held_back(runs, number)
        ):
            message = f"this check of {', '.join(each.outputs)} never ran: the design did not get that far."
            yield runs.at(each, message, "checks-nothing")


def _is_held_back(runs: Runs, comparison: int) -> bool:
    """Whether the design, and no setting of the bench's, kept it from running."""
    above = [(n, each) for n, each in runs.map.decisions.items() if comparison in each.comparisons]
    held = any(each.is_nested or any(runs.run.counts(n)) for n, each in above)
    # One that runs only after a mismatch is part of the report.
    return held and not any(runs.forced(WRONG, runs.trusted).counts(comparison))
