"""Yosys's two readers give the same findings, and what only a tool lacks is no fault of the design."""

import pytest

from paircoder_rtl.netlist.places import spans_in
from tests.oracle.support import COUNTER, COUNTS, check, cocotb_test, errors, rules

pytestmark = pytest.mark.slow

# It follows a module's header, and only read_slang takes it.
ONLY_SLANG = "wire spare = 2'd1 inside {2'd1};"
STRUCTURES = """\
module top(input clk, a, b, input [1:0] s, output logic [8:0] y); {dialect}
  logic never, either;
  always_comb
    if (a) y[0] = b;
  always_comb if (a) y[1] = b; else if (!a) y[1] = s[0];
  assign y[2] = never & a;
  assign either = 1'bx;
  assign y[3] = either | a;
  open u(.i(a), .o(y[4]));
  kept v(clk, a, y[5]);
  allowed w(clk, a, y[6]);
  careless x(clk, b, y[7]);
  assign y[8] = 1'b0;
  assign y[8] = 1'b1;
endmodule
module open(input i,
            j, output o);
  assign o = i & j;
endmodule
module kept(input e, d, output logic q); always_latch if (e) q = d; endmodule
module allowed(input e, d, output logic q); always @* if (e) q = d; endmodule
module careless(input e, d, output logic q); always @* if (e) q = d; endmodule // no always_latch
"""
RAM = """\
module top(input clk, input [11:0] a, input [7:0] d, output reg [7:0] q);
  reg [7:0] words [0:1023];
  integer i;
  initial for (i = 0; i < 1024; i = i + 1) words[i] {} 0;
  always @(posedge clk) begin words[a] <= d; q <= words[a]; end
endmodule
"""
SINK = """\
interface link; logic go; logic [3:0] n; modport in(input go, n); endinterface
module sink(input clk, link{} l, output logic [3:0] q);
  always_ff @(posedge clk) if (l.go) q <= l.n;
endmodule
"""


def found_by_synthesis(verdict):
    return sorted((each.line, each.rule, each.severity) for each in verdict.stage("synthesize").findings)


@pytest.mark.parametrize("dialect", ["", ONLY_SLANG], ids=["read_verilog", "read_slang"])
def test_both_readers_give_the_same_findings(tmp_path, dialect):
    verdict = check(tmp_path, STRUCTURES.format(dialect=dialect), allow_latches=["allowed"])
    assert found_by_synthesis(verdict) == [
        (1, "multiple-drivers", "error"),
        (2, "undriven", "error"),
        (3, "latch", "error"),
        (17, "undriven", "warning"),
        (22, "latch", "error"),
    ]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            "always @(posedge c, posedge a, posedge b) if (a) y <= 0; else if (b) y <= 1; else y <= ~y;",
            "tool",
        ),
        ("always begin @(posedge c) y <= a; @(negedge c) y <= b; end", "artifact"),
        ("always @(posedge c or posedge a) y <= b;", "artifact"),
    ],
)
def test_code_that_neither_reader_takes_fails_only_if_no_hardware_fits_it(tmp_path, body, expected):
    verdict = check(tmp_path, f"module top(input c, a, b, output logic y); {ONLY_SLANG}\n{body}\nendmodule")
    assert verdict.status == {"tool": "inconclusive", "artifact": "fail"}[expected]
    assert (expected, 2) in [error[1:] for error in errors(verdict)]


def test_an_interface_port_on_the_top(tmp_path):
    verdict = check(tmp_path, SINK.format(".in"), top="sink")
    assert (verdict.status, verdict.stage("synthesize").metrics["flip_flops"]) == ("pass", 4)
    verdict = check(tmp_path, SINK.format(""), top="sink")
    assert rules(verdict) == {("unreadable", "tool")} and "Give port l a modport" in verdict.evidence


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ('reg [1:0] m [0:1]; initial $readmemb("later.bin", m);', {("missing-file", "tool")}),
        ("elsewhere e(a);", {("unknown-module", "tool")}),
    ],
)
def test_a_spare_comma_and_a_missing_file_are_no_fault_together(tmp_path, more, expected):
    design = f"module top(input a, output y); sub u(.i(a), .o(y),); {more} endmodule\n"
    design += "module sub(input i, output o); assign o = i; endmodule"
    assert rules(check(tmp_path, design)) == expected
    assert check(tmp_path, design.replace("= i;", "= misspelt;")).status == "fail"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("for (genvar i = 0; i < N; i++) assign y[i] = a[N-1-i];", "placeholder-parameter"),
        ('if (N < 1) $error("set N"); assign y = a;', "placeholder-parameter"),
        ("always @* if (a[0]) y = a;", "latch"),
        ("if (FAST) assign y = a; else always @* if (a[0]) y = a;", "latch"),
    ],
)
def test_a_placeholder_default_excuses_only_what_it_causes(tmp_path, body, expected):
    header = "module top #(parameter N = 0, FAST = 0) (input [N-1:0] a, output logic [N-1:0] y);"
    verdict = check(tmp_path, f"{header}\n{body}\nendmodule")
    assert rules(verdict) == {(expected, "artifact" if expected == "latch" else "tool")}
    assert ("--param N=" in verdict.evidence) == (expected != "latch")


def test_a_placeholder_that_the_user_gave_is_judged(tmp_path):
    design = (
        "module top #(parameter N = 0) (output [N-1:0] y); for (genvar i = 0; i < N; i++) assign y[i] = 1;"
    )
    assert check(tmp_path, f"{design} endmodule", parameters={"N": 0}).status == "fail"


def test_a_test_at_a_placeholder_default_asks_for_a_value(tmp_path):
    body = COUNTS.replace("2 ** int(dut.WIDTH.value)", "256")
    verdict = check(tmp_path, COUNTER.replace("WIDTH = 4", "WIDTH = 0"), cocotb_test(body))
    assert rules(verdict) == {("placeholder-parameter", "tool")}


def test_a_build_at_the_tests_values_blames_the_design_only_if_they_break_it(tmp_path):
    test = cocotb_test(COUNTS, 'PARAMETERS = [{"WIDTH": 2}]\n')
    verdict = check(tmp_path, '`include "later.vh"\n' + COUNTER, test)
    assert verdict.status == "inconclusive" and "later.vh" in verdict.evidence
    broken = COUNTER.replace("endmodule", "wire [WIDTH-1:0] w = {WIDTH-3{en}};\nendmodule")
    assert ("does-not-build", "artifact") in rules(check(tmp_path, broken, test))


def test_an_assertion_that_no_simulator_takes_is_listed_and_the_test_still_judges(tmp_path):
    assertion = "`ifndef SYNTHESIS\nlive: assert property (@(posedge clk)\n en |-> strong(##[1:$] q))\n"
    design = COUNTER.replace("endmodule", f'{assertion}else $error("dead");\n`endif\nendmodule')
    verdict = check(tmp_path, design, cocotb_test(COUNTS))
    assert verdict.status == "pass"
    assert any("the assertion at" in gap and "design.v:7" in gap for gap in verdict.not_checked)
    assert check(tmp_path, design.replace("1'b1", "2'd2"), cocotb_test(COUNTS)).status == "fail"


@pytest.mark.parametrize(("assignment", "notes"), [("=", []), ("<=", [(4, "slow-initial-loop", "note")])])
def test_a_ram_cleared_in_a_loop_goes_to_the_linear_reader_or_is_named(tmp_path, assignment, notes):
    verdict = check(tmp_path, RAM.format(assignment))
    assert (verdict.status, verdict.stage("synthesize").metrics["memory_bits"]) == ("pass", 8192)
    assert found_by_synthesis(verdict) == notes


def test_a_line_of_yosys_is_no_place_in_the_design():
    cells = "cell $auto$proc_dlatch.cc:543:proc_dlatch$2 and cell $and$src/top.v:3$1"
    assert [span.place for span in spans_in(cells)] == [("src/top.v", 3)]
