"""`paircoder-rtl demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from paircoder_rtl.cli.options import Json
from paircoder_rtl.cli.pairing import finish_run


def command(
    *,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The run folder. Default: one under runs/.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Replay a recorded run with the real tools. Needs no model and no key."""
    from paircoder_rtl.api.demo import demo
    from paircoder_rtl.reports.live import print_event
    from paircoder_rtl.reports.terminal import print_stage

    finish_run(demo(out=out, on_event=print_event, on_stage=print_stage), as_json)
