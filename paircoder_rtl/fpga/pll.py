"""PLLs and the part's own oscillator: as Verilog for a frequency, and what those of a design make."""

from collections.abc import Mapping
from dataclasses import dataclass

from paircoder_rtl.fpga.boards import Board
from paircoder_rtl.netlist import vendor
from paircoder_rtl.netlist.cones import upstream
from paircoder_rtl.netlist.model import Netlist, nets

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


def pll(board: Board, reference: str, mhz: float, passed: str = "") -> ClockSource | None:
    """The setting nearest to `mhz`, if there is one, fed by the board's clock on `reference`."""
    found = board.family.pll(board, reference, mhz, passed)
    given = board.clock.mhz
    return found and ClockSource(*found, f"a PLL makes {found[0]:.6g} MHz from the board's {given:g} MHz")


def made_clocks(design: Netlist, board: Board, at_ports: Mapping[str, float]) -> dict[int, float]:
    """MHz by net, at the outputs of PLLs and oscillators. A port not in `at_ports` has the board's clock."""
    known = {design.by_label.get(port): mhz for port, mhz in at_ports.items()}
    made: dict[int, float] = {}
    makers = [cell for cell in design.cells if cell.makes_clock]
    # Once for each, as one may feed the next.
    for maker in makers * len(makers):
        fed_by = upstream(design, nets(*(maker.pins.get(pin, []) for pin in vendor.REFERENCE_PINS)))
        reference = next(filter(None, (made.get(net) or known.get(net) for net in fed_by)), board.clock.mhz)
        for pin, bits in maker.pins.items():
            if mhz := board.family.made_mhz(maker, pin, reference):
                made |= dict.fromkeys(nets(bits), mhz)
    return made
