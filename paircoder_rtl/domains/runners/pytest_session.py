"""Run one pytest file, and record for each case whether it checked anything and whose fault a failure is."""

import ast
import re
import sys
from collections.abc import Generator, Sequence
from pathlib import Path
from types import FrameType
from typing import Any

import pytest

from paircoder_rtl.domains.runners import journal

_CHECKING_CALL = re.compile(r"assert\w*|raises|warns|(not_)?to_\w+")
_FAILED_CHECKS: tuple[type[BaseException], ...] = (AssertionError, pytest.fail.Exception)


def check_lines(tree: ast.AST) -> set[int]:
    """The lines at which a test can fail on purpose. An assertion about constants is not one."""
    lines: set[int] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Assert) and _names_something(node.test):
            lines.update(range(node.lineno, (node.end_lineno or node.lineno) + 1))
        elif isinstance(node, ast.Call) and _is_check(node):
            lines.add(node.lineno)
        elif isinstance(node, ast.If) and any(map(_gives_up, node.body + node.orelse)):
            lines.add(node.test.lineno)
    return lines


def _names_something(node: ast.AST) -> bool:
    return any(isinstance(part, ast.Name) for part in ast.walk(node))


def _is_check(call: ast.Call) -> bool:
    name = ast.unparse(call.func).rpartition(".")[2]
    if name.startswith("assert"):
        return any(map(_names_something, call.args))
    return bool(_CHECKING_CALL.fullmatch(name)) and ("to_" not in name or "expect(" in ast.unparse(call.func))


def _gives_up(statement: ast.stmt) -> bool:
    return bool(re.match(r"raise AssertionError|\w+\.fail\(|assert False", ast.unparse(statement)))


class Recorder:
    """A pytest plug-in."""

    def __init__(self, test: str, failed_checks: tuple[type[BaseException], ...] = ()) -> None:
        self.test = test
        self.path = str(journal.WORK / test)
        self.failed_checks = _FAILED_CHECKS + failed_checks
        self.lines = check_lines(ast.parse(Path(self.path).read_text(encoding="utf-8"), test))
        self.checked = False
        self.outcome = "passed"
        self.ended = 0

    def _trace(self, frame: FrameType, event: str, _: object) -> Any:
        if frame.f_code.co_filename != self.path:
            return None
        if event == "line" and frame.f_lineno in self.lines:
            self.checked = True
            sys.settrace(None)  # one check answers the question, and tracing is slow
        return self._trace

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None, None, None]:
        sys.settrace(self._trace)
        try:
            return (yield)
        finally:
            sys.settrace(None)

    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        if call.excinfo and self.outcome == "passed":
            error = call.excinfo.value
            if isinstance(error, journal.Overdue):
                item.session.shouldstop = "out of time"
            excused = isinstance(error, pytest.skip.Exception | pytest.xfail.Exception)
            if item.get_closest_marker("xfail") or (
                excused and self._place(error)[0] not in journal.ARTIFACT
            ):
                self.outcome = "skipped"
            else:
                self.outcome = self.record(error, f"{item.name}: ")
        if call.when == "teardown":
            journal.note("case", name=item.name, outcome=self.outcome, checked=self.checked)
            self.outcome, self.checked = "passed", False
            self.ended += 1

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        journal.note("planned", cases=len(session.items))

    def pytest_exception_interact(self, node: object, call: pytest.CallInfo[Any]) -> None:
        if isinstance(node, pytest.Collector) and call.excinfo:
            error = call.excinfo.value
            self.record(error.__cause__ or error if isinstance(error, node.CollectError) else error)

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.record(excinfo.value)

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        if not isinstance(excinfo.value, pytest.Session.Interrupted):
            self.record(excinfo.value)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self.ended == session.testscollected:
            journal.note("done")

    def record(self, error: BaseException, context: str = "") -> str:
        file, line = self._place(error)
        rule, message = journal.explain(error)
        fields: dict[str, Any] = {"file": file or self.test}
        if file in journal.ARTIFACT:
            outcome = "crashed"
        elif isinstance(error, self.failed_checks):
            outcome, rule, message = "failed", "test-failed", str(error) or "an assertion failed"
        elif name := _missing_name(error):
            outcome, rule, fields["name"] = "failed", "missing-name", name
        else:
            outcome, fields["blame"] = "broken", "test"
            if isinstance(error, pytest.FixtureLookupError):
                message = f"there is no fixture named {error.argname!r}"
        journal.fault(rule, context + message, line, **fields)
        return outcome

    def _place(self, error: BaseException) -> tuple[str | None, int | None]:
        return journal.place(error, [*journal.ARTIFACT, self.test])


def _missing_name(error: BaseException) -> str | None:
    """The name that a test asked the artifact for in vain."""
    modules = {Path(name).stem for name in journal.ARTIFACT}
    if isinstance(error, ImportError) and error.name in modules:
        found = re.match(r"cannot import name '(\w+)'", str(error))
        return found[1] if found else None
    if isinstance(error, AttributeError):
        owner = getattr(error.obj, "__module__", None) or getattr(error.obj, "__name__", None)
        return error.name if owner in modules else None
    return None


def main(
    test: str, plugins: Sequence[object] = (), failed_checks: tuple[type[BaseException], ...] = ()
) -> None:
    journal.begin()
    try:
        recorder = Recorder(test, failed_checks)
    except (SyntaxError, ValueError) as error:
        journal.fault(*journal.explain(error), getattr(error, "lineno", None), file=test, blame="test")
        return
    options = ["-q", "--tb=no", "--noconftest", "--import-mode=importlib", "-p", "no:cacheprovider"]
    places = ["-c", "/dev/null", f"--rootdir={journal.WORK}", f"--confcutdir={journal.WORK}", recorder.path]
    pytest.main(options + places, [recorder, *plugins])
    journal.stop_clock()
