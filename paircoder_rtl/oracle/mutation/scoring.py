"""Change the design in many small ways, and count how many of them the tests notice."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence

from paircoder_rtl.formal.counterexample import Counterexample
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.oracle.mutation import proofs, runs
from paircoder_rtl.oracle.mutation.mutants import Mutant, choose
from paircoder_rtl.oracle.mutation.original import Original, originals
from paircoder_rtl.oracle.mutation.survivors import Survivor, evidence, survivor
from paircoder_rtl.testkit.trials import Outcome
from paircoder_rtl.toolchain import progress
from paircoder_rtl.verdict import Finding, Metric, StageResult

_NAME = "mutate"
_PROOF_SECONDS = 8
_PROOF_SECONDS_PER_MUTANT = 0.04


def score_tests(job: Job) -> StageResult:
    found, left_out = originals(job)
    gaps = [f"the strength of {name}: it does not use {job.top} at one set of values" for name in left_out]
    if not found:
        reason = "no test can judge mutants" if job.runs else "there is no test to judge"
        return StageResult.skipped(_NAME, reason, *(gaps or [f"mutants: {reason}"]))
    mutants = choose([original.sites for original in found], job.checks.mutants, job.checks.seed)
    outcomes: dict[Mutant, Outcome] = dict.fromkeys(mutants, "survived")
    # Shortest first: few mutants then reach the runs and proofs at the real time constants.
    found.sort(key=lambda original: sum(case.end - case.start for run in original.runs for case in run.cases))
    for original in found:
        for test in original.runs:
            alive = [
                mutant for mutant in mutants if outcomes[mutant] != "killed" and mutant in original.sites
            ]
            try:
                judged = runs.judge(job, original, test, alive) if alive else {}
            except runs.UnmutatedError as error:
                return _unjudged(test.staged.name, error)
            outcomes |= {mutant: runs.strongest(outcomes[mutant], new) for mutant, new in judged.items()}
    began = time.monotonic()
    survivors = _survivors(job, found, [mutant for mutant in mutants if outcomes[mutant] == "survived"])
    result = _result(job, Counter(outcomes.values()), survivors)
    result.metrics["proof_seconds"] = round(time.monotonic() - began, 3)
    result.not_checked += gaps
    return result


def _survivors(job: Job, found: Sequence[Original], mutants: Sequence[Mutant]) -> list[Survivor]:
    """A mutant is set aside only if it is proven equivalent at every set of values at which it exists."""
    budget = max(_PROOF_SECONDS, _PROOF_SECONDS_PER_MUTANT * job.checks.mutants) * len(found)
    until = time.monotonic() + min(budget, job.checks.timeout)
    left: dict[Mutant, Survivor] = {}
    for number, original in enumerate(found):
        asked = [mutant for mutant in mutants if mutant in original.sites and mutant not in left]
        seconds = (until - time.monotonic()) / (len(found) - number)
        fates: dict[Mutant, proofs.Fate] = {}
        if asked and seconds > 0:
            with progress.working(f"examining {len(asked)} survivors", limit=until - time.monotonic()):
                fates = proofs.examine(original.sites, asked, job.folder("proofs"), seconds)
        for mutant in asked:
            if (fate := fates.get(mutant)) != "equivalent":
                left[mutant] = survivor(
                    job, original, mutant, fate if isinstance(fate, Counterexample) else None
                )
    return sorted(left.values(), key=lambda each: (each.file, each.line))


def _result(job: Job, counts: Mapping[Outcome, int], survivors: list[Survivor]) -> StageResult:
    killed, judged = counts["killed"], counts["killed"] + len(survivors)
    apart = {
        "equivalent": counts["survived"] - len(survivors),
        "crashed": counts["crashed"],
        "timed_out": counts["timed_out"],
    }
    metrics: dict[str, Metric] = {"killed": killed, "survived": len(survivors), **apart}
    summary = f"killed {killed} of {judged} mutants"
    if judged:
        metrics["kill_rate"] = killed / judged
        summary += f" ({100 * killed // judged}%)"
    summary += "".join(f", {count} {name.replace('_', ' ')}" for name, count in apart.items() if count)
    notes = [
        Finding(
            rule="mutant-survived",
            severity="note",
            blame="test",
            message=it.change,
            file=it.file,
            line=it.line,
        )
        for it in survivors
    ]
    return StageResult.judged(
        _NAME,
        [*_weakness(job, killed, judged, apart["crashed"] + apart["timed_out"]), *notes],
        summary=summary,
        metrics=metrics,
        evidence=evidence(survivors),
        details={"survivors": [each.model_dump() for each in survivors]},
    )


def _weakness(job: Job, killed: int, judged: int, unjudged: int) -> list[Finding]:
    test = next((each for each in job.tests if each.test.generated), job.tests[0])
    least = job.checks.min_kill or 0
    if not judged and not unjudged:
        return [
            Finding(rule="no-mutants", blame="tool", message="no mutant changes an output. Raise --mutants.")
        ]
    if not killed:
        message = (
            "no check in the test failed on any mutant, so it cannot tell a right design from a wrong one."
        )
        return [
            test.finding(
                "weak-test", message + " A crash or an endless wait is not a check." * bool(unjudged)
            )
        ]
    if killed / judged < least:
        return [
            test.finding(
                "weak-test", f"the test kills {killed} of {judged} mutants, short of {least * 100:g}%."
            )
        ]
    return []


def _unjudged(test: str, error: Exception) -> StageResult:
    message = f"{test} does not pass on the unmutated netlist, so mutants would say nothing about it: {error}"
    return StageResult.judged(
        _NAME,
        [Finding(rule="unmutated-netlist", blame="tool", message=message, test=test)],
        summary="the unmutated netlist did not pass",
        not_checked=["the strength of the test"],
    )
