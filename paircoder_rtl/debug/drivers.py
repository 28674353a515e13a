"""The source lines that assign a signal, and which of them did so at a given moment."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from paircoder_rtl.debug.account import SourceLine
from paircoder_rtl.debug.moment import Moment
from paircoder_rtl.design.outline import outline_of
from paircoder_rtl.design.sources import Sources
from paircoder_rtl.design.statements import Extent, Statements
from paircoder_rtl.netlist import cones
from paircoder_rtl.netlist.model import Bit, Cell, Netlist
from paircoder_rtl.netlist.places import Place, spans_in
from paircoder_rtl.verdict import clip

_DECLARES_VARIABLE = re.compile(r"\b(?:reg|logic|integer|bit)\b[^;]*$")
_MULTIPLEXERS = ("$mux", "$pmux")


class _Assignment(NamedTuple):
    file: str
    start: int
    end: int
    is_whole: bool

    def is_in(self, file: str, extent: Extent) -> bool:
        return self.file == file and extent[0] <= self.start < extent[1]


class Drivers:
    def __init__(self, files: Mapping[str, str], netlist: Netlist | None, top: str) -> None:
        """`files` are the sources with their comments blanked."""
        self._files, self._netlist, self._top = files, netlist, top
        self._code = cache(lambda file: Statements(files.get(file, "")))
        self._units = cache(lambda file: outline_of(files[file]).units)

    def all_of(self, signal: str) -> list[Place]:
        return [self._place(each) for group in self._by_name(signal) for each in group]

    def taken(self, signal: str, bit: Bit, moment: Moment) -> list[Place] | None:
        """Those that gave this bit its value, the deepest first; None if it is a register that kept it.

        For a register, `moment` is just before the clock edge.
        """
        netlist = moment.netlist
        register = cell if (cell := netlist.drivers.get(bit)) and cell.is_register else None
        resetting = register is not None and moment.is_resetting(register)
        start = next(iter(cones.own_inputs(netlist, bit)), "x") if register else bit
        path = [] if resetting else list(cones.walk([start], lambda here: _passed_on(moment, here)))
        cells = [netlist.drivers[here] for here in path if here in netlist.drivers]
        groups = [self._executed(group, register, cells, moment) for group in self._by_name(signal)]
        if register and path[-1:] == [bit] and not any(self._holding(group, cells) for group in groups):
            return None
        found = []
        for group in sorted(filter(None, groups), key=lambda group: self._is_wiring(group[0])):
            last_whole = max((n for n, each in enumerate(group) if each.is_whole), default=0)
            # An asynchronous reset is the first branch of its block, and leaves no multiplexer.
            found += group[:1] if resetting else self._holding(group, cells) or group[last_whole:]
        return list(dict.fromkeys(map(self._place, found))) or ([cell.place] if cell and cell.place else [])

    def _executed(
        self, group: list[_Assignment], register: Cell | None, cells: list[Cell], moment: Moment
    ) -> list[_Assignment]:
        """Less those in another block, or on a branch that the multiplexers show was not taken."""
        span = register.span if register else None
        if span and (block := self._code(span.file).block_at(span.line, span.column)):
            group = [each for each in group if each.is_in(span.file, block)] or group
        for cell in cells:
            for file, extent in self._not_taken(cell, moment):
                group = [each for each in group if not each.is_in(file, extent)]
        return group

    def _not_taken(self, mux: Cell, moment: Moment) -> Iterator[tuple[str, Extent]]:
        # `proc` gives its cells two places: the branch, and then the whole statement.
        spans = spans_in(mux.attributes.get("src", ""))
        if mux.type not in _MULTIPLEXERS or len(spans) != 2:
            return
        whole = spans[1]
        code = self._code(whole.file)
        branches = code.branches_at(whole.line, whole.column)
        for select in mux.pins["S"] if branches else ():
            label = moment.netlist.drivers.get(select) if mux.type == "$pmux" else mux
            own = spans_in(label.attributes.get("src", "")) if label else []
            if own[1:] != [whole] or moment.bit(select) not in "01":
                continue
            at = code.offset(own[0].line, own[0].column)
            if (own[0].line, own[0].column) == (own[0].end_line, own[0].end_column):
                # read_verilog places a case item at the end of the one before.
                mine = min(branches, key=lambda b: (abs(code.line(b[0]) - own[0].line), abs(b[0] - at)))
            else:
                mine = next((branch for branch in branches if branch[1] > at), branches[0])
            is_taken = moment.bit(select) == "1"
            yield from ((whole.file, branch) for branch in branches if (branch == mine) != is_taken)

    def _holding(self, group: list[_Assignment], cells: list[Cell]) -> list[_Assignment]:
        """The assignment whose right-hand side holds the first operator on the value's way."""
        for cell in cells:
            spans = spans_in(cell.attributes.get("src", ""))
            if len(spans) == 1 and not cell.is_register:
                file, at = spans[0].file, self._code(spans[0].file).offset(spans[0].line, spans[0].column)
                return [each for each in group if each.file == file and each.start <= at <= each.end]
        return []

    def _is_wiring(self, assignment: _Assignment) -> bool:
        text = self._files[assignment.file][assignment.start : assignment.end]
        return bool(re.fullmatch(r"[^=<]*=\s*[A-Za-z_][\w.]*\s*(\[[^]]*\]\s*)*", text))

    def _place(self, assignment: _Assignment) -> Place:
        return assignment.file, self._code(assignment.file).line(assignment.start)

    def _by_name(self, signal: str) -> list[list[_Assignment]]:
        """Under each of its names: an output may be assigned deep inside an instance."""
        netlist = self._netlist
        if netlist is None or signal not in netlist.nets:
            return [self._in_module(signal, None)]
        bits = netlist.nets[signal].bits
        aliases = {name for name in netlist.names_of(*bits) if set(netlist.nets[name].bits) <= set(bits)}
        return [
            self._in_module(name, netlist.nets[name].place) for name in [signal, *sorted(aliases - {signal})]
        ]

    def _in_module(self, signal: str, declared: Place | None) -> list[_Assignment]:
        """Within the module that declares the signal; where the netlist does not say which, the top."""
        found: list[_Assignment] = []
        for file, text in self._files.items():
            for module in self._units(file) if declared is None or declared[0] == file else ():
                if declared:
                    first, last = map(self._code(file).line, module.span)
                    owns = first <= declared[1] <= last
                else:
                    owns = module.name == self._top and "." not in signal
                if owns:
                    found += _assignments(file, text, *module.span, signal.rpartition(".")[2])
        return found


def source_line(sources: Sources, place: Place) -> SourceLine:
    name, number = place
    text = clip(" ".join(sources.line(name, number).split()), 140)
    return SourceLine(file=sources.origin(name), line=number, text=text)


def steering(moment: Moment, bit: Bit) -> Iterable[Bit]:
    """The nets that decided this bit, back to the nearest registers: no multiplexer's other inputs."""
    netlist = moment.netlist

    def sources(here: Bit) -> list[Bit]:
        cell = netlist.drivers.get(here)
        if cell is None or (cell.is_register and here != bit):
            return []
        if passed := _passed_on(moment, here):
            return [*passed, *cell.pins["S"]]
        return cones.own_inputs(netlist, here) + cones.shared_inputs(cell)

    return cones.walk([bit], sources, counts=netlist.aliases.__contains__)


def _passed_on(moment: Moment, bit: Bit) -> list[Bit]:
    cell = moment.netlist.drivers.get(bit)
    chosen = moment.chosen(cell) if cell and cell.type in _MULTIPLEXERS else None
    return [chosen[moment.netlist.positions[bit]]] if chosen else []


def _assignments(file: str, code: str, start: int, end: int, name: str) -> Iterator[_Assignment]:
    selects = r"(?:\s*\[(?:[^\[\]]|\[[^\[\]]*\])*\])*"
    target = re.compile(
        rf"(?<![\w.$]){re.escape(name)}{selects}\s*(?:(?:,[^;=(){{}}]*)?\}}\s*)?(?:<=|[-+|&^]?=(?!=))"
    )
    for match in target.finditer(code, start, end):
        statement = code[max(code.rfind(";", 0, match.start()) + 1, start) : match.start()]
        while (shorter := re.sub(r"\([^()]*\)", "", statement)) != statement:
            statement = shorter
        statement = statement.rpartition(")")[2]  # the rest of a for loop's header
        compares = match[0].endswith("<=") and "=" in statement
        if "(" not in statement and not compares and not _DECLARES_VARIABLE.search(statement):
            yield _Assignment(file, match.start(), code.find(";", match.end()), "[" not in match[0])
