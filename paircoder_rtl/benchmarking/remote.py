"""A domain whose tool work goes to an executor, so that a problem holds a core only while a tool runs."""

import json
import time
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import cast

from paircoder_rtl.domains.registry import load_domain
from paircoder_rtl.pair.domain import Brief, Candidate, Task, Test, TestedDomain
from paircoder_rtl.toolchain.executor import Files, pack, unpack
from paircoder_rtl.toolchain.scratch import temporary_folder
from paircoder_rtl.verdict import Verdict


class RemoteDomain:
    def __init__(self, name: str, executor: Executor) -> None:
        self._name = name
        self._here = cast(TestedDomain, load_domain(name))
        self._executor = executor
        self.seconds = 0.0

    def brief(self, task: Task) -> Brief:
        return self._here.brief(task)

    def interface(self, candidate: Candidate) -> str:
        return self._here.interface(candidate)

    def verify(self, task: Task, candidate: Candidate, tests: Sequence[Test]) -> Verdict:
        return self._submit("verify", task, candidate, list(tests))

    def qualify(self, task: Task, candidate: Candidate, test: Test) -> Verdict:
        return self._submit("qualify", task, candidate, test)

    def compare(self, task: Task, a: Candidate, b: Candidate, test: Test) -> Verdict:
        return self._submit("compare", task, a, b, test)

    def _submit(self, step: str, task: Task, *arguments: object) -> Verdict:
        job = self._executor.submit(_on_worker, self._name, step, replace(task, on_stage=None), arguments)
        verdict, files, seconds = job.result()
        self.seconds += seconds
        unpack(files, task.out)
        return Verdict.model_validate_json(verdict)


def _on_worker(domain: str, step: str, task: Task, arguments: tuple[object, ...]) -> tuple[str, Files, float]:
    """The verdict as JSON, with its paths as they will be once the files are back in `task.out`."""
    start = time.monotonic()
    with temporary_folder() as out:
        verdict: Verdict = getattr(load_domain(domain), step)(replace(task, out=out), *arguments)
        text = verdict.model_dump_json().replace(json.dumps(str(out))[1:-1], json.dumps(str(task.out))[1:-1])
        return text, pack(out), time.monotonic() - start
