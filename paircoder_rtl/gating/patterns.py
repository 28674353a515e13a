"""The paths and glob patterns of paircoder.toml. One that matches nothing is an error."""

import glob
from pathlib import Path

from paircoder_rtl.design.readers.project import joined
from paircoder_rtl.errors import InputError


def _matches(root: Path, pattern: str) -> list[Path]:
    if joined(root, pattern).exists():
        return [joined(root, pattern)]
    names = glob.glob(pattern.replace("\\", "/"), root_dir=root, recursive=True)  # noqa: PTH207 - it allows ..
    return sorted(joined(root, name) for name in names)


def matching_files(root: Path, patterns: list[str]) -> list[Path]:
    files = []
    for pattern in patterns:
        if not (found := [path for path in _matches(root, pattern) if path.is_file()]):
            raise InputError(f"no file matches '{pattern}' in {root}")
        files += found
    return list(dict.fromkeys(files))


def one_file(root: Path, pattern: str) -> Path:
    first, *others = matching_files(root, [pattern])
    if others:
        raise InputError(f"'{pattern}' matches several files where one is needed")
    return first


def matching_folders(root: Path, patterns: list[str]) -> list[Path]:
    folders = []
    for pattern in patterns:
        if not (found := [path for path in _matches(root, pattern) if path.is_dir()]):
            raise InputError(f"no folder matches '{pattern}' in {root}")
        folders += found
    return folders
