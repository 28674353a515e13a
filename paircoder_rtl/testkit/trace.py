"""What a simulation leaves behind, written inside the simulator and read outside it."""

import contextlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, TypedDict

CASES = "_cases.jsonl"
READS = "_reads.tsv"
STACKS = "_stacks.txt"
WATCHED = "PAIRCODER_WATCHED"
"""Set in the environment, it makes the hook write the stacks to STACKS while no bytecode runs."""
LOOK_SECONDS = 2.0
CORRUPT = "PAIRCODER_CORRUPT"
"""Set to `buses` or `all`, it makes the hook invert what the test reads from those outputs."""


class Spot(NamedTuple):
    """A statement of the test."""

    file: str
    line: int
    column: int


class Hidden(NamedTuple):
    """A sign of failure that did not fail the test."""

    kind: Literal["caught", "logged", "unawaited", "skipped", "wrapped"]
    """`skipped` is another exception that left a `try`; `wrapped`, an asserted tuple of results."""
    text: str
    file: str | None = None
    line: int | None = None


class Read(NamedTuple):
    time: int
    name: str
    """The path below the simulated top, such as `q` or `core.state`."""
    value: str
    """Bits, the most significant first, in 0, 1, x and z."""


class Evidence(TypedDict, total=False):
    """What a failed comparison says of itself. It comes from a test, so a reader checks each type."""

    signal: str
    time: int
    clock: str | None
    expected: int | str
    actual: int | str
    samples: list[tuple[int, str, str]]
    unchecked: bool
    """An X or a time-out, where no check of the test's failed."""


@dataclass
class Case:
    """One cocotb test. Times are in simulator steps, which are the units of the waveform."""

    name: str
    outcome: Literal["passed", "failed", "crashed", "skipped"]
    """`failed` is about what the design did; `crashed` is an error in the test, or its end unannounced."""
    start: int = 0
    end: int = 0
    error: str = ""
    """The exception's type."""
    message: str = ""
    file: str | None = None
    line: int | None = None
    statement: str = ""
    missing: str | None = None
    """The signal that the test asked for and the design lacks."""
    settled: bool = False
    """Whether it ended in the read-only phase, so that it saw the values after an edge."""
    reads: list[Read] = field(default_factory=list)
    """The last few, oldest first."""
    evidence: Evidence = field(default_factory=Evidence)
    rule: str = ""
    """Where a judge has already named what is wrong with the test."""


@dataclass
class Trace:
    cases: list[Case] = field(default_factory=list)
    complete: bool = False
    """Whether cocotb came to its end."""
    read: list[str] = field(default_factory=list)
    """Every signal that the test read or waited on."""
    written: list[str] = field(default_factory=list)
    load_error: Case | None = None
    ran: set[Spot] = field(default_factory=set)
    hidden: list[Hidden] = field(default_factory=list)


def load(path: Path) -> Trace:
    """The record so far; a killed simulation may have left half a line."""
    trace = Trace()
    with contextlib.suppress(OSError, ValueError, TypeError, KeyError), path.open(encoding="utf-8") as lines:
        for line in lines:
            entry = json.loads(line)
            if "case" in entry:
                case = Case(**entry["case"])
                case.reads = [Read(*read) for read in case.reads]
                trace.cases.append(case)
            elif "load_error" in entry:
                trace.load_error = Case(**entry["load_error"])
            else:
                trace.complete, trace.read, trace.written = True, entry["read"], entry["written"]
                trace.ran = {Spot(*spot) for spot in entry["ran"]}
                trace.hidden = [Hidden(*each) for each in entry["hidden"]]
    return trace


def reads(path: Path) -> Iterator[tuple[Read, bool]]:
    """Every read of a signal by the test, in order, and whether it was made in the read-only phase."""
    with path.open(encoding="utf-8", errors="replace") as lines:
        for line in lines:
            if line.endswith("\n") and len(fields := line[:-1].split("\t")) == 4 and fields[0].isdigit():
                yield Read(int(fields[0]), fields[1], fields[2]), fields[3] == "1"
