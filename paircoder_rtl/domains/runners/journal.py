"""How a runner reports: one JSON object a line, written at once so that a crash loses nothing.

Blender's own Python loads this file too, so it uses only the standard library.
"""

import json
import os
import runpy
import signal
import sys
import traceback
from pathlib import Path
from typing import Any, NoReturn

WORK = Path.cwd()
BUILT = WORK / "_built"
ARTIFACT: list[str] = json.loads(os.environ.get("PAIRCODER_ARTIFACT", "[]"))
SECONDS = float(os.environ.get("PAIRCODER_SECONDS", "0"))


class Overdue(BaseException):
    """Not an Exception, so that the code under test is unlikely to swallow it."""


def note(event: str, **fields: Any) -> None:
    with (BUILT / "journal.jsonl").open("a", encoding="utf-8") as file:
        file.write(json.dumps({"event": event, **fields}) + "\n")


def fault(rule: str, message: str, line: int | None = None, **fields: Any) -> None:
    note("finding", **{"rule": rule, "message": message[:2000], "file": ARTIFACT[0], "line": line, **fields})


def begin() -> None:
    """The tools have loaded. From here on, time and sudden exits count against the code that runs."""
    process, leave = os.getpid(), os._exit

    def overdue(*_: object) -> NoReturn:
        raise Overdue(f"still running here after {SECONDS:g} s (raise it with --timeout)")

    def traceable_exit(status: int) -> NoReturn:
        if os.getpid() != process:
            leave(status)
        raise SystemExit(status)

    os._exit = traceable_exit
    signal.signal(signal.SIGALRM, overdue)
    signal.setitimer(signal.ITIMER_REAL, SECONDS)
    sys.path.insert(0, str(WORK))
    note("begin")


def stop_clock() -> None:
    signal.setitimer(signal.ITIMER_REAL, 0)


def place(error: BaseException, files: list[str]) -> tuple[str | None, int | None]:
    """The innermost line of these files that the error passed through."""
    frames: list[tuple[str, int | None]]
    frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        frames.append((error.filename, error.lineno))
    known = {WORK / name: name for name in files}
    return next(
        ((known[WORK / at], line) for at, line in reversed(frames) if WORK / at in known), (None, None)
    )


def explain(error: BaseException) -> tuple[str, str]:
    """A rule and a message."""
    if isinstance(error, Overdue):
        return "timeout", str(error)
    if isinstance(error, SystemExit):
        return "stopped", f"ended the process early, with exit code {error.code or 0}"
    if isinstance(error, SyntaxError):
        return "syntax", f"{type(error).__name__}: {error.msg}"
    rule = "missing-package" if isinstance(error, ModuleNotFoundError) else "crash"
    return rule, f"{type(error).__name__}: {error}"


def blame_artifact(error: BaseException, context: str = "") -> None:
    file, line = place(error, ARTIFACT)
    rule, message = explain(error)
    fault(rule, context + message, line, file=file or ARTIFACT[0])


def run_artifact(run_name: str = "__main__", **given: Any) -> dict[str, Any] | None:
    """The script's variables, or None once its failure is in the journal."""
    sys.argv = [ARTIFACT[0]]
    try:
        return runpy.run_path(str(WORK / ARTIFACT[0]), given, run_name)
    except BaseException as error:
        if isinstance(error, SystemExit) and not error.code:
            return {}
        blame_artifact(error)
        return None
    finally:
        stop_clock()
        os.chdir(WORK)
