"""A tool-neutral description of a design."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from paircoder_rtl.design.files import shown
from paircoder_rtl.verdict import Record

ParameterValue = int | float | str
"""A string is Verilog text, such as `8'hFF`; a Verilog string keeps its quotes."""
Parameters = dict[str, ParameterValue]
Simulator = Literal["icarus", "verilator"]


@dataclass(frozen=True)
class Design:
    files: tuple[Path, ...]
    top: str | None = None
    """None: the one module that nothing instantiates."""
    includes: tuple[Path, ...] = ()
    defines: dict[str, str] = field(default_factory=dict)
    parameters: Parameters = field(default_factory=dict)
    """Overrides of the top's parameters: the values that ship."""
    data: tuple[Path, ...] = ()
    """Files for `$readmemh` and the like, beyond those that the sources name themselves."""
    root: Path = Path()
    """Findings name files relative to this folder, and data files are looked for in it too."""
    timescale: str | None = None
    """For files that set none, such as `1ns/1ps`."""
    reused: tuple[Path, ...] = ()
    """Those of its files and headers that it only builds on. No mutant falls in them."""
    copy_of: Path | None = None
    """The folder that `root` stands in for. Files that were left there are named relative to it."""

    def shown(self, path: Path) -> str:
        """A file's name in findings. No file that was left behind takes the name of one in `root`."""
        if self.copy_of and not path.is_relative_to(self.root):
            name = shown(path, self.copy_of)
            if not (self.root / name).exists():
                return name
        return shown(path, self.root)

    def merged(self, other: "Design") -> "Design":
        """With the other's files and folders after its own. The other's macros and parameters win."""
        return replace(
            self,
            files=tuple(dict.fromkeys(self.files + other.files)),
            top=self.top or other.top,
            timescale=self.timescale or other.timescale,
            includes=self.includes + other.includes,
            defines=self.defines | other.defines,
            parameters=self.parameters | other.parameters,
        )


class Port(Record):
    name: str
    direction: Literal["input", "output", "inout"]
    width: int
    signed: bool = False


@dataclass(frozen=True)
class Testbench:
    """A cocotb test (`.py`) or a plain Verilog bench (`.v`, `.sv`)."""

    path: Path
    sources: tuple[Path, ...] = ()
    """More Verilog that only simulation reads: a wrapper, models, the rest of a bench."""
    top: str | None = None
    """The module to simulate, where it is not the design's top."""
    parameter_sets: tuple[Parameters, ...] = ()
    """Empty: those that a cocotb test declares in `PARAMETERS`, else the shipped values."""
    own_values: tuple[str, ...] = ()
    """Parameters for which a set's value outranks the design's."""
    python: Path | None = None
    """The interpreter of the user's own environment, with its own cocotb (1 or 2)."""
    generated: bool = False
    includes: tuple[Path, ...] = ()
    defines: dict[str, str] = field(default_factory=dict)
    plusargs: tuple[str, ...] = ()
    environment: dict[str, str] = field(default_factory=dict)
    python_path: tuple[Path, ...] = ()
    """More folders in which a cocotb test finds the modules that it imports."""
    timescale: str | None = None

    @property
    def is_cocotb(self) -> bool:
        return self.path.suffix.lower() == ".py"
