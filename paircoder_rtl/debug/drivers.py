"""The source lines that assign a signal."""

import re
from collections.abc import Mapping

from paircoder_rtl.debug.moment import Moment
from paircoder_rtl.design.outline import outline_of
from paircoder_rtl.netlist.model import Bit, Netlist
from paircoder_rtl.netlist.places import Place

_DECLARES_VARIABLE = re.compile(r"\b(?:reg|logic|integer|bit)\b[^;]*$")


def assignments(files: Mapping[str, str], netlist: Netlist | None, top: str, signal: str) -> list[Place]:
    """Those of the signal under each of its names: an output may be assigned deep inside an instance.

    `files` are the sources with their comments blanked.
    """
    if netlist is None or signal not in netlist.nets:
        return _in_module(files, top, signal, None)
    bits = netlist.nets[signal].bits
    aliases = {
        name for bit in bits for name in netlist.names_of(bit) if set(netlist.nets[name].bits) <= set(bits)
    }
    places = []
    for name in [signal, *sorted(aliases - {signal})]:
        places += _in_module(files, top, name, netlist.nets[name].place)
    cells = (netlist.drivers.get(bit) for bit in bits)
    return list(dict.fromkeys(places or (cell.place for cell in cells if cell and cell.place)))


def likeliest(
    places: list[Place], netlist: Netlist, signal: str, now: Moment, before: Moment | None
) -> Place | None:
    """Of a signal's assignments, the one on the branch that was taken."""
    bit: Bit = netlist.nets[signal].bits[0]
    moment = now
    register = netlist.drivers.get(bit)
    if register and register.is_flip_flop and before and "D" in register.pins:
        bit, moment = register.pins["D"][netlist.positions[bit]], before
    found = None
    passed = set()
    while (cell := netlist.drivers.get(bit)) and cell not in passed and not cell.is_flip_flop:
        passed.add(cell)
        chosen = moment.chosen(cell) if cell.type in ("$mux", "$pmux") else None
        if cell.place in places and chosen is None:
            return cell.place
        if chosen is None:
            break
        if cell.place and cell.type == "$mux" and chosen != cell.pins["A"]:
            file, line = cell.place
            found = next((place for place in places if place[0] == file and place[1] >= line), found)
        bit = chosen[netlist.positions[bit]]
    return found


def _in_module(files: Mapping[str, str], top: str, signal: str, declared: Place | None) -> list[Place]:
    """Within the module that declares the signal; where the netlist does not say which, the top."""
    places = []
    for file, text in files.items():
        for module in outline_of(text).units if declared is None or declared[0] == file else ():
            if declared:
                owns = _line_at(text, module.span[0]) <= declared[1] <= _line_at(text, module.span[1])
            else:
                owns = module.name == top and "." not in signal
            if owns:
                places += [(file, n) for n in _assigning_lines(text, *module.span, signal.rpartition(".")[2])]
    return places


def _assigning_lines(code: str, start: int, end: int, name: str) -> list[int]:
    selects = r"(?:\s*\[(?:[^\[\]]|\[[^\[\]]*\])*\])*"
    target = re.compile(
        rf"(?<![\w.$]){re.escape(name)}{selects}\s*(?:(?:,[^;=(){{}}]*)?\}}\s*)?(?:<=|[-+|&^]?=(?!=))"
    )
    lines = []
    for match in target.finditer(code, start, end):
        statement = code[max(code.rfind(";", 0, match.start()) + 1, start) : match.start()]
        while (shorter := re.sub(r"\([^()]*\)", "", statement)) != statement:
            statement = shorter
        statement = statement.rpartition(")")[2]  # the rest of a for loop's header
        compares = match[0].endswith("<=") and "=" in statement
        if "(" not in statement and not compares and not _DECLARES_VARIABLE.search(statement):
            lines.append(_line_at(code, match.start()))
    return lines


def _line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1
