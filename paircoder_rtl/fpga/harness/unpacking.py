"""What a virtual board simulates: the bitstream where that can be read back, else the mapped netlist."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.fpga import flow, primitives
from paircoder_rtl.fpga.boards import Board, Pad
from paircoder_rtl.fpga.parts import nextpnr_package
from paircoder_rtl.toolchain import programs, sandbox
from paircoder_rtl.toolchain.catalog import ProgramSpec
from paircoder_rtl.verdict import clip

ICEBOX_VLOG = ProgramSpec(
    "icebox_vlog", "simulating an iCE40 bitstream", remedy="apt install fpga-icestorm fpga-icestorm-chipdb"
)
_NOT_DECODED = ("ICESTORM_DSP", "ICESTORM_SPRAM")


@dataclass(frozen=True)
class Model:
    kind: Literal["bitstream", "netlist"]
    verilog: str
    why_netlist: str = ""


def model_of(build: flow.Build, board: Board, top: str, pads: Mapping[str, Pad], timeout: float) -> Model:
    blocks = [kind for kind in _NOT_DECODED if kind in build.use and build.use[kind].used]
    if board.family != "ice40":
        why = "no tool reads an ECP5 bitstream back"
    elif blocks:
        why = f"icebox_vlog does not read {' or '.join(blocks)} back"
    elif icebox_vlog := programs.locate(ICEBOX_VLOG):
        verilog = _unpack(icebox_vlog, build, board, top, pads, timeout)
        return Model("bitstream", _with_cells(verilog, board))
    else:
        why = f"IceStorm's icebox_vlog is not installed ({ICEBOX_VLOG.remedy})"
    verilog = build.netlist.read_text(encoding="utf-8", errors="replace")
    return Model("netlist", _with_cells(verilog, board), why)


def _with_cells(netlist: str, board: Board) -> str:
    """A chip has no X, and one from a memory that was never read or written would spread to the link."""
    return netlist + re.sub(r"\breg(?=\s*\[)", "bit", primitives.library(board.family, netlist))


def _unpack(
    icebox_vlog: programs.Program,
    build: flow.Build,
    board: Board,
    top: str,
    pads: Mapping[str, Pad],
    timeout: float,
) -> str:
    assert build.bitstream
    pins = "".join(f"set_io {name} {pad.site}\n" for name, pad in pads.items())
    (build.folder / "unpacked.pcf").write_text(pins, encoding="utf-8")
    package = nextpnr_package(board.family, board.package)
    commands: list[list[sandbox.Argument]] = [
        [icebox_vlog.sibling("iceunpack"), build.bitstream.name, "unpacked.asc"],
        [icebox_vlog, "-s", "-n", top, "-d", package, "-p", "unpacked.pcf", "unpacked.asc"],
    ]
    for command in commands:
        outcome = sandbox.run(command, build.folder, limits=sandbox.Limits(timeout, output_mb=64), split=True)
        if not outcome.ok:
            raise UnavailableError(f"IceStorm could not read the bitstream back: {clip(outcome.errors, 400)}")
    # It declares each port twice, which Icarus allows only where the directions follow the header.
    return re.sub(
        r"(module \w+) \((.*)\);",
        lambda header: f"{header[1]} ({', '.join(pads)}); {header[2].replace(',', ';')};",
        outcome.output,
        count=1,
    )
