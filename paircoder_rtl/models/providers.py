"""litellm, and what it knows of each provider and model."""

import os
import warnings
from collections.abc import Mapping
from functools import cache
from typing import Any

from paircoder_rtl.errors import InputError

_AWS = (
    "set AWS_BEARER_TOKEN_BEDROCK, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE; "
    "and AWS_REGION_NAME to a region in which your account may use the model"
)
_GOOGLE = (
    "run `gcloud auth application-default login` or set GOOGLE_APPLICATION_CREDENTIALS; "
    "and set VERTEXAI_PROJECT and VERTEXAI_LOCATION"
)
_CLOUD_SIGN_IN = {"bedrock": _AWS, "vertex_ai": _GOOGLE, "vertex_ai_beta": _GOOGLE}


@cache
def litellm() -> Any:
    """Imported late, as it takes seconds. The settings keep it off the network and standard output."""
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    os.environ.setdefault("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")  # or it would load any .env file that it finds
    os.environ.setdefault("LITELLM_LOG", "CRITICAL")
    warnings.filterwarnings("ignore", "(?s).*(`ReadOnly` qualifier|Pydantic serializer warnings)")
    import litellm

    litellm.suppress_debug_info = True
    litellm.disable_streaming_logging = True
    # Or its own guess at a stream's tokens would pass for the provider's count.
    litellm.disable_token_counter = True
    return litellm


def route(name: str, api_base: str | None) -> tuple[str, str]:
    """litellm's name for the model, and its provider."""
    prefix, slash, _ = name.partition("/")
    if api_base and not (slash and prefix in litellm().provider_list):
        return f"openai/{name}", "openai"
    try:
        return name, litellm().get_llm_provider(name, api_base=api_base)[1]
    except litellm().BadRequestError as error:
        raise InputError(
            f"no provider is known for the model {name}. Write it as PROVIDER/NAME, such as openai/gpt-5.4, "
            "or add --api-base URL for your own server"
        ) from error


def listing(model: str) -> Mapping[str, Any]:
    """The model's entry in litellm's list. Few of OpenRouter's have one, so their makers' stands in."""
    provider, _, name = model.partition("/")
    names = [model, name]
    if provider == "openrouter":
        maker, _, bare = name.partition(":")[0].partition("/")
        maker = {"google": "gemini", "mistralai": "mistral", "x-ai": "xai"}.get(maker, maker)
        names += [f"{maker}/{bare}", bare, bare.replace(".", "-")]
    return next(filter(None, map(litellm().model_cost.get, names)), {})


def key_advice(model: str, provider: str) -> str:
    if provider in _CLOUD_SIGN_IN:
        return _CLOUD_SIGN_IN[provider]
    missing = litellm().validate_environment(model)["missing_keys"]
    return f"set {', '.join(missing) or f'{provider.upper()}_API_KEY'}"
