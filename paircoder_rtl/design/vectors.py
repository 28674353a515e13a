"""The data that a cocotb test reads: the files, folders and patterns that its strings name.

A test that opens a missing file raises, but one that lists a missing folder checks nothing and passes.
So what a test lists is either brought along or reported.
"""

import ast
import glob
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from paircoder_rtl.design.files import LARGEST_FILE_MB, find, shown
from paircoder_rtl.design.sources import OUTPUT_SUFFIXES

_NOT_DATA = (*OUTPUT_SUFFIXES, ".v", ".sv", ".vh", ".svh", ".vhd", ".vhdl", ".pyc")
_BUILT = {"__pycache__", "sim_build", "obj_dir", "site-packages"}
_GLOBS = {"glob", "iglob", "rglob"}
_LISTS_ALL = {"iterdir", "listdir", "scandir", "walk"}


@dataclass
class Data:
    files: dict[str, Path] = field(default_factory=dict)
    """By name from the test's folder."""
    left_out: tuple[Path, str] | None = None
    """A file that the test would list and that cannot come along, and why."""


def data_of(trees: Iterable[ast.Module], beside: Path, declared: Iterable[Path]) -> Data:
    nodes = [node for tree in trees for node in ast.walk(tree)]
    called = {ast.unparse(node.func).rpartition(".")[2] for node in nodes if isinstance(node, ast.Call)}
    lists = bool(called & (_GLOBS | _LISTS_ALL))
    names = sorted(set(filter(None, map(_as_path, nodes))))
    local = list(filter(_is_local, names))
    patterns = [name for name in names if glob.has_magic(name)]
    if not called & _GLOBS:
        # Only f"case{n}.txt" is then a pattern; "*" is an operator.
        patterns = [name for name in patterns if PurePosixPath(name).suffix[1:].isalnum()]
    patterns += ["*"] if called & _LISTS_ALL else []
    patterns += [f"**/{name}" for name in patterns if called & {"rglob", "walk"}]

    data = Data({name: path for path in declared if _is_local(name := shown(path, beside))})
    for name in local:
        if _is_data(name) and (path := find(name, [beside])):
            data.files[name] = path
    folders = [name for name in local if os.path.isdir(beside / name)]  # noqa: PTH112 - it raises on no name
    wanted = [*(f"{glob.escape(name)}/**" for name in folders), *filter(_is_local, patterns)]
    listed = {name: beside / name for name in _matches(beside, wanted)}
    if sum(path.stat().st_size for path in listed.values()) <= LARGEST_FILE_MB << 20:
        data.files |= listed
    elif lists:
        largest = max(listed.values(), key=lambda path: path.stat().st_size)
        data.left_out = largest, f"together they pass the limit of {LARGEST_FILE_MB} MB."
    if lists and (stray := next(_elsewhere(beside, set(names) - set(folders), patterns), None)):
        data.left_out = (
            stray,
            "it runs in a copy of its own folder. Keep them there, and name them from there.",
        )
    return data


def _as_path(node: ast.AST) -> str | None:
    """A string that could be a path, with `*` for each field of an f-string."""
    if isinstance(node, ast.JoinedStr):
        text = "".join(str(part.value) if isinstance(part, ast.Constant) else "*" for part in node.values)
        text = text.removeprefix("*/")  # f"{HERE}/vectors"
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        text = node.value.removeprefix("/")  # HERE + "/vectors"
    else:
        return None
    path = PurePosixPath(text)
    return str(path) if path.parts and text.isprintable() and len(text) < 200 else None


def _is_local(name: str) -> bool:
    return not name.startswith("/") and ".." not in name.split("/")


def _is_data(name: str) -> bool:
    return not name.lower().endswith(_NOT_DATA) and _BUILT.isdisjoint(name.split("/"))


def _matches(folder: Path, patterns: Iterable[str]) -> Iterator[str]:
    for pattern in patterns:
        names = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207 - it takes any pattern
        yield from (name for name in sorted(names) if _is_data(name) and (folder / name).is_file())


def _elsewhere(beside: Path, names: set[str], patterns: list[str]) -> Iterator[Path]:
    """What the patterns match in the folders that the test names from above its own."""
    beside = beside.resolve()
    for base in (beside, *beside.parents[:2]):
        for name in sorted(names):
            folder = base / name
            if name.startswith("/") or (base == beside and _is_local(name)):
                continue
            if (
                name in patterns
                and "/" in name
                and name[0] != "*"
                and not any(_matches(beside, filter(_is_local, [name])))
            ):
                yield from (base / found for found in _matches(base, [name]))
            elif os.path.isdir(folder) and not beside.is_relative_to(folder.resolve()):  # noqa: PTH112
                yield from (folder / found for found in _matches(folder, filter(_is_local, patterns)))
