"""The results folder: each outcome is on disk as soon as it is known, so a killed run loses none."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from paircoder_rtl.benchmarking.results import (
    OUTCOMES_NAME,
    SUMMARY_NAME,
    BenchResult,
    Outcome,
    Setup,
    read_bench,
)
from paircoder_rtl.errors import InputError
from paircoder_rtl.models import journal

_LOCK = ".lock"
_PARTIAL = ".partial"


class ResultsFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = path / OUTCOMES_NAME
        self._writing = threading.Lock()
        stored = journal.read(self._file, Outcome, "results file") if self._file.exists() else []
        self.outcomes = {(outcome.problem, outcome.method, outcome.sample): outcome for outcome in stored}

    def add(self, outcome: Outcome) -> None:
        with self._writing:
            journal.append(self._file, outcome)
            self.outcomes[outcome.problem, outcome.method, outcome.sample] = outcome

    def keep_only(self, outcomes: list[Outcome]) -> None:
        self.outcomes = {(outcome.problem, outcome.method, outcome.sample): outcome for outcome in outcomes}
        self._replace(OUTCOMES_NAME, "".join(outcome.model_dump_json() + "\n" for outcome in outcomes))

    def save(self, result: BenchResult) -> None:
        self._replace(SUMMARY_NAME, result.model_dump_json(indent=1) + "\n")

    def _replace(self, name: str, text: str) -> None:
        (self.path / _PARTIAL).write_text(text, encoding="utf-8")
        (self.path / _PARTIAL).replace(self.path / name)


@contextmanager
def open_folder(path: Path, setup: Setup) -> Iterator[ResultsFolder]:
    resuming = (path / SUMMARY_NAME).exists()
    try:
        path.mkdir(parents=True, exist_ok=True)
        if not resuming and any(entry.name not in (_LOCK, _PARTIAL) for entry in path.iterdir()):
            raise InputError(f"{path} holds other files. Give --out a new or empty folder")
        held = FileLock(path / _LOCK).acquire(timeout=0)
    except Timeout:
        raise InputError(f"another bench is running in {path}") from None
    except OSError as error:
        raise InputError(f"cannot write results in {path}: {error.strerror}") from error
    with held:
        folder = ResultsFolder(path)
        if resuming:
            _require_same(read_bench(path).setup, setup, path)
        else:
            folder.save(BenchResult(setup=setup))
        yield folder


def _require_same(stored: Setup, wanted: Setup, path: Path) -> None:
    for name, value in stored:
        if getattr(wanted, name) != value:
            raise InputError(
                f"{path} holds results with {name.replace('_', ' ')} {value}, not {getattr(wanted, name)}. "
                "Use the same settings, or another --out"
            )
