"""`paircoder-rtl flash`."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from paircoder_rtl.cli.options import Json, MachineFlags, RtlFlags, Tests
from paircoder_rtl.cli.output import finish
from paircoder_rtl.errors import InputError

if TYPE_CHECKING:
    from paircoder_rtl.api.flash import FlashResult


def command(
    *,
    files: Annotated[
        list[Path] | None, Argument(metavar="RUN_DIR | FILE...", help="A run folder, or source files.")
    ] = None,
    tests: Tests = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Build, and print the programmer's command.")] = False,
    force: Annotated[bool, Option("--force", help="Load a design that would be refused.")] = False,
    write_flash: Annotated[
        bool, Option("--write-flash", help="Write flash even where SRAM can be loaded.")
    ] = False,
    serial: Annotated[
        str | None, Option(metavar="TEXT", help="The USB serial number of the board to use.")
    ] = None,
    self_test: Annotated[bool, Option("--self-test", help="Test your board with our own designs.")] = False,
    out: Annotated[Path | None, Option(metavar="DIR", help="Keep the bitstream here.")] = None,
    rtl: RtlFlags,
    machine: MachineFlags,
    as_json: Json = False,
) -> None:
    """Check a design, build it for a board and load it."""
    from paircoder_rtl.api.flash import flash
    from paircoder_rtl.reports.terminal import print_stage

    options = rtl.options()
    if self_test:
        from paircoder_rtl.api.self_test import self_test as run_self_test

        others = options.keys() - {"board", "on_board", "uart_pins", "pins"}
        if rtl.board is None or any((files, tests, force, write_flash, serial, out, others)):
            raise InputError(
                "--self-test takes --board, and else only --on-board, --uart-pins, --pin and --dry-run."
            )
        result = run_self_test(
            rtl.board,
            on_board=rtl.on_board,
            uart_pins=options.get("uart_pins"),
            pins=options.get("pins"),
            dry_run=dry_run,
            on_stage=print_stage,
            notify=_notify,
        )
    elif not files:
        raise InputError("flash needs a run folder or source files, or --self-test.")
    else:
        result = flash(
            files,
            tests=tests or (),
            dry_run=dry_run,
            force=force,
            write_flash=write_flash,
            serial=serial,
            out=out,
            on_stage=print_stage,
            notify=_notify,
            **options,
        )
    finish(result, as_json, _print_result)


def _notify(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def _print_result(result: "FlashResult") -> None:
    from paircoder_rtl.reports.terminal import print_verdict, printable

    if result.verdict:
        print_verdict(result.verdict)
        print()
    lines = [f"  {port}: {connection}" for port, connection in result.pins.items()]
    if result.command:
        lines += [f"Forced, though {objection.message}." for objection in result.objections]
    print(printable("\n".join([*lines, result.message, shlex.join(result.command)]).rstrip()))
