"""The source lines that assign a signal."""

import re
from collections.abc import Mapping

from paircoder_rtl.debug.logic import Bit, Logic
from paircoder_rtl.debug.moment import Moment
from paircoder_rtl.design.outline import outline_of

Place = tuple[str, int]

_DECLARES_VARIABLE = re.compile(r"\b(?:reg|logic|integer|bit)\b[^;]*$")


def assignments(files: Mapping[str, str], logic: Logic | None, top: str, signal: str) -> list[Place]:
    """Those of the signal under each of its names: an output may be assigned deep inside an instance.

    `files` are the sources with their comments blanked.
    """
    if logic is None or signal not in logic.nets:
        return _in_module(files, top, signal, None)
    bits = logic.nets[signal].bits
    aliases = {
        name for bit in bits for name in logic.names_of(bit) if set(logic.nets[name].bits) <= set(bits)
    }
    places = []
    for name in [signal, *sorted(aliases - {signal})]:
        places += _in_module(files, top, name, logic.nets[name].place)
    cells = (logic.driver(bit) for bit in bits)
    return list(dict.fromkeys(places or (cell.place for cell in cells if cell and cell.place)))


def likeliest(
    places: list[Place], logic: Logic, signal: str, now: Moment, before: Moment | None
) -> Place | None:
    """Of a signal's assignments, the one on the branch that was taken."""
    bit: Bit = logic.nets[signal].bits[0]
    moment = now
    register = logic.driver(bit)
    if register and register.is_register and before and "D" in register.ports:
        bit, moment = register.ports["D"][logic.drivers[bit][1]], before
    found = None
    passed = set()
    while (cell := logic.driver(bit)) and cell not in passed and not cell.is_register:
        passed.add(cell)
        chosen = moment.chosen(cell) if cell.kind in ("$mux", "$pmux") else None
        if cell.place in places and chosen is None:
            return cell.place
        if chosen is None:
            break
        if cell.place and cell.kind == "$mux" and chosen != cell.ports["A"]:
            file, line = cell.place
            found = next((place for place in places if place[0] == file and place[1] >= line), found)
        bit = chosen[logic.drivers[bit][1]]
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
