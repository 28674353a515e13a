"""The domain's tools, with every verdict saved so that a resumed run takes the same path."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import cast

from pydantic import ValidationError

from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.pair.domain import Candidate, Domain, Task, Test, TestedDomain
from paircoder_rtl.pair.folder import RunFolder, sha256
from paircoder_rtl.verdict import Finding, Record, StageResult, Verdict


class Judge:
    def __init__(
        self, domain: Domain, task: Task, folder: RunFolder, excuse: Callable[[Verdict], Verdict]
    ) -> None:
        self.task = task
        self._excuse = excuse
        self.has_tests = isinstance(domain, TestedDomain)
        self._domain = cast(TestedDomain, domain)
        self._folder = folder
        self._seen: dict[str, Verdict] = {}
        self._trust_saved = True

    def distrust_saved(self) -> None:
        """What a run finally reports comes from tools that ran now, not from a file in its folder."""
        self._trust_saved = False

    def interface(self, candidate: Candidate) -> str:
        return self._domain.interface(candidate)

    def verify(self, candidate: Candidate, tests: Sequence[Test]) -> Verdict:
        return self._excuse(
            self._once(
                "verify", [candidate, *tests], lambda task: self._domain.verify(task, candidate, tests)
            )
        )

    def qualify(self, candidate: Candidate, test: Test) -> Verdict:
        return self._excuse(
            self._once("qualify", [candidate, test], lambda task: self._domain.qualify(task, candidate, test))
        )

    def compare(self, a: Candidate, b: Candidate, test: Test) -> Verdict:
        return self._once("compare", [a, b, test], lambda task: self._domain.compare(task, a, b, test))

    def trial(
        self, candidate: Candidate, parent: Candidate, judge: Callable[[Candidate], Verdict]
    ) -> Verdict:
        return self._once("trial", [candidate, parent], lambda task: judge(candidate))

    def _once(self, kind: str, inputs: Sequence[Record], call: Callable[[Task], Verdict]) -> Verdict:
        key = sha256("\n".join(part.model_dump_json() for part in inputs).encode())[:16]
        step = self._folder.steps / f"{kind}-{key}"
        saved = step / "verdict.json"
        if step.name in self._seen:
            return self._seen[step.name]
        if self._trust_saved and saved.exists():
            try:
                verdict = Verdict.model_validate_json(saved.read_bytes())
            except ValidationError:
                saved.unlink()
            else:
                if all(attachment.path.exists() for attachment in verdict.attachments):
                    return verdict
        step.mkdir(exist_ok=True)
        try:
            verdict = call(replace(self.task, out=step))
        except UnavailableError as error:
            verdict = Verdict.of([StageResult.unavailable(kind, str(error))])
        self._seen[step.name] = verdict
        # A missing tool may be there next time. Later replies answer a trial's verdict, so that one stands.
        if kind == "trial" or not any(
            error.blame == "tool" and error.test is None for error in errors(verdict)
        ):
            self._folder.replace(saved, verdict.model_dump_json().encode())
        return verdict


def errors(verdict: Verdict) -> list[Finding]:
    return [error for stage in verdict.stages for error in stage.errors]


def accusations(verdict: Verdict, test: Test | None) -> list[Finding]:
    """What this test holds against the candidate."""
    return [e for e in errors(verdict) if test and e.test == test.name and e.blame == "artifact"]


def defects(verdict: Verdict, test: Test | None) -> list[Finding]:
    """Why this test could not do its job."""
    return [e for e in errors(verdict) if test and e.test == test.name and e.blame != "artifact"]


def is_beyond_dispute(verdict: Verdict, test: Test | None) -> bool:
    """Whether a tool or a user's test fails the candidate, whatever the generated test says."""
    return sum(error.blame == "artifact" for error in errors(verdict)) > len(accusations(verdict, test))


def is_beyond_the_seats(verdict: Verdict) -> bool:
    """Whether only a missing tool or a skipped stage keeps the candidate from passing."""
    return verdict.status == "inconclusive" and all(e.blame == "tool" and not e.test for e in errors(verdict))
