"""Small designs, and a harness around them that is simulated before synthesis."""

import contextlib
import random
from collections.abc import Iterator
from pathlib import Path

from paircoder_rtl.fpga import pll, primitives
from paircoder_rtl.fpga.boards import load_board
from paircoder_rtl.fpga.harness import gateware, virtual
from paircoder_rtl.fpga.harness.dut import Dut, examine
from paircoder_rtl.fpga.harness.link import Line
from paircoder_rtl.fpga.harness.protocol import Vector
from paircoder_rtl.toolchain import programs, sandbox

IDENTIFIER = 0x7E7D_1234
ACCUMULATOR = """module dut(input clk, input [7:0] d, output reg [7:0] q = 0);
  always @(posedge clk) q <= q + d;
endmodule
"""


def yosys(folder: Path, script: str) -> None:
    outcome = sandbox.run([programs.require("yosys"), "-q", "-p", script], folder)
    assert outcome.ok, outcome.output


def subject_of(verilog: str, folder: Path) -> Dut:
    (folder / "dut.v").write_text(verilog)
    yosys(folder, "read_verilog -sv dut.v; hierarchy -top dut; write_rtlil design.il")
    return examine(folder / "design.il", "dut", 120)


def harness_verilog(dut: Dut, folder: Path, pace: int, divider: int = virtual.DIVIDER, mhz: float = 0) -> str:
    """With `mhz`, the bursts play on the PLL of a board that has 100 MHz."""
    board = load_board("ecpix5-45f")
    source = pll.pll(board, gateware.PLL_PORTS[0], mhz, gateware.PLL_PORTS[1]) if mhz else None
    plan = gateware.Plan(dut.wiring, IDENTIFIER, divider, pace, pll=source)
    clocks = gateware.pll_module(plan) + primitives.library(board.family, source.verilog) if source else ""
    (folder / "harness.il").write_text(gateware.generate(plan))
    yosys(folder, "read_rtlil harness.il; proc; opt_clean; write_verilog -noattr harness.v")
    return (folder / "harness.v").read_text() + dut.verilog + clocks


@contextlib.contextmanager
def powered(verilog: str, folder: Path, divider: int = virtual.DIVIDER) -> Iterator[Line]:
    with virtual.virtual_board(verilog, gateware.TOP, folder, 12, divider, 600) as line:
        yield line


def accumulator_vectors(count: int) -> list[Vector]:
    """Every vector changes the sum, so one that is lost or applied twice spoils all that follow."""
    chance, total, vectors = random.Random(1), 0, []
    for _ in range(count):
        addend = chance.randrange(1, 256)
        vectors.append(Vector(addend, total, 0xFF, tick=True))
        total = (total + addend) % 256
    return vectors
