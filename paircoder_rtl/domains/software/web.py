"""A web page or a React component, in headless Chromium through Playwright."""

import re
from pathlib import Path

from paircoder_rtl.domains.base import data_note
from paircoder_rtl.domains.graphics.pictures import IMAGE_MODULES, REVIEWING, PictureDomain
from paircoder_rtl.domains.needs import install_line
from paircoder_rtl.domains.running import Report, mentions, run_runner
from paircoder_rtl.domains.software import web_tools
from paircoder_rtl.domains.software.source_map import SourceMap
from paircoder_rtl.domains.software.tested import TESTING, CodeDomain, Trial
from paircoder_rtl.domains.workspace import BUILT, Workspace
from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.pair.domain import Brief, Candidate, Task, Test
from paircoder_rtl.toolchain import isolation
from paircoder_rtl.verdict import Finding, StageResult

_WINDOW = (1024, 768)
_BRACES = r"\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\}"
_TAG = re.compile(rf"<([a-z][a-z0-9]*+)((?:[^<>{{}}]++|{_BRACES})*+)>([^<>{{}}`]*+)", re.IGNORECASE)
_HANDLE = re.compile(
    r"""(?<![\w-])(?:id|name|type|role|for|htmlFor|placeholder|aria-label|data-testid)="""
    r"""(?:"[^"]*"|'[^']*'|\{`[^`]*`\}|[\w-]+)"""
)
_LABELLED = {"button", "a", "label", "option", "summary", "legend", "th", "h1", "h2", "h3"}


class WebDomain(CodeDomain, PictureDomain):
    needs = web_tools.WebNeeds(
        modules=["playwright", "pytest", *IMAGE_MODULES],
        install=install_line("web", f"chromium {web_tools.REACT_PACKAGES}"),
    )

    def brief(self, task: Task) -> Brief:
        self._check_inputs(task)
        react = re.search(r"\bReact\b|(?i:\breact component\b|\bjsx\b)", task.spec) is not None
        form = (
            "Write one React 18 file whose default export is the component. Import only from `react`, and "
            "style it inline or with a <style> element."
            if react
            else "Write one HTML file, with its styles and scripts inside it."
        )
        return Brief(
            artifact="a React component" if react else "a web page",
            language="jsx" if react else "html",
            file_name="App.jsx" if react else "index.html",
            writing=f"{form} There is no network: no CDN, web font or remote picture. Give every control an "
            "accessible name. The window is {} x {}, and any console error fails.".format(*_window(task))
            + data_note(task),
            reviewing=REVIEWING,
            testing="Write pytest functions that take `page`, a synchronous Playwright page that is freshly "
            "opened on the artifact for each. Use `from playwright.sync_api import expect`. Find elements by "
            f"the roles, labels and ids that the spec names, act as a user would, and never sleep. {TESTING}",
            test_file_name="test_page.py",
        )

    def interface(self, candidate: Candidate) -> str:
        """The elements that a test can find, without the code behind them."""
        elements = []
        for tag, attributes, text in _TAG.findall(candidate.text):
            handles = _HANDLE.findall(attributes)
            if tag.lower() not in ("meta", "script", "style") and (handles or tag.lower() in _LABELLED):
                label = " ".join(text.split())[:60] if tag.lower() in _LABELLED else ""
                elements.append(f"<{' '.join([tag, *handles])}>{label}")
        return "\n".join(dict.fromkeys(elements)) or "The page has no named element."

    def uses_artifact(self, candidate: Candidate, test: Test) -> bool:
        return mentions(test.text, "page")

    def hollow(self, candidate: Candidate) -> Candidate:
        return Candidate(files={"index.html": "<!doctype html><title></title>"})

    def build(self, work: Workspace) -> StageResult:
        findings = web_tools.bundle(work) if _is_component(work) else []
        if any(finding.severity == "error" for finding in findings):
            return StageResult.judged("build", findings)
        report = _browse(work)
        products = (web_tools.REACT_PAGE, web_tools.BUNDLE, f"{BUILT}/app.css")
        stage = StageResult.judged(
            "build",
            findings + report.findings,
            summary="opened in Chromium",
            evidence=f"The page shows:\n{report.facts['outline']}" if report.facts.get("outline") else "",
            attachments=[kept for product in products for kept in work.keep(product)],
        )
        if stage.status != "pass":
            stage.attachments += work.keep(self.render, "image", "the render")
        return stage

    def run_test(self, work: Workspace, test: Test) -> Trial:
        return Trial.of(_browse(work, test.name))


def _is_component(work: Workspace) -> bool:
    return Path(work.main).suffix.lower() in (".jsx", ".tsx", ".js")


def _window(task: Task) -> tuple[int, int]:
    """The target's size, so that the two pictures line up."""
    if task.target is None or WebDomain.needs.missing():
        return _WINDOW
    from paircoder_rtl.domains.graphics import images

    width, height = images.read_target(task.target).size
    return min(width, 4096), min(height, 4096)


def _browse(work: Workspace, *test: str) -> Report:
    chromium = web_tools.find_chromium()
    if chromium is None:
        raise UnavailableError("chromium is not installed.")
    if isolation.method() == "landlock":
        raise UnavailableError(
            "Chromium needs a local socket, which Landlock isolation forbids. The web domain needs "
            "bubblewrap: allow unprivileged user namespaces on this machine."
        )
    real = chromium.path.resolve()
    entry = web_tools.REACT_PAGE if _is_component(work) else work.main
    readable = [*chromium.readable, *([real.parent] if real.with_name("resources.pak").exists() else [])]
    size = map(str, _window(work.task))
    report = run_runner(
        work, "browser", str(chromium.path), entry, *size, *test, readable=readable, memory_mb=None
    )
    return Report(_placed(work, report), report.events, report.facts)


def _placed(work: Workspace, report: Report) -> list[Finding]:
    """Give each script error the innermost line of the artifact on its stack, and list it once."""
    stacks = [event.get("places", []) for event in report.events if event["event"] == "finding"]
    map_file = work.product(f"{web_tools.BUNDLE}.map") if any(stacks) else None
    source_map = SourceMap(map_file.read_text(encoding="utf-8")) if map_file else None
    for finding, stack in zip(report.findings, stacks, strict=False):
        for file, line, column in reversed(stack):
            if source_map and file == web_tools.BUNDLE:
                file, line = source_map.origin(line, column) or (file, line)
            if (name := file.removeprefix("../")) in work.candidate.files:
                finding.file, finding.line = name, line
    return list({str(finding): finding for finding in report.findings}.values())
