"""Grading one solution. This runs on a worker, and nothing that it finds goes back to a seat."""

from pathlib import Path

from paircoder_rtl.benchmarking.problem import Problem, RejectedError
from paircoder_rtl.benchmarking.suites import SUITES
from paircoder_rtl.errors import InputError
from paircoder_rtl.toolchain import sandbox
from paircoder_rtl.toolchain.scratch import temporary_folder
from paircoder_rtl.verdict import clip


def rejection(suite: str, problem: Problem, solution: str, seconds: float) -> str | None:
    """Why the official test fails the solution, or None if it passes."""
    sandbox.require_isolation()
    with temporary_folder() as work:
        try:
            SUITES[suite].grade(problem, solution, work, seconds)
        except RejectedError as reason:
            return clip(" ".join(str(reason).split()), 200)
    return None


def synthesizes(solution: str, seconds: float) -> bool | None:
    """None where the tools could not tell."""
    from paircoder_rtl.design.model import Design
    from paircoder_rtl.oracle.check import check
    from paircoder_rtl.oracle.checks import Checks

    with temporary_folder() as work:
        path = work / "solution.sv"
        path.write_text(solution, encoding="utf-8", errors="replace")
        try:
            verdict = check(Design((path,), root=work), Checks(timeout=seconds, skip=("crossings",)))
        except InputError:
            return None
    stage = verdict.stage("synthesize")
    if stage and stage.status == "pass":
        return True
    return False if verdict.status == "fail" else None


def require_hidden(source: Path) -> None:
    """The sandbox shows the system and the Python environment, so a suite kept there is in plain view."""
    with temporary_folder() as work:
        if sandbox.run(["/bin/sh", "-c", 'head -c 1 "$1"', "probe", source], work).ok:
            raise InputError(
                f"generated code could read {source}, so the result would not be blind. Keep the suite "
                "outside the system's and Python's folders, on a machine with isolation"
            )
