"""`boards`: the boards that are known, and what each offers."""

from paircoder_rtl.fpga.boards import Board, board_files, load_board
from paircoder_rtl.verdict import Record, Versioned


class BoardResource(Record):
    name: str
    pin: str
    direction: str
    active_low: bool
    alias: str | None


class BoardInfo(Record):
    name: str
    title: str
    family: str
    part: str
    package: str
    clock_mhz: float
    uart_bridge: bool
    programmers: list[str]
    loads_sram: bool
    note: str
    resources: list[BoardResource]


class BoardList(Versioned):
    boards: list[BoardInfo]


def boards(name: str | None = None) -> BoardList:
    """Every known board, or the one with this name or .toml path."""
    names = [name] if name else [str(path) for path in board_files().values()]
    return BoardList(boards=[_info(load_board(each)) for each in names])


def _info(board: Board) -> BoardInfo:
    return BoardInfo(
        name=board.name,
        title=board.title,
        family=board.family.name,
        part=board.part,
        package=board.package,
        clock_mhz=board.clock.mhz,
        uart_bridge=bool(board.uart and board.uart.bridge),
        programmers=[programmer.tool for programmer in board.programmers],
        loads_sram=any("sram" in programmer.memories for programmer in board.programmers),
        note=board.note,
        resources=[
            BoardResource(
                name=r.name, pin=r.pad.site, direction=r.direction, active_low=r.active_low, alias=r.alias
            )
            for r in board.resources.values()
        ],
    )
