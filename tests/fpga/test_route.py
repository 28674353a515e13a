import pytest

import paircoder_rtl.api.verify as api
from paircoder_rtl import generate
from paircoder_rtl.bundled import bundled
from paircoder_rtl.errors import InputError
from tests.fpga.support import bitstream, line_of, route, rules

pytestmark = pytest.mark.slow

SLOW = """
module product(input clk, input [7:0] a, b, output reg [15:0] y);
  wire [15:0] p = a * b;
  always @(posedge clk) y <= p;
endmodule
module top(input clk, input [7:0] a, b, output [15:0] y, output reg [7:0] z);
  reg [7:0] held;
  always @(posedge clk) {held, z} <= {a, b};
  product inner(clk, held, z, y);
endmodule
"""
DIVIDED = """
module top(input clk, input [5:0] a, output reg [11:0] y);
  reg [7:0] count = 0;
  always @(posedge clk) count <= count + 1;
  wire slow = count[7];
  always @(posedge slow) y <= y * a * a + 1;
endmodule
"""


@pytest.mark.parametrize("board", ["icestick", "ulx3s-12f"])
def test_missed_clock_names_the_lines(tmp_path, board):
    result = route(tmp_path, SLOW, board, clocks={"": 350})
    (finding,) = result.findings
    assert (result.status, finding.rule, finding.file) == ("fail", "timing", "design.v")
    assert finding.line == line_of(SLOW, "a * b")
    assert "to register y" in finding.message
    assert "8-bit multiplication  | wire [15:0] p = a * b;" in result.evidence
    (clock,) = result.details["clocks"]
    assert clock["fmax_mhz"] == result.metrics["fmax_mhz"] < 350
    assert sum(step["delay_ns"] for step in clock["path"]) == pytest.approx(
        1000 / clock["fmax_mhz"], rel=0.05
    )


def test_wide_combinational_module_is_timed_whole(tmp_path):
    verilog = """
    module top(input [119:0] a, b, input drive, inout [119:0] bus, output [119:0] y);
      assign y = a + bus;
      assign bus = drive ? b : 120'bz;
    endmodule"""
    result = route(tmp_path, verilog)
    assert (result.status, result.metrics["flip_flops"], bitstream(result)) == ("pass", 0, None)
    assert result.metrics["luts"] >= 120
    # A carry chain of 120 bits; between bare registers the part reaches several hundred MHz.
    assert 12 < result.metrics["fmax_mhz"] < 60


def test_falling_edge_design_gets_a_whole_cycle(tmp_path):
    verilog = """module top(input clk, input [31:0] a, b, output reg [31:0] y);
      always @({} clk) y <= a + b;
    endmodule"""
    rising, falling = (
        route(tmp_path / edge, verilog.format(edge)).metrics["fmax_mhz"] for edge in ("posedge", "negedge")
    )
    assert falling == pytest.approx(rising, rel=0.2)


def test_design_that_does_not_fit_names_its_largest_consumer(tmp_path):
    verilog = """
    module top(input clk, we, input [11:0] at, input [15:0] d, output reg [15:0] q, r);
      reg [15:0] little[0:255];
      reg [15:0] huge[0:4095];
      always @(posedge clk) if (we) {huge[at], little[at[7:0]]} <= {d, ~d};
                            else {q, r} <= {huge[at], little[at[7:0]]};
    endmodule"""
    result = route(tmp_path, verilog)
    (finding,) = result.findings
    assert (result.status, finding.rule, finding.line) == ("fail", "does-not-fit", line_of(verilog, "huge"))
    assert "17 of 16 block RAMs" in finding.message
    assert result.evidence.index("16 cells") < result.evidence.index("memory little")


def test_fmax_is_that_of_the_clock_with_least_slack(tmp_path):
    verilog = """
    module top(input fast, slow, input [7:0] a, output reg [7:0] n, output reg [15:0] y);
      always @(posedge fast) n <= n + 1;
      always @(posedge slow) y <= y * a + 1;
    endmodule"""
    result = route(tmp_path, verilog, clocks={"fast": 150, "slow": 5})
    fast, slow = result.details["clocks"]
    assert (result.status, fast["name"], slow["constraint_mhz"]) == ("pass", "fast", 5)
    assert result.metrics["fmax_mhz"] == fast["fmax_mhz"] > slow["fmax_mhz"]
    assert any("between different clocks" in gap for gap in result.not_checked)


def test_clock_of_unknown_frequency_is_no_pass_until_it_is_given(tmp_path):
    unknown = route(tmp_path / "a", DIVIDED, clocks={"": 200})
    assert (unknown.status, rules(unknown)) == ("inconclusive", ["clock-not-constrained"])
    assert route(tmp_path / "b", DIVIDED, clocks={"": 200, "slow": 1}).status == "pass"
    with pytest.raises(InputError, match="no clock of that name"):
        route(tmp_path / "c", DIVIDED, clocks={"clock": 200})


def test_nothing_to_time_is_no_pass(tmp_path):
    result = route(tmp_path, "module top(input a, output y); assign y = 0; endmodule")
    assert (result.status, rules(result)) == ("inconclusive", ["clock-not-timed"])


def test_own_pll_is_held_to_its_own_frequency(tmp_path):
    verilog = """
    module top(input clk, input [7:0] a, output reg [15:0] y);
      wire fast;
      SB_PLL40_CORE #(.DIVF(7'd79), .DIVQ(3'd2), .FILTER_RANGE(3'd1))
          pll (.REFERENCECLK(clk), .PLLOUTGLOBAL(fast), .RESETB(1'b1), .BYPASS(1'b0));
      always @(posedge fast) y <= y * a + 1;
    endmodule"""
    result = route(tmp_path / "a", verilog)
    assert rules(result) == ["timing"]
    assert result.details["clocks"][0]["constraint_mhz"] == pytest.approx(240, rel=0.001)
    assert rules(route(tmp_path / "b", verilog, "ulx3s-12f")) == ["wrong-family"]


def test_same_seed_same_bitstream(tmp_path):
    verilog = (bundled("examples") / "blinky" / "blinky.v").read_text()
    first, again, other = (
        bitstream(route(tmp_path / str(n), verilog, seed=seed)) for n, seed in enumerate((1, 1, 2))
    )
    assert first == again != other


def test_pinned_logic_with_no_clock_is_still_timed(tmp_path):
    verilog = "module top(input a, b, output y); assign y = a ^ b; endmodule"
    result = route(tmp_path, verilog, pins={"a": "pmod_1", "b": "pmod_2", "y": "led0"})
    assert result.status == "pass"
    assert bitstream(result)
    assert result.metrics["fmax_mhz"] > 100


def test_clock_without_a_board_states_its_default():
    verdict = api.verify(bundled("examples") / "counter" / "counter.v", clock=50)
    assert verdict.stage("route").status == "pass"
    assert any("LFE5U-85F, the default" in gap for gap in verdict.not_checked)


def test_recorded_replies_close_timing_on_a_draft_that_is_too_slow(tmp_path):
    example = bundled("examples") / "timing"
    options = {"board": "icebreaker", "clock": 36, "out": tmp_path}
    record = generate(example / "spec.md", draft=example / "draft.v", model=f"replay:{example}", **options)
    slow = record.history[0].verdict
    assert (slow.stage("simulate").status, rules(slow.stage("route"))) == ("pass", ["timing"])
    assert "sum = sum + " in slow.evidence
    assert record.status == "pass", record.verdict.evidence
    assert record.verdict.stage("route").metrics["fmax_mhz"] > 36
