"""Runs inside the simulator, around any cocotb test, and writes the trace.

cocotb's own results say only that a test failed. The oracle needs when, on which signal, and whether
by a check or by a slip in the test.
"""

import _thread
import faulthandler
import gc
import json
import linecache
import os
import re
import sys
import time
import traceback
from collections import deque
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import cocotb
import cocotb.handle
import cocotb.regression
import cocotb.simulator
from cocotb._gpi_triggers import current_gpi_trigger
from cocotb.triggers import ReadOnly, SimTimeoutError

from paircoder_rtl.testkit.trace import CASES, LOOK_SECONDS, READS, STACKS, WATCHED, Case, Read

_RECENT_READS = 40
_UNKNOWN_BITS = re.compile(r"non-0/1|Cannot convert Logic\('[XZUW-]'\)|invalid literal for int.*'[01]*[xXzZ]")


def now() -> int:
    high, low = cocotb.simulator.get_sim_time()
    return high << 32 | low


def _append(**entry: object) -> None:
    with Path(CASES).open("a", encoding="utf-8") as stream:
        stream.write(json.dumps(entry, default=str) + "\n")


def _below_top(handle: Any) -> str:
    return str(handle._path).partition(".")[2]


class Recorder:
    def __init__(self) -> None:
        self.log = Path(READS).open("w", encoding="utf-8")  # noqa: SIM115 - open until cocotb ends
        self.recent: deque[Read] = deque(maxlen=_RECENT_READS)
        self.read: dict[Any, str] = {}
        self.written: set[Any] = set()
        self.start = 0

    def attach(self) -> None:
        handles, manager = cocotb.handle, cocotb.regression.RegressionManager
        for kind in (
            handles.LogicObject,
            handles._LogicArrayObjectBase,
            handles.IntegerObject,
            handles.EnumObject,
        ):
            _after(kind, "get", self.note_read)
            _after(kind, "_set_value", lambda handle, *_: self.written.add(handle))
        _after(handles.RealObject, "get", lambda handle: self.read.setdefault(handle, _below_top(handle)))
        _before(cocotb._gpi_triggers._EdgeBase, "_react", self.note_edge)
        _before(manager, "_schedule_next_test", self.begin)
        _before(manager, "_record_test_passed", lambda it, **_: self.end(it, "passed"))
        _before(manager, "_record_test_skipped", lambda it, **_: self.end(it, "skipped"))
        # A test that is expected to fail shows nothing about the design.
        _before(manager, "_record_test_xfail", lambda it, **_: self.end(it, "skipped"))
        _before(
            manager,
            "_record_test_failed",
            lambda it, **told: self.end(it, "crashed", told["result"], told["msg"]),
        )
        _before(manager, "_record_test_init_failed", lambda it: self.end(it, "crashed", sys.exception()))
        _before(manager, "_tear_down", self.finish)

    def note_read(self, handle: Any) -> None:
        if handle.is_const:
            return
        name = self.read.get(handle) or self.read.setdefault(handle, _below_top(handle))
        read = Read(now(), name, handle._handle.get_signal_val_binstr().lower())
        self.recent.append(read)
        self.log.write(
            f"{read.time}\t{name}\t{read.value}\t{int(isinstance(current_gpi_trigger(), ReadOnly))}\n"
        )

    def note_edge(self, trigger: Any) -> None:
        """Waiting for an output to change checks it too. The clock, which the test drives, is left out."""
        if trigger.signal not in self.written and not re.search(r"(?i)cl(oc)?k", trigger.signal._name):
            self.note_read(trigger.signal)

    def begin(self, _: object) -> None:
        self.start = now()
        self.recent.clear()

    def end(
        self, manager: Any, outcome: Any, error: BaseException | None = None, note: str | None = None
    ) -> None:
        case = Case(manager._test.name, outcome, self.start, now(), message=note or "")
        if error is not None:
            case.reads = list(self.recent)
            case.settled = isinstance(current_gpi_trigger(), ReadOnly)
            describe(case, error)
        self.log.flush()
        _append(case=asdict(case))

    def finish(self, _: object) -> None:
        self.log.flush()
        _append(read=sorted(set(self.read.values())), written=sorted(map(_below_top, self.written)))


def describe(case: Case, error: BaseException) -> None:
    """Fill in what an exception says, and whether it is about the design."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    # Addresses differ from run to run, and would change a prompt that should not.
    case.error, case.message = type(error).__name__, re.sub(r" at 0x[0-9a-f]{6,}>", ">", str(error)[:4000])
    if isinstance(error, AttributeError) and isinstance(error.obj, cocotb.handle.HierarchyObject):
        case.missing = error.name
    evidence = getattr(error, "evidence", None)
    case.evidence = dict(evidence) if isinstance(evidence, dict) else {}
    read_unknown = any(read.value.strip("01") for read in case.reads[-8:])
    if isinstance(error, cocotb.regression._TestFailures):
        case.outcome = "failed"
    elif isinstance(error, SimTimeoutError) or (read_unknown and _UNKNOWN_BITS.search(case.message)):
        case.outcome = "failed"
        case.evidence["unchecked"] = True
    for frame, line in traceback.walk_tb(error.__traceback__):
        path = Path(frame.f_code.co_filename).absolute()
        if path.is_relative_to(Path.cwd()) and path.is_file():
            case.file, case.line = str(path.relative_to(Path.cwd())), line
            case.statement = linecache.getline(str(path), line).strip()


def _before(owner: type, method: str, action: Callable[..., object]) -> None:
    original = getattr(owner, method)

    def wrapper(*args: Any, **keywords: Any) -> Any:
        action(*args, **keywords)
        return original(*args, **keywords)

    setattr(owner, method, wrapper)


def _after(owner: type, method: str, action: Callable[..., object]) -> None:
    original = getattr(owner, method)

    def wrapper(*args: Any) -> Any:
        result = original(*args)
        action(*args)
        return result

    setattr(owner, method, wrapper)


def _keep_watch(stacks: int) -> None:
    """The simulator keeps the interpreter's lock, so only faulthandler's thread, which is in C, can look on.

    It crashes on a stack that changes under it. This loop puts it off for as long as bytecode runs.
    """
    while True:
        faulthandler.dump_traceback_later(LOOK_SECONDS, repeat=True, file=stacks)
        time.sleep(LOOK_SECONDS / 4)


def run() -> None:
    """The last entry of PYGPI_USERS, in place of cocotb's own start of the tests."""
    # Spares each collection a walk over cocotb and pytest. The test, loaded later, is collected as usual.
    gc.freeze()
    Recorder().attach()
    if WATCHED in os.environ:
        _thread.start_new_thread(_keep_watch, (os.open(STACKS, os.O_WRONLY | os.O_CREAT),))
    try:
        cocotb.regression._run_regression()
    except BaseException as error:
        case = Case("", "crashed")
        describe(case, error)
        _append(load_error=asdict(case))
        raise
