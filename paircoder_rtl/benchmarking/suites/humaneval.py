"""HumanEval, and the Python and C++ parts of HumanEval-X: JSON Lines of a prompt, a test and an answer."""

import re
import secrets
import sys
from collections.abc import Mapping
from pathlib import Path

from paircoder_rtl.benchmarking.problem import Problem, RejectedError, json_lines
from paircoder_rtl.domains.needs import find_program, install_line
from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.toolchain import sandbox

LAYOUT = "HumanEval.jsonl, humaneval_python.jsonl or humaneval_cpp.jsonl, plain or gzipped"
_DOMAINS = {"HumanEval": "python", "Python": "python", "CPP": "cpp"}
_ASK = {
    "python": "Complete this Python code. Hand in the whole module, with the same function names.",
    "cpp": "Complete this C++ code. Hand in the whole file, with the same function signatures and no main.",
}
# HumanEval-X's own grader supplies the common imports, and its answers lean on that.
_MODULES = (
    "math, re, sys, copy, datetime, itertools, collections, heapq, statistics, functools, hashlib, string"
)
_HEADERS = (
    "algorithm",
    "climits",
    "cstring",
    "iostream",
    "math.h",
    "stdio.h",
    "stdlib.h",
    "string",
    "vector",
)


def read(folder: Path) -> list[Problem]:
    rows = [(path, row) for path, row in json_lines(folder) if {"task_id", "prompt", "test"} <= row.keys()]
    return [_problem(path, row) for path, row in rows if row["task_id"].partition("/")[0] in _DOMAINS]


def grade(problem: Problem, solution: str, work: Path, seconds: float) -> None:
    """Only a test that runs to its end prints the secret, so leaving early with status 0 is no pass."""
    secret = secrets.token_hex(8)
    run = _run_python if problem.domain == "python" else _run_cpp
    texts = {name: content.decode() for name, content in problem.grader.items()}
    outcome = run(solution, texts, secret, work, sandbox.Limits(seconds=seconds))
    if outcome.timed_out:
        raise RejectedError(f"runs past {seconds:g} s")
    if not outcome.ok or secret not in outcome.output:
        raise RejectedError((outcome.errors.strip().splitlines() or ["ends before the test does"])[-1])


def _problem(path: Path, row: Mapping[str, str]) -> Problem:
    domain = _DOMAINS[row["task_id"].partition("/")[0]]
    test = row["test"] + (f"\ncheck({row['entry_point']})\n" if "entry_point" in row else "")
    spec = f"{_ASK[domain]}\n\n```{domain}\n{row['prompt'].strip()}\n```\n"
    reference = row["prompt"] + row["canonical_solution"] if row.get("canonical_solution") else None
    grader = {"prompt": row["prompt"].encode(), "test": test.encode()}
    return Problem(re.sub(r"\W", "_", row["task_id"]), spec, domain, path, grader, reference)


def _run_python(
    solution: str, texts: dict[str, str], secret: str, work: Path, limits: sandbox.Limits
) -> sandbox.Outcome:
    # The prompt goes first, since some define a helper that the test calls.
    parts = [f"import {_MODULES}\nfrom typing import *", texts["prompt"], solution, texts["test"]]
    program = (
        f"names = {{'__name__': 'solution'}}\nfor part in {parts!r}: exec(part, names)\nprint({secret!r})\n"
    )
    return sandbox.run([sys.executable, "-I", "-"], work, limits=limits, stdin=program, split=True)


def _run_cpp(
    solution: str, texts: dict[str, str], secret: str, work: Path, limits: sandbox.Limits
) -> sandbox.Outcome:
    compiler = find_program("g++")
    if compiler is None:
        raise UnavailableError(f"g++ is needed to grade C++. To install: {install_line(None, 'g++')}")
    # A local of main is destroyed when main returns, and not when something calls exit.
    witness = f'struct Witness {{ ~Witness() {{ puts("{secret}"); }} }} witness;'
    test = re.sub(r"\bmain\s*\([^)]*\)\s*\{", lambda main: main[0] + witness, texts["test"])
    headers = "".join(f"#include <{header}>\n" for header in _HEADERS)
    program = f"{headers}#define main solution_main\n{solution}\n#undef main\nusing namespace std;\n{test}\n"
    libraries = ["-lcrypto"] if "openssl/" in solution else []
    argv: list[sandbox.Argument] = [compiler, "-std=c++17", "-w", "-x", "c++", "-", "-o", "test", *libraries]
    built = sandbox.run(argv, work, stdin=program)
    # <stdin>:21:9: fatal error: boost/any.hpp: No such file or directory
    missing = re.search(r"fatal error: (\S+): No such file", built.output)
    if missing and missing[1] in texts["prompt"]:
        install = install_line(None, "libboost-dev libssl-dev")
        raise UnavailableError(f"this problem needs {missing[1]}. To install: {install}")
    if not built.ok:
        errors = [line for line in built.output.splitlines() if "error" in line]
        raise RejectedError(f"does not compile: {errors[0] if errors else built.output}")
    return sandbox.run(["./test"], work, limits=limits, split=True)
