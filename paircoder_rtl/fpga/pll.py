"""A PLL, or the part's own oscillator, set up for a frequency, as Verilog."""

from dataclasses import dataclass

from paircoder_rtl.fpga.boards import Board

TOLERANCE = 0.01
"""How far a clock may be from what a design assumes. A UART bears about twice this."""


@dataclass(frozen=True)
class ClockSource:
    """Verilog that drives the wires `clock` and `locked`."""

    mhz: float
    verilog: str
    description: str


def same_frequency(one: float, other: float) -> bool:
    return abs(one - other) <= TOLERANCE * other


def oscillator(board: Board, mhz: float) -> ClockSource | None:
    """The setting nearest to `mhz`, if the part has an oscillator."""
    found = board.family.oscillator(board, mhz)
    return found and ClockSource(*found, f"the FPGA's own oscillator gives {found[0]} MHz, to within 10%")


def pll(board: Board, reference: str, mhz: float) -> ClockSource | None:
    """The setting nearest to `mhz`, if there is one, fed by the board's clock on `reference`."""
    found = board.family.pll(board, reference, mhz)
    given = board.clock.mhz
    return found and ClockSource(*found, f"a PLL makes {found[0]:.6g} MHz from the board's {given:g} MHz")
