"""One module for each benchmark: how to read its upstream layout, and how to grade a solution."""

import contextlib
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from paircoder_rtl.benchmarking.icarus import ICARUS_13
from paircoder_rtl.benchmarking.problem import Problem, Suite
from paircoder_rtl.benchmarking.suites import cocotb, cvdp, humaneval, rtllm, verilog_eval
from paircoder_rtl.errors import InputError, UnavailableError
from paircoder_rtl.toolchain import programs
from paircoder_rtl.toolchain.catalog import CATALOG, ICARUS_12

SUITES: dict[str, Suite] = {
    "rtllm": rtllm,
    "verilog-eval": verilog_eval,
    "cvdp": cvdp,
    "humaneval": humaneval,
    "cocotb": cocotb,
}
_GRADERS = {"verilog-eval": [ICARUS_12, CATALOG["yosys"]], "humaneval": []}


def grader_versions(suite: str) -> dict[str, str]:
    """Of the programs that are on this machine."""
    versions = {}
    for spec in _GRADERS.get(suite, [ICARUS_13, CATALOG["yosys"]]):
        with contextlib.suppress(UnavailableError):
            if program := programs.locate(spec):
                versions[spec.name] = program.version
    return versions


def read_problems(suite: str, data: Path, patterns: Sequence[str] = ()) -> list[Problem]:
    """Those whose names match one of the patterns, or all."""
    if suite not in SUITES:
        raise InputError(f"there is no suite named {suite}. Choose from: {', '.join(SUITES)}")
    try:
        problems = SUITES[suite].read(data) if data.exists() else []
    except (OSError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{data} is not laid out as {suite} is ({error!r}): expected {SUITES[suite].LAYOUT}"
        ) from error
    if not problems:
        raise InputError(f"found no {suite} problem in {data}: expected {SUITES[suite].LAYOUT}")
    name, count = Counter(problem.name for problem in problems).most_common(1)[0]
    if count > 1:
        raise InputError(
            f"{data} holds {count} problems named {name}: name a folder with one copy of the suite"
        )
    for pattern in patterns:
        if not any(_matches(problem, pattern) for problem in problems):
            raise InputError(f"no problem is named {pattern}. Names look like {problems[0].name}")
    return [
        problem for problem in problems if any(_matches(problem, pattern) for pattern in patterns or ["*"])
    ]


def _matches(problem: Problem, pattern: str) -> bool:
    return fnmatchcase(problem.name.lower(), pattern.lower())
