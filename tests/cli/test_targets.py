"""What verify, fix and flash take from paircoder.toml."""

import pytest

from paircoder_rtl import InputError
from paircoder_rtl.api.options import choose
from paircoder_rtl.cli.main import run
from paircoder_rtl.design import files
from paircoder_rtl.options import VerifyOptions
from tests.gate.support import write

CONFIGURATION = """
[defaults]
includes = "inc*"
defines = { STEP = 1, FAST = true }
data = "tables/rom.hex"
seed = 7
skip = ["netlist"]

[targets.step]
files = "rtl/step.v"
tests = [{ file = "tb/step_tb.v", sources = "tb/clockwork.v", plusargs = "+want=4" }]

[targets.chip]
files = "rtl/step.v"
board = "icestick"
clock = 20
pins = { a = "pmod_1" }
parameter_sets = [{ N = 2 }]
"""
PROJECT = {
    "paircoder.toml": CONFIGURATION,
    "include/width.vh": "`define WIDTH 4\n",
    "tables/rom.hex": "0\n",
    "other/rom.hex": "1\n",
    "rtl/step.v": """`include "width.vh"
module step #(parameter N = 1) (input [`WIDTH-1:0] a, output [`WIDTH-1:0] q);
  assign q = a + `STEP;
endmodule
""",
    "tb/clockwork.v": "module clockwork(output [3:0] a); assign a = 3; endmodule\n",
    "tb/step_tb.v": """module step_tb;
  wire [3:0] a, q; integer want = 0;
  clockwork source(a);
  step dut(a, q);
  initial begin
    if ($value$plusargs("want=%d", want)) #1;
    if (q === want) $display("PASS"); else $fatal(1, "q is %d", q);
    $finish;
  end
endmodule
""",
}


@pytest.fixture(autouse=True)
def project(here):
    write(here, PROJECT)


def chosen(*sources, **given):
    options = VerifyOptions(sources, **given)
    return choose(options.files, options)


def test_unasked_only_the_keys_for_reading_apply_and_flags_win(here, monkeypatch):
    monkeypatch.chdir(here.parent)
    taken = chosen(
        here / "rtl/step.v", defines={"STEP": "2"}, includes=[here / "tb"], data=[here / "other/rom.hex"]
    )
    assert taken.design.defines == {"STEP": "2", "FAST": "1"}
    assert taken.design.includes == (here / "tb", here / "include")
    assert taken.design.data == (here / "other/rom.hex",)
    assert (taken.checks.seed, taken.checks.skip, taken.checks.tests) == (1, (), ())


def test_a_flag_wins_over_a_target_even_with_the_value_that_is_the_default():
    assert (chosen(target="step").checks.seed, chosen(target="step", seed=1).checks.seed) == (7, 1)
    own, other = chosen(target="chip"), chosen(target="chip", board="icebreaker")
    assert (own.checks.board, own.checks.clocks, own.checks.pins) == ("icestick", {"": 20}, {"a": "pmod_1"})
    assert (other.checks.board, other.checks.clocks, other.checks.pins) == ("icebreaker", {}, {})
    assert own.not_checked == ["the target's parameter sets: `gate --only chip` checks them"]


@pytest.mark.slow
def test_the_verdict_names_the_file_and_the_last_line_says_that_there_was_no_test(capsys):
    assert run(["verify", "rtl/step.v"]) == 0
    printed = capsys.readouterr().out
    assert "Settings: paircoder.toml" in printed
    assert printed.splitlines()[-1] == "PASS step, no test"
    assert run(["verify", "--target", "step"]) == 0
    assert capsys.readouterr().out.splitlines()[-1] == "PASS step"


@pytest.mark.slow
def test_a_targets_test_keeps_its_own_settings_in_each_command(here, command, monkeypatch):
    monkeypatch.chdir(here / "rtl")
    code, result = command("fix --target step")
    assert (code, result["verdict"]["configuration"]) == (0, str(here / "paircoder.toml"))
    assert "1 of 1 tests passed" in result["verdict"]["evidence"]
    assert command("verify --target step -D STEP=2")[0] == 1
    code, result = command("flash --target step -D STEP=2 --board icestick --dry-run")
    assert (code, result["verdict"]["configuration"]) == (1, str(here / "paircoder.toml"))


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("verify", "name the source files"),
        ("verify --target stpe", "Did you mean 'step'"),
        ("fix --target zzz", "It has step, chip"),
        ("flash rtl/step.v --target step", "brings its own files"),
    ],
)
def test_a_request_that_cannot_be_meant_is_refused(command, line, said):
    code, result = command(line)
    assert code == 2
    assert said in result["error"]


def test_a_served_folder_takes_nothing_from_outside(here):
    before = files.boundary.set(here / "rtl")
    try:
        assert chosen("rtl/step.v").configuration is None
        (here / "rtl/paircoder.toml").write_text('[defaults]\nincludes = "../include"')
        with pytest.raises(InputError, match="no folder matches"):
            chosen("rtl/step.v")
    finally:
        files.boundary.reset(before)
