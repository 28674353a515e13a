"""What the loop asks of a model, and what it gets back."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.verdict import Record

CHARACTERS_PER_TOKEN = 4
TOKENS_PER_IMAGE = 1000

Notify = Callable[[str], None]
"""Shows the user one line, such as the file that a manual seat waits for."""
Confirm = Callable[[str], bool]
"""Asks the user a question with a yes or no answer."""

# Only at the start of a reply: further in, the same words may be part of the artifact.
_REASONING = re.compile(r"\s*<(think|thinking|reasoning)>.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
# Some chat templates put the opening tag in the prompt, so the reply has only the closing one.
_END_OF_REASONING = re.compile(r"^</think>[ \t]*$", re.MULTILINE)


class Message(Record):
    role: Literal["system", "user", "assistant"]
    text: str
    images: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Request:
    seat: str
    """The context that this request belongs to. It also names the folder of a manual seat."""
    messages: Sequence[Message]
    purpose: str = ""
    """The step of the run, such as `draft` or `review-2`."""
    turn: int = 1
    """How many requests this seat has had, this one included."""
    max_tokens: int | None = None
    seconds: float | None = None
    """How long the reply may take, retries included."""
    effort: str | None = None
    temperature: float | None = None
    repeated: str = ""
    """The start of the user's message that later requests repeat, for the provider's cache."""
    on_lost: "Callable[[Reply], None]" = field(default=lambda reply: None, compare=False)
    """Told of each try that was paid for and brought no usable reply. It may raise, to forbid another."""


class Reply(Record):
    text: str
    """The answer without the model's reasoning. It may be empty."""
    model: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    """The share of the input that the provider read from its cache."""
    estimated: bool = False
    """The seat reported no counts, so they come from the length of the text."""
    cost: float | None = None
    """US dollars, or None where the model has no known price."""
    cut_off: bool = False
    seconds: float = 0.0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


class ContextOverflowError(UnavailableError):
    """The request is longer than the model's context. A shorter one may succeed."""


class Model(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def vision(self) -> bool: ...

    def complete(self, request: Request) -> Reply:
        """Raises UnavailableError once retries are used up. May be called from several threads."""


def without_reasoning(text: str) -> str:
    if found := _REASONING.match(text) or _END_OF_REASONING.search(text):
        return text[found.end() :].lstrip()
    return text


def estimate_tokens(messages: Sequence[Message]) -> int:
    return sum(_tokens_in(message.text) + TOKENS_PER_IMAGE * len(message.images) for message in messages)


def estimated_reply(request: Request, text: str, model: str) -> Reply:
    """The reply of a seat that reports no usage."""
    return Reply(
        text=without_reasoning(text),
        model=model,
        input_tokens=estimate_tokens(request.messages),
        output_tokens=_tokens_in(text),
        estimated=True,
    )


def _tokens_in(text: str) -> int:
    return -(-len(text) // CHARACTERS_PER_TOKEN)
