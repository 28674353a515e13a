import json
from dataclasses import replace

import pytest

from paircoder_rtl.cli.main import run
from paircoder_rtl.design.model import Design
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.oracle.equivalence import Equivalence, compare_designs
from paircoder_rtl.sim.vcd import Vcd
from tests.formal.pairs import CLOCKED, PAIRS, SYNCHRONOUS, TIMER, WORDS, flagged, register
from tests.formal.support import design, job_of, module

STATUS = {"complete": "pass", "refuted": "fail", "bounded": "inconclusive", "unknown": "inconclusive"}
QUICK = ("one input in four billion", "states encoded anew", "reset pulse between edges")


def compare(folder, old, new, **checks):
    against = design(folder, old, "old.v")
    return compare_designs(job_of(design(folder, new, "new.v"), Checks(against=against, **checks)))


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name in QUICK else pytest.mark.slow) for name in PAIRS]
)
def test_pair(tmp_path, name):
    proof, ports, old, new = PAIRS[name]
    result = compare(tmp_path, module(ports, old), module(ports, new))
    assert (result.metrics["proof"], result.status) == (proof, STATUS[proof]), result.summary


def test_a_counterexample_is_a_table_and_a_waveform(tmp_path):
    changed = SYNCHRONOUS.replace("r <= d", "r <= d == 11 ? 2 : d")
    result = compare(tmp_path, module(CLOCKED, SYNCHRONOUS), module(CLOCKED, changed))
    assert result.summary == "`q` is 2 at cycle 2, where the old design gives 0xb"
    assert result.evidence.splitlines()[-1].split()[-2:] == ["0xb", "2"]
    waves, last = Vcd(result.attachments[0].path), {}
    for _, changes in waves.steps(waves.scope("top")):
        last |= changes
    assert (last["q"], last["old.q"]) == ("0010", "1011")


def test_ports_that_differ_are_named(tmp_path):
    result = compare(
        tmp_path,
        module("input [3:0] a, output q", "assign q = ^a;"),
        module("input a, b, output q", "assign q = a;"),
    )
    assert (result.status, result.metrics["proof"]) == ("fail", "refuted")
    assert (
        "`a` is a 4-bit input in the old design and a 1-bit input in the new one" in result.errors[0].message
    )
    assert "`b` is missing in the old design" in result.errors[0].message


def test_a_renamed_top_with_its_ports_in_another_order_at_given_parameters(tmp_path):
    old = module("input [7:0] a, output [7:0] q", "assign q = a << N;", "was #(parameter N = 1)")
    new = module("output [7:0] q, input [7:0] a", "assign q = a * 4;", "now #(parameter N = 1)")
    checks = Checks(against=design(tmp_path, old, "old.v"))
    new_design = replace(design(tmp_path, new), parameters={"N": 2})
    assert compare_designs(job_of(new_design, checks)).metrics["proof"] == "complete"


def test_a_changed_power_up_value_is_told_though_reset_hides_it(tmp_path):
    process = "@(posedge clk) r <= rst ? 0 : d;"
    old, new = (module(CLOCKED, register(process, f"reg [3:0] r = {value};")) for value in (0, 5))
    result = compare(tmp_path, old, new)
    assert result.metrics["proof"] == "complete"
    assert [(finding.rule, finding.severity) for finding in result.findings] == [
        ("power-up-differs", "warning")
    ]


@pytest.mark.parametrize(
    ("old", "reason"),
    [
        ("assign q = a +;", "the old design"),
        ("wire [31:0] t = a ^ q; assign q = t & b;", "combinational loop"),
        ("assign q = a & b; assign q = a | b;", "several drivers"),
    ],
)
def test_an_old_design_that_cannot_be_modelled_is_unknown(tmp_path, old, reason):
    result = compare(tmp_path, module(WORDS, old), module(WORDS, "assign q = a & b;"))
    assert (result.status, result.metrics["proof"]) == ("inconclusive", "unknown")
    assert reason in result.summary


@pytest.mark.slow
def test_a_difference_too_deep_to_reach_is_bounded_and_never_a_proof(tmp_path):
    counter = "reg [47:0] n; always @(posedge clk) n <= rst ? 0 : n + 1; assign q = {};"
    old, new = (module(CLOCKED, counter.format(value)) for value in ("0", "n == 48'hBADC0FFEE123"))
    result = compare(tmp_path, old, new, timeout=10)
    assert (result.status, result.metrics["proof"]) == ("inconclusive", "bounded")
    assert f"the first {result.metrics['depth']} cycles" in result.summary


@pytest.mark.slow
def test_a_flag_that_is_wrong_only_after_millions_of_cycles_is_never_proved(tmp_path):
    result = compare(tmp_path, module(CLOCKED, TIMER), module(CLOCKED, flagged(9_999_999)), timeout=4)
    found = result.read(Equivalence)
    assert (found.proof, found.depth) == ("bounded", result.metrics["depth"])
    assert "in front of `last`" in result.errors[0].message


def test_a_proof_says_what_it_assumes(tmp_path):
    _, ports, old, new = PAIRS["logic moved across a register that a long reset flushes"]
    start, power_up = compare(tmp_path, module(ports, old), module(ports, new)).read(Equivalence).assumptions
    assert "after 3 cycles with rst=1" in start
    assert "power up as zero if the reset clears them" in power_up


@pytest.mark.parametrize(
    ("old_header", "includes", "proof"),
    [
        ("was/include", ["now/include"], "refuted"),
        ("was/include", ["now/include", "was/include"], "refuted"),
        ("was/headers", ["now/include"], "unknown"),
        ("was/include", ["was/include"], "unknown"),
        ("elsewhere", ["now/include"], "complete"),
    ],
)
def test_each_design_is_read_with_its_own_header(tmp_path, old_header, includes, proof):
    text = '`include "mask.vh"\n' + module(WORDS, "assign q = a & `MASK;")
    files = {"was/rtl/top.v": text, f"{old_header}/mask.vh": "`define MASK 3"}
    for name, content in (files | {"now/rtl/top.v": text, "now/include/mask.vh": "`define MASK 7"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    folders = tuple(tmp_path / name for name in includes)
    old, new = (
        Design((tmp_path / s / "rtl/top.v",), includes=folders, root=tmp_path) for s in ("was", "now")
    )
    found = compare_designs(job_of(new, Checks(against=old))).read(Equivalence)
    assert found.proof == proof
    assert found.assumptions == ["Both designs read the same mask.vh."] * (proof == "complete")


@pytest.mark.slow
def test_from_the_command_line(tmp_path, capsys):
    _, ports, old, new = PAIRS["one input in four billion"]
    design(tmp_path, "\ufeff" + module(ports, old).replace("\n", "\r\n"), "old one.v")
    design(tmp_path, module(ports, new), "new.v")
    code = run(["verify", str(tmp_path / "new.v"), "--against", str(tmp_path / "old one.v"), "--json"])
    assert code == 1
    assert "0xdeadbeef" in json.loads(capsys.readouterr().out)["evidence"]
