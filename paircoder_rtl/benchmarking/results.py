"""What a benchmark run stores: a line for each graded solution, and a summary of them."""

from pathlib import Path
from typing import Literal

from paircoder_rtl.stored import read_stored
from paircoder_rtl.toolchain.stamp import Stamp
from paircoder_rtl.verdict import Record, Status, Versioned

SCHEMA = 1
SUMMARY_NAME = "bench.json"
OUTCOMES_NAME = "results.jsonl"
ONE_CALL = "one-call"
REFERENCES = "references"
SOLUTIONS = "solutions"


class Outcome(Versioned):
    problem: str
    method: str
    sample: int = 1
    passed: bool
    """By the official test."""
    detail: str = ""
    synthesizes: bool | None = None
    claimed: Status | None = None
    """The method's own verdict, reached without the official test."""
    tokens: int = 0
    estimated: bool = False
    cost: float | None = None
    seconds: float = 0.0
    """Spent by the model and the tools, without the wait for a turn."""
    rounds: int = 0
    switches: int = 0
    digest: str = ""
    """Of the problem and any given solution, so that a changed one is graded again."""


class Unfinished(Record):
    problem: str
    method: str
    sample: int
    reason: str


class Rate(Record):
    """pass@k, with its 95% confidence interval."""

    k: int
    rate: float
    low: float
    high: float


class MethodSummary(Record):
    name: str
    graded: int
    """Solutions: one for each problem and sample, once the run has finished."""
    passed: int
    pass_at: list[Rate]
    fixable: int = 0
    """First drafts that fail, on problems whose reference does not."""
    fixed: list[str] = []
    broke: list[str] = []
    claimed: int = 0
    """Solutions that the method itself called a pass, on problems whose reference does not fail."""
    false_passes: list[str] = []
    synthesize: float | None = None
    tokens: int = 0
    estimated: bool = False
    token_multiple: float | None = None
    """The median over problems of tokens divided by one call's."""
    cost: float | None = None
    seconds: float = 0.0


class ProblemResult(Record):
    name: str
    passed: bool
    """The first sample of the headline method."""
    defective: bool
    """The suite's own answer fails the suite's own test."""
    outcomes: list[Outcome]


class Setup(Record):
    """What must stay the same for results to belong in one folder."""

    suite: str
    model: str | None = None
    navigator_model: str | None = None
    rounds: int | None = None
    max_tokens: int | None = None
    seed: int = 1


class BenchResult(Versioned):
    status: Literal["pass", "inconclusive"] = "inconclusive"
    """`pass` once the run has finished, whatever its score."""
    setup: Setup
    out: Path | None = None
    method: str = ""
    """The headline method, which `passed` counts."""
    total: int = 0
    passed: int = 0
    defective: list[str] = []
    unfinished: list[Unfinished] = []
    methods: list[MethodSummary] = []
    problems: list[ProblemResult] = []
    stamp: Stamp | None = None
    """Of its latest start."""


def read_bench(folder: Path) -> BenchResult:
    return read_stored(BenchResult, folder / SUMMARY_NAME, newest=SCHEMA, kind="benchmark")
