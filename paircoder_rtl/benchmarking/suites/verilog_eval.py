"""VerilogEval: a prompt, a reference and a testbench that compares the solution with the reference."""

import re
from pathlib import Path

from paircoder_rtl.benchmarking import icarus
from paircoder_rtl.benchmarking.problem import Problem, RejectedError, read_text
from paircoder_rtl.design.outline import outline_of
from paircoder_rtl.design.tokens import renamed
from paircoder_rtl.toolchain.catalog import ICARUS_12

LAYOUT = "dataset_spec-to-rtl/ with NAME_prompt.txt, NAME_test.sv and NAME_ref.sv"


def read(folder: Path) -> list[Problem]:
    # A checkout holds the same problems a second time, as code completion.
    dataset = next(folder.rglob("dataset_spec-to-rtl"), folder)
    return [_problem(prompt) for prompt in sorted(dataset.glob("*_prompt.txt"))]


def grade(problem: Problem, solution: str, work: Path, seconds: float) -> None:
    order = list(problem.grader)
    # Its own analysis fails a log that holds TIMEOUT, even with no mismatch up to then.
    results = icarus.simulate(
        solution, ICARUS_12, problem.grader, order, "Mismatches:", work, seconds, "TIMEOUT"
    )
    # Mismatches: 0 in 439 samples
    if not re.fullmatch(r"\s*0 in [1-9]\d* samples\s*", results[-1]):
        raise RejectedError(f"mismatches:{results[-1]}")
    # The reference shares the solution's inputs, and once they are unknown it matches anything.
    wanted = _inputs(problem.grader["ref.sv"].decode(), "RefModule")
    if turned := wanted - _inputs(read_text(work / icarus.SOLUTION), "TopModule"):
        raise RejectedError(f"does not declare {min(turned)} as an input")


def _inputs(source: str, module: str) -> set[str]:
    units = (unit for unit in outline_of(source).units if unit.name == module)
    return {name for unit in units for name, direction in unit.ports.items() if direction == "input"}


def _problem(prompt: Path) -> Problem:
    name = prompt.name.removesuffix("_prompt.txt")
    bench, reference = prompt.with_name(f"{name}_test.sv"), read_text(prompt.with_name(f"{name}_ref.sv"))
    grader = {"test.sv": read_text(bench).encode(), "ref.sv": reference.encode()}
    return Problem(
        name, read_text(prompt), "rtl", bench, grader, renamed(reference, "RefModule", "TopModule")
    )
