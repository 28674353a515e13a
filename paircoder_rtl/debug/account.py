"""An explanation as data: a verdict stores it, and the HTML report and the GTKWave view show it."""

from paircoder_rtl.verdict import Record


class Column(Record):
    name: str
    width: int
    values: list[str]
    """As shown: hexadecimal, bits where some are X or Z, or a state's name. Empty where there is none."""
    role: str = ""
    """`failing`, `expected`, or nothing."""


class Table(Record):
    times: list[str]
    failing: int
    clock: str | None
    rising: bool = True
    columns: list[Column]

    def text(self, rows_before: int) -> str:
        first = max(self.failing - rows_before, 0)
        grid = [["", "cycle" if self.clock else "time", *(column.name for column in self.columns)]]
        for index in range(first, len(self.times)):
            label = str(index - self.failing) if self.clock else self.times[index]
            values = (column.values[index] for column in self.columns)
            grid.append([">" if index == self.failing else "", label, *values])
        widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
        lines = (" ".join(cell.rjust(width) for cell, width in zip(row, widths, strict=True)) for row in grid)
        rows = f"Cycles of {self.clock}, each just before its closing edge" if self.clock else "Changes"
        return f"{rows} (hex; > marks the failure):\n" + "\n".join(line.rstrip() for line in lines)


class SourceLine(Record):
    file: str
    line: int
    text: str


class Difference(Record):
    """The failing value and the expected one, whole and digit by digit."""

    width: int
    digit_bits: int
    actual: str
    expected: str
    wrong: list[int]
    """Counted from the right."""

    def bits(self, high: int, low: int) -> str:
        """The range of these digits, such as `[71:68]`."""
        top, bottom = min((high + 1) * self.digit_bits, self.width) - 1, low * self.digit_bits
        return f"[{top}]" if top == bottom else f"[{top}:{bottom}]"


class Machine(Record):
    signal: str
    """The state register's dotted path, starting with its top module."""
    states: dict[int, str]
    edges: list[tuple[int, int, str]]
    """From, to, and the condition as Verilog."""
    initial: int | None

    def name_of(self, bits: str) -> str | None:
        return None if bits.strip("01") else self.states.get(int(bits, 2))


class MachineRun(Record):
    signal: str
    """As `Machine.signal`."""
    visited: list[int]
    """The last states, ending with the one at the failure."""
    machine: Machine | None = None
    """As it was simulated."""


class Account(Record):
    test: str
    headline: str
    time: int
    pattern: str | None = None
    notes: list[str]
    table: Table | None = None
    difference: Difference | None = None
    lines: list[SourceLine]
    machines: list[MachineRun]
    first_time: int = 0
    traces: list[str]
    """The table's clock and signals, as the waveform names them."""
