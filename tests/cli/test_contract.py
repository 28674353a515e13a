import json
import subprocess
import sys

import pytest

import paircoder_rtl
from paircoder_rtl.cli.main import COMMANDS, run
from paircoder_rtl.verdict import Finding, StageResult, Verdict
from tests.oracle.support import COUNTER


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "good.v").write_text(COUNTER)
    (tmp_path / "bad.v").write_text(COUNTER.replace("q <= 0;", "q <= ;"))


def as_json(capsys, *arguments):
    return run([*arguments, "--json"]), json.loads(capsys.readouterr().out)


def test_a_verdict_as_json(capsys):
    code, verdict = as_json(capsys, "verify", "bad.v")
    assert (code, verdict["schema"], verdict["status"]) == (1, 1, "fail")
    finding = verdict["stages"][0]["findings"][0]
    assert [finding[key] for key in ("severity", "blame", "file", "line")] == [
        "error",
        "artifact",
        "bad.v",
        4,
    ]


def test_a_pass_at_the_terminal_says_what_was_not_checked(capsys):
    assert run(["verify", "good.v", "--param", "WIDTH=6"]) == 0
    printed = capsys.readouterr().out
    assert "6 flip-flops" in printed
    assert "Not checked: behaviour" in printed


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent.v", "absent.v does not exist"),
        (".", "is a folder"),
        ("good.v --test absent.py", "absent.py does not exist"),
        ("good.v --param WIDTH", "NAME=VALUE"),
        ("good.v --min-kill 90", "from 0 to 1"),
        ("good.v --timeout 0", "--timeout"),
        ("good.v --clock fast", "MHZ"),
        ("good.v --simulator xsim", "icarus or verilator"),
        ("good.v --top a;b", "letters, digits"),
        ("good.v -I absent", "include folder"),
        ("good.v --domain svgg", "Did you mean svg"),
        ("good.v --html good.v", "overwrite"),
        ("good.v --colour", "No such option"),
    ],
)
def test_bad_input_exits_2_with_its_cause(capsys, arguments, cause):
    code, result = as_json(capsys, "verify", *arguments.split())
    assert code == 2
    assert cause in result["error"]


def test_a_missing_tool_is_inconclusive_and_doctor_gives_the_remedy(capsys, monkeypatch):
    monkeypatch.setenv("PAIRCODER_YOSYS", "absent")
    code, verdict = as_json(capsys, "verify", "good.v")
    assert (code, verdict["status"]) == (3, "inconclusive")
    code, diagnosis = as_json(capsys, "doctor")
    tools = {tool["name"]: tool for tool in diagnosis["tools"]}
    assert code == 3
    assert "PAIRCODER_YOSYS" in tools["yosys"]["remedy"]
    assert tools["verilator"]["version"].startswith("5.")
    assert "svg" in {domain["name"] for domain in diagnosis["domains"]}


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_takes_json_and_is_a_function(capsys, command):
    assert run([command, "--help"]) == 0
    assert "--json" in capsys.readouterr().out
    assert callable(getattr(paircoder_rtl, command))


def test_help_imports_nothing_heavy():
    code = "import sys; from paircoder_rtl.cli.main import run; run(['--help']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()[-1].split()
    assert not {"pydantic", "rich", "litellm", "cocotb", "jinja2"} & set(loaded)


@pytest.mark.parametrize(
    ("stages", "status"),
    [
        ([], "inconclusive"),
        ([("pass", True), ("skipped", False)], "pass"),
        ([("pass", True), ("skipped", True)], "inconclusive"),
        ([("skipped", False)], "inconclusive"),
        ([("inconclusive", True), ("fail", True)], "fail"),
    ],
)
def test_how_stages_combine(stages, status):
    assert (
        Verdict.of([StageResult(name="s", status=of, required=asked) for of, asked in stages]).status
        == status
    )


def test_evidence_stays_within_its_limit():
    stage = StageResult.judged("s", [Finding(rule="r", message="x" * 9000)] * 50, evidence="y" * 9000)
    assert len(Verdict.of([stage]).evidence) == 6000
