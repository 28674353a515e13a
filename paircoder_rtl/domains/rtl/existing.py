"""The domain of `testbench`: the design is the user's, and the test's author learns only its ports."""

from collections.abc import Sequence
from dataclasses import replace

from paircoder_rtl.domains.rtl.domain import RtlDomain, Setup
from paircoder_rtl.oracle.mutation.survivors import Survivors, seen_at_the_ports
from paircoder_rtl.pair.domain import Brief, Candidate, Task, Test
from paircoder_rtl.verdict import Finding, StageResult, Verdict


class ExistingDesign:
    def __init__(self, setup: Setup, top: str) -> None:
        self._setup, self._rtl, self._top = setup, RtlDomain(setup), top
        self.interface = self._rtl.interface

    def brief(self, task: Task) -> Brief:
        name = "".join(letter if letter.isalnum() else "_" for letter in self._top)
        return replace(self._rtl.brief(task), test_file_name=f"test_{name}.py")

    def verify(self, task: Task, candidate: Candidate, tests: Sequence[Test]) -> Verdict:
        for test in tests:
            if self._setup.plain and test.generated and "paircoder_rtl" in test.text:
                message = "the test must run without paircoder_rtl. Use plain cocotb in place of its kit."
                finding = Finding(rule="not-plain", blame="test", message=message, test=test.name)
                return Verdict.of([StageResult.judged("simulate", [finding])])
        if candidate.files == self._setup.given:
            return self._rtl.verify(task, candidate, tests)
        # A witness is no edit of the user's files, and need not keep their assertions.
        return RtlDomain(replace(self._setup, given={})).verify(task, self._in_its_place(candidate), tests)

    def qualify(self, task: Task, candidate: Candidate, test: Test) -> Verdict:
        """Its evidence goes to the test's author, so it quotes no source. The stages keep theirs."""
        verdict = self._rtl.qualify(task, candidate, test)
        lines = [error.message for stage in verdict.stages for error in stage.errors]
        if mutated := verdict.stage("mutate"):
            lines += [mutated.summary, seen_at_the_ports(mutated.read(Survivors).survivors)]
        return verdict.model_copy(update={"evidence": "\n".join(lines)})

    def compare(self, task: Task, a: Candidate, b: Candidate, test: Test) -> Verdict:
        return self._rtl.compare(task, a, self._in_its_place(b), test)

    def _in_its_place(self, candidate: Candidate) -> Candidate:
        """A witness's design stands in for all of the user's files."""
        given = self._setup.given
        return Candidate(
            files=dict.fromkeys(given, "") | {next(iter(given)): "\n".join(candidate.files.values())}
        )
