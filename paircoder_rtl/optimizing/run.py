"""One run of `optimize`: check the original, get a guard, search, confirm on fresh seeds, deliver."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from paircoder_rtl.domains.rtl.project import Project
from paircoder_rtl.optimizing import guard, measuring
from paircoder_rtl.optimizing.figures import Figures
from paircoder_rtl.optimizing.goal import ChipGoal, figures_in, guarded_in
from paircoder_rtl.optimizing.plan import Plan, no_guard
from paircoder_rtl.optimizing.result import Change, Gains, OptimizeResult, TradeOff
from paircoder_rtl.optimizing.setup import Setup
from paircoder_rtl.optimizing.tuning import tune
from paircoder_rtl.oracle.check import tool_versions
from paircoder_rtl.pair import guidance, tester
from paircoder_rtl.pair.conclusion import write_out
from paircoder_rtl.pair.judge import errors
from paircoder_rtl.pair.record import Attempt, Trial
from paircoder_rtl.pair.run import carry_out
from paircoder_rtl.pair.search import lineage, search, standing_of
from paircoder_rtl.pair.state import Run
from paircoder_rtl.verdict import Finding, StageResult, Verdict

PATCH_NAME = "optimize.patch"
_STAGE = "optimize"


@dataclass
class Optimization:
    setup: Setup
    project: Project
    width: int
    """Hypotheses in a round. With 0, only settings are searched."""
    tunes: bool
    goal: ChipGoal | None = None
    obstacle: Verdict | None = None

    def carry_out(self, run: Run) -> OptimizeResult:
        aim, sent = self.setup.aim, run.record.sent
        run.record = result = OptimizeResult(
            **dict(run.record), root=self.project.root, goal=aim.goal, latency=aim.latency
        )
        run.budget.record, result.sent = result, sent
        run.leader = run.add_attempt("given", self.setup.original)
        result.reason, outage = carry_out(run, self._search)
        result.finished = not outage
        for note in guidance.unheard(run) if not outage else ():
            run.note(note)
        findings = [Finding(rule="note", severity="warning", blame="test", message=it) for it in result.notes]
        if outage:
            message = f"{result.reason}. Once that is mended, the same command resumes the run."
            findings.append(Finding(rule="unavailable", blame="tool", message=message))
        if self.goal is None:
            verdict = self.obstacle or Verdict.of(
                [StageResult.judged(guard.STAGE, [no_guard(result.reason, "test")])]
            )
            write_out(run, run.leader, _concluded(verdict, findings, result.reason, self.setup))
            return result
        verdict = self._confirm(run, result, self.goal)
        if self.tunes:
            self._tune(run, result, self.goal, verdict)
        findings += self._misses(result)
        write_out(
            run,
            run.leader,
            _concluded(verdict, findings, result.reason, self.setup),
            more=self._patches(run, result),
        )
        return result

    def _search(self, run: Run) -> str:
        original = run.record.attempts[0]
        plan, problems = (
            self._guarding(run, original) if self.width else (self.setup.plan(run.start.tests), [])
        )
        if problems:
            self.obstacle = Verdict.of(
                [*self.setup.checked.stages, StageResult.judged(guard.STAGE, problems)]
            )
            return "there is no guard to be had"
        run.tell("note", "Placing the original")
        goal, original.verdict = self.setup.goal(plan)
        measured = original.verdict.stage(measuring.STAGE)
        assert measured
        if measured.status != "pass" or not (goal.before.fmax_mhz or goal.aim.goal == "area"):
            self.obstacle = _unmeasured(original.verdict, goal.before)
            return "the original cannot be timed on this part"
        original.trial = Trial(standing=goal.aim.standing(goal.before, goal.before, measured.evidence))
        self.goal = goal
        return search(run, goal, self.width) if self.width else "only settings were searched"

    def _guarding(self, run: Run, original: Attempt) -> tuple[Plan, list[Finding]]:
        """The tester is called in where there is a spec, or where the user's tests are too weak."""
        setup, own = self.setup, run.start.tests
        if not run.start.write_test:
            run.tell("note", "Working out the guard")
            plan = setup.plan(own)
            problems = setup.obstacles(plan)
            if not (problems and own and setup.aim.latency == "free"):
                return plan, problems
            run.tell("test", f"The tests are no guard yet: {problems[0].message}")
            run.start = replace(run.start, write_test=True)
        if objection := tester.harden(run, original):
            message = (
                f"the test written for the guard fails the original, and its author stands by it: {objection}"
            )
            return Plan([]), [no_guard(message, "test")]
        if run.test and run.verify(original).status != "pass":
            run.note("The tester gave no test that runs.")
            run.test = None
        plan = setup.plan([*own, *filter(None, [run.test])])
        return plan, setup.obstacles(plan)

    def _confirm(self, run: Run, result: OptimizeResult, goal: ChipGoal) -> Verdict:
        """The last design that was kept and still wins on seeds that played no part in choosing it."""
        assert run.leader
        original, *kept = lineage(result.attempts, run.leader)
        assert original.verdict
        verdict, run.leader = original.verdict, original
        result.before = result.after = goal.before
        fresh = partial(goal.measurer.measure, seeds=goal.measurer.fresh_seeds)
        if kept or self.tunes:
            run.tell("note", "Confirming on fresh seeds")
            result.before = result.after = fresh(original.candidate, guarded_in(verdict)).read(Figures)
        while kept:
            attempt = kept[-1]
            assert attempt.verdict
            assert attempt.trial
            final = goal.confirmed(attempt.candidate, attempt.verdict, result.before)
            figures = figures_in(final)
            if final.status == "pass" and figures and goal.aim.is_better(figures, result.before):
                verdict, run.leader, result.after = final, attempt, figures
                break
            attempt.trial.outcome = "no gain" if final.status == "pass" else "refused"
            attempt.trial.reason = next(map(str, errors(final)), f"no gain on fresh seeds: {figures}")
            run.note(f"The design of round {attempt.trial.round} was not confirmed: {attempt.trial.reason}")
            kept.pop()
        if guarded := guarded_in(verdict):
            result.guard, result.guard_covers = guarded.guard, guarded.covers
        result.gains = Gains(source=round(goal.aim.gain(result.after, result.before), 3) if kept else 1.0)
        result.changes = [
            Change(
                round=attempt.trial.round,
                what=attempt.trial.change or attempt.trial.hypothesis,
                gain=round(standing_of(attempt).score / standing_of(parent).score, 3),
            )
            for parent, attempt in zip([original, *kept], kept, strict=False)
            if attempt.trial
        ]
        return verdict

    def _tune(self, run: Run, result: OptimizeResult, goal: ChipGoal, verdict: Verdict) -> None:
        assert run.leader
        assert result.after
        run.tell("round", "Searching the tools' settings")
        setup, untuned = self.setup, result.after
        result.settings, result.after = tune(
            goal,
            setup.workbench,
            setup.checks,
            run.leader.candidate,
            guarded_in(verdict),
            partial(run.tell, "test"),
        )
        result.gains.settings = round(goal.aim.gain(result.after, untuned), 3) or 1.0

    def _misses(self, result: OptimizeResult) -> list[Finding]:
        assert result.before
        assert result.after
        after, findings = result.after, self.setup.aim.oversize(result.after, result.before)
        by_seed = result.settings is not None and result.settings.meets_clock
        if not after.fmax_mhz:
            findings.append(Finding(rule="does-not-fit", message=f"it still does not fit the part: {after}"))
        elif not (after.meets_clock or by_seed):
            message = f"the clock is still missed: the best design reaches {after.fmax_mhz:g} MHz"
            findings.append(Finding(rule="timing", message=message))
        return findings

    def _patches(self, run: Run, result: OptimizeResult) -> dict[str, bytes]:
        assert run.leader
        patches = {}
        if result.changes:
            head = "".join(f"# {line}\n" for text in result.account() for line in text.splitlines())
            patches[PATCH_NAME] = head.encode(errors="replace") + self.project.patch(run.leader.candidate)
            result.patch = result.out / PATCH_NAME
        result.trade_offs = _trade_offs(result.attempts)
        for it in result.trade_offs:
            if it.attempt > 1:
                name = f"trade-offs/{it.attempt}.patch"
                patches[name] = self.project.patch(result.attempts[it.attempt - 1].candidate)
                it.patch = result.out / Path(name)
        return patches


def _trade_offs(attempts: list[Attempt]) -> list[TradeOff]:
    """A candidate that lost on the goal may still have won on the other axis."""
    measured = [
        TradeOff(attempt=attempt.number, figures=figures)
        for attempt in attempts
        if attempt.trial and attempt.trial.outcome != "refused" and (figures := figures_in(attempt.verdict))
    ]
    front: list[TradeOff] = []
    for it in sorted(measured, key=lambda it: (it.figures.area, it.attempt)):
        if not front or it.figures.is_faster_than(front[-1].figures):
            front.append(it)
    return front


def _unmeasured(verdict: Verdict, figures: Figures) -> Verdict:
    if verdict.status != "pass":
        return verdict
    message = f"the original does not fit the part ({figures}). Try --goal area"
    return Verdict.of(
        [*verdict.stages, StageResult.judged("route", [Finding(rule="does-not-fit", message=message)])]
    )


def _concluded(verdict: Verdict, findings: list[Finding], reason: str, setup: Setup) -> Verdict:
    own = StageResult.judged(_STAGE, findings, summary=reason)
    own.status = Verdict.of([*verdict.stages, own]).status
    made_with = {"tools": tool_versions(setup.checks), "built": setup.checked.built}
    return Verdict.of([*verdict.stages, own], **verdict.subject | made_with)
