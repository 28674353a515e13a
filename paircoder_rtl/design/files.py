"""The one place that reads a user's source, test or data file."""

import os
from collections.abc import Iterable
from contextvars import ContextVar
from pathlib import Path

from paircoder_rtl.errors import InputError

boundary: ContextVar[Path | None] = ContextVar("boundary", default=None)
"""Where set, a file outside this folder is refused, however it was reached."""

LARGEST_FILE_MB = 64


def read_data(path: Path) -> bytes:
    return admitted(path).read_bytes()


def read_source(path: Path) -> str:
    text = admitted(path).read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError(f"{path} holds NUL bytes, so it is binary or UTF-16. Save it as UTF-8.")
    return text


def find(name: str, folders: Iterable[Path]) -> Path | None:
    """The file that a source names, perhaps as Windows allows: with backslashes, or in another case."""
    parts = Path(name.replace("\\", "/")).parts
    searched = list(folders)
    try:
        exact = next((path for folder in searched if (path := folder.joinpath(*parts)).is_file()), None)
        return exact or next(filter(None, (_in_any_case(folder, parts) for folder in searched)), None)
    except (OSError, ValueError):
        return None


def shown(path: Path, root: Path) -> str:
    """A path as findings give it: relative to the root where it lies inside."""
    whole, base = Path(os.path.abspath(path)), os.path.abspath(root)  # noqa: PTH100 - links stay as typed
    return (whole.relative_to(base) if whole.is_relative_to(base) else whole).as_posix()


def _in_any_case(path: Path, parts: Iterable[str]) -> Path | None:
    for part in parts:
        if not path.is_dir():
            return None
        alike = (
            [path / part]
            if (path / part).exists()
            else [entry for entry in path.iterdir() if entry.name.casefold() == part.casefold()]
        )
        if len(alike) != 1:
            return None
        path = alike[0]
    return path if path.is_file() else None


def admitted(path: Path) -> Path:
    """The path, if it is a file that may be read."""
    limit = boundary.get()
    if limit and not path.resolve().is_relative_to(limit.resolve()):
        raise InputError(f"{path} lies outside {limit}, the only folder that may be read.")
    if not path.is_file():
        raise InputError(f"{path} does not exist or is not a regular file. Check the path.")
    if not os.access(path, os.R_OK):
        raise InputError(f"{path} cannot be read. Check its permissions.")
    if path.stat().st_size > LARGEST_FILE_MB << 20:
        raise InputError(f"{path} is larger than the limit of {LARGEST_FILE_MB} MB for one file.")
    return path
