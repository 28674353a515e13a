"""The statistics, the table, the plot, and grading given files from the command line."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from paircoder_rtl.benchmarking.folder import ResultsFolder
from paircoder_rtl.benchmarking.results import Outcome, Setup, read_bench
from paircoder_rtl.benchmarking.statistics import pass_at, summarize, wilson
from paircoder_rtl.cli.main import run
from paircoder_rtl.errors import InputError
from paircoder_rtl.reports.bench import bench_columns
from paircoder_rtl.reports.html.page import bench_plot
from paircoder_rtl.toolchain.executor import unpack
from tests.bench.suites import adder, write_rtllm

SAMPLE = Path(__file__).parents[1] / "formats/bench/v1"


def compared():
    rows = [
        ("fixed", True, False, True, 300),
        ("broken", True, True, False, 500),
        ("kept", True, True, True, 200),
        ("defective", False, False, False, 900),
    ]
    outcomes = []
    for name, reference, draft, final, tokens in rows:
        outcomes += [
            Outcome(
                problem=name, method="ours", passed=final, claimed="pass", tokens=tokens, synthesizes=final
            ),
            Outcome(problem=name, method="one-call", passed=draft, tokens=100, cost=0.01),
            Outcome(problem=name, method="references", passed=reference),
        ]
    return summarize(
        Setup(suite="rtllm", model="<b>&"), [row[0] for row in rows] + ["unrun"], outcomes, "ours"
    )


def test_pass_at_k_and_its_interval_match_known_values():
    assert [pass_at(1, 10, 3), pass_at(5, 10, 3), pass_at(5, 10, 0)] == pytest.approx([0.3, 1 - 21 / 252, 0])
    assert wilson(0.5, 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
    assert wilson(0, 10) == pytest.approx((0, 0.2775), abs=1e-4)


def test_methods_are_compared_draft_by_draft():
    result = compared()
    _, ours = result.methods
    assert (result.total, result.passed, result.defective) == (5, 2, ["defective"])
    assert (ours.fixed, ours.fixable, ours.broke) == (["fixed"], 1, ["broken"])
    assert (ours.false_passes, ours.claimed, ours.token_multiple, ours.synthesize) == (["broken"], 3, 4, 0.5)
    columns = bench_columns(result)
    assert columns["pass@1 (95% CI)"] == ["0.40 (0.12-0.77)"] * 2
    assert (columns["Tokens"], columns["Cost"]) == (["1.0x", "4.0x"], ["$0.04", ""])


def test_the_plot_keeps_names_as_text():
    words = list(ElementTree.fromstring(bench_plot(compared())).itertext())
    assert {"rtllm, 5 problems, <b>&", "ours", "0.40", "4.0"} <= set(words)


def test_the_first_format_opens_whole_and_a_newer_one_is_refused(tmp_path):
    stored = json.loads((SAMPLE / "bench.json").read_text())
    result = read_bench(SAMPLE)
    assert result.model_dump(mode="json", exclude_unset=True) == {**stored, "out": str(SAMPLE)}
    lines = ResultsFolder(SAMPLE).outcomes.values()
    assert summarize(result.setup, [p.name for p in result.problems], lines, "ours").methods == result.methods
    (tmp_path / "bench.json").write_text('{"schema": 2}')
    with pytest.raises(InputError, match="upgrade"):
        read_bench(tmp_path)


def test_files_cannot_be_unpacked_outside_their_folder(tmp_path):
    with pytest.raises(InputError, match="outside"):
        unpack({"../a": b""}, tmp_path / "inside")


@pytest.fixture
def bench(tmp_path, capsys):
    data = write_rtllm(tmp_path / "data", {"one": 1, "two": 2, "three": 3}, wrong_reference="three")

    def command(*flags):
        code = run(["bench", "rtllm", str(data), *map(str, flags), "--json"])
        return code, json.loads(capsys.readouterr().out)

    return command


def test_a_defective_reference_stays_in_the_denominator(bench):
    code, result = bench("--references")
    assert (code, result["total"], result["passed"], result["defective"]) == (0, 3, 2, ["three"])
    assert [(p["name"], p["passed"]) for p in result["problems"]] == [
        ("one", True),
        ("three", False),
        ("two", True),
    ]


@pytest.mark.slow
def test_solutions_are_found_by_name_and_graded_again_when_they_change(bench, tmp_path):
    mine = tmp_path / "my solutions"
    unpack(
        {"a/ONE.V": b"\xef\xbb\xbf// \xb5\r\n" + adder("one", 1).encode(), "a/two.sv": b"module two("}, mine
    )
    flags = ("--solutions", mine, "--out", tmp_path / "out")
    code, result = bench(*flags)
    assert (code, result["total"], result["passed"]) == (0, 3, 1)
    assert result["methods"][0]["synthesize"] == pytest.approx(1 / 3)

    shutil.copytree(mine / "a", mine / "b")
    (mine / "a/two.sv").write_text(adder("two", 2))
    _, result = bench(*flags)
    assert [rate["rate"] for rate in result["methods"][0]["pass_at"]] == pytest.approx([1.5 / 3, 2 / 3])


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--references", "--model", "m"], "only one"),
        (["--references", "--problem", "four"], "no problem is named"),
        (["--references", "--jobs", "0"], "--jobs"),
        (["--references", "--out", "data"], "holds other files"),
        (["--solutions", "absent"], "one.v"),
        (["--model", "manual:m", "--method", "best"], "no method named"),
        (["--model", "manual:m", "--samples", "0"], "--samples"),
    ],
)
def test_bad_usage_names_its_cause(bench, flags, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code, result = bench(*flags)
    assert code == 2 and words in result["error"]
