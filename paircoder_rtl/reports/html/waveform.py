"""The geometry of a cycle table drawn as waves."""

from dataclasses import dataclass
from itertools import groupby

from paircoder_rtl.debug.account import Column, Table

ROW = 28
_HIGH, _MIDDLE, _LOW = 6, 14, 22
_SLOPE = 3
_CHARACTER = 7.3
_NARROWEST, _WIDEST = 50, 130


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


def waveform_of(table: Table) -> Waveform:
    texts = [value for column in table.columns for value in column.values] + (
        [] if table.clock else table.times
    )
    cell = int(min(max(_NARROWEST, max(map(len, texts)) * _CHARACTER + 16), _WIDEST))
    lanes = [
        Lane(
            column.name + (f"[{column.width - 1}:0]" if column.width > 1 else ""),
            column.role,
            _shapes(column, cell),
        )
        for column in table.columns
    ]
    if table.clock:
        first, second = (_HIGH, _LOW) if table.rising else (_LOW, _HIGH)
        path = f"M0 {second}" + f"V{first}h{cell / 2}V{second}h{cell / 2}" * len(table.times)
        lanes.insert(0, Lane(table.clock, "clock", [Shape(path, "level")]))
    return Waveform(table, lanes, cell)


def _shapes(column: Column, cell: int) -> list[Shape]:
    shapes = []
    left, level_before = 0, None
    for value, run in groupby(column.values):
        right = left + cell * len(list(run))
        level = {"0": _LOW, "1": _HIGH}.get(value) if column.width == 1 else None
        if level:
            shapes.append(Shape(f"M{left} {level_before or level}V{level}H{right}", "level"))
        elif value:
            outline = (
                f"M{left} {_MIDDLE}L{left + _SLOPE} {_HIGH}H{right - _SLOPE}"
                f"L{right} {_MIDDLE}L{right - _SLOPE} {_LOW}H{left + _SLOPE}Z"
            )
            room = int((right - left - 8) / _CHARACTER)
            label = value if len(value) <= room else "…" + value[1 - room :]
            unknown = not value.strip("0123456789abcdefxz'.") and bool({"x", "z"} & set(value))
            shapes.append(Shape(outline, "unknown" if unknown else "bus", label, value, (left + right) / 2))
        left, level_before = right, level
    return shapes
