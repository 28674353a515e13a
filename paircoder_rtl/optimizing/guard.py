"""Is a candidate still the same design? By proof where there is one, and else by tests that were scored."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from paircoder_rtl.design.model import Parameters
from paircoder_rtl.domains.rtl import rules
from paircoder_rtl.optimizing import bystanders, inspection, structure
from paircoder_rtl.optimizing.figures import Aim, GuardKind
from paircoder_rtl.optimizing.inspection import Simulated, only
from paircoder_rtl.optimizing.plan import Plan, Planner, Point, no_guard
from paircoder_rtl.optimizing.transfers import FULL_RATE, STALLED
from paircoder_rtl.optimizing.workbench import Held
from paircoder_rtl.options import DEFAULT_MUTANTS
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.oracle.equivalence import Equivalence
from paircoder_rtl.pair.domain import Candidate, Test
from paircoder_rtl.pair.judge import errors
from paircoder_rtl.verdict import Finding, Record, StageResult, Verdict

STAGE = "guard"
_BAR = 0.9


class Guarded(Record):
    """What the guard stage records of a candidate that it lets through."""

    guard: GuardKind
    covers: str
    cycles: int | None = None
    latency_cycles: int | None = None
    traffic_cycles: int | None = None


class Guard:
    def __init__(self, planner: Planner, aim: Aim) -> None:
        self.planner, self.aim = planner, aim
        self.plan, self.shipped = planner.plan, planner.shipped
        asked = planner.workbench.checks
        self.bar = _BAR if asked.min_kill is None else asked.min_kill
        """The share of mutants that tests must kill to be a guard."""
        self._scoring = replace(planner.checks, mutants=asked.mutants or DEFAULT_MUTANTS, min_kill=self.bar)

    def check_original(self, tests: Sequence[Test]) -> Verdict:
        surveyed = self.shipped.verdict
        stages = [stage for stage in surveyed.stages if stage.status != "skipped"]
        if surveyed.status == "pass":
            ran = self.planner.simulate(self.planner.original, [self.planner.held(test) for test in tests])
            stages += [stage for stage in ran.verdict.stages if stage.status != "skipped"]
        return Verdict.of(stages, top=surveyed.top, parameters=surveyed.parameters)

    def of_original(self, plan: Plan) -> StageResult:
        """It needs no guard, but its cycles are the measure of the others."""
        reference = plan.points[0].reference
        kind: GuardKind = "tests" if plan.score else "proof"
        return _passed(
            kind, "The source is unchanged.", plan, plan.original, reference.logs if reference else {}
        )

    def original_score(self, plan: Plan) -> StageResult:
        plan.score = plan.score or self._score(self.planner.original, plan)
        return plan.score

    def prove(self, candidate: Candidate, point: Point) -> StageResult:
        with self.planner.workbench.laid_out(self.planner.original, point.values) as original:
            checks = only(replace(self.planner.checks, against=original, may_settle_x=True), "equivalence")
            verdict = self._check(candidate, checks, (), point.values)
        return verdict.stage("equivalence") or verdict.stages[0]

    def on_netlist(self, candidate: Candidate, plan: Plan) -> StageResult:
        """Synthesis may read the code another way than the simulator does."""
        checks = only(self.planner.checks, "simulate", "synthesize", "netlist")
        verdict = self._check(candidate, checks, plan.tests)
        stage = verdict.stage("netlist") or verdict.stages[0]
        if stage.status in ("pass", "fail"):
            return stage
        gap = f"the tests on the netlist: {next(map(str, errors(verdict)), stage.summary)}"
        return StageResult(name="netlist", status="skipped", required=False, not_checked=[gap])

    def judge(self, candidate: Candidate, plan: Plan) -> Verdict:
        """Cheap checks first. It passes only with a guard stage, whose details are a `Guarded`."""
        stages: dict[str, StageResult] = {}
        for stage in self._stages(candidate, plan):
            if stage.status != "skipped":
                stages[stage.name] = stage
            if stage.status in ("fail", "inconclusive"):
                break
        found = self.shipped.verdict
        return Verdict.of(list(stages.values()), top=found.top, parameters=found.parameters)

    def _stages(self, candidate: Candidate, plan: Plan) -> Iterator[StageResult]:
        """Each is asked for only once those before it have passed."""
        yield _refusal(rules.conduct(candidate.files, self.planner.original.files))
        top = self.shipped.elaboration.top
        yield _refusal(bystanders.disturbed(self.planner.original.files, candidate.files, top))
        yield from self._structure(candidate, plan)
        ran = self.planner.simulate(candidate, plan.tests)
        yield from ran.verdict.stages
        if self.aim.latency == "fixed":
            yield from self._by_proof(candidate, plan, ran)
            return
        logs: Mapping[str, Mapping[str, Any]] = {}
        for point in plan.points:
            if point.reference:
                patterns = [STALLED] if point.values else [FULL_RATE, STALLED]
                compared = self.planner.simulate(candidate, [point.reference.test(point.values, *patterns)])
                logs = logs or compared.logs
                yield from (_at(point, stage, "transfers") for stage in compared.verdict.stages)
        yield from self._elsewhere(candidate, plan)
        words = _by_tests(plan, f"Of the original's faults, they {self.original_score(plan).summary}.")
        yield _passed("tests", words, plan, ran, logs)

    def _structure(self, candidate: Candidate, plan: Plan) -> Iterator[StageResult]:
        shipped = ""
        for point in plan.points:
            survey = self.planner.survey(candidate, point.values)
            yield from (_at(point, stage) for stage in survey.verdict.stages)
            if not (survey.outline and point.survey.outline):
                yield _at(point, _refusal([no_guard("its structure could not be read", "tool")]))
                return
            yield _at(point, _refusal(structure.objections(point.survey.outline, survey.outline)))
            shipped = shipped or survey.fingerprint
            if survey.fingerprint == shipped and point.survey.fingerprint != self.shipped.fingerprint:
                message = "it builds the same logic as at the shipped values, and the original does not"
                yield _at(point, _refusal([Finding(rule="parameter-ignored", message=message)]))

    def _by_proof(self, candidate: Candidate, plan: Plan, ran: Simulated) -> Iterator[StageResult]:
        assumptions, bounded = [], []
        for point in plan.points:
            stage = self.prove(candidate, point)
            proof = stage.read(Equivalence)
            assumptions += proof.assumptions * (not point.values)
            if proof.power_up_differs:
                message = (
                    "its initial values make the outputs differ from the original's until the first reset"
                )
                yield _at(point, _refusal([Finding(rule="power-up-differs", message=message)]))
            if proof.proof == "bounded" and point.is_tested:
                bounded.append(f"At {point} the proof is only bounded, to {proof.depth} {proof.unit}.")
            elif proof.proof != "complete" and not stage.errors:
                yield _refusal([no_guard(f"at {point} there is no proof: {stage.summary}", "tool")])
            else:
                yield _at(point, stage)
        if not bounded:
            points = "; ".join(map(str, plan.points))
            words = f"Proved equal to the original in every cycle, for all inputs, at {points}."
            yield _passed("proof", " ".join([words, *assumptions]), plan, ran, {})
            return
        lead = " ".join(bounded)
        if ran.cycles != plan.original.cycles:
            yield _refusal(
                [Finding(rule="cycles-changed", message=f"{lead} The tests take other cycles on it.")]
            )
        yield from self._elsewhere(candidate, plan)
        mutated = self._score(candidate, plan)
        if mutated.status != "pass":
            yield _refusal(
                [no_guard(f"{lead} The tests are too weak to stand in: {mutated.summary}", "test")]
            )
        yield mutated
        yield _passed(
            "tests", f"{lead} {_by_tests(plan, f'Of its faults, they {mutated.summary}.')}", plan, ran, {}
        )

    def _elsewhere(self, candidate: Candidate, plan: Plan) -> Iterator[StageResult]:
        stages = self.planner.simulate(candidate, plan.elsewhere).verdict.stages
        return (stage for stage in stages if stage.status != "pass")

    def _score(self, candidate: Candidate, plan: Plan) -> StageResult:
        """The mutate stage, with the comparison of transfers among the tests. Too weak is no pass."""
        reference = plan.points[0].reference
        tests = [*plan.tests, *([reference.test({}, STALLED)] if reference else [])]
        verdict = self._check(candidate, only(self._scoring, "simulate", "synthesize", "mutate"), tests)
        mutated = verdict.stage("mutate")
        if mutated and "kill_rate" in mutated.metrics:
            return mutated
        cause = next(map(str, errors(verdict)), mutated.summary if mutated else "")
        return StageResult.judged(
            "mutate",
            [no_guard(f"the tests could not be scored: {cause}", "tool")],
            summary="could not be scored",
        )

    def _check(
        self, candidate: Candidate, checks: Checks, tests: Sequence[Held], values: Parameters | None = None
    ) -> Verdict:
        workbench = self.planner.workbench
        return workbench.run(inspection.judge, candidate, checks, tests, values or {}, workbench.cache)


def _by_tests(plan: Plan, strength: str) -> str:
    names = ", ".join(dict.fromkeys(test.name for test in plan.tests))
    tested = "; ".join(str(point) for point in plan.points if point.is_tested)
    compared = [f"At {point}, {point.reference}." for point in plan.points if point.reference]
    rest = "Inputs that these checks do not give are not covered."
    return " ".join([f"It passes {names} at {tested}.", *compared, strength, rest])


def _passed(
    kind: GuardKind, covers: str, plan: Plan, ran: Simulated, logs: Mapping[str, Mapping[str, Any]]
) -> StageResult:
    guarded = Guarded(guard=kind, covers=covers, cycles=sum(ran.cycles.values()) or None)
    reference = plan.points[0].reference
    if reference and reference.has_handshakes and len(first := logs[FULL_RATE]["first"]) == 2:
        guarded.latency_cycles = first["output"] - first["input"]
        guarded.traffic_cycles = logs[FULL_RATE]["cycles"] if reference.is_whole else None
    return StageResult(
        name=STAGE, status="pass", summary=kind, details=guarded.model_dump(), not_checked=plan.gaps
    )


def _refusal(findings: Sequence[Finding]) -> StageResult:
    """Skipped where there is nothing to object to, so that it leaves no trace."""
    return StageResult.judged(STAGE, findings) if findings else StageResult(name=STAGE, status="skipped")


def _at(point: Point, stage: StageResult, name: str | None = None) -> StageResult:
    """Of the other values, only what went wrong is kept."""
    if point.values and stage.status == "pass":
        return _refusal([])
    where = f"at {point}: " * bool(point.values)
    findings = [it.model_copy(update={"message": where + it.message}) for it in stage.findings]
    return stage.model_copy(update={"name": name or stage.name, "findings": findings, "not_checked": []})
