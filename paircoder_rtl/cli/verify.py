"""`paircoder-rtl verify`."""

from typing import TYPE_CHECKING

from paircoder_rtl.cli.options import Json
from paircoder_rtl.cli.output import finish

if TYPE_CHECKING:
    from paircoder_rtl.options import VerifyOptions


def command(*, options: "VerifyOptions", as_json: Json = False) -> None:
    """Check a design with real tools and no model."""
    from paircoder_rtl.api.verify import verify
    from paircoder_rtl.reports.terminal import print_note, print_stage, print_verdict

    finish(verify(**options.given, on_stage=print_stage, on_note=print_note), as_json, print_verdict)
