"""The geometry of a cycle table drawn as waves."""

from dataclasses import dataclass
from itertools import groupby

from paircoder_rtl.debug.account import Column, Difference, Table
from paircoder_rtl.debug.digits import excerpt, focus_of

ROW = 28
_HIGH, _MIDDLE, _LOW = 6, 14, 22
_SLOPE = 3
_CHARACTER = 7.3
_NARROWEST, _WIDEST = 50, 130
_GROUP = 8
_MOST_GROUPS = 32


@dataclass(frozen=True)
class Shape:
    path: str
    kind: str
    """`level`, `bus` or `unknown`."""
    label: str = ""
    value: str = ""
    centre: float = 0


@dataclass(frozen=True)
class Lane:
    name: str
    role: str
    shapes: list[Shape]


@dataclass(frozen=True)
class Waveform:
    table: Table
    lanes: list[Lane]
    cell: int
    row: int = ROW


@dataclass(frozen=True)
class Digits:
    """A few digits of both values, each with whether it is wrong."""

    bits: str
    actual: list[tuple[str, bool]]
    expected: list[tuple[str, bool]]


def digit_groups(found: Difference) -> tuple[list[Digits], int]:
    """Of a very wide value, only groups that differ. Also, how many of those are left out."""
    wrong, count = set(found.wrong), len(found.actual)
    starts = list(range(0, count, _GROUP))
    if len(starts) > _MOST_GROUPS:
        starts = sorted({place - place % _GROUP for place in wrong})
    groups = []
    for low in reversed(starts[:_MOST_GROUPS]):
        places = range(min(low + _GROUP, count) - 1, low - 1, -1)
        actual, expected = (
            [(text[-1 - place], place in wrong) for place in places]
            for text in (found.actual, found.expected)
        )
        groups.append(Digits(found.bits(places[0], low), actual, expected))
    return groups, len(starts) - len(groups)


def waveform_of(table: Table) -> Waveform:
    texts = [value for column in table.columns for value in column.values] + (
        [] if table.clock else table.times
    )
    cell = int(min(max(_NARROWEST, max(map(len, texts)) * _CHARACTER + 16), _WIDEST))
    compared = [column.values[table.failing] for column in table.columns if column.role]
    lanes = [
        Lane(
            column.name + (f"[{column.width - 1}:0]" if column.width > 1 else ""),
            column.role,
            _shapes(column, cell, table.failing, compared if column.role and compared[1:] else column.values),
        )
        for column in table.columns
    ]
    if table.clock:
        first, second = (_HIGH, _LOW) if table.rising else (_LOW, _HIGH)
        path = f"M0 {second}" + f"V{first}h{cell / 2}V{second}h{cell / 2}" * len(table.times)
        lanes.insert(0, Lane(table.clock, "clock", [Shape(path, "level")]))
    return Waveform(table, lanes, cell)


def _shapes(column: Column, cell: int, failing: int, rivals: list[str]) -> list[Shape]:
    """A value that is cut keeps the digits in which its `rivals` differ."""
    shapes, focus = [], focus_of(rivals)
    left, level_before = 0, None
    for value, run in groupby(column.values):
        right = left + cell * len(list(run))
        level = {"0": _LOW, "1": _HIGH}.get(value) if column.width == 1 else None
        if level:
            label = value if column.role and left <= cell * failing < right else ""
            path = f"M{left} {level_before or level}V{level}H{right}"
            shapes.append(Shape(path, "level", label, value, cell * (failing + 0.5)))
        elif value:
            outline = (
                f"M{left} {_MIDDLE}L{left + _SLOPE} {_HIGH}H{right - _SLOPE}"
                f"L{right} {_MIDDLE}L{right - _SLOPE} {_LOW}H{left + _SLOPE}Z"
            )
            # A narrow screen shows little more than the failing cycle, so its value is written there.
            start, end = (
                (cell * failing, cell * (failing + 1)) if left <= cell * failing < right else (left, right)
            )
            label = excerpt(value, int((end - start - 8) / _CHARACTER), focus)
            unknown = not value.strip("0123456789abcdefxz'.") and bool({"x", "z"} & set(value))
            shapes.append(Shape(outline, "unknown" if unknown else "bus", label, value, (start + end) / 2))
        left, level_before = right, level
    return shapes
