"""The one folder that the server reads and writes."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from paircoder_rtl.design import files
from paircoder_rtl.errors import InputError

RESULTS = Path(".paircoder", "mcp")
_RESULTS_KEPT = 20


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        if Path.home().resolve().is_relative_to(self.root):
            raise InputError(
                f"serving {self.root} would open your whole home folder to the agent. "
                "Name the project's folder: paircoder-rtl mcp FOLDER."
            )

    def admit(self, name: str | Path) -> Path:
        """Checked before anything else looks at the path, so that no answer says what exists outside."""
        if "\0" in str(name) or not Path(os.path.realpath(self.root / name)).is_relative_to(self.root):
            raise InputError(f"{name} lies outside {self.root}, the only folder that may be read.")
        return Path(name)

    @contextlib.contextmanager
    def confined(self) -> Iterator[Path]:
        """Refuse whatever sources, lists and tests name outside the folder. Yields a new one for results."""
        results = self.admit(self.root / RESULTS)
        results.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(FileExistsError), (results / ".gitignore").open("x") as ignore:
            ignore.write("*\n")
        with contextlib.suppress(OSError):
            runs = sorted(results.glob("run-*"), key=lambda run: run.lstat().st_mtime, reverse=True)
            for run in runs[_RESULTS_KEPT - 1 :]:
                shutil.rmtree(run)
        out = Path(tempfile.mkdtemp(prefix="run-", dir=results))
        before = files.boundary.set(self.root)
        try:
            yield out.relative_to(self.root)
        finally:
            files.boundary.reset(before)
            with contextlib.suppress(OSError):
                out.rmdir()
