"""Limits on tokens, money and time."""

import time

from paircoder_rtl.models.seat import Reply
from paircoder_rtl.pair.record import RunRecord
from paircoder_rtl.pair.settings import Settings

# With less room than this, a reply would be paid for and cut off before it said anything.
_SHORTEST_REPLY = 100


class BudgetSpentError(Exception):
    """The run ends here with its best candidate. The message names the limit."""


class Budget:
    """Tokens and money count over the whole run, resumed or not. Time counts from this start."""

    def __init__(self, settings: Settings, record: RunRecord) -> None:
        self._settings = settings
        self.record = record
        self._started = time.monotonic()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    @property
    def seconds_left(self) -> float | None:
        limit = self._settings.max_seconds
        return None if limit is None else limit - self.elapsed

    def tokens_left(self, request_tokens: int) -> int | None:
        limit = self._settings.max_tokens
        return None if limit is None else limit - self.record.tokens - request_tokens

    def require(self, request_tokens: int) -> None:
        """Raises unless a request of this size may still be sent."""
        settings = self._settings
        tokens = self.tokens_left(request_tokens)
        if tokens is not None and tokens < _SHORTEST_REPLY:
            raise BudgetSpentError(f"the limit of {settings.max_tokens} tokens was reached")
        if settings.max_cost is not None and (self.record.cost or 0) >= settings.max_cost:
            raise BudgetSpentError(f"the limit of ${settings.max_cost:g} was reached")
        self.require_time()

    def require_time(self) -> None:
        if (left := self.seconds_left) is not None and left <= 0:
            raise BudgetSpentError(f"the limit of {self._settings.max_seconds:g} seconds was reached")

    def charge(self, reply: Reply) -> None:
        record = self.record
        record.calls += 1
        record.tokens += reply.tokens
        record.input_tokens += reply.input_tokens
        record.output_tokens += reply.output_tokens
        if reply.cost is not None:
            record.cost = round((record.cost or 0) + reply.cost, 8)

    @property
    def spent(self) -> str:
        cost = self.record.cost
        return f"{self.record.tokens:,} tokens" + (f", ${cost:.4f}" if cost else "")
