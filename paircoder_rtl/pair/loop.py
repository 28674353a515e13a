"""The pair loop. Given the same replies and verdicts it takes the same path, which is how a run resumes."""

from paircoder_rtl.pair import guidance, roles, tester, update
from paircoder_rtl.pair.conclusion import save
from paircoder_rtl.pair.disputes import Next, settle
from paircoder_rtl.pair.judge import is_beyond_dispute, is_beyond_the_seats
from paircoder_rtl.pair.ranking import best
from paircoder_rtl.pair.state import Run

ACCEPTED = "the Navigator accepted a design that the tools pass"
OUT_OF_ROUNDS = "the rounds ran out"
NO_TOOLS = "a check could not be made, and no seat can change that"


def pair(run: Run) -> str:
    """Returns why the run ended."""
    guidance.take(run, may_stop=False)
    attempt = roles.first_attempt(run)
    guidance.take(run)
    while run.rounds_left:
        save(run)
        run.open_round()
        update.amend_test(run, attempt)
        verdict = tester.examine(run, attempt)
        run.log_round(attempt, verdict)
        save(run)
        if is_beyond_the_seats(verdict):
            return NO_TOOLS
        if not run.rounds_left and is_beyond_dispute(verdict, run.test) and not guidance.take(run):
            break

        review = roles.review(run, attempt, verdict)
        if guidance.take(run) and verdict.status == "pass":
            attempt = roles.revise(run, attempt, review)
            continue
        if review.accepted and verdict.status == "pass":
            attempt.accepted = True
            run.round.outcome = "accepted"
            return ACCEPTED

        match settle(run, attempt, review):
            case Next.STANDS:
                run.round.outcome = "no fault was shown"
                return "no fault could be shown in the design"
            case Next.UNSETTLED:
                run.round.outcome = "a question is open"
                return "the spec leaves a question open"
            case Next.RETEST:
                run.round.outcome = "the test was reconsidered"
                leader = best(run.record.attempts)
                attempt = leader if run.verify(leader).status == "pass" else attempt
            case Next.REVISE if run.rounds_left:
                run.switch_if_due(blamed_design=review.culprit == "design")
                attempt = roles.revise(run, attempt, review)
    return OUT_OF_ROUNDS
