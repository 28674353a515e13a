"""The module that is really built: the design with its pins, its clock and a power-on reset."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby

from paircoder_rtl.errors import InputError
from paircoder_rtl.fpga import pll
from paircoder_rtl.fpga.boards import Board
from paircoder_rtl.fpga.families.family import Pad
from paircoder_rtl.fpga.flow import INNER_CLOCK
from paircoder_rtl.fpga.pinmap import Connection, PinMap
from paircoder_rtl.fpga.timing import asked
from paircoder_rtl.netlist.clocks import (
    clock_nets,
    clock_ports,
    reference_ports,
)
from paircoder_rtl.netlist.cones import upstream
from paircoder_rtl.netlist.model import Netlist

TOP = "paircoder_top"
FILE = f"{TOP}.v"
INSTANCE = "paircoder_design"

RESET_MICROSECONDS = 110
"""The iCE40's own oscillator settles in 100 and may run 10% fast. Its block RAM reads as zero for about 3."""
_LEAST_RESET_CYCLES = 128
_FASTEST_MHZ = 400
"""Taken for a clock whose settings do not fix its frequency."""

# Counting starts again while the button is down or the PLL unlocked, which also takes the bounce out of
# the release. No count before the last has all of that one's bits set.
_POWER_ON_RESET = """\
  reg [1:0] released_{n} = 0;
  reg [{top}:0] count_{n} = 0;
  reg running_{n} = 0;
  always @(posedge {clock}) begin
    released_{n} <= {{released_{n}[0], {released}}};
    count_{n} <= released_{n}[1] ? count_{n} + 1'b1 : 0;
    running_{n} <= released_{n}[1] && (running_{n} || (count_{n} & {last}) == {last});
  end"""


@dataclass(frozen=True)
class BoardTop:
    pins: PinMap
    verilog: str
    pads: dict[str, Pad]
    """By the top's port."""
    clocks: dict[str, float]
    """MHz at the top's clock ports."""
    delivered: dict[str, float]
    """MHz at the design's clock ports."""
    resets: dict[str, str]
    """For each reset port, the top's register that is 1 once it is released."""
    source: pll.ClockSource | None


def pin_name(bit: Connection) -> str:
    return f"pin_{bit.resource.pad.site}" if bit.resource else ""


def inner_clock(design: Netlist) -> str | None:
    """The name of the busiest clock that comes from a PLL or an oscillator inside the design."""
    for net in sorted(clock_nets(design), key=lambda net: -sum(net in c.clocks for c in design.cells)):
        for bit in upstream(design, [net]):
            if bit in design.drivers and design.drivers[bit].makes_clock and design.labels_of(bit):
                return design.labels_of(bit)[0]
    return None


def wrap(top: str, design: Netlist, pins: PinMap, wanted: Mapping[str, float], *, add_pll: bool) -> BoardTop:
    """`wanted` is --clock. With `add_pll`, the board's clock is turned into the one that it asks for."""
    board = pins.board
    clocking = {*clock_ports(design), *reference_ports(design)}
    clock_bits = [bit for bit in pins.connections if bit.label in clocking]
    on_board_clock = [
        bit
        for bit in clock_bits
        if bit.oscillator or (bit.resource and bit.resource.pad.site == board.clock.pin)
    ]
    source = _clock_source(pins, design, on_board_clock, wanted, add_pll)
    made = {bit.label for bit in on_board_clock} if source else set()
    clocks, delivered = {}, {}
    for bit in clock_bits:
        if bit not in on_board_clock:
            at_pin = _outside_clock(bit, pins, wanted)
        else:
            at_pin = board.clock.mhz if add_pll else asked(wanted, bit.label, design, board.clock.mhz)
        delivered[bit.label] = source.mhz if source and bit.label in made else at_pin
        if bit.resource:
            clocks[pin_name(bit)] = at_pin

    def level(bit: Connection) -> str:
        """What the board gives an input."""
        if bit.oscillator and bit.label not in made:
            raise InputError(f"--pin {bit.label}=osc: {bit.label} clocks nothing.")
        plain = "clock" if bit.label in made else pin_name(bit) or f"1'b{bit.constant}"
        return f"~{plain}" if bit.inverted else plain

    body = ["  wire clock, locked;", source.verilog] if source else []
    extra = []
    reset_clock = next(map(level, [*on_board_clock, *clock_bits]), None)
    reset_mhz = next((delivered[bit.label] for bit in [*on_board_clock, *clock_bits]), 0)
    if inner := inner_clock(design):
        reset_clock = INNER_CLOCK
        made_inside = pll.made_clocks(design, board, delivered)
        reset_mhz = {
            design.labels_of(net)[0]: mhz for net, mhz in made_inside.items() if design.labels_of(net)
        }.get(inner, _FASTEST_MHZ)
        body.append(f"  wire {INNER_CLOCK};")
        extra.append(f".{INNER_CLOCK}({INNER_CLOCK})")
    last = max(math.ceil(RESET_MICROSECONDS * reset_mhz), _LEAST_RESET_CYCLES) - 1
    nets, resets, lit = {}, {}, {}
    for n, bit in enumerate(pins.connections):
        outside = bit.resource is not None or bit.constant is not None
        if bit.reset_level is not None and reset_clock:
            released = ["locked"] if source else []
            released += [f"({level(bit)}) != 1'b{bit.reset_level}"] if outside else []
            body.append(
                _POWER_ON_RESET.format(
                    n=n,
                    clock=reset_clock,
                    released=" && ".join(released) or "1'b1",
                    top=last.bit_length() - 1,
                    last=last,
                )
            )
            resets[bit.label] = f"running_{n}"
            nets[bit.label] = f"~running_{n}" if bit.reset_level else f"running_{n}"
        elif bit.reset_level is not None and not outside:
            raise InputError(
                f"{bit.label} cannot have a power-on reset in a design with no clock. Give it a --pin."
            )
        elif bit.port.direction == "input":
            nets[bit.label] = level(bit)
        elif bit.resource and _needs_led_driver(bit, board, design):
            nets[bit.label] = f"out_{n}"
            body.append(f"  wire out_{n};")
            lit[bit.resource.pad.site] = (pin_name(bit), "~" * (not bit.inverted) + f"out_{n}")
        elif bit.resource and not bit.inverted:
            nets[bit.label] = pin_name(bit)
        else:
            nets[bit.label] = f"out_{n}"
            body.append(
                f"  wire out_{n};" + (f"\n  assign {pin_name(bit)} = ~out_{n};" if bit.resource else "")
            )
    body += [board.family.led_driver(board, lit)] if lit else []
    pinned = {pin_name(bit): (bit, bit.resource.pad) for bit in pins.connections if bit.resource}
    ports = [f"    {bit.port.direction} wire {name}" for name, (bit, _) in pinned.items()]
    hookup = [
        f".\\{name} ({{{', '.join(nets[bit.label] for bit in reversed(list(bits)))}}})"
        for name, bits in groupby(pins.connections, key=lambda bit: bit.port.name)
    ]
    verilog = "\n".join(
        [
            f"// {top} on the {board.title}.",
            *(f"//   {bit.label}: {bit}" for bit in pins.connections),
            f"module {TOP} (\n" + ",\n".join(ports) + "\n);",
            *body,
            f"  \\{top} {INSTANCE} (\n      " + ",\n      ".join([*hookup, *extra]) + "\n  );",
            "endmodule\n",
        ]
    )
    pads = {name: pad for name, (_, pad) in pinned.items()}
    return BoardTop(pins, verilog, pads, clocks, delivered, resets, source)


def _needs_led_driver(bit: Connection, board: Board, design: Netlist) -> bool:
    """A plain output on the pin of an LED with no resistor, by whichever name the pin was given."""
    net = design.by_label[bit.label]
    is_plain = (
        net not in design.pad_nets
        and net != "z"
        and getattr(design.drivers.get(net), "type", "") != "$tribuf"
    )
    sinks = {led.pin for led in board.leds if led.current_sink}
    return bool(
        bit.resource and bit.resource.pad.site in sinks and bit.port.direction == "output" and is_plain
    )


def _clock_source(
    pins: PinMap, design: Netlist, bits: list[Connection], wanted: Mapping[str, float], add_pll: bool
) -> pll.ClockSource | None:
    if not bits:
        return None
    board = pins.board
    rates = {asked(wanted, bit.label, design, board.clock.mhz) for bit in bits}
    if len({bit.oscillator for bit in bits}) > 1 or (add_pll and len(rates) > 1):
        names = " and ".join(bit.label for bit in bits)
        raise InputError(
            f"{names} ask for different clocks, and only one can be made. Use a PLL in the design."
        )
    mhz = max(rates)
    if bits[0].oscillator:
        source = pll.oscillator(board, mhz)
    elif not add_pll or pll.same_frequency(board.clock.mhz, mhz):
        return None
    else:
        source = None if reference_ports(design) else pll.pll(board, pin_name(bits[0]), mhz)
    if add_pll and not (source and pll.same_frequency(source.mhz, mhz)):
        nearest = f" At best {source.description}." if source else ""
        raise InputError(
            f"{mhz:g} MHz cannot be made on {board.name}, whose clock is {board.clock.mhz:g} MHz.{nearest} "
            "Choose another --clock."
        )
    return source


def _outside_clock(bit: Connection, pins: PinMap, wanted: Mapping[str, float]) -> float:
    if bit.resource is None:
        raise InputError(f"{bit.label} is a clock, and cannot be tied. Try --pin {bit.label}=clk.")
    in_file = {name.lower(): mhz for name, mhz in pins.file.clocks.items()}
    mhz = wanted.get(bit.label) or in_file.get(bit.label.lower()) or wanted.get("")
    if mhz is None and bit.resource.kind not in ("button", "switch"):
        raise InputError(
            f"{bit.label} is a clock on pin {bit.resource.pad.site}, which is not the board's clock "
            f"(pin {pins.board.clock.pin}). Give its frequency with --clock {bit.label}=MHZ."
        )
    return mhz or pins.board.clock.mhz
