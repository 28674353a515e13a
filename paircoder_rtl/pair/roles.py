"""What the Driver and the Navigator are asked, and what is made of their replies."""

import difflib
import re
from pathlib import Path
from typing import Any

from paircoder_rtl.pair import assumptions, questions
from paircoder_rtl.pair.domain import Candidate, Test
from paircoder_rtl.pair.edits import holds_edit
from paircoder_rtl.pair.judge import accusations, errors, is_beyond_dispute
from paircoder_rtl.pair.record import Attempt, Question, Review
from paircoder_rtl.pair.replies import (
    ACCEPTANCE,
    MalformedReplyError,
    labelled,
    read_assumptions,
    read_quotes,
    read_review,
)
from paircoder_rtl.pair.seats import WITNESS, UnusableReplyError
from paircoder_rtl.pair.state import Run, Work
from paircoder_rtl.pair.work import read_work
from paircoder_rtl.verdict import Verdict

NO_QUOTE = (
    "No QUOTE line of yours is in the spec. Answer again, and copy the deciding sentence word for word."
)
_NO_DECISION = f"Answer again: either name a CULPRIT, or end with {ACCEPTANCE} alone on the last line."
_NO_OVERRULING = "The test fails, so you cannot accept. Answer again, with CULPRIT and QUOTE lines."


def first_attempt(run: Run) -> Attempt:
    given = run.start.draft
    if given and not run.start.change_first:
        questions.look_at_spec(run)
        return run.add_attempt("given", Candidate(files={**given.files, **run.start.companions}))
    work, asked = _write_first(run, questions.are_wanted(run))
    if questions.settle_first(run, asked) or work is None:
        work, _ = _write_first(run, may_ask=False)
    assert work
    return run.add_work(work)


def _write_first(run: Run, may_ask: bool) -> tuple[Work | None, list[Question]]:
    """A reply with questions need hold no code."""
    given, earlier = run.start.draft, run.start.earlier
    assumed = earlier.assumptions if earlier else ()

    def read(reply: str) -> tuple[Work | None, list[Question]]:
        asked = questions.read_questions(reply, run.spec) if may_ask else []
        try:
            return read_work(run, reply, given, assumed), asked
        except MalformedReplyError:
            if earlier and re.search(r"(?m)^\W*UNCHANGED\b", reply) and not holds_edit(reply):
                return Work(earlier.design, list(assumed), []), asked
            if asked:
                return None, asked
            raise

    asking = may_ask and run.settings.asking
    if given is None:
        prompt = run.prompt("driver", "draft", "writing the first draft", asking=asking)
    elif earlier:
        prompt = run.prompt(
            "driver", "update", "updating the design", files=given.files, asking=asking, assumed=assumed
        )
    else:
        prompt = run.prompt("driver", "change", "making the change", files=given.files)
    return run.seats.ask(run.driver, prompt, read)


def revise(run: Run, attempt: Attempt, review: Review | None) -> Attempt:
    verdict = run.verify(attempt)
    prompt = run.prompt(
        "driver",
        "revise",
        "revising",
        _pictures(verdict),
        **_situation(run, attempt, verdict),
        tests=[test for test in _failing_tests(run, verdict) if not test.generated],
        review=review if review and not review.accepted else None,
        own_review=run.round.navigator == run.driver,
        dispute=run.round.dispute,
        assumed=attempt.assumptions,
    )
    work = run.seats.ask(
        run.driver, prompt, lambda reply: read_work(run, reply, attempt.candidate, attempt.assumptions)
    )
    run.round.outcome = f"{run.driver} revised it"
    return run.add_work(work)


def review(run: Run, attempt: Attempt, verdict: Verdict) -> Review:
    full = run.settings.method == "full"
    disputable = full and bool(accusations(verdict, run.test)) and not is_beyond_dispute(verdict, run.test)
    must_quote = disputable or (full and must_be_shown(run, verdict))
    assumed = assumptions.in_review(run, attempt)

    def read(reply: str) -> Review:
        found = read_review(reply, run.spec)
        if found.accepted:
            if disputable:
                raise MalformedReplyError(_NO_OVERRULING)
            return found
        unclear = not found.text or (verdict.status == "pass" and ACCEPTANCE in reply)
        if found.culprit is None and (must_quote or unclear):
            raise MalformedReplyError(_NO_DECISION)
        if must_quote and not found.quotes:
            raise MalformedReplyError(NO_QUOTE)
        return found.model_copy(update={"culprit": found.culprit or "design"})

    prompt = run.prompt(
        "navigator",
        "review",
        "reviewing",
        _pictures(verdict),
        changes=_changes(run, attempt.candidate),
        **_situation(run, attempt, verdict),
        tests=_failing_tests(run, verdict),
        assumptions=assumed,
        disputable=disputable,
        must_quote=must_quote,
        all_clear=full and must_be_shown(run, verdict) and not _has_remarks(verdict),
    )
    try:
        result = run.seats.ask(run.navigator, prompt, read)
        assumptions.drop_outdated(run, attempt, assumed, result.text)
        # A reading that the test is to take holds only once the test has taken it.
        run.assume(read_assumptions(result.text) if result.culprit != "test" else [])
    except UnusableReplyError as error:
        # A review with no ground is kept for the record, but it blames nobody and accepts nothing.
        result = Review(text=error.reply.strip())
    run.round.review = result
    run.tell("review", result.text or "(the review is empty)")
    return result


def must_be_shown(run: Run, verdict: Verdict) -> bool:
    """Whether a fault found by reading needs a failing test. One seen in a picture does not."""
    return verdict.status == "pass" and run.test is not None and not _pictures(verdict)


def objection(run: Run, attempt: Attempt, review: Review) -> str | None:
    """The Driver's answer to a failing generated test: its grounded objection, or None if it yields."""
    verdict = run.verify(attempt)
    prompt = run.prompt(
        "driver",
        "defend",
        "answering the review",
        **_situation(run, attempt, verdict),
        tests=_failing_tests(run, verdict),
        review=review,
    )
    try:
        return run.seats.ask(run.driver, prompt, lambda reply: read_objection(reply, run.spec))
    except UnusableReplyError:
        return None


def read_objection(reply: str, spec: str) -> str | None:
    if not labelled(reply, "OBJECTION"):
        return None
    if not read_quotes(reply, spec):
        raise MalformedReplyError(NO_QUOTE)
    return reply.strip()


def witness(run: Run, attempt: Attempt) -> Candidate | None:
    """A design from a seat that has seen the spec and the interface, and nothing else of the run."""
    if run.witness is None and not run.start.editing:
        interface = run.judge.interface(attempt.candidate)
        prompt = run.prompt("driver", "witness", "drafting independently", interface=interface)
        try:
            run.witness = run.seats.ask(WITNESS, prompt, lambda reply: read_work(run, reply, None)).candidate
        except UnusableReplyError:
            return None
    return run.witness


def _situation(run: Run, attempt: Attempt, verdict: Verdict) -> dict[str, Any]:
    accused = run.settings.method == "full" and bool(accusations(verdict, run.test))
    return {
        "files": run.editable(attempt.candidate),
        "verdict": verdict,
        "test_in_doubt": accused and is_beyond_dispute(verdict, run.test),
    }


def _has_remarks(verdict: Verdict) -> bool:
    return any(stage.evidence for stage in verdict.stages) or any(
        finding.severity != "note" for finding in verdict.findings
    )


def _failing_tests(run: Run, verdict: Verdict) -> list[Test]:
    names = {error.test for error in errors(verdict)}
    return [test for test in (*run.start.tests, run.test) if test and test.name in names]


def _pictures(verdict: Verdict) -> list[Path]:
    return [attachment.path for attachment in verdict.attachments if attachment.kind == "image"]


def _changes(run: Run, candidate: Candidate) -> str:
    original = run.start.draft.files if (run.start.editing or run.start.earlier) and run.start.draft else {}
    return "\n".join(
        line
        for name, text in original.items()
        for line in difflib.unified_diff(
            text.split("\n"), candidate.files.get(name, "").split("\n"), name, name, n=1, lineterm=""
        )
    )
