"""Judge a plain bench by what its run did, and by what it does when its comparisons are forced.

Forced to mismatch, a bench shows how it reports a failure, in whatever words. Forced to match, it shows what
it would have said of a right design: if this run said something else, it reported a failure.
"""

import functools
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from paircoder_rtl.design.bench.model import RIGHT, STRICT, WRONG, BenchMap, Comparison, Decision, Report
from paircoder_rtl.sim.observed import Line, Observed
from paircoder_rtl.sim.printed import Printed, holds, is_labelled_failure, printed_verdict
from paircoder_rtl.testkit.trace import Case

DECLARE = (
    "Say which lines are its verdict with --pass-line and --fail-line, "
    "or with pass_lines and fail_lines in paircoder.toml."
)
_MOST_TRIED_ALONE, _MOST_TRIED_ALONE_IF_LONG = 32, 3
_UNKNOWN_BEFORE_RESET = 2

Place = Report | Decision | Comparison


@dataclass
class Bench:
    """A tagged bench, and what a passing run of it taught: the netlist and the mutants need not ask again."""

    map: BenchMap
    pass_lines: Sequence[str] = ()
    fail_lines: Sequence[str] = ()
    passed: list["Judge"] = field(default_factory=list)


@functools.lru_cache(4096)
def _words(line: str) -> Printed:
    return printed_verdict(line)


def _say(verdict: str, texts: Iterable[str]) -> bool:
    return any(_words(text.replace("\\n", "\n")).verdict == verdict for text in texts)


class Judge:
    def __init__(
        self, bench: Bench, name: str, output: str, force: Callable[[int, Collection[int]], str]
    ) -> None:
        """`force` runs the bench again, in a mode that applies to some comparisons, and gives its output."""
        self.bench, self.map, self.name, self._force = bench, bench.map, name, force
        self.run = Observed(self.map, output)
        self._forced: dict[tuple[int, frozenset[int]], Observed] = {}
        self._negative: set[int] = set()
        """Comparisons that hold what the design must not do."""
        self._trusted = {
            number: each
            for number, each in self.map.comparisons.items()
            if each.expects != "tally" and self._matched(number) and not self._only_observes(number, set())
        }
        self._values = {number for number, each in self._trusted.items() if each.expects == "value"}
        self.covered = {
            output
            for number, each in self._trusted.items()
            if each.expects == "value" or not self.run.counts(number).false
            for output in each.outputs
        }
        """The outputs that the bench held to an expectation."""

    def case(self) -> Case | None:
        """None where the bench gave no verdict."""
        if any(self.run.did_the_same(earlier.run) for earlier in self.bench.passed):
            return Case(self.name, "passed")
        declared = self._declared()
        if declared and declared.outcome != "passed":
            return declared
        if declared and self.bench.fail_lines:
            return next(self._unknowns(), declared)
        doubt = None
        for look in (self._words, self._mismatches, self._unknowns, self._ending, self._unexplained):
            for found in look() if not (declared and look == self._words) else ():
                if found.outcome == "failed":
                    return found
                doubt = doubt or found
        if declared:
            return next(self._unknowns(), declared)
        if doubt or not self._could_fail():
            return doubt or self._checks_nothing()
        self.bench.passed[:] = self.bench.passed or [self]
        return Case(self.name, "passed")

    def unfinished(self) -> Case | None:
        """Of a run that was cut off, only a failure that it printed counts."""
        self._force = lambda mode, probes: ""
        found = self._declared() if self.bench.fail_lines else next(self._words(), None)
        return found if found and found.outcome == "failed" and found.rule != "no-pass" else None

    # What the bench does when its comparisons are forced

    def _with(self, mode: int, probes: Iterable[int]) -> Observed:
        if not (key := (mode, frozenset(probes)))[1]:
            return self.run
        if key not in self._forced:
            self._forced[key] = Observed(self.map, self._force(*key))
        return self._forced[key]

    @property
    def _corrupted(self) -> tuple[Observed, Observed]:
        """A run, and the same with every comparison that matched going wrong."""
        if self.bench.passed and self.bench.passed[0] is not self:
            return self.bench.passed[0]._corrupted
        tallies = (
            n for n, each in self.map.comparisons.items() if each.expects == "tally" and self._matched(n)
        )
        if not self._trusted:
            return self.run, self._with(WRONG, (n for n in tallies if not self.run.counts(n).false))
        # A forced `done == 1` keeps the check below it from running, and `&&` may hide the second of two.
        whole = self._with(WRONG, self._trusted)
        skipped = {n for n, each in self._trusted.items() if each.counted and not any(whole.counts(n))}
        hidden = {number for number in self.map.comparisons if not any(self.run.counts(number))}
        checks = skipped or set(self._trusted)
        runs = (self._with(WRONG, probes) for probes in (checks, self._values, checks | hidden))
        return self.run, next(
            (run for run in runs if not self.run.says_the_same(run)), self._with(WRONG, checks)
        )

    def _vanishes(self, report: int) -> bool:
        before, after = self._corrupted
        return after.ran[report] < before.ran[report] and bool(after.ran)

    def _grows(self, report: int) -> bool:
        before, after = self._corrupted
        return after.ran[report] > before.ran[report] and self.map.reports[report].steered

    def _is_the_better_side(self, report: Report) -> bool:
        """Whether taking the other side of its decision turns this run's pass into a failure."""
        if not report.branch or not _say("pass", (line.text for line in self.run.lines)):
            return False
        other = self._with(WRONG if report.branch[1] else RIGHT, report.branch[:1])
        lost = (line.text for line in self.run.lines if line not in other.lines)
        return _say("pass", lost) and self._fails_where_this_did_not(other)

    def _verdict_held(self) -> bool:
        """Whether the bench ended on a last word that a mismatch takes away."""
        last = (n for n in self.run.ran if self.map.reports[n].last and self.map.reports[n].branch)
        return any(map(self._vanishes, last))

    def _matched(self, number: int) -> bool:
        return bool(self.run.counts(number).true) or not self.map.comparisons[number].counted

    def _only_observes(self, number: int, covered: Collection[str]) -> bool:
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
            return each.polls and mostly_not and is_covered and bool(counts.true)
        if _say("pass", each.match.texts):
            return False
        return waits_for_it or (bool(counts.true) and (each.polls or is_covered))

    # Signs of a failure

    def _at(self, place: Place | None, message: str, rule: str = "", time: int = 0) -> Case:
        """A failure of the design, or with a `rule` a doubt about the bench."""
        case = Case(
            self.name, "crashed" if rule else "failed", end=time, message=message, settled=True, rule=rule
        )
        if place:
            case.file, case.line = place.file, place.line
        return case

    def _at_line(self, line: Line, message: str = "", rule: str = "") -> Case:
        place = self.map.reports[line.reports[0]] if line.reports else None
        return self._at(place, message or line.text.strip(), rule, self.run.times[line] if place else 0)

    def _declared(self) -> Case | None:
        for line in self.run.lines:
            if holds(line.text, self.bench.fail_lines):
                return self._at_line(line)
        if not self.bench.pass_lines:
            return None
        if any(holds(line.text, self.bench.pass_lines) for line in self.run.lines):
            return Case(self.name, "passed")
        wanted = " or ".join(f'"{text}"' for text in self.bench.pass_lines)
        message = f"it never printed the declared pass line, {wanted}."
        texts = " ".join(text for report in self.map.reports.values() for text in report.texts)
        found = self._at(None, message, "no-pass")
        if holds(texts, self.bench.pass_lines):
            found.outcome = "failed"
        return found

    def _words(self) -> Iterator[Case]:
        """Lines that read as failures, unless the runs show them to be titles, logs or passes."""
        for number in self.run.ran:
            if (report := self.map.reports[number]).kind == "alarm":
                texts = (line.text for line in self.run.lines if number in line.reports)
                yield self._at(report, next(texts, "$error"), time=self.run.times[number])
        if self.bench.fail_lines:
            return
        passes = any(_words(line.text).verdict == "pass" for line in self.run.lines)
        mention = None
        for line in self.run.lines:
            said = _words(line.text)
            if (said.verdict == "fail" or line.warns) and self._is_report(line, said):
                if said.verdict == "fail" and not said.doubtful and not self._is_flow_control(line):
                    yield self._at_line(mention or line)
                mention = mention or line
        if mention and not passes and not mention.warns and not self._is_flow_control(mention):
            yield self._at_line(mention)
        elif mention:
            message = f'it printed "{mention.text.strip()}", which may or may not be a failure. {DECLARE}'
            yield self._at_line(mention, message, "test-broken")

    def _is_report(self, line: Line, said: Printed) -> bool:
        if not line.reports:
            return said.verdict == "fail"
        reports = [self.map.reports[number] for number in line.reports]
        shows = any(report.shows_output for report in reports)
        written = " ".join(reports[0].texts[:1]) if shows else line.text
        labelled = is_labelled_failure(line.text, written)
        if not any(report.outputs for report in reports):
            return any(self._is_last_word(report) or (report.conditional and labelled) for report in reports)
        if labelled:
            return True
        if any(report.shows_tally for report in reports):
            return not said.doubtful
        other = [
            text
            for report in reports
            if report.branch
            for text in self.map.decisions[report.branch[0]].sides[not report.branch[1]].texts
        ]
        if _say("pass", other) or (
            shows and _say("pass", (t for report in reports for t in report.texts[1:]))
        ):
            return True
        if _say("fail", other) and any(map(self._vanishes, line.reports)):
            return False
        if any(report.last or self._grows(n) for n, report in zip(line.reports, reports, strict=True)):
            return not any(map(self._vanishes, line.reports))
        # What is left logs the design. Its outputs may be wrong only if nothing holds them to an expectation.
        unchecked = [report for report in reports if not self.covered.issuperset(report.outputs)]
        counted = not said.doubtful and not _say("fail", reports[0].texts[1:]) and not self.covered
        return any(
            (report.steered or counted) and not self._is_the_better_side(report) for report in unchecked
        )

    def _is_flow_control(self, line: Line) -> bool:
        """As in `if (full) $display("write failed"); else write();`, where the bench went both ways."""
        branches = (self.map.reports[number].branch for number in line.reports)
        above = [branch[0] for branch in branches if branch and self.map.decisions[branch[0]].is_guard]
        return any(all(self.run.counts(n)[:2]) for n in above) and not is_labelled_failure(
            line.text, line.text
        )

    def _is_last_word(self, report: Report) -> bool:
        """A watchdog's, or what a bench says when no early exit was taken."""
        if not report.last or report.conditional:
            return report.last
        ends = [each for each in self.map.reports.values() if each.kind in ("finish", "stop")]
        if not any(self.map.processes[number].checks for number in report.processes):
            return len(ends) > 1 or any(each.checks for each in self.map.processes.values())
        exits = [each for each in ends if each.steered and set(each.processes) & set(report.processes)]
        passes = (each for each in self.map.reports.values() if each.last and each.steered)
        return bool(exits) and any(_say("pass", each.texts) for each in passes)

    def _mismatches(self) -> Iterator[Case]:
        suspects = {
            number: each
            for number, each in self.map.comparisons.items()
            if (self.run.counts(number).false or self.run.counts(number).unknown or not each.counted)
            and not self._only_observes(number, self.covered)
        }
        if self.run.says_the_same(self._with(RIGHT, suspects)):
            return
        possible = [
            n for n, each in suspects.items() if not each.mismatch.speaks or _say("pass", each.mismatch.texts)
        ]
        possible.sort(key=lambda n: (suspects[n].asks_mismatch, bool(self.run.counts(n).true)))
        most = _MOST_TRIED_ALONE_IF_LONG if self.run.is_long else _MOST_TRIED_ALONE
        self._negative = {
            n for n in possible[:most] if self._fails_where_this_did_not(self._with(RIGHT, [n]))
        }
        left = {number: each for number, each in suspects.items() if number not in self._negative}
        right = self._with(RIGHT, left)
        if self.run.says_the_same(right):
            return
        number = min(
            left, key=lambda n: (left[n].expects != "value", self.run.mismatch_times.get(n, 1 << 64))
        )
        first, counts = left[number], self.run.counts(number)
        line = next((line for line in self.run.lines if self.run.lines[line] > right.lines[line]), None)
        said = f'"{line.text.strip()}"' if line else "less than it does when they match"
        message = f"{', '.join(first.outputs)} is not what the bench expects here, and it printed {said}"
        # A constant may be one that the design must not show, or a state that is only logged.
        is_sure = first.expects == "value" and (
            first.asks_mismatch or first.mismatch.speaks or not first.polls
        )
        if first.expects == "constant" and first.asks_mismatch and not counts.true:
            is_sure = not self._verdict_held()
        gains = [line.text for line in right.lines if line not in self.run.lines]
        is_sure |= _say("pass", gains) and not counts.true
        if is_sure and (counts.true or first.asks_mismatch or first.mismatch.speaks or _say("pass", gains)):
            yield self._at(first, message, time=self.run.mismatch_times.get(number, 0))
        else:
            yield self._at(first, f"{message}, which may or may not be a failure. {DECLARE}", "test-broken")

    def _fails_where_this_did_not(self, other: Observed) -> bool:
        new = [number for number in other.ran if number not in self.run.ran]
        if any(self.map.reports[number].kind in ("alarm", "stop") for number in new):
            return True
        # A forced constant may have been a guard, which lets a pass through.
        grown = (number for number in new if self._grows(number))
        if any(not self._values or self._with(WRONG, self._values).ran[number] for number in grown):
            return True
        lines = [line.text for line in other.lines if line not in self.run.lines]
        return _say("fail", lines) or any(holds(line, self.bench.fail_lines) for line in lines)

    def _unknowns(self) -> Iterator[Case]:
        """`if (q != 0)` is not taken when q is X, so it lets the worst of values through."""
        slipped = []
        for number, each in self.map.comparisons.items():
            counts = self.run.counts(number)
            before_reset = each.polls and counts.known and counts.first_unknown <= _UNKNOWN_BEFORE_RESET
            if counts.later_unknown or (counts.first_unknown and not before_reset):
                slipped.append(number)
        places: list[Place] = [self.map.comparisons[n] for n in slipped if n in self._negative]
        if not self.run.says_the_same(self._with(STRICT, slipped)):
            places += [self.map.comparisons[number] for number in slipped]
        for number, decision in self.map.decisions.items():
            counts, then = self.run.counts(number), decision.sides[1]
            reports = (
                then.alarms
                or _say("fail", then.texts)
                or set(then.counts) & self._failure_counts(counts.unknown)
            )
            judges = reports and not decision.comparisons and not decision.is_guard
            if judges and (
                counts.later_unknown or counts.first_unknown > _UNKNOWN_BEFORE_RESET * bool(counts.known)
            ):
                places.append(decision)
        for place in places:
            message = (
                f"{', '.join(place.outputs)} was X or Z here, which this condition lets through unchecked. "
                "Compare with !== or ===."
            )
            yield self._at(place, message, "unknown-unchecked")

    def _ending(self) -> Iterator[Case]:
        """Whether the simulation ended with checks still to come."""
        ran, reports = self.run.ran, self.map.reports
        ends = [number for number in ran if reports[number].kind in ("finish", "stop")][:1]
        enders = {process for number in ends for process in reports[number].processes}
        ender_checks = any(self.map.processes[process].checks for process in enders)
        passes = [n for n, each in reports.items() if each.last and _say("pass", each.texts)]
        pending: list[Place] = [] if any(ran[n] for n in passes) else [reports[n] for n in passes[-1:]]
        for number in (number for number in ran if reports[number].kind == "start"):
            # A process's end has the number after its start's.
            process = self.map.processes[which := reports[number].processes[0]]
            if ran[number + 1] >= ran[number] or which in enders:
                continue
            pending += [
                decision
                for n, decision in self.map.decisions.items()
                if which in decision.processes and not decision.is_nested and not any(self.run.counts(n))
            ]
            is_alarm = not process.checks and _say("fail", process.texts)
            must_end = (process.compares and not process.is_branch) or not ender_checks
            if process.waits and must_end and not is_alarm:
                pending.append(reports[number])
        for stop in (number for number in ends if reports[number].kind == "stop"):
            said_pass = any(_words(line.text).verdict == "pass" for line in self.run.lines)
            if reports[stop].steered and (
                pending or not (said_pass or self._vanishes(stop) or self._could_fail())
            ):
                yield self._at(
                    reports[stop], "the bench ended with $stop before its pass", time=self.run.times[stop]
                )
        for place in pending:
            message = "the simulation ended before this was done. The bench may be waiting for the design."
            yield self._at(place, message, "test-broken")
        compared = {
            name
            for n, each in self.map.comparisons.items()
            if any(self.run.counts(n))
            for name in each.outputs
        }
        for number, each in self.map.comparisons.items():
            if (
                each.counted
                and each.expects == "value"
                and compared.isdisjoint(each.outputs)
                and self._is_held_back(number)
            ):
                message = (
                    f"this check of {', '.join(each.outputs)} never ran: the design did not get that far."
                )
                yield self._at(each, message, "checks-nothing")

    def _is_held_back(self, comparison: int) -> bool:
        """Whether the design, and no setting of the bench's, kept it from running."""
        above = [(n, each) for n, each in self.map.decisions.items() if comparison in each.comparisons]
        held = any(each.is_nested or any(self.run.counts(n)) for n, each in above)
        # One that runs only after a mismatch is part of the report.
        return held and not any(self._with(WRONG, self._trusted).counts(comparison))

    def _failure_counts(self, wanted: object = True) -> set[str]:
        """The variables that corruption changes, and that no passing check does."""
        if not wanted:
            return set()
        before, after = self._corrupted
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

    def _unexplained(self) -> Iterator[Case]:
        """What an output made the bench do, where no comparison says whether that is good."""
        if self.bench.fail_lines:
            return
        for number, decision in self.map.decisions.items():
            counts = self.run.counts(number)
            if decision.is_guard or any(any(self.run.counts(n)) for n in decision.comparisons):
                continue
            for side in (0, 1):
                taken, other = decision.sides[side], decision.sides[1 - side]
                if counts[side] and (problem := self._problem(number, side)):
                    yield self._at(
                        decision, f"{problem}, which may or may not be a failure. {DECLARE}", "test-broken"
                    )
                is_silent = counts[side] == counts.known == 1 and decision.is_bare and not taken.speaks
                if is_silent and _say("pass", other.texts) and not _say("fail", other.texts):
                    yield self._at(decision, f"it did not print this pass. {DECLARE}", "test-broken")

    def _problem(self, number: int, side: int) -> str:
        decision, counts = self.map.decisions[number], self.run.counts(number)
        taken, other = decision.sides[side], decision.sides[1 - side]
        if _say("pass", taken.texts) or other.alarms or _say("fail", other.texts):
            return ""
        if taken.counts and not self._failure_counts().isdisjoint(taken.counts):
            return f"{', '.join(decision.outputs)} made it count as it does for a mismatch"
        here = [n for n in self.run.ran if self.map.reports[n].branch == (number, bool(side))]
        line = next((line for line in self.run.lines if set(line.reports) & set(here)), None)
        if line is None or any(map(self._vanishes, here)):
            return ""
        logs = decision.is_positive_flag and side and any(self.map.reports[n].shows_output for n in here)
        checked = decision.on_data and self.covered.issuperset(decision.outputs)
        is_event = logs or checked or (not decision.is_rule and (counts[1 - side] or not decision.is_bare))
        if any(map(self._grows, here)) or not is_event:
            said = f'{", ".join(decision.outputs)} made it print "{line.text.strip()}"'
            return "" if self._is_the_better_side(self.map.reports[here[0]]) else said
        return ""

    # Whether a pass means anything

    def _could_fail(self) -> bool:
        if self.map.has_property or self._negative:
            return True
        ran = {n: each for n, each in self.map.decisions.items() if self.run.counts(n).known}
        # A long run is spared its corrupted twin if the bench's own words tell what that would show.
        trusted = self.run.is_long or not self._trusted
        judging = {
            n
            for n, each in ran.items()
            if each.on_data
            and not each.is_guard
            and (trusted or self._trusted.keys().isdisjoint(each.comparisons))
        }
        if any(ran[number].sides[0].alarms for number in judging):
            return True
        for number, report in self.map.reports.items():
            if judging.isdisjoint(report.decisions):
                continue
            fails = _say("fail", report.texts) or holds(" ".join(report.texts), self.bench.fail_lines)
            if self.run.ran[number]:
                if (report.steered and _say("pass", report.texts)) or (report.shows_tally and fails):
                    return True
                if report.shows_output and _say("pass", report.texts[1:]) and _say("fail", report.texts[1:]):
                    return True
            elif fails or report.kind in ("alarm", "stop") or self._kept_quiet(report, judging):
                return True
        before, after = self._corrupted
        return not before.says_the_same(after) or self._waited_for_a_pass()

    def _kept_quiet(self, report: Report, judging: Collection[int]) -> bool:
        """`if (!full) $display(...)`, never printed. Had it been, `_problem` would have stopped the pass."""
        if not report.branch or report.branch[0] not in judging or report.shows_output:
            return False
        decision = self.map.decisions[report.branch[0]]
        is_check = decision.is_rule or (decision.is_bare and not decision.is_positive_flag)
        return is_check and not decision.comparisons and not decision.sides[not report.branch[1]].speaks

    def _waited_for_a_pass(self) -> bool:
        """A bench may check only that the design gets somewhere, unless it leaves values to the eye."""
        ran = [self.map.reports[number] for number in self.run.ran]
        passes = (report for report in ran if _say("pass", report.texts))
        waited = any(self.map.processes[n].waits for report in passes for n in report.processes)
        return waited and not self.map.comparisons and not any(report.shows_output for report in ran)

    def _checks_nothing(self) -> Case | None:
        claims = next((line for line in self.run.lines if _words(line.text).verdict == "pass"), None)
        if claims is None:
            return None
        message = (
            f'it prints "{claims.text.strip()}", and no check that ran could have changed that. {DECLARE}'
        )
        return self._at_line(claims, message, "checks-nothing")
