"""What a run tells whoever is watching. The loop itself prints nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

Kind = Literal[
    "round", "asking", "replied", "review", "switch", "test", "dispute", "note", "failed", "changed"
]


@dataclass(frozen=True)
class Event:
    kind: Kind
    text: str
    detail: str = ""
    """For someone who is watching: the evidence of a failure, or the diff of a change."""


Listener = Callable[[Event], None]
