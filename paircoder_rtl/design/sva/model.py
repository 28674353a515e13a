"""What the probe is asked, and what it answers."""

from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["assert", "assume", "cover"]
Operator = Literal["boolean", "delay", "repeat", "or", "throughout", "implies", "and", "not"]

SAMPLES = "paircoder_samples_"
"""With a statement's number, the register that takes in all that a concurrent assertion reads."""
ROLE = "paircoder_role"
"""An attribute of the undriven wires that the prover drives: anyconst, anyseq, gclk or initstate."""
COUNT_BITS = 32


@dataclass(frozen=True)
class Term:
    """A sequence or a property. Its numbers are positions in the register of samples, so that a count
    may differ from one instance to the next."""

    operator: Operator
    parts: tuple["Term", ...] = ()
    at: int = 0
    """A boolean, or the lowest count of a delay or a repeat."""
    high: int | None = None
    """None: without end."""


@dataclass
class Statement:
    kind: Kind
    label: str
    file: str
    line: int
    term: Term | None = None
    """None for an immediate assertion, which stays a statement. Bit 0 of the samples is `disable iff`."""
    unsupported: str = ""
    """The reason, where it was left out."""
    lowered_line: int = 0
    instances: int = 0
    is_conditional: bool = False
    """Parameters may switch it off, inside a procedural block or a function."""


@dataclass
class Request:
    files: list[str]
    every_file: list[str]
    """With those that are included."""
    library: str
    top: str
    parameters: list[str]
    systemverilog: bool
    own: bool
    """False leaves the design as synthesis reads it."""
    checker_files: list[str]
    checker_instances: str
    closed: list[str]
    """Modules that the prover does not look into."""
    binders: list[str]
    """Modules that hold nothing but `bind`, which counts though nothing instantiates them."""


@dataclass
class Lowered:
    text: str = ""
    """The whole design, with no macro left."""
    places: list[tuple[str, int]] = field(default_factory=list)
    """Where each line of the text came from."""
    statements: list[Statement] = field(default_factory=list)
    errors: list[tuple[str, str, int]] = field(default_factory=list)
    """A message, a staged file and a line."""
    has_bind: bool = False
    prefers_slang: bool = False
    reads_hidden_code: bool = False
    """Some assertion is hidden from synthesis, so all such code was read."""
