"""Questions, examples and lifted rules, with the real tools. All replies are scripted."""

import pytest

from paircoder_rtl import generate
from paircoder_rtl.cli.main import run
from paircoder_rtl.domains.rtl import RtlDomain, cocotb_text, rules
from paircoder_rtl.domains.rtl.demands import demands
from paircoder_rtl.pair import domain
from paircoder_rtl.verdict import Finding, StageResult, Verdict
from tests.generate.support import ACCEPT, GOOD, SPEC, TEST, command, python, scripted, verilog

RELAY = """module relay #(parameter W = 2) (input fast, slow, input [W-1:0] d, output reg [W-1:0] q);
    reg [W-1:0] held;
    always @(posedge fast) held <= d;
    always @(posedge slow) q <= held;
endmodule
"""
RELAY_TEST = """import cocotb
from paircoder_rtl.testkit import Bench

@cocotb.test()
async def relays(dut):
    Bench(dut, "fast")
    tb = Bench(dut, "slow", period_ns=20)
    await tb.tick(3, d=2)
    tb.expect(q=2)
"""


def test_questions_are_printed_with_their_options(here, capsys):
    model = scripted(here, ["QUESTION: At the top?\nDEFAULT: it wraps\nOPTION: it stays"])
    assert run(["generate", "spec.md", "--ask", "first", "--model", model]) == 3
    assert "(a) it wraps [default]\n  (b) it stays" in capsys.readouterr().out
    code, result = command(capsys, "generate", "spec.md", "--ask", "first", "--model", model)
    assert (code, result["questions"][0]["default"]) == (3, "it wraps")


@pytest.mark.slow
def test_synchronous_clocks_and_a_fixed_parameter_lift_our_rules(here):
    clocks, fixed = "`fast` and `slow` are synchronous.", "W is fixed at 2."
    (here / "spec.md").write_text(f"Module relay passes d to q. {clocks} {fixed}")
    b = [f"EXEMPT: {clocks}", f"EXEMPT: {fixed}", ACCEPT]
    record = generate("spec.md", model=scripted(here, [verilog(RELAY)], b, [python(RELAY_TEST)]), mutants=0)
    assert (record.status, record.rounds, record.exemptions) == ("pass", 1, [clocks, fixed])
    gaps = " ".join(record.verdict.not_checked)
    assert "fast and slow are synchronous" in gaps and "W has one fixed value" in gaps


@pytest.mark.parametrize(
    ("quote", "clocks", "lifts"),
    [
        ("The two clocks come from the same PLL", "ab", True),
        ("b is derived from a, so synchronizers are not needed", "abc", True),
        ("All three clocks are phase-aligned", "abc", True),
        ("The clocks a and c are synchronous", "abc", False),
        ("The clocks are not synchronous", "ab", False),
        ("The clocks are asynchronous", "ab", False),
        ("Both clocks have a synchronous reset", "ab", False),
        ("rst is synchronous to a", "ab", False),
    ],
)
def test_a_quote_lifts_a_crossing_only_between_the_clocks_that_it_relates(quote, clocks, lifts):
    place = {"file": "m.v", "line": 4}
    crossing = {"signal": "x", "receiver": "y", "source": "a", "destination": "b", "safe": False, **place}
    findings = [Finding(rule="unsynchronized-crossing", message="", **place)]
    stage = StageResult.judged("crossings", findings, details={"clocks": [*clocks], "crossings": [crossing]})
    [demand] = demands(Verdict.of([stage]))
    assert demand.is_lifted_by(quote) == lifts


@pytest.mark.slow
def test_a_model_that_contradicts_an_example_breaks_the_test_and_not_the_design(tmp_path):
    text = f"{TEST}\nEXAMPLES = [(1, 2), (7, 0)]\nassert all(old + 1 == new for old, new in EXAMPLES)\n"
    assert cocotb_text.examples(text) == ["(1, 2)", "(7, 0)"]
    test, design = domain.Test(name="test_design.py", text=text), domain.Candidate(files={"tally.v": GOOD})
    verdict = RtlDomain().verify(domain.Task(SPEC, tmp_path), design, [test])
    assert verdict.status == "inconclusive"
    assert [(error.blame, error.test) for error in verdict.stage("simulate").errors] == [("test", test.name)]


def test_a_table_of_values_is_an_example_and_a_table_of_ports_is_none():
    assert rules.has_examples("| a | y |\n|---|---|\n| 0 | 0x1 |\n| `4'b1` | -2 |")
    assert not rules.has_examples("| Port | Width |\n|---|---|\n| a | 4 |\n| y | 4 |\nFor example, wide.")
