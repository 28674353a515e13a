"""The models of a benchmark run: shared by all problems up to a limit, and all starting from one draft."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.models.manual import ManualModel
from paircoder_rtl.models.opening import open_model
from paircoder_rtl.models.replay import ReplayModel
from paircoder_rtl.models.seat import ContextOverflowError, Model, Notify, Reply, Request
from paircoder_rtl.models.transcript import Exchange, recording_of

RUNS = "runs"
FAILURES_IN_A_ROW = 5

ModelForRun = Callable[[Path], Model]
"""Given a run's place, PROBLEM/METHOD."""


@contextmanager
def open_seat(
    spec: str, api_base: str | None, turns: threading.Semaphore, notify: Notify
) -> Iterator[ModelForRun]:
    kind, _, argument = spec.partition(":")
    folder = Path(argument).expanduser()
    if kind.lower() == "manual" and argument:
        yield lambda place: ManualModel(folder / place, notify)
    elif kind.lower() == "replay" and (folder / RUNS).is_dir():
        yield lambda place: ReplayModel(folder / RUNS / place)
    else:
        with open_model(spec, api_base=api_base, notify=notify) as model:
            shared = SharedModel(model, turns)
            yield lambda place: shared


class SharedModel:
    """Takes turns, and gives up on a provider that fails everyone rather than let each problem find out."""

    def __init__(self, model: Model, turns: threading.Semaphore) -> None:
        self.name, self.vision = model.name, model.vision
        self._model, self._turns, self.recording = model, turns, recording_of(model)
        self._failures: list[str] = []

    def complete(self, request: Request) -> Reply:
        with self._turns:
            if len(self._failures) >= FAILURES_IN_A_ROW:
                raise UnavailableError(self._failures[-1])
            start = time.monotonic()
            try:
                reply = self._model.complete(request)
            except UnavailableError as error:
                if not isinstance(error, ContextOverflowError):
                    self._failures.append(str(error))
                raise
            self._failures = []
            return reply.model_copy(update={"seconds": round(time.monotonic() - start, 3)})


class FromDraft:
    """Answers the requests for the first draft as they were answered in the one-call run."""

    def __init__(self, model: Model, drafting: Sequence[Exchange]) -> None:
        self.name, self.vision = model.name, model.vision
        self._model, self._drafting, self.recording = model, drafting, recording_of(model)

    def complete(self, request: Request) -> Reply:
        if request.turn <= len(self._drafting):
            exchange = self._drafting[request.turn - 1]
            if (exchange.seat, exchange.purpose) == (request.seat, request.purpose):
                return exchange.reply
        return self._model.complete(request)
