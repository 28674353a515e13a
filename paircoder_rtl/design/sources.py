"""A self-contained copy of a design under plain names: all that a tool ever sees of it.

The copy keeps user text out of scripts and commands, lets the sandbox hide every other file,
and is the key of the cache.
"""

import re
from collections import deque
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath

from paircoder_rtl.design.files import find, read_data, read_source
from paircoder_rtl.design.model import Design
from paircoder_rtl.design.outline import Unit, outline_of
from paircoder_rtl.design.values import identifier
from paircoder_rtl.errors import InputError
from paircoder_rtl.toolchain.cache import digest

PRELUDE = "src/_prelude.vh"
"""Compiled first: the default timescale and the user's macros."""

HDL_SUFFIXES = (".v", ".sv", ".vh", ".svh", ".vlg", ".h", ".inc", ".svi", ".vinc", ".def", ".vlt")
MEMORY_SUFFIXES = (".hex", ".mem", ".bin", ".mif", ".rom", ".vmem", ".memh", ".memb", ".init")
DATA_SUFFIXES = (*MEMORY_SUFFIXES, ".dat", ".data", ".txt", ".csv", ".vec", ".tv", ".list")
OUTPUT_SUFFIXES = (".vcd", ".fst", ".lxt", ".lxt2", ".fsdb", ".vvp", ".log")
"""Left by an earlier simulation, and often huge."""

# Patterns, not pyslang: staging comes before the cache is asked, and must not wait for that import.
_COMMENT = r"//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)"
_NAMED_FILE = re.compile(
    _COMMENT
    + r'|(?P<use>`include\s*|\$readmem[hb]\s*\(\s*|\$fopen\s*\(\s*(?="[^"\n]*"\s*,\s*"r))?'
    + r'"(?P<name>(?:[^"\\\n]|\\.)*)"?'
)
# $fopen(VECTORS, "r")   |   $readmemh(name, words)
_READS_BY_NAME = re.compile(r'\$fopen\s*\(\s*[^"\s][^;]*,\s*"r|\$readmem[hb]\s*\(\s*[^"\s]')
_STAGED_NAME = re.compile(r"(?:[^\s:'\"`(]*/)?(src/[\w.]*\w)", re.ASCII)


@dataclass
class Sources:
    order: list[str] = field(default_factory=list)
    """What to compile, relative to the work folder. It starts with PRELUDE."""
    files: dict[str, bytes] = field(default_factory=dict)
    origins: dict[str, str] = field(default_factory=dict)
    inputs: list[Path] = field(default_factory=list)
    """Every file of the user's that was read."""
    reused: list[str] = field(default_factory=list)
    """The staged names of `Design.reused`."""

    @cached_property
    def digest(self) -> str:
        return digest(self.order, self.origins, self.reused, list(self.files), *self.files.values())

    def origin(self, name: str) -> str:
        """The user's path for a name that a tool printed."""
        staged = _STAGED_NAME.fullmatch(name)
        return self.origins.get(staged[1] if staged else name, name)

    def restore_names(self, text: str) -> str:
        return (
            _STAGED_NAME.sub(lambda found: self.origins.get(found[1], found[0]), text)
            if "src/" in text
            else text
        )

    def text(self, name: str) -> str:
        return self.files[name].decode(errors="replace")

    def line(self, name: str, number: int) -> str:
        lines = self.text(name).split("\n") if name in self.files else []
        return lines[number - 1] if 0 < number <= len(lines) else ""

    def code(self) -> dict[str, str]:
        """The Verilog by staged name, with comments blanked and lines where they were."""
        return {
            name: without_comments(self.text(name))
            for name in self.files
            if name.startswith("src/") and name in self.origins
        }

    def declaration(self, module: str, file: str | None = None, line: int = 0) -> tuple[str, Unit] | None:
        """Its staged file and outline. Where `ifdef branches each declare it, `file` and `line` choose."""
        for name in [file] if file else self.code():
            text = self.text(name)
            units = [unit for unit in outline_of(text).units if unit.name == module] if module in text else []
            if units := [unit for unit in units if not line or text.count("\n", 0, unit.span[0]) < line]:
                return name, units[-1]
        return None

    def write(self, folder: Path) -> None:
        for name, content in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)


def stage(design: Design, *, confined: bool = False) -> Sources:
    """`confined`, for generated code, follows no name out of the design's own and include folders."""
    if not design.files:
        raise InputError("there is no source file to check.")
    return _Stager(design, confined).run()


def without_comments(text: str) -> str:
    pattern = _COMMENT + r'|("(?:[^"\\\n]|\\.)*"?)'
    return re.sub(pattern, lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)


def _prelude(design: Design) -> bytes:
    timescale = "".join((design.timescale or "1ns/1ps").split()).lower()
    if not re.fullmatch(r"10{0,2}[munpf]?s/10{0,2}[munpf]?s", timescale):
        raise InputError(f"{design.timescale!r} is no timescale. Give a unit and a precision, as in 1ns/1ps.")
    lines = [f"`timescale {timescale}"]
    for name, value in design.defines.items():
        if re.search(r"[\r\n\0]|\\$", value):
            raise InputError(f"the value of macro {name} must be a single line.")
        lines.append(f"`define {identifier(name, 'a macro')} {value}")
    return "\n".join([*lines, ""]).encode(errors="replace")


class _Stager:
    def __init__(self, design: Design, confined: bool) -> None:
        self.design = design
        self.confined = confined
        self.sources = Sources([PRELUDE], {PRELUDE: _prelude(design)})
        self.any_string = False
        """Whether the code opens a file through a variable, so that any string may be its name."""
        self.names: dict[Path, str] = {}
        self.unread: deque[tuple[str, Path]] = deque()
        self.folders = list(dict.fromkeys([*design.includes, *(path.parent for path in design.files)]))
        self.folders += [] if confined else [design.root]

    def run(self) -> Sources:
        for folder in self.design.includes:
            if not folder.is_dir():
                raise InputError(f"the include folder {folder} does not exist. Check -I.")
        for path in self.design.data:
            self._copy(path.name, path)
        for path in self.design.files:
            if path.suffix.lower() in (".vhd", ".vhdl", ".py", ".md"):
                raise InputError(f"{path} is not Verilog or SystemVerilog. A cocotb test goes after --test.")
            if (name := self._name(path)) not in self.sources.order:
                self.sources.order.append(name)
            while self.unread:
                name, found = self.unread.popleft()
                self.sources.files[name] = (self._linked(read_source(found), found) + "\n").encode()
        # A parameter or a macro may name a memory's contents too.
        for value in (*self.design.parameters.values(), *self.design.defines.values()):
            self._linked(str(value), self.design.files[0])
        reused = set(map(Path.resolve, self.design.reused))
        self.sources.reused = [name for path, name in self.names.items() if path in reused]
        return self.sources

    def _name(self, path: Path) -> str:
        if (real := path.resolve()) not in self.names:
            stem = re.sub(r"\W", "_", path.stem, flags=re.ASCII)[:80]
            suffix = path.suffix.lower() if path.suffix.lower() in HDL_SUFFIXES else ".v"
            name = f"src/{stem}{suffix}"
            while name in self.sources.files:
                stem += f"_{len(self.names)}"
                name = f"src/{stem}{suffix}"
            self.names[real] = name
            self.sources.files[name] = b""
            self.sources.origins[name] = self.design.shown(path)
            self.sources.inputs.append(path)
            self.unread.append((name, path))
        return self.names[real]

    def _copy(self, name: str, path: Path) -> None:
        self.sources.files[name] = read_data(path)
        self.sources.inputs.append(path)

    def _linked(self, text: str, path: Path) -> str:
        """Bring in each file that the text names, and point the text at the copy."""
        self.any_string |= bool(_READS_BY_NAME.search(text))

        def link(found: re.Match[str]) -> str:
            staged = found["name"] and self._bring(found["name"], (found["use"] or "")[:8], path.parent)
            return f'{found["use"] or ""}"{staged}"' if staged else found[0]

        return _NAMED_FILE.sub(link, text)

    def _bring(self, name: str, use: str, beside: Path) -> str | None:
        """The name that replaces `name`, where it needs one."""
        written = PurePosixPath(name.replace("\\", "/"))
        suffix = written.suffix.lower()
        local = not written.is_absolute() and ".." not in written.parts
        is_code = use == "`include" or (not use and suffix in HDL_SUFFIXES)
        is_read = bool(use) or (
            self.any_string and not self.confined and suffix not in ("", *OUTPUT_SUFFIXES)
        )
        if is_code:
            allowed = local or (suffix in HDL_SUFFIXES and bool(use))
        elif local:
            allowed = is_read or suffix in DATA_SUFFIXES
        else:
            allowed = not written.is_absolute() and (is_read or suffix in MEMORY_SUFFIXES)
        path = find(name, [beside, *self.folders]) if allowed else None
        if (
            path
            and self.confined
            and not any(path.resolve().is_relative_to(f.resolve()) for f in self.folders)
        ):
            path = None
        if path is None:
            declared = not is_code and any(data.name == written.name for data in self.design.data)
            return written.name if declared and name != written.name else None
        if is_code and use:
            return self._name(path)
        if is_code:
            # Perhaps included through a macro, which only the tools can expand.
            self.sources.files.setdefault(str(written), f'`include "{self._name(path)}"\n'.encode())
            return None
        if (
            local
            and "\\" not in name
            and self.sources.files.get(str(written), read_data(path)) == read_data(path)
        ):
            self._copy(str(written), path)
            return None
        # Short, since a parameter that holds the name may have a fixed width.
        staged = f"d/{len(self.sources.files)}"
        self._copy(staged, path)
        return staged
