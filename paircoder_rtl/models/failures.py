"""What a failed call to a provider means: wait and try again, or stop with a remedy."""

import os
import random
import re
from dataclasses import dataclass

from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.models.providers import key_advice, litellm
from paircoder_rtl.models.seat import ContextOverflowError
from paircoder_rtl.toolchain.remedies import pip_line
from paircoder_rtl.verdict import clip

SERVER_KEY = "PAIRCODER_API_KEY"
FIRST_PAUSE_SECONDS = 1.0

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
# boto3: "Unable to locate credentials". google-auth: "Your default credentials were not found"
_NO_KEY = re.compile(r"api[ _]key|credentials|security token|reauthentication", re.IGNORECASE)
_NO_GOOGLE_CLIENT = re.compile(r"Google Cloud SDK not found|No module named '(google|vertexai)")
# Gemini, in the body: {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "26s"}
_RETRY_DELAY = re.compile(r"retryDelay\W+(\d+(?:\.\d+)?)s")


@dataclass(frozen=True)
class Endpoint:
    name: str
    """As the user typed it."""
    route: str
    provider: str
    api_base: str | None
    key: str | None


class Failure:
    def __init__(self, error: Exception, endpoint: Endpoint) -> None:
        # What goes wrong within a stream comes wrapped.
        self._error = getattr(error, "original_exception", None) or error
        self._endpoint = endpoint
        self._status = getattr(self._error, "status_code", None)
        self.words = self._words()
        self.timed_out = isinstance(self._error, litellm().Timeout | TimeoutError)

    def refuses(self, field: str) -> bool:
        """Whether the provider objects to a field of the request, given as a pattern."""
        return self._status in (400, 422) and bool(re.search(field, self.words, re.IGNORECASE))

    def passing_problem(self) -> str:
        """What to call a failure that another try may cure. Any other is raised."""
        to, words, status = self._endpoint, self.words, self._status
        if _NO_GOOGLE_CLIENT.search(words):
            command = pip_line("litellm[google]")
            raise UnavailableError(f"{to.name} needs Google's client. Run: {command}")
        if status in (401, 403) or (status != 429 and _NO_KEY.search(words)):
            advice = f"set {SERVER_KEY}" if to.api_base else key_advice(to.route, to.provider)
            raise UnavailableError(
                f"the key for {to.name} is missing or refused; {advice}: {words}"
            ) from None
        overflow = isinstance(self._error, litellm().ContextWindowExceededError)
        if overflow or status == 413 or _OVERFLOW.search(words):
            raise ContextOverflowError(f"the request is too long for {to.name}: {words}")
        # Gemini uses OpenAI's words for a limit that passes.
        if _NO_CREDIT.search(words) and to.provider == "openai" and self._asked_pause() is None:
            raise UnavailableError(f"the account for {to.name} has no credit left: {words}")
        if status == 404:
            ending = "has no /v1" if to.provider.startswith("ollama") else "ends in /v1"
            raise UnavailableError(
                f"{to.name} was not found: check the name, and that any --api-base {ending}: {words}"
            )
        if status == 429:
            return "is rate limited"
        if self.timed_out:
            return "timed out"
        if isinstance(self._error, litellm().UnsupportedParamsError):
            said = re.split(r"(?i)\. To drop", words)[0]
            raise UnavailableError(f"{to.name} does not take this --effort or --temperature: {said}")
        if status in (400, 402, 405):
            raise UnavailableError(f"{to.name} refused the request: {words}")
        return f"gave no usable answer at {to.api_base}" if to.api_base else "gave no usable answer"

    def pause(self, attempt: int) -> float:
        """What the provider asks for, else twice as long each time, spread to keep parallel runs apart."""
        asked = self._asked_pause()
        return FIRST_PAUSE_SECONDS * 2.0 ** (attempt - 1) * random.uniform(1, 1.5) if asked is None else asked

    def _asked_pause(self) -> float | None:
        if delay := _RETRY_DELAY.search(f"{self._error} {getattr(self._error, 'body', '')}"):
            return float(delay[1])
        try:
            return max(
                0.0, float((getattr(self._error, "litellm_response_headers", None) or {})["retry-after"])
            )
        except (KeyError, ValueError):
            return None

    def _words(self) -> str:
        """The provider's own message, without the key, which some providers repeat."""
        words = str(self._error).partition("Traceback (most recent")[0]
        for key in (self._endpoint.key, os.environ.get(f"{self._endpoint.provider.upper()}_API_KEY")):
            if key and key != "none":
                words = words.replace(key, "[key]")
        return clip(" ".join(re.sub(r"litellm\.\w+: ", "", words).split()), 400).rstrip(".")
