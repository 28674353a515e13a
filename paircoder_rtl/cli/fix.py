"""`paircoder-rtl fix`."""

from typing import TYPE_CHECKING

from paircoder_rtl.cli.options import Json
from paircoder_rtl.cli.pairing import finish_run, watchers

if TYPE_CHECKING:
    from paircoder_rtl.options import FixOptions


def command(*, options: "FixOptions", as_json: Json = False) -> None:
    """Mend a failing design, or change one, and write a patch."""
    from paircoder_rtl.api.fix import fix
    from paircoder_rtl.reports.live import patch_advice

    result = fix(**options.given, **watchers())
    finish_run(result, as_json, patch_advice(result, result.patch, result.root, result.applied))
