"""`generate --update`. All replies are scripted."""

import subprocess

import pytest

from paircoder_rtl import InputError, generate
from paircoder_rtl.cli.main import run
from paircoder_rtl.domains.rtl.cocotb_text import carried, cases
from paircoder_rtl.models.transcript import read_transcript
from tests.generate.support import ACCEPT, GOOD, SPEC, TEST, edit, python, rules, scripted, verilog

STOPS = "At its largest value it stays there.\n"
COUNTING = "        else if (up) count <= count + 1'b1;"
SATURATING = edit(COUNTING, COUNTING.replace("(up)", "(up && !(&count))"))
MODEL = "        count = 0 if rst else (count + up) % 2 ** int(dut.WIDTH.value)"
AMENDED = edit(MODEL, "        count = 0 if rst else min(count + up, 7)")
ONLY_THE_CHANGE = TEST.split("    count = 0")[0].replace("counts", "stays") + (
    "    await tb.tick(9, up=1)\n    tb.expect(count=7)\n"
)


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    folder = tmp_path_factory.mktemp("old")
    (folder / "spec.md").write_text(SPEC)
    draft = f"QUESTION: Which edge?\nDEFAULT: the rising one\nOPTION: the other\n{verilog(GOOD)}"
    model = scripted(folder, [draft], [ACCEPT], [python(TEST)])
    return generate(
        folder / "spec.md", model=model, out=folder / "run", mutants=0, parameters={"WIDTH": 3}
    ).out


@pytest.mark.slow
def test_the_design_is_edited_and_the_test_amended_blind(old, here, capsys):
    (here / "spec.md").write_text(SPEC + STOPS)
    model = scripted(here, [SATURATING], [ACCEPT], [AMENDED])
    assert run(["generate", "spec.md", "--update", str(old), "--model", model, "--out", "new"]) == 0
    printed = capsys.readouterr().out
    assert f"+{STOPS}" in printed and f"-{COUNTING}" in printed and "Taken: the rising one" in printed
    [asked] = [
        it.messages[1].text for it in read_transcript(here / "new/transcript.jsonl") if it.seat == "tester"
    ]
    assert f"+{STOPS}" in asked and "posedge" not in asked
    (here / "rtl").mkdir()
    (here / "rtl/tally.v").write_text(GOOD)
    subprocess.run(["git", "apply", "new/update.patch"], check=True)
    assert (here / "rtl/tally.v").read_text() == (here / "new/tally.v").read_text() != GOOD


@pytest.mark.slow
def test_old_checks_that_the_tester_drops_still_hold_the_design(old, here):
    (here / "spec.md").write_text(SPEC + STOPS)
    ignores_up = edit(COUNTING, COUNTING.replace("(up)", "(!(&count))"))
    blame = "CULPRIT: design\nQUOTE: goes up by one while up is high\nFAULT: it ignores up"
    model = scripted(here, [ignores_up, "AGREE"], [blame], [python(ONLY_THE_CHANGE)])
    record = generate("spec.md", update=old, model=model, rounds=1)
    assert (record.status, record.update.restored) == ("fail", ["counts"])


@pytest.mark.slow
def test_a_change_that_the_test_does_not_see_is_no_pass(old, here):
    (here / "spec.md").write_text(SPEC + STOPS)
    idle = [edit("", "# nothing"), edit("", "# nothing again")]
    model = scripted(here, [edit(COUNTING, f"{COUNTING} // stays")], [ACCEPT], idle)
    record = generate("spec.md", update=old, model=model)
    assert (record.status, rules(record.verdict)) == ("inconclusive", {"change-untested"})


@pytest.mark.slow
def test_an_update_needs_a_run_a_change_and_a_folder_of_its_own(old, here):
    for cause, options in {
        "nothing to update": {"update": old},
        "no run folder": {"update": here},
        "another --out": {"update": old, "out": old},
    }.items():
        with pytest.raises(InputError, match=cause):
            generate("spec.md", model=scripted(here, ["unused"]), **options)


def test_a_case_with_fewer_checks_comes_back_with_its_own_model():
    before = "import cocotb\nPARAMETERS = [{}]\ndef model(): return 1\n"
    before += "@cocotb.test()\nasync def case(tb): tb.expect(a=model(), b=0)\n"
    after = before.replace(", b=0", "").replace("return 1", "return 2").replace("PARAMETERS = [{}]\n", "")
    text, restored = carried(before, after, retired=())
    assert (restored, cases(text)) == (["case"], ["case", "case_before"])
    assert "a=model_before(), b=0" in text and "def model_before():\n    return 1" in text and "PARAM" in text
    assert cases(carried(before, after, retired=["case"])[0]) == ["case"]
    assert carried(before, before.replace("return 1", "return 2"), ())[1] == []
