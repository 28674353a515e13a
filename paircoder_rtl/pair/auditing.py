"""A test for an artifact that exists. No seat drives: a failure that stands is reported, not mended."""

from paircoder_rtl.pair import roles, tester
from paircoder_rtl.pair.conclusion import conclude
from paircoder_rtl.pair.disputes import Next, settle
from paircoder_rtl.pair.domain import Test
from paircoder_rtl.pair.judge import accusations, is_beyond_dispute
from paircoder_rtl.pair.questions import put_question
from paircoder_rtl.pair.record import Attempt, Question, Review
from paircoder_rtl.pair.run import carry_out
from paircoder_rtl.pair.state import Run
from paircoder_rtl.verdict import Verdict, clip

_STANDS = "the failure stands"
_DOUBT = Review(
    culprit="test",
    text="FAULT: The design does otherwise than the test expects, and either may be wrong. Check the test's "
    "model and timing against the spec. Never change an expectation only to suit the design.",
)


def audit(run: Run) -> None:
    """Write and strengthen the test for `run.start.draft`, and conclude the run."""
    assert run.start.draft
    given = run.add_attempt("given", run.start.draft)
    given.accepted = True
    reason, outage = carry_out(run, lambda run: _examine(run, given))
    # A limit may end the run before a failure has had its hearing. That must not convict the design.
    heard = bool(run.record.history and run.round.outcome == _STANDS) or bool(run.record.questions)
    conclude(run, reason, outage or (bool(accusations(run.verify(given), run.test)) and not heard))


def _examine(run: Run, given: Attempt) -> str:
    while accusations(verdict := tester.examine(run, given), run.test):
        if is_beyond_dispute(verdict, run.test):
            return "the test fails, and is not disputed until the design passes the other checks"
        if not run.rounds_left:
            return f"the test still fails at the limit of {run.settings.rounds} round(s)"
        run.open_round()
        run.log_round(given, verdict)
        accuser, step = run.test, settle(run, given, _DOUBT)
        if step is Next.RETEST and run.round.dispute is None:
            assert accuser
            step = _confirm_amendment(run, given, accuser, verdict)
        if step is Next.REVISE:
            run.round.outcome = _STANDS
            return "the test found a bug: an independent design from the spec passes where this one fails"
        if step is not Next.RETEST:
            return "only the spec's author can say whether the design or the test is right"
        run.round.outcome = "the test was amended"
    if run.test is None or verdict.status == "inconclusive":
        return "no test ran to a verdict"
    return "the design passes the test" if verdict.status == "pass" else "the design fails the tools' checks"


def _confirm_amendment(run: Run, given: Attempt, before: Test, failed: Verdict) -> Next:
    """An author who gives way too soon would make a bug the expected value, so the witness is heard."""
    witness = roles.witness(run, given)
    if witness is None or run.test is None or accusations(run.judge.verify(witness, [before]), before):
        return Next.RETEST
    if not accusations(run.judge.verify(witness, [run.test]), run.test):
        return Next.RETEST
    failure = clip(accusations(failed, before)[0].message, 300)
    question = Question(
        question="The test's author gave way to your design, but an independent design from the spec passes "
        f"only the earlier test. Is your design right here? {failure}"
    )
    tester.adopt(run, before, "amended", "An independent design passes only the earlier test.")
    if not put_question(run, question):
        return Next.UNSETTLED
    ground = f"The spec's author was asked: {question.question}\nAnswer: {question.answer}"
    if tester.amend(run, given, ground) is not None:
        return Next.REVISE
    run.witness = None
    return Next.RETEST
