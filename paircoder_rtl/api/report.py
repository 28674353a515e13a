"""`report`: the HTML page for a folder of results."""

import os
from pathlib import Path

from paircoder_rtl.bench.results import SUMMARY_NAME, read_bench
from paircoder_rtl.pair.record import RECORD_NAME, read_record
from paircoder_rtl.report.html import write_html


def report(folder: str | os.PathLike[str], *, html: str | os.PathLike[str] | None = None) -> Path:
    """Write the report of a run folder or a benchmark's folder, by default as `report.html` in it.

    No model is called and no check is run again. Returns the page's path.
    """
    folder = Path(folder)
    if folder.name in (RECORD_NAME, SUMMARY_NAME) and folder.is_file():
        folder = folder.parent
    result = read_bench(folder) if (folder / SUMMARY_NAME).is_file() else read_record(folder)
    return write_html(result, Path(html) if html else folder / "report.html")
