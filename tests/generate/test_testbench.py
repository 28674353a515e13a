"""`testbench`, with scripted replies and the real tools."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from paircoder_rtl import InputError, testbench
from paircoder_rtl.models.transcript import read_transcript
from tests.generate.support import BAD, GOOD, SPEC, TEST, command, python, rules, scripted, verilog

pytestmark = pytest.mark.slow

PLAIN = """\
import cocotb
from cocotb.clock import Clock
from cocotb.triggers import FallingEdge

PARAMETERS = [{}, {"WIDTH": 2}]

@cocotb.test()
async def counts(dut):
    Clock(dut.clk, 10, unit="ns").start(start_high=True)
    await FallingEdge(dut.clk)
    count = 0
    for step in range(STEPS):
        dut.rst.value, dut.up.value = rst, up = step in (0, 23), step % 4 != 0
        await FallingEdge(dut.clk)
        count = 0 if rst else (count + up) % 2 ** int(dut.WIDTH.value)
        assert dut.count.value == count
    print("width", int(dut.WIDTH.value))
"""
OBJECTION = "OBJECTION: it counts while up is low.\nQUOTE: goes up by one while `up` is high"


@pytest.fixture
def design(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("spec.md").write_text(SPEC.replace("with a parameter WIDTH", "of some width"))
    Path("my rtl").mkdir()
    return Path("my rtl/tally.v")


def test_a_plain_test_is_strengthened_blind_and_runs_under_stock_cocotb(design, tmp_path, capsys):
    source = '`include "step.vh"\n' + GOOD.replace("count + 1'b1", "count + `STEP /* secret */")
    design.write_text(source)
    design.with_name("step.vh").write_text("`define STEP `ONE\n")
    weak, strong = (python(PLAIN.replace("STEPS", steps)) for steps in ("2", "40"))
    model = scripted(tmp_path, tester=[python(TEST), weak, strong])
    flags = ["--plain", "-D", "ONE=1'b1", "--mutants", 16, "--model", model, "--out", "tb"]
    code, result = command(capsys, "testbench", "spec.md", design, *flags)
    assert (code, result["test"], result["files"], design.read_text()) == (0, "test_tally.py", [], source)
    assert [path.name for path in Path("tb").iterdir() if path.is_dir()] == ["steps"]

    exchanges = read_transcript(Path("tb/transcript.jsonl"))
    assert [exchange.purpose for exchange in exchanges] == ["write_test", "repair_test", "strengthen_test"]
    prompts = "".join(message.text for exchange in exchanges for message in exchange.messages)
    assert "shows on `count`" in prompts
    assert not any(words in prompts for words in ("secret", "count <=", "tally.v"))

    def make(*arguments):
        folders = [Path(sys.executable).parent, os.environ["PATH"]]
        environment = {**os.environ, "PATH": os.pathsep.join(map(str, folders))}
        return subprocess.run(
            ["make", "-C", "tb", *arguments], env=environment, capture_output=True, text=True
        )

    passed = make("every")
    assert passed.returncode == 0, passed.stderr
    assert "width 3" in passed.stdout and "width 2" in passed.stdout
    design.write_text(BAD)
    failed = make()
    assert failed.returncode and "FAIL=1" in failed.stdout


@pytest.mark.parametrize(
    ("witness", "limits", "status"),
    [(GOOD, {}, "fail"), (BAD, {}, "inconclusive"), (GOOD, {"max_tokens": 10}, "inconclusive")],
    ids=["another design passes", "another design fails alike", "no hearing"],
)
def test_a_failure_is_a_bug_only_once_it_has_been_disputed(design, tmp_path, witness, limits, status):
    design.write_text(
        source := BAD.replace("endmodule", "`ifdef FORMAL\nalways @* assert (1);\n`endif\nendmodule")
    )
    Path("mine.py").write_text(TEST)
    model = scripted(tmp_path, tester=[OBJECTION] * 2, witness=[verilog(witness)])
    record = testbench("spec.md", design, model=model, draft_test="mine.py", mutants=0, **limits)
    assert (record.status, design.read_text()) == (status, source)
    assert "test-failed" in rules(record.verdict)
    assert bool(record.questions) == (witness == BAD)
    if not limits:
        assert "count <=" not in str(
            [exchange.messages for exchange in read_transcript(record.out / "transcript.jsonl")]
        )


def test_a_test_that_gives_way_to_a_bug_is_no_pass(design, tmp_path):
    design.write_text(BAD)
    Path("mine.py").write_text(TEST)
    suits_the_bug = python(TEST.replace("count + up", "count + 1"))
    model = scripted(tmp_path, tester=[suits_the_bug, OBJECTION], witness=[verilog(GOOD)])
    given = {"model": model, "draft_test": "mine.py", "mutants": 0, "out": "tb"}
    asked = testbench("spec.md", design, **given)
    assert (asked.status, len(asked.questions)) == ("inconclusive", 1)
    assert Path("tb/test_tally.py").read_text() == TEST
    assert testbench("spec.md", design, answers=["No."], **given).status == "fail"


def test_no_model_is_asked_about_a_design_that_does_not_compile_or_a_folder_that_is_taken(design, tmp_path):
    design.write_text(GOOD.replace("endmodule", ""))
    assert testbench("spec.md", design, model="replay:missing").status == "fail"
    design.write_text(BAD)
    Path("tb").mkdir()
    Path("tb/Makefile").write_text("mine")
    with pytest.raises(InputError, match="Makefile is yours"):
        testbench("spec.md", design, model=scripted(tmp_path, tester=["unused"]), out="tb")
