"""`.f` lists: the plus dialect (`+incdir+`, `+define+`), the dash dialect (`-I`, `-D`), and both mixed."""

import glob
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from paircoder_rtl.design.files import boundary, read_source
from paircoder_rtl.design.model import Design, Parameters
from paircoder_rtl.design.outline import outline_of
from paircoder_rtl.design.readers.project import HEADER_SUFFIXES, SOURCE_SUFFIXES, Project, existing, joined
from paircoder_rtl.errors import InputError

_MOST_LISTS = 200
_WORD = re.compile(r'/\*.*?(?:\*/|\Z)|(?://|#)[^\n]*|((?:"[^"\n]*"|\\"|(?!//\s)\S)+)', re.DOTALL)
_VARIABLE = re.compile(r"\$(?:\{(\w+)\}|\((\w+)\)|(\w+))")
_TOP_FLAGS = ("-s", "-top", "--top", "--top-module", "-top-module")
_TIMESCALE_FLAGS = (
    *("-timescale", "--timescale", "+timescale"),
    *("--timescale-override", "-override_timescale", "-override-timescale"),
)
_PARAMETER_FLAGS = ("-P", "-G", "-g", "+parameter", "-pvalue", "-defparam", "-generic_top", "--generic_top")
_VALUE_FLAGS = (
    *("-f", "-F", "-c", "-v", "-l", "-y", "-I", "-D", "-incdir", "-define"),
    *(*_TOP_FLAGS, *_TIMESCALE_FLAGS, *_PARAMETER_FLAGS),
)
_NAMING_FILES = (*SOURCE_SUFFIXES, *HEADER_SUFFIXES, ".f", ".vlt", ".vhd", ".vhdl")


@dataclass
class Arguments:
    """Simulator arguments, gathered. Flags that do not describe the design are passed over."""

    root: Path
    files: list[Path] = field(default_factory=list)
    includes: list[Path] = field(default_factory=list)
    defines: dict[str, str] = field(default_factory=dict)
    parameters: Parameters = field(default_factory=dict)
    top: str | None = None
    timescale: str | None = None
    libraries: list[Path] = field(default_factory=list)
    library_suffixes: list[str] = field(default_factory=lambda: list(SOURCE_SUFFIXES))
    waiver_files: list[Path] = field(default_factory=list)
    read: list[Path] = field(default_factory=list)

    def take_list(self, path: Path, folders: list[Path]) -> None:
        """Paths start from the first of `folders` in which the most of the listed files exist."""
        if path in self.read:
            return
        if len(self.read) >= _MOST_LISTS:
            raise InputError(f"{self.read[0]} leads to more than {_MOST_LISTS} lists: merge some")
        self.read.append(path)
        words = _words(path)
        named = [word for word in words if word.lower().endswith((*SOURCE_SUFFIXES, ".f"))]
        folder = max(folders, key=lambda start: sum(os.path.isfile(joined(start, name)) for name in named))  # noqa: PTH113
        self.take(words, folder, path)

    def take(self, words: Iterable[str], folder: Path, source: Path) -> None:
        remaining, after_unknown = iter(words), False
        for word in remaining:
            flag, _, joined_value = word.partition("=")
            may_be_value, after_unknown = after_unknown, False
            if word in _VALUE_FLAGS and not word.startswith("+"):
                value = next(remaining, None)
                if value is None:
                    raise InputError(f"{source}: {word} needs a value after it")
                self._flag(word, value, folder, source)
            elif flag in _VALUE_FLAGS:
                self._flag(flag, joined_value, folder, source)
            elif word.startswith(("+", "-pvalue+")):
                flag, *values = re.findall(r'(?:"[^"]*"|[^+])+', word) or [""]
                for value in values:
                    self._flag(flag if word[0] == "-" else f"+{flag.lower()}", value, folder, source)
            elif word[:2] in ("-I", "-D", "-P", "-G", "-y") or (word[:2] == "-g" and joined_value):
                self._flag(word[:2], word[2:], folder, source)
            elif word.startswith("-"):
                after_unknown = "=" not in word
            elif not may_be_value or word.lower().endswith(_NAMING_FILES) or _is_code(joined(folder, word)):
                # Simulators have hundreds of flags. What follows one is its value, unless it is a source.
                self._file(word, folder, source)

    def _flag(self, flag: str, value: str, folder: Path, source: Path) -> None:
        name, equals, text = value.partition("=")
        if flag in ("-f", "-c", "-F"):
            nested = existing(folder, value, source)
            self.take_list(nested, [nested.parent] if flag == "-F" else [folder, nested.parent])
        elif flag in ("-v", "-l"):
            if value.lower().endswith(SOURCE_SUFFIXES):
                self._file(value, folder, source)
        elif flag in ("-I", "-incdir", "+incdir"):
            self.includes.append(joined(folder, value))
        elif flag in ("-D", "-define", "+define"):
            self.defines[name] = text if equals else "1"
        elif flag in _PARAMETER_FLAGS and equals:
            self.parameters[re.split("[./]", name)[-1]] = (
                int(text) if re.fullmatch(r"-?\d{1,18}", text) else text
            )
        elif flag in ("-y", "+libdir"):
            self.libraries.append(joined(folder, value))
        elif flag == "+libext":
            self.library_suffixes.append(value)
        elif flag in _TIMESCALE_FLAGS:
            unit, _, precision = value.partition("/")
            self.timescale = f"{unit or '1ns'}/{precision or '1ps'}"
        elif flag in _TOP_FLAGS:
            self.top = self.top or value

    def _file(self, name: str, folder: Path, source: Path) -> None:
        if glob.has_magic(name) and (matches := sorted(glob.glob(name, root_dir=folder))):  # noqa: PTH207
            for match in matches:
                self._named_file(match, folder, source)
        else:
            self._named_file(name, folder, source)

    def _named_file(self, name: str, folder: Path, source: Path) -> None:
        suffix = Path(name).suffix.lower()
        if suffix in (".vhd", ".vhdl"):
            raise InputError(f"{source} names {name}: only Verilog and SystemVerilog can be checked")
        if suffix == ".f":
            self._flag("-f", name, folder, source)
        elif suffix == ".vlt":
            self.waiver_files.append(existing(folder, name, source))
        elif suffix not in (".c", ".cc", ".cpp", ".so") and (suffix or "/" in name):
            self.files.append(existing(folder, name, source))

    def design(self) -> Design:
        files = list(dict.fromkeys(self.files))
        if self.libraries:
            files += self._from_libraries(files)
        includes = [*self.includes, *self.libraries]
        includes += [path.parent for path in files if path.suffix.lower() in HEADER_SUFFIXES]
        return Design(
            files=tuple(files),
            top=self.top,
            includes=tuple(folder for folder in dict.fromkeys(includes) if folder.is_dir()),
            defines=self.defines,
            parameters=dict(sorted(self.parameters.items())),
            root=self.root,
            timescale=self.timescale,
        )

    def _from_libraries(self, files: list[Path]) -> list[Path]:
        """A `-y` folder supplies a missing module from the file that bears its name."""
        units = [unit for path in files for unit in outline_of(read_source(path)).units]
        settled = {unit.name for unit in units}
        wanted = [*filter(None, [self.top]), *(name for unit in units for name in unit.instances)]
        found = []
        for name in wanted:
            if name not in settled:
                settled.add(name)
                places = (f / f"{name}{suffix}" for f in self.libraries for suffix in self.library_suffixes)
                if path := next((place for place in places if place.is_file()), None):
                    found.append(path)
                    units = list(outline_of(read_source(path)).units)
                    settled.update(unit.name for unit in units)
                    wanted += [name for unit in units for name in unit.instances]
        return found


def _is_code(path: Path) -> bool:
    """For a file with an unusual suffix, such as `.vlog`."""
    try:
        return bool(outline_of(read_source(path)).units)
    except (InputError, OSError, ValueError):
        return False


def _words(path: Path) -> list[str]:
    def variable(found: re.Match[str]) -> str:
        name = found[1] or found[2] or found[3]
        if boundary.get():
            raise InputError(
                f"{path} uses ${name}, and the environment may not be read here: spell the path out"
            )
        if name not in os.environ:
            raise InputError(f"{path} uses ${name}, which is not set: export it first")
        return os.environ[name]

    words = []
    for line in re.sub(r"\\\n", " ", read_source(path)).split("\n"):
        # Icarus takes a whole line as one file name, spaces included.
        spaced = re.fullmatch(r'\s*([^-+#/"\s][^"]*\.s?v)\s*', line, re.IGNORECASE)
        one_name = spaced and " " in spaced[1] and not re.search(r"\.\w+\s|//|/\*|\*/|\s[-+#]", spaced[1])
        words.append(f'"{spaced[1]}"' if spaced and one_name else line)
    found = [match[1] for match in _WORD.finditer("\n".join(words)) if match[1]]
    return [_unquoted(_VARIABLE.sub(variable, word)) for word in found]


def _unquoted(word: str) -> str:
    """Quotes around a path go; those of a macro's or parameter's value are part of it."""
    return word.replace('\\"', '"') if "=" in word else word.replace('"', "")


def read_filelist(path: Path, root: Path) -> Project:
    """A list does not say where its tool starts, so its own folder is tried, then each up to `root`."""
    path, root = joined(Path(), path), joined(Path(), root)
    arguments = Arguments(root)
    arguments.take_list(path, [path.parent, *(up for up in path.parents if up.is_relative_to(root)), root])
    design = arguments.design()
    if not design.files:
        raise InputError(f"{path} lists no Verilog file")
    return Project(design, waiver_files=tuple(arguments.waiver_files), read=tuple(arguments.read))


def expand_lists(design: Design) -> Design:
    """The design with each `.f` among its files replaced by what it lists. The design's own values win."""
    whole = replace(design, files=())
    for path in design.files:
        is_list = path.suffix.lower() == ".f"
        whole = whole.merged(read_filelist(path, design.root).design if is_list else Design((path,)))
    return whole.merged(replace(design, files=(), includes=()))
