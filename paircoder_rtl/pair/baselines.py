"""The methods that the pair loop is compared with. All start from the same first request."""

from paircoder_rtl.pair import roles, tester
from paircoder_rtl.pair.conclusion import save
from paircoder_rtl.pair.judge import is_beyond_the_seats
from paircoder_rtl.pair.loop import NO_TOOLS, OUT_OF_ROUNDS
from paircoder_rtl.pair.state import Run


def one_call(run: Run) -> str:
    roles.first_attempt(run)
    return "one call was made, and nothing was checked"


def paper(run: Run) -> str:
    """The published loop: the Navigator tests with the draft in view, and its word ends the run."""
    attempt = roles.first_attempt(run)
    while run.rounds_left:
        save(run)
        run.open_round()
        tester.ensure_test(run, attempt)
        verdict = run.verify(attempt)
        run.log_round(attempt, verdict)
        if is_beyond_the_seats(verdict):
            return NO_TOOLS
        review = roles.review(run, attempt, verdict)
        if review.accepted:
            attempt.accepted = True
            return "the Navigator accepted the design"
        if run.rounds_left:
            run.switch_if_due(blamed_design=True)
            attempt = roles.revise(run, attempt, review)
    return OUT_OF_ROUNDS


def self_refine(run: Run) -> str:
    """One seat reviews its own work with the tools' evidence, and revises it."""
    run.navigator = run.driver
    attempt = roles.first_attempt(run)
    while run.rounds_left:
        save(run)
        run.open_round()
        verdict = run.verify(attempt)
        run.log_round(attempt, verdict)
        if is_beyond_the_seats(verdict):
            return NO_TOOLS
        if not run.rounds_left:
            break
        review = roles.review(run, attempt, verdict)
        if review.accepted and verdict.status == "pass":
            attempt.accepted = True
            return "the seat accepted its own design"
        attempt = roles.revise(run, attempt, review)
    return OUT_OF_ROUNDS
