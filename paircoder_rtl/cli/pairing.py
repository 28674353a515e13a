"""The progress and the ending that `generate`, `fix` and `demo` share."""

import sys
from typing import TYPE_CHECKING, Any, NoReturn

from typer import Exit

if TYPE_CHECKING:
    from paircoder_rtl.pair.record import RunRecord

_ONLY_IN_THE_FOLDER = {"attempts", "history", "test_changes", "spec", "identity", "stamp"}


def watchers() -> dict[str, Any]:
    from paircoder_rtl.reports.live import print_event
    from paircoder_rtl.reports.terminal import print_stage

    watching = {"on_event": print_event, "on_stage": print_stage}
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return watching
    from paircoder_rtl.reports.keyboard import Keyboard

    keyboard = Keyboard()
    return {**watching, "ask": keyboard.ask, "guide": keyboard.guide}


def finish_run(record: "RunRecord", as_json: bool, closing: str = "") -> NoReturn:
    from paircoder_rtl.reports.live import print_run
    from paircoder_rtl.verdict import EXIT_CODES

    if as_json:
        print(record.model_dump_json(exclude=_ONLY_IN_THE_FOLDER, ensure_ascii=True))
    else:
        print_run(record, closing)
    raise Exit(EXIT_CODES[record.status])
