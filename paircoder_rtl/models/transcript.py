"""Every request and reply of a run, one JSON object a line. It makes a run resumable and replayable."""

import threading
import time
from collections import defaultdict, deque
from collections.abc import Sequence
from pathlib import Path

from paircoder_rtl.models import journal
from paircoder_rtl.models.seat import Message, Model, Reply, Request
from paircoder_rtl.verdict import Versioned


class Exchange(Versioned):
    seat: str
    purpose: str = ""
    messages: list[Message] = []
    reply: Reply


def read_transcript(path: Path) -> list[Exchange]:
    return journal.read(path, Exchange, "transcript")


class Transcript:
    """Asks models on behalf of a run, and never pays for a reply twice.

    A resumed run asks its questions again from the start. Those that the file already answers, going by
    seat and purpose, are answered from it.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._appending = threading.Lock()
        self.exchanges = read_transcript(path) if path.exists() else []
        self._unclaimed: dict[tuple[str, str], deque[Reply]] = defaultdict(deque)
        for exchange in self.exchanges:
            self._unclaimed[exchange.seat, exchange.purpose].append(exchange.reply)

    def has_reply(self, seat: str, purpose: str = "") -> bool:
        """Whether `ask` would answer from the file."""
        return bool(self._unclaimed[seat, purpose])

    def ask(
        self,
        model: Model,
        seat: str,
        messages: Sequence[Message],
        purpose: str = "",
        *,
        max_tokens: int | None = None,
        seconds: float | None = None,
    ) -> Reply:
        if self.has_reply(seat, purpose):
            return self._unclaimed[seat, purpose].popleft()
        turn = 1 + sum(exchange.seat == seat for exchange in self.exchanges)
        start = time.monotonic()
        reply = model.complete(Request(seat, messages, purpose, turn, max_tokens, seconds))
        reply = reply.model_copy(update={"seconds": reply.seconds or round(time.monotonic() - start, 3)})
        exchange = Exchange(seat=seat, purpose=purpose, messages=list(map(_shareable, messages)), reply=reply)
        with self._appending:
            journal.append(self.path, exchange)
            self.exchanges.append(exchange)
        return reply


def _shareable(message: Message) -> Message:
    """Transcripts are passed on, so they name a picture without the folders above it."""
    return message.model_copy(update={"images": tuple(Path(image.name) for image in message.images)})
