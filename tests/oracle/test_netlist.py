import pytest

from tests.oracle.support import COUNTER, COUNTS, START, bench, check, cocotb_test, rules

pytestmark = pytest.mark.slow

HIDDEN = COUNTER.replace(
    "  wire [WIDTH-1:0] next = q + 1'b1;",
    "`ifdef SYNTHESIS\nwire [WIDTH-1:0] next = q + 2'd2;\n`else\nwire [WIDTH-1:0] next = q + 1'b1;\n`endif",
)
READS_INSIDE = COUNTS + "    assert int(dut.next.value) == (expected + 1) % 16\n"


@pytest.mark.parametrize("body", [COUNTS, READS_INSIDE], ids=["ports", "inner signals"])
def test_code_that_synthesis_reads_differently_fails(tmp_path, body):
    verdict = check(tmp_path, HIDDEN, cocotb_test(body))
    assert verdict.stage("simulate").status == "pass"
    assert rules(verdict) == {("netlist-mismatch", "artifact")}


PULSE = """module top(input clk, output y);
  reg [3:0] count = 0;
  always @(posedge clk) count <= count + 1'b1;
  assign y = count < 12;
endmodule"""
AWAITS_THE_EDGE = (
    "Clock(dut.clk, 10, 'ns').start(start_high=False)\nawait FallingEdge(dut.clk)\n"
    "await cocotb.triggers.with_timeout(RisingEdge(dut.y), 300, 'ns')\n"
    "assert (int(dut.count.value), dut.y.value) == (0, 1)"
)


def test_a_test_that_reads_inside_and_awaits_an_edge_of_an_output_passes(tmp_path):
    assert check(tmp_path, PULSE, cocotb_test(AWAITS_THE_EDGE)).stage("netlist").status == "pass"


def test_an_edge_that_ends_the_test_must_come_from_the_gates_too(tmp_path):
    hidden = "`ifdef SYNTHESIS\nassign y = count == 3 && count == 4;\n`else\nassign y = count == 3;\n`endif"
    design = PULSE.replace("  assign y = count < 12;", hidden)
    verdict = check(tmp_path, design, cocotb_test(AWAITS_THE_EDGE.replace("(0, 1)", "(3, 1)")))
    assert verdict.stage("simulate").status == "pass" and verdict.status != "pass"


@pytest.mark.parametrize(("enable", "status"), [("en", "pass"), ("!en", "fail")])
def test_an_inout_port_must_be_driven_by_the_gates_themselves(tmp_path, enable, status):
    design = (
        f"module top(input en, input d, inout io);\n`ifdef SYNTHESIS\nassign io = {enable} ? d : 1'bz;\n"
        "`else\nassign io = en ? d : 1'bz;\n`endif\nendmodule"
    )
    body = "dut.en.value = 1\ndut.d.value = 1\nawait Timer(1, 'ns')\nassert dut.io.value == 1"
    assert check(tmp_path, design, cocotb_test(body)).stage("netlist").status == status


def test_a_word_in_a_message_does_not_pass_for_a_write_inside(tmp_path):
    text = bench('$display("brute force"); if (q === 3) $display("PASS"); else $display("FAIL");')
    assert rules(check(tmp_path, HIDDEN, bench=text)) == {("netlist-mismatch", "artifact")}


def test_an_incomplete_sensitivity_list_fails(tmp_path):
    design = "module top(input a, input b, output reg y); always @(a) y = a & b; endmodule"
    body = (
        "dut.b.value = 1\ndut.a.value = 1\nawait Timer(1, 'ns')\ndut.b.value = 0\n"
        "await Timer(1, 'ns')\nassert dut.y.value == 1"
    )
    assert rules(check(tmp_path, design, cocotb_test(body))) == {("netlist-mismatch", "artifact")}


def test_the_netlist_is_built_for_each_parameter_set(tmp_path):
    verdict = check(tmp_path, COUNTER, cocotb_test(COUNTS, 'PARAMETERS = [{"WIDTH": 2}, {"WIDTH": 3}]'))
    assert (verdict.status, verdict.stage("netlist").metrics) == ("pass", {"runs": 2})


def test_a_test_that_reads_inner_signals_raises_no_alarm(tmp_path):
    assert check(tmp_path, COUNTER, cocotb_test(READS_INSIDE)).stage("netlist").status == "pass"


def test_a_recoded_state_register_raises_no_alarm(tmp_path):
    design = """module top(input clk, input rst, input en, output done);
      localparam IDLE = 0, BUSY = 1, LAST = 2;
      reg [1:0] state;
      always @(posedge clk)
        if (rst) state <= IDLE;
        else case (state) IDLE: if (en) state <= BUSY; BUSY: state <= LAST; LAST: state <= IDLE; endcase
      assign done = state == LAST;
    endmodule"""
    body = START + "await RisingEdge(dut.done)\nassert dut.state.value == int(dut.LAST.value)"
    assert check(tmp_path, design, cocotb_test(body)).stage("netlist").status == "pass"


def test_an_input_left_undriven_at_power_up_raises_no_alarm(tmp_path):
    design = """module top(input clk, input en, input up, output reg [3:0] q = 0);
      always @(posedge clk) if (up) q <= q + 1'b1; else if (en) q <= q - 1'b1; else q <= q ^ 4'd8;
    endmodule"""
    body = (
        "Clock(dut.clk, 10, 'ns').start(start_high=False)\nawait "
        "RisingEdge(dut.clk)\nawait FallingEdge(dut.clk)\n"
        "dut.up.value = 1\nawait FallingEdge(dut.clk)\nassert dut.q.value == 9"
    )
    assert check(tmp_path, design, cocotb_test(body)).stage("netlist").status == "pass"


def test_a_glitch_that_only_the_gates_have_raises_no_alarm(tmp_path):
    design = """module top(input clk, output reg y, output reg [3:0] a = 0);
      reg [3:0] b = 9;
      always @(posedge clk) begin a <= a + 1'b1; b <= b - 1'b1; end
      always @* y = (a != 4'd9 - (b ^ 4'd5 ^ (b & 4'd5) ^ (~b & 4'd5))) || a == 4'd6;
    endmodule"""
    body = (
        "Clock(dut.clk, 10, 'ns').start(start_high=False)\nawait FallingEdge(dut.clk)\n"
        "await RisingEdge(dut.y)\nawait FallingEdge(dut.clk)\nassert dut.a.value == 6"
    )
    assert check(tmp_path, design, cocotb_test(body)).stage("netlist").status == "pass"


def test_a_test_that_writes_inside_is_left_out_and_said_to_be(tmp_path):
    design = """module top(input clk, input rst, input en, output full);
      reg [15:0] count; always @(posedge clk) count <= rst ? 0 : count + en;
      assign full = &count;
    endmodule"""
    body = START + "dut.count.value = 0xFFFE\nawait FallingEdge(dut.clk)\nassert dut.full.value == 1"
    verdict = check(tmp_path, design, cocotb_test(body))
    assert (verdict.status, verdict.stage("netlist").status) == ("pass", "skipped")
    assert any("writes signals inside" in gap for gap in verdict.not_checked)
