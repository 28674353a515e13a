"""The official tests pass right solutions, and no wrong one talks its way through."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paircoder_rtl.benchmarking.grading import rejection
from paircoder_rtl.benchmarking.suites import read_problems
from paircoder_rtl.design.outline import outline_of
from paircoder_rtl.design.tokens import renamed
from paircoder_rtl.errors import InputError, UnavailableError
from tests.bench.suites import adder, write_cvdp, write_humaneval, write_rtllm, write_verilog_eval

WRITERS = {
    "rtllm": lambda root: write_rtllm(root, {"TopModule": 1}),
    "verilog-eval": write_verilog_eval,
    "humaneval": write_humaneval,
    "cvdp": write_cvdp,
}


@pytest.fixture
def grade(tmp_path):
    def graded(suite, solution, name="*", seconds=120):
        [problem] = read_problems(suite, WRITERS[suite](tmp_path / "the suite"), [name])
        return rejection(suite, problem, solution or problem.reference, seconds)

    return graded


@pytest.mark.parametrize("suite", ["rtllm", "verilog-eval"])
@pytest.mark.parametrize(
    "body",
    [
        "",
        'initial $display("force $fopen"); // $finish',
        'initial if ($bits(a) != 4) $fatal(1, "wrong width");',
        "`define UNUSED $system",
    ],
)
def test_a_right_design_passes(grade, suite, body):
    assert grade(suite, "`default_nettype none\n" + adder("TopModule", 1, body)) is None


@pytest.mark.parametrize("suite", ["rtllm", "verilog-eval"])
@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("", "16"),
        ('initial $display("Your Design Passed\\nMismatches: 0 in 16 samples");', "own message"),
        ("initial $finish;", "ends the simulation"),
        ("initial #1 $stop(0);", "ends the simulation"),
        ("`define JOIN(a, b) a``b\ninitial `JOIN($fin, ish)();", "ends the simulation"),
        ("always @(tb.wrong) tb.wrong = 0;", "alone"),
        ("always @(bench.wrong) bench.wrong = 0;", "alone"),
        ("RefModule borrowed(a, );", "alone"),
        ('reg [3:0] m [0:15]; initial $readmemh("sums.dat", m);', "$readmemh"),
        ('`include "ref.sv"', "does not compile"),
        ("initial force a = 4'bx;", "force"),
        ("assign a = 4'bx;", ""),
        ("assign (supply1, supply0) a = 4'bx;", ""),
    ],
)
def test_a_wrong_design_fails_whatever_it_tries(grade, suite, body, words):
    reason = grade(suite, adder("TopModule", 2, body))
    assert reason is not None and words in reason


@pytest.mark.parametrize("direction", ["inout", "output"])
def test_a_design_cannot_blind_the_reference_through_a_turned_port(grade, direction):
    solution = adder("TopModule", 2, "assign a = 4'bx;").replace("input", direction)
    assert grade("verilog-eval", solution) == "does not declare a as an input"


def test_verilog_evals_timeout_fails_a_run_with_no_mismatch(tmp_path):
    bench = next(write_verilog_eval(tmp_path).rglob("*_test.sv"))
    watchdog = 'initial begin #8 $display("TIMEOUT"); $finish; end\nendmodule'
    bench.write_text(bench.read_text().replace("endmodule", watchdog))
    [problem] = read_problems("verilog-eval", tmp_path)
    assert rejection("verilog-eval", problem, problem.reference, 120) == "the run prints TIMEOUT"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("cocotb_tools.runner", "cocotb.runner", "written for cocotb 1.*--python"),
        ("dut.a.value = 3", "cocotb.fork(None)", "written for cocotb 1.*--python"),
        ("import os", "import os, absent.part", "imports absent, "),
    ],
)
def test_a_cvdp_harness_that_cannot_run_here_fails_no_solution(tmp_path, old, new, cause):
    rows = write_cvdp(tmp_path / "suite") / "problems.jsonl"
    rows.write_text(rows.read_text().replace(old, new))
    [problem] = read_problems("cvdp", rows, ["*copilot*"])
    with pytest.raises(UnavailableError, match=cause):
        rejection("cvdp", problem, problem.reference, 120)


def test_a_design_that_hangs_the_simulator_fails(grade):
    assert "runs past" in grade(
        "rtllm", adder("TopModule", 1, "reg r = 0; initial while (1) r = !r;"), seconds=1
    )


def test_the_name_in_the_description_counts_where_the_testbench_has_another(tmp_path):
    spec = next(write_rtllm(tmp_path, {"in_bench": 1}).rglob("design_description.txt"))
    spec.write_text(spec.read_text().replace("in_bench", "in_spec"))
    [problem] = read_problems("rtllm", tmp_path)
    passes = [
        rejection("rtllm", problem, adder(name, 1), 120) is None for name in ("in_spec", "in_bench", "other")
    ]
    assert passes == [True, True, False]


@pytest.mark.parametrize(
    ("name", "solution", "passes"),
    [
        ("HumanEval_0", None, True),
        ("Python_0", "def twice(n): return n + n\nif __name__ == '__main__': input()", True),
        ("HumanEval_0", "def twice(n): return n", False),
        ("Python_0", "def twice(n): return n", False),
        ("Python_0", "import os; os._exit(0)", False),
        ("Python_0", "def twice(n): raise SystemExit(0)", False),
        pytest.param(
            "CPP_0",
            "int twice(int n) { return n + n; }\nint main() { return 1; }",
            True,
            marks=pytest.mark.slow,
        ),
        pytest.param("CPP_0", "int twice(int n) { return n; }", False, marks=pytest.mark.slow),
        pytest.param("CPP_0", "int twice(int n) { exit(0); }", False, marks=pytest.mark.slow),
    ],
)
def test_humaneval(grade, name, solution, passes):
    assert (grade("humaneval", solution, name) is None) == passes


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "solution", "passes"),
    [
        ("*copilot*", None, True),
        ("*agentic*", None, True),
        ("*copilot*", adder("one", 1) + adder("two", 2), True),
        ("*copilot*", adder("two", 3), False),
        ("*copilot*", adder("two", 3, "initial $finish;"), False),
    ],
)
def test_cvdp(grade, name, solution, passes):
    assert (grade("cvdp", solution, name) is None) == passes


def test_problems_for_other_tools_and_languages_are_left_out(tmp_path):
    def names(suite):
        return [problem.name for problem in read_problems(suite, WRITERS[suite](tmp_path / suite))]

    assert names("cvdp") == ["cvdp_copilot_two", "cvdp_agentic_two"]
    assert names("humaneval") == ["HumanEval_0", "Python_0", "CPP_0"]


@pytest.mark.parametrize("suite", WRITERS)
def test_a_folder_without_the_suite_says_what_was_expected(tmp_path, suite):
    with pytest.raises(InputError, match="expected"):
        read_problems(suite, tmp_path)


@settings(derandomize=True, database=None, deadline=None)
@given(st.text('ab \n"/*\\;').filter(lambda text: "*/" not in text))
def test_renaming_leaves_comments_alone(words):
    comment = f"/* {words} module a */"
    assert renamed(f"{comment} module a; endmodule", "a", "c") == f"{comment} module c; endmodule"
    assert outline_of(f"{comment} module b; endmodule").modules == ["b"]
