"""Defaults such as `WIDTH = 0`, which every user is meant to override: no fault is judged at them alone."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from paircoder_rtl.design.elaborate import Elaboration, elaborate
from paircoder_rtl.design.model import Parameters
from paircoder_rtl.design.values import describe
from paircoder_rtl.oracle.job import Job, same_value
from paircoder_rtl.verdict import StageResult, status_of

_TRIALS = (8, 32)
# pyslang's codes for a size or a count that cannot be, and for a design's own check of its parameters.
_NO_SUCH_SIZE = (
    *("ValueMustBePositive", "ValueMustNotBeUnknown", "ReplicationZeroOutsideConcat", "SelectEndianMismatch"),
    *("InvalidDimensionRange", "ErrorTask", "FatalTask", "StaticAssert"),
)


def excusing_placeholders(run: Callable[[Job], StageResult]) -> Callable[[Job], StageResult]:
    """A stage whose errors stand only if they are still there when the placeholders have real values."""

    def judged(job: Job) -> StageResult:
        result = run(job)
        faults = [error for error in result.errors if error.blame == "artifact" or error.rule == "unreadable"]
        if not faults or not (names := job.once("placeholders", lambda: _placeholders(job))):
            return result
        standing = {(fault.rule, fault.file, fault.line) for fault in faults}
        for value in _TRIALS:
            trial: Parameters = dict.fromkeys(names, value)
            other = run(job.once(("placeholders", value), lambda: _job_at(job, trial)))  # noqa: B023
            if other.status not in ("pass", "fail"):
                continue
            standing &= {(error.rule, error.file, error.line) for error in other.errors}
            if not standing:
                break
        excused = [fault for fault in faults if (fault.rule, fault.file, fault.line) not in standing]
        result.findings = [finding for finding in result.findings if finding not in excused]
        if not standing:
            defaults = describe({name: job.elaboration.parameters[name] for name in names})
            fault = excused[0].message.splitlines()[0].rstrip(".")
            message = (
                f"the default {defaults} is no usable value, and this happens there but not at "
                f"{describe(trial)}: {fault}. Give the real value with --param {names[0]}=N, or "
                "`parameters` in paircoder.toml."
            )
            result.findings.append(job.finding("placeholder-parameter", message, None, blame="tool"))
            result.status, result.evidence = status_of(result.findings), ""
            result.summary = f"{defaults} is a placeholder"
        return result

    return judged


def _placeholders(job: Job) -> list[str]:
    """The defaults of 0 or less at which a width or a size makes no sense. A switch that is off is none."""
    defaults = {} if job.checks.generated else job.elaboration.parameters
    names = [
        name
        for name, value in defaults.items()
        if name not in job.parameters and (same_value(value, 0) or (isinstance(value, int) and value < 0))
    ]

    def nonsense_at(names: list[str]) -> int:
        values = job.parameters | dict.fromkeys(names, _TRIALS[0])
        return _nonsense(elaborate(job.sources, job.top, values, library=job.black_boxes))

    if not names or not _nonsense(job.elaboration):
        return []
    least = nonsense_at(names)
    for name in list(names):
        others = [other for other in names if other != name]
        if (left := nonsense_at(others) if others else _nonsense(job.elaboration)) <= least:
            names, least = others, left
    return names


def _nonsense(found: Elaboration) -> int:
    sizes = sum(error.code in _NO_SUCH_SIZE for error in found.errors)
    return sizes + len(found.empty_ranges) + len(found.unknown_modules)


def _job_at(job: Job, values: Parameters) -> Job:
    tests = [
        replace(test, parameter_sets=[values | own for own in test.parameter_sets]) for test in job.tests
    ]
    design = replace(job.design, top=job.top, parameters=job.parameters | values)
    return Job(design, job.checks, job.sources, tests, Path(tempfile.mkdtemp(dir=job.work)))
