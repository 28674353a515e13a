"""Which inputs reset registers, and at which level. `formal.resets` finds how long they must be held."""

from collections import Counter
from dataclasses import dataclass

from paircoder_rtl.netlist import names
from paircoder_rtl.netlist.model import Bit, Cell, Netlist


@dataclass(frozen=True)
class Reset:
    port: str
    """The label of an input bit."""
    level: int


def resets(netlist: Netlist) -> dict[Cell, tuple[Reset, list[Bit]]]:
    """The registers that an input forces to a constant, whatever else happens; and that constant's bits."""
    inputs = {bit: label for label, bit in netlist.port_labels("input").items()}
    found = {}
    for cell in netlist.cells:
        if cell.is_register and (forcing := _forcing(netlist, cell)):
            bit, level = before_inverters(netlist, *forcing[:2])
            if bit in inputs:
                found[cell] = Reset(inputs[bit], level), forcing[2]
    return found


def reset_level(netlist: Netlist, label: str) -> int:
    """The level at which this input resets the most bits; where it resets none, what its name suggests."""
    levels: Counter[int] = Counter()
    for reset, value in resets(netlist).values():
        if reset.port == label:
            levels[reset.level] += len(value)
    return levels.most_common(1)[0][0] if levels else names.active_level(label.partition("[")[0])


def _forcing(netlist: Netlist, register: Cell) -> tuple[Bit, int, list[Bit]] | None:
    for pin in ("ARST", "SRST"):
        if pin in register.pins:
            value: list[Bit] = [*reversed(register.parameters[f"{pin}_VALUE"])]
            return register.pins[pin][0], register.number(f"{pin}_POLARITY"), value
    # Until `opt_dff`, a synchronous reset is the last multiplexer before the flip-flop.
    mux = netlist.drivers.get(register.pins["D"][0]) if register.type == "$dff" else None
    if mux and mux.type == "$mux":
        for pin, level in (("B", 1), ("A", 0)):
            if set(mux.pins[pin]) <= {"0", "1"}:
                chosen = dict(zip(mux.pins["Y"], mux.pins[pin], strict=True))
                return mux.pins["S"][0], level, [chosen.get(bit, "x") for bit in register.pins["D"]]
    return None


def before_inverters(netlist: Netlist, bit: Bit, level: int) -> tuple[Bit, int]:
    """`!rst_n` and `rst_n == 0` alike."""
    passed = set()
    while (cell := netlist.drivers.get(bit)) and cell not in passed:
        passed.add(cell)
        (source, *rest), other = cell.pins.get("A") or ["x"], cell.pins.get("B", [])
        if any(extra != "0" for extra in rest + other[1:]):
            break
        if cell.type in ("$not", "$logic_not"):
            level = 1 - level
        elif cell.type in ("$eq", "$ne") and other[0] in ("0", "1"):
            level ^= (cell.type == "$eq") != (other[0] == "1")
        else:
            break
        bit = source
    return bit, level
