"""The progress and the ending that `generate`, `fix` and `demo` share."""

import sys
from typing import TYPE_CHECKING, Any, NoReturn

from typer import Exit

if TYPE_CHECKING:
    from paircoder_rtl.pair.record import RunRecord

_ONLY_IN_THE_FOLDER = {"attempts", "history", "test_changes", "spec", "identity"}


def watchers() -> dict[str, Any]:
    from paircoder_rtl.reports.live import ask_at_terminal, print_event
    from paircoder_rtl.reports.terminal import print_stage

    is_attended = sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()
    return {"on_event": print_event, "on_stage": print_stage, "ask": ask_at_terminal if is_attended else None}


def finish_run(record: "RunRecord", as_json: bool, closing: str = "") -> NoReturn:
    from paircoder_rtl.reports.live import print_run
    from paircoder_rtl.verdict import EXIT_CODES

    if as_json:
        print(record.model_dump_json(exclude=_ONLY_IN_THE_FOLDER, ensure_ascii=True))
    else:
        print_run(record, closing)
    raise Exit(EXIT_CODES[record.status])
