"""`fix` with the real tools. All replies are scripted."""

import subprocess
from pathlib import Path

import pytest

from paircoder_rtl import InputError, fix
from paircoder_rtl.pair.record import read_record
from tests.generate.support import ACCEPT, BAD, GOOD, TEST, command, edit, python, rules, scripted, verilog

pytestmark = pytest.mark.slow

LATCH = "module m(input a, input b, output reg y);\n    always @*\n        if (a) y = b;\nendmodule\n"
MENDED = edit("        if (a) y = b;", "        y = a & b;")


def as_windows_saves_it(text):
    return b"\xef\xbb\xbf// 5 \xb5s\r\n" + text.replace("\n", "\r\n").encode()


def test_a_failing_test_gives_a_patch_that_git_applies(here, capsys, monkeypatch):
    subprocess.run(["git", "init", "-q"], check=True)
    rtl = here / "my rtl"
    for folder in (rtl, here / "inc"):
        folder.mkdir()
    (here / "inc" / "step.vh").write_text("`define STEP 2'd2\n")
    source = '`include "../inc/step.vh"\n' + BAD.replace("1'b1", "`STEP")
    (rtl / "tally.v").write_bytes(as_windows_saves_it(source))
    (here / "test_tally.py").write_text(TEST)
    edits = edit("else count <= count + `STEP;", "        else if (up) count <= count + `STEP;")
    edits += edit("`define STEP 2'd2", "`define STEP 1'b1")
    model = scripted(here, [ACCEPT], ["It ignores up, and the step is 2.", edits])
    monkeypatch.chdir(rtl)

    code, result = command(capsys, "fix", "tally.v", "--test", "../test_tally.py", "--model", model)
    assert (code, result["applied"]) == (0, False)
    first = read_record(Path(result["out"])).attempts[0].verdict
    assert {error.file for error in first.stage("simulate").errors} == {"test_tally.py"}
    assert (rtl / "tally.v").read_bytes() == as_windows_saves_it(source)
    subprocess.run(["git", "-c", "core.autocrlf=false", "apply", result["patch"]], cwd=here, check=True)
    assert (rtl / "tally.v").read_bytes() == as_windows_saves_it(source.replace("else", "else if (up)"))
    assert (here / "inc" / "step.vh").read_text() == "`define STEP 1'b1\n"


def test_a_finding_is_mended_and_apply_changes_the_file(here):
    (here / "m.v").write_text(LATCH)
    result = fix("m.v", model=scripted(here, [ACCEPT], ["A latch.", MENDED]), apply=True)
    assert (result.status, result.applied) == ("pass", True)
    assert (here / "m.v").read_text() == LATCH.replace("if (a) y = b", "y = a & b")
    assert any("behaviour" in gap for gap in result.verdict.not_checked)
    again = fix("m.v")
    assert (again.status, again.patch, again.calls) == ("pass", None, 0)


def test_an_edit_that_changes_the_ports_gives_no_patch(here):
    (here / "m.v").write_text(LATCH)
    ports = edit("module m(input a, input b, output reg y);", "module m(input a, b, c, output reg y);")
    result = fix("m.v", model=scripted(here, b=["A latch.", MENDED + ports]), rounds=2, apply=True)
    assert rules(result.attempts[1].verdict) == {"ports-changed"}
    assert (result.status, result.patch, (here / "m.v").read_text()) == ("fail", None, LATCH)


def test_a_change_in_words_is_tested_and_must_keep_the_users_test(here):
    (here / "tally.v").write_text(GOOD)
    (here / "test_tally.py").write_text(TEST)
    header = GOOD.split("\n")[0]
    port = edit(header, header.replace("count);", "count, output full);\n    assign full = &count;"))
    breaks = edit("if (rst) count <= 0;", "        if (rst) count <= 1;")
    mends = edit("if (rst) count <= 1;", "        if (rst) count <= 0;")
    test = TEST.replace("count=count", "count=count, full=int(count == 7)")
    model = scripted(here, [port + breaks, ACCEPT], ["The reset value changed.", mends], [python(test)])
    words = "add an output full, high when count is all ones"
    result = fix("tally.v", tests="test_tally.py", change=words, new_ports=True, model=model, mutants=6)
    assert (result.status, result.rounds) == ("pass", 2)
    assert [line[0] for line in result.patch.read_text().split("\n")[4:-1]] == list("-++   ")


def test_a_test_cannot_be_among_the_files_to_fix(here):
    (here / "m.v").write_text(LATCH)
    with pytest.raises(InputError, match="among the files"):
        fix("m.v", tests="m.v")


def test_fix_says_what_did_not_run(here):
    (here / "m.v").write_text('`include "absent.vh"\n' + GOOD)
    result = fix("m.v")
    assert result.status == "inconclusive"
    assert "could not be checked" in result.reason and "absent.vh" in result.reason


def test_a_new_file_is_in_the_patch_and_is_applied(here):
    subprocess.run(["git", "init", "-q"], check=True)
    (here / "m.v").write_bytes(as_windows_saves_it(LATCH))
    part = (
        'module both(input a, b, output y);\n    assign y = a & b;\n    initial $display("hi");\nendmodule\n'
    )
    uses = edit(
        "    always @*\n        if (a) y = b;", "    wire w;\n    both u(a, b, w);\n    always @* y = w;"
    )
    result = fix("m.v", model=scripted(here, [ACCEPT], ["A latch.", uses + verilog(part)]), apply=True)
    assert (result.status, result.rounds, result.files) == ("pass", 2, ["m.v", "both.v"])
    assert "$display" in result.verdict.stage("pair").findings[0].message
    assert (here / "both.v").read_bytes().endswith(b"a & b;\r\nendmodule\r\n")
    subprocess.run(["git", "-c", "core.autocrlf=false", "apply", "-R", result.patch], check=True)
    assert not (here / "both.v").exists() and (here / "m.v").read_bytes() == as_windows_saves_it(LATCH)
