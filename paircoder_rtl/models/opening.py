"""From the text of `--model` to a model that can be asked."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from paircoder_rtl.errors import InputError
from paircoder_rtl.models.manual import ManualModel
from paircoder_rtl.models.replay import ReplayModel
from paircoder_rtl.models.seat import Confirm, Model, Notify


def print_notice(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def ask_at_terminal(question: str) -> bool:
    """No, where nobody is there to answer."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


@contextmanager
def open_model(
    spec: str,
    *,
    api_base: str | None = None,
    notify: Notify = print_notice,
    confirm: Confirm = ask_at_terminal,
) -> Iterator[Model]:
    """`manual:DIR`, `replay:FILE`, `local`, `local:GGUF`, or any model name that litellm knows."""
    kind, _, argument = spec.strip().partition(":")
    kind = kind.lower()
    if kind in ("manual", "replay") and not argument:
        raise InputError(f"--model {kind} needs a path, as in manual:requests or replay:run/transcript.jsonl")
    if kind == "manual":
        yield ManualModel(Path(argument).expanduser(), notify)
    elif kind == "replay":
        yield ReplayModel(Path(argument).expanduser())
    elif kind == "local":
        from paircoder_rtl.models.local import serve

        with serve(argument, notify, confirm) as model:
            yield model
    else:
        from paircoder_rtl.models.hosted import HostedModel

        yield HostedModel(spec.strip(), api_base=api_base, notify=notify)
