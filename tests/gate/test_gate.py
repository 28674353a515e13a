"""The gate from end to end, with the real tools."""

import json
import sys

import pytest

from paircoder_rtl.api.gate import gate
from paircoder_rtl.cli.main import run
from tests.bench.cluster import cluster
from tests.gate.support import ADDER, BENCH, COCOTB, LATCH, SIMULATOR_RULES, TOP, WRAPPER, edit, errors, write


def test_nothing_to_check_is_no_pass(tmp_path, capsys):
    assert run(["gate", str(write(tmp_path, {"README.md": "words"})), "--json"]) == 3
    printed = json.loads(capsys.readouterr().out)
    assert (printed["schema"], printed["status"], printed["targets"]) == (1, "inconclusive", [])


def test_a_missing_folder_is_bad_usage(tmp_path, capsys):
    assert run(["gate", str(tmp_path / "gone"), "--json"]) == 2
    assert "not a folder" in json.loads(capsys.readouterr().out)["error"]


@pytest.mark.slow
def test_a_bare_repository_passes_and_a_planted_bug_fails_with_its_waveform(tmp_path, capsys):
    root = write(
        tmp_path / "my chip", {"rtl/adder.v": ADDER, "tb/adder_tb.v": BENCH, "tb/test_adder.py": COCOTB}
    )
    before = sorted(root.rglob("*"))
    assert run(["gate", str(root), "--artifacts", str(tmp_path / "kept")]) == 0
    assert "2/2 tests" in capsys.readouterr().out
    assert not (tmp_path / "kept").exists()

    edit(root / "rtl/adder.v", "a + b", "a - b")
    result = gate(root, artifacts=tmp_path / "kept", html=tmp_path / "gate.html")
    assert (result.status, result.targets[0].tests_passed) == ("fail", "0/2")
    waveforms = [kept.path for kept in result.targets[0].attachments if kept.kind == "waveform"]
    assert waveforms
    assert all(path.is_relative_to(tmp_path / "kept/adder") and path.stat().st_size for path in waveforms)
    assert sorted(root.rglob("*")) == before


@pytest.mark.slow
@pytest.mark.parametrize(("old", "new"), [("a + b", "a + + ;"), ("module adder", "modul adder")])
def test_a_file_that_does_not_parse_fails_at_its_line(tmp_path, old, new):
    result = gate(write(tmp_path, {"adder.v": ADDER.replace(old, new)}))
    assert result.status == "fail"
    assert errors(result)[0][1:] == ("adder.v", 2 if "+" in old else 1)


@pytest.mark.slow
def test_tiny_tapeout_runs_through_its_wrapper(tmp_path):
    files = {
        "info.yaml": "project:\n  top_module: top\n  source_files: [top.v, adder.v]\n",
        "src/top.v": TOP,
        "src/adder.v": ADDER,
        "test/tb.v": WRAPPER,
        "test/test.py": "import os\n" + COCOTB.replace("== 8", '== int(os.environ["SUM"])'),
        "test/Makefile": "VERILOG_SOURCES = $(wildcard ../src/*.v) tb.v\nTOPLEVEL = tb\nMODULE = test\n"
        f"export SUM = 8\n{SIMULATOR_RULES}",
    }
    (target,) = gate(write(tmp_path, files)).targets
    assert (target.name, target.status, target.tests_passed) == ("top", "pass", "1/1")


@pytest.mark.slow
def test_each_parameter_set_is_checked_as_a_design_of_its_own(tmp_path):
    design = """module hold #(parameter KEEP = 0) (input en, d, output reg q);
      always @* if (en || !KEEP) q = d;
    endmodule"""
    toml = '[targets.hold]\nfiles = "*.v"\nparameter_sets = [{ KEEP = 1 }]'
    result = gate(write(tmp_path, {"hold.v": design, "paircoder.toml": toml}))
    assert {target.name: target.status for target in result.targets} == {
        "hold": "pass",
        "hold(KEEP=1)": "fail",
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("iverilog -o sim *.v && vvp sim", "pass"),
        ("echo 'FAIL: sum is wrong'", "fail"),
        ("echo '** TESTS=3 PASS=2 FAIL=1 SKIP=0 **'", "fail"),
        ("echo '** TESTS=3 PASS=3 FAIL=0 SKIP=0 **'", "pass"),
        ("echo '** TESTS=0 PASS=0 FAIL=0 SKIP=0 **'", "inconclusive"),
        (f"'{sys.executable}' -c 'raise SystemExit(4)'", "fail"),
        ("no-such-program", "inconclusive"),
        ("yes", "inconclusive"),
    ],
)
def test_a_command_is_judged_by_its_exit_code_and_its_words(tmp_path, command, status):
    toml = f'[targets.adder]\nfiles = "adder.v"\ntests = [{{ command = {json.dumps(command)} }}]'
    write(tmp_path, {"adder.v": ADDER, "adder_tb.v": BENCH, "paircoder.toml": toml})
    (target,) = gate(tmp_path).targets
    assert (target.status, target.stage("command").status) == (status, status)
    assert not (tmp_path / "sim").exists()


@pytest.mark.slow
def test_declared_lines_judge_a_bench_and_a_command(tmp_path):
    bench = 'module tb; adder dut(); initial $display("alles gut"); endmodule'
    toml = """[targets.adder]
    files = "adder.v"
    skip = ["lint", "synthesize", "netlist", "crossings"]
    pass_lines = ["alles gut"]
    tests = ["tb.v", { command = "echo Passed Failed; echo alles gut" }, { command = "echo alles" }]"""
    write(tmp_path, {"adder.v": ADDER, "tb.v": bench, "paircoder.toml": toml})
    (target,) = gate(tmp_path).targets
    assert target.stage("simulate").status == "pass"
    assert [finding.rule for finding in target.stage("command").findings] == ["no-verdict"]


@pytest.mark.slow
def test_a_folder_inside_the_repository_gates_only_its_own_targets(tmp_path):
    write(tmp_path, {"good/adder.v": ADDER, "bad/hold.v": LATCH, "paircoder.toml": ""})
    assert [(target.name, target.status) for target in gate(tmp_path / "good").targets] == [("adder", "pass")]
    assert [(target.name, target.status) for target in gate(tmp_path, only=["hold"]).targets] == [
        ("hold", "fail")
    ]


@pytest.mark.slow
def test_a_cluster_is_sent_every_file_and_sends_the_waveform_back(tmp_path):
    files = {
        "rtl/adder.v": '`include "sum.vh"\n' + ADDER.replace("a + b", "`SUM"),
        "inc/sum.vh": "`define SUM a - b",
        "tb/test_adder.py": "from numbers_used import SUM\n" + COCOTB.replace("== 8", "== SUM"),
        "tb/numbers_used.py": "SUM = 8",
    }
    with cluster() as running:
        result = gate(
            write(tmp_path / "chip", files),
            scheduler=running.address,
            artifacts=tmp_path / "kept",
            cache=False,
        )
    assert [rule for rule, _, _ in errors(result)] == ["test-failed"]
    assert errors(result)[0][1] in ("rtl/adder.v", "tb/test_adder.py")
    assert any(kept.kind == "waveform" and kept.path.is_file() for kept in result.targets[0].attachments)
