"""Design, test or spec? What follows from a review that does not end the run."""

from enum import Enum, auto

from paircoder_rtl.pair import roles, tester
from paircoder_rtl.pair.domain import Test
from paircoder_rtl.pair.judge import accusations, errors, is_beyond_dispute
from paircoder_rtl.pair.questions import put_question
from paircoder_rtl.pair.ranking import tests_passed
from paircoder_rtl.pair.record import Attempt, Culprit, Dispute, Question, Review
from paircoder_rtl.pair.replies import labelled, read_quotes, ruling_of
from paircoder_rtl.pair.seats import TESTER
from paircoder_rtl.pair.state import Run
from paircoder_rtl.verdict import Verdict, clip

_TRACE_KEPT = 3000


class Next(Enum):
    REVISE = auto()
    """The design is at fault."""
    RETEST = auto()
    """The test or the spec has changed."""
    STANDS = auto()
    """Nothing could be shown against the design."""
    UNSETTLED = auto()
    """Only the user can say."""


def settle(run: Run, attempt: Attempt, review: Review) -> Next:
    verdict = run.verify(attempt)
    if review.culprit == "spec" and review.quotes and not is_beyond_dispute(verdict, run.test):
        return _contradiction(run, attempt, review)
    if verdict.status == "pass":
        if review.culprit is None:
            run.note("The Navigator gave no review with a ground, so the tools alone judged the result.")
            run.stands_unaccepted = True
            return Next.STANDS
        if not roles.must_be_shown(run, verdict):
            return Next.REVISE
        if not _shown(run, attempt, review):
            return Next.STANDS
        review = review.model_copy(update={"culprit": "design"})
        verdict = run.verify(attempt)
    if verdict.status == "inconclusive":
        # A test could not run. That is held against the design only if the review finds the cause there.
        return Next.REVISE if review.culprit == "design" else Next.STANDS
    if run.test is None or is_beyond_dispute(verdict, run.test):
        return Next.REVISE
    return _failing_test(run, attempt, review, run.test)


def _shown(run: Run, attempt: Attempt, review: Review) -> bool:
    """A fault found by reading counts once a new test case fails on it."""
    trial = tester.show(run, attempt, review)
    if trial and accusations(run.try_test(attempt, trial), trial):
        tester.adopt(run, trial, "extended", review.text)
        return True
    result = "a new test case for it passes" if trial else "no test case came back for it"
    run.note(f"The Navigator suspected a fault, but {result}: {_gist(review.text)}")
    run.stands_unaccepted = True
    return False


def _failing_test(run: Run, attempt: Attempt, review: Review, test: Test) -> Next:
    if review.culprit == "test":
        objector, objection = TESTER, tester.amend(run, attempt, ruling_of(review.text))
        if objection is None:
            return Next.RETEST
    else:
        objector, objection = run.driver, roles.objection(run, attempt, review)
        if objection is None:
            return Next.REVISE
    run.tell("dispute", f"{objector} objects: {_gist(objection)}")

    ruling, finding, trace = _hear_witness(run, attempt, test)
    if ruling is None:
        ruling = "spec" if review.culprit == "test" else "design"
    dispute = Dispute(objection=objection, objector=objector, witness=finding, trace=trace, ruling=ruling)
    run.round.dispute = dispute
    run.tell("dispute", finding)
    if ruling == "design":
        return Next.REVISE
    said = ruling_of(review.text)
    for_design, for_test = (said, objection) if objector == TESTER else (objection, said)
    if ruling == "test":
        if tester.amend(run, attempt, f"{for_design}\n\n{finding}") is None:
            run.assume([f"Two independent designs outvoted the first test: {_said(for_design)}"])
            return Next.RETEST
        dispute.ruling = "spec"
    question = Question(
        question=f"Which is meant? For the design: {_gist(for_design)} For the test: {_gist(for_test)}",
        quotes=read_quotes(f"{for_design}\n{for_test}", run.spec),
        trace=trace or _trace(run.verify(attempt)),
    )
    return _ask(run, attempt, question)


def _hear_witness(run: Run, attempt: Attempt, test: Test) -> tuple[Culprit | None, str, str]:
    """Whom an independent design speaks against, why, and the trace where it differs from the candidate."""
    witness = roles.witness(run, attempt)
    if witness is None:
        return None, "There is no independent design to compare with.", ""
    own = run.judge.verify(witness, [test])
    comparison = run.judge.compare(attempt.candidate, witness, test)
    trace = _trace(comparison) if comparison.status == "fail" else ""
    failures = [finding.message for finding in accusations(own, test)]
    if own.status == "pass" or (tests_passed(own) and all(e.test != test.name for e in errors(own))):
        return "design", "An independent design from the spec passes the test.", trace
    if not failures:
        return None, "The independent design could not be tested.", ""
    alike = failures == [finding.message for finding in accusations(run.verify(attempt), test)]
    if alike or comparison.status == "pass":
        return "test", "An independent design from the spec fails the test in the same way.", ""
    return "spec", "An independent design from the spec agrees with neither the design nor the test.", trace


def _contradiction(run: Run, attempt: Attempt, review: Review) -> Next:
    verdict = run.verify(attempt)
    if verdict.status == "pass" and run.test and (other_reading := tester.show(run, attempt, review)):
        # Design and test took the same side, so only a case for the other side shows the difference.
        verdict = run.try_test(attempt, other_reading)
    question = Question(
        question=review.question or _gist(review.text),
        quotes=review.quotes,
        trace=_trace(verdict) if verdict.status == "fail" else "",
    )
    return _ask(run, attempt, question)


def _ask(run: Run, attempt: Attempt, question: Question) -> Next:
    if not put_question(run, question):
        return Next.UNSETTLED
    run.witness = None
    if run.test:
        tester.amend(
            run, attempt, f"The spec's author was asked: {question.question}\nAnswer: {question.answer}"
        )
    return Next.RETEST


def _trace(verdict: Verdict) -> str:
    """The first failure and the cycles that lead up to it."""
    stage = next((stage for stage in verdict.stages if stage.status == "fail"), None)
    if stage is None:
        return ""
    return clip(stage.evidence or "\n".join(error.message for error in stage.errors[:1]), _TRACE_KEPT)


def _gist(text: str) -> str:
    return clip(_said(text), 500)


def _said(text: str) -> str:
    return " ".join((" ".join(labelled(text, "FAULT") + labelled(text, "OBJECTION")) or text).split())
