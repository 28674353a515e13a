"""Ollama cuts a request down to its context, often 4,096 tokens, and answers as if it had read it all."""

import re
from collections.abc import Sequence

from paircoder_rtl.models.seat import CHARACTERS_PER_TOKEN, Message, estimate_tokens

PROVIDERS = ("ollama", "ollama_chat")
FINGERPRINT = "fp_ollama"
"""Marks the replies of its OpenAI-compatible address, which cannot be asked for a larger context."""
ADVICE = "Name the model as ollama_chat/NAME, with no /v1 in --api-base, and the context is set to fit"

# It loads the model again for each new size, so sizes come in large steps.
_CONTEXT_STEP = 32768
_LEAST_CONTEXT = 2048
_TOKEN_AT_LEAST = re.compile(r"[^\W_]+|[^\w\s](?!\S)")


def context_for(messages: Sequence[Message]) -> int:
    """Code has more tokens than the estimate says, and some versions give the request only half."""
    return (3 * estimate_tokens(messages) // _CONTEXT_STEP + 1) * _CONTEXT_STEP


def was_cut(messages: Sequence[Message], tokens_read: int, by_ollama: bool) -> bool:
    """The only sign is the count of tokens read: fewer than any tokenizer makes, or a context's size."""
    text = " ".join(word for message in messages for word in message.text.split())
    too_few = tokens_read < 0.9 * len(_TOKEN_AT_LEAST.findall(text))
    # 2050 and 4096 are typical.
    size = 1 << (tokens_read + 1).bit_length() - 1
    at_a_limit = size >= _LEAST_CONTEXT and tokens_read <= size + 4
    if not by_ollama:
        return too_few and at_a_limit
    return too_few or (at_a_limit and len(text) / CHARACTERS_PER_TOKEN > 1.1 * tokens_read)
