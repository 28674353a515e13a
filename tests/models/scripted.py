"""Scripted replies, for tests only: no model wrote them."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from paircoder_rtl.models import journal
from paircoder_rtl.models.seat import Reply, Request, estimated_reply
from paircoder_rtl.models.transcript import Exchange

Step = str | Reply | BaseException


class ScriptedModel:
    """Answers from a list, a list per seat, or a function of the request. An exception in it is raised."""

    name = "scripted"

    def __init__(
        self, script: Iterable[Step] | Mapping[str, Iterable[Step]] | Callable[[Request], Step], vision=False
    ):
        self.vision = vision
        self.requests: list[Request] = []
        if callable(script):
            self._next = script
        elif isinstance(script, Mapping):
            by_seat = {seat: iter(steps) for seat, steps in script.items()}
            self._next = lambda request: next(by_seat.get(request.seat, iter(())), None)
        else:
            steps = iter(script)
            self._next = lambda request: next(steps, None)

    def complete(self, request: Request) -> Reply:
        self.requests.append(request)
        step = self._next(request)
        assert step is not None, f"the script has no reply for {request.seat}, {request.purpose}"
        if isinstance(step, BaseException):
            raise step
        return step if isinstance(step, Reply) else estimated_reply(request, step, self.name)


def scripted_replay(path: Path, replies: Mapping[str, Iterable[str]]) -> str:
    """Write replies by seat as a transcript, and return the `--model` text that replays it."""
    for seat, texts in replies.items():
        for text in texts:
            reply = estimated_reply(Request(seat, []), text, "scripted")
            journal.append(path, Exchange(seat=seat, reply=reply))
    return f"replay:{path}"
