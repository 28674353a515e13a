"""A mutant in the words of the source."""

from collections.abc import Callable

from paircoder_rtl.netlist.model import Bit, Cell, Netlist
from paircoder_rtl.oracle.mutation.mutants import OTHER_OPERATOR, Mutant, Sites

_SYMBOLS = {
    "$add": "+",
    "$sub": "-",
    "$mul": "*",
    "$and": "&",
    "$or": "|",
    "$xor": "^",
    "$logic_and": "&&",
    "$logic_or": "||",
    "$lt": "<",
    "$le": "<=",
    "$gt": ">",
    "$ge": ">=",
    "$shl": "<<",
    "$shr": ">>",
    "$sshr": ">>>",
}
_CHANGES = {"zero": "is stuck at 0", "one": "is stuck at 1", "invert": "is inverted"}
_LONGEST_QUOTE = 60

LineReader = Callable[[str, int], str]


def describe(mutant: Mutant, sites: Sites, line: LineReader) -> str:
    """Such as "bit 2 of the reset value of `count` is inverted"."""
    netlist, cell, pin = sites.netlist, sites.cells[mutant.site], mutant.site.pin
    if mutant.change == "operator":
        quote = _quote(cell, line)
        return f"`{_SYMBOLS[cell.type]}` becomes `{_SYMBOLS[OTHER_OPERATOR[cell.type]]}`" + _after(
            " in ", quote
        )
    bits = sites.bits(mutant.site)
    bit = bits[mutant.position]
    which = f"bit {mutant.position} of " if len(bits) > 1 else ""
    change = _CHANGES[mutant.change]
    if cell.is_register:
        register = _quoted(netlist.label(cell.pins["Q"][mutant.position])) or "a register"
        if pin in ("ALOAD", "EN"):
            role = "reset" if pin == "ALOAD" else "enable"
            return f"the {role} input of {_target(netlist, cell.pins['Q'][0]) or 'a register'} {change}"
        return f"the {'reset' if pin == 'AD' else 'next'} value of {register} {change}"
    if cell.memory:
        access = "read" if cell.type.startswith("$memrd") else "write"
        role = {"ADDR": "address", "DATA": "data", "EN": "enable"}[pin]
        return f"{which}the {access} {role} of `{cell.memory}` {change}"
    quote = _quote(cell, line)
    target = _target(netlist, cell.pins["Y"][min(mutant.position, len(cell.pins["Y"]) - 1)])
    if pin == "Y":
        return f"{which}{quote or _unnamed(cell) + _after(' for ', target)} {change}"
    where = _after(" in ", quote) or _after(" where it goes to ", target)
    if isinstance(bit, str):
        return f"{which}{_constant(bits)} {change}{where}"
    if name := netlist.label(bit):
        return f"`{name}` {change}{where}"
    driver = netlist.drivers.get(bit)
    return f"{which}{(driver and (_quote(driver, line) or _unnamed(driver))) or 'a value'} {change}{where}"


def _unnamed(cell: Cell) -> str:
    if "_CMP" in cell.name or "_CTRL" in cell.name:
        return "the match of the case label"
    return "the value" if len(cell.outputs()) > 1 or cell.type in ("$mux", "$pos") else "the condition"


def _constant(bits: list[Bit]) -> str:
    digits = "".join(str(bit) for bit in reversed(bits))
    return f"the constant {int(digits, 2)}" if set(bits) <= {"0", "1"} else "a constant"


def _quote(cell: Cell, line: LineReader) -> str:
    """The expression that the cell computes. The spans of `if` and `case` logic hold no expression."""
    span = cell.span
    if not span or span.line != span.end_line or "$proc" in cell.name or cell.name.startswith("$added"):
        return ""
    text = line(span.file, span.line)[span.column - 1 : span.end_column - 1].strip()
    return _quoted(text) if len(text) <= _LONGEST_QUOTE and text.count("(") == text.count(")") else ""


def _target(netlist: Netlist, bit: Bit) -> str:
    """The nearest named signal that the bit feeds."""
    seen: set[Bit] = set()
    while bit not in netlist.names and bit not in seen and netlist.readers[bit]:
        seen.add(bit)
        reader = netlist.readers[bit][0]
        if reader.memory or not reader.outputs():
            return _quoted(reader.memory)
        bit = reader.outputs()[0]
    return _quoted(netlist.names[bit][0]) if bit in netlist.names else ""


def _quoted(text: str | None) -> str:
    return f"`{text}`" if text else ""


def _after(words: str, text: str) -> str:
    return words + text if text else ""
