"""Runs inside the simulator: notes which statements of a test ran, and each failure that did not fail it."""

import ast
import builtins
import functools
import inspect
import logging
import re
import sys
import traceback
import warnings
from collections import Counter
from pathlib import Path
from types import GeneratorType
from typing import Any

from paircoder_rtl.testkit import internals, mismatch
from paircoder_rtl.testkit.instrumenting import expecting_failure, instrument
from paircoder_rtl.testkit.trace import Hidden

_Key = tuple[object, ...]
"""A kind of failure and its place."""
_MARK = "_paircoder_noted"


@functools.cache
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
        self.outstanding: Counter[_Key] = Counter()
        """How often each has happened in this test, less what a later attempt made good."""
        self._first: dict[_Key, Hidden] = {}
        self._expecting: set[tuple[str, int]] = set()
        """Lines on which the test wants a check to fail."""

    def attach(self) -> None:
        vars(builtins).update(
            _paircoder_ran=self.ran.add,
            _paircoder_failed=self._note_failure,
            _paircoder_held=self._note_value,
            _paircoder_attempts=functools.partial(_Attempts, self),
        )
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
        self.hidden += [self._first[key] for key in +self.outstanding if passed]
        self.outstanding.clear()
        self._first.clear()

    def note(self, found: Hidden) -> _Key:
        self._first.setdefault(key := (found.kind, found.file, found.line), found)
        self.outstanding[key] += 1
        return key

    def _note_record(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.ERROR and not record.name.startswith("cocotb.regression"):
            self.note(Hidden("logged", record.getMessage()[:400], *next(iter(_callers()), ())))

    def _note_failure(self, error: BaseException | None = None) -> None:
        """A failure is noted where it arises, and not again by each caller that it passes."""
        error = error or sys.exception()
        if _MARK not in vars(error) and self._expecting.isdisjoint(callers := _callers()):
            text = str(error)[:400] or "an assertion"
            vars(error)[_MARK] = self.note(Hidden("caught", text, *next(iter(callers), ())))

    def _note_value(self, value: object, file: str, line: int) -> None:
        """What an `assert name` took for true. A list of data may well be asserted to hold something."""
        kinds = set(map(type, value)) if isinstance(value, tuple | list) else set()
        if (bool in kinds and kinds <= {bool, str}) or isinstance(value, GeneratorType):
            self.note(Hidden("wrapped", type(value).__name__, file, line))

    def _instrument(self, module: ast.Module, path: str) -> None:
        if file := _own(path):
            self._expecting.update((file, line) for line in expecting_failure(module))
            instrument(module, file)


class _Attempts:
    """Around the body of one `try`, for one run of the loop that it is in."""

    def __init__(self, checking: Checking, file: str, line: int, retries: bool, polls: bool) -> None:
        self._checking, self._place, self._retries, self._polls = checking, (file, line), retries, polls
        self._failures: Counter[_Key] = Counter()

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if error is None:
            self._checking.outstanding.subtract(self._failures)
            self._failures.clear()
            self._polls = False
        elif isinstance(error, AssertionError):
            if self._retries and vars(error).get(_MARK):
                self._failures[vars(error)[_MARK]] += 1
                vars(error)[_MARK] = None
        elif isinstance(error, Exception):
            text = f"{type(error).__name__}: {error}"[:400].strip(": ")
            key = self._checking.note(Hidden("skipped", text, *self._place))
            # A monitor may see X until reset, that is until its first known value.
            self._failures[key] += self._retries or (self._polls and isinstance(error, ValueError))


def _callers() -> list[tuple[str, int]]:
    """The test's own lines on the stack, the innermost first."""
    frames = (
        (_own(frame.f_code.co_filename), line) for frame, line in traceback.walk_stack(inspect.currentframe())
    )
    return [(file, line) for file, line in frames if file]
