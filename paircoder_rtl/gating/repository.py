"""A folder of hardware: its files, their hierarchy and its project files, each read once."""

import fnmatch
import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from paircoder_rtl.design.files import read_source
from paircoder_rtl.design.outline import Outline, outline_of
from paircoder_rtl.design.readers.apio import read_apio
from paircoder_rtl.design.readers.filelist import read_filelist
from paircoder_rtl.design.readers.fusesoc import Cores
from paircoder_rtl.design.readers.makefile import included_by, is_cocotb_makefile, read_makefile
from paircoder_rtl.design.readers.project import HEADER_SUFFIXES, SOURCE_SUFFIXES, Project
from paircoder_rtl.design.readers.tinytapeout import read_tiny_tapeout
from paircoder_rtl.errors import InputError
from paircoder_rtl.gating import git
from paircoder_rtl.gating.hierarchy import Hierarchy
from paircoder_rtl.gating.namesakes import SCRIPT_SUFFIXES, Scripts, nearest
from paircoder_rtl.pair.folder import RUNS_NAME, has_ledger

_MAKE_SUFFIXES = (".mk", ".mak", ".make", ".makefile")
_BUILT = ("__pycache__", "node_modules", "sim_build", "obj_dir", "_build", "site-packages")
_NOT_SOURCE_MARKS = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")


def is_makefile(path: Path) -> bool:
    return path.name.lower().startswith(("makefile", "gnumakefile")) or path.suffix.lower() in _MAKE_SUFFIXES


class Repository:
    def __init__(self, root: Path, exclude: Sequence[str] = ()) -> None:
        self.root = root
        self._patterns = [
            Path(pattern.replace("\\", "/")).as_posix().removesuffix("/**") for pattern in exclude
        ]
        self._submodules: set[Path] = set()
        self._outlines: dict[Path, Outline] = {}
        self._projects: dict[tuple[Path, str | None], Project] = {}
        self._hierarchies: dict[tuple[Path, ...], Hierarchy] = {}
        self.unreadable: dict[Path, str] = {}
        self.run_folders: list[Path] = []
        """Those that were left out. One that the user placed with `--out` is part of the repository."""
        self.files = self._walk()
        scripts = (path for path in self.files if is_makefile(path) or path.suffix.lower() in SCRIPT_SUFFIXES)
        self._scripts = Scripts(scripts, self.peek)

    def _walk(self) -> list[Path]:
        """Leaves out what git ignores, hidden folders, build output, runs and Python environments."""
        ignored = git.ignored(self.root)
        files = []
        for place, folders, names in os.walk(self.root):
            folder = Path(place)
            if folder != self.root:
                if any(mark in names or mark in folders for mark in _NOT_SOURCE_MARKS):
                    folders.clear()
                    continue
                if RUNS_NAME in folder.relative_to(self.root).parts and has_ledger(folder):
                    self.run_folders.append(folder)
                    folders.clear()
                    continue
                if ".git" in names or ".git" in folders:
                    self._submodules.add(folder)
            folders[:] = [n for n in folders if n[0] != "." and n not in _BUILT and folder / n not in ignored]
            files += [folder / name for name in names if name != ".git" and not name.startswith("._")]
        return sorted(path for path in files if path not in ignored and path.is_file())

    def name_of(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.root)).as_posix()

    def is_excluded(self, path: Path) -> bool:
        """Such a file is never a target or a test by itself, though a target may use it."""
        places = (path, *path.parents[: max(len(path.parts) - len(self.root.parts) - 1, 0)])
        return any(
            place in self._submodules or any(fnmatch.fnmatch(self.name_of(place), p) for p in self._patterns)
            for place in (places if self._patterns or self._submodules else ())
        )

    def own_files(self, *suffixes: str) -> list[Path]:
        return [path for path in self.files if path.suffix.lower() in suffixes and not self.is_excluded(path)]

    def text(self, path: Path) -> str:
        """Empty for a file that cannot be read, which is then noted in `unreadable`."""
        try:
            return read_source(path)
        except InputError as error:
            self.unreadable[path] = str(error)
            return ""

    def peek(self, path: Path) -> str:
        """As `text`, for a file that no check needs."""
        try:
            return read_source(path)
        except InputError:
            return ""

    def outline(self, path: Path) -> Outline:
        if path not in self._outlines:
            self._outlines[path] = outline_of(self.text(path), path)
        return self._outlines[path]

    def hierarchy_of(self, files: Iterable[Path]) -> Hierarchy:
        return Hierarchy(self.root, dict.fromkeys(files), self.outline, self._scripts)

    @cached_property
    def verilog(self) -> list[Path]:
        return [path for path in self.files if path.suffix.lower() in (*SOURCE_SUFFIXES, *HEADER_SUFFIXES)]

    @cached_property
    def hierarchy(self) -> Hierarchy:
        return self.hierarchy_of(self.verilog)

    @cached_property
    def _verilog_by_folder(self) -> dict[Path, list[Path]]:
        below: dict[Path, list[Path]] = {}
        for path in self.verilog:
            for folder in path.parents[: len(path.parts) - len(self.root.parts)]:
                below.setdefault(folder, []).append(path)
        return below

    def hierarchy_under(self, folders: Sequence[Path]) -> Hierarchy:
        """One for each set of folders, so that many targets in one folder cost no more each."""
        key = tuple(folders)
        if key not in self._hierarchies:
            files = []
            for folder in folders:
                files += self._verilog_by_folder.get(folder) or Repository(folder).verilog
            self._hierarchies[key] = self.hierarchy_of(files)
        return self._hierarchies[key]

    def cocotb_makefiles(self) -> list[Path]:
        """Whatever they are called. One that another includes is only a part of that."""
        by_name: dict[str, list[Path]] = {}
        for path in filter(is_makefile, self.files):
            by_name.setdefault(path.name, []).append(path)
        parts = {
            path: [nearest(by_name[name], path) for name in included_by(self.peek(path)) if name in by_name]
            for paths in by_name.values()
            for path in paths
        }
        included = {part for path, own in parts.items() for part in own if part != path}
        return [
            path
            for path in sorted(parts)
            if not self.is_excluded(path) and (path not in included or path.name.lower() == "makefile")
            if is_cocotb_makefile("\n".join(map(self.text, [path, *parts[path]])))
        ]

    @cached_property
    def _cores(self) -> Cores:
        return Cores(self.root)

    def project(self, path: Path, part: str | None = None) -> Project:
        """`part` is a FuseSoC target or an apio environment."""
        if (path, part) not in self._projects:
            self._projects[path, part] = self._read(path, part)
        return self._projects[path, part]

    def _read(self, path: Path, part: str | None) -> Project:
        suffix = path.suffix.lower()
        if suffix == ".core":
            return self._cores.read(path, part)
        if suffix == ".ini":
            return read_apio(path, self.root, part)
        if part:
            raise InputError(f"project_target goes with a .core file or apio.ini, not with {path.name}")
        if suffix in (".yaml", ".yml"):
            return read_tiny_tapeout(path, self.root)
        if is_makefile(path):
            return read_makefile(path, self.root)
        if suffix in (".f", ".vc", ".lst", ".list", ".flist", ".cmd", ".txt"):
            return read_filelist(path, self.root)
        raise InputError(f"{path} is not a .f list, a .core file, info.yaml, apio.ini or a cocotb Makefile")
