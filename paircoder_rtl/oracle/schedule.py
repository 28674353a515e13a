"""Run each wanted stage in a thread of its own, as soon as the stages that it needs have passed."""

import contextvars
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait

from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.oracle.stage import Stage
from paircoder_rtl.oracle.stages import declared
from paircoder_rtl.toolchain import progress, sandbox
from paircoder_rtl.verdict import StageListener, StageResult


def run_stages(job: Job, on_stage: StageListener) -> list[StageResult]:
    if job.checks.generated or any(test.generated for test in job.checks.tests):
        try:
            sandbox.require_isolation()
        except UnavailableError as error:
            return [StageResult.unavailable("simulate", str(error))]
    stages = {
        it.name: it
        for it in declared()
        if it.wanted(job.checks) or (job.top and it.name not in job.checks.skip and it.concerns(job))
    }
    unasked = {name for name, stage in stages.items() if not stage.wanted(job.checks)}
    stops = {name: threading.Event() for name in stages}
    job.results.update({name: Future() for name in stages})
    reporting = threading.Lock()

    def report(name: str, result: StageResult | None) -> None:
        with reporting:
            if name not in unasked or (result and _has_news(result)):
                on_stage(name, result)

    def run(name: str) -> None:
        sandbox.cancellation.set(stops[name])
        try:
            result = _run_one(stages[name], job, report)
            report(name, result)
        except BaseException as error:
            job.results[name].set_exception(error)
            return
        job.results[name].set_result(result)
        for other in stages.values():
            if name in other.overlaps and _stands_in_the_way(result):
                stops[other.name].set()

    with ThreadPoolExecutor(len(stages)) as threads:
        try:
            for name in stages:
                threads.submit(contextvars.copy_context().run, run, name)
            caller = sandbox.cancellation.get()
            while wait(job.results.values(), timeout=0.1).not_done:
                if caller and caller.is_set():
                    raise sandbox.Cancelled
            results = [future.result() for future in job.results.values()]
        finally:
            for stop in stops.values():
                stop.set()
    return [result for result in results if result.name not in unasked or _has_news(result)]


def _has_news(result: StageResult) -> bool:
    return result.status != "skipped" or (bool(result.not_checked) and not result.required)


def _run_one(stage: Stage, job: Job, report: StageListener) -> StageResult:
    name = stage.name
    if name in job.checks.skip:
        return _skipped(name, "left out on request", required=False)
    if stage.needs_top and not job.top:
        return _skipped(name, "the design does not elaborate")
    if blocked := _blocked(stage, job, stage.needs):
        return blocked
    report(name, None)
    began = time.monotonic()
    try:
        with progress.working(name, is_certain=lambda: _is_wanted(stage, job)):
            result = stage.run(job)
    except UnavailableError as error:
        result = StageResult.unavailable(name, str(error))
    except sandbox.Cancelled:
        if blocked := _blocked(stage, job, stage.overlaps):
            return blocked
        raise
    result.seconds = round(time.monotonic() - began, 3)
    if result.status == "skipped" and not result.required and not job.tests:
        return result
    return _blocked(stage, job, stage.overlaps) or result


def _is_wanted(stage: Stage, job: Job) -> bool:
    """Whether the stages that it started beside have all let it go on."""
    beside = [job.results[name] for name in stage.overlaps if name in job.results]
    return all(it.done() and not it.exception() and not _stands_in_the_way(it.result()) for it in beside)


def _blocked(stage: Stage, job: Job, needs: tuple[str, ...]) -> StageResult | None:
    for need in needs:
        if (earlier := job.result(need)) and _stands_in_the_way(earlier):
            return _skipped(stage.name, f"{need} did not pass", stage.required)
    return None


def _stands_in_the_way(result: StageResult) -> bool:
    if result.status == "skipped":
        return result.required
    return result.status != "pass" and not result.usable


def _skipped(name: str, reason: str, required: bool = True) -> StageResult:
    return StageResult.skipped(name, reason, f"{name}: {reason}", required=required)
