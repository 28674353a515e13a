"""The original, checked, with the guard and the measurement that its candidates will meet."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path

from paircoder_rtl.design.model import Parameters
from paircoder_rtl.domains import rtl
from paircoder_rtl.domains.rtl.context import Context
from paircoder_rtl.domains.rtl.project import Project
from paircoder_rtl.domains.rtl.prompts import render
from paircoder_rtl.errors import InputError
from paircoder_rtl.fpga.boards import load_board
from paircoder_rtl.optimizing import structure
from paircoder_rtl.optimizing.figures import Aim, Figures
from paircoder_rtl.optimizing.goal import ChipGoal
from paircoder_rtl.optimizing.guard import Guard, Guarded
from paircoder_rtl.optimizing.measuring import Measurer
from paircoder_rtl.optimizing.plan import Plan, Planner, no_guard
from paircoder_rtl.optimizing.workbench import Workbench
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.pair.domain import Candidate, Test
from paircoder_rtl.verdict import Finding, Verdict


class Setup:
    def __init__(
        self,
        project: Project,
        checks: Checks,
        aim: Aim,
        tests: Sequence[Test],
        executor: Executor,
        cache: bool,
        declared: Sequence[Parameters] = (),
        has_spec: bool = False,
        scratch: Path | None = None,
        context: Context | None = None,
    ) -> None:
        assert checks.board
        self.aim, self.checks, self.board = aim, checks, load_board(checks.board)
        self._has_spec = has_spec
        self.original = Candidate(files=project.sources)
        if unknown := sorted(aim.limits.keys() - set(self.board.family.area)):
            known = ", ".join(self.board.family.area)
            raise InputError(
                f"--limit {unknown[0]}: the {self.board.part} has no such resource. It has {known}."
            )
        checks = replace(checks, formal=False)
        unplaced = replace(checks, board=None, clocks={}, pins={}, constraints=None, on_board=None, build={})
        setup = rtl.Setup(
            project.design,
            unplaced,
            given=project.sources,
            beside=project.contents,
            editing=True,
            scratch=scratch,
            context=context,
        )
        self.domain = rtl.RtlDomain(setup)
        self.workbench = Workbench(self.domain, unplaced, executor, cache)
        self.guard = Guard(Planner(self.workbench, self.original, aim, declared), aim)
        self.plan = self.guard.plan
        self.checked = self.guard.check_original(tests)
        if self.guard.shipped.outline:
            structure.require_modules(self.guard.shipped.outline, aim.keep)

    def obstacles(self, plan: Plan) -> list[Finding]:
        """Why no candidate could be guarded. It is better to know before a rewrite is paid for."""
        reason = "--latency free needs a test that allows it"
        if self.aim.latency == "fixed":
            proof = self.guard.prove(self.original, plan.points[0])
            if proof.status == "pass":
                return []
            reason = f"the original cannot be proved equal even to itself ({proof.summary})"
        if not plan.tests:
            return [no_guard(f"{reason}. Give --test, or --spec to have one written", "test")]
        if plan.problems:
            return plan.problems
        scored = self.guard.original_score(plan)
        if "kill_rate" not in scored.metrics:
            return scored.errors
        weak = f"the tests {scored.summary}, and a guard needs {self.guard.bar:.0%}. Strengthen them"
        return [] if scored.status == "pass" else [no_guard(weak, "test"), *scored.findings]

    def goal(self, plan: Plan) -> tuple[ChipGoal, Verdict]:
        """With the original's verdict, which ends in its measurement."""
        measurer, guarded = Measurer(self.workbench, self.checks), self.guard.of_original(plan)
        measured = measurer.measure(self.original, guarded.read(Guarded), measurer.search_seeds)
        words = render(
            "goal",
            aim=self.aim,
            part=f"{self.board.part} (Yosys and nextpnr)",
            clock=max(self.checks.clocks.values(), default=None),
            min_speed=self.aim.least_speed,
            has_spec=self._has_spec,
        )
        goal = ChipGoal(words, self.aim, self.original, self.guard, plan, measurer, measured.read(Figures))
        stages = [*self.checked.stages, guarded, measured]
        return goal, Verdict.of(stages, top=self.checked.top, parameters=self.checked.parameters)
