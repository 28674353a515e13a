"""Every request and reply of a run, one JSON object a line. It makes a run resumable and replayable."""

import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from pydantic import Field

from paircoder_rtl.models import journal
from paircoder_rtl.models.seat import Message, Model, Reply, Request
from paircoder_rtl.verdict import Record

Version = Literal[1, 2]
"""Of the loop that asked. A run keeps to its transcript's, or the replies would answer other requests."""
NEWEST: Version = 2

LOST = "lost"
"""In place of the seat, for a try that was paid for and brought no usable reply."""


class Exchange(Record):
    schema_version: Version = Field(default=NEWEST, alias="schema")
    seat: str
    purpose: str = ""
    messages: list[Message] = []
    reply: Reply


def read_transcript(path: Path) -> list[Exchange]:
    return [exchange for exchange in _lines(path) if exchange.seat != LOST]


def _lines(path: Path) -> list[Exchange]:
    return journal.read(path, Exchange, "transcript", NEWEST)


def recording_of(model: Model) -> Sequence[Exchange]:
    """What a model that replays is bound to. Empty for any other."""
    return getattr(model, "recording", ())


class Transcript:
    """Asks models on behalf of a run, and never pays for a reply twice.

    A resumed run asks its questions again from the start. Those that the file already answers, going by
    seat and purpose, are answered from it.
    """

    def __init__(self, path: Path, replayed: Sequence[Exchange] = ()) -> None:
        self.path = path
        self._appending = threading.Lock()
        saved = _lines(path) if path.exists() else []
        self.exchanges = [exchange for exchange in saved if exchange.seat != LOST]
        self.lost = [exchange.reply for exchange in saved if exchange.seat == LOST]
        """Before this start of the run."""
        self._past = [*self.exchanges, *replayed]
        # Replies that name no step were written by hand, and follow the path of no version.
        self.version = min((each.schema_version for each in self._past if each.purpose), default=NEWEST)
        self._unclaimed: dict[tuple[str, str], deque[Reply]] = defaultdict(deque)
        for exchange in self.exchanges:
            self._unclaimed[exchange.seat, exchange.purpose].append(exchange.reply)

    def has_room_for(self, purpose: str) -> bool:
        """Whether a step that comes before all others can be taken: not in a run that began without it."""
        return not self._past or any(each.purpose == purpose for each in self._past)

    def has_reply(self, seat: str, purpose: str = "") -> bool:
        """Whether `ask` would answer from the file."""
        return bool(self._unclaimed[seat, purpose])

    @property
    def is_catching_up(self) -> bool:
        """Whether the file holds replies that this start has not come to yet."""
        return any(self._unclaimed.values())

    def ask(
        self,
        model: Model,
        seat: str,
        messages: Sequence[Message],
        purpose: str = "",
        *,
        max_tokens: int | None = None,
        seconds: float | None = None,
        repeated: str = "",
        on_lost: Callable[[Reply], None] = lambda reply: None,
    ) -> Reply:
        def lost(reply: Reply) -> None:
            line = Exchange(seat=LOST, purpose=f"{seat} {purpose}", reply=reply)
            line.schema_version = self.version
            with self._appending:
                journal.append(self.path, line)
            on_lost(reply)

        if self.has_reply(seat, purpose):
            return self._unclaimed[seat, purpose].popleft()
        turn = 1 + sum(exchange.seat == seat for exchange in self.exchanges)
        start = time.monotonic()
        reply = model.complete(
            Request(seat, messages, purpose, turn, max_tokens, seconds, repeated=repeated, on_lost=lost)
        )
        reply = reply.model_copy(update={"seconds": reply.seconds or round(time.monotonic() - start, 3)})
        exchange = Exchange(seat=seat, purpose=purpose, messages=list(map(_shareable, messages)), reply=reply)
        exchange.schema_version = self.version
        with self._appending:
            journal.append(self.path, exchange)
            self.exchanges.append(exchange)
        return reply


def _shareable(message: Message) -> Message:
    """Transcripts are passed on, so they name a picture without the folders above it."""
    return message.model_copy(update={"images": tuple(Path(image.name) for image in message.images)})
