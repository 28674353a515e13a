"""Run a test once for all mutants, and fork where one of them first shows it something else.

The design is lanes.c, in which each mutant is a lane. Until the test reads a value on which a lane differs,
its run on that mutant is the same as on the design, whatever it reacts to. There a child takes that lane
and runs on to its own end. A lane that never splits off has passed every test with the design.
"""

import ctypes
import gc
import json
import os
import random
import sys
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from cocotb import simulator

from paircoder_rtl.testkit import forking, hangs, internals, trials
from paircoder_rtl.testkit.trace import Case
from paircoder_rtl.testkit.trials import Outcome

_REACHING_OUT = {"subprocess.Popen", "os.system", "os.posix_spawn", "os.remove", "os.rename", "os.mkdir"}
_HARMLESS = ("__pycache__", trials.RESULTS, os.devnull)


class _Lanes:
    def __init__(self, plan: trials.Plan, files: set[int]) -> None:
        self.plan, self.files = plan, files
        self.outcomes: list[Outcome | None] = ["survived"] * (plan.mutants + 1)
        self.children: dict[int, int] = {}
        self.is_child = False
        self.cores = len(os.sched_getaffinity(0))
        # The simulator holds the interpreter's lock, and the engine calls back.
        self.engine = ctypes.PyDLL(str(Path(trials.ENGINE).absolute()))
        self.engine.agreed.restype = ctypes.c_char_p
        # The engine keeps pointers to both.
        self.table = Path(trials.TABLE).read_bytes()
        self.callback = ctypes.PYFUNCTYPE(None, ctypes.c_int)(self.split)
        self.engine.load(self.table, self.callback)

    def read(self, output: int) -> str:
        bits: bytes | None = self.engine.agreed(output)
        if bits is None:
            self.split(output)
            return self.read(output)
        return bits.decode()

    def watch(self, output: int) -> None:
        self.split(output)
        if not self.engine.watch(output):
            _give_up()

    def split(self, output: int) -> None:
        while (lane := self.engine.take_lane(output)) >= 0:
            # A child has no other thread, and shares its place in each file with its parent.
            if len(sys._current_frames()) > 1 or _open_files() - self.files:
                _give_up()
            self._collect(running=self.cores - 1)
            state = random.getstate()
            try:
                child = os.fork()
            except OSError:
                _give_up()
            if child:
                self.children[child] = lane
                continue
            # Python seeds it afresh in a child.
            random.setstate(state)
            gc.freeze()
            self.is_child = True
            forking.limit(self.plan.processor_seconds, self.plan.seconds)
            self.engine.keep_lane(lane)

    def failed(self, case: Case) -> None:
        if not self.is_child:
            self.outcomes[:] = [trials.outcome(case)]
            self._report()
        # To explain a failure, a test may reach for an inner signal, which is not here.
        if case.error in ("AttributeError", "KeyError"):
            _give_up()

    def finish(self, outcome: Outcome, _: Case | None = None) -> None:
        if self.is_child:
            forking.leave(outcome)
        if outcome != "survived":
            _give_up()
        forking.limit(0, 0)
        self._collect(running=0)
        self._report()

    def _collect(self, running: int) -> None:
        while len(self.children) > running:
            child, status = os.wait()
            self.outcomes[self.children.pop(child)] = forking.outcome_of(status)

    def _report(self) -> NoReturn:
        Path(trials.RESULTS).write_text(json.dumps(self.outcomes), encoding="utf-8")
        os._exit(0)


def _open_files() -> set[int]:
    """Pipes and sockets too. New descriptors are the lowest that are free, so the first few are enough."""
    return {descriptor for descriptor in range(64) if os.path.exists(descriptor)}  # noqa: PTH110


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    """Children run side by side in one folder, so what one wrote there could fail another."""
    writes = event == "open" and not isinstance(arguments[0], int) and arguments[2] & os.O_ACCMODE
    if (writes or event in _REACHING_OUT) and not any(name in str(arguments[0]) for name in _HARMLESS):
        _give_up()


def _give_up() -> NoReturn:
    """Leaves this lane, or all of them, to a run of its own."""
    os._exit(1)


def serve() -> None:
    files = _open_files()
    plan, start_tests = forking.load_quietly()
    lanes = _Lanes(plan, files)
    for number, name in enumerate(plan.outputs):
        internals.divert(name, partial(lanes.read, number), partial(lanes.watch, number))
    sys.addaudithook(_audit)
    forking.limit(plan.processor_seconds, 0)
    if plan.mutants:
        last_step = trials.time_limit(plan.end, simulator.get_precision())
        hangs.stop_at(last_step, plan.outputs, lanes.finish)
    forking.until_killed(lanes.finish, lanes.failed)
    start_tests()
