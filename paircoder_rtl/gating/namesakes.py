"""Which of several modules with one name is meant, and which files the project's scripts build together."""

import contextlib
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from pathlib import Path

from paircoder_rtl.design.outline import Unit
from paircoder_rtl.design.readers.project import joined
from paircoder_rtl.errors import UnavailableError

SCRIPT_SUFFIXES = (
    *(".f", ".vc", ".lst", ".list", ".flist", ".core", ".yaml", ".yml", ".sby", ".ys"),
    *(".tcl", ".do", ".qsf", ".xpr", ".prj", ".gprj", ".ldf", ".sh", ".bat", ".py"),
)
_SUBSTITUTE = re.compile(r"mock|stub|fake|dummy|lint|bb|blackbox|bfm|model|behav(iou?ral)?|sim")
# $(RTL)/uart/*.v gives /uart/*.v
_NAMED_SOURCE = re.compile(r"[\w.*/\\-]*[\w*]\.s?v\b")
_LONGEST_NAME = 500


class Scripts:
    """File lists, Makefiles and tools' project files, read only for the Verilog files that they name."""

    def __init__(self, paths: Iterable[Path], text: Callable[[Path], str]) -> None:
        self._paths, self._text = paths, text

    @cached_property
    def _names(self) -> dict[Path, set[str]]:
        return {
            script: {
                name.replace("\\", "/")
                for word in re.sub(r"(?m)^\s*(#|//).*", "", self._text(script)).split()
                for name in _NAMED_SOURCE.findall(word[-_LONGEST_NAME:])
            }
            for script in self._paths
        }

    def built_with(self, user: Path, among: Collection[Path]) -> set[Path]:
        """Those of the files that some script names together with `user`."""
        return {
            path
            for script, names in self._names.items()
            if any(user.match(_ending(name)) and _meant(name, script, [user]) for name in names)
            for name in names
            for path in _meant(name, script, among)
        }


def _ending(name: str) -> str:
    return "/".join(part for part in name.split("/") if part.strip("."))


def _meant(name: str, script: Path, among: Collection[Path]) -> list[Path]:
    """A name that does not start from the script's folder counts only where it fits one file."""
    beside = joined(script.parent, name.lstrip("/"))
    if exact := [path for path in among if path.parent == beside.parent and path.match(beside.name)]:
        return exact
    is_elsewhere = beside.is_file() or "*" in _ending(name).partition("/")[0]
    fitting = [] if is_elsewhere else [path for path in among if path.match(_ending(name))]
    return fitting if len(fitting) == 1 else []


def is_named_as_substitute(unit: Unit, folders: Sequence[str]) -> bool:
    """As `fifo_mock.v` and `stubs/fifo.v` are."""
    place = " ".join([*folders, unit.path.stem.replace(unit.name, " ")]).lower()
    return any(_SUBSTITUTE.fullmatch(word.removesuffix("s")) for word in re.findall("[a-z]+", place))


def is_primitive(name: str) -> bool:
    """Whether it is a cell of an FPGA family, which we declare and model ourselves."""
    from paircoder_rtl.fpga.primitives import for_modules

    with contextlib.suppress(UnavailableError):
        return for_modules([name]) is not None
    return False


def distance(path: Path, to: Path) -> tuple[int, int, Path]:
    """Less for sharing more folders; of equals, for being shallower and then earlier."""
    pairs = enumerate(zip(path.parts, to.parts, strict=False))
    shared = next((n for n, (ours, theirs) in pairs if ours != theirs), len(to.parts))
    return -shared, len(path.parts), path


def nearest(paths: Collection[Path], to: Path) -> Path:
    return min(paths, key=lambda path: distance(path, to))
