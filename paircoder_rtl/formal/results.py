"""How each property ended. `StageResult.read(Formal)` gives these for the stage `formal`."""

from typing import Literal

from paircoder_rtl.design.sva.model import Kind
from paircoder_rtl.verdict import Record

Outcome = Literal[
    "proved", "failed", "bounded", "unknown", "unsupported", "vacuous", "reached", "unreachable", "assumed"
]


class PropertyResult(Record):
    name: str
    """Its instance and label. One with no label is named after its kind and line."""
    kind: Kind
    outcome: Outcome
    depth: int | None = None
    """The step, from 0, at which it `failed` or was `reached`; or the steps that `bounded` covers."""
    unit: Literal["cycle", "step"] = "cycle"
    reason: str = ""
    file: str | None = None
    line: int | None = None
    checker: str = ""
    """The bus, or the other checker, that it belongs to. Empty for the design's own."""
    label: str = ""


class Formal(Record):
    properties: list[PropertyResult] = []
    assumptions: list[str] = []
    """In words, what the proofs take for granted beyond each `assume`."""
