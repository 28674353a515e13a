"""What all domains but RTL share: check the inputs, stage the candidate, run stages until one fails."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice

from paircoder_rtl.domains.needs import Needs
from paircoder_rtl.domains.workspace import Workspace, workspace
from paircoder_rtl.errors import InputError, UnavailableError
from paircoder_rtl.pair.domain import Brief, Candidate, Task, Test
from paircoder_rtl.toolchain import progress, sandbox
from paircoder_rtl.verdict import StageResult, Verdict, clip

Step = tuple[str, Callable[[Workspace], StageResult]]
_DATA_LINES_SHOWN = 6


class ToolDomain(ABC):
    """A domain that is judged by running a toolchain. Give it `needs`, `brief` and `build`."""

    needs = Needs()
    _takes_tests = False
    _takes_target = False

    @abstractmethod
    def brief(self, task: Task) -> Brief: ...

    @abstractmethod
    def build(self, work: Workspace) -> StageResult:
        """Run the toolchain on `work.main`, and report on it as a stage named `build`."""

    def verify(self, task: Task, candidate: Candidate, tests: Sequence[Test]) -> Verdict:
        if tests and not self._takes_tests:
            raise InputError("This domain runs no tests. Leave out --test.")
        self._check_inputs(task)
        return self._judge(task, candidate, self._steps(task, tests))

    def _steps(self, task: Task, tests: Sequence[Test]) -> list[Step]:
        return [("build", self._build)]

    def _build(self, work: Workspace) -> StageResult:
        if not work.candidate.text.strip("\ufeff \t\r\n"):
            return StageResult.judged("build", [work.fault("empty-file", "the file is empty")])
        return self.build(work)

    def _check_inputs(self, task: Task) -> None:
        if task.target and not self._takes_target:
            raise InputError("This domain makes no picture. Leave out --target.")
        for path in task.data:
            if not path.is_file():
                raise InputError(f"The data file {path} does not exist, or is no file.")

    def _judge(self, task: Task, candidate: Candidate, steps: Sequence[Step]) -> Verdict:
        tell = task.on_stage or (lambda name, result: None)
        stages: list[StageResult] = []
        with workspace(task, candidate) as work:
            for name, step in steps:
                blocker = next((stage for stage in stages if stage.status in ("fail", "inconclusive")), None)
                if blocker:
                    reason = f"{blocker.name} did not pass"
                    stages.append(StageResult.skipped(name, reason))
                else:
                    tell(name, None)
                    stages.append(self._timed(name, step, work))
                tell(name, stages[-1])
        scores = [float(stage.metrics["score"]) for stage in stages if "score" in stage.metrics]
        tools = self.needs.versions() if task.generated else {}
        return Verdict.of(stages, score=scores[-1] if scores else None, seed=task.seed, tools=tools)

    def _timed(self, name: str, step: Callable[[Workspace], StageResult], work: Workspace) -> StageResult:
        start = time.monotonic()
        try:
            self.needs.require()
            if work.task.generated:
                sandbox.require_isolation()
            with progress.working(name):
                result = step(work)
        except UnavailableError as error:
            result = StageResult.unavailable(name, str(error))
        return result.model_copy(update={"seconds": round(time.monotonic() - start, 3)})


class FixedBrief(ToolDomain):
    """A domain whose brief is the same for every task, but for the note on its data files."""

    _brief: Brief

    def brief(self, task: Task) -> Brief:
        self._check_inputs(task)
        fixed, note = self._brief, data_note(task)
        return replace(fixed, writing=fixed.writing + note, testing=fixed.testing and fixed.testing + note)


def data_note(task: Task) -> str:
    """For a brief: the names of the data files, and how each begins."""
    parts = []
    for path in task.data:
        try:
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                head = "\n".join(islice(file.read(2000).splitlines(), _DATA_LINES_SHOWN))
        except OSError as error:
            raise InputError(f"The data file {path} cannot be read: {error.strerror}.") from error
        shown = "It is binary." if "\0" in head else f"Read it as utf-8-sig. It begins:\n{clip(head, 600)}"
        parts.append(
            f"\n\nThe data file `{path.name}` is in the working folder; open it by that name. {shown}"
        )
    return "".join(parts)
