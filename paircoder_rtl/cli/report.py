"""`paircoder-rtl report`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from paircoder_rtl.cli.options import Json


def command(
    *,
    folder: Annotated[Path, Argument(metavar="RUN_DIR", help="The folder of a run or of a benchmark.")],
    html: Annotated[
        Path | None, Option("--html", "--out", metavar="FILE", help="Default: report.html in RUN_DIR.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Write a run's self-contained HTML report."""
    from paircoder_rtl.api.report import report

    path = report(folder, html=html)
    print(json.dumps({"schema": 1, "html": str(path)}) if as_json else path)
