"""A benchmark's problem, and what a suite must provide."""

import gzip
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from paircoder_rtl.errors import InputError
from paircoder_rtl.toolchain.executor import Files


@dataclass(frozen=True)
class Problem:
    name: str
    spec: str
    """The only part that the loop is given."""
    domain: str
    source: Path
    """A file of the suite that holds answers, which generated code must not be able to read."""
    grader: Files
    """The official test and what it needs."""
    reference: str | None
    """The suite's own answer, where it publishes one."""
    python: Path | None = None
    """The user's own, for a grader that needs packages."""


class RejectedError(Exception):
    """The solution fails; the message says why."""


class Suite(Protocol):
    """A module under `suites/`."""

    LAYOUT: str
    """What the data folder should hold, for the message when it does not."""

    def read(self, folder: Path) -> list[Problem]: ...

    def grade(self, problem: Problem, solution: str, work: Path, seconds: float) -> None:
        """Raises RejectedError unless the solution passes. `work` is an empty folder."""


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def json_lines(folder: Path) -> list[tuple[Path, dict[str, Any]]]:
    """The objects of every `.jsonl` and `.jsonl.gz` file under a folder, or of one such file."""
    paths = [folder] if folder.is_file() else sorted([*folder.rglob("*.jsonl"), *folder.rglob("*.jsonl.gz")])
    objects = []
    for path in paths:
        try:
            opener = gzip.open if path.suffix == ".gz" else open
            with opener(path, "rt", encoding="utf-8-sig", errors="replace") as file:
                objects += [(path, json.loads(line)) for line in file if line.strip()]
        except (OSError, EOFError, ValueError) as error:
            raise InputError(f"cannot read {path} as JSON Lines: {error}") from error
    return [(path, fields) for path, fields in objects if isinstance(fields, dict)]
