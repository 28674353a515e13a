"""Is a candidate still the same design? By proof where there is one, and else by tests that were scored."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Literal

from paircoder_rtl.design.model import Parameters, Testbench
from paircoder_rtl.design.values import describe, same_value
from paircoder_rtl.domains.rtl import rules
from paircoder_rtl.errors import InputError
from paircoder_rtl.optimizing import inspection, structure, transfers
from paircoder_rtl.optimizing.figures import Aim
from paircoder_rtl.optimizing.inspection import Simulated, Survey, only
from paircoder_rtl.optimizing.parameters import other_values
from paircoder_rtl.optimizing.transfers import FULL_RATE, STALLED
from paircoder_rtl.optimizing.workbench import Held, Workbench
from paircoder_rtl.oracle.equivalence import Equivalence
from paircoder_rtl.pair.domain import Candidate, Test
from paircoder_rtl.pair.judge import errors
from paircoder_rtl.verdict import Finding, Record, StageResult, Verdict

STAGE = "guard"
GuardKind = Literal["proof", "tests"]


class Guarded(Record):
    """What the guard stage records of a candidate that it lets through."""

    guard: GuardKind
    covers: str
    cycles: int | None = None
    latency_cycles: int | None = None
    traffic_cycles: int | None = None


@dataclass
class Point:
    """A set of parameter values at which candidates are guarded."""

    values: Parameters
    """Those that differ from the shipped ones."""
    survey: Survey
    is_tested: bool = False
    reference: transfers.Reference | None = None

    def __str__(self) -> str:
        return describe(self.values or self.survey.elaboration.parameters) or "its only configuration"


@dataclass
class Plan:
    """How every candidate is guarded, worked out on the original."""

    tests: list[Held]
    points: list[Point] = field(default_factory=list)
    """The shipped values first."""
    elsewhere: list[Held] = field(default_factory=list)
    """The tests again, at values that we chose."""
    original: Simulated = field(default_factory=Simulated)
    problems: list[Finding] = field(default_factory=list)
    """Why tests alone could not guard a candidate."""
    gaps: list[str] = field(default_factory=list)


class Guard:
    def __init__(
        self, workbench: Workbench, original: Candidate, aim: Aim, declared: Sequence[Parameters] = ()
    ) -> None:
        self._workbench, self._original, self._aim, self._declared = workbench, original, aim, declared
        self._checks = replace(workbench.checks, mutants=0, min_kill=None, coverage=False)
        self._plans: dict[str, Plan] = {}
        self._surveyed = cache(lambda values: self._survey(original, dict(values)))
        self.shipped = self._surveyed(())

    @property
    def bar(self) -> float:
        """The share of mutants that tests must kill to be a guard."""
        return 0.9 if self._workbench.checks.min_kill is None else self._workbench.checks.min_kill

    def plan(self, tests: Sequence[Test]) -> Plan:
        key = "".join(test.model_dump_json() for test in tests)
        if key not in self._plans:
            self._plans[key] = self._make_plan(tests)
        return self._plans[key]

    def simulate(self, candidate: Candidate, tests: Sequence[Held]) -> Simulated:
        if not tests:
            return Simulated(Verdict(status="pass"))
        clock = next(iter(self.shipped.clocks), None)
        return self._workbench.run(inspection.simulate, candidate, self._checks, tests, {}, clock)

    def score(self, candidate: Candidate, plan: Plan) -> StageResult:
        """The mutate stage, with the transfer comparison among the tests. Too weak is an error."""
        reference = plan.points[0].reference
        tests = [*plan.tests, *([reference.test({}, STALLED)] if reference else [])]
        checks = replace(self._checks, mutants=self._workbench.checks.mutants or 100, min_kill=self.bar)
        verdict = self._judge(candidate, only(checks, "simulate", "synthesize", "mutate"), tests)
        mutated = verdict.stage("mutate")
        if mutated and "kill_rate" in mutated.metrics:
            return mutated
        cause = next(map(str, errors(verdict)), mutated.summary if mutated else "mutation is skipped")
        return StageResult.judged("mutate", [_no_guard(f"the tests could not be scored: {cause}", "tool")])

    def prove(self, candidate: Candidate, point: Point) -> StageResult:
        with self._workbench.laid_out(self._original, point.values) as original:
            checks = only(replace(self._checks, against=original), "equivalence")
            verdict = self._judge(candidate, checks, (), point.values)
        return verdict.stage("equivalence") or verdict.stages[0]

    def on_netlist(self, candidate: Candidate, plan: Plan) -> Verdict:
        """Every check that `verify` makes with no flag, since synthesis may read the code another way."""
        return self._judge(candidate, self._checks, plan.tests)

    def judge(self, candidate: Candidate, plan: Plan) -> Verdict:
        """Cheap checks first. It passes only with a guard stage, which holds a `Guarded`."""
        stages: list[StageResult] = []
        for stage in self._stages(candidate, plan):
            if stage.status != "skipped":
                stages = [*(other for other in stages if other.name != stage.name), stage]
            if stage.status in ("fail", "inconclusive"):
                break
        return Verdict.of(stages, top=self.shipped.verdict.top, parameters=self.shipped.verdict.parameters)

    def by_tests(self, plan: Plan, ran: Simulated, mutated: StageResult | None, lead: str = "") -> Guarded:
        """`mutated` is None for the original, which needs no guard."""
        names = ", ".join(dict.fromkeys(test.name for test in plan.tests))
        tested = "; ".join(str(point) for point in plan.points if point.is_tested)
        compared = [f"At {point}, {point.reference}." for point in plan.points if point.reference]
        words = [lead, f"It passes {names} at {tested}.", *compared]
        if mutated:
            words.append(f"These checks {mutated.summary}. Inputs that none of them gives are not covered.")
        return _guarded("tests", " ".join(filter(None, words)), plan, ran)

    def _stages(self, candidate: Candidate, plan: Plan) -> Iterator[StageResult]:
        yield _refusal(rules.conduct(candidate.files, self._original.files))
        fingerprints = []
        for point in plan.points:
            survey = self._survey(candidate, point.values)
            yield from (_at(point, stage) for stage in survey.verdict.stages)
            assert point.survey.outline
            assert survey.outline
            yield _at(point, _refusal(structure.objections(point.survey.outline, survey.outline, self._aim.keep)))
            fingerprints.append(survey.fingerprint)
            if survey.fingerprint == fingerprints[0] and point.survey.fingerprint != self.shipped.fingerprint:
                message = "it builds the same logic as at the shipped values, and the original does not"
                yield _at(point, _refusal([Finding(rule="parameter-ignored", message=message)]))
        ran = self.simulate(candidate, plan.tests)
        yield from ran.verdict.stages
        if self._aim.latency == "fixed":
            yield from self._by_proof(candidate, plan, ran)
            return
        for point in plan.points:
            if point.reference:
                patterns = [STALLED] if point.values else [FULL_RATE, STALLED]
                compared = self.simulate(candidate, [point.reference.test(point.values, *patterns)])
                ran.logs |= {} if point.values else compared.logs
                yield from (_at(point, stage, "transfers") for stage in compared.verdict.stages)
        yield from self._elsewhere(candidate, plan)
        yield _passed(self.by_tests(plan, ran, self.original_score(plan)), plan)

    def original_score(self, plan: Plan) -> StageResult:
        if plan.score is None:
            plan.score = self.score(self._original, plan)
        return plan.score

    def _by_proof(self, candidate: Candidate, plan: Plan, ran: Simulated) -> Iterator[StageResult]:
        proofs = []
        for point in plan.points:
            stage = _at(point, self.prove(candidate, point))
            proofs.append(stage.read(Equivalence))
            if proofs[-1].proof != "bounded" or not point.is_tested:
                yield stage
        unfinished = [(point, it) for point, it in zip(plan.points, proofs, strict=True) if it.proof != "complete"]
        if not unfinished:
            points = "; ".join(map(str, plan.points))
            words = [f"Proved equal to the original in every cycle, for all inputs, at {points}."]
            yield _passed(_guarded("proof", " ".join([*words, *proofs[0].assumptions]), plan, ran), plan)
            return
        lead = " ".join(f"At {point} the proof is only bounded, to {it.depth} {it.unit}." for point, it in unfinished)
        if ran.cycles != plan.original.cycles:
            yield _refusal([Finding(rule="cycles-changed", message=f"{lead} The tests take other cycles on it.")])
        yield from self._elsewhere(candidate, plan)
        mutated = self.score(candidate, plan)
        if mutated.status != "pass":
            yield _refusal([_no_guard(f"{lead} The tests are too weak to stand in: {mutated.summary}", "test")])
        yield mutated
        yield _passed(self.by_tests(plan, ran, mutated, lead), plan)

    def _elsewhere(self, candidate: Candidate, plan: Plan) -> Iterator[StageResult]:
        stages = self.simulate(candidate, plan.elsewhere).verdict.stages
        return (stage for stage in stages if stage.status != "pass")

    def _make_plan(self, tests: Sequence[Test]) -> Plan:
        plan = Plan([held(test) for test in tests])
        plan.original = self.simulate(self._original, plan.tests)
        if plan.original.verdict.status != "pass":
            plan.problems = errors(plan.original.verdict)
            return plan
        tested = [self._differences(values) for values in plan.original.values]
        for values in [{}, *tested, *map(self._differences, self._declared)]:
            if all(values != point.values for point in plan.points) and (point := self._point(values)):
                point.is_tested = values in tested
                plan.points.append(point)
                if not self._cover(plan, point, tests):
                    plan.problems.append(_no_guard(f"no test passes on the original at {point}", "test"))
        for name, shipped in self.shipped.elaboration.parameters.items():
            if not any(name in point.values for point in plan.points):
                self._vary(plan, name, [{name: value} for value in other_values(shipped)], tests)
        if log := plan.points[0].reference:
            plan.original.logs = {name: dict(each) for name, each in log.logs.items()}
        return plan

    def _vary(self, plan: Plan, name: str, options: Sequence[Parameters], tests: Sequence[Test]) -> None:
        built = (point for point in map(self._point, options) if point)
        tried = []
        for point in (point for point in built if point.survey.fingerprint != self.shipped.fingerprint):
            tried.append(point)
            if self._cover(plan, point, tests) or self._aim.latency == "fixed":
                plan.points.append(point)
                return
        if tried:
            message = (
                f"the original passes no test at another value of {name} (tried: {'; '.join(map(str, tried))}). "
                "A test must read it from `dut`, and name a second value in PARAMETERS"
            )
            plan.problems.append(_no_guard(message, "test"))
        else:
            plan.gaps.append(f"other values of {name}: none was found that changes the logic and builds")

    def _cover(self, plan: Plan, point: Point, tests: Sequence[Test]) -> bool:
        """Find what the original passes at this point. False if nothing can judge a candidate there."""
        for test in plan.tests if not point.is_tested else ():
            there = test.at(point.values)
            if test.bench.is_cocotb and self.simulate(self._original, [there]).verdict.status == "pass":
                plan.elsewhere.append(there)
                point.is_tested = True
        if self._aim.latency == "free":
            try:
                point.reference = transfers.reference(
                    self._workbench, self._original, point.values, point.survey, tests
                )
            except transfers.NotComparableError as error:
                if isinstance(error, transfers.BrokenTrafficError) and point.values == {}:
                    plan.problems.append(_no_guard(str(error), "test"))
                plan.gaps.append(f"transfer by transfer at {point}: {error}")
        return point.is_tested or bool(point.reference and point.reference.has_handshakes)

    def _point(self, values: Parameters) -> Point | None:
        survey = self._surveyed(tuple(values.items()))
        return Point(values, survey) if survey.verdict.status == "pass" else None

    def _differences(self, values: Parameters) -> Parameters:
        shipped = self.shipped.elaboration.parameters
        return {name: it for name, it in values.items() if name in shipped and not same_value(it, shipped[name])}

    def _survey(self, candidate: Candidate, values: Parameters) -> Survey:
        try:
            return self._workbench.run(inspection.survey, candidate, self._checks, (), values)
        except InputError as error:
            if candidate == self._original and not values:
                raise
            return Survey(Verdict.of([_refusal([Finding(rule="interface-mismatch", message=str(error))])]))

    def _judge(
        self, candidate: Candidate, checks: Checks, tests: Sequence[Held], values: Parameters | None = None
    ) -> Verdict:
        workbench = self._workbench
        return workbench.run(inspection.judge, candidate, checks, tests, values or {}, workbench.cache)


def held(test: Test) -> Held:
    if test.path:
        return Held(Testbench(test.path))
    return Held(Testbench(Path(test.name), generated=True), {test.name: test.text})


def _guarded(kind: GuardKind, covers: str, plan: Plan, ran: Simulated) -> Guarded:
    log = ran.logs.get(FULL_RATE, {})
    first = log.get("first", {}) if (it := plan.points[0].reference) and it.has_handshakes else {}
    delays = log.get("delays", {}).values()
    return Guarded(
        guard=kind,
        covers=covers,
        cycles=sum(ran.cycles.values()) or None,
        latency_cycles=first["output"] - first["input"] if len(first) == 2 else None,
        traffic_cycles=log["cycles"] if first else None,
    )


def _passed(guarded: Guarded, plan: Plan) -> StageResult:
    return StageResult(
        name=STAGE, status="pass", summary=guarded.guard, details=guarded.model_dump(), not_checked=plan.gaps
    )


def _refusal(findings: Sequence[Finding]) -> StageResult:
    """Skipped where there is nothing to object to, so that it leaves no trace."""
    return StageResult.judged(STAGE, findings) if findings else StageResult(name=STAGE, status="skipped")


def _at(point: Point, stage: StageResult, name: str | None = None) -> StageResult:
    if point.values and stage.status == "pass":
        return StageResult(name=stage.name, status="skipped", details=stage.details)
    for finding in stage.errors if point.values else ():
        finding.message = f"at {point}: {finding.message}"
    return stage.model_copy(update={"name": name or stage.name, "not_checked": []})


def _no_guard(message: str, blame: Literal["test", "tool"]) -> Finding:
    return Finding(rule="no-guard", blame=blame, message=message)
