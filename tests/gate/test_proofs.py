"""The key `formal`: assertions of the designs, bound ones, and the repository's own `.sby` files."""

import pytest

from paircoder_rtl import gate
from paircoder_rtl.gating import sby
from paircoder_rtl.gating.change import Tree
from tests.gate.support import ADDER

COUNTER = """\
module counter(input clk, output reg [1:0] n = 0);
  always @(posedge clk) n <= n == 2 ? 0 : n + 1;
`ifdef DEEP
  always @* assert (n != `DEEP);
`endif
endmodule
"""
CHECKER = """\
module checker_of_counter(input clk, input [1:0] n);
  wraps: assert property (@(posedge clk) n == 2 |=> n == 1);
endmodule
"""
BIND = "bind counter checker_of_counter it(.*);\n"
SBY = """\
[tasks]
holds
breaks
empty
[options]
mode prove
depth 4
[engines]
~breaks: abc pdr
breaks: smtbmc mathsat
[script]
holds: read -define DEEP=3
breaks: read -define DEEP=2
read -formal counter.v
prep -top counter
[files]
../rtl/counter.v
"""
FORMAL = "[defaults]\nformal = true\n"


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())
    return root


def errors(target):
    return [(it.rule, it.place) for it in target.findings if it.severity == "error"]


@pytest.mark.slow
def test_bound_assertions_and_sby_files_are_proved(tmp_path):
    files = {"paircoder.toml": FORMAL, "rtl/counter.v": COUNTER, "rtl/adder.v": ADDER, "rtl/c.sv": CHECKER}
    files["formal/binds.sv"] = f"module binds;\n{BIND}endmodule\n"
    files["formal/my proof.sby"] = "\ufeff" + SBY.replace("\n", "\r\n")
    result = gate(write(tmp_path / "my repository", files), artifacts=tmp_path / "kept")

    found = {target.name: target for target in result.targets}
    assert {name: target.status for name, target in found.items()} == {
        "adder": "pass",
        "counter": "fail",
        "formal/my proof.sby": "fail",
    }
    assert errors(found["counter"]) == [("assertion-failed", "rtl/c.sv:2")]
    proof = found["formal/my proof.sby"]
    assert errors(proof) == [("assertion-failed", "rtl/counter.v:4"), ("nothing-to-prove", proof.name)]
    assert proof.tests_passed == "1/3" and "z3 stood in for mathsat" in proof.stages[0].summary
    assert any(it.kind == "waveform" and it.path.is_file() for it in proof.attachments)


@pytest.mark.slow
def test_a_gate_with_nothing_to_prove_is_inconclusive(tmp_path):
    result = gate(write(tmp_path, {"paircoder.toml": FORMAL, "adder.v": ADDER}))
    assert result.status == "inconclusive" and "nothing to prove" in result.targets[-1].findings[0].message


def test_without_symbiyosys_the_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sby, "find_spec", lambda name: None)
    [target] = gate(write(tmp_path, {"paircoder.toml": FORMAL, "a.sby": SBY})).targets
    assert target.status == "inconclusive" and "[sby]" in target.findings[0].message


@pytest.mark.parametrize("settings", ["", FORMAL, FORMAL + '[targets.counter]\nfiles = ["*.v", "*/*.sv"]\n'])
def test_a_bound_module_joins_its_design_and_is_no_target(tmp_path, settings):
    files = {"paircoder.toml": settings, "counter.v": COUNTER, "checks/c.sv": CHECKER + BIND, "a.sby": SBY}
    plan = Tree.read(write(tmp_path, files)).plan
    [target] = plan.targets
    assert [path.name for path in target.design.files] == ["counter.v", "c.sv"][: 1 + bool(settings)]
    assert (bool(plan.sby_files), "a.sby" in "".join(plan.notes)) == (bool(settings), not settings)
