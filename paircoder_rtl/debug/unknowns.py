"""Follow an X back through logic and time to where it began."""

from dataclasses import dataclass

from paircoder_rtl.debug.moment import UNKNOWN, Moment
from paircoder_rtl.debug.timeline import Trace
from paircoder_rtl.netlist import cones
from paircoder_rtl.netlist.model import Bit, Cell, Netlist
from paircoder_rtl.netlist.places import Place

_MOST_STEPS = 400
_MOST_REGISTERS = 16


@dataclass(frozen=True)
class Origin:
    path: list[str]
    """The named signals that carried it, the failing one first."""
    cause: str
    place: Place | None


def origin_of_unknown(
    trace: Trace, netlist: Netlist, cone: list[str], signal: str, time: int
) -> Origin | None:
    moment = Moment(netlist, trace.at(cone, time))
    bit = _first_unknown(moment, netlist.nets[signal].bits)
    path = [signal]
    passed: list[tuple[Bit, int]] = []
    place = netlist.nets[signal].place
    for _ in range(_MOST_STEPS):
        if bit is None:
            return None
        name = next((name for name in netlist.names_of(bit) if name in trace.signals), None)
        if name and name not in path and netlist.nets[name].bits != netlist.nets[path[-1]].bits:
            path.append(name)
        cell = netlist.drivers.get(bit)
        if cell and moment.bit(bit) == "z" and (buffer := _released_by(netlist, moment, bit)):
            cause = (
                f"the design releases {name or path[-1]} (high impedance), and nothing else drives it. An "
                "open-drain or three-state line needs a pull-up or another driver in the test"
            )
            return Origin(path, cause, buffer.place)
        if cell is None:
            return Origin(
                path, _undriven(netlist, bit, name or path[-1]), netlist.nets[name].place if name else place
            )
        place = cell.place or place
        if "Q" in cell.pins and name:
            since = _unknown_since(trace, netlist, name, bit, time)
            if since:
                time = since - 1
                moment = Moment(netlist, trace.at(cone, time))
            inputs = [*cell.pins.get("ARST", ()), cell.pins["D"][netlist.positions[bit]]]
            source = _first_unknown(moment, inputs)
            if not since and (source is None or (bit, time) in passed or moment.bit(source) == UNKNOWN):
                cause = f"{name} is X from power-up: no initial value, reset or load has reached it"
                return Origin(
                    path[: path.index(name) + 1] if name in path else path, cause, netlist.nets[name].place
                )
            passed.append((bit, time))
            if source is None or len(passed) > _MOST_REGISTERS:
                return Origin(path, f"{name} became X at {trace.vcd.time_text(since)}", place)
        elif (source := _unknown_input(moment, netlist, cell, bit)) is None:
            return Origin(path, _made_by(cell, moment), place)
        bit = source
    return None


def _released_by(netlist: Netlist, moment: Moment, bit: Bit) -> Cell | None:
    """The cell that chooses Z for a net that is Z."""
    cell = netlist.drivers[bit]
    if cell.type == "$tribuf":
        return cell if moment.word(cell.pins["EN"]) == "0" else None
    chosen = moment.chosen(cell) if cell.type in ("$mux", "$pmux") else None
    return cell if chosen and chosen[netlist.positions[bit]] == "z" else None


def _first_unknown(moment: Moment, bits: list[Bit]) -> Bit | None:
    """A bit that is surely X or Z, else one that might be."""
    return next((bit for wanted in ("xz", UNKNOWN) for bit in bits if moment.bit(bit) in wanted), None)


def _unknown_input(moment: Moment, netlist: Netlist, cell: Cell, bit: Bit) -> Bit | None:
    index = netlist.positions[bit]
    if cell.type in ("$mux", "$pmux"):
        chosen = moment.chosen(cell)
        return _first_unknown(moment, [chosen[index]] if chosen else cell.pins["S"])
    if cell.type == "$tribuf":
        return _first_unknown(moment, [*cell.pins["EN"], cell.pins["A"][index]])
    if cell.type.startswith("$memrd"):
        return _first_unknown(moment, cell.pins["ADDR"])
    return _first_unknown(moment, cones.own_inputs(netlist, bit) + cones.shared_inputs(cell))


def _unknown_since(trace: Trace, netlist: Netlist, name: str, bit: Bit, time: int) -> int:
    """When this bit last stopped being 0 or 1; 0 if it never was, as far back as we look."""
    position = -1 - netlist.nets[name].bits.index(bit)
    since = 0
    for change in reversed(trace.changes(name, time, 256)):
        if len(change.value) >= -position and change.value[position] in "01":
            return since
        since = change.time
    return 0


def _undriven(netlist: Netlist, bit: Bit, name: str) -> str:
    inputs = netlist.port_bits("input", "inout")
    if port := next((port for port in netlist.names_of(bit) if port in inputs), None):
        return f"the input {port} is not 0 or 1: the test does not drive it"
    if word := next((word for word in netlist.names_of(bit) if word.endswith("]")), None):
        return f"{word} is read, but nothing writes it"
    return f"{name} is given X or Z, or has no driver" if isinstance(bit, str) else f"nothing drives {name}"


def _made_by(cell: Cell, moment: Moment) -> str:
    if cell.type.startswith("$memrd"):
        address = int(moment.word(cell.pins["ADDR"]) or "0", 2)
        return (
            f"{cell.memory}[{address}] is read, but was never written with a known value or is out of range"
        )
    if cell.type in ("$div", "$mod") and "1" not in moment.word(cell.pins["B"]):
        return "it is a division by zero"
    if cell.type == "$shiftx":
        return "a bit is selected out of range"
    return "its inputs are known: look for a second driver, or a block that does not run when they change"
