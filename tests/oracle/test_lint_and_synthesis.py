import pytest

from paircoder_rtl import InputError
from tests.oracle.support import COUNTER, check, errors, rules

slow = pytest.mark.slow


def module(ports, *lines):
    return "\n".join([f"module top({ports});", *lines, "endmodule", ""])


AB = "input a, input b, output y"
REG = "input clk, input a, input b, output reg y"
SUB = "module sub(input i, output o); assign o = ~i; endmodule\n"

FAULTS = {
    "syntax": (module(AB, "assign y = a &;"), "syntax", 2),
    "misspelt name": (module(AB, "assign y = a & bb;"), "undeclared-identifier", 2),
    "wire assigned in a block": (module(AB, "always @* y = a;"), "assign-to-net", 2),
    "literal too large": (
        module("input [3:0] a, output y", "assign y = a < 4'b10000;"),
        "literal-too-large",
        2,
    ),
    "latch": (module(REG, "always @*", "  if (a) y = b;"), "latch", 2),
    "two blocks": (
        module(REG, "always @(posedge clk) y <= a;", "always @(posedge clk) y <= b;"),
        "multiple-drivers",
        3,
    ),
    "two assignments": (module(AB, "assign y = a;", "assign y = b;"), "multiple-drivers", 1),
    "constant and logic": (module(AB, "assign y = 1'b0;", "assign y = a & b;"), "multiple-drivers", 3),
    "two constants": (module(AB, "assign y = 1'b0;", "assign y = 1'b1;"), "multiple-drivers", 1),
    "two constants that overlap": (
        module("output [4:1] y", "assign y = 4'b0;", "assign y[2] = 1'b1;"),
        "multiple-drivers",
        1,
    ),
    "two constants by way of a wire": (
        module("input a, output [32:0] y", "wire [31:0] t = -2;", "assign y = {a, t}, y[0] = 1;"),
        "multiple-drivers",
        1,
    ),
    "loop": (module(AB, "wire t = y & a;", "assign y = t | b;"), "combinational-loop", (2, 3)),
    "loop through instances": (
        module(AB, "wire t;", "sub u(y, t);", "sub v(t & a, y);") + SUB,
        "combinational-loop",
        (3, 4, 6),
    ),
    "undriven output": (module(AB), "undriven-output", 1),
    "half an output": (module("input a, output [1:0] y", "assign y[0] = a;"), "undriven-output", 1),
    "undriven wire": (module(AB, "wire t;", "assign y = a & t;"), "undriven", 2),
    "bits that do not exist": (
        module("input [3:0] a, output [3:0] y", "assign y = a[5:2];"),
        "select-out-of-range",
        2,
    ),
    "bits that do not exist beside a do not care": (
        module("input [3:0] a, output [3:0] y, output z", "assign y = a[5:2];", "assign z = 1'bx;"),
        "select-out-of-range",
        2,
    ),
    "delays": (module(REG, "initial begin", "  y = 0; #10 y = 1;", "end"), "unsynthesizable", 2),
    "a clock made of delays": (
        module(REG, "initial begin", "  y = 0;", "  forever #5 y = ~y;", "end"),
        "unsynthesizable",
        2,
    ),
    "two clocks in a block": (
        module(REG, "always @(posedge clk or posedge a)", "  y <= b;"),
        "unsynthesizable",
        3,
    ),
    "waits inside a block": (
        module(REG, "always begin", "  @(posedge clk) y <= a;", "  @(posedge clk) y <= b;", "end"),
        "unsynthesizable",
        (2, 3, 4),
    ),
    "loop with no bound": (
        module(
            "input [7:0] a, output reg [7:0] y",
            "always @* begin",
            "  y = a;",
            "  while (y > 3) y = y - 3;",
            "end",
        ),
        "unsynthesizable",
        (2, 4),
    ),
}

SOUND = {
    "trailing comma": module("input a, input b, output y,", "assign y = a & b;"),
    "use before declaration": module(AB, "assign y = t;", "wire t = a ^ b;"),
    "width mismatch": module("input [7:0] a, output [3:0] y", "assign y = a;"),
    "keyword of SystemVerilog as a name": module(
        "input bit, input logic, output y", "assign y = bit & logic;"
    ),
    "loop variable in two blocks": module(
        "input clk, input e, input [3:0] a, output reg [3:0] y, output reg [3:0] z",
        "integer i;",
        "always @(posedge clk) for (i = 0; i < 4; i = i + 1) y[i] <= a[3 - i];",
        "always @* begin z = 0; if (e) for (i = 0; i < 4; i = i + 1) z[i] = ~a[i]; end",
    ),
    "loop variable that ends at two values": module(
        "input [3:0] a, output reg [3:0] y, output reg [2:0] z",
        "integer i;",
        "always @* for (i = 0; i < 4; i = i + 1) y[i] = a[3 - i];",
        "always @* for (i = 0; i < 3; i = i + 1) z[i] = ~a[i];",
    ),
    "decimal literal that wraps": module(
        "input [31:0] a, input [4:0] n, output [31:0] y", "assign y = a >> n | a << (5'd32 - n);"
    ),
    "complete without else": module(REG, "always @* if (a) y = b; else if (!a) y = ~b;"),
    "carry chain in one vector": module(
        "input [3:0] a, output [4:0] c", "assign c[0] = 1'b1;", "assign c[4:1] = c[3:0] & a;"
    ),
    "three-state bus": module(
        "input a, input b, input s, output y", "assign y = s ? a : 1'bz;", "assign y = !s ? b : 1'bz;"
    ),
    "bidirectional pin": module(
        "input a, input s, inout p, output y", "assign p = s ? a : 1'bz;", "assign y = p;"
    ),
    "always_latch": module(REG, "always_latch if (a) y = b;"),
    "delay in an assignment": module(REG, "always @(posedge clk) y <= #1 a;"),
    "do not care": module(AB, "assign y = 1'bx;"),
    "do not care beside spare bits that do not exist": module(
        "input [3:0] a, output [3:0] y", "wire [3:0] t = a[5:2];", "assign y = {2'bx, t[1:0]};"
    ),
    "hidden from synthesis": module(
        AB, "assign y = a;", "`ifndef SYNTHESIS", "reg t; initial begin t = 0; #5 t = 1; end", "`endif"
    ),
    "bench in the same file": module(AB, "assign y = a;")
    + "module tb; reg a = 0; top t(a, a, ); initial begin forever #1 a = ~a; end endmodule\n",
    "package and struct": "package p; typedef struct packed { logic a, b; } pair_t; endpackage\n"
    "module top import p::*; (input pair_t x, output logic y);\n"
    "always_comb y = x inside {2'b01, 2'b10};\nendmodule\n",
}


def cases(table, quick):
    return [pytest.param(name, marks=() if name in quick else slow) for name in table]


@pytest.mark.parametrize("name", cases(FAULTS, ("syntax", "latch", "two blocks")))
def test_a_fault_fails_at_its_line(tmp_path, name):
    design, rule, lines = FAULTS[name]
    verdict = check(tmp_path, design)
    assert verdict.status == "fail"
    assert any(
        found == rule and line in (lines if isinstance(lines, tuple) else (lines,))
        for found, _, line in errors(verdict)
    ), errors(verdict)


@pytest.mark.parametrize("name", cases(SOUND, ("trailing comma",)))
def test_code_that_works_passes(tmp_path, name):
    verdict = check(tmp_path, SOUND[name])
    assert (verdict.status, errors(verdict)) == ("pass", [])
    if name in ("trailing comma", "use before declaration"):
        assert "portability" in {found.rule for found in verdict.findings}


def test_a_pass_without_a_test_says_what_it_left_out(tmp_path):
    verdict = check(tmp_path, COUNTER, parameters={"WIDTH": 9})
    assert verdict.status == "pass"
    assert verdict.stage("simulate").status == "skipped"
    assert verdict.not_checked == ["behaviour: no test was given"]
    assert verdict.stage("synthesize").metrics["flip_flops"] == 9
    assert verdict.stage("synthesize").metrics["luts"] >= 9


@slow
@pytest.mark.parametrize(("pattern", "status"), [("y", "pass"), ("top", "pass"), ("other", "fail")])
def test_a_latch_can_be_declared(tmp_path, pattern, status):
    assert check(tmp_path, FAULTS["latch"][0], allow_latches=[pattern]).status == status


@slow
def test_a_module_for_simulation_only_can_be_declared(tmp_path):
    design = module(AB, "assign y = a;", "watch w(a);") + (
        "module watch(input a); real last; initial forever begin @(a); #1 last = $realtime; end endmodule\n"
    )
    assert check(tmp_path, design).status == "fail"
    verdict = check(tmp_path, design, simulation_only=["watch"])
    assert verdict.status == "pass"
    assert any("watch" in gap for gap in verdict.not_checked)


@slow
def test_a_dialect_that_only_yosys_lacks_is_not_held_against_the_design(tmp_path):
    design = module(
        "input [3:0] a, output y", "localparam bit [3:0] HALF = 4'(15 * 0.5);", "assign y = a < HALF;"
    )
    assert [error[:2] for error in errors(check(tmp_path, design))] == [("unreadable", "tool")]


@slow
def test_a_missing_module_is_named_and_not_held_against_the_design(tmp_path):
    verdict = check(tmp_path, module(AB, "vendor_cell u(a, y);"))
    assert (verdict.status, errors(verdict)) == ("inconclusive", [("unknown-module", "tool", 2)])
    assert "vendor_cell" in verdict.evidence


@slow
@pytest.mark.parametrize("syntax", ["", "if (8'd1 inside {8'd1})"], ids=["read_verilog", "read_slang"])
def test_parameters_keep_their_sign_and_text(tmp_path, syntax):
    design = (
        'module top #(parameter N = 1, parameter MODE = "a") (input clk, input a, output reg y);\n'
        f'always @(posedge clk) begin y <= 0; {syntax} if (N < 0 && MODE == "b c") y <= a; end\nendmodule\n'
    )
    verdict = check(tmp_path, design, parameters={"N": "-3", "MODE": '"b c"'})
    assert verdict.stage("synthesize").metrics["flip_flops"] == 1


@slow
def test_the_top_and_parameters_are_checked_by_name(tmp_path):
    with pytest.raises(InputError, match="could be counter, sub"):
        check(tmp_path, COUNTER + SUB)
    with pytest.raises(InputError, match="Did you mean counter"):
        check(tmp_path, COUNTER, top="Counter")
    with pytest.raises(InputError, match="Did you mean WIDTH"):
        check(tmp_path, COUNTER, parameters={"WIDHT": 3})
    with pytest.raises(InputError, match="no module"):
        check(tmp_path, "// nothing\n")


@slow
def test_a_memory_file_that_is_not_there_is_no_fault_of_the_design(tmp_path):
    design = """module top(input [1:0] a, output [7:0] y);
      reg [7:0] rom [0:3];
      initial $readmemh("built_later.hex", rom);
      assign y = rom[a];
    endmodule"""
    assert rules(check(tmp_path, design)) == {("missing-file", "tool")}


@slow
def test_an_include_that_is_not_there_is_no_fault_of_the_design(tmp_path):
    verdict = check(tmp_path, '`include "built_later.vh"\n' + module("output y", "assign y = `LEVEL;"))
    assert verdict.status == "inconclusive" and ("missing-file", "tool") in rules(verdict)
