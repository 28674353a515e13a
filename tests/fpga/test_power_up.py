import pytest

from paircoder_rtl.errors import InputError
from paircoder_rtl.fpga import flow
from tests.fpga.support import bitstream, line_of, route, rules

pytestmark = pytest.mark.slow

# Passes any test that starts with a reset. Yosys recodes `state` one-hot, where all-zero is no state.
UART = """
module uart #(parameter CLK_HZ = 12_000_000) (input clk, input rst, input rx, output reg tx);
  localparam DIV = CLK_HZ / 2_000_000;
  reg [1:0] state;
  reg [5:0] n;
  reg [2:0] sent;
  always @(posedge clk)
    if (rst) begin state <= 0; tx <= 1; n <= 0; sent <= 0; end
    else begin
      n <= state == 0 || n == DIV - 1 ? 0 : n + 1;
      case (state)
        0: begin tx <= 1; if (!rx) state <= 1; end
        1: begin tx <= 0; if (n == DIV - 1) state <= 2; end
        2: begin tx <= sent[0]; if (n == DIV - 1) begin sent <= sent + 1; if (sent == 7) state <= 3; end end
        3: begin tx <= 1; if (n == DIV - 1) state <= 0; end
      endcase
    end
endmodule
"""


def test_uart_gets_a_power_on_reset(tmp_path):
    result = route(tmp_path, UART, to_flash=True)
    assert (result.status, result.details["pins"]["rst"]) == ("pass", "power-on reset")
    assert result.details["power_up_cycles"] > 0


def test_simulation_catches_the_uart_built_the_plain_way(tmp_path, monkeypatch):
    """With no power-on reset and registers left undefined, the mapped UART never answers."""
    run_script = flow.run_script

    def plain(folder, script, timeout):
        written = script.index("design -save whole") + 1
        before = [command for command in script[:written] if command != "zinit -all"]
        return run_script(folder, [*before, "zinit -all", *script[written:]], timeout)

    monkeypatch.setattr(flow, "run_script", plain)
    result = route(tmp_path, UART.replace("rst", "clear"), to_flash=True, pins={"clear": "0"})
    assert any("tx of the mapped netlist differs" in finding.message for finding in result.errors)


def test_reset_by_another_name_is_caught_until_it_is_mapped(tmp_path):
    verilog = UART.replace("rst", "clear")
    tied = route(tmp_path / "a", verilog, to_flash=True, pins={"clear": "0"})
    assert (tied.status, rules(tied)) == ("fail", ["dead-at-power-up"])
    assert tied.findings[0].line == line_of(verilog, "always")
    assert route(tmp_path / "b", verilog, to_flash=True, pins={"clear": "reset"}).status == "pass"


def test_reset_that_an_idle_button_holds(tmp_path):
    result = route(tmp_path, UART, "icebreaker", to_flash=True, pins={"rst": "~btn0"})
    assert (result.status, rules(result)) == ("fail", ["held-in-reset"])


@pytest.mark.parametrize("board", ["icestick", "ulx3s-12f"])
def test_other_frequency_gets_a_pll(tmp_path, board):
    verilog = UART.replace("12_000_000", "48_000_000")
    result = route(tmp_path, verilog, board, to_flash=True, clocks={"": 48})
    assert result.status == "pass"
    assert result.details["clocks"][0]["constraint_mhz"] == pytest.approx(48, rel=0.01)


def test_wrong_frequency_in_a_submodule_is_refused(tmp_path):
    verilog = UART.replace("12_000_000", "50_000_000") + (
        "module top(input clk, rst, rx, output tx); uart link(clk, rst, rx, tx); endmodule"
    )
    result = route(tmp_path / "a", verilog, to_flash=True)
    assert (result.status, rules(result)) == ("fail", ["wrong-clock"])
    assert (
        "link.CLK_HZ says that the clock is 50 MHz, but on icestick it is 12 MHz"
        in result.findings[0].message
    )
    # Nobody chose these pins, so `verify` only warns; but it hands over no bitstream.
    by_name = route(tmp_path / "b", verilog)
    assert (by_name.status, rules(by_name), bitstream(by_name)) == ("pass", ["wrong-clock"], None)


def test_frequency_that_no_pll_makes(tmp_path):
    with pytest.raises(InputError, match="5 MHz cannot be made"):
        route(tmp_path, UART, to_flash=True, clocks={"": 5})


def test_counter_too_narrow_for_the_real_clock(tmp_path):
    verilog = """
    module top(input clk, output reg led = 0);
      reg [21:0] n = 0;
      always @(posedge clk) if (n == 5_999_999) begin n <= 0; led <= !led; end else n <= n + 1;
    endmodule"""
    result = route(tmp_path, verilog, to_flash=True)
    assert (result.status, "dead-at-power-up" in rules(result)) == ("fail", True)


def test_reset_follows_a_clock_that_the_design_makes(tmp_path):
    verilog = """
    module top(input rst_n, inout sda, output led);
      wire clock;
      SB_HFOSC #(.CLKHF_DIV("0b10")) oscillator (.CLKHFPU(1'b1), .CLKHFEN(1'b1), .CLKHF(clock));
      reg [7:0] n;
      always @(posedge clock) n <= rst_n ? n + 1 : 1;
      assign led = n[7], sda = n[5] ? 1'b0 : 1'bz;
    endmodule"""
    result = route(tmp_path, verilog, "upduino3", to_flash=True, pins={"sda": "jp5_7"})
    assert result.status == "pass"
    assert result.details["clocks"][0]["constraint_mhz"] == pytest.approx(12, rel=0.001)
