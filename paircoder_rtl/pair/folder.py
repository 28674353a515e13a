"""The run folder. It changes or removes a file only if it wrote that very content itself."""

import hashlib
import shutil
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from paircoder_rtl.errors import InputError
from paircoder_rtl.pair.record import RECORD_NAME, TRANSCRIPT_NAME, RunRecord, read_record

REPORT_NAME = "report.html"
RUNS_NAME = "runs"
"""The folder that holds run folders, unless `--out` names another."""
_STEPS = "steps"
_LEDGER = "written.txt"
_LOCK = "lock"


class OccupiedError(InputError):
    """A place cannot be written. `trouble` says why, for a command whose remedy is another flag."""

    def __init__(self, trouble: str) -> None:
        super().__init__(trouble)
        self.trouble = trouble

    def __str__(self) -> str:
        return f"{self.trouble} or choose another --out"


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class RunFolder:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.steps = self.root / _STEPS
        self.transcript = self.root / TRANSCRIPT_NAME
        self.guidance = self.steps / "answers" / "guidance.json"
        ledger = self.steps / _LEDGER
        lines = ledger.read_text(encoding="utf-8", errors="replace").splitlines() if ledger.exists() else []
        self._written = {(digest, name) for digest, _, name in (line.partition(" ") for line in lines)}

    def write(self, name: str, content: bytes) -> Path:
        path = self._path(name)
        if path.is_file() and path.read_bytes() == content:
            return path
        self._require_ours(name)
        # The ledger comes first: a kill between the two steps must not disown the file.
        entry = (sha256(content), name)
        with (self.steps / _LEDGER).open("a", encoding="utf-8") as ledger:
            ledger.write(" ".join(entry) + "\n")
        self._written.add(entry)
        path.parent.mkdir(parents=True, exist_ok=True)
        self.replace(path, content)
        return path

    def may_write(self, name: str) -> bool:
        try:
            self._require_ours(name)
        except InputError:
            return False
        return not any(map(Path.is_file, (self.root / name).parents))

    def replace(self, path: Path, content: bytes) -> None:
        """Write a file whole or not at all."""
        partial = self.steps / f"partial-{threading.get_ident()}"
        partial.write_bytes(content)
        partial.replace(path)

    def remove_all_but(self, keep: set[str]) -> None:
        for name in self._names() - keep:
            if self._is_ours(name):
                self._path(name).unlink()
                with suppress(OSError):
                    for folder in Path(name).parents[:-1]:
                        (self.root / folder).rmdir()

    def prepare(self, identity: str, fresh: bool) -> RunRecord | None:
        """Keep what a resumed run needs and give its record, or clear away the run that was here."""
        for name in self._names() - {REPORT_NAME}:
            self._require_ours(name)
        if not fresh and self.transcript.exists():
            if not (self.root / RECORD_NAME).exists():
                raise InputError(
                    f"{self.root} holds replies but no {RECORD_NAME}, so its run cannot be resumed; "
                    "put that file back, choose another --out, or add --fresh to discard the replies"
                )
            if (earlier := read_record(self.root)).identity == identity:
                return earlier
            raise InputError(
                f"{self.root} holds a run with other inputs, models or options; "
                "choose another --out, or add --fresh to discard that run"
            )
        self.transcript.unlink(missing_ok=True)
        self.remove_all_but(set())
        for step in self.steps.iterdir():
            if step.is_dir():
                shutil.rmtree(step)
        return None

    def refuse_as_inputs(self, paths: Iterable[Path]) -> None:
        """The next run replaces what an earlier one wrote here, so it cannot start from that."""
        for path in paths:
            whole = path.resolve()
            if whole.is_relative_to(self.steps) or whole in {self.root / name for name in self._names()}:
                raise OccupiedError(f"{path} is an input, and a run in {self.root} would replace it; copy it")

    def _names(self) -> set[str]:
        return {name for _, name in self._written if name}

    def _path(self, name: str) -> Path:
        path = self.root / name
        folder = path.parent.resolve()
        reserved = path in (self.steps, self.transcript) or folder.is_relative_to(self.steps)
        if reserved or path.name == ".." or "\n" in name or not folder.is_relative_to(self.root):
            raise InputError(f"'{name}' cannot be a file of the run folder {self.root}")
        return path

    def _is_ours(self, name: str) -> bool:
        path = self._path(name)
        return path.is_file() and not path.is_symlink() and (sha256(path.read_bytes()), name) in self._written

    def _require_ours(self, name: str) -> None:
        path = self._path(name)
        if (path.exists() or path.is_symlink()) and not self._is_ours(name):
            raise _in_the_way(path)


def has_ledger(root: Path) -> bool:
    return (root / _STEPS / _LEDGER).exists()


@contextmanager
def open_folder(root: Path) -> Iterator[RunFolder]:
    steps = root / _STEPS
    try:
        if not has_ledger(root):
            taken = [path for path in (root / RECORD_NAME, root / TRANSCRIPT_NAME) if path.exists()]
            if taken or (steps.exists() and any(steps.iterdir())):
                raise _in_the_way(taken[0] if taken else steps)
        steps.mkdir(parents=True, exist_ok=True)
        (steps / _LEDGER).touch()
        held = FileLock(steps / _LOCK).acquire(timeout=0)
    except Timeout as error:
        raise OccupiedError(f"another run is using {root}; wait for it") from error
    except OSError as error:
        raise InputError(f"cannot use {root} as the run folder: {error.strerror}") from error
    with held:
        yield RunFolder(root)


def _in_the_way(path: Path) -> InputError:
    return OccupiedError(
        f"{path} was not written by this run, or has been changed since, so it is left alone; move it"
    )
