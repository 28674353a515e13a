import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paircoder_rtl import testkit
from paircoder_rtl.testkit.mismatch import matches, pattern_of
from tests.debug.support import checked, failed, simulated

GUIDE = Path(testkit.__file__).with_name("guide.md").read_text()
PROBE = """
module dut(input clk, input in, input signed [3:0] d, output reg signed [3:0] q = 0,
           output through, output [1:0] half_known, output reg [15:0] edges = 0, output reg [15:0] falls = 0);
    reg unset;
    always @(posedge clk) begin q <= d; edges <= edges + 1; unset <= unset; end
    always @(negedge clk) falls <= edges;
    assign through = in;
    assign half_known = {in, unset};
endmodule
"""
PROBING = """
import cocotb, pytest
from cocotb.triggers import RisingEdge
from paircoder_rtl.testkit import Bench, Mismatch

@cocotb.test()
async def drive_never_passes_an_edge_and_tick_passes_exactly_its_own(dut):
    tb = Bench(dut, "clk")
    await tb.tick(d=-3)
    for level in [0, 1] * 10:
        await tb.drive(d=5, **{"in": level})
        tb.expect(through=level, q=-3, edges=1, half_known=f"{level}-")
    assert (tb.read("q"), tb.read("q", signed=True)) == (13, -3)
    await tb.tick(1000)
    tb.expect(q=5, edges=1001, falls=1001, half_known=None)
    await RisingEdge(dut.clk)
    await tb.tick(d=2)
    tb.expect(q=2, edges=1003)
    assert tb.cycle == 1003
    assert await tb.until(9, edges=1010) == 7

@cocotb.test()
async def faults_of_the_design_and_slips_of_the_test_differ(dut):
    tb = Bench(dut, "clk", period_ns=7)
    await tb.tick(d=1)
    with pytest.raises(Mismatch, match="needs 5 bits where the port has 4"):
        tb.expect(q=17)
    with pytest.raises(Mismatch, match="2'b1x, expected a known value") as caught:
        tb.read("half_known")
    assert caught.value.evidence["unchecked"]
    with pytest.raises(Mismatch, match="within 3 cycles"):
        await tb.until(3, q=2)
    with pytest.raises(AttributeError, match="no port named 'Q'"):
        tb.expect(Q=1)
    with pytest.raises(ValueError, match="compared nothing"):
        await tb.follow(lambda d: {"q": None}, [{"d": 1}])
    with pytest.raises(ValueError, match="no clock to tick"):
        await Bench(dut).tick()
    with pytest.raises(Mismatch, match="q is 3, expected 4"):
        await tb.follow(lambda d: {"q": 4}, [{"d": 4}, {"d": 3}])
    with pytest.raises(RuntimeError, match="too many drive"):
        for _ in range(100):
            await tb.drive(d=1)
"""
REGISTER_SLICE = """
module dut(input clk, iv, output ir, input [3:0] id,
           output reg ov = 0, input oready, output reg [3:0] od = 0);
    assign ir = !ov || oready;
    always @(posedge clk) if (ir) {ov, od} <= {iv, id};
endmodule
"""
STREAMING = """
    tb = Bench(dut, "clk")
    await tb.drive(iv=0, id=0, oready=0)
    source, sink = Stream(tb, "iv", "ir", "id", patience=30), Stream(tb, "ov", "oready", "od", patience=30)
    await source.send([9])
    assert await sink.receive(1) == [9]
    await transfer(source, sink, [n % 16 for n in range(60)])
    assert False, "all arrived"
"""


@settings(derandomize=True)
@given(st.integers(1, 70), st.integers(-(2**72), 2**72))
def test_a_number_matches_only_where_it_fits(width, number):
    wrapped = format(number % 2**width, f"0{width}b")
    assert matches(pattern_of(number, width), wrapped) == (-(2 ** (width - 1)) <= number < 2**width)


def test_patterns():
    assert matches(pattern_of("1?_-Z", 4), "1x0z")
    assert not matches(pattern_of(0, 1), "x")
    with pytest.raises(ValueError, match="must be 4 characters"):
        pattern_of("101", 4)
    with pytest.raises(TypeError):
        pattern_of(1.5, 4)


def test_the_trace_format_is_read_without_cocotb():
    code = "import sys, paircoder_rtl.testkit.trace; print('cocotb' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@pytest.mark.slow
def test_timing_and_errors_in_a_simulator(tmp_path):
    stage = simulated(tmp_path, PROBE, PROBING).stage("simulate")
    assert (stage.status, stage.metrics["tests"]) == ("pass", 2), stage.findings


@pytest.mark.slow
def test_the_guides_test_runs(tmp_path):
    design = """module dut #(parameter WIDTH = 4) (input clk, rst, en, output reg [WIDTH-1:0] q);
    always @(posedge clk) if (rst) q <= 0; else if (en) q <= q + 1'b1; endmodule"""
    assert checked(tmp_path, design, re.search(r"(?s)```python\n(.*?)```", GUIDE)[1]).status == "pass"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (("", ""), "all arrived"),
        (("if (ir) ", "if (ir || id == 7) "), r"od is 7, expected 6"),
        (("!ov || oready", "0"), "ir is 0, expected 1 within 30 cycles"),
    ],
)
def test_streams(tmp_path, fault, message):
    found = failed(
        tmp_path, REGISTER_SLICE.replace(*fault), STREAMING.replace("range(60)])", "range(60)], stall=0.7)")
    )
    assert re.search(message, found.verdict.stage("simulate").errors[0].message)
