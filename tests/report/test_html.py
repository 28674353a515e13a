"""The report as Chromium shows it. The runs here are built by hand, with scripted text."""

import json
import re

import pytest
from PIL import Image

from paircoder_rtl.benchmarking import results
from paircoder_rtl.bundled import bundled
from paircoder_rtl.cli.main import run
from paircoder_rtl.errors import InputError
from paircoder_rtl.gating.result import Accepted, Change, GateResult, TargetVerdict
from paircoder_rtl.pair import record
from paircoder_rtl.pair.domain import Candidate
from paircoder_rtl.reports.html.listing import Note, listing_of
from paircoder_rtl.reports.html.page import write_html
from paircoder_rtl.verdict import Attachment, Finding, StageResult, Verdict
from tests.debug.support import checked

MARKUP = (
    "</pre></title></svg><script>document.title='ran'</script><img src=x onerror=alert(1)> \"'&amp; "
    "{{ 7*7 }} [link](javascript:alert(1)) ![picture](p.png) <b id=injected>"
)


def verdict_of_markup():
    finding = Finding(rule=MARKUP, message=MARKUP, file="a.v", line=2)
    column = {"name": MARKUP, "width": 8, "values": [MARKUP, "x"], "role": "failing"}
    failure = {
        "test": MARKUP,
        "headline": MARKUP,
        "time": 1,
        "notes": [MARKUP],
        "machines": [],
        "traces": [],
        "table": {"times": [MARKUP, "2"], "failing": 1, "clock": MARKUP, "columns": [column]},
        "lines": [{"file": MARKUP, "line": 1, "text": MARKUP}],
    }
    step = {"name": MARKUP, "kind": "logic", "delay_ns": 1.5, "file": "a.v", "line": 1}
    routed = {
        "resources": [{"name": "LUT", "used": 1320, "available": 5280}],
        "clocks": [
            {"name": MARKUP, "fmax_mhz": 55.5, "constraint_mhz": 12, "path": [step], "sources": []},
            {"name": "divided", "fmax_mhz": 31.5, "constraint_mhz": None, "path": [], "sources": []},
        ],
    }
    mutated = {"survivors": [{"file": "a.v", "line": 1, "source": MARKUP, "change": MARKUP}]}
    survivor = Finding(rule="mutant-survived", severity="note", message=f"`{MARKUP}`", file="a.v", line=1)
    stages = [
        StageResult.judged(
            "simulate", [finding, survivor], summary=MARKUP, details={"failures": [failure, {}]}
        ),
        StageResult(name="mutate", status="pass", evidence=MARKUP, not_checked=[MARKUP], details=mutated),
        StageResult(name="route", status="pass", details=routed),
        StageResult(name="netlist", status="skipped"),
    ]
    return Verdict.of(stages, top=MARKUP, tools={MARKUP: MARKUP}, parameters={"P": MARKUP})


def run_of(folder, verdict):
    drafts = [Candidate(files={"a.v": f"// {MARKUP}\nassign y = {value};\n"}) for value in "01"]
    first = record.Round(
        number=1, driver="seat-a", navigator="seat-b", attempt=1, verdict=verdict, switched=True
    )
    first.review = record.Review(text=f"**Wrong.** {MARKUP}", culprit="design")
    first.dispute = record.Dispute(
        objection=MARKUP, objector="seat-a", witness=MARKUP, trace=MARKUP, ruling="design"
    )
    second = record.Round(number=2, driver="seat-b", navigator="seat-a", attempt=2, verdict=verdict)
    return record.RunRecord(
        out=folder,
        status=verdict.status,
        verdict=verdict,
        finished=True,
        reason=MARKUP,
        spec=MARKUP,
        tokens=12345,
        cost=0.25,
        assumptions=[MARKUP],
        questions=[record.Question(question=MARKUP, quotes=[MARKUP], trace=MARKUP)],
        attempts=[
            record.Attempt(number=n, author="seat-a", candidate=draft) for n, draft in enumerate(drafts, 1)
        ],
        test="test_a.py",
        test_changes=[record.TestChange(round=1, kind="written", text=MARKUP, reason=MARKUP)],
        history=[first, second],
        guidance=[record.Guidance(round=1, attempts=1, text=MARKUP)],
        best=2,
        files=["a.v"],
    )


def assert_only_text(page):
    assert page.locator("script, img, #injected, a:not([href^='#'])").count() == 0
    assert page.title() != "ran"
    assert "<script>document.title=" in page.inner_text("body")


@pytest.mark.slow
@pytest.mark.parametrize(("width", "scheme"), [(1200, "light"), (360, "dark")])
def test_a_run_full_of_markup(tmp_path, opened, width, scheme):
    page = opened(write_html(run_of(tmp_path, verdict_of_markup()), tmp_path / "r.html"), width, scheme)
    assert_only_text(page)
    titles = [title.strip() for title in page.locator("h2, .aside > h3").all_text_contents()]
    assert titles[:4] == [
        "What was checked",
        "Not checked",
        "Questions and answers",
        "Assumptions",
    ]
    assert page.locator(".line.removed code").all_inner_texts() == ["assign y = 0;"]
    assert page.locator(".line.added code").all_inner_texts() == ["assign y = 1;"]
    assert page.locator("section > details .margin").count() == 2
    assert page.locator(".margin.mutant").last.inner_text().startswith("surviving mutant")
    assert page.locator(".stages .chip").all_inner_texts() == ["fail", "pass", "pass", "skipped"]
    for words in (
        "seat-b takes the keyboard",
        "12,345",
        "$0.2500",
        "1,320 of 5,280",
        "55.5 MHz and needs 12;",
        "divided reaches 31.5 MHz;",
        "{{ 7*7 }}",
    ):
        assert words in page.inner_text("body")
    is_dark = page.evaluate("+getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 60")
    assert is_dark == (scheme == "dark")


@pytest.mark.slow
def test_a_real_failure_is_drawn_and_linked_to_its_line(tmp_path, opened):
    design = (bundled("examples") / "uart_tx/uart_tx.v").read_text().replace("sent == 7", "sent == 6")
    verdict = checked(tmp_path, design, (bundled("testbenches") / "test_uart_tx.py").read_text())
    page = opened(write_html(verdict, tmp_path / "r.html", root=tmp_path, files=[tmp_path / "dut.sv"]), 390)
    assert page.locator("h1").inner_text() == "FAIL uart_tx"
    assert "STOP" in page.locator(".wave").first.text_content()
    assert page.locator(".lane:is(.failing, .expected) text").all_text_contents() == ["0", "1"]
    marked = page.locator(".wave .mark").first.bounding_box()
    assert 0 < marked["x"] < 390 - marked["width"]
    assert page.locator(".state text").all_text_contents() == ["IDLE", "START", "DATA", "STOP"]
    assert page.locator(".state.current").text_content().strip() == "IDLE"
    page.locator(".findings a").last.click()
    assert re.search(r"assign ready|tx.*<=", page.locator(".line:target").inner_text())


@pytest.mark.slow
def test_a_gate_and_a_benchmark(tmp_path, opened):
    (tmp_path / "a.v").write_text("wire a;\nwire b;\n")
    failing = TargetVerdict(
        **dict(verdict_of_markup()),
        name=MARKUP,
        accepted=[Accepted(stage="lint", finding=Finding(rule="r", message=MARKUP), reason=MARKUP)],
        changes={"luts": Change(base=40, now=50)},
    )
    gate = GateResult(
        status="fail", targets=[TargetVerdict(name="good", status="pass"), failing], root=tmp_path
    )
    page = opened(write_html(gate, tmp_path / "gate.html"), 360)
    assert_only_text(page)
    assert page.locator(".target > summary .chip").all_inner_texts() == ["fail", "pass"]
    assert page.locator(".line.noted.fail code").inner_text() == "wire b;"

    outcome = results.Outcome(problem=MARKUP, method="ours", passed=False, detail=MARKUP, claimed="pass")
    rate = results.Rate(k=1, rate=0.5, low=0.1, high=0.9)
    bench = results.BenchResult(
        setup=results.Setup(suite="rtllm", model=MARKUP),
        total=2,
        passed=1,
        method="ours",
        methods=[results.MethodSummary(name="ours", graded=2, passed=1, pass_at=[rate])],
        problems=[results.ProblemResult(name=MARKUP, passed=False, defective=False, outcomes=[outcome])],
        unfinished=[results.Unfinished(problem="p", method="ours", sample=1, reason=MARKUP)],
    )
    page = opened(write_html(bench, tmp_path / "bench.html"), 360)
    assert_only_text(page)
    assert page.locator("h1").text_content() == "1 of 2 rtllm"
    assert "it claimed a pass" in page.inner_text("body")


@pytest.mark.slow
def test_a_moved_run_keeps_its_picture_and_takes_none_from_outside(tmp_path, opened):
    first = tmp_path / "first"
    (first / "round-1").mkdir(parents=True)
    pictures = [first / "round-1/both.png", tmp_path / "outside.png"]
    for path in pictures:
        Image.new("RGB", (30, 20)).save(path)
    kept = [Attachment(kind="image", path=path, caption=path.stem) for path in pictures]
    verdict = Verdict.of([StageResult(name="picture", status="pass", attachments=kept)])
    (first / record.RECORD_NAME).write_text(run_of(first, verdict).model_dump_json())
    moved = first.rename(tmp_path / "moved run")
    assert run(["report", str(moved)]) == 0
    page = opened(moved / "report.html")
    assert page.eval_on_selector_all("img", "all => all.map(i => [i.alt, i.naturalWidth])") == [["both", 30]]


def test_the_command_names_what_is_wrong(tmp_path, capsys):
    assert run(["report", str(tmp_path), "--json"]) == 2
    assert "not a run folder" in str(json.loads(capsys.readouterr().out)["error"])
    with pytest.raises(InputError, match="is a folder"):
        write_html(Verdict(status="pass"), tmp_path)


def test_a_long_file_is_shown_round_its_notes_with_the_tools_line_numbers():
    text = "\r\n\r\n/* form\x0cfeed\r\n*/\r\n" + "".join(f"wire w{n};\r\n" for n in range(5, 3001))
    listing = listing_of("a.V", text, [Note(2000, "error", "rule", "text")], "")
    assert (listing.total, len(listing.lines)) == (3000, 13)
    assert [line.html.striptags() for line in listing.lines if line.notes] == ["wire w2000;"]
