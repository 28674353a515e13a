"""`paircoder-rtl generate`."""

from typing import TYPE_CHECKING

from paircoder_rtl.cli.options import Json
from paircoder_rtl.cli.pairing import finish_run, watchers

if TYPE_CHECKING:
    from paircoder_rtl.options import GenerateOptions


def command(*, options: "GenerateOptions", as_json: Json = False) -> None:
    """Turn a spec into a design, its test and a verdict."""
    from paircoder_rtl.api.generate import generate

    finish_run(generate(**options.given, **watchers()), as_json)
