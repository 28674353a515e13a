"""A scratch folder with the candidate in it, and the sandbox in which tools run on it."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from paircoder_rtl.domains.needs import find_program
from paircoder_rtl.errors import InputError, UnavailableError
from paircoder_rtl.outputs import is_among
from paircoder_rtl.pair.domain import Candidate, Task
from paircoder_rtl.toolchain import sandbox
from paircoder_rtl.toolchain.scratch import temporary_folder
from paircoder_rtl.verdict import Attachment, Finding, clip

BUILT = "_built"
"""The subfolder for what tools make, apart from the user's files."""

DEFAULT_SECONDS = 120.0
_MEMORY_MB = 8192


@dataclass(frozen=True)
class Workspace:
    task: Task
    candidate: Candidate
    folder: Path

    @property
    def main(self) -> str:
        """The name of the artifact's main file."""
        return self.candidate.name

    @property
    def seconds(self) -> float:
        return self.task.timeout or DEFAULT_SECONDS

    def write(self, name: str, text: str) -> None:
        path = self.folder / name
        if not path.resolve().is_relative_to(self.folder):
            raise InputError(f"The file name {name!r} leads out of the work folder.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.write_text(text.removeprefix("\ufeff").replace("\r\n", "\n"), encoding="utf-8", errors="replace")

    def run(
        self,
        program: str,
        *arguments: str,
        env: Mapping[str, str] | None = None,
        readable: Sequence[Path] = (),
        stdin: str = "",
        split: bool = False,
        seconds: float | None = None,
        memory_mb: int | None = _MEMORY_MB,
    ) -> sandbox.Outcome:
        """Run a program in the sandbox: one on PATH by its name, any other by its absolute path."""
        tool = Path(program) if Path(program).is_absolute() else find_program(program)
        if tool is None:
            raise UnavailableError(f"{program} is not installed.")
        return sandbox.run(
            [tool, *arguments],
            self.folder,
            readable=readable,
            env={"OPENBLAS_NUM_THREADS": "1", **(env or {})},
            limits=sandbox.Limits(seconds=seconds or self.seconds, memory_mb=memory_mb),
            stdin=stdin,
            split=split,
        )

    def product(self, name: str) -> Path | None:
        """A file that a tool made. A link is none: it could name any file of the user's."""
        path = self.folder / name
        return path if path.resolve() == path and path.is_file() else None

    def destination(self, name: str) -> Path:
        """Where an attachment goes, which must not be one of the user's inputs."""
        path = self.task.out / name
        is_source = not self.task.generated and name in self.candidate.files and path.exists()
        if is_source or is_among(path, [*filter(None, [self.task.target]), *self.task.data]):
            raise InputError(f"The results would overwrite {path}. Give another --out, or move that file.")
        return path

    def keep(self, name: str, kind: Literal["image", "file"] = "file", caption: str = "") -> list[Attachment]:
        """Copy a product to the run folder, if it was made."""
        path = self.product(name)
        if path is None:
            return []
        return [Attachment(kind=kind, path=shutil.copy(path, self.destination(path.name)), caption=caption)]

    def fault(self, rule: str, message: str, line: int | None = None) -> Finding:
        """An error in the artifact's main file."""
        return Finding(rule=rule, message=message, file=self.main, line=line)

    def failure(self, outcome: sandbox.Outcome) -> Finding:
        """For a run that ended badly and said nothing more exact."""
        if outcome.timed_out:
            return self.fault("timeout", f"still running after {self.seconds:g} s (raise it with --timeout)")
        if outcome.overflowed:
            return self.fault("output-flood", "printed more than the limit allows")
        said = (
            clip((outcome.errors or outcome.output).strip()[-1500:].replace(f"{self.folder}/", ""), 500)
            or "nothing"
        )
        return self.fault("stopped", f"stopped early with exit code {outcome.returncode}; it printed: {said}")


@contextmanager
def workspace(task: Task, candidate: Candidate) -> Iterator[Workspace]:
    with temporary_folder() as name:
        work = Workspace(task, candidate, name.resolve())
        (work.folder / BUILT).mkdir()
        for path in task.data:
            if path.name in candidate.files or (work.folder / path.name).exists():
                raise InputError(f"Two files are named {path.name}. Rename the data file {path}.")
            shutil.copyfile(path, work.folder / path.name)
        for file, text in candidate.files.items():
            work.write(file, text)
        yield work
