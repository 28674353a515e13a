"""Survivors as a person or the test's author reads them. They show inputs and never an output's value."""

import itertools
from collections.abc import Sequence

from paircoder_rtl.design.values import describe as describe_parameters
from paircoder_rtl.formal.counterexample import Counterexample
from paircoder_rtl.oracle.differences import shown
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.oracle.mutation.describe import describe
from paircoder_rtl.oracle.mutation.mutants import Mutant
from paircoder_rtl.oracle.mutation.original import Original
from paircoder_rtl.verdict import Record, clip

_LISTED = 8
_LONGEST_SEQUENCE = 240


class Survivor(Record):
    file: str
    line: int
    source: str
    change: str
    parameters: str = ""
    exposed_by: list[dict[str, str]] | None = None
    """The inputs at each step. A lone clock is left out: it ticks after each step that says nothing else."""
    output: str | None = None
    reaches: list[str] = []
    """The outputs that depend on the changed logic, whether or not inputs were found that show it."""


class Survivors(Record):
    survivors: list[Survivor] = []


def survivor(job: Job, original: Original, mutant: Mutant, found: Counterexample | None) -> Survivor:
    span = mutant.site.span
    return Survivor(
        file=job.sources.origin(span.file),
        line=span.line,
        source=clip(job.sources.line(span.file, span.line).strip(), 160),
        change=describe(mutant, original.sites, job.sources.line),
        parameters=describe_parameters(original.parameters),
        exposed_by=_inputs(found) if found else None,
        output=found.output if found else None,
        reaches=original.sites.outputs_reached(mutant.site),
    )


def evidence(survivors: Sequence[Survivor]) -> str:
    """One for each line, first those that are known to be killable."""
    lines: dict[tuple[str, int], Survivor] = {}
    for each in sorted(survivors, key=lambda each: each.exposed_by is None):
        lines.setdefault((each.file, each.line), each)
    listed = list(lines.values())[:_LISTED]
    text = ["Changes to the design that no check noticed:"] if listed else []
    for each in listed:
        text.append(f"- {each.file}:{each.line} `{clip(each.source, 80)}`: {each.change}")
        if each.exposed_by is not None:
            at = f" at {each.parameters}" if each.parameters else ""
            text.append(f"  shows on `{each.output}`{at} after: {_sequence(each.exposed_by)}")
        elif each.reaches:
            text.append(f"  can reach {clip(', '.join(f'`{port}`' for port in each.reaches), 160)}")
    if len(survivors) > len(listed):
        text.append(f"and {len(survivors) - len(listed)} more")
    return "\n".join(text)


def seen_at_the_ports(survivors: Sequence[Survivor]) -> str:
    """For an author who may see no line of the design."""
    lines = [
        f"- one shows on `{each.output}`{each.parameters and f' at {each.parameters}'} after: "
        + _sequence(each.exposed_by)
        for each in survivors
        if each.exposed_by is not None
    ]
    lines += [
        f"- one can reach {clip(', '.join(f'`{port}`' for port in each.reaches), 160)}"
        for each in survivors
        if each.exposed_by is None and each.reaches
    ]
    listed = list(dict.fromkeys(lines))[:_LISTED]
    return "\n".join(["Changes to the design that no check noticed:", *listed]) if listed else ""


def _inputs(found: Counterexample) -> list[dict[str, str]]:
    clocks = {name for name, _ in found.edges}
    steady = len(found.edges) == 1 and all(step.inputs[name] for step in found.steps[:-1] for name in clocks)
    hidden = clocks if steady else ()
    return [
        {name: shown(value) for name, value in step.inputs.items() if name[0] != "$" and name not in hidden}
        for step in found.steps
    ]


def _sequence(steps: Sequence[dict[str, str]]) -> str:
    """Such as `rst=1 en=0; rst=0 en=1 (x11); en=0`: each step gives only what changes."""
    parts: list[str] = []
    before: dict[str, str] = {}
    for step, same in itertools.groupby(steps):
        count = len(list(same))
        changes = " ".join(f"{name}={value}" for name, value in step.items() if before.get(name) != value)
        parts.append((changes or "a clock cycle") + (f" (x{count})" if count > 1 else ""))
        before = step
    return clip("; ".join(parts), _LONGEST_SEQUENCE)
