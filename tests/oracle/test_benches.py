"""A plain bench is judged by what it does, whatever its words."""

import pytest

from paircoder_rtl.design.assertions import FAILED, with_loud_assertions
from tests.oracle.benches import (
    BENCHES,
    CHECK_NOTHING,
    COUNTED,
    DESIGN,
    FAULTS,
    SOME_ZERO,
    VERDICT,
    bench,
    each,
)
from tests.oracle.judged import judged
from tests.oracle.support import check, errors, rules

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", BENCHES)
def test_a_bench_passes_the_right_design_and_not_the_wrong_one(tmp_path, name):
    fault, text = BENCHES[name]
    wrong, right, wrong_after_right = judged(tmp_path, text, fault, None, fault)
    assert right == []
    assert wrong
    assert wrong_after_right


@pytest.mark.parametrize("name", CHECK_NOTHING)
def test_a_bench_that_cannot_fail_neither_passes_nor_blames(tmp_path, name):
    ((finding,),) = judged(tmp_path, CHECK_NOTHING[name], None)
    assert (finding.rule, finding.blame) == ("checks-nothing", "test")
    assert "--pass-line" in finding.message


def test_a_mismatch_in_any_words_is_the_designs_fault_at_its_line(tmp_path):
    verdict = check(tmp_path, DESIGN.replace(*FAULTS["carry"]), bench=BENCHES["German"][1])
    assert errors(verdict) == [("test-failed", "artifact", 9)]
    assert "Summe 1 ist falsch" in verdict.evidence


def test_verilator_runs_the_same_tags(tmp_path):
    text = each('if (sum !== want) $display("anders");', '$display("fertig"); $stop;')
    wrong, right = judged(tmp_path, text, "carry", None, simulator="verilator")
    assert ([finding.blame for finding in wrong], right) == (["artifact"], [])


@pytest.mark.parametrize(
    "log",
    [
        'if (big) $display("write of %0d failed", i); else b = 0;',
        'if (count != 0) $display("count %0d", count);',
    ],
)
def test_a_line_that_may_be_a_log_is_not_held_against_the_design(tmp_path, log):
    ((finding,),) = judged(tmp_path, each(COUNTED + log, VERDICT), None)
    assert finding.blame == "test"
    assert "--pass-line" in finding.message


@pytest.mark.parametrize(
    ("step", "more"),
    [
        ("", 'always @(posedge clk) if (big) $display("hoppla");'),
        ("", 'always @(posedge clk) if (!rst && big == 1) $display("hoppla bei %0d", sum);'),
        ("", 'always @(posedge big) $display("hoppla");'),
        ("", 'always @* if (big) $display("hoppla");'),
        ("", 'initial begin wait (big); $display("hoppla"); end'),
        ('if (!big) $display("hoppla");', ""),
        ('if (!done) $display("hoppla"); else if (count !== 5) e++;', ""),
        ('if (i == 1) if (big !== 0) e++; if (big) $display("hoppla");', ""),
        (SOME_ZERO + 'if (sum !== 0) $display("hoppla");', ""),
    ],
)
def test_a_line_under_a_flag_that_nothing_expects_is_never_a_pass(tmp_path, step, more):
    (findings,) = judged(tmp_path, each(COUNTED + step, VERDICT, more), None)
    assert [("hoppla" in each.message, each.blame) for each in findings] == [(True, "test")]
    assert "--fail-line" in findings[0].message


def test_a_slip_that_only_pyslang_refuses_does_not_stop_the_tags(tmp_path):
    text = BENCHES["German"][1].replace("finished", r"\777")
    assert [finding.blame for finding in judged(tmp_path, text, "carry")[0]] == ["artifact"]


def test_a_declared_pass_does_not_excuse_an_x(tmp_path):
    ((finding,),) = judged(tmp_path, BENCHES["X slips through"][1], "no reset", pass_lines=("PASS",))
    assert finding.rule == "unknown-unchecked"


UNDECIDABLE = bench('a = 9; #1 if (big) $display("rot"); else $display("blau");')


@pytest.mark.parametrize(
    ("declared", "blames"),
    [
        ({}, [["test"], ["test"]]),
        ({"pass_lines": ("rot",)}, [["artifact"], []]),
        ({"fail_lines": ("blau",)}, [["artifact"], []]),
        ({"pass_lines": ("misspelt",)}, [["test"], ["test"]]),
    ],
)
def test_declared_lines_settle_what_the_runs_cannot(tmp_path, declared, blames):
    found = judged(tmp_path, UNDECIDABLE, "flag", None, **declared)
    assert [[finding.blame for finding in findings] for findings in found] == blames


def test_icarus_12_takes_a_name_used_before_its_declaration(tmp_path):
    design = "module late(input [W-1:0] d, output [W-1:0] q); parameter W = 4; assign q = d; endmodule"
    text = 'module tb; wire [3:0] q; late dut(4\'d9, q); initial #1 if (q !== 9) $display("FAIL"); endmodule'
    verdict = check(tmp_path, design, bench=text)
    assert verdict.status == "pass"
    assert "Icarus 12" in verdict.stage("simulate").summary


@pytest.mark.parametrize(("look", "blame"), [("late === 4'bx", "tool"), ("q === 8", "artifact")])
def test_a_failure_on_the_fallback_simulator_stands_only_if_icarus_sees_it_too(tmp_path, look, blame):
    design = """module pad(input [3:0] d, output [3:0] q);
      assign q = d inside {[1:3]} ? d : 0;
    endmodule"""
    text = f"""module tb; wire [3:0] q; reg [3:0] late; pad dut(4'd2, q);
      initial begin #1 if (q === 2 && {look}) $display("PASS"); else $display("FAIL"); $finish; end
    endmodule"""
    verdict = check(tmp_path, design, bench=text)
    assert rules(verdict) == {("test-failed", blame)}
    assert ("--simulator verilator" in verdict.evidence) == (blame == "tool")


@pytest.mark.parametrize(
    ("text", "loud"),
    [
        ("assert (a) else n++;", True),
        ("assert (f(a)) m++; else begin : b\n n++; end : b", True),
        ("assert property (@(posedge c) a) else $display(1);", True),
        ("assert (a) else $fatal;", False),
        ("if (b) assert (a); else n++;", False),
        ("assert (a", False),
    ],
)
def test_the_else_of_an_assertion_is_made_an_error(text, loud):
    changed = with_loud_assertions(text)
    assert (FAILED in changed, changed.count("\n")) == (loud, text.count("\n"))
