"""What the flow needs to know of an FPGA family. Each family's file fills it in."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Literal

from paircoder_rtl.toolchain.catalog import ProgramSpec

if TYPE_CHECKING:
    from paircoder_rtl.fpga.boards import Board
    from paircoder_rtl.fpga.flow import Build
    from paircoder_rtl.netlist.model import Cell, Netlist

Pull = Literal["up", "down"]
Clocking = tuple[float, str]
"""MHz, and Verilog that drives the wires `clock` and `locked`."""


@dataclass(frozen=True)
class Pad:
    """A pin of the package, and how its buffer is set up."""

    site: str
    pull: Pull | None = None
    settings: dict[str, str] = field(default_factory=dict)
    """As the family's constraint files name them, such as IO_TYPE."""


@dataclass(frozen=True)
class Constraints:
    pads: dict[str, Pad] = field(default_factory=dict)
    """By port bit: `clk`, `led[3]`."""
    clocks: dict[str, float] = field(default_factory=dict)
    """MHz by port."""
    ignored: tuple[str, ...] = ()
    """Statements that bear on the bitstream and are not carried over."""


@dataclass(frozen=True)
class Site:
    """A kind of place on the chip, of which nextpnr counts the use."""

    label: str
    cells: str = ""
    """A pattern for the mapped cells that take one, where they have another name than the site."""
    in_summary: bool = True


@dataclass(frozen=True)
class FlipFlop:
    """The plainest register, with its output on Q."""

    kind: str
    clock_pin: str
    data_pin: str
    tied_low: tuple[str, ...] = ()
    parameters: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Knob:
    """A build setting: for each value, a command before synthesis or the flags that it adds to a tool."""

    tool: Literal["script", "synthesis", "nextpnr"]
    values: Mapping[str, str]
    """The default comes first."""

    @property
    def default(self) -> str:
        return next(iter(self.values))

    @classmethod
    def unless_off(cls, flag: str) -> "Knob":
        return cls("synthesis", {"on": "", "off": flag})


COMMON_KNOBS = {
    "mapping": Knob(
        "script",
        {"default": ""}
        | {
            name: f"scratchpad -copy abc9.script.{script} abc9.script"
            for name, script in (("area", "default.area"), ("flow2", "flow2"), ("flow3", "flow3"))
        },
    ),
    "clock_enables": Knob.unless_off("-nodffe"),
    "block_ram": Knob.unless_off("-nobram"),
    "timing_weight": Knob(
        "nextpnr", {n: f"--placer-heap-timingweight={n}" for n in ("10", "20", "40", "80")}
    ),
    "criticality": Knob("nextpnr", {n: f"--placer-heap-critexp={n}" for n in ("2", "4", "7")}),
    "router": Knob("nextpnr", {name: f"--router={name}" for name in ("router1", "router2")}),
}


@dataclass(frozen=True)
class Costs:
    """Delays in ns, as nextpnr has them."""

    flip_flop: float
    lut: float
    """From its slowest input."""
    carry_bit: float
    block_ram: float
    multiplier: float | None = None


def setting(cell: "Cell", name: str, default: str) -> str:
    """A text parameter of a primitive, which may have been left at its default."""
    return cell.parameters.get(name, default).strip()


def number(cell: "Cell", name: str, default: int) -> int:
    digits = setting(cell, name, "")
    return int(digits, 2) if re.fullmatch("[01]+", digits) else default


def statements(text: str) -> Iterator[tuple[int, str]]:
    """Of a constraint file that ends each with a semicolon: its line, and its words one space apart."""
    row = 1
    for piece in re.sub(r"(#|//).*", "", text).split(";"):
        if words := piece.split():
            blank = len(piece) - len(piece.lstrip())
            yield row + piece.count("\n", 0, blank), re.sub(" ?= ?", "=", " ".join(words))
        row += piece.count("\n")


class NoReadBack(Exception):
    """The bitstream cannot be turned back into Verilog. The message says why."""


class Family(ABC):
    name: ClassVar[str]
    parts: ClassVar[Mapping[str, str]]
    """What nextpnr calls each part."""
    default_board: ClassVar[str]
    """For a design that holds this family's primitives, when no board is named."""

    wheel: ClassVar[str]
    nextpnr: ClassVar[str]
    packer: ClassVar[str]
    extra: ClassVar[str] = ""
    """The extra that brings the wheel, where it is not always installed."""
    packer_module: ClassVar[str] = ""
    """Where the packer is a Python module, and not in the wheel."""
    constraints_suffix: ClassVar[str]
    comment_mark: ClassVar[str] = "#"
    mapping_starts_at: ClassVar[str]
    """The label in Yosys's script before which the design is still as it was written."""
    synthesis_flags: ClassVar[tuple[str, ...]] = ("-latches warn",)
    can_start_at_zero: ClassVar[str] = ""
    """A selection of Yosys's registers, where not all can."""
    pad_buffers: ClassVar[Mapping[str, str]] = {}
    """By direction, the cell that nextpnr wants on each port. It then also wants a pin for each."""
    times_as_mapped: ClassVar[bool] = True
    """nextpnr times the netlist as Yosys leaves it, and works out the frequency of a PLL's outputs."""
    net_marks: ClassVar[str]
    """A pattern for what nextpnr adds to a net's name for I/O cells and global buffers."""
    cell_marks: ClassVar[str]
    """The same for a cell's name, as it packs."""

    sites: ClassVar[Mapping[str, Site]]
    logic_site: ClassVar[str]
    register_site: ClassVar[str]
    area: ClassVar[tuple[str, ...]]
    """The resources that a design's logic spends, by nextpnr's names."""
    counted: ClassVar[Mapping[str, Mapping[str, int]]]
    """For each metric, how many of it the mapped cells that match a pattern are."""
    memory_cells: ClassVar[tuple[str, ...]]
    """As Yosys selects them."""
    pad_cells: ClassVar[str]
    """A pattern for the primitives that must sit on a pin."""
    common_names: ClassVar[str] = ""
    """A pattern for the primitives whose names people and other makers use too."""
    untimed_cells: ClassVar[tuple[str, ...]] = ()
    """Primitives whose inner delay nextpnr does not know."""
    untimed_wires: ClassVar[str] = ""
    """A pattern for the wires, in its SDF file, at which nextpnr loses a path."""

    knobs: ClassVar[Mapping[str, Knob]]
    worth_trying: ClassVar[Mapping[str, tuple[Mapping[str, str], ...]]]
    """Choices of knobs, by goal."""
    carry_pins: ClassVar[tuple[str, str]]
    block_ram_bits: ClassVar[int]
    block_ram_writes: ClassVar[int]
    block_ram_wakes_late: ClassVar[bool] = False
    """It reads as zero for some microseconds after configuration."""
    cells_hold: ClassVar[str]
    """What fits in each kind of cell, in a sentence for a seat."""
    why_no_multiplier: ClassVar[str]

    library_files: ClassVar[tuple[str, ...]]
    """Yosys's models, in its share folder. NAME.vh beside the family's file may fill the empty ones."""
    readers: ClassVar[tuple[ProgramSpec, ...]] = ()
    """The programs that `read_back` needs."""

    @property
    def multiplier_cells(self) -> str:
        return "|".join(self.counted["multipliers"])

    def count(self, cell_types: Iterable[str]) -> dict[str, int]:
        """The metrics of these mapped cells."""
        kinds = Counter(cell_types)
        return {
            metric: sum(
                kinds[k] * each for rule, each in rules.items() for k in kinds if re.fullmatch(rule, k)
            )
            for metric, rules in self.counted.items()
        }

    @abstractmethod
    def costs(self, board: "Board") -> Costs: ...

    @abstractmethod
    def synthesis(self, board: "Board") -> str:
        """The Yosys command, with the options that the part needs."""

    def mapping(self, synthesis: str, *, any_pins: bool) -> list[str]:
        """The rest of that command, from `mapping_starts_at`."""
        return [f"{synthesis} -run {self.mapping_starts_at}:check"]

    @abstractmethod
    def nextpnr_arguments(self, board: "Board", constraints: str, *, any_pins: bool) -> list[str]:
        """The part, its constraints file, and the file for the packer unless any pins will do."""

    @abstractmethod
    def pack_arguments(self, board: "Board") -> list[str]:
        """From what nextpnr wrote to the bitstream, which is the last."""

    @abstractmethod
    def pad_constraint(self, port: str, pad: Pad) -> str: ...

    @abstractmethod
    def clock_constraint(self, port: str, mhz: float) -> str: ...

    @abstractmethod
    def read_constraints(self, text: str, path: Path) -> Constraints: ...

    @abstractmethod
    def flip_flop(self, falling: bool) -> FlipFlop: ...

    @abstractmethod
    def pll(self, board: "Board", reference: str, mhz: float, passed: str = "") -> Clocking | None:
        """The setting nearest to `mhz`, fed by the board's clock on `reference`.

        A PLL may take that pin for itself, so logic that needs the board's clock names a wire in `passed`.
        """

    def make_timeable(self, mapped: "Netlist") -> None:
        """Where not `times_as_mapped`: change the netlist, but not what it does, so that nextpnr can."""
        raise NotImplementedError

    def oscillator(self, board: "Board", mhz: float) -> Clocking | None:
        """The setting nearest to `mhz`, if the part has an oscillator that is fit to clock a design."""
        return None

    @abstractmethod
    def made_mhz(self, maker: "Cell", pin: str, reference: float) -> float | None:
        """The frequency at an output of a PLL or an oscillator. None where that is no clock, or not fixed."""

    def current_sinks(self, board: "Board") -> tuple[str, ...]:
        """The pins of the part's LED driver, in order."""
        return ()

    def led_driver(self, board: "Board", lit: Mapping[str, tuple[str, str]]) -> str:
        """Verilog for it. `lit` has, for each pin in use, the top's port and the net that is 1 for on."""
        raise NotImplementedError

    def without_macros(self, library: str) -> str:
        """The text of `library_files`, for tools that read it with no preprocessor."""
        return library

    @abstractmethod
    def read_back(
        self, build: "Build", board: "Board", top: str, pads: Mapping[str, Pad], timeout: float
    ) -> str:
        """The bitstream as Verilog. Raises NoReadBack."""
