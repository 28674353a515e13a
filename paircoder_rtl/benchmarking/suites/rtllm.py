"""RTLLM: a folder for each design, with its description, testbench, data and reference."""

import re
from pathlib import Path

from paircoder_rtl.benchmarking import icarus
from paircoder_rtl.benchmarking.problem import Problem, read_text
from paircoder_rtl.design.outline import outline_of
from paircoder_rtl.design.tokens import renamed

LAYOUT = "folders that each hold design_description.txt, testbench.v and verified_*.v"
_BENCH = "testbench.v"


def read(folder: Path) -> list[Problem]:
    specs = sorted(folder.rglob("design_description.txt"), key=lambda path: path.parent.name.lower())
    return [_problem(spec) for spec in specs]


def grade(problem: Problem, solution: str, work: Path, seconds: float) -> None:
    # Where the description and the testbench disagree on the module's name, either name will do.
    if named := re.search(r"(?i)module name:\s*(\w+)", problem.spec):
        solution = _named_for(problem.grader[_BENCH].decode(errors="replace"), solution, named[1])
    icarus.simulate(solution, icarus.ICARUS_13, problem.grader, [_BENCH], "Your Design Passed", work, seconds)


def _problem(spec: Path) -> Problem:
    folder = spec.absolute().parent
    bench = read_text(folder / _BENCH)
    data = [
        path
        for path in sorted(folder.iterdir())
        if path.suffix in (".txt", ".dat") and path.name != spec.name
    ]
    reference = "\n".join(read_text(path) for path in sorted(folder.glob("verified_*.v")))
    for top in outline_of(reference).tops[:1]:
        reference = _named_for(bench, reference, top)
    grader = {_BENCH: bench.encode(), **{path.name: read_text(path).encode() for path in data}}
    return Problem(folder.name, read_text(spec), "rtl", folder / _BENCH, grader, reference or None)


def _named_for(bench: str, design: str, top: str) -> str:
    missing = outline_of(bench).instances - {*outline_of(bench).modules, *outline_of(design).modules}
    return renamed(design, top, missing.pop()) if len(missing) == 1 else design
