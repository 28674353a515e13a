"""Which nets and ports are clocks, and on which edge. `graph` sorts them into domains."""

from collections.abc import Iterable

from paircoder_rtl.netlist import names, vendor
from paircoder_rtl.netlist.cones import upstream
from paircoder_rtl.netlist.model import Cell, Netlist, nets


def clock_nets(netlist: Netlist) -> list[int]:
    return list(dict.fromkeys(bit for cell in netlist.cells for bit in cell.clocks))


def clock_ports(netlist: Netlist) -> list[str]:
    """The labels of the port bits that clock registers, directly or through gates."""
    return inputs_behind(netlist, *clock_nets(netlist))


def reference_ports(netlist: Netlist) -> list[str]:
    """Those that feed a PLL."""
    makers = [cell for cell in netlist.cells if cell.makes_clock]
    return inputs_behind(
        netlist, *nets(*(c.pins.get(pin, []) for c in makers for pin in vendor.REFERENCE_PINS))
    )


def inputs_behind(netlist: Netlist, *clocks: int) -> list[str]:
    """The input ports that make these clock nets. Of a gated clock's, only the one named as a clock."""
    inputs = netlist.port_labels("input", "inout")
    found: list[str] = []
    for clock in clocks:
        cone = set(upstream(netlist, [clock]))
        ports = [label for label, net in inputs.items() if net in cone]
        from_pll = any(net in netlist.drivers and netlist.drivers[net].makes_clock for net in cone)
        found += list(filter(names.mentions_clock, ports)) or ([] if from_pll else ports)
    return list(dict.fromkeys(found))


def on_rising_edge(cell: Cell, pin: str) -> bool:
    settings = cell.parameters
    if not cell.is_primitive:
        return "1" in settings.get(f"{pin}_POLARITY", "")
    inverted = "1" in settings.get("NEG_TRIGGER", "") or settings.get(f"{pin}MUX", "").strip() == "INV"
    return not (inverted or pin.endswith("N") or vendor.FALLING_EDGE.fullmatch(cell.type))


def clock_signals(netlist: Netlist, cells: Iterable[Cell]) -> dict[str, int]:
    """The one-bit signals that clock these cells, in their order, with the level that the edge goes to."""
    found: dict[str, int] = {}
    for cell in cells:
        for pin in cell.clock_pins:
            for name in netlist.names_of(*cell.pins[pin]):
                if len(netlist.nets[name].bits) == 1:
                    found.setdefault(name, int(on_rising_edge(cell, pin)))
    return found
