"""The paths and glob patterns of paircoder.toml. One that matches nothing is an error."""

import glob
import shutil
from pathlib import Path

from paircoder_rtl.design.files import boundary
from paircoder_rtl.design.readers.project import joined
from paircoder_rtl.errors import InputError
from paircoder_rtl.option_kinds import File, Files, Places, Program
from paircoder_rtl.options import RtlOptions


def matching_files(root: Path, patterns: list[str], kind: str = "file") -> list[Path]:
    paths = []
    for pattern in patterns:
        names = [pattern]
        if not joined(root, pattern).exists():
            names = glob.glob(pattern.replace("\\", "/"), root_dir=root, recursive=True)  # noqa: PTH207 - it allows ..
        matches = sorted(joined(root, name) for name in names)
        if limit := boundary.get():
            # As good as absent, so that no answer says what lies outside.
            matches = [path for path in matches if path.resolve().is_relative_to(limit)]
        if not (found := list(filter(Path.is_file if kind == "file" else Path.is_dir, matches))):
            raise InputError(f"no {kind} matches '{pattern}' in {root}")
        paths += found
    return list(dict.fromkeys(paths))


def matching_folders(root: Path, patterns: list[str]) -> list[Path]:
    return matching_files(root, patterns, "folder")


def one_file(root: Path, pattern: str) -> Path:
    first, *others = matching_files(root, [pattern])
    if others:
        raise InputError(f"'{pattern}' matches several files where one is needed")
    return first


def program(root: Path, name: str) -> Path:
    """Not resolved further: a link is what ties an interpreter to its environment."""
    return joined(root, Path(name).expanduser()) if "/" in name else Path(shutil.which(name) or name)


def located(options: RtlOptions, root: Path) -> RtlOptions:
    """With the files and folders that their patterns match."""
    found: dict[str, object] = {}
    for name, patterns in options.given.items():
        option = options.declared()[name]
        if isinstance(option, Places):
            found[name] = (matching_files if isinstance(option, Files) else matching_folders)(root, patterns)
        elif isinstance(option, File) and patterns:
            found[name] = one_file(root, patterns)
        elif isinstance(option, Program):
            found[name] = program(root, patterns)
    return options.but(**found)
