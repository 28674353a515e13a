"""A run of a bench, beside runs of it in which comparisons are forced.

Forced to mismatch, a bench shows how it reports a failure, in whatever words. Forced to match, it shows what
it would have said of a right design: if this run said something else, it reported a failure.
"""

import functools
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field

from paircoder_rtl.design.bench.model import RIGHT, WRONG, BenchMap, Comparison, Decision, Report
from paircoder_rtl.sim.observed import Line, Observed
from paircoder_rtl.sim.printed import Printed, holds, printed_verdict
from paircoder_rtl.testkit.trace import Case

Place = Report | Decision | Comparison


@dataclass
class Bench:
    """A tagged bench, and what a passing run of it taught: the netlist and the mutants need not ask again."""

    map: BenchMap
    pass_lines: Sequence[str] = ()
    fail_lines: Sequence[str] = ()
    passed: list["Runs"] = field(default_factory=list)


@functools.lru_cache(4096)
def words_of(line: str) -> Printed:
    return printed_verdict(line)


def say(verdict: str, texts: Iterable[str]) -> bool:
    return any(words_of(text.replace("\\n", "\n")).verdict == verdict for text in texts)


class Runs:
    def __init__(
        self, bench: Bench, name: str, output: str, force: Callable[[int, Collection[int]], str]
    ) -> None:
        """`force` runs the bench again, in a mode that applies to some comparisons, and gives its output."""
        self.bench, self.map, self.name, self.force = bench, bench.map, name, force
        self.run = Observed(self.map, output)
        self._others: dict[tuple[int, frozenset[int]], Observed] = {}
        self.negative: set[int] = set()
        """Comparisons that hold what the design must not do."""
        self.trusted = {
            number: each
            for number, each in self.map.comparisons.items()
            if each.expects != "tally" and self.matched(number) and not self.only_observes(number, set())
        }
        self.values = {number for number, each in self.trusted.items() if each.expects == "value"}
        self.covered = {
            output
            for number, each in self.trusted.items()
            if each.expects == "value" or not self.run.counts(number).false
            for output in each.outputs
        }
        """The outputs that the bench held to an expectation."""

    def forced(self, mode: int, probes: Iterable[int]) -> Observed:
        if not (key := (mode, frozenset(probes)))[1]:
            return self.run
        if key not in self._others:
            self._others[key] = Observed(self.map, self.force(*key))
        return self._others[key]

    @property
    def corrupted(self) -> tuple[Observed, Observed]:
        """A run, and the same with every comparison that matched going wrong."""
        if self.bench.passed and self.bench.passed[0] is not self:
            return self.bench.passed[0].corrupted
        tallies = (
            n for n, each in self.map.comparisons.items() if each.expects == "tally" and self.matched(n)
        )
        if not self.trusted:
            return self.run, self.forced(WRONG, (n for n in tallies if not self.run.counts(n).false))
        # A forced `done == 1` keeps the check below it from running, and `&&` may hide the second of two.
        whole = self.forced(WRONG, self.trusted)
        skipped = {n for n, each in self.trusted.items() if each.counted and not any(whole.counts(n))}
        hidden = {number for number in self.map.comparisons if not any(self.run.counts(number))}
        checks = skipped or set(self.trusted)
        runs = (self.forced(WRONG, probes) for probes in (checks, self.values, checks | hidden))
        return self.run, next(
            (run for run in runs if not self.run.says_the_same(run)), self.forced(WRONG, checks)
        )

    def vanishes(self, report: int) -> bool:
        before, after = self.corrupted
        return after.ran[report] < before.ran[report] and bool(after.ran)

    def grows(self, report: int) -> bool:
        before, after = self.corrupted
        return after.ran[report] > before.ran[report] and self.map.reports[report].steered

    def is_the_better_side(self, report: Report) -> bool:
        """Whether taking the other side of its decision turns this run's pass into a failure."""
        if not report.branch or not say("pass", (line.text for line in self.run.lines)):
            return False
        other = self.forced(WRONG if report.branch[1] else RIGHT, report.branch[:1])
        lost = (line.text for line in self.run.lines if line not in other.lines)
        return say("pass", lost) and self.fails_where_this_did_not(other)

    def verdict_held(self) -> bool:
        """Whether the bench ended on a last word that a mismatch takes away."""
        last = (n for n in self.run.ran if self.map.reports[n].last and self.map.reports[n].branch)
        return any(map(self.vanishes, last))

    def matched(self, number: int) -> bool:
        return bool(self.run.counts(number).true) or not self.map.comparisons[number].counted

    def only_observes(self, number: int, covered: Collection[str]) -> bool:
        """Whether it follows what the design does, as `state == IDLE` may, and expects nothing."""
        each, counts = self.map.comparisons[number], self.run.counts(number)
        if not counts.false:
            return False
        if each.expects == "tally":
            return counts.known > 1
        waits_for_it = each.polls and not each.asks_mismatch and not each.mismatch.speaks
        mostly_not = counts.false >= 2 * counts.true
        if each.expects == "value":
            return waits_for_it and mostly_not and bool(counts.true)
        is_covered = set(each.outputs) <= set(covered)
        if each.asks_mismatch:
            is_log = (each.polls and mostly_not) or self._is_vouched_for(number)
            return is_log and is_covered and bool(counts.true)
        if say("pass", each.match.texts):
            return False
        return waits_for_it or (bool(counts.true) and (each.polls or is_covered))

    def _is_vouched_for(self, number: int) -> bool:
        """Whether it only prints, and each value that it saw also matched one that the bench computed."""
        each, counts = self.map.comparisons[number], self.run.counts(number)
        if each.mismatch.counts or each.mismatch.alarms:
            return False
        held = {
            output
            for n in each.beside
            if not self.run.counts(n).false and self.run.counts(n).true >= max(counts.false, counts.true)
            for output in self.map.comparisons[n].outputs
        }
        return held.issuperset(each.outputs)

    def fails_where_this_did_not(self, other: Observed) -> bool:
        new = [number for number in other.ran if number not in self.run.ran]
        if any(self.map.reports[number].kind in ("alarm", "stop") for number in new):
            return True
        # A forced constant may have been a guard, which lets a pass through.
        grown = (number for number in new if self.grows(number))
        if any(not self.values or self.forced(WRONG, self.values).ran[number] for number in grown):
            return True
        lines = [line.text for line in other.lines if line not in self.run.lines]
        return say("fail", lines) or any(holds(line, self.bench.fail_lines) for line in lines)

    def failure_counts(self, wanted: object = True) -> set[str]:
        """The variables that corruption changes, and that no passing check does."""
        if not wanted:
            return set()
        before, after = self.corrupted
        failing, passing = set[str](), set[str]()
        for number, decision in self.map.decisions.items():
            for side in (0, 1):
                if (
                    after.counts(number)[side]
                    and before.counts(number).known
                    and not before.counts(number)[side]
                ):
                    failing.update(decision.sides[side].counts)
                    passing.update(decision.sides[1 - side].counts)
        return failing - passing

    def at(self, place: Place | None, message: str, rule: str = "", time: int = 0) -> Case:
        """A failure of the design, or with a `rule` a doubt about the bench."""
        case = Case(
            self.name, "crashed" if rule else "failed", end=time, message=message, settled=True, rule=rule
        )
        if place:
            case.file, case.line = place.file, place.line
        return case

    def at_line(self, line: Line, message: str = "", rule: str = "") -> Case:
        place = self.map.reports[line.reports[0]] if line.reports else None
        return self.at(place, message or line.text.strip(), rule, self.run.times[line] if place else 0)
