import hashlib
import json
from pathlib import Path

import pytest

from paircoder_rtl.cli.main import run
from paircoder_rtl.fpga import usb
from paircoder_rtl.pair.record import RunRecord
from paircoder_rtl.verdict import Verdict

DESIGN = """
module top(input clk, input rst, input step, output reg [3:0] led);
  always @(posedge clk) if (rst) led <= 4'd0; else if (step) led <= led + 4'd1;
endmodule
"""
TEST = """
import cocotb
from paircoder_rtl.testkit import Bench

@cocotb.test()
async def counts(dut):
    tb = Bench(dut, "clk")
    await tb.reset("rst", 1, step=0)
    for n in range(1, 20):
        await tb.tick(step=1)
        tb.expect(led=n % 16)
"""
SOURCES = ["top.v", "--test", "test_top.py"]
BOARD = ["--board", "icestick", "--pin", "step=pmod_1"]


@pytest.fixture
def flash(tmp_path, monkeypatch, capsys, stand_in):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(usb, "SYSFS", tmp_path / "no-usb")
    Path("top.v").write_text(DESIGN)
    Path("test_top.py").write_text(TEST)
    calls = stand_in()

    def command(*arguments):
        code = run(["flash", *arguments, "--json"])
        printed = capsys.readouterr()
        result = json.loads(printed.out)
        assert calls.exists() == result.get("programmed", False)
        return code, {**result, "progress": printed.err, "calls": calls.read_text() if calls.exists() else ""}

    return command


def reasons(result):
    return [objection["reason"] for objection in result["objections"]]


def make_run(status="pass"):
    """A scripted run folder, as `generate --board icestick --pin step=pmod_1` leaves it."""
    digests = {name: hashlib.sha256(Path(name).read_bytes()).hexdigest() for name in ("top.v", "test_top.py")}
    record = RunRecord(
        out=Path(),
        status=status,
        finished=True,
        domain="rtl",
        verdict=Verdict(status=status, top="top"),
        files=["top.v"],
        test="test_top.py",
        digests=digests,
        options={"board": "icestick", "pins": {"step": "pmod_1"}},
    )
    Path("run.json").write_text(record.model_dump_json())


@pytest.mark.slow
def test_dry_run_prints_the_very_command_that_flash_runs(flash):
    code, dry = flash(*SOURCES, *BOARD, "--dry-run")
    assert (code, dry["programmed"], dry["memory"], dry["pins"]["rst"]) == (
        0,
        False,
        "flash",
        "power-on reset",
    )
    assert Path(dry["command"][-1]).stat().st_size > 30_000
    code, real = flash(*SOURCES, *BOARD)
    assert (code, real["programmed"], real["calls"].split()) == (0, True, dry["command"][1:])
    assert "writes the flash" in real["progress"]


def test_untested_design_is_refused(flash):
    code, result = flash("top.v", *BOARD)
    assert (code, reasons(result)) == (3, ["untested"])


@pytest.mark.slow
def test_failed_design_is_refused_unless_forced(flash):
    Path("top.v").write_text(DESIGN.replace("+ 4'd1", "+ 4'd3"))
    code, result = flash(*SOURCES, *BOARD)
    assert (code, reasons(result), result["verdict"]["status"]) == (1, ["failed"], "fail")
    code, result = flash(*SOURCES, *BOARD, "--force")
    assert (code, result["programmed"], reasons(result), result["verdict"]["status"]) == (
        0,
        True,
        ["failed"],
        "fail",
    )


@pytest.mark.slow
def test_missed_timing_is_refused(flash):
    code, result = flash(*SOURCES, "--board", "icebreaker", "--pin", "step=btn0", "--clock", "240")
    assert (code, reasons(result)) == (1, ["timing"])


@pytest.mark.slow
def test_unmapped_port_is_an_error_even_when_forced(flash):
    code, result = flash(*SOURCES, "--board", "icestick", "--force")
    assert code == 2
    assert "is given for step" in result["error"]


@pytest.mark.slow
def test_run_folder_brings_its_own_settings(flash):
    make_run()
    code, result = flash(".")
    assert (code, result["programmed"], result["pins"]["step"]) == (0, True, "pmod_1 (pin 78)")


@pytest.mark.parametrize("name", ["top.v", "test_top.py"])
def test_run_that_changed_is_refused(flash, name):
    make_run()
    Path(name).write_text(Path(name).read_text().replace("1", "2"))
    code, result = flash(".")
    assert (code, reasons(result)) == (3, ["changed"])
    assert name in result["message"]


@pytest.mark.parametrize(("status", "code"), [("fail", 1), ("inconclusive", 3)])
def test_run_that_did_not_pass_is_refused(flash, status, code):
    make_run(status)
    assert flash(".")[0] == code


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (SOURCES, "needs --board"),
        (BOARD, "needs a run folder"),
        ([".", *BOARD], "not a run folder"),
        ([*SOURCES, *BOARD, "--dry-run", "--on-board", "/dev/null"], "--dry-run forbids"),
        (["--self-test"], "takes --board"),
    ],
)
def test_bad_usage(flash, arguments, said):
    code, result = flash(*arguments)
    assert code == 2
    assert said in result["error"]


@pytest.mark.slow
def test_the_boards_frequency_is_built_while_the_test_keeps_its_scaled_one(flash):
    Path("top.v").write_text(DESIGN.replace("top(", "top #(parameter CLK_HZ = 50_000_000, SPARE = 1) ("))
    Path("test_top.py").write_text(TEST + 'PARAMETERS = [{"CLK_HZ": 20, "SPARE": 2}]\n')
    code, result = flash(*SOURCES, *BOARD, "--dry-run", "--param", "CLK_HZ=12000000", "--param", "SPARE=3")
    verdict = Verdict.model_validate(result["verdict"])
    assert (code, verdict.parameters) == (0, {"CLK_HZ": 12_000_000, "SPARE": 3})
    assert verdict.stage("simulate").details["parameter_sets"] == [{"CLK_HZ": 20, "SPARE": 3}]
    assert any("never simulated" in gap for gap in verdict.not_checked)


@pytest.mark.slow
def test_self_test_rehearses_on_the_virtual_board(flash):
    code, result = flash("--self-test", "--board", "icestick", "--dry-run")
    stages = {stage["name"]: stage for stage in result["verdict"]["stages"]}
    assert (code, stages["board"]["status"], result["pins"]["led"]) == (0, "pass", "led0 (pin 99)")
    assert stages["board"]["metrics"]["kind"] != "physical"
