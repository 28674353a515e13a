"""`verify --formal` as a user meets it: the status, the evidence, and the limits."""

from functools import partial
from types import SimpleNamespace

import pytest

from paircoder_rtl import verify
from paircoder_rtl.formal import solver
from paircoder_rtl.oracle.formal.reporting import report
from paircoder_rtl.toolchain import sandbox
from tests.formal.asserting import outcomes, proofs_of, stage_of

pytestmark = pytest.mark.slow

COUNTER = """module top(input clk, rst, en, output reg [2:0] n);
  always @(posedge clk) if (rst) n <= 0; else if (en) n <= n == 5 ? 0 : n + 1;
`ifdef FORMAL
  wraps: assert property (@(posedge clk) disable iff (rst) en && n == 4 |=> n == 0);
`endif
endmodule
"""
HARD = """module top(input clk, output reg [47:0] n = 1);
  always @(posedge clk) n <= n * 5 + (n >> 7) + 1;
  far: assert property (@(posedge clk) n != 48'h123456789abc);
endmodule
"""


def rules(result):
    return [finding.rule for finding in result.findings if finding.severity == "error"]


def test_a_failure_comes_with_a_test_that_fails_until_the_design_is_mended(tmp_path):
    source = tmp_path / "my top.sv"
    source.write_bytes(b"\xef\xbb\xbf" + COUNTER.replace("\n", "\r\n").encode())
    verdict = verify(source, formal=True, out=tmp_path / "out")
    [finding] = verdict.stage("formal").errors
    assert (verdict.status, finding.rule, finding.line) == ("fail", "assertion-failed", 4)
    assert "fails at cycle 6" in finding.message and (tmp_path / "out" / "wraps.vcd").is_file()

    replayed = verify(source, tests=[tmp_path / "out" / "test_wraps.py"])
    assert replayed.stage("simulate").status == "fail"
    assert "1 assertion went unproved; --formal proves them" in replayed.not_checked
    source.write_text(COUNTER.replace("n == 5", "n == 4"))
    assert verify(source, tests=[tmp_path / "out" / "test_wraps.py"]).status == "pass"


@pytest.mark.parametrize(
    ("body", "rule"),
    [
        ("", "nothing-to-prove"),
        ("always @* begin assume (a); assume (!a); assert (b); end", "assumptions-contradict"),
        ("always @* assert (misspelt);", "properties-broken"),
    ],
)
def test_a_proof_that_shows_nothing_is_inconclusive(tmp_path, body, rule):
    stage = stage_of(tmp_path, f"module top(input a, b);\n`ifdef FORMAL\n{body}\n`endif\nendmodule\n")
    assert (stage.status, rules(stage)) == ("inconclusive", [rule])


def test_a_proof_past_its_time_is_no_pass(tmp_path):
    stage = report(*proofs_of(tmp_path, HARD, seconds=1), asked=True)
    assert stage.status == "inconclusive" and outcomes(stage)["far"] in ("bounded", "unknown")


def test_a_proof_past_its_memory_is_no_pass(tmp_path, monkeypatch):
    cramped = SimpleNamespace(run=sandbox.run, Limits=partial(sandbox.Limits, memory_mb=1))
    monkeypatch.setattr(solver, "sandbox", cramped)
    stage = report(*proofs_of(tmp_path, COUNTER.replace("n == 5", "n == 4"), seconds=2), asked=True)
    assert (stage.status, outcomes(stage)) == ("inconclusive", {"wraps": "unknown"})
