"""What the oracle is asked to check."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from paircoder_rtl.design.model import Design, Simulator, Testbench


@dataclass(frozen=True)
class Checks:
    tests: tuple[Testbench, ...] = ()
    simulator: Simulator | None = None
    """None: Icarus, and Verilator where Icarus refuses the code."""
    seed: int = 1
    timeout: float = 300.0
    """Seconds for each run of a tool."""
    generated: bool = False
    """A model wrote the design: it runs only in isolation, and is held to stricter rules."""
    skip: tuple[str, ...] = ()
    """Stages to leave out. The verdict lists them as not checked."""
    allow_latches: tuple[str, ...] = ()
    """Glob patterns of signals or modules whose latches are intended."""
    simulation_only: tuple[str, ...] = ()
    """Modules that synthesis leaves out."""
    waiver_files: tuple[Path, ...] = ()
    """Verilator `.vlt` files."""

    mutants: int = 0
    min_kill: float | None = None
    coverage: bool = False
    against: Design | None = None

    board: str | None = None
    """A board's name, or the path of its TOML file."""
    clocks: dict[str, float] = field(default_factory=dict)
    """MHz by clock port; the key "" stands for every clock."""
    pins: dict[str, str] = field(default_factory=dict)
    """Port to board resource, as `--pin` takes it."""
    constraints: Path | None = None
    on_board: str | None = None
    """`virtual` or a serial port."""
    board_mode: Literal["auto", "stepped", "burst"] = "auto"
    uart_pins: tuple[str, str] | None = None
    """The board's receive and transmit pins for the harness, where it has no UART bridge."""
