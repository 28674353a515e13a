"""Verilog's operators, unknown values included, built from one kind of gate: `s ? b : a`.

A literal is twice a node's number, plus one if inverted. A word is a list of literals, lowest bit first.
"""

from collections.abc import Callable, Sequence
from functools import reduce

ZERO, ONE, UNKNOWN = 0, 1, 2
Word = list[int]


def extended(word: Word, width: int, signed: bool = False) -> Word:
    return [*word, *[word[-1] if signed and word else ZERO] * width][:width]


def inverted(word: Word) -> Word:
    return [bit ^ 1 for bit in word]


class Gates:
    def __init__(self) -> None:
        self.literals = UNKNOWN + 2
        self.made: list[int] = []
        """Four literals for each gate: its output, the select, and the two choices."""
        self._known: dict[tuple[int, int, int], int] = {}

    def nodes(self, count: int) -> Word:
        self.literals += 2 * count
        return list(range(self.literals - 2 * count, self.literals, 2))

    def mux(self, select: int, a: int, b: int) -> int:
        """Folds only what also holds for an x: `a & ~a` is not always 0."""
        if select in (ZERO, ONE) or a == b:
            return b if select == ONE else a
        if {a, b} == {ZERO, ONE}:
            return select ^ a
        if (select, a, b) not in self._known:
            (output,) = self.nodes(1)
            self._known[select, a, b] = output
            self.made += output, select, a, b
        return self._known[select, a, b]

    def both(self, a: int, b: int) -> int:
        return self.mux(min(a, b), ZERO, max(a, b))

    def either(self, a: int, b: int) -> int:
        return self.both(a ^ 1, b ^ 1) ^ 1

    def differ(self, a: int, b: int) -> int:
        return self.mux(min(a, b), max(a, b), max(a, b) ^ 1)

    def any(self, word: Word) -> int:
        return reduce(self.either, word, ZERO)

    def parity(self, word: Word) -> int:
        return reduce(self.differ, word, ZERO)

    def choose(self, select: int, a: Word, b: Word) -> Word:
        return [self.mux(select, *pair) for pair in zip(a, b, strict=True)]

    def spoiled(self, result: Word, operands: Word) -> Word:
        """All x if any bit of the operands is x, as Verilog's arithmetic is."""
        parity = self.parity(list(dict.fromkeys(operands)))
        unknown = self.differ(parity, parity)
        return [self.differ(unknown, bit) for bit in result]

    def add(self, a: Word, b: Word, carry: int = ZERO) -> Word:
        """With the carry out as one bit more."""
        total = []
        for x, y in zip(a, b, strict=True):
            half = self.differ(x, y)
            total.append(self.differ(half, carry))
            carry = self.mux(half, x, carry)
        return [*total, carry]

    def subtract(self, a: Word, b: Word) -> Word:
        """The bit above the difference is 1 where a >= b."""
        return self.add(a, inverted(b), ONE)

    def negate_if(self, condition: int, word: Word) -> Word:
        return self.add([self.differ(condition, bit) for bit in word], [ZERO] * len(word), condition)[:-1]

    def multiply(self, a: Word, b: Word) -> Word:
        total = [ZERO] * len(a)
        for place, bit in enumerate(b):
            total[place:] = self.add(total[place:], [self.both(bit, x) for x in a[: len(a) - place]])[:-1]
        return total

    def divide(self, a: Word, b: Word, signed: bool) -> tuple[Word, Word]:
        """The quotient and the remainder."""
        a_sign, b_sign = (a[-1], b[-1]) if signed else (ZERO, ZERO)
        divisor, quotient, rest = [*self.negate_if(b_sign, b), ZERO], [], [ZERO] * len(a)
        for bit in reversed(self.negate_if(a_sign, a)):
            *less, fits = self.subtract([bit, *rest], divisor)
            rest = self.choose(fits, [bit, *rest], less)[:-1]
            quotient.append(fits)
        results = self.negate_if(self.differ(a_sign, b_sign), quotient[::-1]), self.negate_if(a_sign, rest)
        unknown, is_defined = [UNKNOWN] * len(a), self.any(b)
        return self.choose(is_defined, unknown, results[0]), self.choose(is_defined, unknown, results[1])

    def shift_down(self, word: Word, amount: Word, fill: int, width: int) -> Word:
        """The lowest `width` bits. Long steps come first, so that bits which cannot arrive cost nothing."""
        steps = min(len(amount), len(word).bit_length())
        for step in reversed(range(steps)):
            needed = width + (1 << step) - 1
            padded = word + [fill] * (needed + (1 << step))
            word = self.choose(amount[step], padded[:needed], padded[1 << step :][:needed])
        return self.choose(self.any(amount[steps:]), (word + [fill] * width)[:width], [fill] * width)

    def shift_up(self, word: Word, amount: Word, fill: int, width: int) -> Word:
        return self.shift_down((word + [fill] * width)[:width][::-1], amount, fill, width)[::-1]

    def operator(self, kind: str, a: Word, b: Word, width: int, signs: Sequence[bool]) -> Word | None:
        """The result of a Yosys cell with pins A, perhaps B, and Y. None for one that is not modelled."""
        if kind in ("$shl", "$sshl", "$shr", "$sshr", "$shift", "$shiftx"):
            return self.spoiled(self._shift(kind, a, b, width, signs), b)
        signed, size = all(signs), max(len(a), len(b))
        if kind in _TESTS:
            return extended([_TESTS[kind](self, extended(a, size, signed), extended(b, size, signed))], width)
        if kind in ("$lt", "$ge", "$gt", "$le"):
            x, y = (
                extended(word, size + 1, signed) for word in ((a, b) if kind in ("$lt", "$ge") else (b, a))
            )
            less = self.subtract(x, y)[-2]
            return extended(self.spoiled([less ^ (kind in ("$ge", "$le"))], a + b), width)
        if kind in ("$div", "$mod"):
            x, y = (extended(word, max(size, width), signed) for word in (a, b))
            return self.spoiled(self.divide(x, y, signed)[kind == "$mod"][:width], a + b)
        x, y = extended(a, width, signed), extended(b, width, signed)
        if kind in _ARITHMETIC:
            return self.spoiled(_ARITHMETIC[kind](self, x, y)[:width], a + b)
        if kind in _BITWISE:
            return [_BITWISE[kind](self, *pair) for pair in zip(x, y, strict=True)]
        return None

    def _shift(self, kind: str, a: Word, amount: Word, width: int, signs: Sequence[bool]) -> Word:
        if kind != "$shiftx":
            a = extended(a, max(len(a), width), signs[0])
        fill = UNKNOWN if kind == "$shiftx" else a[-1] if kind == "$sshr" and signs[0] else ZERO
        if kind in ("$shl", "$sshl"):
            return self.shift_up(a, amount, fill, width)
        down = self.shift_down(a, amount, fill, width)
        if kind in ("$shift", "$shiftx") and signs[1] and amount[-1] != ZERO:
            return self.choose(amount[-1], down, self.shift_up(a, self.negate_if(ONE, amount), fill, width))
        return down


_TESTS: dict[str, Callable[[Gates, Word, Word], int]] = {
    "$eq": lambda gates, a, b: gates.any(list(map(gates.differ, a, b))) ^ 1,
    "$ne": lambda gates, a, b: gates.any(list(map(gates.differ, a, b))),
    "$logic_and": lambda gates, a, b: gates.both(gates.any(a), gates.any(b)),
    "$logic_or": lambda gates, a, b: gates.any(a + b),
    "$logic_not": lambda gates, a, _: gates.any(a) ^ 1,
    "$reduce_or": lambda gates, a, _: gates.any(a),
    "$reduce_bool": lambda gates, a, _: gates.any(a),
    "$reduce_and": lambda gates, a, _: gates.any(inverted(a)) ^ 1,
    "$reduce_xor": lambda gates, a, _: gates.parity(a),
    "$reduce_xnor": lambda gates, a, _: gates.parity(a) ^ 1,
}
_ARITHMETIC: dict[str, Callable[[Gates, Word, Word], Word]] = {
    "$add": Gates.add,
    "$sub": Gates.subtract,
    "$mul": Gates.multiply,
    "$neg": lambda gates, a, _: gates.negate_if(ONE, a),
}
_BITWISE: dict[str, Callable[[Gates, int, int], int]] = {
    "$and": Gates.both,
    "$or": Gates.either,
    "$xor": Gates.differ,
    "$xnor": lambda gates, a, b: gates.differ(a, b) ^ 1,
    "$not": lambda _, a, __: a ^ 1,
    "$pos": lambda _, a, __: a,
    "$buf": lambda _, a, __: a,
}
