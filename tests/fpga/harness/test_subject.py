import pytest

from paircoder_rtl.fpga.boards import load_board
from paircoder_rtl.fpga.harness.dut import HarnessLimit
from tests.fpga.harness.support import subject_of


def design(ports, body):
    return f"module dut({ports}); {body} endmodule"


@pytest.mark.parametrize(
    ("body", "clock", "both_edges"),
    [
        ("always @(posedge a) q <= c;", "a", False),
        ("always @(posedge b, negedge a) if (!a) q <= 0; else q <= c;", "b", False),
        ("reg half = 0; always @(posedge a) half <= ~half; always @(posedge half) q <= c;", "a", False),
        ("reg m [0:1]; always @(posedge a) m[b] <= c; always @* q = m[c];", "a", False),
        ("always @(negedge a) q <= c;", "a", True),
        ("wire n = ~a; always @(posedge n) q <= c;", "a", True),
        ("reg r; always @(posedge a) r <= c; wire g = a & b; always @(posedge g) q <= r;", "a", True),
        ("always @* q = a ^ b;", None, False),
    ],
)
def test_the_clock_is_found_from_the_netlist(body, clock, both_edges, tmp_path):
    wiring = subject_of(design("input a, b, c, output reg q", body), tmp_path).wiring
    assert (wiring.clock, wiring.both_edges) == (clock, both_edges)
    assert [port.name for port in wiring.inputs] == [name for name in "abc" if name != clock]


@pytest.mark.parametrize(
    ("ports", "body", "message"),
    [
        ("input a, inout sda, output q", "assign q = sda;", "inout: sda"),
        (
            "input wclk, rclk, d, output reg q",
            "reg r; always @(posedge wclk) r <= d; always @(posedge rclk) q <= r;",
            "unrelated: rclk, wclk",
        ),
        ("input a, b, d, output reg q", "wire g = a & b; always @(posedge g) q <= d;", "which of a, b"),
        ("input [1:0] io, output reg q", "always @(posedge io[0]) q <= io[1];", r"io\[0\] is one bit"),
        ("input a", "", "no output"),
        (
            "input clk, d, output reg q",
            "wire fast; reg r; SB_PLL40_CORE pll (.REFERENCECLK(clk), .PLLOUTCORE(fast));"
            "always @(posedge clk) r <= d; always @(posedge fast) q <= r;",
            "unrelated: clk, pll.PLLOUTCORE",
        ),
        ("input a, output q", "SB_IO pad (.PACKAGE_PIN(q), .D_OUT_0(a));", "SB_IO must sit on"),
    ],
)
def test_what_cannot_be_carried_is_named(ports, body, message, tmp_path):
    with pytest.raises(HarnessLimit, match=message):
        subject_of(design(ports, body), tmp_path)


def test_a_clock_that_the_design_makes_comes_from_the_harness_at_the_same_rate(tmp_path):
    source = 'wire c; SB_HFOSC #(.CLKHF_DIV("0b01")) osc (.CLKHF(c)); always @(posedge c) q <= d;'
    dut = subject_of(design("input d, output reg q", source), tmp_path)
    assert (dut.wiring.clock, dut.clock_mhz(load_board("icebreaker"), {"": 10})) == ("osc.CLKHF", 24)
    assert "SB_HFOSC" not in dut.verilog
