import hashlib

import pytest

from paircoder_rtl.api.gate import gate
from paircoder_rtl.config import Budgets
from paircoder_rtl.errors import InputError
from paircoder_rtl.gating import git as questions
from paircoder_rtl.gating.budgets import judge_budgets
from paircoder_rtl.gating.change import Tree
from paircoder_rtl.gating.result import Change, TargetVerdict
from paircoder_rtl.verdict import StageResult
from tests.gate.support import ADDER, COCOTB, TOP, commit, edit, errors, git, write

ROM = """\
`include "size.vh"
module rom (input [`BITS-1:0] address, output [3:0] word);
  reg [3:0] words [0:3];
  initial $readmemh("rom.hex", words);
  assign word = words[address];
endmodule
"""
FILES = {
    "README.md": "words",
    ".gitattributes": "*.hex export-ignore",
    "paircoder.toml": "[gate]\ndiscover = true\n",
    "rtl/adder.v": ADDER,
    "rtl/top.v": TOP,
    "rtl/rom.v": ROM,
    "rtl/rom.hex": "1 2 3 4",
    "include/size.vh": "`define BITS 2",
    "test/test_top.py": 'import helper\nVECTORS = "sums.csv"\n' + COCOTB,
    "test/helper.py": "",
    "test/sums.csv": "3,5,8",
}
BASELINE = '{"version": 1, "findings": [["rom", "lint", "latch", "error", "", "", "", ""]]}'


def reached(root, copy):
    base, now = Tree.read(questions.export(root, questions.merge_base(root, "main"), copy)), Tree.read(root)
    before = {target.name: base.fingerprint(target) for target in base.plan.targets}
    return {
        t.name for t in now.plan.targets if not now.fingerprint(t) or now.fingerprint(t) != before.get(t.name)
    }


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("README.md", "other words", set()),
        ("rtl/adder.v", ADDER.replace("+", "-"), {"top"}),
        ("include/size.vh", "`define BITS 1", {"rom"}),
        ("rtl/size.vh", "`define BITS 1", {"rom"}),
        ("rtl/rom.hex", "4 3 2 1", {"rom"}),
        ("test/helper.py", "X = 1", {"top"}),
        ("test/sums.csv", "1,1,2", {"top"}),
        ("rtl/new.v", ADDER.replace("adder", "fresh"), {"fresh"}),
        ("paircoder.toml", "[defaults]\nseed = 2", {"top", "rom"}),
        ("paircoder.toml", '[[waivers]]\nrule = "latch"\ntarget = "rom"\nreason = "r"', {"rom"}),
        ("paircoder-baseline.json", BASELINE, {"rom"}),
        ("rtl/adder.v", None, {"top"}),
        ("include/size.vh", None, {"rom"}),
        ("rtl/rom.hex", None, {"rom"}),
        ("test/test_top.py", None, {"top"}),
    ],
)
def test_an_uncommitted_change_reaches_just_the_targets_that_read_it(tmp_path, name, text, expected):
    root = write(tmp_path / "repository/hardware", FILES)
    commit(root.parent)
    if text is None:
        (root / name).unlink()
    else:
        write(root, {name: text})
    assert reached(root, tmp_path / "base") == expected


def test_what_others_did_on_the_base_since_is_not_our_change(tmp_path):
    root = commit(write(tmp_path / "chip", FILES))
    git(root, "branch", "ours")
    commit(write(root, {"rtl/rom.hex": "0 0 0 0"}))
    git(root, "switch", "-q", "ours")
    commit(write(root, {"test/helper.py": "X = 1"}))
    assert reached(root, tmp_path / "base") == {"top"}


def test_a_submodule_is_compared_at_its_pinned_commit(tmp_path):
    root = write(tmp_path / "chip", {"top.v": TOP})
    commit(write(root / "ip", {"adder.v": ADDER}))
    commit(root)
    assert reached(root, tmp_path / "same") == set()
    commit(write(root / "ip", {"adder.v": ADDER.replace("+", "-")}))
    assert reached(root, tmp_path / "moved") == {"top"}


def test_a_change_that_reaches_nothing_passes_and_says_so(tmp_path):
    result = gate(write(commit(write(tmp_path, FILES)), {"README.md": "more"}), base="main")
    assert (result.status, result.targets, sorted(result.unchanged)) == ("pass", [], ["rom", "top"])


def test_deleting_every_design_is_no_pass(tmp_path):
    (commit(write(tmp_path, {"adder.v": ADDER})) / "adder.v").unlink()
    result = gate(tmp_path, base="main")
    assert (result.status, result.removed) == ("inconclusive", ["adder"])


def test_a_base_that_cannot_be_had_is_explained(tmp_path):
    origin = write(tmp_path / "origin", {"adder.v": ADDER})
    with pytest.raises(InputError, match="needs a git repository"):
        gate(origin, base="main")
    commit(write(commit(origin), {"README.md": "words"}))
    with pytest.raises(InputError, match="not a commit"):
        gate(origin, base="--all")
    git(tmp_path, "clone", "-q", "--depth=1", origin.as_uri(), "shallow")
    with pytest.raises(InputError, match=r"shallow clone.*fetch-depth: 0"):
        gate(tmp_path / "shallow", base="HEAD~1")


@pytest.mark.slow
def test_deleting_a_module_that_is_still_used_fails_where_it_is_used(tmp_path):
    (commit(write(tmp_path, {"adder.v": ADDER, "top.v": TOP})) / "adder.v").unlink()
    result = gate(tmp_path, base="main")
    assert (result.status, errors(result)) == ("fail", [("unknown-module", "top.v", 2)])


def everything(root):
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in root.rglob("*") if path.is_file()}


@pytest.mark.slow
def test_equivalence_is_reported_and_fails_only_on_demand(tmp_path):
    commit(write(tmp_path, {"adder.v": ADDER, "top.v": TOP}))
    edit(tmp_path / "adder.v", "a + b", "a * b + 1")
    before = everything(tmp_path)
    (target,) = gate(tmp_path, base="main").targets
    assert (target.status, target.modules) == ("pass", {"adder": "refuted", "top": "refuted"})
    assert target.changes["luts"].now > target.changes["luts"].base
    assert everything(tmp_path) == before

    toml = "[defaults]\nequivalent = true\nbudgets = { max_lut_growth_percent = 1 }"
    failed = gate(write(tmp_path, {"paircoder.toml": toml}), base="main")
    assert [stage.name for stage in failed.targets[0].stages if stage.status == "fail"] == [
        "equivalence",
        "budgets",
    ]
    assert "over-budget" in [rule for rule, _, _ in errors(failed)]

    edit(tmp_path / "adder.v", "a * b + 1", "b + a")
    (target,) = gate(tmp_path, base="main").targets
    assert (target.status, target.modules) == ("pass", {"adder": "complete", "top": "complete"})


@pytest.mark.parametrize(
    ("budget", "base", "now", "status"),
    [
        ({"max_luts": 100}, None, 100, "pass"),
        ({"max_luts": 100}, None, 101, "fail"),
        ({"max_luts": 100}, None, None, "inconclusive"),
        ({"min_fmax_mhz": 48}, None, 47.9, "fail"),
        ({"max_lut_growth_percent": 10}, 100, 110, "pass"),
        ({"max_lut_growth_percent": 10}, 100, 111, "fail"),
        ({"max_lut_growth_percent": 10}, None, 111, "skipped"),
        ({"max_flip_flop_growth_percent": 50}, 0, 1, "fail"),
        ({"max_fmax_loss_percent": 5}, 100, 120, "pass"),
        ({"max_fmax_loss_percent": 5}, 100, 94, "fail"),
        ({"max_kill_loss": 0.1}, 0.9, 0.8, "pass"),
        ({"max_kill_loss": 0.1}, 0.9, 0.7, "inconclusive"),
    ],
)
def test_budgets(budget, base, now, status):
    metrics = {} if now is None else dict.fromkeys(("luts", "flip_flops", "fmax_mhz", "kill_rate"), now)
    stages = [
        StageResult(name=name, status="pass", metrics=metrics) for name in ("synthesize", "route", "mutate")
    ]
    changes = {} if base is None else {metric: Change(base=base, now=now) for metric in metrics}
    verdict = TargetVerdict(name="a", status="pass", stages=stages, changes=changes)
    assert judge_budgets(Budgets(**budget), verdict, in_base=True).status == status
