"""`report`: the HTML page for a folder of results."""

import os
from pathlib import Path

from paircoder_rtl.benchmarking.results import SUMMARY_NAME, read_bench
from paircoder_rtl.errors import InputError
from paircoder_rtl.optimizing.result import OptimizeResult
from paircoder_rtl.pair.folder import REPORT_NAME, OccupiedError, has_ledger, open_folder
from paircoder_rtl.pair.record import RECORD_NAME, SCHEMA, RunRecord, read_record
from paircoder_rtl.reports.html.page import write_html
from paircoder_rtl.stored import read_stored


def report(folder: str | os.PathLike[str], *, html: str | os.PathLike[str] | None = None) -> Path:
    """Write the report of a run folder or a benchmark's folder, by default as `report.html` in it.

    No model is called and no check is run again. Returns the page's path.
    """
    folder = Path(folder)
    if folder.name in (RECORD_NAME, SUMMARY_NAME) and folder.is_file():
        folder = folder.parent
    result = read_bench(folder) if (folder / SUMMARY_NAME).is_file() else read_record(folder)
    if isinstance(result, RunRecord) and "searches" in result.options:
        result = read_stored(OptimizeResult, folder / RECORD_NAME, newest=SCHEMA, kind="run")
    if html or not (isinstance(result, RunRecord) and has_ledger(folder)):
        return write_html(result, Path(html) if html else folder / REPORT_NAME)
    try:
        write_run_report(result)
    except OccupiedError as error:
        raise InputError(f"{error.trouble} or choose another file with --html") from error
    return folder / REPORT_NAME


def write_run_report(record: RunRecord) -> None:
    """As one of the run's own files: a later step renews it, and an edited one is left alone."""
    with open_folder(record.out) as folder:
        page = write_html(record, folder.steps / REPORT_NAME)
        content = page.read_bytes()
        page.unlink()
        folder.write(REPORT_NAME, content)
