"""The domain in which the tester writes and strengthens the guard's test."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import files

from paircoder_rtl.design.handshakes import channels
from paircoder_rtl.domains.rtl import RtlDomain
from paircoder_rtl.domains.rtl.prompts import render
from paircoder_rtl.optimizing.guard import STAGE, Guard
from paircoder_rtl.pair.domain import Brief, Candidate, Task, Test
from paircoder_rtl.verdict import StageResult, Verdict


class GuardDomain:
    def __init__(self, rtl: RtlDomain, guard: Guard, own_tests: Sequence[Test]) -> None:
        self._rtl, self._guard, self._own_tests = rtl, guard, own_tests
        self.interface, self.compare = rtl.interface, rtl.compare

    def brief(self, task: Task) -> Brief:
        design = self._guard.shipped.elaboration
        testing = render(
            "guard_testing",
            guide=(files("paircoder_rtl.testkit") / "guide.md").read_text(encoding="utf-8"),
            fixed=self._guard.aim.latency == "fixed",
            parameters=list(design.parameters),
            channels=channels(design.ports),
        )
        return replace(self._rtl.brief(task), writing=render("rewriting"), testing=testing)

    def verify(self, task: Task, candidate: Candidate, tests: Sequence[Test]) -> Verdict:
        """The user's tests have passed on the original already."""
        planner = self._guard.planner
        return planner.simulate(candidate, [planner.held(test) for test in tests if test.generated]).verdict

    def qualify(self, task: Task, candidate: Candidate, test: Test) -> Verdict:
        """Together with the user's tests and the comparison of transfers, which make one guard."""
        plan = self._guard.plan([*self._own_tests, test])
        stages = [StageResult.judged(STAGE, plan.problems)]
        if plan.points:
            stages.append(self._guard.original_score(plan))
        rate = stages[-1].metrics.get("kill_rate")
        return Verdict.of(stages, score=None if rate is None else float(rate))
