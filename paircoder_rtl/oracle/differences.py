"""How two designs differ, in words: their ports, and the last steps before their outputs part."""

from collections.abc import Mapping, Sequence

from paircoder_rtl.design.model import Port

ROWS = 12
_COLUMNS = 14


def port_differences(first: Sequence[Port], second: Sequence[Port], names: tuple[str, str]) -> list[str]:
    """Ports are matched by name, so their order does not matter."""
    a, b = (
        {port.name: f"a {port.width}-bit {port.direction}" for port in ports} for ports in (first, second)
    )
    return [
        f"`{name}` is {a.get(name, 'missing')} in {names[0]} and {b.get(name, 'missing')} in {names[1]}"
        for name in a | b
        if a.get(name) != b.get(name)
    ]


def shown(value: int | str) -> str:
    """A number, or the bits where some are x or z."""
    if isinstance(value, str) and value.strip("01"):
        return value if len(set(value)) > 1 else value[0]
    number = int(value, 2) if isinstance(value, str) else value
    return str(number) if number < 10 else hex(number)


def table(rows: Sequence[Mapping[str, str]], kept: int) -> str:
    """The first column and the last `kept` always show. Among the rest, those that move are preferred."""
    last = rows[-ROWS:]
    first, *names = last[0]
    middle, tail = names[:-kept], names[-kept:]
    moving = sorted(middle, key=lambda name: len({row[name] for row in last}) == 1)[:_COLUMNS]
    columns = [first, *(name for name in middle if name in moving), *tail]
    cells = [columns, *([row[name] for name in columns] for row in last)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join(cell.rjust(width) for cell, width in zip(row, widths, strict=True)) for row in cells]
    if len(rows) > ROWS:
        lines.insert(1, "...".rjust(widths[0]))
    return "\n".join(lines)
