"""Runs and grades every problem. Each has a thread, which only waits: for a model, or for the executor."""

import threading
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from multiprocessing.pool import ThreadPool

from paircoder_rtl.benchmarking import grading
from paircoder_rtl.benchmarking.folder import ResultsFolder
from paircoder_rtl.benchmarking.methods import Method, place_of
from paircoder_rtl.benchmarking.problem import Problem
from paircoder_rtl.benchmarking.remote import RemoteDomain
from paircoder_rtl.benchmarking.results import ONE_CALL, REFERENCES, Outcome, Setup, Unfinished
from paircoder_rtl.benchmarking.seating import RUNS, FromDraft, ModelForRun
from paircoder_rtl.errors import PaircoderError, UnavailableError
from paircoder_rtl.models.seat import Notify
from paircoder_rtl.models.transcript import read_transcript
from paircoder_rtl.pair.domain import Task
from paircoder_rtl.pair.record import TRANSCRIPT_NAME, read_record
from paircoder_rtl.pair.run import run_pair
from paircoder_rtl.toolchain.cache import digest

MOST_AT_ONCE = 512


@dataclass(frozen=True)
class Job:
    """One solution to grade: a given one, or one that a method has to write first."""

    problem: Problem
    name: str
    sample: int = 1
    given: str | None = None
    method: Method | None = None

    @property
    def key(self) -> tuple[str, str, int]:
        return self.problem.name, self.name, self.sample

    @property
    def digest(self) -> str:
        return digest(self.problem.spec, *self.problem.grader.values(), self.given or "")[:16]


@dataclass
class Runner:
    setup: Setup
    folder: ResultsFolder
    executor: Executor
    timeout: float
    notify: Notify
    seats: Sequence[ModelForRun] = ()
    """The Driver's and the Navigator's."""
    _drafted: dict[tuple[str, int], threading.Event] = field(default_factory=dict)

    def run(self, jobs: Sequence[Job]) -> list[Unfinished]:
        """A one-call job must come before the jobs that start from its draft."""
        self._forget_stale(jobs)
        jobs = [job for job in jobs if job.key not in self.folder.outcomes]
        self._drafted = {
            (job.problem.name, job.sample): threading.Event() for job in jobs if job.name == ONE_CALL
        }
        unfinished = []
        # Unlike an Executor's, these threads do not keep the process alive after Ctrl-C.
        with ThreadPool(max(1, min(len(jobs), MOST_AT_ONCE))) as threads:
            for done, result in enumerate(threads.imap_unordered(self._attempt, jobs), 1):
                if isinstance(result, Unfinished):
                    unfinished.append(result)
                    said = f"unfinished: {result.reason}"
                else:
                    said = "pass" if result.passed else f"fail: {result.detail}"
                self.notify(f"[{done}/{len(jobs)}] {result.problem}, {result.method}: {said}")
        return sorted(unfinished, key=lambda entry: (entry.problem, entry.method, entry.sample))

    def _forget_stale(self, jobs: Sequence[Job]) -> None:
        """An outcome lapses when its problem or solution changes, or its run's folder is deleted."""
        asked = {job.key: job for job in jobs}
        problems = {job.problem.name for job in jobs}

        def stands(key: tuple[str, str, int], outcome: Outcome) -> bool:
            if key in asked and asked[key].digest != outcome.digest:
                return False
            if self.setup.model and outcome.method != REFERENCES:
                return (self.folder.path / RUNS / place_of(*key)).is_dir()
            return key in asked or outcome.problem not in problems

        self.folder.keep_only(
            [outcome for key, outcome in self.folder.outcomes.items() if stands(key, outcome)]
        )

    def _attempt(self, job: Job) -> Outcome | Unfinished:
        try:
            outcome = Outcome(
                problem=job.problem.name, method=job.name, sample=job.sample, passed=False, digest=job.digest
            )
            self._grade(job, self._solve(job, job.method, outcome) if job.method else job.given, outcome)
            self.folder.add(outcome)
        except Exception as error:  # whatever one problem does, the others go on
            reason = str(error) if isinstance(error, PaircoderError) else repr(error)
            return Unfinished(problem=job.problem.name, method=job.name, sample=job.sample, reason=reason)
        return outcome

    def _solve(self, job: Job, method: Method, outcome: Outcome) -> str | None:
        drafted = self._drafted.get((job.problem.name, job.sample))
        if drafted and job.name != ONE_CALL:
            drafted.wait()
        try:
            return self._run_loop(job, method, outcome)
        finally:
            if drafted:
                drafted.set()

    def _run_loop(self, job: Job, method: Method, outcome: Outcome) -> str | None:
        place = place_of(*job.key)
        out = self.folder.path / RUNS / place
        driver, navigator = (seat(place) for seat in self.seats)
        if job.name != ONE_CALL:
            draft = self.folder.path / RUNS / place_of(job.problem.name, ONE_CALL, job.sample)
            if not read_record(draft).finished:
                raise UnavailableError("there is no first draft yet")
            driver = FromDraft(driver, read_transcript(draft / TRANSCRIPT_NAME))
        domain = RemoteDomain(job.problem.domain, self.executor)
        task = Task(spec=job.problem.spec, out=out, seed=self.setup.seed, timeout=self.timeout)
        record = run_pair(domain, task, driver, navigator, method.settings)
        if not record.finished:
            raise UnavailableError(record.reason)
        # A method that ran without its tools has not been measured.
        for finding in record.verdict.findings:
            if finding.rule == "tool-unavailable":
                raise UnavailableError(finding.message)
        replies = [exchange.reply for exchange in read_transcript(out / TRANSCRIPT_NAME)]
        outcome.claimed = None if job.name == ONE_CALL else record.status
        outcome.tokens, outcome.cost = record.tokens, record.cost
        outcome.rounds, outcome.switches = record.rounds, record.switches
        outcome.estimated = any(reply.estimated for reply in replies)
        outcome.seconds = round(domain.seconds + sum(reply.seconds for reply in replies), 3)
        return "\n".join(record.result.files.values()) if record.result else None

    def _grade(self, job: Job, solution: str | None, outcome: Outcome) -> None:
        detail: str | None = "there is no solution"
        if solution and solution.strip():
            arguments = (self.setup.suite, job.problem, solution, self.timeout)
            detail = self.executor.submit(grading.rejection, *arguments).result()
            if job.problem.domain == "rtl" and job.name != REFERENCES:
                outcome.synthesizes = self.executor.submit(
                    grading.synthesizes, solution, self.timeout
                ).result()
        outcome.passed, outcome.detail = detail is None, detail or ""
