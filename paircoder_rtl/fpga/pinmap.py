"""Which pin, constant or nothing each bit of a design's ports is connected to."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from paircoder_rtl.design.model import Port
from paircoder_rtl.errors import InputError
from paircoder_rtl.fpga import constraints, port_names
from paircoder_rtl.fpga.boards import Board, Resource
from paircoder_rtl.fpga.families.family import Constraints
from paircoder_rtl.netlist import names
from paircoder_rtl.netlist.model import Netlist
from paircoder_rtl.netlist.resets import reset_level

_NUMBER = re.compile(r"(?:\d*'|0)(?P<base>[bhxd])(?P<digits>[0-9a-f_]+)|(?P<decimal>\d+)")
_BASES = {"b": 2, "d": 10, "h": 16, "x": 16}


@dataclass(frozen=True)
class Connection:
    """One bit of a port. With no resource, constant, oscillator or reset, it is left open."""

    port: Port
    label: str
    resource: Resource | None = None
    inverted: bool = False
    """An inverter lies between the pin and the port."""
    constant: int | None = None
    oscillator: bool = False
    reset_level: int | None = None
    """For a reset, the level that the power-on reset drives."""

    def __str__(self) -> str:
        sources = ["power-on reset"] if self.reset_level is not None else []
        if self.resource:
            pin = f"pin {self.resource.pad.site}" + (", inverted" if self.inverted else "")
            sources.append(pin if self.resource.name.startswith("pin:") else f"{self.resource.name} ({pin})")
        elif self.constant is not None:
            sources.append(f"constant {self.constant}")
        return " and ".join(sources) or ("oscillator" if self.oscillator else "open")


@dataclass(frozen=True)
class PinMap:
    board: Board
    connections: list[Connection]
    """Port by port, lowest bit first."""
    unmapped: list[str]
    file: Constraints

    def require_complete(self) -> None:
        if self.unmapped:
            shown = ", ".join(self.unmapped[:12]) + (" and more" if len(self.unmapped) > 12 else "")
            raise InputError(
                f"No pin of {self.board.name} is given for {shown}. Add --pin PORT=RESOURCE for each "
                f"(`paircoder-rtl boards {self.board.name}` lists the resources), tie an input with "
                "--pin PORT=0, or leave an output with --pin PORT=open."
            )


def map_ports(
    board: Board, ports: Sequence[Port], design: Netlist, pins: Mapping[str, str], file: Path | None
) -> PinMap:
    """`pins` outranks the constraints file. Names count only where there is no file."""
    mapper = _Mapper(board, ports, design)
    given = constraints.read(file, board.family) if file else Constraints()
    for port in ports:
        mapper.from_file(port, given) if file else mapper.from_name(port)
    # Whole ports first, so that one bit can be an exception.
    for selector, text in sorted(pins.items(), key=lambda pin: "[" in pin[0]):
        mapper.from_flag(selector.strip(), text.strip().lower())
    connections, unmapped = [], []
    for port in ports:
        missing = [label for label in mapper.bits[port.name] if label not in mapper.found]
        unmapped += [port.name] if len(missing) == port.width else missing
        connections += [mapper.found[label] for label in mapper.bits[port.name] if label in mapper.found]
    if pins or file or not unmapped:
        _refuse_conflicts(board, connections)
    return PinMap(board, connections, unmapped, given)


class _Mapper:
    def __init__(self, board: Board, ports: Sequence[Port], design: Netlist) -> None:
        self._board, self._ports, self._design = board, ports, design
        tristate = {bit for cell in design.cells if cell.type == "$tribuf" for bit in cell.drives}
        self._direct = {
            label
            for label, bit in design.port_labels("input", "output").items()
            if bit in tristate or bit in design.pad_nets or bit == "z"
        } | design.port_labels("inout").keys()
        self.bits = {port.name: list(design.ports[port.name].labels(port.name)) for port in ports}
        resets = filter(port_names.is_reset, ports)
        self.found = {label: self._blank(port, label) for port in resets for label in self.bits[port.name]}

    def from_name(self, port: Port) -> None:
        for label, resource in zip(
            self.bits[port.name], port_names.resources_for(self._board, port), strict=False
        ):
            self.found[label] = self._to_resource(self._blank(port, label), resource, invert=False)

    def from_file(self, port: Port, given: Constraints) -> None:
        any_case = {name.lower(): pad for name, pad in given.pads.items()}
        for label in self.bits[port.name]:
            spellings = [label, *([port.name, f"{port.name}[0]"] if port.width == 1 else [])]
            pads = [*map(given.pads.get, spellings), *(any_case.get(name.lower()) for name in spellings)]
            if pad := next(filter(None, pads), None):
                own = self._board.pad_at(pad.site)
                pad = replace(pad, settings={**own.settings, **pad.settings})
                resource = Resource(f"pin:{pad.site}", "connector", "inout", pad)
                self.found[label] = replace(self._blank(port, label), resource=resource)

    def from_flag(self, selector: str, text: str) -> None:
        port, bits = self._select(selector)
        try:
            terms = self._terms(text, len(bits))
            for label, term in zip(bits, terms, strict=True):
                self.found[label] = self._connect(self._blank(port, label), term)
        except InputError as error:
            raise InputError(f"--pin {selector}={text}: {error}") from None

    def _select(self, selector: str) -> tuple[Port, list[str]]:
        name = selector.partition("[")[0]
        port = next((p for p in self._ports if p.name == name), None)
        port = port or next((p for p in self._ports if p.name.lower() == name.lower()), None)
        if port is None:
            known = ", ".join(p.name for p in self._ports)
            raise InputError(f"--pin {selector}: the design has no such port. Its ports are {known}.")
        bits = self.bits[port.name]
        if selector == name or (port.width == 1 and selector == f"{name}[0]"):
            return port, bits
        span = re.fullmatch(r"\[(\d+)(?::(\d+))?\]", selector[len(name) :])
        ends = [f"{port.name}[{index}]" for index in span.groups(span[1])] if span else [""]
        if not set(ends) <= set(bits):
            raise InputError(f"--pin {selector}: {port.name} runs from {bits[-1]} to {bits[0]}.")
        low, high = sorted(map(bits.index, ends))
        return port, bits[low : high + 1]

    def _terms(self, text: str, width: int) -> list[str]:
        """One term for each bit, lowest first."""
        if text == "open":
            return [text] * width
        if number := _NUMBER.fullmatch(text):
            try:
                value = int(number["decimal"] or number["digits"], _BASES[number["base"] or "d"])
            except ValueError:
                raise InputError("that is not a number.") from None
            if value >> width:
                raise InputError(
                    f"{value} does not fit in {width} bit(s). A package pin is written pin:{value}."
                )
            return [str(value >> bit & 1) for bit in range(width)]
        name = text.lstrip("~!")
        group = [text[: -len(name)] + resource.name for resource in self._board.group(name)]
        terms = group[:width] or [term.strip() for term in reversed(text.strip("{}").split(","))]
        if len(terms) != width:
            raise InputError(f"the port has {width} bit(s), and this gives {len(terms)}.")
        return terms

    def _connect(self, bit: Connection, term: str) -> Connection:
        is_input = bit.port.direction == "input"
        if marked := re.fullmatch(r"([~!]?)reset(?:\+(.+))?", term):
            if not is_input:
                raise InputError("only an input can be a reset.")
            bit = replace(bit, reset_level=reset_level(self._design, bit.label) ^ bool(marked[1]))
            return self._connect(bit, marked[2]) if marked[2] else bit
        if term == "open":
            if is_input:
                raise InputError("an input cannot be left open. Tie it to 0 or 1.")
            return bit
        if term in ("0", "1", "osc"):
            if not is_input:
                raise InputError("only an input can be tied. An unused output is left with `open`.")
            if term == "osc" and not self._board.family.oscillator(self._board, self._board.clock.mhz):
                raise InputError("only iCE40 UltraPlus parts have an oscillator fit to clock a design.")
            return replace(bit, oscillator=True) if term == "osc" else replace(bit, constant=int(term))
        resource = self._board.resource(term.lstrip("~!"))
        if resource.direction not in (bit.port.direction, "inout"):
            raise InputError(
                f"{bit.label} is an {bit.port.direction}, and {resource.name} an {resource.direction}."
            )
        return self._to_resource(bit, resource, invert=term[0] in "~!")

    def _to_resource(self, bit: Connection, resource: Resource, invert: bool) -> Connection:
        """A lit LED or a pressed button goes with the port's active level, whatever the board's wiring."""
        if resource.kind == "clock" and self._board.clock.is_internal:
            return replace(bit, oscillator=True, inverted=invert)
        if bit.label in self._direct:
            if invert:
                raise InputError(
                    f"{bit.label} is three-state or belongs to an I/O primitive: it cannot be inverted."
                )
        elif resource.kind in ("led", "button", "switch"):
            low = not (names.active_level(bit.port.name) if bit.reset_level is None else bit.reset_level)
            invert ^= resource.active_low ^ low
        return replace(bit, resource=resource, inverted=invert)

    def _blank(self, port: Port, label: str) -> Connection:
        return Connection(
            port, label, reset_level=reset_level(self._design, label) if port_names.is_reset(port) else None
        )


def _refuse_conflicts(board: Board, connections: list[Connection]) -> None:
    users: dict[str, Connection] = {}
    for bit in connections:
        if bit.resource is None:
            continue
        site = bit.resource.pad.site
        other = users.setdefault(site, bit)
        if other is not bit and {other.port.direction, bit.port.direction} != {"input"}:
            raise InputError(f"{other.label} and {bit.label} are both on pin {site}. Move one with --pin.")
        if site == board.clock.pin and bit.port.direction != "input":
            raise InputError(f"{bit.label} would drive pin {site} against the board's oscillator. Move it.")
