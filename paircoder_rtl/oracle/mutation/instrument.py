"""All mutants in one netlist, each switched on by one bit of a select wire."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

from paircoder_rtl.netlist.model import Bit, Cell, Netlist, Wire
from paircoder_rtl.netlist.yosys import TO_WORDS
from paircoder_rtl.oracle.mutation.mutants import OTHER_OPERATOR, Mutant, Site, Sites

SELECT = "paircoder_select"

# Named wires stay for tests that read them. Logic that could only give equivalent mutants goes.
PREPARE = (
    *TO_WORDS,
    "setattr -set keep 1 w:* w:$* %d w:*$func$* %d",
    "opt_clean",
    "opt_muxtree",
    "opt_expr -mux_undef -keepdc",
    "opt_reduce -fine t:$mux",
    "opt_clean",
    "wreduce -keepdc -memx",
    "opt_clean",
)


def open_up(netlist: Netlist, written: Collection[str]) -> None:
    """Give reset values and bare wiring a pin that can be mutated. A test sets the `written` wires."""
    drivers = {bit: cell for cell in netlist.cells for bit in cell.outputs()}
    for cell in list(netlist.cells):
        if cell.type == "$adff":
            _load_instead_of_reset(cell)
        elif cell.type == "$pmux":
            _chain(netlist, cell, drivers)
    inner = {bit for name in written if name not in netlist.ports for bit in netlist.nets[name].bits}
    for name, bits in netlist.port_bits("output").items():
        # A port that shared its nets with a register would take the register's place in the Verilog.
        if "z" not in bits and (any(bit not in drivers for bit in bits) or not inner.isdisjoint(bits)):
            net = netlist.nets[name]
            netlist.nets[f"$inside${name}"] = net
            buffer = netlist.add("$pos", len(bits), A=bits)
            buffer.attributes = {"src": net.attributes.get("src", "")}
            netlist.nets[name] = replace(net, bits=buffer.pins["Y"], attributes={})
            netlist.ports[name].bits = buffer.pins["Y"]
    # So would any other name for it.
    stored = {bit for name in written for bit in netlist.nets[name].bits if bit in drivers}
    for name, net in list(netlist.nets.items()):
        if not (
            name.startswith("$") or name in written or name in netlist.ports or stored.isdisjoint(net.bits)
        ):
            netlist.nets[f"$inside${name}"] = net
            copy = netlist.add("$pos", len(net.bits), A=net.bits)
            netlist.nets[name] = replace(net, bits=copy.pins["Y"], attributes={})


def instrument(sites: Sites, mutants: Mapping[int, Mutant], width: int, wanted: Collection[str]) -> Netlist:
    """A copy in which bit n of SELECT switches on mutant n."""
    netlist = sites.netlist.copy()
    select = netlist.wire(width, SELECT)
    by_site: dict[Site, dict[Mutant, Bit]] = defaultdict(dict)
    for number, mutant in mutants.items():
        by_site[mutant.site][mutant] = select[number]
    # Inputs first, so that a second operator reads them as the first one does.
    for site in sorted(by_site, key=lambda site: site.pin == "Y"):
        _mutate_pin(
            netlist,
            netlist.cell_named[sites.cells[site].name],
            site.pin,
            len(sites.bits(site)),
            by_site[site],
        )
    _name_wires(netlist, {*wanted, *netlist.ports, SELECT})
    return netlist


def _mutate_pin(netlist: Netlist, cell: Cell, pin: str, width: int, switches: Mapping[Mutant, Bit]) -> None:
    before = cell.pins[pin]
    if cell.is_output(pin):
        cell.pins[pin] = netlist.wire(width)
    value = cell.pins[pin][:width]
    masks: dict[str, list[Bit]] = defaultdict(lambda: ["0"] * width)
    for mutant, switch in switches.items():
        masks[mutant.change][mutant.position] = switch
    for change, mask in masks.items():
        if change == "operator":
            other = netlist.add(OTHER_OPERATOR[cell.type], width, A=cell.pins["A"], B=cell.pins["B"])
            other.parameters = cell.parameters
            last = netlist.add("$mux", width, A=value, B=other.pins["Y"], S=mask[:1])
        elif change == "zero":
            last = netlist.add("$and", width, A=value, B=netlist.add("$not", width, A=mask).pins["Y"])
        else:
            last = netlist.add("$or" if change == "one" else "$xor", width, A=value, B=mask)
        value = last.pins["Y"]
    if cell.is_output(pin):
        last.pins["Y"] = before
    else:
        cell.pins[pin] = value * (len(before) // width)


def _name_wires(netlist: Netlist, names: Collection[str]) -> None:
    """One wire for each result. Left alone, Yosys scatters the bits over aliases, and Icarus crawls."""
    initial = netlist.initial_values()
    for name in [name for name in netlist.nets if name not in names]:
        del netlist.nets[name]
    named = {bit for net in netlist.nets.values() for bit in net.bits}
    for number, cell in enumerate(netlist.cells):
        if bits := [bit for bit in cell.outputs() if bit not in named]:
            netlist.nets[f"$result${number}"] = Wire(bits)
    for net in netlist.nets.values():
        values = "".join(initial.get(bit, "x") for bit in reversed(net.bits))
        net.attributes = {"init": values} if values.strip("x") else {}


def _load_instead_of_reset(cell: Cell) -> None:
    parameters = cell.parameters
    cell.type = "$aldff"
    parameters["ALOAD_POLARITY"] = parameters.pop("ARST_POLARITY")
    cell.pins["ALOAD"] = cell.pins.pop("ARST")
    cell.pins["AD"] = list(reversed(parameters.pop("ARST_VALUE")))
    cell.directions = dict.fromkeys(cell.pins, "input") | {"Q": "output"}


def _chain(netlist: Netlist, cell: Cell, drivers: Mapping[Bit, Cell]) -> None:
    """A mutant can select two branches of a `case`, which simulation and proof must resolve alike."""
    netlist.cells.remove(cell)
    value, width = cell.pins["A"], len(cell.pins["A"])
    for index, select in enumerate(cell.pins["S"]):
        choice = cell.pins["B"][index * width : (index + 1) * width]
        mux = netlist.add("$mux", width, A=value, B=choice, S=[select])
        branch = drivers.get(select, cell)
        mux.attributes = (branch if branch.span and "_CMP" in branch.name else cell).attributes
        value = mux.pins["Y"]
    mux.pins["Y"] = cell.pins["Y"]
