"""The cycles round a failure, sampled from a waveform."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from paircoder_rtl.sim.vcd import Change, Signal, Vcd

_ROWS_BEFORE = 15
_ROWS_AFTER = 3


@dataclass(frozen=True)
class Row:
    time: int
    values: dict[str, str]


@dataclass(frozen=True)
class Timeline:
    """With a clock, a row is a cycle as the edge that ends it finds it. Without, it is a change."""

    rows: list[Row]
    failing: int
    """The index of the row that was sampled at the failure itself."""
    clock: str | None
    level: str = "1"
    """What the clock goes to at its active edge."""
    closing: Row | None = None
    """The end of the failing cycle, where the test went on past it."""

    @property
    def now(self) -> Row:
        return self.rows[self.failing]

    @property
    def lead_up(self) -> list[Row]:
        return self.rows[: self.failing + 1]

    @property
    def previous(self) -> Row | None:
        return self.rows[self.failing - 1] if self.failing else None


class Trace:
    """One test's part of a waveform, by the names that the top module gives its signals."""

    def __init__(self, vcd: Vcd, top: str, start: int, end: int) -> None:
        self.vcd = vcd
        self.signals = vcd.scope(top)
        self.start, self.end = start, end

    def select(self, names: Sequence[str]) -> dict[str, Signal]:
        return {name: self.signals[name] for name in names if name in self.signals}

    def at(self, names: Sequence[str], time: int) -> dict[str, str]:
        found = self.vcd.last_changes(self.select(names), time)
        return {name: changes[-1].value for name, changes in found.items() if changes}

    def changes(self, name: str, time: int, count: int) -> list[Change]:
        return self.vcd.last_changes(self.select([name]), time, count).get(name, [])

    def edges(self, clock: str, level: str, time: int, count: int) -> list[int]:
        """The times of this test's last active edges, up to `time`."""
        changes = self.changes(clock, time, 2 * count + 1)
        return [change.time for change in changes if change.value == level and change.time > self.start][
            -count:
        ]

    def timeline(
        self, names: Sequence[str], shown: Sequence[str], time: int, clocks: Mapping[str, str]
    ) -> Timeline:
        """Sample `names` by the first of `clocks` that runs, else at each change of `shown`."""
        for clock, level in clocks.items():
            if before := self.edges(clock, level, time, _ROWS_BEFORE):
                after = self._later_edges(clock, level, time)
                rows = self._rows(
                    names, [edge - 1 for edge in before] + [time] + [edge - 1 for edge in after]
                )
                # The first later edge ends the failing cycle, which has its row already.
                closing = rows.pop(len(before) + 1) if after else None
                return Timeline(rows, len(before), clock, level, closing)
        found = self.vcd.last_changes(self.select(shown), time, _ROWS_BEFORE + 1)
        changed = sorted({max(change.time, self.start) for changes in found.values() for change in changes})
        times = [*changed[-_ROWS_BEFORE - 1 : -1], time]
        return Timeline(self._rows(names, times), len(times) - 1, None)

    def _later_edges(self, clock: str, level: str, time: int) -> list[int]:
        edges: list[int] = []
        for moment, values in self.vcd.steps(self.select([clock]), time, self.end):
            if moment > time and values[clock] == level:
                edges.append(moment)
            if len(edges) > _ROWS_AFTER:
                break
        return edges

    def _rows(self, names: Sequence[str], times: Sequence[int]) -> list[Row]:
        signals = self.select(names)
        held = {name: "x" * signal.width for name, signal in signals.items()}
        rows: list[Row] = []
        for moment, values in self.vcd.steps(signals, times[0], times[-1]):
            while len(rows) < len(times) and times[len(rows)] < moment:
                rows.append(Row(times[len(rows)], dict(held)))
            held.update(values)
        return rows + [Row(time, dict(held)) for time in times[len(rows) :]]
