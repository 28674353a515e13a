"""A model behind an HTTP API, through litellm: any provider, or any OpenAI-compatible server."""

import base64
import mimetypes
import os
import re
import time
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from paircoder_rtl.errors import InputError, UnavailableError
from paircoder_rtl.models import ollama
from paircoder_rtl.models.failures import SERVER_KEY, Endpoint, Failure
from paircoder_rtl.models.providers import listing, litellm, route
from paircoder_rtl.models.seat import (
    CHARACTERS_PER_TOKEN,
    ContextOverflowError,
    Message,
    Notify,
    Reply,
    Request,
    estimated_reply,
    without_reasoning,
)

ATTEMPTS = 6
PAID_ATTEMPTS = 3
LONGEST_PAUSE_SECONDS = 600.0
# Some providers send nothing while the model reasons.
SILENCE_SECONDS = 1800.0
PROGRESS_SECONDS = 60.0
SAFE_OUTPUT_TOKENS = 8192
VISION = "PAIRCODER_VISION"

# vLLM: "you requested 9000 tokens (1000 in the messages, 8000 in the completion)"
_ROOM_FOR_THE_REPLY = r"in the completion|max_(completion_)?tokens|output tokens"


@dataclass
class _Received:
    """What one try has brought so far."""

    accepted: bool = False
    """The provider began to answer, and so will charge for it."""
    parts: list[str] = field(default_factory=list)
    characters: int = 0
    """Reasoning included."""
    finish: str | None = None
    usage: Any = None
    cost: float | None = None
    by_ollama: bool = False

    def add(self, response: Any) -> None:
        """A whole response, or one chunk of a stream."""
        self.usage = getattr(response, "usage", None) or self.usage
        self.cost = getattr(self.usage, "cost", None) or response._hidden_params.get("response_cost")
        self.by_ollama |= response.system_fingerprint == ollama.FINGERPRINT
        for choice in response.choices[:1]:
            said = getattr(choice, "delta", None) or choice.message
            self.parts.append(said.content or "")
            self.characters += len(self.parts[-1]) + len(getattr(said, "reasoning_content", None) or "")
            self.finish = choice.finish_reason or self.finish


class HostedModel:
    def __init__(
        self,
        name: str,
        *,
        notify: Notify,
        api_base: str | None = None,
        api_key: str | None = None,
        silence_seconds: float = SILENCE_SECONDS,
    ) -> None:
        if api_base and not re.match(r"https?://[^/\s]", api_base, re.IGNORECASE):
            raise InputError(f"--api-base takes a URL such as http://localhost:8000/v1, not {api_base}")
        self.name = name
        self._notify = notify
        self._silence_seconds = silence_seconds
        self._streams = True
        self._said: set[str] = set()
        model, provider = route(name, api_base)
        key = (api_key or os.environ.get(SERVER_KEY, "").strip() or None) if api_base else None
        if api_base and not key and provider == "openai":
            # The client insists on a key. OpenAI's own goes along only when the model is named as OpenAI's.
            key = (name.startswith("openai/") and os.environ.get("OPENAI_API_KEY")) or "none"
        self._to = Endpoint(name, model, provider, api_base, key)
        self._listed = listing(model)
        self._is_ollama = provider in ollama.PROVIDERS
        # Of an Ollama model litellm would ask the default address, whatever --api-base says.
        self.vision = bool(
            os.environ.get(VISION) == "1"
            or self._listed.get("supports_vision")
            or (not (self._is_ollama and api_base) and litellm().supports_vision(model))
        )

    def complete(self, request: Request) -> Reply:
        deadline = time.monotonic() + (float("inf") if request.seconds is None else request.seconds)
        if request.effort is None and self._listed.get("default_reasoning_effort") == "none":
            self._say_once(f"{self.name} does not reason unless asked: add --effort medium")
        limit, attempt, paid = self._output_limit(request.max_tokens), 0, 0
        while True:
            received, streamed = _Received(), self._streams
            try:
                self._call(request, limit, deadline, received)
            except Exception as error:  # litellm lets errors of many libraries through
                failure = Failure(error, self._to)
            else:
                return self._if_read_whole(request, received)
            attempt += 1
            if received.accepted or failure.timed_out:
                paid += 1
                request.on_lost(lost := self._reply(request, received))
                self._notify(f"a lost reply of {self.name} counts as {lost.tokens:,} tokens")
            elif streamed and failure.refuses("stream"):
                self._streams = False
                continue
            elif limit and failure.refuses(_ROOM_FOR_THE_REPLY):
                limit = None
                continue
            problem, pause = failure.passing_problem(), failure.pause(attempt)
            too_long = pause > LONGEST_PAUSE_SECONDS or time.monotonic() + pause >= deadline
            if attempt >= ATTEMPTS or paid == PAID_ATTEMPTS or too_long:
                when = f"In {pause / 60:.0f} minutes, run" if pause > LONGEST_PAUSE_SECONDS else "Run"
                raise UnavailableError(
                    f"{self.name} {problem} (tries: {attempt}): {failure.words}. "
                    f"{when} the same command again to resume"
                )
            self._notify(f"{self.name} {problem}; trying again in {pause:.0f} s")
            time.sleep(pause)

    def _call(self, request: Request, limit: int | None, deadline: float, received: _Received) -> None:
        fields: dict[str, Any] = {"reasoning_effort": request.effort, "temperature": request.temperature}
        if streams := self._streams:
            fields |= {"stream": True, "stream_options": {"include_usage": True}}
        if self._is_ollama:
            fields["num_ctx"] = ollama.context_for(request.messages)
        elif request.effort and self._to.api_base and not self._listed:
            # Only the server knows what its model takes.
            fields["allowed_openai_params"] = ["reasoning_effort"]
        response = litellm().completion(
            model=self._to.route,
            messages=self._messages(request),
            api_base=self._to.api_base,
            api_key=self._to.key,
            max_tokens=limit,
            timeout=max(min(self._silence_seconds, deadline - time.monotonic()), 0.1),
            max_retries=0,
            **{name: value for name, value in fields.items() if value is not None},
        )
        if streams:
            with closing(response):
                self._read_stream(response, request, deadline, received)
        else:
            received.accepted = True
            received.add(response)
        if received.finish is None:
            raise EOFError("the reply broke off before its end")

    def _read_stream(self, stream: Any, request: Request, deadline: float, received: _Received) -> None:
        shown = time.monotonic()
        # Some providers are first called when the stream is read.
        received.accepted = stream.completion_stream is not None
        try:
            for chunk in stream:
                received.accepted = True
                received.add(chunk)
                tokens = received.characters // CHARACTERS_PER_TOKEN
                if received.finish:
                    continue
                if request.max_tokens and tokens > request.max_tokens:
                    received.finish = "length"
                    return
                if (now := time.monotonic()) > deadline:
                    raise TimeoutError("the time limit came in the middle of its reply")
                if now - shown > PROGRESS_SECONDS:
                    shown = now
                    self._notify(f"{self.name} is still writing: about {tokens:,} tokens so far")
        finally:
            headers = stream._response_headers or {}
            if not received.characters and "application/json" in headers.get("content-type", ""):
                self._streams = False
        # litellm closes a stream that just stops as if the model had finished.
        if not (stream.received_finish_reason or stream.intermittent_finish_reason):
            received.finish = None

    def _output_limit(self, budget: int | None) -> int | None:
        """Providers refuse a limit above the model's own, and a run's whole budget often is."""
        if budget and (most := self._listed.get("max_output_tokens")):
            return min(budget, int(most))
        return budget if budget and budget <= SAFE_OUTPUT_TOKENS else None

    def _messages(self, request: Request) -> list[dict[str, Any]]:
        marks = "claude" in self._to.route and self._to.provider != "openai"
        return [self._message(message, request.repeated, marks) for message in request.messages]

    def _message(self, message: Message, repeated: str, marks: bool) -> dict[str, Any]:
        """Claude caches up to a mark, from 1,024 tokens on. A role's prompt alone is rarely that long."""
        text = message.text if message.text.strip() else "(empty)"  # Anthropic refuses a blank message
        cached = text if message.role == "system" else repeated
        parts: list[dict[str, Any]] = [{"type": "text", "text": text}]
        if marked := marks and cached and text.startswith(cached):
            parts = [{"type": "text", "text": cached, "cache_control": {"type": "ephemeral"}}]
            parts += [{"type": "text", "text": rest} for rest in [text[len(cached) :]] if rest.strip()]
        if self.vision:
            parts += [{"type": "image_url", "image_url": {"url": _data_url(i)}} for i in message.images]
        return {"role": message.role, "content": parts if marked or len(parts) > 1 else text}

    def _reply(self, request: Request, received: _Received) -> Reply:
        text, usage = "".join(received.parts).lstrip("\n"), received.usage
        if received.finish and usage and usage.prompt_tokens:
            reply = Reply(
                text=without_reasoning(text),
                model=self.name,
                input_tokens=usage.prompt_tokens,
                output_tokens=usage.completion_tokens or 0,
                cached_tokens=getattr(usage.prompt_tokens_details, "cached_tokens", 0) or 0,
                cost=received.cost or None,
            )
        else:
            reply = estimated_reply(request, text, self.name)
            reply.output_tokens = max(reply.output_tokens, received.characters // CHARACTERS_PER_TOKEN)
        if reply.cost is None:
            with suppress(KeyError):
                cost = reply.input_tokens * self._listed["input_cost_per_token"]
                reply.cost = cost + reply.output_tokens * self._listed["output_cost_per_token"] or None
        reply.cut_off = received.finish == "length"
        return reply

    def _if_read_whole(self, request: Request, received: _Received) -> Reply:
        reply, by_ollama = self._reply(request, received), self._is_ollama or received.by_ollama
        may_cut = (by_ollama or self._to.api_base) and not reply.estimated
        if may_cut and ollama.was_cut(request.messages, reply.input_tokens, by_ollama):
            request.on_lost(reply)
            advice = "" if self._is_ollama else f". Raise the server's context. For Ollama: {ollama.ADVICE}"
            raise ContextOverflowError(
                f"{self.name} read only {reply.input_tokens:,} tokens of the request, "
                f"so its reply is not used{advice}"
            )
        if by_ollama and not self._is_ollama:
            self._say_once(f"At this address Ollama may drop the spec during a long reply. {ollama.ADVICE}")
        return reply

    def _say_once(self, line: str) -> None:
        if line not in self._said:
            self._said.add(line)
            self._notify(line)


def _data_url(image: Path) -> str:
    kind = mimetypes.guess_type(image.name)[0] or "image/png"
    return f"data:{kind};base64,{base64.b64encode(image.read_bytes()).decode()}"
