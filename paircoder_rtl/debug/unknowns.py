"""Follow an X back through logic and time to where it began."""

from dataclasses import dataclass

from paircoder_rtl.debug.logic import Bit, Cell, Logic
from paircoder_rtl.debug.moment import UNKNOWN, Moment
from paircoder_rtl.debug.timeline import Trace

_MOST_STEPS = 400
_MOST_REGISTERS = 16


@dataclass(frozen=True)
class Origin:
    path: list[str]
    """The named signals that carried it, the failing one first."""
    cause: str
    place: tuple[str, int] | None


def origin_of_unknown(trace: Trace, logic: Logic, cone: list[str], signal: str, time: int) -> Origin | None:
    moment = Moment(logic, trace.at(cone, time))
    bit = _first_unknown(moment, logic.nets[signal].bits)
    path = [signal]
    passed: list[tuple[Bit, int]] = []
    place = logic.nets[signal].place
    for _ in range(_MOST_STEPS):
        if bit is None:
            return None
        name = next((name for name in logic.names_of(bit) if name in trace.signals), None)
        if name and name not in path and logic.nets[name].bits != logic.nets[path[-1]].bits:
            path.append(name)
        cell = logic.driver(bit)
        if cell is None:
            return Origin(
                path, _undriven(logic, bit, name or path[-1]), logic.nets[name].place if name else place
            )
        place = cell.place or place
        if "Q" in cell.ports and name:
            since = _unknown_since(trace, logic, name, bit, time)
            if since:
                time = since - 1
                moment = Moment(logic, trace.at(cone, time))
            inputs = [*cell.ports.get("ARST", ()), cell.ports["D"][logic.drivers[bit][1]]]
            source = _first_unknown(moment, inputs)
            if not since and (source is None or (bit, time) in passed or moment.bit(source) == UNKNOWN):
                cause = f"{name} is X from power-up: no initial value, reset or load has reached it"
                return Origin(
                    path[: path.index(name) + 1] if name in path else path, cause, logic.nets[name].place
                )
            passed.append((bit, time))
            if source is None or len(passed) > _MOST_REGISTERS:
                return Origin(path, f"{name} became X at {trace.vcd.time_text(since)}", place)
        elif (source := _unknown_input(moment, logic, cell, bit)) is None:
            return Origin(path, _made_by(cell, moment), place)
        bit = source
    return None


def _first_unknown(moment: Moment, bits: list[Bit]) -> Bit | None:
    """A bit that is surely X or Z, else one that might be."""
    return next((bit for wanted in ("xz", UNKNOWN) for bit in bits if moment.bit(bit) in wanted), None)


def _unknown_input(moment: Moment, logic: Logic, cell: Cell, bit: Bit) -> Bit | None:
    index = logic.drivers[bit][1]
    if cell.kind in ("$mux", "$pmux"):
        chosen = moment.chosen(cell)
        return _first_unknown(moment, [chosen[index]] if chosen else cell.ports["S"])
    if cell.kind.startswith("$memrd"):
        return _first_unknown(moment, cell.ports["ADDR"])
    return _first_unknown(moment, cell.own_inputs(index) + cell.shared_inputs)


def _unknown_since(trace: Trace, logic: Logic, name: str, bit: Bit, time: int) -> int:
    """When this bit last stopped being 0 or 1; 0 if it never was, as far back as we look."""
    position = -1 - logic.nets[name].bits.index(bit)
    since = 0
    for change in reversed(trace.changes(name, time, 256)):
        if len(change.value) >= -position and change.value[position] in "01":
            return since
        since = change.time
    return 0


def _undriven(logic: Logic, bit: Bit, name: str) -> str:
    if port := logic.input_of(bit):
        return f"the input {port} is not 0 or 1: the test does not drive it"
    if word := next((word for word in logic.names_of(bit) if word.endswith("]")), None):
        return f"{word} is read, but nothing writes it"
    return f"{name} is given X or Z, or has no driver" if isinstance(bit, str) else f"nothing drives {name}"


def _made_by(cell: Cell, moment: Moment) -> str:
    if cell.kind.startswith("$memrd"):
        memory, address = (
            cell.parameters["MEMID"].lstrip("\\"),
            int(moment.word(cell.ports["ADDR"]) or "0", 2),
        )
        return f"{memory}[{address}] is read, but was never written with a known value or is out of range"
    if cell.kind in ("$div", "$mod") and "1" not in moment.word(cell.ports["B"]):
        return "it is a division by zero"
    if cell.kind == "$shiftx":
        return "a bit is selected out of range"
    return "its inputs are known: look for a second driver, or a block that does not run when they change"
