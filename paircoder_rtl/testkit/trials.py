"""What the forking simulator and the stage that starts it agree on. It needs no cocotb."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from paircoder_rtl.testkit.trace import Case

Outcome = Literal["killed", "survived", "crashed", "timed_out"]

CONTROL = "paircoder_control"
"""A second top-level module, which selects the mutant or drives the lanes."""
PLAN = "plan.json"
RESULTS = "results.jsonl"
ENGINE = "lanes.vpi"
TABLE = "lanes.bin"


class Plan(NamedTuple):
    mutants: int
    seconds: float
    outputs: Sequence[str] = ()
    end: int = 0
    """This and the next are for lanes, where no run of the unmutated netlist comes first to tell them."""
    processor_seconds: float = 0


def outcome(case: Case) -> Outcome:
    """What a test case that did not pass says of a mutant. Only its own check or time-out is a kill."""
    if case.error == "SimTimeoutError":
        return "killed"
    return "killed" if case.outcome == "failed" and not case.evidence.get("unchecked") else "crashed"


def time_limit(end: int, precision: int) -> int:
    """Simulator steps after which a mutant hangs the test, with room for the test's own time-outs."""
    return 5 * end + int(20 * 10.0 ** (-6 - precision))


def processor_limit(unmutated: float) -> float:
    """Seconds after which a mutant hangs the test without letting simulated time pass."""
    return 30 * unmutated + 2
