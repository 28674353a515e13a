"""Which of a board's resources a port takes by its name."""

import re
from collections.abc import Sequence

from paircoder_rtl.design.model import Port
from paircoder_rtl.fpga.boards import Board, Resource
from paircoder_rtl.netlist import names

_SYNONYMS = {
    r"(sys_?|board_|a)?cl(oc)?k(_?\d+(m|mhz)?)?": "clk",
    r"leds": "led",
    r"btns|buttons?": "btn",
    r"sws|switch(es)?": "sw",
    r"(uart_?)?txd?": "uart_tx",
    r"(uart_?)?rxd?": "uart_rx",
    r"led_?([rgb])(ed|reen|lue)?": r"led_\1",
    r"button_?(\d+)": r"btn\1",
}


def is_reset(port: Port) -> bool:
    return port.direction == "input" and port.width == 1 and names.is_reset(port.name)


def resources_for(board: Board, port: Port) -> list[Resource]:
    """The resources that a port takes by its name alone, lowest bit first. Empty if there are none."""
    name = names.plain(port.name).removesuffix("_n")
    for pattern, meaning in _SYNONYMS.items():
        name = re.sub(f"^(?:{pattern})$", meaning, name)
    single = board.find(name)
    found = ([single] if single else board.group(name))[: port.width]
    suits = len(found) == port.width and all(r.direction in (port.direction, "inout") for r in found)
    return found if suits else []


def unmapped(board: Board, ports: Sequence[Port]) -> list[str]:
    """The ports that neither take a pin by name nor are driven by the power-on reset."""
    return [port.name for port in ports if not is_reset(port) and not resources_for(board, port)]


def guide(board: Board) -> str:
    """For a prompt: how to name the ports of a top module for this board."""
    return (
        f"{board.describe()}\n"
        "Give each port one of these names; use only those that you need. A vector named led, btn or sw "
        "takes those resources from number 0 up. In the design, 1 means lit, pressed or on: the board's own "
        "polarity is handled outside it. An input named rst is an active-high synchronous reset, asserted at "
        f"power-up. The clock is {round(board.clock.mhz * 1e6)} Hz."
    )
