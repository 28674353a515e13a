"""What a run tells whoever is watching. The loop itself prints nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

Kind = Literal["round", "asking", "replied", "review", "switch", "test", "dispute", "note"]


@dataclass(frozen=True)
class Event:
    kind: Kind
    text: str


Listener = Callable[[Event], None]
