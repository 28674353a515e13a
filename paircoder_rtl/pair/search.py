"""The search for a goal: the Navigator proposes, Drivers build, and only a measured gain is kept.

A goal is a score. What makes a candidate correct, and what it scores, is the domain's business.
"""

import contextvars
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.pair import guidance
from paircoder_rtl.pair.budget import BudgetSpentError
from paircoder_rtl.pair.conclusion import save
from paircoder_rtl.pair.domain import Candidate
from paircoder_rtl.pair.edits import apply_edits, read_edits
from paircoder_rtl.pair.judge import errors
from paircoder_rtl.pair.record import Attempt, Review, Standing, Trial
from paircoder_rtl.pair.replies import MalformedReplyError, labelled, split_reply
from paircoder_rtl.pair.seats import BUILDERS, UnusableReplyError
from paircoder_rtl.pair.state import Run
from paircoder_rtl.verdict import Verdict, clip

TARGET_MET = "the target is met"
OUT_OF_ROUNDS = "the rounds ran out"
OUT_OF_IDEAS = "the Navigator sees no more to gain"
NO_GAIN = "two rounds in a row gained nothing"
_BARREN_ROUNDS = 2
_RETURNS = 2
_REASON_KEPT = 600
_HEADING = re.compile(r"(?im)^[ \t*_`#>-]*(?:\d+[.)] )?[*_]*HYPOTHESIS(?: \d+)?[*_`]*:[*_]*")


class Goal(Protocol):
    @property
    def words(self) -> str:
        """What is sought and under which rules, for both seats."""

    def is_reached(self, standing: Standing) -> bool:
        """Whether the search may stop here."""

    def shown(self, files: Mapping[str, str]) -> dict[str, str]:
        """As much of the files as a seat needs."""

    def rewritten(self, files: Mapping[str, str], blocks: Sequence[str]) -> dict[str, str]:
        """The files with these blocks of code in their places. Raises MalformedReplyError."""

    def tidied(self, files: Mapping[str, str]) -> dict[str, str]:
        """With what a rewrite dropped for no reason, such as comments, put back."""

    def judge(self, candidate: Candidate, leader: Standing) -> Verdict:
        """Called from several threads at once."""

    def standing(self, verdict: Verdict) -> Standing | None:
        """None for a candidate that is refused."""


@dataclass(frozen=True)
class _Built:
    author: str
    candidate: Candidate
    verdict: Verdict
    trial: Trial


def search(run: Run, goal: Goal, width: int) -> str:
    """Improve on `run.leader`, with at most `width` hypotheses a round. Returns why the search ended."""
    barren, has_ideas = 0, True
    while not goal.is_reached(standing_of(run.leader)):
        if guidance.take(run):
            barren, has_ideas = 0, True
        if not has_ideas:
            return OUT_OF_IDEAS
        if barren == _BARREN_ROUNDS:
            return NO_GAIN
        if not run.rounds_left:
            return OUT_OF_ROUNDS
        before = run.leader
        has_ideas = _round(run, goal, width)
        barren = barren + 1 if run.leader is before else 0
    return TARGET_MET


def standing_of(attempt: Attempt | None) -> Standing:
    assert attempt
    assert attempt.trial
    assert attempt.trial.standing
    return attempt.trial.standing


def lineage(attempts: Sequence[Attempt], last: Attempt) -> list[Attempt]:
    """From the original to this attempt."""
    parent = last.trial.parent if last.trial else None
    return [*(lineage(attempts, attempts[parent - 1]) if parent else []), last]


def read_hypotheses(reply: str) -> list[str]:
    """A reply with no heading is taken as one hypothesis."""
    first, *headed = (part.strip() for part in _HEADING.split(reply))
    if not headed and labelled(reply, "DONE"):
        return []
    if not (found := [part for part in headed or [first] if part]):
        raise MalformedReplyError("Your reply is empty. Start each proposal with `HYPOTHESIS:`.")
    return found


def _round(run: Run, goal: Goal, width: int) -> bool:
    leader = run.leader
    assert leader
    assert leader.verdict
    run.record.rounds += 1
    run.tell("round", f"Round {run.record.rounds}: the best so far is {standing_of(leader).summary}")
    prompt = run.prompt(
        "strategist",
        "propose",
        "looking for a gain",
        **_situation(run, goal, leader),
        width=width,
        rounds_left=run.rounds_left,
        tried=[attempt.trial for attempt in run.record.attempts[1:]],
    )
    hypotheses = run.seats.ask(run.navigator, prompt, read_hypotheses)[:width]
    run.log_round(leader, leader.verdict)
    run.round.review = Review(text="\n\n".join(f"HYPOTHESIS: {text}" for text in hypotheses))
    for number, hypothesis in enumerate(hypotheses, 1):
        run.tell("review", f"{number}. {hypothesis}")

    built: list[list[_Built]] = [[] for _ in hypotheses]
    builds = [
        _started(partial(_build, run, goal, leader, seat, hypothesis, results.append))
        for seat, hypothesis, results in zip(BUILDERS, hypotheses, built, strict=False)
    ]
    # What has been paid for is judged and recorded before a spent budget or an outage ends the search.
    stops = [error for build in builds if (error := build.exception())]
    _record(run, leader, [result for results in built for result in results])
    for error in sorted(stops, key=lambda error: isinstance(error, BudgetSpentError | UnavailableError)):
        raise error
    return bool(hypotheses)


def _record(run: Run, leader: Attempt, built: Sequence[_Built]) -> None:
    """In the order of the hypotheses, whichever finished first, so that a resumed run goes the same way."""
    gains = []
    for result in built:
        attempt = run.add_attempt(result.author, result.candidate)
        attempt.verdict, attempt.trial = result.verdict, result.trial
        if (standing := result.trial.standing) and standing.beats(standing_of(leader)):
            gains.append(attempt)
            result.trial.reason = "a gain, but another of this round did better"
    run.round.outcome = "no gain"
    if gains:
        run.leader = max(gains, key=lambda attempt: (standing_of(attempt).meets, standing_of(attempt).score))
        assert run.leader.trial
        run.leader.trial.outcome, run.leader.trial.reason = "kept", ""
        run.round.attempt, run.round.verdict = run.leader.number, run.leader.verdict or run.round.verdict
        run.round.driver, run.round.outcome = run.leader.author, f"kept: {standing_of(run.leader).summary}"
    run.tell("test", f"Round {run.record.rounds}: {run.round.outcome}")
    save(run)


def _build(
    run: Run, goal: Goal, leader: Attempt, seat: str, hypothesis: str, keep: Callable[[_Built], None]
) -> None:
    """A candidate that is refused or falls short goes straight back to its Driver.

    The evidence needs no review, and a good rewrite is often held back by one path that nobody foresaw.
    """
    last: _Built | None = None
    measured: Standing | None = None
    for _ in range(1 + _RETURNS):
        try:
            built = _rewrite(run, goal, leader, seat, hypothesis, last)
        except UnusableReplyError as error:
            run.tell("note", str(error))
            return
        if (last := built) is None:
            return
        keep(last)
        standing = last.trial.standing
        run.tell("test", f"{seat}: {standing.summary if standing else f'refused: {last.trial.reason}'}")
        if standing:
            if standing.beats(standing_of(leader)) or (measured and standing.score <= measured.score):
                return
            measured = standing


def _rewrite(
    run: Run, goal: Goal, leader: Attempt, seat: str, hypothesis: str, last: _Built | None
) -> _Built | None:
    """One reply of a Driver, judged. None if it sees no way to better its last one."""
    before, change = (last.candidate, last.trial.change) if last else (leader.candidate, "")
    short_of = last.trial.standing if last else None
    fields = _situation(run, goal, leader)
    fields.update(
        before=fields["files"], files=goal.shown(before.files), hypothesis=hypothesis, change=change
    )
    if short_of:
        prompt = run.prompt("rewriter", "touch_up", "touching up its rewrite", **fields, own=short_of)
    else:
        activity = "mending its rewrite" if last else "building a hypothesis"
        prompt = run.prompt("rewriter", "rewrite", activity, **fields, refusal=last and last.verdict)

    def read(reply: str) -> tuple[Candidate, str] | None:
        if short_of and labelled(reply, "DONE") and not (read_edits(reply) or split_reply(reply)[1]):
            return None
        return _read_rewrite(run, goal, before, reply)

    if (answer := run.seats.ask(seat, prompt, read)) is None:
        return None
    candidate, account = answer
    run.tell_change(seat, before, candidate)
    verdict = run.judge.trial(candidate, leader.candidate, partial(goal.judge, leader=standing_of(leader)))
    standing, faults = goal.standing(verdict), errors(verdict)
    reason = "no better than the best so far, beyond chance" if standing else "; ".join(map(str, faults[:2]))
    trial = Trial(
        round=run.record.rounds,
        parent=leader.number,
        hypothesis=hypothesis,
        change=account or change,
        standing=standing,
        outcome="no gain" if standing else "refused",
        reason=clip(reason, _REASON_KEPT),
    )
    return _Built(seat, candidate, verdict, trial)


def _situation(run: Run, goal: Goal, leader: Attempt) -> dict[str, Any]:
    return {
        "goal": goal.words,
        "files": goal.shown(leader.candidate.files),
        "original": standing_of(run.record.attempts[0]),
        "standing": standing_of(leader),
    }


def _read_rewrite(run: Run, goal: Goal, before: Candidate, reply: str) -> tuple[Candidate, str]:
    if edits := read_edits(reply):
        files = apply_edits(before.files, edits)
    else:
        files = goal.rewritten(before.files, [block.text for block in split_reply(reply)[1]])
    files = goal.tidied(run.brief.craft.own(files)[0])
    if files == before.files:
        raise MalformedReplyError("That leaves the files as they are. Make the change.")
    latency = [f"Latency: {text}" for text in labelled(reply, "LATENCY")[-1:]]
    return Candidate(files=files), " ".join([*labelled(reply, "CHANGE"), *latency])


def _started(work: Callable[[], None]) -> Future[None]:
    """On a daemon thread, unlike a pool's, so that Ctrl-C does not wait for a model's reply."""
    future: Future[None] = Future()

    def run() -> None:
        try:
            work()
            future.set_result(None)
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=[run], daemon=True).start()
    return future
