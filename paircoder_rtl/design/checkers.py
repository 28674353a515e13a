"""A module of assertions and assumptions that is attached to a design's top from outside."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from paircoder_rtl.design.testbench import StagedTest


@dataclass(frozen=True)
class Rule:
    """How to report the property of one label."""

    text: str = ""
    """What it demands, in words."""
    finding: str = "assertion-failed"
    port: str = ""
    """The port of the top that breaks it."""
    warns: bool = False
    """A failure is only a warning, and no other outcome counts against the design."""
    eventually: bool = False
    """The assertion may be false for any time, but not for ever. It needs all three covers."""
    unless: str = ""
    """The label of a cover. The rule holds if some trace reaches it."""
    before: str = ""
    """Of another. With it, `unless` must be reached first, and from where the assertion has failed."""
    only_after: str = ""
    """Of a cover that every failure passes through, and that is quicker to rule out."""

    @property
    def covers(self) -> list[str]:
        return list(filter(None, (self.unless, self.before, self.only_after)))


@dataclass(frozen=True)
class Checker:
    name: str
    source: str
    """One SystemVerilog module, which has only inputs."""
    connections: Mapping[str, str]
    """For each of its ports, a Verilog expression in the top's scope."""
    parameters: Mapping[str, int] = field(default_factory=dict)
    rules: Mapping[str, Rule] = field(default_factory=dict)
    """By label."""
    test: StagedTest | None = None
    """The one that states it, and answers for it."""
    resets: Mapping[str, int] = field(default_factory=dict)
    """The design's reset ports and their active levels. The checker's own registers would sway a guess."""
    is_guess: bool = False
    """Its assumptions may not be what the design expects, so they bind none of its own assertions."""
