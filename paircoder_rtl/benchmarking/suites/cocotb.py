"""Your own blocks: a folder for each, with its spec and the cocotb test that grades it."""

from pathlib import Path

from paircoder_rtl.benchmarking import icarus
from paircoder_rtl.benchmarking.problem import Problem, RejectedError, read_text
from paircoder_rtl.design.model import Design, Testbench
from paircoder_rtl.design.outline import outline_of
from paircoder_rtl.errors import InputError, UnavailableError
from paircoder_rtl.oracle import stages
from paircoder_rtl.oracle.check import check
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.toolchain.executor import pack, unpack

LAYOUT = "folders that each hold spec.md and grade.py"
_SPEC, _GRADER = "spec.md", "grade.py"
_REFERENCES = ("reference.v", "reference.sv", "draft.v", "draft.sv")
# With these the grader gave no answer, whatever the solution.
_NO_ANSWER = ("tool-unavailable", "no-tests", "cocotb-1", "missing-file")


def read(folder: Path) -> list[Problem]:
    return [_problem(grader.absolute().parent) for grader in sorted(folder.rglob(_GRADER))]


def grade(problem: Problem, solution: str, work: Path, seconds: float) -> None:
    outline = outline_of(icarus.screen(solution, icarus.ICARUS_13, work, seconds, {}))
    tops = [problem.name] if problem.name in outline.modules else outline.tops
    if len(tops) != 1:
        raise RejectedError(f"has no module named {problem.name}, and no one top module")
    unpack(problem.grader, work / "grader")
    checks = Checks(
        tests=(Testbench(work / "grader" / _GRADER),),
        python=problem.python,
        timeout=seconds,
        generated=True,
        skip=[name for name in stages.NAMES if name != "simulate"],
    )
    try:
        design = Design((work / icarus.SOLUTION,), top=tops[0], root=work)
        verdict = check(design, checks, out=work / "out", cache=False)
    except InputError as error:
        raise RejectedError(str(error)) from error
    simulated = verdict.stage("simulate")
    ran = bool(simulated and simulated.metrics.get("tests"))
    for error_found in (finding for stage in verdict.stages for finding in stage.errors):
        did_not_load = not ran and error_found.rule == "test-broken" and error_found.line is not None
        if error_found.rule in _NO_ANSWER or (
            did_not_load and (error_found.file or "").startswith("grader/")
        ):
            raise UnavailableError(f"{_GRADER} cannot grade: {error_found.message}")
        raise RejectedError(error_found.message)
    if not (ran and simulated and simulated.status == "pass"):
        raise RejectedError("no test ran to its end")


def _problem(folder: Path) -> Problem:
    files = {
        name: content
        for name, content in pack(folder).items()
        if name not in (_SPEC, *_REFERENCES)
        and not any(p.startswith((".", "__pycache__")) for p in name.split("/"))
    }
    files[_GRADER] = read_text(folder / _GRADER).encode()
    reference = next((read_text(folder / name) for name in _REFERENCES if (folder / name).is_file()), None)
    return Problem(
        folder.resolve().name, read_text(folder / _SPEC), "rtl", folder / _GRADER, files, reference
    )
