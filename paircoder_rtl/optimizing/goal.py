"""The goal on a chip, as the pair's search takes it: guard a candidate, then measure it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from paircoder_rtl.errors import InputError, UnavailableError
from paircoder_rtl.optimizing import bystanders, guard, measuring, rewrites
from paircoder_rtl.optimizing.figures import Aim, Figures
from paircoder_rtl.optimizing.guard import Guard, Guarded
from paircoder_rtl.optimizing.measuring import Measurer
from paircoder_rtl.optimizing.plan import Plan
from paircoder_rtl.pair.domain import Candidate
from paircoder_rtl.pair.record import Standing
from paircoder_rtl.verdict import Finding, StageResult, Verdict

# One placement this far behind the leader's median is not bad luck.
_HOPELESS = 0.88


@dataclass
class ChipGoal:
    words: str
    aim: Aim
    original: Candidate
    guard: Guard
    plan: Plan
    measurer: Measurer
    before: Figures
    """The original's, on the seeds of the search."""
    judged: list[Candidate] = field(default_factory=list)
    """By tools that ran now, rather than in an earlier start of the run."""

    def is_reached(self, standing: Standing) -> bool:
        return self.aim.goal == "fmax" and self.aim.has_clock and standing.meets

    def shown(self, files: Mapping[str, str]) -> dict[str, str]:
        return bystanders.without_outsiders(files, self.guard.shipped.elaboration.top)

    def rewritten(self, files: Mapping[str, str], blocks: Sequence[str]) -> dict[str, str]:
        return rewrites.rewritten(files, blocks, self.guard.shipped.elaboration.top)

    def tidied(self, files: Mapping[str, str]) -> dict[str, str]:
        before = self.original.files
        return {
            name: text if text == before[name] else rewrites.with_comments_of(before[name], text)
            for name, text in files.items()
        }

    def is_promising(self, first: Figures, leader: Standing) -> bool:
        """Whether more seeds are worth their time."""
        score = self.aim.gain(first, self.before)
        if self.aim.goal == "fmax":
            return score > leader.score * _HOPELESS or (first.meets_clock and not leader.meets)
        return score > leader.score or not leader.meets

    def judge(self, candidate: Candidate, leader: Standing) -> Verdict:
        is_promising = partial(self.is_promising, leader=leader)
        self.judged.append(candidate)
        verdict = self.guard.judge(candidate, self.plan)
        if verdict.status != "pass":
            return verdict
        try:
            measured = self.measurer.measure(
                candidate, guarded_in(verdict), self.measurer.search_seeds, is_promising=is_promising
            )
        except (InputError, UnavailableError) as error:
            # The original was built a moment ago, so the cause is in the candidate.
            measured = StageResult.judged(
                measuring.STAGE, [Finding(rule="does-not-build", message=str(error))]
            )
        return self._with_measurement(verdict, measured, self.before)

    def confirmed(self, candidate: Candidate, verdict: Verdict, before: Figures) -> Verdict:
        """With its tests on the netlist too, and measured on fresh seeds, as `before` was."""
        if candidate not in self.judged:
            verdict = self.guard.judge(candidate, self.plan)
        if verdict.status != "pass":
            return verdict
        if self.plan.tests:
            mapped = self.guard.on_netlist(candidate, self.plan)
            verdict = verdict.model_copy(update={"stages": [*verdict.stages, mapped]})
        measured = self.measurer.measure(candidate, guarded_in(verdict), self.measurer.fresh_seeds)
        return self._with_measurement(verdict, measured, before)

    def _with_measurement(self, verdict: Verdict, measured: StageResult, before: Figures) -> Verdict:
        if measured.status == "pass":
            figures = measured.read(Figures)
            faults = [*self.aim.too_slow(figures, before), *self.aim.oversize(figures, before)]
            if not figures.fmax_mhz:
                faults.append(Finding(rule="does-not-fit", message=f"it does not fit the part: {figures}"))
            measured = measured.model_copy(
                update={"findings": faults, "status": "fail" if faults else "pass"}
            )
        stages = [stage for stage in verdict.stages if stage.name != measuring.STAGE]
        return Verdict.of([*stages, measured], top=verdict.top, parameters=verdict.parameters)

    def standing(self, verdict: Verdict) -> Standing | None:
        measured = verdict.stage(measuring.STAGE)
        if verdict.status != "pass" or measured is None:
            return None
        return self.aim.standing(measured.read(Figures), self.before, measured.evidence)


def guarded_in(verdict: Verdict | None) -> Guarded | None:
    stage = verdict and verdict.stage(guard.STAGE)
    return stage.read(Guarded) if stage and stage.status == "pass" else None


def figures_in(verdict: Verdict | None) -> Figures | None:
    stage = verdict and verdict.stage(measuring.STAGE)
    return stage.read(Figures) if stage and stage.details else None
