"""Open the page in headless Chromium: for a screenshot, or as the `page` fixture of a pytest file.

Every request is answered from the work folder, so the page has an ordinary origin and needs no network.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote, unquote, urlsplit

import pytest
from playwright import sync_api as playwright

from paircoder_rtl.domains.runners import journal, pytest_session

_ORIGIN = "http://localhost"
_PLACE = re.compile(rf"{_ORIGIN}/([^\s:)]+):(\d+):(\d+)")
_PATIENCE_MS = 5000
_SETTLE_MS = 300
# Each test gets a new window, whose address bar would load web pages of its own at more cost than the test.
_ADDRESS_BAR = "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,AimEnabled"
# Chromium reads only the last such flag, so ours repeats those of Playwright's that matter here.
_UNSTEADY = "PaintHolding,HttpsUpgrades,DestroyProfileOnBrowserClose,OptimizationHints,MediaRouter,Translate"
_FLAGS = ("--disable-gpu", "--disable-quic", f"--disable-features={_ADDRESS_BAR},{_UNSTEADY}")


def _serve(route: playwright.Route) -> None:
    url = route.request.url
    path = (journal.WORK / unquote(urlsplit(url).path).lstrip("/")).resolve()
    if not url.startswith(f"{_ORIGIN}/"):
        _report("network", f"the page asks for {url}, and there is no network", url)
        route.abort()
    elif path.is_relative_to(journal.WORK) and path.is_file():
        kind = "text/html; charset=utf-8" if route.request.is_navigation_request() else None
        route.fulfill(path=path, content_type=kind)
    else:
        if path.name != "favicon.ico":
            name = url.removeprefix(f"{_ORIGIN}/")
            _report("missing-file", f"the page asks for {name}, which is not among its files", name)
        route.fulfill(status=404)


def _report(rule: str, message: str, wanted: str) -> None:
    lines = (journal.WORK / journal.ARTIFACT[0]).read_text(encoding="utf-8").split("\n")
    journal.fault(rule, message, next((n for n, line in enumerate(lines, 1) if wanted in line), None))


def _script_error(rule: str, message: str, stack: str, severity: str = "error") -> None:
    places = [(unquote(file), int(line), int(column)) for file, line, column in _PLACE.findall(stack)]
    journal.fault(
        rule, message.split("\n    at ")[0].replace(f"{_ORIGIN}/", ""), severity=severity, places=places
    )


def _on_console(message: playwright.ConsoleMessage) -> None:
    if message.type != "error" or message.text.startswith(("Failed to load resource", "The above error")):
        return  # both repeat an error that is reported elsewhere
    at = message.location
    place = f"{at['url']}:{at['lineNumber'] + 1}:{at['columnNumber'] + 1}"
    advice = message.text.startswith("Warning:")  # React prints its advice as errors
    _script_error("console-error", message.text, place, "warning" if advice else "error")


def _on_exception(event: dict[str, dict[str, object]]) -> None:
    """From the debugging protocol, which unlike Playwright's own event has the line of a syntax error."""
    details = event["exceptionDetails"]
    thrown = details.get("exception")
    text = (
        str(thrown.get("description") or thrown.get("value"))
        if isinstance(thrown, dict)
        else str(details["text"])
    )
    line, column = (int(str(details[key])) + 1 for key in ("lineNumber", "columnNumber"))
    _script_error("page-error", text, f"{text}\n{details.get('url')}:{line}:{column}")


@contextmanager
def _opened(browser: playwright.Browser, entry: str, width: int, height: int) -> Iterator[playwright.Page]:
    with browser.new_context(
        viewport={"width": width, "height": height}, base_url=_ORIGIN, service_workers="block"
    ) as context:
        context.route("**/*", _serve)
        page = context.new_page()
        page.on("console", _on_console)
        debugger = context.new_cdp_session(page)
        debugger.on("Runtime.exceptionThrown", _on_exception)
        debugger.send("Runtime.enable")
        page.set_default_timeout(journal.SECONDS * 1000)
        page.goto(f"/{quote(entry)}")
        yield page


class PageFixture:
    def __init__(self, browser: playwright.Browser, entry: str, width: int, height: int) -> None:
        self.opening = (browser, entry, width, height)

    @pytest.fixture
    def page(self) -> Iterator[playwright.Page]:
        with _opened(*self.opening) as page:
            page.set_default_timeout(_PATIENCE_MS)
            yield page
            page.wait_for_timeout(50)  # lets an error from the last action arrive


def _photograph(browser: playwright.Browser, entry: str, width: int, height: int) -> None:
    journal.note("begin")
    try:
        with _opened(browser, entry, width, height) as page:
            page.wait_for_timeout(_SETTLE_MS)
            page.screenshot(path=journal.BUILT / "render.png", animations="disabled")
            outline = page.locator("body").aria_snapshot()
    except playwright.Error as error:
        rule = "timeout" if isinstance(error, playwright.TimeoutError) else "crash"
        journal.fault(rule, f"the page did not load: {error.message.splitlines()[0]}")
    else:
        journal.note("done", outline=outline[:2000])


def main(chromium: str, entry: str, width: str, height: str, test: str = "") -> None:
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=_FLAGS)
        opening = (browser, entry, int(width), int(height))
        if test:
            # An element that never appears is as much a failed check as a wrong text.
            pytest_session.main(test, [PageFixture(*opening)], (playwright.TimeoutError,))
        else:
            _photograph(*opening)
