"""`paircoder-rtl optimize`."""

from typing import TYPE_CHECKING

from paircoder_rtl.cli.options import Json
from paircoder_rtl.cli.pairing import finish_run, watchers

if TYPE_CHECKING:
    from paircoder_rtl.options import OptimizeOptions


def command(*, options: "OptimizeOptions", as_json: Json = False) -> None:
    """Make a design faster or smaller on a board, show that it is the same, and write a patch."""
    from paircoder_rtl.api.optimize import optimize

    finish_run(optimize(**options.given, **watchers()), as_json)
