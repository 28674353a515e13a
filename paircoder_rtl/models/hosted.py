"""A model behind an HTTP API, through litellm: any provider, or any OpenAI-compatible server."""

import base64
import mimetypes
import os
import random
import re
import time
import warnings
from functools import cache
from pathlib import Path
from typing import Any

from paircoder_rtl.errors import InputError, UnavailableError
from paircoder_rtl.models.seat import (
    ContextOverflowError,
    Message,
    Notify,
    Reply,
    Request,
    estimated_reply,
    without_reasoning,
)
from paircoder_rtl.verdict import clip

ATTEMPTS = 6
FIRST_PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 60.0
REPLY_SECONDS = 600.0
SAFE_OUTPUT_TOKENS = 8192
SERVER_KEY = "PAIRCODER_API_KEY"
VISION = "PAIRCODER_VISION"

# llama.cpp: "request (9000 tokens) exceeds the available context size (8192 tokens)"
# vLLM: "This model's maximum context length is 8192 tokens"
_OVERFLOW = re.compile(
    r"(exceeds?|maximum|greater than)\b.{0,40}\bcontext|context.(length|size|window).{0,12}exceeded",
    re.IGNORECASE,
)
# OpenAI answers 429 for an empty account too, and waiting does not refill it.
_NO_CREDIT = re.compile(
    r"insufficient_quota|exceeded your current quota, please check your plan", re.IGNORECASE
)


@cache
def _litellm() -> Any:
    """Imported late, as it takes seconds. The settings keep it off the network and standard output."""
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")  # or it would load any .env file that it finds
    os.environ.setdefault("LITELLM_LOG", "CRITICAL")
    warnings.filterwarnings("ignore", "(?s).*(`ReadOnly` qualifier|Pydantic serializer warnings)")
    import litellm

    litellm.suppress_debug_info = True
    return litellm


class HostedModel:
    def __init__(
        self,
        name: str,
        *,
        notify: Notify,
        api_base: str | None = None,
        api_key: str | None = None,
        reply_seconds: float = REPLY_SECONDS,
    ) -> None:
        if api_base and not re.match(r"https?://[^/\s]", api_base, re.IGNORECASE):
            raise InputError(f"--api-base takes a URL such as http://localhost:8000/v1, not {api_base}")
        self.name = name
        self._notify = notify
        self._reply_seconds = reply_seconds
        self._api_base = api_base
        self._route, self._provider = _route(name, api_base)
        self._key = (api_key or os.environ.get(SERVER_KEY, "").strip() or None) if api_base else None
        if api_base and not self._key and self._provider == "openai":
            # The client insists on a key. OpenAI's own goes along only when the model is named as OpenAI's.
            named = name.startswith("openai/") and os.environ.get("OPENAI_API_KEY")
            self._key = named or "none"
        self.vision = os.environ.get(VISION) == "1" or bool(_litellm().supports_vision(self._route))

    def complete(self, request: Request) -> Reply:
        deadline = time.monotonic() + (float("inf") if request.seconds is None else request.seconds)
        messages = self._messages(request)
        attempt = 1
        while True:
            seconds = max(min(self._reply_seconds, deadline - time.monotonic()), 0.1)
            try:
                return self._reply(request, self._call(messages, request.max_tokens, seconds))
            except Exception as error:  # litellm lets errors of many libraries through
                problem = self._passing_problem(error)
                pause = _pause(error, attempt)
                if attempt == ATTEMPTS or time.monotonic() + pause >= deadline:
                    raise UnavailableError(
                        f"{self.name} {problem} (tries: {attempt}): {self._words(error)}. "
                        "Run the same command again to resume"
                    ) from error
            self._notify(f"{self.name} {problem}; trying again in {pause:.0f} s")
            time.sleep(pause)
            attempt += 1

    def _call(self, messages: list[dict[str, Any]], max_tokens: int | None, seconds: float) -> Any:
        # No temperature is sent: some models refuse it.
        return _litellm().completion(
            model=self._route,
            messages=messages,
            api_base=self._api_base,
            api_key=self._key,
            max_tokens=self._output_limit(max_tokens),
            timeout=seconds,
            max_retries=0,
        )

    def _output_limit(self, budget: int | None) -> int | None:
        """Providers refuse a limit above the model's own, and a run's whole budget often is."""
        prices = _litellm().model_cost
        known = prices.get(self._route) or prices.get(self._route.partition("/")[2]) or {}
        if budget and (most := known.get("max_output_tokens")):
            return min(budget, int(most))
        return budget if budget and budget <= SAFE_OUTPUT_TOKENS else None

    def _messages(self, request: Request) -> list[dict[str, Any]]:
        # Claude caches only up to a mark, and charges extra to store, so only what repeats is marked.
        marks = "claude" in self._route and self._provider != "openai"
        return [self._message(message, marks and message.role == "system") for message in request.messages]

    def _message(self, message: Message, cached: bool) -> dict[str, Any]:
        text = message.text if message.text.strip() else "(empty)"  # Anthropic refuses a blank message
        parts: list[dict[str, Any]] = [{"type": "text", "text": text}]
        if cached:
            parts[0]["cache_control"] = {"type": "ephemeral"}
        if self.vision:
            parts += [{"type": "image_url", "image_url": {"url": _data_url(i)}} for i in message.images]
        return {"role": message.role, "content": parts if cached or len(parts) > 1 else text}

    def _reply(self, request: Request, response: Any) -> Reply:
        choice = response.choices[0]
        text = (choice.message.content or "").lstrip("\n")
        usage = getattr(response, "usage", None)
        if usage and usage.prompt_tokens:
            reply = Reply(
                text=without_reasoning(text),
                model=self.name,
                input_tokens=usage.prompt_tokens,
                output_tokens=usage.completion_tokens or 0,
                cached_tokens=getattr(usage.prompt_tokens_details, "cached_tokens", 0) or 0,
                cost=response._hidden_params.get("response_cost") or None,
            )
        else:
            reply = estimated_reply(request, text, self.name)
        return reply.model_copy(update={"cut_off": choice.finish_reason == "length"})

    def _passing_problem(self, error: Exception) -> str:
        """What to call a failure that another try may cure. Any other is raised."""
        litellm = _litellm()
        words = self._words(error)
        status = getattr(error, "status_code", None)
        if status in (401, 403) or (status != 429 and re.search(r"api[ _]key", words, re.IGNORECASE)):
            key = SERVER_KEY if self._api_base else f"{self._provider.upper()}_API_KEY"
            raise UnavailableError(
                f"the key for {self.name} is missing or refused; set {key}: {words}"
            ) from None
        if isinstance(error, litellm.ContextWindowExceededError) or status == 413 or _OVERFLOW.search(words):
            raise ContextOverflowError(f"the request is too long for {self.name}: {words}") from error
        if _NO_CREDIT.search(words) and self._provider == "openai":
            raise UnavailableError(f"the account for {self.name} has no credit left: {words}") from error
        if status == 404:
            raise UnavailableError(
                f"{self.name} was not found: check the name, and that any --api-base ends in /v1: {words}"
            ) from error
        if status == 429:
            return "is rate limited"
        if isinstance(error, litellm.Timeout):
            return "timed out"
        if status in (400, 402, 405):
            raise UnavailableError(f"{self.name} refused the request: {words}") from error
        return f"gave no usable answer at {self._api_base}" if self._api_base else "gave no usable answer"

    def _words(self, error: Exception) -> str:
        """The provider's own message, without the key, which some providers repeat."""
        words = str(error).partition("Traceback (most recent")[0]
        for key in (self._key, os.environ.get(f"{self._provider.upper()}_API_KEY")):
            if key and key != "none":
                words = words.replace(key, "[key]")
        return clip(" ".join(re.sub(r"litellm\.\w+: ", "", words).split()), 400).rstrip(".")


def _route(name: str, api_base: str | None) -> tuple[str, str]:
    """litellm's name for the model, and its provider."""
    litellm = _litellm()
    prefix, slash, _ = name.partition("/")
    if api_base and not (slash and prefix in litellm.provider_list):
        return f"openai/{name}", "openai"
    try:
        return name, litellm.get_llm_provider(name, api_base=api_base)[1]
    except litellm.BadRequestError as error:
        raise InputError(
            f"no provider is known for the model {name}. Write it as PROVIDER/NAME, such as openai/gpt-5.4, "
            "or add --api-base URL for your own server"
        ) from error


def _pause(error: Exception, attempt: int) -> float:
    """What the provider asks for, else twice as long each time, spread to keep parallel runs apart."""
    headers = getattr(error, "litellm_response_headers", None) or {}
    try:
        seconds = float(headers["retry-after"])
    except (KeyError, ValueError):
        seconds = FIRST_PAUSE_SECONDS * 2 ** (attempt - 1) * random.uniform(1, 1.5)
    return max(0.0, min(seconds, LONGEST_PAUSE_SECONDS))


def _data_url(image: Path) -> str:
    kind = mimetypes.guess_type(image.name)[0] or "image/png"
    return f"data:{kind};base64,{base64.b64encode(image.read_bytes()).decode()}"
