"""A PLL, or the iCE40 UltraPlus's oscillator, set up for a frequency, as Verilog."""

from dataclasses import dataclass

from paircoder_rtl.fpga.boards import Board

TOLERANCE = 0.01
"""How far a clock may be from what a design assumes. A UART bears about twice this."""

_OSCILLATOR_MHZ = (48, 24, 12, 6)
_FILTER_STEPS_MHZ = (0, 17, 26, 44, 66, 101)


@dataclass(frozen=True)
class ClockSource:
    """Verilog that drives the wires `clock` and `locked`."""

    mhz: float
    verilog: str
    description: str


def same_frequency(one: float, other: float) -> bool:
    return abs(one - other) <= TOLERANCE * other


def oscillator(mhz: float) -> ClockSource:
    """The setting nearest to `mhz`."""
    nearest = min(_OSCILLATOR_MHZ, key=lambda setting: abs(setting - mhz))
    verilog = (
        f'  SB_HFOSC #(.CLKHF_DIV("0b{_OSCILLATOR_MHZ.index(nearest):02b}"))\n'
        "      oscillator (.CLKHFPU(1'b1), .CLKHFEN(1'b1), .CLKHF(clock));\n"
        "  assign locked = 1'b1;"
    )
    return ClockSource(nearest, verilog, f"the FPGA's own oscillator gives {nearest} MHz, to within 10%")


def pll(board: Board, reference: str, mhz: float) -> ClockSource | None:
    """The setting nearest to `mhz`, if there is one, fed by the board's clock on `reference`."""
    found = _ice40(board, reference, mhz) if board.family == "ice40" else _ecp5(board, reference, mhz)
    if found is None:
        return None
    return ClockSource(*found, f"a PLL makes {found[0]:.6g} MHz from the board's {board.clock.mhz:g} MHz")


def _ice40(board: Board, reference: str, mhz: float) -> tuple[float, str] | None:
    given = board.clock.mhz
    settings = [
        (given / r * f / 2**q, r, f, q)
        for r in range(1, 17)
        for f in range(1, 129)
        for q in range(1, 7)
        if 10 <= given / r <= 133 and 533 <= given / r * f <= 1066 and 16 <= given / r * f / 2**q <= 275
    ]
    if not settings:
        return None
    made, r, f, q = min(settings, key=lambda setting: abs(setting[0] - mhz))
    # The UltraPlus's PLL shares a cell with pin 35, which can then reach it only as its pad.
    on_pad = board.chip.is_ultraplus and board.package.lower() == "sg48" and board.clock.pin == "35"
    kind, pin = ("SB_PLL40_PAD", "PACKAGEPIN") if on_pad else ("SB_PLL40_CORE", "REFERENCECLK")
    filter_range = sum(given / r >= step for step in _FILTER_STEPS_MHZ)
    return made, (
        f"  {kind} #(.FEEDBACK_PATH(\"SIMPLE\"), .DIVR(4'd{r - 1}), .DIVF(7'd{f - 1}), .DIVQ(3'd{q}),\n"
        f"      .FILTER_RANGE(3'd{filter_range}))\n"
        f"      pll (.{pin}({reference}), .RESETB(1'b1), .BYPASS(1'b0), .PLLOUTGLOBAL(clock), .LOCK(locked));"
    )


def _ecp5(board: Board, reference: str, mhz: float) -> tuple[float, str] | None:
    """The primary output closes the loop and the secondary one is the clock, which gives finer steps."""
    given = board.clock.mhz
    settings = [
        (vco / divide, r, f, p, divide)
        for r in range(1, 129)
        if 10 <= given / r <= 400
        for f in range(1, 81)
        for p in range(2, 129)
        if 400 <= (vco := given / r * f * p) <= 800
        for divide in [min(max(round(vco / mhz), 2), 128)]
    ]
    if not settings:
        return None
    made, r, f, p, divide = min(settings, key=lambda setting: round(abs(setting[0] - mhz), 6))
    return made, (
        "  wire feedback;\n"
        '  (* ICP_CURRENT = "12", LPF_RESISTOR = "8", MFG_ENABLE_FILTEROPAMP = "1", MFG_GMCREF_SEL = "2" *)\n'
        f'  EHXPLLL #(.FEEDBK_PATH("CLKOP"), .CLKI_DIV({r}), .CLKFB_DIV({f}), .CLKOP_DIV({p}),\n'
        f'      .CLKOP_CPHASE({p - 1}), .CLKOS_ENABLE("ENABLED"),\n'
        f"      .CLKOS_DIV({divide}), .CLKOS_CPHASE({divide - 1}))\n"
        f"      pll (.CLKI({reference}), .CLKFB(feedback), .CLKOP(feedback), .CLKOS(clock), .LOCK(locked),\n"
        "      .RST(1'b0), .STDBY(1'b0), .PHASESEL0(1'b0), .PHASESEL1(1'b0), .PHASEDIR(1'b1),\n"
        "      .PHASESTEP(1'b1), .PHASELOADREG(1'b1), .PLLWAKESYNC(1'b0), .ENCLKOP(1'b0));"
    )
