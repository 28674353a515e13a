"""A bench's reports, decisions and comparisons. Each has a number, which a run of the tagged bench prints."""

from dataclasses import dataclass, field
from typing import Literal

PROBE, FORCED, MODE = "paircoder_probe", "paircoder_forced", "paircoder_mode"
RIGHT, WRONG, STRICT = 1, 2, 3
"""What a forced comparison gives: a match, a mismatch, or a mismatch in place of X."""
LONG = 1 << 14
"""A run is long once a probe has gone one way so many times."""
Expects = Literal["value", "constant", "tally"]


@dataclass
class Report:
    """A print or an end of the simulation. `start` and `end` are those of a process."""

    kind: Literal["print", "alarm", "stop", "finish", "start", "end"]
    file: str
    line: int
    texts: list[str] = field(default_factory=list)
    """Its string literals."""
    outputs: list[str] = field(default_factory=list)
    """Those that decide whether it runs or what it prints. None does for a title."""
    decisions: list[int] = field(default_factory=list)
    """All through which they do so."""
    branch: tuple[int, bool] | None = None
    """The decision right above it, if an output steers that one, and the side that it is on."""
    steered: bool = False
    """Whether an output decides that it runs, other than by picking a name from a list."""
    conditional: bool = False
    shows_output: bool = False
    shows_tally: bool = False
    shown: list[str] = field(default_factory=list)
    """The variables that it prints."""
    flags: list[tuple[str, bool]] = field(default_factory=list)
    """The outputs that make it run by their level alone, where that does no more than report."""
    polls: bool = False
    last: bool = False
    """The simulation ends right after it."""
    processes: list[int] = field(default_factory=list)


@dataclass
class Side:
    texts: list[str] = field(default_factory=list)
    speaks: bool = False
    alarms: bool = False
    counts: list[str] = field(default_factory=list)
    """The counters and flags that it changes."""


@dataclass
class Decision:
    """An `if`, `?:` or assertion that an output steers."""

    file: str
    line: int
    outputs: list[str]
    sides: tuple[Side, Side]
    """The false one, then the true one."""
    on_data: bool = False
    """It looks at a value from the design, not at a tally."""
    is_guard: bool = False
    """It chooses what to drive or to check next, and judges nothing itself."""
    is_bare: bool = False
    """Its condition holds nothing but what outputs steer."""
    is_positive_flag: bool = False
    is_rule: bool = False
    """It bounds an output or relates two, as `level > 4` and `full && empty` do."""
    flags: list[tuple[str, bool]] = field(default_factory=list)
    """The levels of bare outputs that make it true."""
    is_nested: bool = False
    """An output steers whether it is reached."""
    comparisons: list[int] = field(default_factory=list)
    processes: list[int] = field(default_factory=list)


@dataclass
class Comparison:
    """Of something from the design with what the bench expects. It can be forced either way."""

    file: str
    line: int
    outputs: list[str]
    expects: Expects
    """A value that the bench computed is surely an expectation. A constant may only name a state."""
    asks_mismatch: bool = False
    mismatch: Side = field(default_factory=Side)
    match: Side = field(default_factory=Side)
    polls: bool = False
    """It runs again and again of its own accord, as on each clock edge."""
    level: bool | None = None
    """Whether the constant is other than zero."""
    beside: list[int] = field(default_factory=list)
    """Comparisons with a computed value that run whenever this does, with no time between."""
    counted: bool = True
    """False in combinational code, where a count would feed back into the logic."""


@dataclass
class Process:
    """An `initial` block or a branch of a `fork`. An `always` block has no end to reach."""

    checks: bool = False
    compares: bool = False
    waits: bool = False
    """For the design."""
    is_branch: bool = False
    texts: list[str] = field(default_factory=list)


@dataclass
class BenchMap:
    reports: dict[int, Report] = field(default_factory=dict)
    decisions: dict[int, Decision] = field(default_factory=dict)
    comparisons: dict[int, Comparison] = field(default_factory=dict)
    processes: dict[int, Process] = field(default_factory=dict)
    handshakes: list[tuple[str, bool]] = field(default_factory=list)
    """Levels of outputs on which the bench goes on to drive or to check."""
    has_property: bool = False
    """A concurrent assertion watches an output."""
    edits: dict[str, list[tuple[int, int, str]]] = field(default_factory=dict)
    """For each staged file, the bytes to replace so that it is tagged. Every line stays where it was."""
