"""Whole runs, with scripted replies and the real tools."""

import json
import subprocess

import pytest

from paircoder_rtl import generate, optimize, verify
from paircoder_rtl.fpga.families.ice40 import Ice40
from paircoder_rtl.models.transcript import read_transcript
from paircoder_rtl.optimizing import measuring, transfers
from tests.bench.cluster import cluster
from tests.generate.support import ACCEPT, command, edit, python, verilog
from tests.models.scripted import scripted_replay
from tests.optimize.support import (
    BOARD,
    HALF_RATE_MIX,
    MIX,
    MIX_TEST,
    PIPELINED_MIX,
    SHORT_TOTAL,
    TOTAL,
    write,
)

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def small(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(transfers, "_BEATS", 300)
    monkeypatch.setattr(measuring, "_SEARCH_SEEDS", 2)
    monkeypatch.setattr(measuring, "_FRESH_SEEDS", 2)


def scripted(folder, navigator, *drivers, tester=()):
    replies = {"seat-b": navigator, "tester": tester}
    replies |= {f"driver-{number}": each for number, each in enumerate(drivers, 1)}
    return scripted_replay(folder / "scripted.jsonl", replies)


def test_a_proved_smaller_design_comes_as_a_patch_that_applies_and_the_run_resumes(tmp_path, capsys):
    design = tmp_path / "my total.v"
    design.write_bytes(TOTAL.replace("\n", "\r\n").encode())
    wrong = SHORT_TOTAL.replace("(&a && &d)", "(&a)")
    mended = (
        edit(wrong.split("\n")[4], SHORT_TOTAL.split("\n")[4]) + "CHANGE: b and c cancel.\nLATENCY: unchanged"
    )
    model = scripted(
        tmp_path, ["HYPOTHESIS: b and c cancel", "DONE: it is one adder"], [verilog(wrong), mended]
    )
    arguments = ["optimize", design, "--board", BOARD, "--goal", "area", "--model", model, "--out", "run"]

    code, result = command(capsys, *arguments)

    assert (code, result["guard"], result["applied"]) == (0, "proof", False)
    assert result["after"]["resources"]["ICESTORM_LC"] < result["before"]["resources"]["ICESTORM_LC"]
    assert result["after"]["fmax_mhz"] > result["before"]["fmax_mhz"]
    assert set(result["after"]["seeds"]) == {"1001", "1002"}
    [change] = result["changes"]
    assert change["what"] == "b and c cancel. Latency: unchanged"
    assert change["gain"] == result["gains"]["source"] > 1.2
    trials = [it["trial"] for it in json.loads((tmp_path / "run/run.json").read_text())["attempts"]]
    assert [trial["outcome"] for trial in trials] == ["original", "refused", "kept"]
    mending = read_transcript(tmp_path / "run/transcript.jsonl")[2].messages[1].text
    assert "second + d" in mending and "(&a) ?" in mending
    assert b"+ d;\r\nendmodule" in design.read_bytes()
    subprocess.run(["git", "apply", "--check", result["patch"]], check=True)

    code, resumed = command(capsys, *arguments, "--apply")

    assert (code, resumed["applied"], resumed["after"]) == (0, True, result["after"])
    assert len((tmp_path / "run/transcript.jsonl").read_text().splitlines()) == 4
    assert b"second" not in design.read_bytes()
    assert design.read_bytes().startswith(b"// Adds two of four inputs, the long way round.\r\n")
    assert b"// one cycle later\r\n" in design.read_bytes()


@pytest.mark.long
def test_speed_that_is_bought_with_cycles_loses_to_a_pipeline(tmp_path):
    design, spec = write(tmp_path, mix_v=MIX, spec_md="Each word is stirred three times, at any latency.")
    drivers = [verilog(HALF_RATE_MIX), verilog(HALF_RATE_MIX + "// again\n"), "no"], [verilog(PIPELINED_MIX)]
    model = scripted(tmp_path, ["HYPOTHESIS: wait\nHYPOTHESIS: pipeline"], [*drivers[0], "no"], drivers[1],
                     tester=[python(MIX_TEST)])  # fmt: skip

    result = optimize(
        design, board=BOARD, latency="free", spec=spec, model=model, rounds=1, mutants=10, clock=900
    )

    slow, _, fast = (attempt.trial for attempt in result.attempts[1:])
    assert (slow.outcome, fast.outcome) == ("refused", "kept")
    assert "too-slow" in slow.reason
    assert (result.before.latency_cycles, result.after.latency_cycles) == (1, 3)
    assert result.after.test_microseconds < result.before.test_microseconds / 1.5
    assert result.guard == "tests"
    assert "first output comes 3 cycles after" in result.patch.read_text()
    assert result.status == "fail"
    assert "the clock is still missed" in result.verdict.evidence


def test_a_rewrite_that_falls_short_goes_back_to_its_driver_with_its_own_figures(tmp_path):
    [design] = write(tmp_path, total_v=TOTAL)
    renamed = verilog(TOTAL.replace("second", "aside")) + "\nCHANGE: a new name."
    model = scripted(tmp_path, ["HYPOTHESIS: tidy up"], [renamed, verilog(SHORT_TOTAL)])

    result = optimize(design, board=BOARD, goal="area", model=model, rounds=1, out="run")

    short, kept = (attempt.trial for attempt in result.attempts[1:])
    assert (short.outcome, kept.outcome, kept.round, result.guard) == ("no gain", "kept", 1, "proof")
    asked = read_transcript(tmp_path / "run/transcript.jsonl")[-1].messages[1].text
    assert "aside + d" in asked and "a new name." in asked and short.standing.evidence in asked


def test_a_test_that_gets_no_stronger_is_asked_for_again_with_what_was_tried(tmp_path):
    design, spec = write(tmp_path, mix_v=MIX, spec_md="Each word is stirred three times, at any latency.")
    # The comparison of transfers kills all but the mutant that is ready only when the output is.
    weak = MIX_TEST.partition("    words =")[0]
    strong = weak + "    tb.expect(in_ready=1)\n"
    tester = [python(text) for text in (weak, weak + "IN_VAIN = 1\n", strong)]
    model = scripted(tmp_path, ["DONE: it is fast enough"], tester=tester)

    result = optimize(
        design, board=BOARD, latency="free", spec=spec, model=model, mutants=10, min_kill=1.0, out="run"
    )

    assert (result.status, result.reason) == ("pass", "the Navigator sees no more to gain")
    asked = [it.messages[1].text for it in read_transcript(tmp_path / "run/transcript.jsonl")]
    assert ["IN_VAIN" in text for text in asked[:3]] == [False, False, True]


def test_on_a_cluster_a_rewrite_that_only_moves_the_placement_is_no_gain(tmp_path, capsys):
    [design] = write(tmp_path, total_v=TOTAL)
    aside, zest = (verilog(TOTAL.replace("second", name)) for name in ("aside", "zest"))
    model = scripted(tmp_path, ["Rename a wire."] * 3, [aside, "DONE: no way", zest, "DONE: no way"])

    with cluster() as dask:
        flags = ["--board", BOARD, "--model", model, "--scheduler", dask.address]
        code, result = command(capsys, "optimize", design, *flags)

    assert (code, result["patch"], result["rounds"]) == (0, None, 2)
    assert result["after"] == result["before"]
    assert result["reason"] == "two rounds in a row gained nothing"


@pytest.mark.long
def test_generate_goes_on_to_optimize_its_own_result(tmp_path):
    [spec] = write(tmp_path, spec_md="In `mix`, each word is stirred three times, at any latency.")
    corners = "    tb.expect(in_ready=1)\n    await transfer(*ends, [0xBEEF], [0])\n    for pause"
    test = python(MIX_TEST.replace("    for pause", corners) + 'PARAMETERS = [{}, {"SALT": 6}]\n')
    replies = {
        "seat-a": [verilog(MIX)],
        "seat-b": [ACCEPT, "HYPOTHESIS: pipeline"],
        "tester": [test],
        "driver-1": [verilog(PIPELINED_MIX)],
    }
    model = scripted_replay(tmp_path / "scripted.jsonl", replies)

    result = generate(spec, board=BOARD, goal="fmax", model=model, rounds=1, mutants=5, out="run")

    assert (result.status, result.guard, result.out.name) == ("pass", "tests", "optimize")
    assert result.after.fmax_mhz > 1.5 * result.before.fmax_mhz
    assert "twice" in (result.out / result.files[0]).read_text()


def test_with_no_rounds_the_settings_that_come_back_give_verify_the_same_clock(tmp_path, monkeypatch):
    monkeypatch.setitem(Ice40.worth_trying, "fmax", Ice40.worth_trying["fmax"][:1])
    [design] = write(tmp_path, total_v=TOTAL)

    result = optimize(design, board=BOARD, rounds=0)

    assert (result.status, result.patch, result.calls, result.gains.source) == ("pass", None, 0, 1)
    assert result.settings.fmax_mhz >= result.after.fmax_mhz
    routed = verify(design, board=BOARD, build=result.settings.build).stage("route")
    assert routed.metrics["fmax_mhz"] == result.settings.fmax_mhz


@pytest.mark.parametrize(
    ("text", "flags", "code", "said"),
    [
        (TOTAL.replace("second + d", "third + d"), [], 1, "third"),
        (TOTAL, ["--latency", "free"], 3, "needs a test that allows it"),
        (TOTAL, ["--keep", "totl"], 2, "Did you mean total?"),
        (TOTAL, ["--limit", "DP16KD=1"], 2, "It has ICESTORM_LC"),
        (TOTAL, ["--goal", "power"], 2, "fmax or area"),
    ],
)
def test_what_no_model_could_change_ends_the_run_before_one_is_needed(
    tmp_path, capsys, text, flags, code, said
):
    [design] = write(tmp_path, total_v=text)
    got, result = command(capsys, "optimize", design, "--board", BOARD, *flags)
    assert got == code
    assert said in (result.get("error") or result["verdict"]["evidence"])
    assert not result.get("patch")
