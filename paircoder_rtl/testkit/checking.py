"""Runs inside the simulator: notes which statements of a test ran, and each failure that did not fail it."""

import ast
import builtins
import inspect
import logging
import re
import sys
import traceback
import warnings
from pathlib import Path
from typing import Any

from paircoder_rtl.testkit import internals, mismatch
from paircoder_rtl.testkit.trace import Hidden

_MOST_KEPT = 20


def _own(path: str) -> str | None:
    """The name of a file of the test's, which all lie in the work folder."""
    whole = Path(path).absolute()
    return (
        str(whole.relative_to(Path.cwd())) if whole.is_relative_to(Path.cwd()) and whole.is_file() else None
    )


class Checking:
    def __init__(self) -> None:
        self.ran: set[tuple[str, int, int]] = set()
        self.hidden: list[Hidden] = []
        self._pending: list[Hidden] = []
        self._latest: BaseException | None = None
        """A failure is noted where it arises, and not again by each caller that it passes."""
        self._expecting: set[tuple[str, int]] = set()
        """Lines on which the test wants a check to fail."""

    def attach(self) -> None:
        vars(builtins).update(_paircoder_ran=self.ran.add, _paircoder_failed=self._note_failure)
        internals.before_rewriting(self._instrument)
        mismatch.listeners.append(self._note_failure)
        # A handler would miss the loggers that do not propagate.
        internals.before_logging(self._note_record)
        show = warnings.showwarning

        def note_warning(
            message: Warning | str, category: type[Warning], file: str, line: int, *more: Any
        ) -> None:
            if unawaited := re.match("coroutine '(.*)' was never awaited", str(message)):
                self.hidden.append(
                    Hidden("unawaited", unawaited[1], _own(file), line if _own(file) else None)
                )
            show(message, category, file, line, *more)

        warnings.showwarning = note_warning  # type: ignore[assignment]

    def end_test(self, passed: bool) -> None:
        self.hidden += self._pending if passed else []
        self._pending.clear()

    def _note_record(self, record: logging.LogRecord) -> None:
        is_error = record.levelno >= logging.ERROR and not record.name.startswith("cocotb.regression")
        if is_error and len(self._pending) < _MOST_KEPT:
            self._pending.append(Hidden("logged", record.getMessage()[:400], *next(iter(_callers()), ())))

    def _note_failure(self, error: BaseException | None = None) -> None:
        earlier, self._latest = self._latest, error or sys.exc_info()[1]
        is_new = self._latest is not earlier and len(self._pending) < _MOST_KEPT
        if is_new and self._expecting.isdisjoint(callers := _callers()):
            text = str(self._latest)[:400] or "an assertion"
            self._pending.append(Hidden("caught", text, *next(iter(callers), ())))

    def _instrument(self, module: ast.Module, path: str) -> None:
        if (file := _own(path)) is None:
            return
        nodes = list(ast.walk(module))
        for node in filter(_expects_failure, nodes):
            body: list[ast.stmt] = node.body  # type: ignore[attr-defined]
            self._expecting.update(
                (file, line) for line in range(body[0].lineno, (body[-1].end_lineno or 0) + 1)
            )
        for node in nodes:
            for name in ("body", "orelse", "finalbody"):
                if isinstance(block := getattr(node, name, None), list):
                    is_branch = isinstance(node, ast.If)
                    block[:] = [
                        new for old in block for new in _noted(old, file, is_branch and old is block[0])
                    ]


def _callers() -> list[tuple[str, int]]:
    """The test's own lines on the stack, the innermost first."""
    frames = (
        (_own(frame.f_code.co_filename), line) for frame, line in traceback.walk_stack(inspect.currentframe())
    )
    return [(file, line) for file, line in frames if file]


def _expects_failure(node: ast.AST) -> bool:
    """`with pytest.raises(...)`, or a `try` that fails the test if its body does not."""
    if isinstance(node, ast.With):
        return any(
            "raises" in ast.unparse(item.context_expr).partition("(")[0].lower() for item in node.items
        )
    return isinstance(node, ast.Try) and any(isinstance(each, ast.Raise | ast.Assert) for each in node.orelse)


def _noted(statement: ast.stmt, file: str, opens_branch: bool) -> list[ast.stmt]:
    value = statement.value if isinstance(statement, ast.Expr | ast.Assign) else None
    acts = isinstance(value, ast.Call | ast.Await | ast.Compare)
    if not (opens_branch or acts or isinstance(statement, ast.Assert | ast.Raise | ast.If)):
        return [statement]
    spot = (file, statement.lineno, statement.col_offset)
    note, guard = ast.parse(
        f"_paircoder_ran({spot!r})\ntry: pass\nexcept AssertionError: _paircoder_failed(); raise"
    ).body
    for node in (*ast.walk(note), *ast.walk(guard)):
        ast.copy_location(node, statement)
    if not (acts or isinstance(statement, ast.Assert | ast.Raise)):
        return [note, statement]
    assert isinstance(guard, ast.Try)
    guard.body = [statement]
    # An assertion that raised something else, as on an X, checked nothing.
    return [guard, note] if isinstance(statement, ast.Assert) else [note, guard]
