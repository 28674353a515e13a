"""The flags that commands share. A command takes a group as one parameter of the group's type."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from typer import Option

from paircoder_rtl.errors import InputError

if TYPE_CHECKING:
    from paircoder_rtl.api.options import RtlOptions

Json = Annotated[bool, Option("--json", help="Print one JSON object; progress goes to standard error.")]
Tests = Annotated[
    list[Path] | None, Option("--test", metavar="FILE", help="A cocotb test or a Verilog bench. Repeatable.")
]
DomainName = Annotated[str, Option("--domain", metavar="D", help="The kind of artifact.")]
Target = Annotated[Path | None, Option("--target", metavar="IMAGE", help="A picture to match.")]
Html = Annotated[Path | None, Option("--html", metavar="FILE", help="Also write a self-contained report.")]


@dataclass
class MachineFlags:
    no_install: Annotated[bool, Option("--no-install", help="Never download a missing program.")] = False
    no_isolation: Annotated[
        bool, Option("--no-isolation", help="Run generated code even where no sandbox works.")
    ] = False

    def __post_init__(self) -> None:
        # Through the environment, so that worker processes obey too.
        if self.no_install:
            os.environ["PAIRCODER_NO_INSTALL"] = "1"
        if self.no_isolation:
            os.environ["PAIRCODER_NO_ISOLATION"] = "1"


@dataclass
class RtlFlags:
    top: Annotated[str | None, Option(metavar="MODULE", help="The top module, if there are several.")] = None
    includes: Annotated[
        list[Path] | None, Option("-I", "--include", metavar="DIR", help="An include folder.")
    ] = None
    defines: Annotated[
        list[str] | None, Option("-D", "--define", metavar="NAME[=VALUE]", help="A macro.")
    ] = None
    parameters: Annotated[
        list[str] | None, Option("--param", metavar="NAME=VALUE", help="Override a parameter of the top.")
    ] = None
    data: Annotated[list[Path] | None, Option(metavar="FILE", help="A file that the artifact reads.")] = None
    simulator: Annotated[
        str | None, Option(metavar="NAME", help="icarus or verilator. Default: whichever takes the code.")
    ] = None
    seed: Annotated[
        int | None, Option(metavar="N", help="Seeds tests, mutants and placement. Default: 1.")
    ] = None
    timeout: Annotated[float | None, Option(metavar="S", help="Seconds for each tool run. Default: 300.")] = (
        None
    )
    allow_latches: Annotated[
        list[str] | None, Option("--allow-latch", metavar="GLOB", help="A signal or module meant as a latch.")
    ] = None
    simulation_only: Annotated[
        list[str] | None, Option(metavar="MODULE", help="A module that synthesis leaves out.")
    ] = None
    mutants: Annotated[int | None, Option(metavar="N", help="Test the test with N mutants.")] = None
    min_kill: Annotated[
        float | None, Option(metavar="SHARE", help="The share of mutants, 0 to 1, that the test must kill.")
    ] = None
    coverage: Annotated[bool, Option("--coverage", help="Line and toggle coverage, through Verilator.")] = (
        False
    )
    board: Annotated[
        str | None, Option(metavar="B", help="Place and route for this board or board file.")
    ] = None
    clock: Annotated[list[str] | None, Option(metavar="[PORT=]MHZ", help="The clock to meet.")] = None
    pins: Annotated[
        list[str] | None, Option("--pin", metavar="PORT=RESOURCE", help="Connect a port to the board.")
    ] = None
    constraints: Annotated[Path | None, Option(metavar="FILE", help="Your own .pcf or .lpf file.")] = None
    on_board: Annotated[
        str | None, Option(metavar="WHERE", help="Run the test on the chip: virtual, or a serial port.")
    ] = None
    board_mode: Annotated[str | None, Option(metavar="MODE", help="stepped or burst. Default: auto.")] = None
    uart_pins: Annotated[
        str | None, Option(metavar="RX,TX", help="Pins for the link, on a board with no UART bridge.")
    ] = None
    no_cache: Annotated[bool, Option("--no-cache", help="Run every tool again.")] = False

    def options(self) -> "RtlOptions":
        """The keyword arguments for the flags that were given."""
        given: dict[str, Any] = {
            **vars(self),
            "defines": self.defines and _pairs(self.defines, "-D", bare_value="1"),
            "parameters": self.parameters and _pairs(self.parameters, "--param"),
            "pins": self.pins and _pairs(self.pins, "--pin"),
            "clock": self.clock and _clocks(self.clock),
            "uart_pins": self.uart_pins and tuple(self.uart_pins.split(",")),
            "coverage": self.coverage or None,
            "cache": False if self.no_cache else None,
            "no_cache": None,
        }
        return cast("RtlOptions", {name: value for name, value in given.items() if value not in (None, [])})


def _pairs(texts: list[str], flag: str, bare_value: str | None = None) -> dict[str, str]:
    pairs = {}
    for text in texts:
        name, equals, value = text.partition("=")
        if not name.strip() or not (equals or bare_value):
            raise InputError(f"{flag} takes NAME=VALUE, not {text!r}.")
        pairs[name.strip()] = value.strip() if equals else str(bare_value)
    return pairs


def _clocks(texts: list[str]) -> dict[str, float]:
    clocks = {}
    for text in texts:
        port, _, megahertz = text.rpartition("=")
        try:
            clocks[port.strip()] = float(megahertz.lower().removesuffix("mhz"))
        except ValueError:
            raise InputError(f"--clock takes MHZ or PORT=MHZ, such as 48 or clk=48, not {text!r}.") from None
    return clocks
