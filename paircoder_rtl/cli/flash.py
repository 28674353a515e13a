"""`paircoder-rtl flash`."""

import shlex
from typing import TYPE_CHECKING

from paircoder_rtl.cli.options import Json
from paircoder_rtl.cli.output import finish

if TYPE_CHECKING:
    from paircoder_rtl.api.flash import FlashResult
    from paircoder_rtl.options import FlashOptions


def command(*, options: "FlashOptions", as_json: Json = False) -> None:
    """Check a design, build it for a board and load it."""
    from paircoder_rtl.api.flash import flash
    from paircoder_rtl.reports.terminal import print_note, print_stage

    if options.self_test:
        from paircoder_rtl.api.self_test import self_test

        result = self_test(options.but(on_stage=print_stage, notify=print_note))
    else:
        result = flash(**options.given, on_stage=print_stage, notify=print_note)
    finish(result, as_json, _print_result)


def _print_result(result: "FlashResult") -> None:
    from paircoder_rtl.reports.terminal import print_verdict, printable

    if result.verdict:
        print_verdict(result.verdict)
        print()
    lines = [f"  {port}: {connection}" for port, connection in result.pins.items()]
    if result.command:
        lines += [f"Forced, though {objection.message}." for objection in result.objections]
    print(printable("\n".join([*lines, result.message, shlex.join(result.command)]).rstrip()))
