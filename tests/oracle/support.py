"""Small designs and tests, and one call that writes and verifies them."""

import textwrap

from paircoder_rtl import verify

COUNTER = """\
module counter #(parameter WIDTH = 4) (input clk, input rst, input en, output reg [WIDTH-1:0] q);
  wire [WIDTH-1:0] next = q + 1'b1;
  always @(posedge clk)
    if (rst) q <= 0;
    else if (en) q <= next;
endmodule
"""

HEADER = """\
import cocotb
from cocotb.clock import Clock
from cocotb.triggers import FallingEdge, RisingEdge, Timer, with_timeout

@cocotb.test()
async def check(dut):
"""
FIRST_BODY_LINE = HEADER.count("\n") + 1

START = """
Clock(dut.clk, 10, "ns").start(start_high=False)
dut.rst.value, dut.en.value = 1, 1
await RisingEdge(dut.clk)
await FallingEdge(dut.clk)
dut.rst.value = 0
"""
COUNTS = f"""{START}
for expected in range(1, 20):
    await FallingEdge(dut.clk)
    assert int(dut.q.value) == expected % 2 ** int(dut.WIDTH.value)
"""


def cocotb_test(body, after=""):
    return HEADER + textwrap.indent(body.strip("\n"), "    ") + "\n" + after


def check(folder, design, test=None, bench=None, **options):
    (folder / "design.v").write_text(design)
    tests = [folder / "test_design.py"] * bool(test) + [folder / "design_tb.v"] * bool(bench)
    for path, text in zip(tests, filter(None, [test, bench]), strict=True):
        path.write_text(text)
    return verify(folder / "design.v", tests=tests, **{"cache": False, **options})


def errors(verdict):
    return [(found.rule, found.blame, found.line) for found in verdict.findings if found.severity == "error"]


def rules(verdict):
    return {(rule, blame) for rule, blame, _ in errors(verdict)}


def bench(ending, width=4):
    return f"""module tb;
  reg clk = 0, rst = 1; wire [{width - 1}:0] q;
  counter #({width}) dut(clk, rst, 1'b1, q);
  always #5 clk = ~clk;
  initial begin
    #12 rst = 0; #30;
    {ending}
    $finish;
  end
endmodule
"""
