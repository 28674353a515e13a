"""Which candidate has the best evidence."""

from collections.abc import Sequence

from paircoder_rtl.pair.record import Attempt
from paircoder_rtl.verdict import Verdict


def best(attempts: Sequence[Attempt]) -> Attempt:
    """On equal evidence the earlier candidate stays."""
    return max(attempts, key=_evidence)


def best_as_published(attempts: Sequence[Attempt]) -> Attempt:
    """The paper's rule: the accepted one, else verified first, then score, then the most recent."""

    def quality(attempt: Attempt) -> tuple[bool, bool, float]:
        verdict = attempt.verdict or Verdict(status="inconclusive")
        return attempt.accepted, verdict.status == "pass", verdict.score or 0.0

    return max(reversed(attempts), key=quality)


def tests_passed(verdict: Verdict) -> int:
    """Tests of an inconclusive stage count for nothing: a design gains no rank by crashing its test."""
    judged = [stage.metrics for stage in verdict.stages if stage.status in ("pass", "fail")]
    return max((int(m.get("tests", 0)) - int(m.get("failed", 0)) for m in judged), default=0)


def _evidence(attempt: Attempt) -> tuple[float, ...]:
    verdict = attempt.verdict
    if verdict is None:
        return (-1,)
    if verdict.status == "pass":
        return 1, verdict.score or 0.0, attempt.accepted
    stages_passed = sum(stage.status == "pass" for stage in verdict.stages)
    return 0, tests_passed(verdict), stages_passed, verdict.score or 0.0
