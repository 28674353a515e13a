"""What the domains with tests share: counting cases, judging the test itself, and comparing candidates."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from paircoder_rtl.domains.base import Step, ToolDomain
from paircoder_rtl.domains.running import FAIL_FAST, Report, mentions, run_runner
from paircoder_rtl.domains.workspace import Workspace
from paircoder_rtl.errors import InputError
from paircoder_rtl.pair.domain import Candidate, Task, Test
from paircoder_rtl.toolchain.scratch import temporary_folder
from paircoder_rtl.verdict import Finding, StageResult, Verdict

TESTING = (
    "Take every expected value from the spec. Cover its ordinary cases, its edges and the errors that it "
    "names, and check nothing that it leaves open."
)


@dataclass(frozen=True)
class Case:
    name: str
    outcome: str
    """passed, failed, crashed (the artifact), broken (the test) or skipped."""
    checked: bool = True


@dataclass
class Trial:
    """One test file, run once."""

    cases: list[Case] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    @classmethod
    def of(cls, report: Report) -> "Trial":
        cases = [Case(e["name"], e["outcome"], e["checked"]) for e in report.events if e["event"] == "case"]
        planned = sum(event["cases"] for event in report.events if event["event"] == "planned")
        cases += [Case("a case that the run never finished", "crashed")] * (planned - len(cases))
        return cls(cases, list(report.findings))


class CodeDomain(ToolDomain):
    """A domain in which the Navigator writes a test."""

    _takes_tests = True
    _last_pass: tuple[Task, Candidate, list[Test]] | None = None

    @abstractmethod
    def interface(self, candidate: Candidate) -> str: ...

    @abstractmethod
    def run_test(self, work: Workspace, test: Test) -> Trial:
        """Run a test, already in the work folder, on the artifact that `build` left there."""

    def hollow(self, candidate: Candidate) -> Candidate | None:
        """The candidate with its behaviour taken out. A test that passes on it tests nothing."""
        return None

    def uses_artifact(self, candidate: Candidate, test: Test) -> bool:
        """False where the test's text shows that it never touches the artifact."""
        return True

    def verify(self, task: Task, candidate: Candidate, tests: Sequence[Test]) -> Verdict:
        verdict = super().verify(task, candidate, tests)
        self._last_pass = _inputs(task, candidate, tests) if verdict.status == "pass" else None
        return verdict

    def qualify(self, task: Task, candidate: Candidate, test: Test) -> Verdict:
        # The loop qualifies a test right after it has passed, and a second run would show nothing new.
        known = self._last_pass == _inputs(task, candidate, [test])
        real = StageResult.judged("test", []) if known else self._trial(task, candidate, test)
        findings = [finding for finding in real.errors if finding.blame != "artifact"]
        hollow = self.hollow(candidate) if real.status == "pass" else None
        if hollow and self._trial(replace(task, options={FAIL_FAST: True}), hollow, test).status == "pass":
            message = "the test also passes an artifact that does nothing: check results against the spec"
            findings.append(_weak("checks-nothing", message, test))
        if real.status == "skipped":
            findings.append(Finding(rule="not-run", blame="tool", message=f"not run: {real.summary}"))
        summary = "it fails an artifact that does nothing" if hollow else "it runs, and makes checks"
        return Verdict.of([StageResult.judged("qualify", findings, summary="" if findings else summary)])

    def compare(self, task: Task, a: Candidate, b: Candidate, test: Test) -> Verdict:
        """Two candidates agree if each case ends the same way, with the same values where it fails."""
        stages = [self._trial(task, candidate, test) for candidate in (a, b)]
        if not all(stage.status in ("pass", "fail") and stage.metrics.get("tests") for stage in stages):
            unusable = _weak("not-compared", "the test did not run on both candidates", test)
            return Verdict.of([StageResult.judged("compare", [unusable])])
        first, second = ({finding.message for finding in stage.errors} for stage in stages)
        findings = [
            Finding(rule="differs", message=f"only the {which} candidate: {message}", test=test.name)
            for which, messages in (("first", first - second), ("second", second - first))
            for message in sorted(messages)
        ]
        return Verdict.of([StageResult.judged("compare", findings)])

    def _steps(self, task: Task, tests: Sequence[Test]) -> list[Step]:
        steps = super()._steps(task, tests)
        return [*steps, ("test", partial(self._test, tests=tests) if tests else self._untested)]

    def _untested(self, work: Workspace) -> StageResult:
        gap = "Behaviour was not checked: no test was given."
        return StageResult.skipped("test", "no test", gap, required=False)

    def _trial(self, task: Task, candidate: Candidate, test: Test) -> StageResult:
        steps: list[Step] = [("build", self.build), ("test", partial(self._test, tests=[test]))]
        with temporary_folder() as out:
            return self._judge(replace(task, out=out, on_stage=None), candidate, steps).stages[-1]

    def _test(self, work: Workspace, tests: Sequence[Test]) -> StageResult:
        cases: list[Case] = []
        findings: list[Finding] = []
        for test in tests:
            if test.name in work.candidate.files:
                raise InputError(f"The test and the artifact are both named {test.name}. Rename one.")
            work.write(test.name, test.text)
            trial = self.run_test(work, test)
            cases += trial.cases
            found = trial.findings + _emptiness(trial, test)
            if not found and not self.uses_artifact(work.candidate, test):
                found = [_weak("artifact-unused", f"the test never uses {work.main}", test)]
            findings += [finding.model_copy(update={"test": test.name}) for finding in found]
        ran = [case for case in cases if case.outcome != "skipped"]
        passed = sum(case.outcome == "passed" for case in ran)
        return StageResult.judged(
            "test",
            findings,
            summary=f"{passed} of {len(ran)} cases passed",
            metrics={"tests": len(ran), "failed": len(ran) - passed},
            not_checked=[f"{case.name} was skipped." for case in cases if case.outcome == "skipped"],
        )


def run_pytest(work: Workspace, test: Test) -> Trial:
    report = run_runner(work, "pytest_session", test.name)
    trial = Trial.of(report)
    told = [event for event in report.events if event["event"] == "finding"]
    for event, finding in zip(told, trial.findings, strict=False):
        if finding.rule == "missing-name" and test.generated and not mentions(work.task.spec, event["name"]):
            finding.blame = "test"  # it asks for something that the spec never promised
    return trial


def _inputs(task: Task, candidate: Candidate, tests: Sequence[Test]) -> tuple[Task, Candidate, list[Test]]:
    return replace(task, out=Path()), candidate, list(tests)


def _emptiness(trial: Trial, test: Test) -> list[Finding]:
    if any(finding.severity == "error" for finding in trial.findings):
        return []
    passed = [case for case in trial.cases if case.outcome == "passed"]
    if not passed:
        return [_weak("no-tests", "no test case ran", test)]
    if not any(case.checked for case in passed):
        return [_weak("no-checks", "no assertion about a result ran", test)]
    return []


def _weak(rule: str, message: str, test: Test) -> Finding:
    return Finding(rule=rule, blame="test", message=message, file=test.name, test=test.name)
