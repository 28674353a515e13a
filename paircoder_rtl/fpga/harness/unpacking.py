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
# SB_RAM40_4KNW #(
#   .READ_MODE(1), ...
# ) ram40_6_13 (
#   ... .WCLKN(n3), ... .RCLK(clk)
# );
_RAM = re.compile(r"SB_RAM40_4K\w*(?P<rest> #\([^;]*?\) ram40_(?P<x>\d+)_(?P<y>\d+) \([^;]*;)")
# .ramb_tile 6 13
# 100010000000000000000111110001011000000000
_INVERTED_TILE = re.compile(r"(?m)^\.ram[bt]_tile (\d+) (\d+)\s+1")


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
    layout = (build.folder / "unpacked.asc").read_text(encoding="utf-8", errors="replace")
    # It declares each port twice, which Icarus allows only where the directions follow the header.
    return re.sub(
        r"(module \w+) \((.*)\);",
        lambda header: f"{header[1]} ({', '.join(pads)}); {header[2].replace(',', ';')};",
        _with_ram_edges(outcome.output, layout),
        count=1,
    )


def _with_ram_edges(verilog: str, layout: str) -> str:
    """Give each block RAM the clock edges that the bits in `layout` select.

    A RAM has two tiles, and the first bit of each inverts one clock. The lower tile has the write clock
    on the 1k parts and the read clock on all others. Some releases of icebox_vlog know that only of the 8k,
    and so exchange the two edges on an UltraPlus.
    """
    inverted = {(int(x), int(y)) for x, y in _INVERTED_TILE.findall(layout)}
    ports = "WR" if re.search(r"(?m)^\.device 1k$", layout) else "RW"

    def corrected(ram: re.Match[str]) -> str:
        x, y = int(ram["x"]), int(ram["y"])
        falling = sorted(port for above, port in enumerate(ports) if (x, y + above) in inverted)
        rest = re.sub(
            r"\.([RW])CLKN?\(", lambda pin: f".{pin[1]}CLK{'N' * (pin[1] in falling)}(", ram["rest"]
        )
        return "SB_RAM40_4K" + "".join(f"N{port}" for port in falling) + rest

    return _RAM.sub(corrected, verilog)
