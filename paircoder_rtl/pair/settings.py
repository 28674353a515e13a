"""How a run is to go, and what it starts from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, get_args

from paircoder_rtl.errors import InputError
from paircoder_rtl.pair.domain import Candidate, Test
from paircoder_rtl.pair.record import Method, Question, RunRecord
from paircoder_rtl.pair.switching import parse_policy

Guide = Callable[[int], str | None]
"""Called between rounds with the number of those played. The run waits for it, and heeds what it returns."""
Ask = Callable[[Question], str | None]
"""Puts a question to the user. None leaves it open, and so does an empty answer where it has no default."""
Asking = Literal["first", "later", "never"]


@dataclass(frozen=True)
class Settings:
    method: Method = "full"
    rounds: int = 4
    switch: str = "errors:1/0"
    max_tokens: int | None = None
    max_cost: float | None = None
    max_seconds: float | None = None
    strength: float = 0.9
    """The generated test goes back to its author until it is this strong."""
    asking: Asking = "never"
    """When the spec's open points go to the user: before the draft, or as assumptions at the end."""
    fresh: bool = False
    """Discard the run that the folder holds instead of resuming it."""
    guidance: Sequence[str] = ()
    guide: Guide | None = None

    def __post_init__(self) -> None:
        parse_policy(self.switch)
        if self.method not in get_args(Method):
            raise InputError(f"unknown method '{self.method}'; choose from {', '.join(get_args(Method))}")
        if self.rounds < 1:
            raise InputError(f"--rounds must be at least 1, not {self.rounds}")
        limits = {"tokens": self.max_tokens, "cost": self.max_cost, "seconds": self.max_seconds}
        for name, limit in limits.items():
            if limit is not None and not limit > 0:
                raise InputError(f"--max-{name} must be above 0, not {limit}")

    def after(self, earlier: RunRecord) -> "Settings":
        """For a second run that shares its limits with an earlier one."""
        return replace(
            self,
            guidance=(),
            max_tokens=self.max_tokens and max(self.max_tokens - earlier.tokens, 1),
            max_cost=self.max_cost and max(self.max_cost - (earlier.cost or 0), 1e-6),
            max_seconds=self.max_seconds and max(self.max_seconds - earlier.seconds, 1e-3),
        )


@dataclass(frozen=True)
class Earlier:
    """A run whose spec has changed since."""

    folder: Path
    spec: str
    new_spec: str
    difference: str
    design: Candidate
    test: str | None
    decisions: Sequence[Question] = ()
    assumptions: Sequence[str] = ()


@dataclass(frozen=True)
class Start:
    tests: Sequence[Test] = ()
    """The user's own tests, which no seat can change."""
    draft: Candidate | None = None
    """Stands in for the Driver's first draft."""
    draft_test: str | None = None
    """Stands in for the first generated test, so the seats may dispute it."""
    companions: Mapping[str, str] = field(default_factory=dict)
    """Finished files that are part of every candidate, and that no seat sees or changes."""
    answers: Sequence[str] = ()
    """To the run's open questions, in order."""
    editing: bool = False
    """The draft is the user's own work: it is changed by local edits, never rewritten."""
    change_first: bool = False
    """The spec asks for a change to the draft, so the draft as it stands is no candidate."""
    write_test: bool = True
    earlier: Earlier | None = None
