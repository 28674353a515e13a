"""A design inside its harness, built into a bitstream whose timing can be relied on."""

import json
import math
import re
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from paircoder_rtl.errors import InputError, UnavailableError
from paircoder_rtl.fpga import flow
from paircoder_rtl.fpga.boards import Board
from paircoder_rtl.fpga.families.family import Pad
from paircoder_rtl.fpga.harness import gateware, protocol
from paircoder_rtl.fpga.harness.dut import Dut, HarnessLimit
from paircoder_rtl.fpga.harness.gateware import STEPPED_PACE, Plan
from paircoder_rtl.fpga.harness.link import BAUD

Mode = Literal["auto", "stepped", "burst"]

_GATE_NS = 10
"""Allowed for a gated clock to reach its flip-flops, which nextpnr leaves out of a path between clocks."""
_LEAST_DIVIDER = 8
_BAUD_TOLERANCE = 0.025
# posedge clk$SB_IO_IN_$glb_clk  |  negedge $glbnet$clk$TRELLIS_IO_IN
_BOARD_CLOCK = re.compile(r"(pos|neg)edge (\$glbnet\$)*clk(\$.*)?")


@dataclass(frozen=True)
class Target:
    board: Board
    pads: Mapping[str, Pad]
    divider: int
    mode: Mode
    seed: int
    timeout: float


@dataclass(frozen=True)
class Built:
    plan: Plan
    build: flow.Build
    why_stepped: str = ""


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


def build_harness(dut: Dut, first_inputs: int, target: Target, folder: Path) -> Built:
    """In bursts where that works and is allowed, else stepped at a pace that the design keeps up with."""
    wiring = dut.wiring
    why_stepped, pace = "", STEPPED_PACE
    if wiring.both_edges:
        why_stepped = f"the design uses more of {wiring.clock} than its rising edge"
    elif target.mode == "burst" or (target.mode == "auto" and wiring.clock):
        built = _build(dut, first_inputs, 1, target, folder)
        why_stepped = _trouble(built, target.board)
        if not why_stepped:
            return built
        pace = _pace_needed(built.build, target.board) if built.build.fits else pace
    if target.mode == "burst":
        raise HarnessLimit(f"bursts are not possible, as {why_stepped}; use --board-mode stepped")
    for _ in range(2):
        built = _build(dut, first_inputs, pace, target, folder)
        trouble = _trouble(built, target.board)
        if not trouble:
            return Built(built.plan, built.build, why_stepped)
        if not built.build.fits:
            break
        pace = _pace_needed(built.build, target.board) + 1
    raise UnavailableError(
        f"The test was not run on {target.board.name}: {trouble}. Try another --seed or board."
    )


def _build(dut: Dut, first_inputs: int, pace: int, target: Target, folder: Path) -> Built:
    identity = (protocol.VERSION, dut.verilog, first_inputs, pace)
    plan = Plan(dut.wiring, zlib.crc32(repr(identity).encode()), target.divider, pace, first_inputs)
    (folder / "harness.il").write_text(gateware.generate(plan), encoding="utf-8")
    (folder / "dut.v").write_text(dut.verilog, encoding="utf-8")
    build = flow.build(
        folder,
        target.board,
        files=["dut.v", "harness.il"],
        top=gateware.TOP,
        pads=target.pads,
        clocks={"clk": target.board.clock.mhz},
        seed=target.seed,
        timeout=target.timeout,
    )
    return Built(plan, build)


def _trouble(built: Built, board: Board) -> str:
    build, mhz = built.build, board.clock.mhz
    if not build.fits:
        over = [
            f"{use.used} {kind} of {use.available}"
            for kind, use in build.use.items()
            if use.used > use.available
        ]
        return f"the design and its harness do not fit the {board.part} ({', '.join(over) or build.no_room})"
    fmax = min((clock.fmax_mhz for clock in build.clocks if clock.net == "clk"), default=0)
    if fmax < mhz:
        return f"the harness reaches {fmax:.1f} MHz, and the board's clock is {mhz:g} MHz"
    period = 1000 / mhz
    for starts_on_board_clock, ends_on_board_clock, delay in _gated_paths(build):
        if not built.plan.burst:
            allowed = (1.5 if ends_on_board_clock else built.plan.pace - 1.5) * period - _GATE_NS
        elif starts_on_board_clock:
            allowed = period / 2
        else:
            allowed = period - _GATE_NS * ends_on_board_clock
        if delay > allowed:
            return f"a path of {delay:.1f} ns has {allowed:.1f} ns in the harness at {mhz:g} MHz"
    return ""


def _pace_needed(build: flow.Build, board: Board) -> int:
    # In a burst, a way from inputs to outputs lies within the board's clock and has half a cycle.
    delays = [delay for _, _, delay in _gated_paths(build)]
    delays += [500 / clock.fmax_mhz for clock in build.clocks]
    return max(math.ceil((max(delays, default=0) + _GATE_NS) * board.clock.mhz / 1000 + 1.5), STEPPED_PACE)


def _gated_paths(build: flow.Build) -> Iterator[tuple[bool, bool, float]]:
    """The worst path between each two clocks, but for the board's own: at which ends that is, and its ns."""
    report = json.loads((build.folder / "report.json").read_bytes())
    for path in report["critical_paths"]:
        start, end = (bool(_BOARD_CLOCK.fullmatch(path[side])) for side in ("from", "to"))
        if "<async>" not in (path["from"], path["to"]) and not (start and end):
            yield start, end, sum(step["delay"] for step in path["path"])
