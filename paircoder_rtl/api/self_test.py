"""`flash --self-test`: does the whole way to a real board work on this machine?"""

from paircoder_rtl.api.flash import FlashResult, flash
from paircoder_rtl.api.verify import verify
from paircoder_rtl.bundled import bundled
from paircoder_rtl.errors import InputError, UnavailableError
from paircoder_rtl.fpga import programmers, usb
from paircoder_rtl.fpga.boards import Board, load_board
from paircoder_rtl.options import FlashOptions


def self_test(options: FlashOptions) -> FlashResult:
    """Run a counter's test on the chip, where there is a link to it, and leave the first LED blinking."""
    board, on_board, uart_pins, dry_run = options.board, options.on_board, options.uart_pins, options.dry_run
    if board is None or options.given.keys() - {
        "self_test",
        "board",
        "on_board",
        "uart_pins",
        "pins",
        "dry_run",
    }:
        raise InputError(
            "--self-test takes --board, and else only --on-board, --uart-pins, --pin and --dry-run."
            + (f" {programmers.ask_for_board()}" if board is None else "")
        )
    found = load_board(board)
    if on_board is None and (uart_pins or (found.uart and found.uart.bridge)):
        on_board = "virtual" if dry_run else _serial_port(found)
    stages = []
    if on_board:
        if dry_run:
            on_board = "virtual"
        elif found.note:
            options.notify(found.note)
        counted = verify(
            bundled("examples") / "counter" / "counter.v",
            tests=[bundled("testbenches") / "test_counter.py"],
            board=board,
            on_board=on_board,
            uart_pins=uart_pins,
            on_stage=options.on_stage,
            on_note=options.notify,
        )
        if counted.status != "pass":
            message = "The self-test stopped: the counter's test did not pass on the chip."
            return FlashResult(status=counted.status, board=found.name, message=message, verdict=counted)
        stages = [stage for stage in counted.stages if stage.name == "board"]
    result = flash(
        bundled("examples") / "blinky" / "blinky.v",
        tests=bundled("testbenches") / "test_blinky.py",
        board=board,
        parameters={"CLK_HZ": round(found.clock.mhz * 1e6)},
        pins=options.pins,
        dry_run=dry_run,
        on_stage=options.on_stage,
        notify=options.notify,
    )
    if result.verdict:
        others = [stage for stage in result.verdict.stages if not (stages and stage.name == "board")]
        result.verdict.stages = [*others, *stages]
    if not on_board:
        result.message += (
            " No test ran on the chip: this board needs --on-board PORT and --uart-pins for that."
        )
    if result.programmed:
        result.message += " The self-test is complete if led0 now blinks once a second."
    return result


def _serial_port(board: Board) -> str:
    ports = usb.serial_ports({programmer.usb for programmer in board.programmers})
    devices = {(port.location or "").partition(":")[0] for port in ports}
    if len(devices) != 1:
        trouble = f"No serial port of the {board.title} was found. {board.connect}"
        raise UnavailableError(
            f"{'Several boards are plugged in. Unplug the others.' if devices else trouble} "
            "To name the port yourself, pass --on-board PORT."
        )
    # A two-channel FTDI chip programs on its first channel and has the UART on its second.
    return str(max(ports).device)
