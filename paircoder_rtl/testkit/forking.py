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

from paircoder_rtl.testkit import internals, trials
from paircoder_rtl.testkit.hook import describe, now
from paircoder_rtl.testkit.trace import Case

_CODES = {"survived": 70, "killed": 71, "crashed": 72, "timed_out": 73}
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
        self.control = simulator.get_root_handle(trials.CONTROL)
        self.start_tests = start_tests
        self.seconds = plan.seconds
        self.last_step = 0
        self.pause_step = 0

    def run(self) -> None:
        with Path(trials.RESULTS).open("w", buffering=1, encoding="utf-8") as results:
            outcome, cost = self._wait(self._fork(self._baseline, 0))
            notes = _Baseline(*json.loads(_NOTES.read_text(encoding="utf-8")) if _NOTES.exists() else ())
            print(json.dumps([outcome, notes.message]), file=results)
            if outcome != "survived":
                return
            self._tune(notes, cost)
            for mutant in range(1, self.plan.mutants + 1):
                print(json.dumps([self._judge(mutant), ""]), file=results)

    def _tune(self, notes: _Baseline, cost: float) -> None:
        self.seconds = trials.processor_limit(cost)
        self.last_step = trials.time_limit(notes.end, simulator.get_precision())
        for name in notes.touched:
            internals.look_up(name)
        if self.plan.replayable is not None and set(notes.touched) <= set(self.plan.replayable):
            outcome, replay_cost = self._wait(self._fork(self._replay, 0))
            if outcome == "survived" and replay_cost < cost / 2:
                # Pause a test once it has cost half of what a replay would: most kills come before that.
                self.pause_step = max(1, int(notes.end * replay_cost / cost / 2))

    def _judge(self, mutant: int) -> str:
        """A mutant whose outputs never differ under the recorded inputs cannot be told apart by the test."""
        child = self._fork(self._test, mutant)
        outcome, _ = self._wait(child)
        if outcome != "paused":
            return outcome
        if self._wait(self._fork(self._replay, mutant))[0] == "survived":
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
            return "survived"
        os.kill(child, signal.SIGCONT)
        return self._wait(child)[0]

    def _fork(self, start: Callable[[], None], mutant: int) -> int:
        if child := os.fork():
            return child
        signal.setitimer(signal.ITIMER_PROF, self.seconds)
        signal.setitimer(signal.ITIMER_REAL, self.plan.seconds)
        self._set("mutant", mutant)
        start()
        raise _Child

    def _wait(self, child: int) -> tuple[str, float]:
        _, status, usage = os.wait4(child, os.WUNTRACED)
        cost = usage.ru_utime + usage.ru_stime
        if os.WIFSTOPPED(status):
            return "paused", cost
        code = os.waitstatus_to_exitcode(status)
        if code in (-signal.SIGPROF, -signal.SIGALRM):
            return "timed_out", cost
        return next((name for name, known in _CODES.items() if known == code), "crashed"), cost

    def _set(self, name: str, value: int) -> None:
        immediately = 3
        self.control.get_handle_by_name(name).set_signal_val_int(immediately, value)  # type: ignore[union-attr]

    def _test(self) -> None:
        simulator.register_timed_callback(self.last_step, _leave, "timed_out")
        if self.pause_step:
            simulator.register_timed_callback(self.pause_step, os.kill, os.getpid(), signal.SIGSTOP)
        self._start(lambda outcome, _: _leave(outcome))

    def _baseline(self) -> None:
        def finish(outcome: str, message: str) -> None:
            notes = _Baseline(message, internals.looked_up(), now())
            _NOTES.write_text(json.dumps(notes), encoding="utf-8")
            if outcome != "survived":
                _leave(outcome)
            # The recording needs the rest of this time step.
            simulator.register_timed_callback(1, _leave, outcome)

        self._set("mode", trials.RECORD)
        self._start(finish)

    def _replay(self) -> None:
        verdict: Any = self.control.get_handle_by_name("verdict")  # type: ignore[union-attr]

        def finish() -> None:
            _leave("survived" if verdict.get_signal_val_long() == trials.SAME else "killed")

        self._set("mode", trials.REPLAY)
        simulator.register_value_change_callback(verdict, finish, simulator.VALUE_CHANGE)

    def _start(self, finish: Callable[[str, str], None]) -> None:
        """Run the tests until one fails a check of its own. After a crash, a later test still may."""
        ending = ["survived", ""]

        def end(name: str, ended: str, error: BaseException | None, note: str | None) -> None:
            if ended != "crashed":
                return
            case = Case(name, "crashed", message=note or "")
            if error is not None:
                describe(case, error)
            ending[:] = trials.outcome(case), f"{case.name}: {case.message or case.error}"
            if ending[0] == "killed":
                finish(*ending)

        internals.watch_tests(lambda: None, end, lambda: finish(*ending), alone=True)
        self.start_tests()


def serve() -> None:
    plan = trials.Plan(*json.loads(Path(trials.PLAN).read_text(encoding="utf-8")))
    sys.path.insert(0, "")
    logging.disable()
    os.environ["COCOTB_REWRITE_ASSERTION_FILES"] = ""
    start_tests = internals.load_tests()
    # What thousands of runs print would overflow the cap on the simulator's output.
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    # A collection in a child would write to, and so copy, every page of the parent.
    gc.freeze()
    try:
        _Server(plan, start_tests).run()
    except _Child:
        return
    os._exit(0)


def _leave(outcome: str) -> NoReturn:
    os._exit(_CODES[outcome])
