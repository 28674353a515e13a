"""Run each wanted stage in a thread of its own, as soon as the stages that it needs have passed."""

import contextvars
import importlib
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from types import ModuleType

from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.oracle.checks import STAGES
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.toolchain import sandbox
from paircoder_rtl.verdict import StageListener, StageResult

# These start at once, in the hope that the others will pass, and are stopped when one does not.
_HOPEFUL = {"netlist": ("simulate", "synthesize"), "crossings": ("synthesize",)}
_UNASKED = ("crossings",)
# Only a stage that is asked for is imported, since some are slow to load.
_ASKED_BY = {
    "mutate": ("mutants",),
    "coverage": ("coverage",),
    "equivalence": ("against",),
    "route": ("board", "clocks", "on_board", "constraints", "pins"),
    "board": ("on_board",),
}


def run_stages(job: Job, on_stage: StageListener) -> list[StageResult]:
    if job.checks.generated or any(test.generated for test in job.checks.tests):
        try:
            sandbox.require_isolation()
        except UnavailableError as error:
            return [StageResult.unavailable("simulate", str(error))]
    stages = {name: module for name in STAGES if (module := _wanted(name, job))}
    stops = {name: threading.Event() for name in stages}
    job.results.update({name: Future() for name in stages})
    reporting = threading.Lock()

    def report(name: str, result: StageResult | None) -> None:
        with reporting:
            on_stage(name, result)

    def run(name: str) -> None:
        sandbox.cancellation.set(stops[name])
        try:
            result = _run_one(name, stages[name], job, report)
            report(name, result)
        except BaseException as error:
            job.results[name].set_exception(error)
            return
        job.results[name].set_result(result)
        for hopeful, needs in _HOPEFUL.items():
            if name in needs and hopeful in stops and _stands_in_the_way(result):
                stops[hopeful].set()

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
    return results


def _wanted(name: str, job: Job) -> ModuleType | None:
    if name in _ASKED_BY and not any(getattr(job.checks, option) for option in _ASKED_BY[name]):
        return None
    module = importlib.import_module(f"paircoder_rtl.oracle.{name}")
    return module if module.wanted(job) else None


def _run_one(name: str, module: ModuleType, job: Job, report: StageListener) -> StageResult:
    if name in job.checks.skip:
        return _skipped(name, "left out on request", required=False)
    if name != "lint" and not job.top:
        return _skipped(name, "the design does not elaborate")
    if blocked := _blocked(name, job, STAGES[name]):
        return blocked
    report(name, None)
    began = time.monotonic()
    try:
        result: StageResult = module.run(job)
    except UnavailableError as error:
        result = StageResult.unavailable(name, str(error))
    except sandbox.Cancelled:
        if blocked := _blocked(name, job, _HOPEFUL.get(name, ())):
            return blocked
        raise
    result.seconds = round(time.monotonic() - began, 3)
    if name == "netlist" and not job.tests:
        return result
    return _blocked(name, job, _HOPEFUL.get(name, ())) or result


def _blocked(name: str, job: Job, needs: tuple[str, ...]) -> StageResult | None:
    for need in needs:
        if (earlier := job.result(need)) and _stands_in_the_way(earlier):
            return _skipped(name, f"{need} did not pass", required=name not in _UNASKED)
    return None


def _stands_in_the_way(result: StageResult) -> bool:
    """A latch fails a design and still leaves one that later stages can use."""
    if result.status == "skipped":
        return result.required
    return result.status != "pass" and not result.details.get("usable")


def _skipped(name: str, reason: str, required: bool = True) -> StageResult:
    return StageResult(
        name=name, status="skipped", summary=reason, required=required, not_checked=[f"{name}: {reason}"]
    )
