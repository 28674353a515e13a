"""What a virtual board simulates: the bitstream where that can be read back, else the mapped netlist."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from paircoder_rtl.fpga import flow, primitives
from paircoder_rtl.fpga.boards import Board
from paircoder_rtl.fpga.families.family import NoReadBack, Pad
from paircoder_rtl.toolchain import progress


@dataclass(frozen=True)
class Model:
    kind: Literal["bitstream", "netlist"]
    verilog: str
    why_netlist: str = ""


def model_of(build: flow.Build, board: Board, top: str, pads: Mapping[str, Pad], timeout: float) -> Model:
    try:
        with progress.working("reading the bitstream back", like=board.part):
            verilog = board.family.read_back(build, board, top, pads, timeout)
        return Model("bitstream", _with_cells(verilog, board))
    except NoReadBack as why:
        verilog = build.netlist.read_text(encoding="utf-8", errors="replace")
        return Model("netlist", _with_cells(verilog, board), str(why))


def _with_cells(netlist: str, board: Board) -> str:
    """A chip has no X, and one from a memory that was never read or written would spread to the link."""
    return netlist + re.sub(r"\breg(?=\s*\[)", "bit", primitives.library(board.family, netlist))
