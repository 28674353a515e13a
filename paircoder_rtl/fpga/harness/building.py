"""A design inside its harness, built into a bitstream whose timing can be relied on."""

import contextlib
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from paircoder_rtl.errors import InputError, UnavailableError
from paircoder_rtl.fpga import flow, pll
from paircoder_rtl.fpga.boards import Board
from paircoder_rtl.fpga.families.family import Pad
from paircoder_rtl.fpga.harness import gateware, protocol
from paircoder_rtl.fpga.harness.dut import Dut, HarnessLimit
from paircoder_rtl.fpga.harness.gateware import STEPPED_PACE, Plan
from paircoder_rtl.fpga.harness.link import BAUD
from paircoder_rtl.fpga.harness.timing import Timing, timing_of
from paircoder_rtl.toolchain import progress

Mode = Literal["auto", "stepped", "burst"]

_LEAST_DIVIDER = 8
_BAUD_TOLERANCE = 0.025
_EASY_MHZ = 27
"""Up to here a hasty placement is tried first."""
_RETREAT = 0.9
"""Of the rate that a build reached, what the next one is asked for."""
_WORTH_A_PLL = 1.2
_SECONDS, _CHARACTERS_EACH_SECOND = 15, 3000
"""A first guess at a build. Later ones go by what it took on this machine."""


@dataclass(frozen=True)
class Target:
    board: Board
    pads: Mapping[str, Pad]
    divider: int
    mode: Mode
    seed: int
    timeout: float
    clocks: Mapping[str, float] = field(default_factory=dict)
    """--clock"""


@dataclass(frozen=True)
class Built:
    plan: Plan
    build: flow.Build
    timing: Timing | None
    """None where it does not fit."""
    why_stepped: str = ""
    why_slower: str = ""
    """Than the design's own clock, in bursts."""

    def mhz(self, board: Board) -> float:
        return self.plan.pll.mhz if self.plan.pll else board.clock.mhz


def harness_pads(board: Board, uart_pins: tuple[str, str] | None, is_virtual: bool) -> dict[str, Pad]:
    """A virtual board has no wires to get wrong, so where no pins are known any two will do."""
    if board.clock.is_internal:
        raise HarnessLimit(f"{board.name} has only the FPGA's own oscillator, which is too rough for a UART")
    free = [resource for resource in board.resources.values() if resource.kind == "connector"]
    if uart_pins:
        rx, tx = (board.find(f"pin:{name}") or board.resource(name) for name in uart_pins)
        if len({rx.pad.site, tx.pad.site, board.clock.pin}) < 3:
            raise InputError("--uart-pins takes two different pins, and neither can be the clock's.")
    elif board.uart:
        rx, tx = board.resource("uart_rx"), board.resource("uart_tx")
    elif is_virtual and len(free) >= 2:
        rx, tx = free[:2]
    else:
        raise InputError(
            f"{board.name} has no UART to the host. Wire a serial adapter to two pins and name them with "
            f"--uart-pins RX,TX (RX is the FPGA's input); `paircoder-rtl boards {board.name}` lists them."
        )
    return {"clk": board.resource("clk").pad, "rx": rx.pad, "tx": tx.pad}


def baud_divider(board: Board) -> int:
    exact = board.clock.mhz * 1e6 / BAUD
    if exact < _LEAST_DIVIDER or abs(round(exact) / exact - 1) > _BAUD_TOLERANCE:
        raise HarnessLimit(f"a clock of {board.clock.mhz:g} MHz cannot be divided to {BAUD} baud")
    return round(exact)


@contextlib.contextmanager
def building(dut: Dut, board: Board) -> Iterator[float]:
    """Shows the progress of `build_harness`, and gives the seconds to expect."""
    size = len(dut.verilog)
    guess, like = _SECONDS + size / _CHARACTERS_EACH_SECOND, (board.part, progress.size_class(size))
    with progress.working("building the harness", expected=guess, like=like) as work:
        yield work.expected or guess


def build_harness(dut: Dut, first_inputs: int, target: Target, folder: Path) -> Built:
    """In bursts where that works and is allowed, else stepped at a pace that the design keeps up with."""
    wiring, board = dut.wiring, target.board
    why_stepped, pace = "", STEPPED_PACE
    if wiring.both_edges:
        why_stepped = f"the design uses more of {wiring.clock} than its rising edge"
    elif target.mode == "burst" or (target.mode == "auto" and wiring.clock):
        built = _in_bursts(dut, first_inputs, target, folder)
        why_stepped = _trouble(built, board)
        if not why_stepped:
            return built
        pace = built.timing.pace_needed(board.clock.mhz) if built.timing else pace
    if target.mode == "burst":
        raise HarnessLimit(f"bursts are not possible, as {why_stepped}; use --board-mode stepped")
    for _ in range(2):
        built = _build(dut, first_inputs, pace, target, folder)
        trouble = _trouble(built, board)
        if not trouble:
            return replace(built, why_stepped=why_stepped)
        if not built.timing:
            break
        pace = built.timing.pace_needed(board.clock.mhz) + 1
    raise UnavailableError(f"The test was not run on {board.name}: {trouble}. Try another --seed or board.")


def _in_bursts(dut: Dut, first_inputs: int, target: Target, folder: Path) -> Built:
    """At the design's clock; failing that, at what the first build reached; and last at the board's."""
    board = target.board
    given = board.clock.mhz
    mhz = dut.wiring.clock and dut.clock_mhz(board, target.clocks)
    why_slower = f"no PLL of the {board.part} comes nearer"
    for _ in range(2):
        if not mhz or pll.same_frequency(given, mhz):
            break
        source = pll.pll(board, gateware.PLL_PORTS[0], mhz, gateware.PLL_PORTS[1])
        if not source or abs(source.mhz - mhz) >= abs(given - mhz):
            break
        built = _build(dut, first_inputs, 1, target, folder, source)
        if not (trouble := _trouble(built, board)):
            return replace(built, why_slower=why_slower)
        why_slower, mhz = trouble, _RETREAT * built.timing.burst_mhz if built.timing else 0
        if not _WORTH_A_PLL * given < mhz < source.mhz:
            break
    return replace(_build(dut, first_inputs, 1, target, folder), why_slower=why_slower)


def _build(
    dut: Dut,
    first_inputs: int,
    pace: int,
    target: Target,
    folder: Path,
    source: pll.ClockSource | None = None,
) -> Built:
    identity = (protocol.VERSION, dut.verilog, first_inputs, pace, source and source.mhz)
    plan = Plan(dut.wiring, zlib.crc32(repr(identity).encode()), target.divider, pace, first_inputs, source)
    (folder / "harness.il").write_text(gateware.generate(plan), encoding="utf-8")
    (folder / "dut.v").write_text(dut.verilog + gateware.pll_module(plan), encoding="utf-8")
    board = target.board
    for hasty in (True, False) if not source and board.clock.mhz <= _EASY_MHZ else (False,):
        build = flow.build(
            folder,
            board,
            files=["dut.v", "harness.il"],
            top=gateware.TOP,
            pads=target.pads,
            clocks={"clk": board.clock.mhz},
            other_mhz=source.mhz if source else None,
            hasty=hasty,
            seed=target.seed,
            timeout=target.timeout,
        )
        built = Built(plan, build, timing_of(build, board) if build.fits else None)
        if not (built.timing and _trouble(built, board)):
            break
    return built


def _trouble(built: Built, board: Board) -> str:
    if built.timing:
        return built.timing.trouble(built.plan, board.clock.mhz)
    build = built.build
    over = [
        f"{use.used} {kind} of {use.available}" for kind, use in build.use.items() if use.used > use.available
    ]
    return f"the design and its harness do not fit the {board.part} ({', '.join(over) or build.no_room})"
