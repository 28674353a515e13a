"""Tests as data: a JSON list of what a program is given and what it must print."""

import json
from collections.abc import Callable
from itertools import zip_longest

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from paircoder_rtl.domains.software.tested import Case, Trial
from paircoder_rtl.pair.domain import Test
from paircoder_rtl.toolchain.sandbox import Outcome
from paircoder_rtl.verdict import Finding, clip

TESTING = (
    "If the spec asks for a program that reads standard input, give instead only a JSON list of cases, as in "
    '[{"input": "1 2\\n", "output": "3\\n"}]; a case may add "args" and "exit_code".'
)


class IoCase(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    name: str = ""
    args: list[str] = []
    input: str = ""
    output: str
    exit_code: int = 0


Launch = Callable[[IoCase], tuple[Outcome, Finding | None]]
"""Runs the program on a case. Gives the outcome, and the crash if there was one."""


def holds_cases(test: Test) -> bool:
    return test.name.lower().endswith(".json") or test.text.lstrip("\ufeff \t\r\n").startswith("[")


def run_cases(test: Test, launch: Launch) -> Trial:
    try:
        cases = TypeAdapter(list[IoCase]).validate_python(json.loads(test.text.removeprefix("\ufeff")))
    except json.JSONDecodeError as error:
        return _broken(test, f"not JSON: {error.msg}", error.lineno)
    except ValidationError as error:
        first = error.errors()[0]
        where = ", ".join(f"case {part + 1}" if isinstance(part, int) else part for part in first["loc"][:2])
        return _broken(test, f"{where or 'the cases'}: {first['msg']}")
    trial = Trial()
    for number, case in enumerate(cases, 1):
        name = case.name or f"case {number}"
        outcome, fault = launch(case)
        if fault is None and (wrong := _mismatch(case, outcome)):
            fault = Finding(rule="test-failed", message=wrong, file=test.name)
        checked = bool(case.output.strip() or case.exit_code)  # a program that does nothing prints nothing
        trial.cases.append(Case(name, "failed" if fault else "passed", checked))
        if fault:
            fault.message = f"{name}, with input {clip(case.input, 200)!r}: {fault.message}"
            trial.findings.append(fault)
            if fault.rule == "timeout":
                break
    return trial


def _mismatch(case: IoCase, outcome: Outcome) -> str | None:
    """Spaces at the end of a line, and empty lines at the end, do not count."""
    if outcome.returncode != case.exit_code:
        return (
            f"exit code {outcome.returncode}, expected {case.exit_code}. {clip(outcome.errors, 200)}".strip()
        )
    got, wanted = (
        [line.rstrip() for line in text.rstrip().splitlines()] for text in (outcome.output, case.output)
    )
    for number, pair in enumerate(zip_longest(got, wanted), 1):
        if pair[0] != pair[1]:
            actual, expected = ("nothing" if line is None else repr(clip(line, 150)) for line in pair)
            return f"output line {number} is {actual}, expected {expected}"
    return None


def _broken(test: Test, message: str, line: int | None = None) -> Trial:
    return Trial(
        findings=[Finding(rule="bad-cases", blame="test", message=message, file=test.name, line=line)]
    )
