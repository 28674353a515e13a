"""Which signal a test failed on, and what it expected. The testkit says so; a plain assert must be read."""

import ast
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from paircoder_rtl.design.model import Port
from paircoder_rtl.testkit.mismatch import matches, pattern_of
from paircoder_rtl.testkit.trace import Case

_NUMBER = r"(?<![\w.])(?:\d*'[bdh][0-9a-f_]+|-?0x[0-9a-f_]+|-?[0-9a-f]+|true|false)(?![\w']|\.\d)"
_ASSERTED = re.compile(r"(?m)^\s*assert ([^=\n]{1,2000}) == ([^=\n]{1,2000})$")
_LOGIC = re.compile(r"Logic(?:Array)?\('([01]+)'(?:, Range\([^)]*\))?\)")
_OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.RShift: operator.rshift,
    ast.LShift: operator.lshift,
    ast.Pow: operator.pow,
}
_LARGEST_EXPONENT = 1024
_COMPARED_TO_LITERAL = re.compile(
    r"^\s*assert\s+(?:int\()?[\w.]+\.value\)?\s*==\s*(0x[\da-f_]+|0b[01_]+|\d+)\s*(?:,|$)", re.I
)
_EXPECTED = re.compile(
    rf"\b(?:expected|expecting|expect|exp|wanted|want|should be)\b(?:\s+\w+\s*=|\s*[=:]|\s)\s*({_NUMBER})",
    re.I,
)
_BASES = {"b": 2, "d": 10, "h": 16}


class Sample(NamedTuple):
    time: int
    expected: str
    actual: str


@dataclass(frozen=True)
class Failure:
    """Values are bits, the most significant first; an expected bit may be `-` for any."""

    time: int
    signal: str | None = None
    expected: str | None = None
    actual: str | None = None
    samples: list[Sample] = field(default_factory=list)
    """The scoreboard's comparisons of this signal, before and after the failure."""
    read_before: list[int] = field(default_factory=list)
    """When else the test read this signal, lately."""
    suspects: list[str] = field(default_factory=list)
    """Where no one signal stands out: the outputs that the test read last."""


def failure_of(case: Case, ports: Sequence[Port], widths: dict[str, int]) -> Failure:
    """`widths` has every signal of the waveform. Evidence comes from a test, so none of it is trusted."""
    evidence = case.evidence
    stated = evidence.get("time")
    time = stated if isinstance(stated, int) and case.start <= stated <= case.end else case.end
    inputs = {port.name for port in ports if port.direction == "input"}
    reads = [
        (at, name, bits.lower()) for at, name, bits in case.reads if name in widths and name not in inputs
    ]
    signal = evidence.get("signal")
    if isinstance(signal, str) and signal in widths:
        expected, actual = (_bits(evidence.get(key), widths[signal]) for key in ("expected", "actual"))
    else:
        last = {name: bits for at, name, bits in reversed(reads) if at == case.end}
        signal = _culprit(last, case)
        if signal is None:
            return Failure(time, suspects=list(dict.fromkeys(name for _, name, _ in reversed(reads))))
        actual = _bits(last[signal], widths[signal])
        expected = _expected(case, actual) if actual else None
    earlier = [at for at, name, _ in reads if name == signal and at < time]
    return Failure(time, signal, expected, actual, list(_samples(evidence.get("samples"))), earlier)


def _culprit(last: dict[str, str], case: Case) -> str | None:
    """Of the signals read at the moment of failure (the latest first), the one that the failure is about."""
    for text in (case.statement.partition("==")[0], *case.message.splitlines()):
        named = [name for name in last if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text)]
        if len(named) == 1:
            return named[0]
    if asserted := _ASSERTED.search(case.message):
        sides = [_operand(side) for side in asserted.groups()]
        return next((name for name, bits in last.items() if set(_readings(bits)) & set(sides)), None)
    if unknown := [name for name, bits in last.items() if bits.strip("01")]:
        return unknown[0]
    # A helper that reads one signal and then compares it shows that value in its message.
    quoted = {_number(word, base) for word in re.findall(_NUMBER, case.message, re.I) for base in (10, 16, 2)}
    stated = _EXPECTED.search(case.message)
    return next((name for name, bits in last.items() if stated and quoted & set(_readings(bits))), None)


def _expected(case: Case, actual: str) -> str | None:
    """The other side of the comparison, where it can be told for sure."""
    readings = _readings(actual)
    number = None
    if asserted := _ASSERTED.search(case.message):
        left, right = (_operand(side) for side in asserted.groups())
        masked = re.search(r"[-+*/%&|^<>~]", asserted[1].lstrip("-"))  # then the signal is only part of it
        number = right if left in readings and not masked else left if right in readings else None
    elif literal := _COMPARED_TO_LITERAL.search(case.statement):
        number = int(literal[1], 0 if literal[1][1:2].isalpha() else 10)
    elif stated := _EXPECTED.search(case.message):
        rest = case.message[: stated.start(1)] + " " + case.message[stated.end(1) :]
        # A message may print in any base: take the one in which it also shows the actual value.
        numbers = {
            _number(stated[1], base)
            for base in (10, 16, 2)
            if any(_number(word, base) in readings for word in re.findall(_NUMBER, rest, re.I))
        } - {None}
        decimal = _number(stated[1], 10)
        binary = len(stated[1]) == len(actual) > 2 and not stated[1].strip("01")
        number = int(stated[1], 2) if binary else decimal if decimal in numbers else next(iter(numbers), None)
    pattern = None if number is None else pattern_of(number, len(actual))
    return None if pattern is None or matches(pattern, actual) else pattern


def _readings(bits: str) -> list[int]:
    """Unsigned and signed."""
    return [] if bits.strip("01") else [int(bits, 2), int(bits, 2) - (int(bits[0]) << len(bits))]


def _operand(text: str) -> int | None:
    """One side of a failed assert as pytest prints it: `7`, `Logic('1')`, `((9 + 2) & 15)`."""
    try:
        return _evaluated(ast.parse(_LOGIC.sub(r"0b\1", text).strip(), mode="eval").body)
    except (SyntaxError, ValueError, ArithmeticError, RecursionError):
        return None


def _evaluated(node: ast.expr) -> int:
    match node:
        case ast.Constant(int(number)):
            return number
        case ast.UnaryOp(ast.USub() | ast.Invert() as prefix, operand):
            return -_evaluated(operand) - isinstance(prefix, ast.Invert)
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            a, b = _evaluated(left), _evaluated(right)
            if (
                not isinstance(sign, ast.LShift | ast.Pow)
                or 0 <= b * max(a.bit_length(), 1) <= _LARGEST_EXPONENT
            ):
                return _OPERATORS[type(sign)](a, b)
    raise ValueError("not plain integer arithmetic")


def _number(text: str, base: int) -> int | None:
    text = {"true": "1", "false": "0"}.get(text.lower(), text.lower())
    if "'" in text:
        digits = text.partition("'")[2]
        text, base = digits[1:], _BASES[digits[0]]
    try:
        return int(text, 0 if re.match(r"-?0x|0b[01]+$", text) else base)
    except ValueError:
        return None


def _bits(value: Any, width: int) -> str | None:
    if isinstance(value, str) and value and not value.lower().strip("01xz-"):
        return value.lower().rjust(width, "0")
    number = _number(value, 10) if isinstance(value, str) else value
    return pattern_of(number, width) if isinstance(number, int) else None


def _samples(rows: Any) -> Iterator[Sample]:
    for row in rows if isinstance(rows, list) else ():
        match row:
            case [int(time), str(expected), str(actual)] if expected and actual:
                yield Sample(time, expected, actual)
