"""Judge a test on many mutants from one simulator, which forks before time 0 so that no state carries over.

cocotb calls `serve` in place of its own regression. Each child ends with an exit code for its outcome.
"""

import gc
import json
import logging
import os
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from cocotb import simulator

from paircoder_rtl.testkit import hangs, internals, trials
from paircoder_rtl.testkit.hook import describe, now
from paircoder_rtl.testkit.trace import Case
from paircoder_rtl.testkit.trials import Outcome

_CODES: dict[Outcome, int] = {"survived": 70, "killed": 71, "crashed": 72, "timed_out": 73}
_NOTES = Path("baseline.json")


class _Child(BaseException):
    """Unwinds a forked child out of the server's loop, so that it returns to the simulator."""


class _Baseline(NamedTuple):
    message: str = ""
    touched: Sequence[str] = ()
    end: int = 0


class _Server:
    def __init__(self, plan: trials.Plan, start_tests: Callable[[], None]) -> None:
        self.plan = plan
        self.start_tests = start_tests
        self.processor_seconds = plan.seconds
        self.last_step = 0

    def run(self) -> None:
        with Path(trials.RESULTS).open("w", buffering=1, encoding="utf-8") as results:
            outcome, cost = self._try(self._baseline, 0)
            notes = _Baseline(*json.loads(_NOTES.read_text(encoding="utf-8")) if _NOTES.exists() else ())
            print(json.dumps([outcome, notes.message]), file=results)
            if outcome != "survived":
                return
            self.processor_seconds = trials.processor_limit(cost)
            self.last_step = trials.time_limit(notes.end, simulator.get_precision())
            for name in notes.touched:
                internals.look_up(name)
            for mutant in range(1, self.plan.mutants + 1):
                print(json.dumps([self._try(self._test, mutant)[0], ""]), file=results)

    def _try(self, start: Callable[[], None], mutant: int) -> tuple[Outcome, float]:
        """Also gives the processor time that it took."""
        if child := os.fork():
            _, status, usage = os.wait4(child, 0)
            return outcome_of(status) or "crashed", usage.ru_utime + usage.ru_stime
        limit(self.processor_seconds, self.plan.seconds)
        control: Any = simulator.get_root_handle(trials.CONTROL)
        immediately = 3
        control.get_handle_by_name("mutant").set_signal_val_int(immediately, mutant)
        start()
        self.start_tests()
        raise _Child

    def _test(self) -> None:
        hangs.stop_at(self.last_step, self.plan.outputs, leave)
        until_killed(lambda outcome, _: leave(outcome))

    def _baseline(self) -> None:
        def finish(outcome: Outcome, case: Case | None) -> None:
            message = f"{case.name}: {case.message or case.error}" if case else ""
            _NOTES.write_text(json.dumps(_Baseline(message, internals.looked_up(), now())), encoding="utf-8")
            leave(outcome)

        until_killed(finish)


def until_killed(
    finish: Callable[[Outcome, Case | None], None], failed: Callable[[Case], None] = lambda case: None
) -> None:
    """Let the tests run until one fails a check of its own. After a crash, a later test still may."""
    last: Case | None = None

    def end(name: str, ended: str, error: BaseException | None, note: str | None) -> None:
        nonlocal last
        if ended != "crashed":
            return
        last = Case(name, "crashed", message=note or "")
        if error is not None:
            describe(last, error)
        failed(last)
        if trials.outcome(last) == "killed":
            finish("killed", last)

    internals.watch_tests(
        hangs.begin_test, end, lambda: finish(trials.outcome(last) if last else "survived", last), alone=True
    )


def load_quietly() -> tuple[trials.Plan, Callable[[], None]]:
    """Gives the plan, and the call that starts the tests."""
    plan = trials.Plan(*json.loads(Path(trials.PLAN).read_text(encoding="utf-8")))
    sys.path.insert(0, "")
    logging.disable()
    os.environ["COCOTB_REWRITE_ASSERTION_FILES"] = ""
    hangs.follow_timeouts()
    start_tests = internals.load_tests()
    # What thousands of runs print would overflow the cap on the simulator's output.
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    os.close(nowhere)
    # A collection in a child would write to, and so copy, every page of the parent.
    gc.freeze()
    return plan, start_tests


def limit(processor_seconds: float, seconds: float) -> None:
    signal.setitimer(signal.ITIMER_PROF, processor_seconds)
    signal.setitimer(signal.ITIMER_REAL, seconds)


def leave(outcome: Outcome) -> NoReturn:
    os._exit(_CODES[outcome])


def outcome_of(status: int) -> Outcome | None:
    """From how a child ended. None if it did not say."""
    code = os.waitstatus_to_exitcode(status)
    if code in (-signal.SIGPROF, -signal.SIGALRM):
        return "timed_out"
    return next((name for name, known in _CODES.items() if known == code), None)


def serve() -> None:
    try:
        _Server(*load_quietly()).run()
    except _Child:
        return
    os._exit(0)
