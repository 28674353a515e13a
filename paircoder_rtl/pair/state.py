"""A run in progress: what the loop's parts share."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from paircoder_rtl.pair.budget import Budget
from paircoder_rtl.pair.changes import changes_between
from paircoder_rtl.pair.domain import Brief, Candidate, Test
from paircoder_rtl.pair.events import Event, Kind, Listener
from paircoder_rtl.pair.folder import RunFolder
from paircoder_rtl.pair.judge import Judge
from paircoder_rtl.pair.record import Attempt, Round, RunRecord
from paircoder_rtl.pair.seats import SEAT_A, SEAT_B, Prompt, Role, Seats
from paircoder_rtl.pair.settings import Ask, Settings, Start
from paircoder_rtl.pair.switching import parse_policy
from paircoder_rtl.verdict import Verdict


@dataclass(frozen=True)
class Work:
    """What a Driver's reply comes to."""

    candidate: Candidate
    assumptions: list[str]
    notes: list[str]


@dataclass
class Run:
    settings: Settings
    start: Start
    brief: Brief
    record: RunRecord
    folder: RunFolder
    judge: Judge
    seats: Seats
    budget: Budget
    listener: Listener
    ask: Ask | None

    driver: str = SEAT_A
    navigator: str = SEAT_B
    test: Test | None = None
    """The generated test."""
    assumptions: list[str] = field(default_factory=list)
    """Those of the reviews. A candidate's own stay with its attempt."""
    assumed_by: dict[str, list[str]] = field(default_factory=dict)
    """Those of each version of the test, by its text."""
    outdated: set[str] = field(default_factory=set)
    answers_used: list[str] = field(default_factory=list)
    disputes_answered: int = 0
    demands_heard: set[tuple[str, str]] = field(default_factory=set)
    witness: Candidate | None = None
    leader: Attempt | None = None
    """The best so far, in a search for a goal."""
    blamed: list[bool] = field(default_factory=list)
    """For each round, whether its review blamed the design."""
    stands_unaccepted: bool = False
    """A note says already why the result has no acceptance."""
    rounds_granted: int = 0
    """For guidance that came when none was left."""
    calls_saved: int = -1
    """Of the record that an earlier start left in the folder."""
    checkpoint: Callable[[], None] = lambda: None
    """Saves the run, from a step that is about to take long."""

    @property
    def version(self) -> int:
        """A run or a recording of version 1 goes on without the steps that came later."""
        return self.seats.transcript.version

    @property
    def wants_test(self) -> bool:
        return self.judge.has_tests and self.start.write_test

    @property
    def authors_spec(self) -> str:
        """With the user's answers, which can be quoted like the rest."""
        answers = [
            f"Asked: {q.question}\nThe author's answer overrides the above: {q.answer}"
            for q in self.record.answered
        ]
        added = [f"The author adds, and it overrides the above: {it.text}" for it in self.record.guidance]
        return "\n\n".join([self.record.spec.strip(), *answers, *added])

    @property
    def spec(self) -> str:
        """With the defaults too, so that the design and its test are built on one reading."""
        taken = [f"- {q.question} {q.default}" for q in self.record.defaults if q.default]
        lead = "\n\nWhere the above leaves it open or contradicts itself, and only there, take:"
        return "\n".join([self.authors_spec + lead * bool(taken), *taken])

    @property
    def test_assumptions(self) -> list[str]:
        said = self.assumed_by.get(self.test.text, []) if self.test else []
        return [text for text in said if text not in self.outdated]

    @property
    def round(self) -> Round:
        return self.record.history[-1]

    @property
    def rounds_left(self) -> int:
        """Waiting for the user's answer costs no round."""
        return self.settings.rounds + self.rounds_granted + self.disputes_answered - self.record.rounds

    def tell(self, kind: Kind, text: str, detail: str = "") -> None:
        self.listener(Event(kind, text, detail))

    def tell_change(self, seat: str, before: Candidate, after: Candidate) -> None:
        for change in changes_between(before.files, after.files):
            self.tell("changed", f"{seat} {change}", "\n".join(change.diff))

    def note(self, text: str) -> None:
        """Something that the user should know, now and in the verdict."""
        if text not in self.record.notes:
            self.record.notes.append(text)
            self.tell("note", text)

    def assume(self, assumptions: Iterable[str]) -> None:
        self.assumptions = list(dict.fromkeys([*self.assumptions, *assumptions]))

    def editable(self, candidate: Candidate) -> dict[str, str]:
        return {name: text for name, text in candidate.files.items() if name not in self.start.companions}

    def add_attempt(self, author: str, candidate: Candidate) -> Attempt:
        attempts = self.record.attempts
        attempts.append(Attempt(number=len(attempts) + 1, author=author, candidate=candidate))
        return attempts[-1]

    def add_work(self, work: Work) -> Attempt:
        played = self.record.attempts[self.round.attempt - 1].candidate if self.record.history else None
        self.tell_change(self.driver, played or self.start.draft or Candidate(files={}), work.candidate)
        attempt = self.add_attempt(self.driver, work.candidate)
        attempt.assumptions, attempt.notes = work.assumptions, work.notes
        for note in work.notes:
            self.tell("note", note)
        return attempt

    def try_test(self, attempt: Attempt, test: Test | None) -> Verdict:
        """The verdict under the user's tests and this generated one."""
        return self.judge.verify(attempt.candidate, [*self.start.tests, *([test] if test else [])])

    def verify(self, attempt: Attempt) -> Verdict:
        attempt.verdict = self.try_test(attempt, self.test)
        return attempt.verdict

    def open_round(self) -> None:
        self.record.rounds += 1
        self.blamed.append(False)
        self.tell("round", f"Round {self.record.rounds}: {self.driver} drives, {self.navigator} navigates")

    def log_round(self, attempt: Attempt, verdict: Verdict) -> None:
        self.record.history.append(
            Round(
                number=self.record.rounds,
                driver=self.driver,
                navigator=self.navigator,
                attempt=attempt.number,
                verdict=verdict,
            )
        )
        if verdict.status != "pass":
            evidence = next((it.evidence for it in verdict.stages if it.status == "fail" and it.evidence), "")
            self.tell("failed", f"{verdict.status}: {verdict.reason}", evidence)

    def switch_if_due(self, blamed_design: bool) -> None:
        self.blamed[-1] = blamed_design
        if parse_policy(self.settings.switch)(self.blamed):
            self.driver, self.navigator = self.navigator, self.driver
            self.record.switches += 1
            self.round.switched = True
            self.tell("switch", f"Roles switch: {self.driver} takes the keyboard")

    def prompt(
        self, role: Role, template: str, activity: str, images: Sequence[Path] = (), **fields: Any
    ) -> Prompt:
        target = [self.judge.task.target] if self.judge.task.target and role != "tester" else []
        shared = {
            "brief": self.brief,
            "spec": self.spec,
            "editing": self.start.editing,
            "earlier": self.start.earlier,
            "has_target": bool(target),
            "history": [past for past in self.record.history if past.number < self.record.rounds],
        }
        purpose = f"{template}-{self.record.rounds}" if self.record.rounds else template
        return Prompt(role, template, purpose, activity, shared | fields, [*target, *images])
