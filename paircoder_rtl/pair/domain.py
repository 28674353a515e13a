"""What the loop needs from a domain. The verifier is the only part that knows the artifact."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from paircoder_rtl.pair.craft import Craft
from paircoder_rtl.verdict import Record, StageListener, Verdict

if TYPE_CHECKING:
    from paircoder_rtl.pair.shelf import Shelf

LONGEST_TEXT = 400_000
"""Characters of a spec, or of the files to edit: about what the largest contexts hold beside the rest."""


class Candidate(Record):
    """An artifact as text: file name to content, the main file first."""

    files: dict[str, str]

    @property
    def name(self) -> str:
        return next(iter(self.files))

    @property
    def text(self) -> str:
        return self.files[self.name]


class Test(Record):
    name: str
    """A file name. Findings that come from this test carry it in `Finding.test`."""
    text: str
    path: Path | None = None
    """Where the user's own test lives. None for a test that the Navigator wrote."""

    @property
    def generated(self) -> bool:
        return self.path is None


@dataclass(frozen=True)
class Task:
    spec: str
    out: Path
    """An existing folder for the attachments of this one call."""
    target: Path | None = None
    """A picture that the artifact should look like."""
    data: Sequence[Path] = ()
    """The user's data files, which the artifact may read by their bare names."""
    seed: int = 1
    timeout: float | None = None
    generated: bool = True
    """Whether a model wrote the candidate, so that it may run only in isolation."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """Settings that only the domain understands."""
    on_stage: StageListener | None = None
    on_note: Callable[[str], None] | None = None
    """Shows the user one line of a stage's progress."""
    is_of_version_1: bool = False
    """The replies were recorded before the newer checks, whose findings they could not answer."""


@dataclass(frozen=True)
class Brief:
    """The domain's share of the prompts. It must not change during a run: providers cache it."""

    artifact: str
    """What is being made, as in "a Verilog design"."""
    language: str
    """The tag of its code fence."""
    file_name: str
    writing: str
    """Rules for the Driver."""
    reviewing: str = ""
    """What the Navigator should look for."""
    testing: str = ""
    """How to write a test; only for a domain that has tests."""
    test_language: str = "python"
    test_file_name: str = "test_artifact.py"
    pattern: str = ""
    """A regular expression that spans a whole artifact. It finds one among other code, or with no fence."""
    name_file: Callable[[str], str] | None = None
    """Gives the file's name from its text, where that is better than a fixed `file_name`."""
    parts: str = ""
    """What the artifact is made of, as in "module", where a reply may bring only some of them."""
    craft: Craft = field(default_factory=Craft, compare=False)
    shelf: "Shelf | None" = field(default=None, compare=False)


class Domain(Protocol):
    """Registered under the entry point group `paircoder_rtl.domains`, and built with no arguments."""

    def brief(self, task: Task) -> Brief: ...

    def verify(self, task: Task, candidate: Candidate, tests: Sequence[Test]) -> Verdict:
        """Run the real toolchain. A missing tool or a broken test is `inconclusive`, never `fail`."""


@runtime_checkable
class TestedDomain(Domain, Protocol):
    """A domain in which the Navigator writes a test."""

    def interface(self, candidate: Candidate) -> str:
        """All that the test's author may see of the candidate: never its body. Empty if unreadable."""

    def qualify(self, task: Task, candidate: Candidate, test: Test) -> Verdict:
        """Judge the test: `pass` if it runs and checks enough, else findings that blame the test.

        The score is its strength where that can be measured, and the evidence goes to its author.
        """

    def compare(self, task: Task, a: Candidate, b: Candidate, test: Test) -> Verdict:
        """Run two candidates on the test's stimulus: `pass` if they agree, `fail` with the difference."""
