"""The run record: all that happened in a run, saved as `run.json` after each step."""

from pathlib import Path
from typing import Any, Literal

from paircoder_rtl.pair.domain import Candidate
from paircoder_rtl.stored import read_stored
from paircoder_rtl.toolchain.stamp import Stamp
from paircoder_rtl.verdict import Record, Status, Verdict, Versioned

RECORD_NAME = "run.json"
TRANSCRIPT_NAME = "transcript.jsonl"
SCHEMA = 1

Method = Literal["full", "paper", "one-call", "self-refine"]
Culprit = Literal["design", "test", "spec"]
ChangeKind = Literal["given", "written", "repaired", "strengthened", "extended", "amended"]


class Review(Record):
    text: str
    accepted: bool = False
    culprit: Culprit | None = None
    quotes: list[str] = []
    """The passages it quotes that really are in the spec."""
    question: str = ""


class Dispute(Record):
    """How a disagreement over a failing generated test ended."""

    objection: str
    objector: str
    witness: str = ""
    """What an independent design showed, in one sentence."""
    trace: str = ""
    ruling: Culprit


class Question(Record):
    """Something that only the spec's author can settle."""

    question: str
    quotes: list[str] = []
    trace: str = ""
    options: list[str] = []
    """The readings to choose from, the default first. A dispute's question has none."""
    default: str = ""
    answer: str | None = None

    @property
    def as_assumption(self) -> str:
        others = f" Other options: {'; '.join(it.rstrip('.') for it in self.options[1:])}."
        taken = f"Taken: {self.default.rstrip('.')}." if self.options else "Left open."
        return f"{self.question} {taken}{others * (len(self.options) > 1)}"


class Guidance(Record):
    """What the user added between rounds."""

    round: int
    """The round that it follows; 0 before the first."""
    attempts: int
    """How many candidates had been written without it."""
    text: str


class Standing(Record):
    """How good a correct candidate is, in a search for a goal."""

    score: float
    """Higher is better."""
    spread: float = 0.0
    """How much of the score may be chance."""
    meets: bool = True
    """Whether it reaches the goal's target, which outranks any score."""
    summary: str = ""
    evidence: str = ""
    """Where the next gain may lie."""

    def beats(self, other: "Standing") -> bool:
        if self.meets != other.meets:
            return self.meets
        return self.score - other.score > self.spread + other.spread


class Trial(Record):
    """What a search tried with a candidate, and what came of it."""

    round: int = 0
    parent: int | None = None
    """The number of the attempt that it changes."""
    hypothesis: str = ""
    change: str = ""
    """The Driver's own account."""
    standing: Standing | None = None
    """None if the candidate was refused."""
    outcome: Literal["original", "kept", "no gain", "refused"] = "original"
    reason: str = ""


class Attempt(Record):
    """A candidate, with its verdict under the run's latest test."""

    number: int
    author: str
    """A seat, or `given`."""
    candidate: Candidate
    assumptions: list[str] = []
    notes: list[str] = []
    """What was mended in it without a seat."""
    verdict: Verdict | None = None
    accepted: bool = False
    trial: Trial | None = None


class Round(Record):
    number: int
    driver: str
    navigator: str
    attempt: int
    verdict: Verdict
    """As the Navigator saw it, under the test of that time."""
    review: Review | None = None
    dispute: Dispute | None = None
    switched: bool = False
    outcome: str = ""


class TestChange(Record):
    """One version of the generated test."""

    round: int
    kind: ChangeKind
    text: str
    reason: str = ""
    dropped_checks: list[str] = []
    """Checking lines of the version before that this one no longer has."""
    strength: float | None = None
    """From 0 to 1, where it was measured; with mutation, the kill rate."""


class Update(Record):
    """How a run follows an earlier one whose spec has changed."""

    of: Path
    difference: str
    """Between the two specs."""
    changes_behaviour: bool = True
    """By the word of the test's author."""
    retired: list[str] = []
    """Cases of the old test that the change ends."""
    restored: list[str] = []
    """Those whose checks the amended test lost with no ground, and which were put back."""


class RunRecord(Versioned):
    status: Status = "inconclusive"
    out: Path
    finished: bool = False
    reason: str = ""
    """Why the run ended."""
    rounds: int = 0
    switches: int = 0
    tokens: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    calls: int = 0
    cost: float | None = None
    """US dollars; None where no reply had a price."""
    seconds: float = 0.0
    assumptions: list[str] = []
    questions: list[Question] = []
    """Those still open."""
    verdict: Verdict = Verdict(status="inconclusive")

    files: list[str] = []
    """The best candidate's files in `out`, the main one first."""
    test: str | None = None
    """The generated test's file in `out`."""
    update: Update | None = None
    user_tests: list[Path] = []
    reused: list[Path] = []
    """The files of the context that the best candidate needs."""
    sent: dict[str, Literal["name", "interface", "whole"]] = {}
    """Each file of the context that a model was sent, and how much of it."""
    digests: dict[str, str] = {}
    """SHA-256 of each of `files` and of `test`, as the verdict saw them."""

    domain: str = ""
    method: Method = "full"
    models: dict[str, str] = {}
    """By seat."""
    seed: int = 1
    options: dict[str, Any] = {}
    """The domain's own settings."""
    stamp: Stamp | None = None
    """Of its latest start."""
    spec: str = ""
    identity: str = ""
    """A digest of what was asked: only the same request resumes the run."""

    best: int | None = None
    """The number of the attempt that was handed back."""
    attempts: list[Attempt] = []
    history: list[Round] = []
    guidance: list[Guidance] = []
    test_changes: list[TestChange] = []
    answered: list[Question] = []
    defaults: list[Question] = []
    """Those that nobody answered, and whose default was built on."""
    exemptions: list[str] = []
    """Sentences of the spec that lifted a rule of ours."""
    notes: list[str] = []

    @property
    def first_draft(self) -> Candidate | None:
        return self.attempts[0].candidate if self.attempts else None

    @property
    def result(self) -> Candidate | None:
        return self.attempts[self.best - 1].candidate if self.best else None


def read_record(folder: Path) -> RunRecord:
    return read_stored(RunRecord, folder / RECORD_NAME, newest=SCHEMA, kind="run")
