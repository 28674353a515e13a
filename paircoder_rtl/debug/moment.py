"""The values of a netlist at one moment, and a few cycles on.

A waveform stops where its test fails, and holds only named signals. Evaluating Yosys's word-level cells fills
in the rest: which branch was taken, and what the next clock edge would bring. It only ever adds to evidence.
"""

import operator
from collections.abc import Callable, Iterable, Mapping

from paircoder_rtl.netlist.model import Bit, Cell, Netlist

UNKNOWN = "?"
"""What we could not work out, as opposed to an X that the simulator would show."""

_DEEPEST = 150
_LONGEST_SHIFT = 1 << 16
_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "$add": operator.add,
    "$sub": operator.sub,
    "$mul": operator.mul,
    "$xor": operator.xor,
    "$xnor": lambda a, b: ~(a ^ b),
    "$eq": operator.eq,
    "$ne": operator.ne,
    "$lt": operator.lt,
    "$le": operator.le,
    "$gt": operator.gt,
    "$ge": operator.ge,
    "$not": lambda a, _: ~a,
    "$neg": lambda a, _: -a,
    "$pos": lambda a, _: a,
    "$logic_not": lambda a, _: not a,
    "$reduce_or": lambda a, _: a != 0,
    "$reduce_bool": lambda a, _: a != 0,
    "$shl": lambda a, b: a << min(b, _LONGEST_SHIFT),
    "$sshl": lambda a, b: a << min(b, _LONGEST_SHIFT),
    "$sshr": operator.rshift,
}
_REDUCTIONS: dict[str, Callable[[str], int]] = {
    "$reduce_and": lambda a: "0" not in a,
    "$reduce_xor": lambda a: a.count("1") % 2,
    "$reduce_xnor": lambda a: 1 - a.count("1") % 2,
}


class Moment:
    def __init__(self, netlist: Netlist, values: Mapping[str, str]) -> None:
        """`values` are named signals as a waveform has them."""
        self.netlist = netlist
        self._known: dict[Bit, str] = {}
        self._depth = 0
        self._inputs = netlist.port_bits("input", "inout")
        for name, value in values.items():
            if name in netlist.nets and len(netlist.nets[name].bits) == len(value):
                self._known.update(zip(netlist.nets[name].bits, reversed(value), strict=True))

    def of(self, name: str) -> str:
        return self.word(self.netlist.nets[name].bits)

    def word(self, bits: Iterable[Bit]) -> str:
        """The most significant bit first."""
        return "".join([self.bit(bit) for bit in bits])[::-1]

    def bit(self, bit: Bit) -> str:
        if isinstance(bit, str):
            return bit
        if bit not in self._known:
            cell = self.netlist.drivers.get(bit)
            if cell is None or "Y" not in cell.pins or self._depth > _DEEPEST:
                return UNKNOWN
            outputs = cell.pins["Y"]
            missing = [output for output in outputs if output not in self._known]
            self._known.update(dict.fromkeys(missing, UNKNOWN))  # ends a walk round a loop
            self._depth += 1
            computed = dict(zip(outputs, reversed(self._compute(cell)), strict=True))
            self._depth -= 1
            self._known.update({output: computed[output] for output in missing})
        return self._known[bit]

    def chosen(self, cell: Cell) -> list[Bit] | None:
        """The input that a multiplexer passes on; None if its select is not known."""
        select = self.word(cell.pins["S"])[::-1]
        width = len(cell.pins["Y"])
        if "1" in select:
            return cell.pins["B"][select.index("1") * width :][:width]
        return None if select.strip("0") else cell.pins["A"]

    def is_resetting(self, register: Cell) -> bool:
        """Whether its asynchronous reset or load is active."""
        pins = [pin for pin in ("ARST", "ALOAD") if pin in register.pins]
        return any(self.word(register.pins[pin]) == str(register.number(f"{pin}_POLARITY")) for pin in pins)

    def with_only(self, kept: Iterable[Bit], inputs: Mapping[str, str]) -> "Moment":
        """These bits as they are, other values at the inputs, and all else to be worked out again."""
        changed = Moment(self.netlist, {name: inputs[name] for name in self._inputs if name in inputs})
        changed._known.update({bit: self.bit(bit) for bit in kept})
        return changed

    def after_edge(self, cells: Iterable[Cell], clock: str, level: str) -> "Moment":
        """One edge later, with the inputs as they are. Registers on any other edge become unknown."""
        later = Moment(self.netlist, {name: self.of(name) for name in self._inputs})
        edge = (self.netlist.nets[clock].bits, int(level))
        for cell in cells:
            if cell.type in ("$dff", "$adff") and (cell.pins["CLK"], cell.number("CLK_POLARITY")) == edge:
                taken = self.word(cell.pins["Q" if self.is_resetting(cell) else "D"])
                later._known.update(zip(cell.pins["Q"], reversed(taken), strict=True))
        return later

    def _compute(self, cell: Cell) -> str:
        width = len(cell.pins["Y"])
        if cell.type in ("$mux", "$pmux"):
            chosen = self.chosen(cell)
            return self.word(chosen) if chosen else _lost(self.word(cell.pins["S"])) * width
        if cell.type == "$tribuf":
            enable = self.word(cell.pins["EN"])
            return (
                self.word(cell.pins["A"])
                if enable == "1"
                else ("z" if enable == "0" else _lost(enable)) * width
            )
        a, b = (self.word(cell.pins.get(port, ["0"])) or "0" for port in "AB")
        a_signed, b_signed = bool(cell.number("A_SIGNED")), bool(cell.number("B_SIGNED"))
        if cell.type in ("$and", "$or"):
            pairs = zip(_extended(a, width, a_signed), _extended(b, width, b_signed), strict=True)
            return "".join(_gate(x + y, "0" if cell.type == "$and" else "1") for x, y in pairs)
        if cell.type in ("$logic_and", "$logic_or"):
            truth = _gate(_gate(a, "1") + _gate(b, "1"), "0" if cell.type == "$logic_and" else "1")
            return truth.rjust(width, "0")
        if (a + b).strip("01"):
            return _lost(a + b) * width
        right = _number(b, b_signed)
        if cell.type in _REDUCTIONS:
            result = _REDUCTIONS[cell.type](a)
        elif cell.type in ("$shr", "$shift", "$shiftx") and right >= 0:
            result = int(_extended(a, max(width, len(a)), a_signed), 2) >> right
        elif cell.type in _ARITHMETIC and not ("sh" in cell.type and right < 0):
            result = _ARITHMETIC[cell.type](_number(a, a_signed), right)
        else:
            return UNKNOWN * width
        return format(result & ((1 << width) - 1), f"0{width}b")


def _gate(bits: str, dominant: str) -> str:
    """AND (0 dominates) or OR (1 dominates) of all the bits."""
    if dominant in bits:
        return dominant
    return _lost(bits) if bits.strip("01") else bits[0]


def _lost(bits: str) -> str:
    return UNKNOWN if UNKNOWN in bits else "x"


def _extended(bits: str, width: int, signed: bool) -> str:
    return bits.rjust(width, bits[0] if signed else "0")[-width:]


def _number(bits: str, signed: bool) -> int:
    return int(bits, 2) - (1 << len(bits) if signed and bits[0] == "1" else 0)
