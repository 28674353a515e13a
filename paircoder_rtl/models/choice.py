"""Which model takes the seats when the command line names none."""

import os

from paircoder_rtl.errors import InputError
from paircoder_rtl.models.opening import ask_at_terminal
from paircoder_rtl.models.seat import Confirm

MODEL_BY_KEY = {
    "ANTHROPIC_API_KEY": "anthropic/claude-sonnet-5",
    "OPENAI_API_KEY": "openai/gpt-5.4",
    "GEMINI_API_KEY": "gemini/gemini-pro-latest",
    "DEEPSEEK_API_KEY": "deepseek/deepseek-pro-latest",
    "MISTRAL_API_KEY": "mistral/mistral-large-latest",
    "OPENROUTER_API_KEY": "openrouter/openai/gpt-5.4",
}

_NO_MODEL = f"""no model is set. Do one of these:
  - set a provider's key: {", ".join(MODEL_BY_KEY)}
  - pass --model PROVIDER/NAME, or put model = "PROVIDER/NAME" under [generate] in paircoder.toml
  - pass --model local to run a model on this machine, with no account
  - pass --model NAME --api-base URL for your own OpenAI-compatible server
  - pass --model manual:DIR to answer the requests yourself
`paircoder-rtl demo` needs no model."""


def choose_model(
    named: str | None, *, api_base: str | None = None, confirm: Confirm = ask_at_terminal
) -> str:
    """`named` comes from the command line, else from the configuration."""
    if named and named.strip():
        return named.strip()
    if api_base:
        # No key picks the model here: it would be sent to a server that is not its provider's.
        raise InputError(
            f"--api-base needs --model NAME too: the name under which {api_base} serves its model"
        )
    for key, model in MODEL_BY_KEY.items():
        if os.environ.get(key, "").strip():
            return model
    if confirm("No model is set and no provider key was found. Run a model on this machine instead?"):
        return "local"
    raise InputError(_NO_MODEL)
