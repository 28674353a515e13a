"""`paircoder-rtl boards`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from paircoder_rtl.cli.options import Json
from paircoder_rtl.cli.output import finish
from paircoder_rtl.errors import InputError

if TYPE_CHECKING:
    from paircoder_rtl.api.boards import BoardList


def command(
    *,
    name: Annotated[str | None, Argument(metavar="[BOARD]", help="Show one board's pins.")] = None,
    constraints: Annotated[
        bool, Option("--constraints", help="Print the board's .pcf, .lpf or .cst file.")
    ] = False,
    as_json: Json = False,
) -> None:
    """List the known boards, or one board's pins."""
    from paircoder_rtl.api.boards import boards
    from paircoder_rtl.fpga.boards import load_board
    from paircoder_rtl.fpga.constraints import for_board

    if not constraints:
        finish(boards(name), as_json, _print_pins if name else _print_boards)
    if name is None or as_json:
        raise InputError(
            "--constraints takes one board and no --json, as in `boards icebreaker --constraints`."
        )
    print(for_board(load_board(name)), end="")


def _print_boards(found: "BoardList") -> None:
    rows = [("Board", "Part", "Clock", "USB UART", "Programmer", "Loads")]
    rows += [
        (
            board.name,
            f"{board.part} {board.package}",
            f"{board.clock_mhz:g} MHz",
            "yes" if board.uart_bridge else "no",
            " or ".join(board.programmers) or "none",
            "SRAM" if board.loads_sram else "flash",
        )
        for board in found.boards
    ]
    _print_table(rows)


def _print_pins(found: "BoardList") -> None:
    (board,) = found.boards
    print(
        f"{board.title}: {board.part} in {board.package}, {board.clock_mhz:g} MHz\n{board.note}".strip()
        + "\n"
    )
    rows = [("Resource", "Pin", "Direction", "Polarity", "Alias")]
    rows += [
        (r.name, r.pin, r.direction, "active low" * r.active_low, r.alias or "") for r in board.resources
    ]
    _print_table(rows)


def _print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
