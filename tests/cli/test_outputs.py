"""No output replaces an input, or a file of another kind."""

from pathlib import Path

import pytest

from paircoder_rtl import InputError, outputs
from paircoder_rtl.gating.result import GateResult
from paircoder_rtl.oracle import check as oracle
from paircoder_rtl.pair.folder import open_folder
from paircoder_rtl.reports.html.page import write_html
from paircoder_rtl.reports.junit import junit
from paircoder_rtl.reports.markdown import markdown
from paircoder_rtl.reports.sarif import sarif

FILES = {
    "a.v": "module a(input i, output o); assign o = i; endmodule\n",
    "b.v": "module b(input i, output o); assign o = !i; endmodule\n",
    "empty.vh": "",
    "README.md": "# A project\n",
    "core.xml": '<?xml version="1.0"?>\n<component/>\n',
    "page.html": "<!doctype html><title>An input</title>",
    "pins.pcf": "set_io i 1\nset_io o 2\n",
}


@pytest.fixture(autouse=True)
def project(here):
    for name, text in FILES.items():
        (here / name).write_text(text)
    (here / "link.html").symlink_to("a.v")


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("verify --html b.v a.v", "not an HTML page"),
        ("verify --html empty.vh a.v", "not an HTML page"),
        ("verify --html link.html a.v", "one of the inputs"),
        ("verify --html link.html b.v", "not an HTML page"),
        ("verify page.html --domain web --html page.html", "one of the inputs"),
        ("verify a.v --out b.v", "b.v is a file"),
        ("verify a.v --html b.v/report.html", "b.v is a file"),
        ("gate --html a.v", "not an HTML page"),
        ("gate --junit core.xml", "not JUnit"),
        ("gate --sarif a.v", "not SARIF"),
        ("gate --markdown README.md", "not an earlier summary"),
        ("gate --artifacts a.v", "a.v is a file"),
        ("gate --junit new.xml --sarif ./new.xml", "two reports"),
        ("bench rtllm . --references --html a.v", "not an HTML page"),
        (f"report {Path(__file__).parents[1] / 'formats/run'} --html a.v", "not an HTML page"),
        ("flash a.v --board icestick --out . --force", "your pins.pcf"),
    ],
)
def test_it_is_refused_before_any_check(here, command, monkeypatch, line, said):
    monkeypatch.setattr(oracle, "tool_versions", lambda _: pytest.fail("a check began"))
    code, result = command(line)
    assert code == 2
    assert said in result["error"]
    assert {name: (here / name).read_text() for name in FILES} == FILES


def test_an_earlier_report_or_an_empty_file_may_be_replaced_whatever_its_name(here):
    result, path = GateResult(status="pass", targets=[], root=here), here / "report"
    page = write_html(result, here / "first.html").read_text()
    texts = {outputs.HTML: page, outputs.JUNIT: junit(result), outputs.SARIF: sarif(result)}
    for kind, text in {**texts, outputs.SUMMARY: markdown(result)}.items():
        for content in (text, "\ufeff" + text, ""):
            path.write_text(content)
            outputs.refuse_loss("--flag", path, kind)
        path.write_text(FILES["a.v"])
        assert not kind.holds(path)


def test_a_product_goes_beside_an_input_of_its_name(here):
    (here / "made").mkdir()
    (here / "made/a.v").write_text("made")
    assert outputs.copy_into(here, here / "made/a.v", [Path("a.v")]) == here / "a.1.v"
    assert (here / "a.v").read_text() == FILES["a.v"]
    assert outputs.copy_into(here, here / "made/a.v", []) == here / "a.v"


def test_a_fresh_run_does_not_discard_its_own_draft(here, command):
    with open_folder(here / "run") as folder:
        folder.write("a.v", FILES["a.v"].encode())
        with pytest.raises(InputError, match="is an input"):
            folder.refuse_as_inputs([here / "run/steps/1/a.v"])
    code, result = command("generate README.md --draft run/a.v --out run --fresh --model manual:asked")
    assert code == 2
    assert "run/a.v is an input" in result["error"]
    assert (here / "run/a.v").read_text() == FILES["a.v"]
