"""What a page says at a glance, in Chromium. Replies and hand-made records here are scripted."""

import json
import random
from itertools import product
from xml.etree import ElementTree

import pytest

from paircoder_rtl import gate, verify
from paircoder_rtl.cli.main import run
from paircoder_rtl.debug.account import Machine
from paircoder_rtl.debug.digits import difference_of, excerpt, focus_of
from paircoder_rtl.fpga.timing import Clock
from paircoder_rtl.gating.result import GateResult, TargetVerdict
from paircoder_rtl.optimizing.figures import Figures
from paircoder_rtl.optimizing.result import OptimizeResult
from paircoder_rtl.pair import record
from paircoder_rtl.pair.domain import Candidate
from paircoder_rtl.reports.html import page as pages
from paircoder_rtl.reports.html.diagram import diagram_of
from paircoder_rtl.reports.html.page import write_html
from paircoder_rtl.reports.markdown import markdown
from paircoder_rtl.reports.terminal import print_verdict
from paircoder_rtl.toolchain import stamp
from paircoder_rtl.verdict import Finding, StageResult, Verdict
from tests.debug.support import failed
from tests.report.test_html import MARKUP, assert_only_text, run_of

pytestmark = pytest.mark.slow
PORT = "ciphertext_block_output_register"
ARROWS_BEHIND_STATES = """all => all.map(svg => {
    const boxes = [...svg.querySelectorAll('.state rect')].map(it => it.getBoundingClientRect());
    const matrix = svg.getScreenCTM();
    return [...svg.querySelectorAll('.arrow path')].filter(path => {
        const length = path.getTotalLength();
        for (let at = 2; at < length - 2; at += 8) {
            const {x, y} = path.getPointAtLength(at).matrixTransform(matrix);
            if (boxes.some(b => x > b.left + 1 && x < b.right - 1 && y > b.top + 1 && y < b.bottom - 1))
                return true;
        }
    }).length
})"""


def texts(page, selector):
    return [text.strip() for text in page.locator(selector).all_text_contents()]


def test_a_wide_port_on_a_phone(tmp_path, opened):
    padding = "// filler\n" * 500
    design = f"""module wide(input clk, input [255:0] d, output reg [255:0] {PORT});
{padding}always @(posedge clk) {PORT} <= d ^ {{d[2:0] == 5, 132'b0}};
endmodule
"""
    body = f"""
        tb = Bench(dut, "clk")
        for n in range(12):
            await tb.tick(d=(0xbeef << 240) + n)
            tb.expect({PORT}=(0xbeef << 240) + n)
    """
    verdict = failed(tmp_path, design, body).verdict
    page = opened(write_html(verdict, tmp_path / "r.html", root=tmp_path), 360)
    assert "[135:132] is 1, not 0" in page.inner_text("header")
    assert texts(page, ".digits mark") == ["1", "0"]
    last = [page.locator(f".lane.{role} text").last for role in ("failing", "expected")]
    assert last[0].evaluate("e => e.firstChild.data") != last[1].evaluate("e => e.firstChild.data")
    name = page.locator(".name.failing")
    assert name.inner_text() == f"{PORT}[255:0]"
    assert name.evaluate("e => e.scrollWidth <= e.clientWidth")
    window = page.locator(".wave").bounding_box()
    for part in (name, page.locator(".wave .mark"), *last):
        box = part.bounding_box()
        assert window["x"] - 1 <= box["x"] <= window["x"] + window["width"] - box["width"] + 1
    page.locator("header a").click()
    assert "132'b0" in page.locator(".line:target").inner_text()


def test_any_differing_digit_survives_an_excerpt():
    rng = random.Random(1)
    for _ in range(300):
        width = rng.randrange(65, 600)
        value, bit = rng.getrandbits(width), rng.randrange(width)
        found = difference_of(f"{value:0{width}b}", f"{value ^ 1 << bit:0{width}b}")
        assert (found.wrong, int(found.actual, 16)) == ([bit // 4], value)
        room, both = rng.randrange(5, 40), (found.actual, found.expected)
        first, second = (excerpt(text, room, focus_of(both)) for text in both)
        assert first != second
        assert len(first) <= room


def test_the_machine_that_was_built(tmp_path, opened, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "inc").mkdir()
    (tmp_path / "inc/states.vh").write_text("localparam IDLE = 0, SHORT = 1, LONG = 2, LONGER = 3;\n")
    (tmp_path / "m.v").write_text("""module m(input clk, input rst, input go, output busy);
`include "states.vh"
reg [1:0] state;
assign busy = state != IDLE;
always @(posedge clk) if (rst) state <= IDLE; else case (state)
`ifdef SLOW
  IDLE: if (go) state <= LONG;
  LONG: state <= LONGER;
  LONGER: state <= IDLE;
`else
  IDLE: if (go) state <= SHORT;
  SHORT: state <= IDLE;
`endif
  default: state <= IDLE;
endcase
endmodule
""")
    assert run(["verify", "m.v", "-I", "inc", "-D", "SLOW", "--html", "r.html"]) == 0
    page = opened(tmp_path / "r.html")
    assert texts(page, ".state text") == ["IDLE", "LONG", "LONGER"]
    assert page.inner_text("h1") == "PASS m no test"
    date, command, versions = texts(page, "footer dd")
    assert date[:10] == stamp.stamp().date[:10]
    assert command == "paircoder-rtl verify m.v -I inc -D SLOW --html r.html"
    assert f"yosys {verify('m.v', includes=['inc'], defines={'SLOW': '1'}).tools['yosys']}" in versions


def test_no_arrow_passes_behind_a_state(tmp_path, opened):
    rng, diagrams = random.Random(2), []
    for count, length in product((2, 5, 9, 24), (2, 22)):
        states = {n: f"S{n}".ljust(length, "_") for n in range(count)}
        pairs = {
            (n, (n + step) % count) for n in states for step in (1, rng.choice((0, 2, -2, 3, count // 2)))
        }
        machine = Machine(signal="m.s", states=states, edges=[(*it, "go") for it in pairs], initial=0)
        diagrams.append(diagram_of(machine, []))
    source = '{% import "drawings.html" as draw %}{% for it in all %}{{ draw.diagram(it) }}{% endfor %}'
    drawn = pages._environment().from_string(source).render(all=diagrams)
    (tmp_path / "r.html").write_text(f'<link rel="icon" href="data:,">{drawn}')
    hidden = opened(tmp_path / "r.html", 3000).eval_on_selector_all("svg", ARROWS_BEHIND_STATES)
    assert hidden == [0] * 8


def weak(killed):
    survivors = [
        {"file": "a.v", "line": 1, "source": "", "change": f"change {n}"} for n in range(100 - killed)
    ]
    metrics = {"kill_rate": killed / 100}
    stages = [
        StageResult(name="simulate", status="pass", metrics={"tests": 1}),
        StageResult(name="mutate", status="pass", metrics=metrics, details={"survivors": survivors}),
    ]
    return Verdict.of(stages, top="a")


def test_a_weak_test_is_in_every_headline(tmp_path, opened, capsys):
    page = opened(write_html(weak(31), tmp_path / "r.html"))
    assert page.inner_text("h1") == "PASS a weak test: it kills 31% of mutants"
    assert page.get_attribute("header", "class") != "pass"
    assert page.locator(".survivors li").count() == 69
    print_verdict(weak(31))
    assert capsys.readouterr().out.endswith("PASS a, weak test: it kills 31% of mutants\n")
    targets = [TargetVerdict(**dict(weak(killed)), name=str(killed)) for killed in (31, 95)]
    assert "pass (1 passed with a weak test)" in markdown(
        GateResult(status="pass", targets=targets, root=".")
    )


def test_a_clock_has_its_stages_status_and_every_line_of_its_path(tmp_path, opened):
    bound = Clock(name="half", fmax_mhz=40.0, target_mhz=50.0, path=[], is_bound=True)
    lines = [{"what": "addition", "file": "a.v", "line": n, "text": f"wire w{n};"} for n in range(1, 16)]
    clock = {"name": "half", "fmax_mhz": 40, "constraint_mhz": 50, "path": [], "sources": lines}
    doubt = Finding(rule="clock-not-timed", blame="tool", message="its frequency is not known")
    for told in ({"status": bound.status}, {}):
        route = StageResult.judged("route", [doubt], details={"clocks": [clock | told]})
        page = opened(write_html(Verdict.of([route]), tmp_path / "r.html"))
        assert texts(page, ".clock > summary .chip") == ["inconclusive"]
        assert page.locator("main .fail, main .error").count() == 0
        assert texts(page, ".path code") == [line["text"] for line in lines]


def test_a_renamed_file_has_a_diff_and_questions_show_their_answers(tmp_path, opened):
    doubt = Finding(rule="open-question", blame="spec", message="Which wins?")
    result = run_of(tmp_path, Verdict.of([StageResult.judged("pair", [doubt])]))
    result.history[1].verdict = Verdict(status="fail")
    result.attempts[1].candidate = Candidate(files={"b.sv": result.attempts[1].candidate.text})
    options = {"options": ["wrap", "saturate"], "default": "wrap"}
    result.answered = [record.Question(question="At the top?", answer="saturate", **options)]
    result.defaults = [record.Question(question="At zero?", **options)]
    page = opened(write_html(result, tmp_path / "r.html"), 360)
    assert "Renamed a.v to b.sv" in page.inner_text(".rounds")
    assert texts(page, ".line.removed code, .line.added code") == ["assign y = 0;", "assign y = 1;"]
    assert texts(page, ".rounds h3 .chip")[-1] == result.status == "inconclusive"
    assert texts(page, ".questions .chip") == ["open", "answered", "not answered"]
    assert texts(page, ".questions p:has(b)") == ["Answer: saturate", "Built on the default: wrap"]


def test_a_gates_reports_give_reasons_and_say_how_they_were_made(tmp_path, opened):
    (tmp_path / "good.v").write_text("module good(input a, output y); assign y = a; endmodule\n")
    (tmp_path / "bad.v").write_text("module bad(input a, output y);\nassign y = missing;\nendmodule\n")
    reports = {"html": "r.html", "markdown": "r.md", "junit": "r.xml", "sarif": "r.sarif"}
    result = gate(tmp_path, **{kind: tmp_path / name for kind, name in reports.items()})
    page = opened(tmp_path / "r.html", 360)
    assert "missing" in page.inner_text("#row-1 .reason")
    page.locator("#row-1 .place").click()
    assert page.locator(".line:target").inner_text() == "assign y = missing;"
    page.locator(".target").last.locator(".back a").last.click()
    assert "good" in page.inner_text("li:target")
    yosys = result.targets[0].tools["yosys"]
    summary = (tmp_path / "r.md").read_text()
    assert f"yosys {yosys}" in summary
    assert "missing" in next(line for line in summary.splitlines() if line.startswith("| bad"))
    assert ElementTree.parse(tmp_path / "r.xml").find(".//property[@name='yosys']").get("value") == yosys
    [invocation] = json.loads((tmp_path / "r.sarif").read_text())["runs"][0]["invocations"]
    assert invocation["properties"]["versions"]["yosys"] == yosys


def test_a_command_is_stamped_without_a_servers_secrets():
    token = stamp.arguments.set(("generate", "my spec.md", "--api-base=https://me:key@example.test/v1?k=key"))
    command = stamp.stamp().command
    stamp.arguments.reset(token)
    assert command == "paircoder-rtl generate 'my spec.md' --api-base=https://example.test/v1"


def test_a_search_shows_speed_and_size_by_round_and_what_was_refused(tmp_path, opened):
    tried = [(0, "original", 50, 0.2), (1, "refused", 0, 0), (1, "kept", 75, 0.3), (2, "no gain", 70, 0.1)]
    attempts = []
    for number, (played, outcome, mhz, area) in enumerate(tried, 1):
        details = Figures(fmax_mhz=mhz, area=area).model_dump() if mhz else {}
        attempts.append(
            record.Attempt(
                number=number,
                author="driver-1",
                candidate=Candidate(files={"a.v": f"wire w{number};\n"}),
                verdict=Verdict.of([StageResult(name="measure", status="pass", details=details)]),
                trial=record.Trial(
                    round=played, parent=played and 1, outcome=outcome, hypothesis=MARKUP, reason=MARKUP
                ),
            )
        )
    rounds = [
        record.Round(
            number=n, driver="driver-1", navigator="seat-b", attempt=3, verdict=Verdict(status="pass")
        )
        for n in (1, 2)
    ]
    figures = {"before": Figures(fmax_mhz=50, area=0.2), "after": Figures(fmax_mhz=74, area=0.3)}
    result = OptimizeResult(
        out=tmp_path, attempts=attempts, history=rounds, best=3, options={"searches": True}, **figures
    )
    (tmp_path / record.RECORD_NAME).write_text(result.model_dump_json())
    assert run(["report", str(tmp_path)]) == 0
    page = opened(tmp_path / "report.html", 360)
    assert_only_text(page)
    assert texts(page, "header dd")[:2] == ["1.48\xd7", "1.50\xd7"]
    assert texts(page, ".rounds .chip") == ["refused", "kept", "no gain"]
    assert "1.40\xd7 the speed, 0.50\xd7 the size" in page.inner_text("#candidate-4")
    heights = page.eval_on_selector_all(".chart circle", "all => all.map(it => +it.getAttribute('cy'))")
    assert heights[1] < heights[2] < heights[0]
    assert heights[4] < heights[3] < heights[5]
    assert page.locator(".chart .refused").count() == 2


def test_a_broken_property_comes_first_with_its_trace(tmp_path, opened, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "c.sv").write_text("""module c(input clk, input rst, input up, output reg [2:0] n);
always @(posedge clk) if (rst) n <= 0; else if (up && n < 5) n <= n + 1;
below_six: assert property (@(posedge clk) disable iff (rst) n < 6);
below_four: assert property (@(posedge clk) disable iff (rst) n < 4);
endmodule
""")
    assert run(["verify", "c.sv", "--formal", "--html", "r.html"]) == 1
    page = opened(tmp_path / "r.html", 360)
    assert texts(page, ".properties > li > .chip") == ["failed", "proved"]
    broken = page.locator(".properties > li").first
    assert "n[2:0]" in texts(broken, ".name")
    assert texts(broken, ".lane text")[-1] == "4"
    page.locator("header a").click()
    assert page.locator(".line:target").inner_text().startswith("below_four")


def test_a_wide_difference_from_the_old_design_is_marked(tmp_path, opened):
    design = "module w(input [99:0] d, output [99:0] y);\nassign y = d{};\nendmodule\n"
    (tmp_path / "old.v").write_text(design.format(""))
    (tmp_path / "new.v").write_text(design.format(" ^ (100'd1 << 80)"))
    verify(tmp_path / "new.v", against=[tmp_path / "old.v"], html=tmp_path / "r.html")
    page = opened(tmp_path / "r.html", 360)
    assert "1 of 25 hex digits: [83:80]" in page.inner_text("header")
    assert page.locator(".digits mark").count() == 2
    page.locator("header a").click()
    assert page.locator(".line:target").inner_text().startswith("assign y")
