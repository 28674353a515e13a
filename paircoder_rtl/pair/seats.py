"""Putting a request to a seat: its role's prompt, the budget, and another try after an unusable reply."""

import re
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeVar

import jinja2

from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.models.seat import ContextOverflowError, Message, Model, Reply, estimate_tokens
from paircoder_rtl.models.transcript import Transcript
from paircoder_rtl.pair.budget import Budget
from paircoder_rtl.pair.events import Event, Listener
from paircoder_rtl.pair.fields import unfolded
from paircoder_rtl.pair.replies import MalformedReplyError, numbered, ruling_of
from paircoder_rtl.pair.shelf import Reading, files_asked
from paircoder_rtl.verdict import clip

SEAT_A, SEAT_B, TESTER, WITNESS = "seat-a", "seat-b", "tester", "witness"
_PROMPTS = Path(__file__).with_name("prompts")
BUILDERS = tuple(f"driver-{number}" for number in range(1, 9))
"""In a search each hypothesis has a Driver of its own, and they work side by side."""
_TRIES = 2
_READS = 3
"""How often in a row a seat may answer by asking for files."""
_REPLY_ECHOED = 4000

Role = Literal["driver", "navigator", "reader", "tester", "strategist", "rewriter"]
T = TypeVar("T")


@dataclass(frozen=True)
class Prompt:
    role: Role
    template: str
    purpose: str
    """Names the step in the transcript, where a resumed run looks for its reply."""
    activity: str
    """For the user, as in "seat-a is writing the first draft"."""
    fields: Mapping[str, Any] = field(default_factory=dict)
    images: Sequence[Path] = ()
    refusals: Sequence[str] = ()
    """Why files that the seat asked for were not opened."""
    may_read: bool = True


class UnusableReplyError(Exception):
    def __init__(self, seat: str, reply: str, problem: str) -> None:
        super().__init__(f"{seat} gave no usable reply in {_TRIES} tries (it was told: {problem})")
        self.reply = reply


class Seats:
    def __init__(
        self, models: Mapping[str, Model], transcript: Transcript, budget: Budget, listener: Listener
    ) -> None:
        self._models = models
        self.transcript = transcript
        self.reading: Reading | None = None
        self._budget = budget
        self._listener = listener
        self._charging = threading.Lock()
        for reply in transcript.lost:
            budget.charge(reply)

    def ask(self, seat: str, prompt: Prompt, read: Callable[[str], T]) -> T:
        correction: list[Message] = []
        for _ in range(_TRIES):
            reply = self._informed_reply(seat, prompt, correction)
            try:
                if reply.cut_off:
                    raise MalformedReplyError("Your reply was cut off. Answer again, more briefly.")
                return read(unfolded(reply.text) if self.transcript.version > 1 else reply.text)
            except MalformedReplyError as error:
                problem = str(error)
                correction = [
                    Message(role="assistant", text=clip(reply.text, _REPLY_ECHOED) or "(nothing)"),
                    Message(role="user", text=problem),
                ]
        raise UnusableReplyError(seat, reply.text, problem)

    def _informed_reply(self, seat: str, prompt: Prompt, correction: list[Message]) -> Reply:
        """The request is put again with the files that a reply asks for."""
        reply = self._reply(seat, prompt, correction)
        for turn in range(1, _READS + 1):
            if self.reading is None or not (names := files_asked(unfolded(reply.text))):
                break
            refusals = [*prompt.refusals, *self.reading.open(names, prompt.role)]
            prompt = replace(prompt, refusals=refusals, may_read=turn < _READS)
            reply = self._reply(seat, prompt, correction)
        return reply

    def _reply(self, seat: str, prompt: Prompt, correction: list[Message]) -> Reply:
        whole = [*self._messages(seat, prompt, short=False), *correction]
        try:
            return self._send(seat, prompt, whole)
        except ContextOverflowError as error:
            shorter = self._messages(seat, prompt, short=True)
            if estimate_tokens(shorter) >= estimate_tokens(whole):
                raise ContextOverflowError(
                    f"{error}. Nothing in its {estimate_tokens(whole):,} tokens or so can be left out: "
                    "use a model with a longer context, or split the spec"
                ) from error
            self._listener(Event("note", f"the request is too long for {seat}; sending a shorter one"))
            return self._send(seat, prompt, shorter)

    def _messages(self, seat: str, prompt: Prompt, short: bool) -> list[Message]:
        """SelfMirror: every request opens with the role that the seat has now, whatever it had before."""
        images = tuple(prompt.images) if self._models[seat].vision else ()
        fields = {**prompt.fields, "seat": seat, "short": short, "images": images, "project": None}
        if self.reading and (spec := prompt.fields.get("spec")):
            about = "\n".join([spec, *prompt.fields.get("files", {}).values()])
            project = self.reading.fields(about, prompt.role, short)
            fields["project"] = (
                project | {"refusals": prompt.refusals} | ({} if prompt.may_read else {"left": 0})
            )
        return [
            Message(role="system", text=render(_PROMPTS, f"role_{prompt.role}", **fields)),
            Message(role="user", text=render(_PROMPTS, prompt.template, **fields), images=images),
        ]

    def _send(self, seat: str, prompt: Prompt, messages: list[Message]) -> Reply:
        size = estimate_tokens(messages)
        saved = self.transcript.has_reply(seat, prompt.purpose)
        if not saved:
            self._budget.require(size)
        self._listener(Event("asking", f"{seat} is {prompt.activity}" + (" (saved reply)" if saved else "")))

        def lost(reply: Reply) -> None:
            with self._charging:
                self._budget.charge(reply)
            self._budget.require(size)

        text, spec = messages[1].text, prompt.fields.get("spec")
        try:
            reply = self.transcript.ask(
                self._models[seat],
                seat,
                messages,
                prompt.purpose,
                max_tokens=self._budget.tokens_left(size),
                seconds=self._budget.seconds_left,
                repeated=text[: text.index(spec) + len(spec)] if spec and spec in text else "",
                on_lost=lost,
            )
        except UnavailableError:
            self._budget.require_time()
            raise
        with self._charging:
            self._budget.charge(reply)
        self._listener(Event("replied", self._budget.spent))
        return reply


def render(folder: Path, template: str, /, **fields: Any) -> str:
    return _templates(folder).get_template(f"{template}.j2").render(fields).strip()


@cache
def _templates(folder: Path) -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folder),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(fenced=fenced, clip=clip, numbered=numbered, ruling=ruling_of)
    return templates


def fenced(text: str, tag: str = "") -> str:
    """A fence that the text cannot close, so that nothing in it reads as part of the request."""
    marks = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`{3,}", text))])
    return f"{marks}{tag}\n{text.rstrip()}\n{marks}"
