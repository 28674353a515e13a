"""What one run of a tagged bench did: the lines that it printed, from where, and how its probes went."""

import re
from collections import Counter
from typing import NamedTuple

from paircoder_rtl.design.bench.model import LONG, BenchMap
from paircoder_rtl.sim.printed import is_chatter
from paircoder_rtl.sim.tags import TAG

# WARNING: src/tb.v:31: got 3   |   [120] %Warning: tb.v:31: tb: got 3
_SEVERITY = re.compile(r"^(?:(WARNING|INFO): |\[\d+\] [%-](Warning|Info): )\S+:\d+: ")
_WHEN = re.compile(r"\s+Time: \d+ +Scope: ")


class Line(NamedTuple):
    reports: tuple[int, ...]
    """Empty for a line of the design's or the simulator's."""
    text: str
    warns: bool = False


class Counts(NamedTuple):
    """Each is rounded down to a power of two."""

    false: int
    true: int
    first_unknown: int
    later_unknown: int

    @property
    def known(self) -> int:
        return self.false + self.true

    @property
    def unknown(self) -> int:
        return self.first_unknown + self.later_unknown


class Observed:
    def __init__(self, bench: BenchMap, output: str) -> None:
        self.ran: Counter[int] = Counter()
        self.lines: Counter[Line] = Counter()
        """In the order in which each first came."""
        self.times: dict[Line | int, int] = {}
        """When a line was first printed, or a report first ran."""
        self.mismatch_times: dict[int, int] = {}
        self._counts: dict[int, int] = {}
        self._text, self._from, self._now = "", dict[int, None](), 0
        opened: list[int] = []
        position, spoke = 0, False
        for tag in TAG.finditer(output):
            if tag.start() > position:
                self._add(output[position : tag.start()], opened[:1])
                spoke = True
            position = tag.end()
            if tag[3]:
                self._counts[int(tag[3])] = int(tag[4])
                if int(tag[3]) % 4 != 1:
                    self.mismatch_times.setdefault(int(tag[3]) // 4, int(tag[5]))
            elif tag[1] and (report := bench.reports.get(number := int(tag[1]))):
                self.ran[number] += 1
                self._now = int(tag[2])
                self.times.setdefault(number, self._now)
                opened, spoke = [] if report.kind in ("finish", "stop") else [*opened, number], False
                if report.kind == "stop":
                    # Verilator lets a process run on after its $finish.
                    position = len(output)
                    break
            elif opened:
                report = bench.reports[number := opened.pop()]
                if report.texts and not (spoke or opened or report.shows_tally):
                    self._add(" ".join(report.texts) + "\n", [number])  # It wrote to a file.
        self._add(output[position:] + "\n", opened[:1])

    def _add(self, text: str, reports: list[int]) -> None:
        *whole, rest = text.split("\n")
        for part in whole:
            self._from |= dict.fromkeys(reports if part else ())
            text, severity = _SEVERITY.subn("", self._text + part)
            if text.strip() and not is_chatter(text) and not _WHEN.match(text):
                line = Line(tuple(self._from), text, bool(severity) and "warning" in part[:30].lower())
                self.lines[line] += 1
                self.times.setdefault(line, self._now)
            self._text, self._from = "", {}
        self._text += rest
        self._from |= dict.fromkeys(reports if rest else ())

    def counts(self, probe: int) -> Counts:
        return Counts(*(self._counts.get(4 * probe + outcome, 0) for outcome in range(4)))

    @property
    def is_long(self) -> bool:
        return any(count >= LONG for count in self._counts.values())

    def says_the_same(self, other: "Observed") -> bool:
        return self.ran == other.ran and self.lines == other.lines

    def did_the_same(self, other: "Observed") -> bool:
        return self.says_the_same(other) and self._counts == other._counts
