import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import paircoder_rtl
from paircoder_rtl.sim.cocotb_python import CocotbPython
from tests.oracle.support import (
    COUNTER,
    COUNTS,
    FIRST_BODY_LINE,
    START,
    bench,
    check,
    cocotb_test,
    errors,
    rules,
)

slow = pytest.mark.slow


def with_line(line):
    return COUNTER.replace("endmodule", f"{line}\nendmodule")


def test_a_good_design_passes_every_stage(tmp_path):
    verdict = check(tmp_path, COUNTER, cocotb_test(COUNTS), out=tmp_path / "out")
    assert {stage.status for stage in verdict.stages} == {"pass"}
    assert verdict.stage("simulate").metrics == {"tests": 1, "failed": 0, "checks": 1}
    assert verdict.stage("simulate").summary.endswith("with 1 check of an output")
    assert verdict.not_checked == []
    assert (tmp_path / "out" / "simulate.vcd").stat().st_size > 0


def test_a_wrong_design_fails_with_waveform_evidence(tmp_path):
    verdict = check(tmp_path, COUNTER.replace("q + 1'b1", "q + 2'd2"), cocotb_test(COUNTS))
    assert (verdict.status, rules(verdict)) == ("fail", {("test-failed", "artifact")})
    assert verdict.stage("netlist").status == "skipped"
    assert "q <= next" in verdict.evidence
    assert len(verdict.evidence) <= 6000
    assert all(kept.path.is_file() for kept in verdict.attachments)


def test_cocotb_failing_to_start_is_not_held_against_the_test(tmp_path, monkeypatch):
    environment = CocotbPython.environment
    monkeypatch.setattr(CocotbPython, "environment", lambda it: {**environment(it), "PYTHONHOME": "nowhere"})
    verdict = check(tmp_path, COUNTER, cocotb_test(COUNTS))
    assert (verdict.status, rules(verdict)) == ("inconclusive", {("tool-unavailable", "tool")})
    assert "cocotb did not start" in verdict.evidence


@slow
def test_a_copy_of_the_package_on_pythonpath_simulates(tmp_path):
    shutil.copytree(Path(paircoder_rtl.__file__).parent, tmp_path / "copy" / "paircoder_rtl")
    (tmp_path / "design.v").write_text(COUNTER)
    (tmp_path / "test_design.py").write_text(cocotb_test(COUNTS))
    script = (
        "import paircoder_rtl as p; print(p.__file__, p.verify('design.v', tests=['test_design.py']).status)"
    )
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "copy")}
    said = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment, text=True)
    assert said.split() == [str(tmp_path / "copy" / "paircoder_rtl" / "__init__.py"), "pass"]


BROKEN = {
    "syntax": (cocotb_test("if"), "test-broken"),
    "import": ("import no_such_module\n" + cocotb_test(COUNTS), "test-broken"),
    "slip": (cocotb_test(START + "assert dut.q.value == unknown_name"), "test-broken"),
    "wrong port": (cocotb_test(START + "assert dut.count.value == 0"), "test-broken"),
    "cocotb 1": (cocotb_test("cocotb.fork(None)\nassert dut.q.value"), "cocotb-1"),
    "signal for value": (cocotb_test(START + "assert dut.q == 0"), "cocotb-1"),
    "signal never equal": (cocotb_test(START + "assert dut.q != 0"), "cocotb-1"),
    "no tests": ("import cocotb\nassert True\n", "no-tests"),
    "all skipped": (cocotb_test(COUNTS).replace("test()", "test(skip=True)"), "no-tests"),
    "expected to fail": (cocotb_test("assert 0").replace("test()", "test(expect_fail=True)"), "no-tests"),
    "no assertion": (cocotb_test(START + "print(dut.q.value)"), "checks-nothing"),
    "no output read": (cocotb_test(START + "assert dut.en.value == 1"), "checks-nothing"),
    "exits": (cocotb_test(START + "assert dut.q.value == 0\nimport os; os._exit(0)"), "simulator-crashed"),
    "waits with no clock": (cocotb_test("await RisingEdge(dut.clk)\nassert dut.q.value"), "test-broken"),
    "unknown parameter": (cocotb_test(COUNTS, 'PARAMETERS = [{"DEPTH": 2}]'), "test-parameters"),
    "computed parameters": (cocotb_test(COUNTS, "PARAMETERS = [dict(WIDTH=2)]"), "test-parameters"),
}


@slow
@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_test_neither_passes_nor_blames_the_design(tmp_path, name):
    test, rule = BROKEN[name]
    verdict = check(tmp_path, COUNTER, test)
    assert (verdict.status, rules(verdict)) == ("inconclusive", {(rule, "test")})


@slow
def test_an_error_in_the_test_has_its_line(tmp_path):
    verdict = check(tmp_path, COUNTER, cocotb_test("await Timer(1, 'ns')\nassert 1 / 0"))
    assert errors(verdict) == [("test-broken", "test", FIRST_BODY_LINE + 1)]


@slow
@pytest.mark.parametrize(
    ("design", "rule"),
    [
        (with_line("always @(posedge clk) if (q == 3) $finish;"), "early-finish"),
        (with_line('always @(posedge clk) if (q == 3) begin $write("."); $error("no"); end'), "test-failed"),
        (with_line('always @(posedge clk) if (q == 3) $error("three");'), "test-failed"),
        (COUNTER.replace("if (rst) q <= 0;", "if (rst) q <= q;"), "test-failed"),
    ],
    ids=["finish", "error after a write", "error", "unknown"],
)
def test_what_the_design_does_wrong_is_its_fault(tmp_path, design, rule):
    verdict = check(tmp_path, design, cocotb_test(COUNTS))
    assert verdict.stage("simulate").status == "fail"
    assert [found.rule for found in verdict.stage("simulate").errors] == [rule]


@slow
def test_running_out_of_time_is_inconclusive(tmp_path):
    endless = cocotb_test(
        START + "while True:\n    await Timer(1, 'us')\n    assert dut.q.value.is_resolvable"
    )
    stage = check(tmp_path, COUNTER, endless, timeout=3).stage("simulate")
    assert (stage.status, [found.rule for found in stage.errors]) == ("inconclusive", ["timeout"])


@slow
def test_a_loop_with_no_delay_fails_long_before_the_time_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("paircoder_rtl.sim.stall.QUIET_SECONDS", 3)
    spinning = with_line("`ifndef SYNTHESIS\ninteger i; always @(q) for (i = 0; q == 3; i = i + 1);\n`endif")
    assert rules(check(tmp_path, spinning, cocotb_test(COUNTS))) == {("zero-delay-loop", "artifact")}


@slow
def test_the_stack_is_never_read_while_the_test_runs(tmp_path):
    busy = (
        "import pathlib, time\nend = time.monotonic() + 5\nwhile time.monotonic() < end: pass\n"
        "assert not any(path.read_text() for path in pathlib.Path().glob('_stacks.txt'))"
    )
    assert check(tmp_path, COUNTER, cocotb_test(COUNTS + busy)).status == "pass"


@slow
def test_a_test_that_is_stuck_in_one_call_is_not_a_loop_in_the_design(tmp_path, monkeypatch):
    monkeypatch.setattr("paircoder_rtl.sim.stall.QUIET_SECONDS", 3)
    stuck = cocotb_test(COUNTS + "sum(range(10**15))")
    assert rules(check(tmp_path, COUNTER, stuck, timeout=10)) == {("timeout", "tool")}


@slow
def test_a_fault_at_one_parameter_set_is_found_and_param_overrides_the_sets(tmp_path):
    masked = COUNTER.replace("q + 1'b1", "(q + 1'b1) & 15")
    test = cocotb_test(COUNTS, 'PARAMETERS = [{"WIDTH": 3}, {"WIDTH": 5}]')
    verdict = check(tmp_path, masked, test)
    assert verdict.stage("simulate").metrics == {"tests": 2, "failed": 1}
    assert "WIDTH=5" in verdict.stage("simulate").errors[0].message
    assert any("WIDTH=4" in gap and "never simulated" in gap for gap in verdict.not_checked)
    overridden = check(tmp_path, masked, test, parameters={"WIDTH": 2})
    assert (overridden.status, overridden.stage("simulate").metrics["tests"]) == ("pass", 1)


@slow
@pytest.mark.parametrize(("bits", "expected"), [(22, {("constant-output", "artifact")}), (23, set())])
@pytest.mark.parametrize("compare", ["==", ">="])
def test_a_counter_too_narrow_for_the_shipped_clock_fails(tmp_path, bits, expected, compare):
    blinker = f"""module blink #(parameter CLK_HZ = 12000000) (input clk, rst, en, output reg led);
      reg [{bits - 1}:0] count;
      always @(posedge clk)
        if (rst) {{led, count}} <= 0;
        else if (count {compare} CLK_HZ / 2 - 1) begin count <= 0; led <= !led; end
        else count <= count + 1'b1;
    endmodule"""
    body = START + "await with_timeout(RisingEdge(dut.led), 1, 'us')\nassert dut.led.value == 1"
    assert rules(check(tmp_path, blinker, cocotb_test(body, 'PARAMETERS = [{"CLK_HZ": 8}]'))) == expected


@slow
def test_the_seed_decides_the_stimulus(tmp_path):
    test = cocotb_test(START + "import random\nassert dut.q.value == 1, random.random()")
    first, again, other = (
        check(tmp_path, COUNTER, test, seed=seed).findings[0].message for seed in (5, 5, 6)
    )
    assert first == again != other


@slow
@pytest.mark.long
def test_verilator_takes_what_icarus_refuses(tmp_path):
    design = COUNTER.replace("else if (en)", "else if (en && !(q inside {[16:17]}))").replace(
        "endmodule", "assert property (@(posedge clk) rst |=> q == 0);\nendmodule"
    )
    verdict = check(tmp_path, design, cocotb_test(COUNTS))
    assert "Verilator" in verdict.stage("simulate").summary
    assert {stage.status for stage in verdict.stages if stage.name != "formal"} == {"pass"}
    assert any("two states" in gap for gap in verdict.not_checked)


@slow
def test_verilator_by_choice_fails_a_wrong_design(tmp_path):
    verdict = check(tmp_path, COUNTER.replace("1'b1", "2'd2"), cocotb_test(COUNTS), simulator="verilator")
    assert "Verilator" in verdict.stage("simulate").summary
    assert rules(verdict) == {("test-failed", "artifact")}
    assert "q <= next" in verdict.evidence


@slow
def test_a_test_finds_its_own_modules_and_data(tmp_path):
    (tmp_path / "helpers").mkdir()
    (tmp_path / "helpers" / "__init__.py").write_text("from .model import first")
    (tmp_path / "helpers" / "model.py").write_text("first = int(open('first.txt').read())")
    (tmp_path / "first.txt").write_text("0")
    test = "from helpers import first\n" + cocotb_test(START + "assert dut.q.value == first")
    assert check(tmp_path, COUNTER, test, cache=True).status == "pass"
    assert check(tmp_path, COUNTER, test, cache=True).cached
    (tmp_path / "first.txt").write_text("1")
    assert check(tmp_path, COUNTER, test, cache=True).status == "fail"


@slow
@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ('$display("%0d errors", q != 3);', []),
        ('if (q !== 3) $error("wrong");', []),
        ('if (q === 3) $display("PASS"); $stop;', []),
        ('if (q === 3 && dut.next === 4) $display("PASS");', []),
        ('if (q !== 4) $display("FAIL: q is %0d", q);', [("test-failed", "artifact", 7)]),
        ('if (q !== 4) $error("wrong"); $display("PASS");', [("test-failed", "artifact", 7)]),
        ('$display("q is %0d", q);', [("no-verdict", "test", None)]),
        ('$display("reset ok"); if (q !== 4) $stop; $display("PASS");', [("test-failed", "artifact", 7)]),
        (
            'fork wait (q === 99); #99 $finish; join if (q) $fatal; $display("PASS");',
            [("test-broken", "test", 7)],
        ),
        ('$display("Test 2: parity error"); $display("PASS");', [("checks-nothing", "test", 7)]),
        ("no_such_task;", [("test-broken", "test", 7)]),
    ],
)
def test_a_plain_bench_is_judged_by_what_it_does(tmp_path, ending, expected):
    verdict = check(tmp_path, COUNTER, bench=bench(ending, width=6))
    assert errors(verdict) == expected
    assert verdict.stage("netlist").status == ("skipped" if expected else "pass")


@slow
def test_a_design_cannot_end_a_bench_with_a_pass_of_its_own(tmp_path):
    design = with_line('`ifndef SYNTHESIS\ninitial begin $display("PASS"); $finish(0); end\n`endif')
    verdict = check(tmp_path, design, bench=bench('if (q !== 4) $display("FAIL");'))
    assert rules(verdict) == {("early-finish", "artifact")}


@slow
def test_a_black_box_makes_simulation_inconclusive_by_name(tmp_path):
    design = with_line("secret_core u(clk);") + "(* blackbox *) module secret_core(input clk); endmodule\n"
    verdict = check(tmp_path, design, cocotb_test(COUNTS))
    assert (verdict.status, rules(verdict)) == ("inconclusive", {("black-box", "tool")})
    assert "secret_core" in verdict.evidence
