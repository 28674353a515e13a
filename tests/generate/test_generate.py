"""`generate` and `demo` with the real tools. Replies are scripted, except the demo's recording."""

import pytest

from paircoder_rtl import generate
from paircoder_rtl.cli.main import run
from paircoder_rtl.models.transcript import read_transcript
from paircoder_rtl.pair.record import read_record
from tests.generate.support import (
    ACCEPT,
    AT_TWO_WIDTHS,
    BAD,
    BLAME,
    GOOD,
    TEST,
    command,
    python,
    rules,
    scripted,
    verilog,
)


def requests(out, seat):
    return [each.messages[1].text for each in read_transcript(out / "transcript.jsonl") if each.seat == seat]


@pytest.mark.slow
def test_from_a_spec_through_a_fault_to_a_pass(here, capsys):
    tests = [python(TEST), python(AT_TWO_WIDTHS), "OBJECTION: nothing else is fixed"]
    model = scripted(here, [verilog(BAD), "AGREE", ACCEPT], [BLAME, verilog(GOOD)], tests)
    code, result = command(capsys, "generate", "spec.md", "--model", model, "--mutants", 12)
    assert (code, result["status"], result["rounds"], result["switches"]) == (0, "pass", 2, 1)
    assert {"schema", "out", "tokens", "assumptions", "questions", "verdict"} <= result.keys()
    stages = {stage["name"]: stage for stage in result["verdict"]["stages"]}
    assert stages["mutate"]["metrics"]["killed"] > 0 and stages["netlist"]["status"] == "pass"
    [out] = (here / "runs").iterdir()
    assert (out / "tally.v").read_text() == GOOD
    assert (out / "test_design.py").read_text() == AT_TWO_WIDTHS
    assert {"simulate.vcd", "verdict.json", "report.html"} <= {path.name for path in out.iterdir()}
    first, second = requests(out, "tester")[:2]
    assert "output [2:0] count" in first and "always" not in first
    assert "one value of it" in second

    recorded = (out / "transcript.jsonl").read_bytes()
    assert run(["generate", "spec.md", "--model", model, "--mutants", "12"]) == 0
    shown = capsys.readouterr()
    assert "PASS tally" in shown.out and "seat-b takes the keyboard" in shown.err and "\x1b" not in shown.err
    assert (out / "transcript.jsonl").read_bytes() == recorded


@pytest.mark.slow
def test_a_given_test_that_wrongs_a_given_design_loses_to_a_witness(here):
    (here / "tally.v").write_text(GOOD)
    (here / "wrong.py").write_text(TEST.replace("count + up", "count + 2 * up"))
    objection = "OBJECTION: it counts by one\nQUOTE: goes up by one"
    witness = verilog(GOOD.replace("count + 1'b1", "count - {WIDTH{1'b1}}"))
    model = scripted(here, [objection], [BLAME, ACCEPT], [python(AT_TWO_WIDTHS)], [witness])
    record = generate("spec.md", draft="tally.v", draft_test="wrong.py", model=model, mutants=0)
    assert (record.status, record.result.text, record.history[0].dispute.ruling) == ("pass", GOOD, "test")
    assert "the strength of the generated test: mutation was off" in record.verdict.not_checked


@pytest.mark.slow
def test_a_test_that_reads_everything_and_checks_nothing_is_no_pass(here):
    idle = AT_TWO_WIDTHS.replace("tb.expect(count=count)", "assert str(dut.count.value)")
    model = scripted(here, [verilog(GOOD)], [ACCEPT], [python(idle), "OBJECTION: no"])
    record = generate("spec.md", model=model, mutants=8)
    assert (record.status, rules(record.verdict)) == ("inconclusive", {"weak-test"})


@pytest.mark.slow
def test_a_verified_module_gets_a_board_top_whose_ports_all_find_pins(here):
    top = """module board_top (input clk, input rst, output [1:0] led);
    tally #(.WIDTH(2)) inner (.clk(clk), .rst(rst), .up(1'b1), .count(led));
endmodule
"""
    test = TEST.replace(", up=0", "").replace("up=up, ", "").replace("+ up", "+ 1")
    test = test.replace("int(dut.WIDTH.value)", "2").replace("count=count", "led=count")
    astray = top.replace("led);\n", "led, output nowhere);\n    assign nowhere = led[0];\n", 1)
    a, b = [verilog(GOOD), verilog(astray), ACCEPT], [ACCEPT, "Drop that port.", verilog(top)]
    model = scripted(here, a, b, [python(AT_TWO_WIDTHS), python(test)])
    words = "Count every cycle, on two LEDs."
    record = generate("spec.md", model=model, mutants=0, board="icebreaker", board_top=words, out="out")
    assert (record.status, record.out) == ("pass", here / "out" / "board-top")
    assert record.files == ["board_top.v", "tally.v"]
    assert "nowhere" in record.history[0].verdict.evidence
    assert [kept.kind for kept in record.verdict.stage("route").attachments].count("bitstream") == 1
    assert read_record(here / "out").status == "pass"


@pytest.mark.slow
def test_the_demo_replays_a_fault_a_switch_and_a_pass(here, capsys):
    assert run(["demo", "--out", "demo"]) == 0
    assert "This is a replay" in capsys.readouterr().err
    record = read_record(here / "demo")
    assert [attempt.verdict.status for attempt in record.attempts] == ["fail", "pass"]
    assert record.switches == 1 and not record.verdict.cached
    assert run(["report", "demo"]) == 0
    (here / "demo/report.html").write_text("mine")
    assert (run(["report", "demo"]), (here / "demo/report.html").read_text()) == (2, "mine")
    assert "--html" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.md"], "does not exist"),
        (["empty.md"], "is empty"),
        (["spec.md", "--rounds", "0"], "--rounds"),
        (["spec.md", "--switch", "often"], "fixed:K"),
        (["spec.md", "--method", "best"], "full or paper"),
        (["spec.md", "--board", "icebraker"], "icebreaker"),
        (["spec.md", "--board", "icebreaker", "--pin", "up=buton0"], "buton0"),
        (["spec.md", "--board-top", "wire it"], "--board"),
        (["spec.md", "--test", "spec.md"], "neither a cocotb test"),
        (["spec.md", "--target", "spec.md"], "picture"),
        (["spec.md", "--domain", "svg", "--top", "x"], "for RTL"),
        (["spec.md", "--out", "spec.md"], "run folder"),
    ],
)
def test_bad_input_is_refused_before_any_request(here, capsys, arguments, cause):
    (here / "empty.md").write_text("\ufeff\r\n")
    code, result = command(capsys, "generate", *arguments, "--model", "manual:asked")
    assert code == 2 and cause in result["error"]
    assert not (here / "asked").exists() and not (here / "runs").exists()
