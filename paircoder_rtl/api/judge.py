"""The judge of `optimize` alone, for a caller that writes the candidate itself."""

from collections.abc import Mapping
from pathlib import Path

from paircoder_rtl.api.optimize import aim_of, read_request
from paircoder_rtl.api.pairing import read_tests, read_text
from paircoder_rtl.errors import InputError
from paircoder_rtl.optimizing.figures import Figures, GuardKind
from paircoder_rtl.optimizing.goal import figures_in, guarded_in
from paircoder_rtl.optimizing.guard import STAGE
from paircoder_rtl.optimizing.setup import Setup
from paircoder_rtl.options import OptimizeOptions
from paircoder_rtl.pair.domain import Candidate
from paircoder_rtl.toolchain.executor import open_executor
from paircoder_rtl.verdict import Record, StageResult, Status, Verdict


class Judgement(Record):
    status: Status
    """Of the rewrite; or of the original, where `before` is None."""
    better: bool = False
    before: Figures | None = None
    after: Figures | None = None
    guard: GuardKind | None = None
    guard_covers: str = ""
    evidence: str = ""
    not_checked: list[str] = []


def judge_rewrite(options: OptimizeOptions, rewrites: Mapping[Path, Path], scratch: Path) -> Judgement:
    chosen, project = read_request(options)
    names = {project.root / name: name for name in project.sources}
    for old in (path for path in rewrites if path.resolve() not in names):
        raise InputError(f"{old} is no file of the original. Its files: {', '.join(project.sources)}.")
    changed = {names[old.resolve()]: read_text(new, "rewrite") for old, new in rewrites.items()}
    candidate, tests = Candidate(files=project.sources | changed), read_tests(chosen.options.tests)
    with open_executor() as executor:
        setup = Setup(
            project, chosen.checks, aim_of(options), tests, executor, options.cache, scratch=scratch
        )
        if setup.checked.status != "pass":
            return _judgement(setup.checked)
        plan = setup.plan(tests)
        if changed and (problems := setup.obstacles(plan)):
            return _judgement(Verdict.of([StageResult.judged(STAGE, problems)]))
        goal, verdict = setup.goal(plan)
        if not changed or verdict.status != "pass":
            return _judgement(verdict).model_copy(
                update={"before": goal.before, "after": None, "guard": None}
            )
        before, guarded = goal.before, guarded_in(verdict)
        verdict = goal.judge(candidate, goal.aim.standing(before, before))
        if _wins(setup, verdict, before):
            before = goal.measurer.measure(setup.original, guarded, goal.measurer.fresh_seeds).read(Figures)
            verdict = goal.confirmed(candidate, verdict, before)
        return _judgement(verdict).model_copy(
            update={"before": before, "better": _wins(setup, verdict, before)}
        )


def _wins(setup: Setup, verdict: Verdict, before: Figures) -> bool:
    figures = figures_in(verdict)
    return verdict.status == "pass" and figures is not None and setup.aim.is_better(figures, before)


def _judgement(verdict: Verdict) -> Judgement:
    guarded = guarded_in(verdict)
    return Judgement(
        status=verdict.status,
        after=figures_in(verdict),
        guard=guarded.guard if guarded else None,
        guard_covers=guarded.covers if guarded else "",
        evidence=verdict.stages[-1].evidence if verdict.status == "pass" else verdict.evidence,
        not_checked=verdict.not_checked,
    )
