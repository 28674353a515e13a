"""How candidates will be guarded, worked out on the original: at which values, and by which tests."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from paircoder_rtl.design.model import Parameters, Testbench
from paircoder_rtl.design.values import describe
from paircoder_rtl.errors import InputError
from paircoder_rtl.optimizing import inspection, transfers
from paircoder_rtl.optimizing.figures import Aim
from paircoder_rtl.optimizing.inspection import Simulated, Survey
from paircoder_rtl.optimizing.parameters import other_values
from paircoder_rtl.optimizing.workbench import Held, Workbench
from paircoder_rtl.oracle.job import same_value
from paircoder_rtl.pair.domain import Candidate, Test
from paircoder_rtl.pair.judge import errors
from paircoder_rtl.verdict import Blame, Finding, StageResult, Verdict


@dataclass
class Point:
    """A set of parameter values at which candidates are guarded."""

    values: Parameters
    """Those that differ from the shipped ones."""
    survey: Survey
    is_tested: bool = False
    reference: transfers.Reference | None = None

    def __str__(self) -> str:
        return describe(self.values or self.survey.elaboration.parameters) or "its one configuration"


@dataclass
class Plan:
    tests: list[Held]
    original: Simulated = field(default_factory=Simulated)
    points: list[Point] = field(default_factory=list)
    """The shipped values first. Empty if the original fails the tests."""
    elsewhere: list[Held] = field(default_factory=list)
    """The tests again, at values that they do not name themselves."""
    problems: list[Finding] = field(default_factory=list)
    """Why tests alone could not guard a candidate."""
    gaps: list[str] = field(default_factory=list)
    score: StageResult | None = None
    """Of the tests, on mutants of the original."""


class Planner:
    def __init__(
        self, workbench: Workbench, original: Candidate, aim: Aim, declared: Sequence[Parameters]
    ) -> None:
        self.workbench, self.original, self._aim, self._declared = workbench, original, aim, declared
        self.checks = replace(workbench.checks, mutants=0, min_kill=None, coverage=False, counts_roughly=True)
        self._plans: dict[str, Plan] = {}
        self._simulated: dict[str, Simulated] = {}
        self._surveyed = cache(lambda values: self.survey(original, dict(values)))
        self.shipped = self._surveyed(())

    def plan(self, tests: Sequence[Test]) -> Plan:
        key = repr(list(tests))
        if key not in self._plans:
            self._plans[key] = self._make_plan(tests)
        return self._plans[key]

    def held(self, test: Test) -> Held:
        """The user's test comes with all that its target says of it."""
        if test.path:
            return Held(next(it for it in self.checks.tests if it.path.absolute() == test.path))
        return Held(Testbench(Path(test.name), generated=True), {test.name: test.text})

    def survey(self, candidate: Candidate, values: Parameters) -> Survey:
        try:
            return self.workbench.run(inspection.survey, candidate, self.checks, (), values, self._aim.keep)
        except InputError as error:
            if candidate == self.original and not values:
                raise
            finding = Finding(rule="interface-mismatch", message=str(error))
            return Survey(Verdict.of([StageResult.judged("lint", [finding])]))

    def simulate(self, candidate: Candidate, tests: Sequence[Held]) -> Simulated:
        key = repr([candidate, tests])
        if tests and key not in self._simulated:
            clock = next(iter(self.shipped.clocks), None)
            self._simulated[key] = self.workbench.run(
                inspection.simulate, candidate, self.checks, tests, {}, clock
            )
        return self._simulated.get(key) or Simulated(Verdict(status="pass"))

    def _make_plan(self, tests: Sequence[Test]) -> Plan:
        plan = Plan([self.held(test) for test in tests])
        plan.original = self.simulate(self.original, plan.tests)
        if plan.original.verdict.status != "pass":
            plan.problems = errors(plan.original.verdict) or [no_guard("the tests did not run", "test")]
            return plan
        tested = [self._differences(values) for values in plan.original.values]
        for values in [{}, *tested, *map(self._differences, self._declared)]:
            if all(values != point.values for point in plan.points) and (point := self._point(values)):
                point.is_tested = values in tested
                plan.points.append(point)
                if not self._cover(plan, point, tests):
                    plan.problems.append(no_guard(f"no test passes on the original at {point}", "test"))
        for name, shipped in self.shipped.elaboration.parameters.items():
            if not any(name in point.values for point in plan.points):
                self._vary(plan, name, [{name: value} for value in other_values(shipped)], tests)
        return plan

    def _vary(self, plan: Plan, name: str, options: Sequence[Parameters], tests: Sequence[Test]) -> None:
        tried = []
        for point in map(self._point, options):
            if point and point.survey.fingerprint != self.shipped.fingerprint:
                tried.append(str(point))
                if self._cover(plan, point, tests) or self._aim.latency == "fixed":
                    plan.points.append(point)
                    return
        if tried:
            message = (
                f"the original passes no test at another value of {name} (tried: {'; '.join(tried)}). "
                "A test must read it from `dut`, and name a second value in PARAMETERS"
            )
            plan.problems.append(no_guard(message, "test"))
        else:
            plan.gaps.append(f"other values of {name}: none was found that changes the logic and builds")

    def _cover(self, plan: Plan, point: Point, tests: Sequence[Test]) -> bool:
        """Find what the original passes at this point. False if nothing can judge a candidate there."""
        for test in () if point.is_tested else plan.tests:
            there = test.at(point.values)
            if test.bench.is_cocotb and self.simulate(self.original, [there]).verdict.status == "pass":
                plan.elsewhere.append(there)
                point.is_tested = True
        if self._aim.latency == "free":
            try:
                point.reference = transfers.reference(
                    self.workbench, self.original, point.values, point.survey, tests
                )
            except transfers.NotComparableError as error:
                if isinstance(error, transfers.BrokenTrafficError) and not point.values:
                    plan.problems.append(no_guard(str(error), "test"))
                plan.gaps.append(f"transfer by transfer at {point}: {error}")
        return point.is_tested or bool(point.reference and point.reference.has_handshakes)

    def _point(self, values: Parameters) -> Point | None:
        survey = self._surveyed(tuple(values.items()))
        return Point(values, survey) if survey.outline else None

    def _differences(self, values: Parameters) -> Parameters:
        shipped = self.shipped.elaboration.parameters
        return {
            name: it for name, it in values.items() if name in shipped and not same_value(it, shipped[name])
        }


def no_guard(message: str, blame: Blame) -> Finding:
    return Finding(rule="no-guard", blame=blame, message=message)
