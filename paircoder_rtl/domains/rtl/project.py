"""The user's own files: read as text for the seats, and changed by a patch."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from paircoder_rtl.design.files import read_data, read_source
from paircoder_rtl.design.model import Design, Testbench
from paircoder_rtl.design.sources import stage
from paircoder_rtl.domains.rtl.craft import is_free
from paircoder_rtl.errors import InputError
from paircoder_rtl.pair.domain import LONGEST_TEXT, Candidate
from paircoder_rtl.pair.patch import in_style_of, patch_of


@dataclass(frozen=True)
class Project:
    """The user's files by their names below `root`."""

    root: Path
    design: Design
    sources: dict[str, str]
    contents: dict[str, bytes]
    """Of the sources and of the data files that they read."""

    def patch(self, candidate: Candidate) -> bytes:
        return patch_of(self.contents, self.contents | self._changed(candidate))

    def apply(self, candidate: Candidate, patch: Path) -> None:
        changed = self._changed(candidate)
        for name in changed:
            path = self.root / name
            if not self._is_as_read(name):
                raise InputError(
                    f"{path} changed during the run or is read-only, so nothing was applied. "
                    f"The patch is {patch}."
                )
        for name, content in changed.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(content)

    def refuse_as_folder(self, out: Path) -> None:
        if out.resolve() == self.root:
            raise InputError(
                f"--out {out} is where the files are. Choose another folder; --apply changes them."
            )

    def _is_as_read(self, name: str) -> bool:
        path = self.root / name
        if name not in self.sources:
            return is_free(self.root, name) and os.access(next(filter(Path.exists, path.parents)), os.W_OK)
        return path.is_file() and path.read_bytes() == self.contents[name] and os.access(path, os.W_OK)

    def _changed(self, candidate: Candidate) -> dict[str, bytes]:
        """A new file takes the line endings of the first."""
        model = b"\r\n" * (b"\r\n" in self.contents[next(iter(self.sources))])
        return {
            name: in_style_of(self.contents.get(name, model), text)
            for name, text in candidate.files.items()
            if text != self.sources.get(name)
        }


def read_project(design: Design, tests: Sequence[Testbench], root: Path | None = None) -> Project:
    staged = stage(design)
    read = list(dict.fromkeys(path.resolve() for path in staged.inputs))
    given = [path.resolve() for path in design.files]
    root = root or root_of(given)
    inside = {path: path.relative_to(root).as_posix() for path in read if path.is_relative_to(root)}
    hdl = [(design.root / origin).resolve() for origin in staged.origins.values()]
    sources = {inside[path]: read_source(path) for path in (*given, *hdl) if path in inside}
    if sum(map(len, sources.values())) > LONGEST_TEXT:
        raise InputError(
            f"the files hold more than {LONGEST_TEXT:,} characters, the limit for one request. "
            "Name only the module at fault and those below it."
        )
    if {root / name for name in sources} & {test.path.resolve() for test in tests}:
        raise InputError(
            "a test is also among the files to change, where the seats could change it. Name it once."
        )
    # The candidate is checked in a copy of this tree, so folders inside it are named relative to its root.
    folders = [path.resolve() for path in (*design.includes, design.root)]
    includes = [path.relative_to(root) if path.is_relative_to(root) else path for path in folders]
    includes += [path.parent for path in read if path not in inside]
    copy = replace(design, files=tuple(Path(inside[path]) for path in given), includes=tuple(includes))
    return Project(root, copy, sources, {name: read_data(path) for path, name in inside.items()})


def root_of(files: Sequence[Path]) -> Path:
    """The repository that holds the files, else the current folder, else the nearest one above them all."""
    common = Path(os.path.commonpath([path.parent for path in files]))
    repository = next((folder for folder in (common, *common.parents) if (folder / ".git").exists()), None)
    return repository or (Path.cwd() if common.is_relative_to(Path.cwd()) else common)
