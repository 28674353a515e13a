"""The words in which a bus's rules are written. Expressions are SystemVerilog over its signals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Side = Literal["master", "slave"]

MOST_OPEN = 255
"""The other side leaves no more requests than this unanswered, so that they can be counted."""
MOST_HANDED_ON = 3
"""The same for a bridge's slave. A solver cannot tie two long counts together."""


@dataclass(frozen=True)
class Must:
    """Proved where the design is the side that keeps it, and assumed where it is the other."""

    label: str
    side: Side
    signal: str
    text: str
    holds: str
    """Empty if it is only ever assumed."""
    assumed: str | None = None
    """What is assumed, where that is more. Empty if nothing is."""
    warns: bool = False


@dataclass(frozen=True)
class Offer:
    """A valid that is low in reset, and that must be able to rise before any of its readies has."""

    side: Side
    valid: str
    readies: Sequence[str] = ()


@dataclass(frozen=True)
class Count:
    """Of requests that are taken and not yet answered. An answer to none is left to its own rule."""

    most: int
    up: str
    down: str
    clear: str = "1'b0"

    def register(self, name: str) -> str:
        return f"""
            reg [{self.most.bit_length() - 1}:0] {name} = 0;
            always @(posedge clk)
                if (rst || {self.clear}) {name} <= 0;
                else if ({self.up} && !{self.down}) {name} <= {name} + 1;
                else if ({self.down} && !{self.up} && {name} != 0) {name} <= {name} - 1;"""


@dataclass(frozen=True)
class Protocol:
    logic: str
    """What the rules remember."""
    rules: Sequence[Must]
    offers: Sequence[Offer]
    owed: str = ""
    """The slave has a request to take or to answer, and its master is ready and starts nothing new."""
    moves: str = "0"
    """The slave takes or answers one."""
    answer: str = ""
    """The signal that a slave which hangs never raises."""
    # The rest is for the checkers of the design's other buses, so it uses no register.
    active: str = "0"
    """The master asks for something."""
    willing: str = "1"
    """The other side takes all that the design has for it."""
    debts: Sequence[Sequence[Count]] = ()
    """The slave owes an answer while none of the counts of some group is 0."""
    answering: str = "0"


def channel(
    name: str, side: Side, valid: str, ready: str, payload: Sequence[str], strobes: Sequence[str] = ()
) -> list[Must]:
    """The handshake of AMBA AXI, A3.2.1. Bytes of the first payload that a strobe leaves out may change."""
    waits = f"{valid} && !{ready}"
    rules = [
        Must(
            f"{name}valid_holds",
            side,
            valid,
            f"{{{valid}}} must stay high until {{{ready}}} takes the transfer",
            f"{waits} |=> {valid}",
        )
    ]
    for signal in payload:
        kept = f"{signal}_kept" if strobes and signal == payload[0] else signal
        rules.append(
            Must(
                f"{signal}_stable",
                side,
                signal,
                f"{{{signal}}} must not change while {{{valid}}} waits for {{{ready}}}",
                f"{waits} |=> !{valid} || $stable({kept})",
                f"{waits} |=> $stable({signal})",
            )
        )
    return rules


def kept_bytes(data: str, width: int, strobes: Sequence[str]) -> str:
    """The wire that `channel` compares."""
    if not strobes:
        return ""
    masks = (
        f"{{8{{{' & '.join(f'{each}[{n}]' for each in strobes)}}}}}" for n in reversed(range(width // 8))
    )
    return f"wire [{width - 1}:0] {data}_kept = {data} & {{{', '.join(masks)}}};"
