"""Existing solutions, in files named after their problems."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from paircoder_rtl.benchmarking.problem import Problem, read_text
from paircoder_rtl.errors import InputError

_SUFFIXES = {"rtl": (".v", ".sv"), "python": (".py",), "cpp": (".cpp", ".cc")}


def read_solutions(folder: Path, problems: Sequence[Problem]) -> dict[str, list[str]]:
    """Each problem's samples: NAME.v or NAME_sample01.v, at any depth and in any letter case."""
    named = {problem.name.lower(): problem for problem in problems}
    found = defaultdict(list)
    for path in sorted(folder.rglob("*")):
        problem = named.get(re.sub(r"_sample\d+$", "", path.stem.lower()))
        if problem and path.suffix.lower() in _SUFFIXES[problem.domain] and path.is_file():
            found[problem.name].append(read_text(path))
    if not found:
        example = problems[0].name + _SUFFIXES[problems[0].domain][0]
        raise InputError(f"found no file in {folder} that is named after a problem, such as {example}")
    return dict(found)
