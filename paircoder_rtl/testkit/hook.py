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
import time
import traceback
from collections import deque
from dataclasses import asdict
from pathlib import Path
from typing import cast

import cocotb.simulator
from cocotb.handle import RealObject
from cocotb.triggers import SimTimeoutError
from cocotb.types import Logic, LogicArray

from paircoder_rtl.testkit import internals
from paircoder_rtl.testkit.checking import Checking
from paircoder_rtl.testkit.internals import Ending, Handle, below_top
from paircoder_rtl.testkit.trace import (
    CASES,
    CORRUPT,
    LOOK_SECONDS,
    READS,
    STACKS,
    WATCHED,
    Case,
    Evidence,
    Read,
)

_RECENT_READS = 40
_UNKNOWN_BITS = re.compile(r"non-0/1|Cannot convert Logic\('[XZUW-]'\)|invalid literal for int.*'[01]*[xXzZ]")


def now() -> int:
    high, low = cocotb.simulator.get_sim_time()
    return high << 32 | low


def _append(**entry: object) -> None:
    with Path(CASES).open("a", encoding="utf-8") as stream:
        stream.write(json.dumps(entry, default=str) + "\n")


class Recorder:
    def __init__(self) -> None:
        self.log = Path(READS).open("w", encoding="utf-8")  # noqa: SIM115 - open until cocotb ends
        self.recent: deque[tuple[int, str, str]] = deque(maxlen=_RECENT_READS)
        # By id: these are used at every read and write, and a handle's own hash is slow.
        self.read: dict[int, tuple[str, bool]] = {}
        """Each signal's name, and whether it has bits."""
        self.written: dict[int, Handle] = {}
        self.start = 0
        self.checking = Checking()

    def note_read(self, handle: Handle) -> None:
        if (known := self.read.get(id(handle))) is None:
            if handle.is_const:
                return
            known = self.read[id(handle)] = below_top(handle), not isinstance(handle, RealObject)
        name, has_bits = known
        if has_bits:
            at, bits = now(), internals.bits(handle)
            self.recent.append((at, name, bits))
            self.log.write(f"{at}\t{name}\t{bits}\t{'01'[internals.is_read_only()]}\n")

    def note_write(self, handle: Handle) -> None:
        self.written[id(handle)] = handle

    def note_edge(self, handle: Handle) -> None:
        """Waiting for an output to change checks it too. The clock, which the test drives, is left out."""
        if id(handle) not in self.written and not re.search(r"(?i)cl(oc)?k[^.]*$", below_top(handle)):
            self.note_read(handle)

    def begin(self) -> None:
        self.start = now()
        self.recent.clear()

    def end(self, name: str, ending: Ending, error: BaseException | None, note: str | None) -> None:
        case = Case(name, ending, self.start, now(), message=note or "")
        if error is not None:
            case.reads = [Read(*read) for read in self.recent]
            case.settled = internals.is_read_only()
            describe(case, error)
        self.checking.end_test(ending == "passed")
        self.log.flush()
        _append(case=asdict(case))

    def finish(self) -> None:
        self.log.flush()
        _append(
            read=sorted({name for name, _ in self.read.values()}),
            written=sorted(map(below_top, self.written.values())),
            ran=sorted(self.checking.ran),
            hidden=self.checking.hidden,
        )

    def is_corrupted(self, handle: Handle) -> bool:
        wanted = os.environ[CORRUPT] == "all" or len(internals.bits(handle)) > 1
        return wanted and id(handle) not in self.written and not handle.is_const


class HandleComparedError(TypeError):
    """cocotb 1 compared a signal's value. In cocotb 2 a signal equals no number, whatever the design does."""


def refuse_number(handle: Handle, other: object) -> None:
    if isinstance(other, int | Logic | LogicArray):
        name = below_top(handle)
        raise HandleComparedError(
            f"it compares the signal {name} itself with a number, which only cocotb 1 can. "
            f"Write dut.{name}.value, or name a Python that has cocotb 1 with --python"
        )


def describe(case: Case, error: BaseException) -> None:
    """Fill in what an exception says, and whether it is about the design."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    # Addresses differ from run to run, and would change a prompt that should not.
    case.error, case.message = type(error).__name__, re.sub(r" at 0x[0-9a-f]{6,}>", ">", str(error)[:4000])
    if isinstance(error, AttributeError) and isinstance(error.obj, cocotb.handle.HierarchyObject):
        case.missing = error.name
    if isinstance(error, HandleComparedError):
        case.rule = "cocotb-1"
    evidence = getattr(error, "evidence", None)
    case.evidence = cast(Evidence, dict(evidence) if isinstance(evidence, dict) else {})
    read_unknown = any(read.value.strip("01") for read in case.reads[-8:])
    if internals.is_failed_check(error):
        case.outcome = "failed"
    elif isinstance(error, SimTimeoutError) or (read_unknown and _UNKNOWN_BITS.search(case.message)):
        case.outcome = "failed"
        case.evidence["unchecked"] = True
    for frame, line in traceback.walk_tb(error.__traceback__):
        path = Path(frame.f_code.co_filename).absolute()
        if path.is_relative_to(Path.cwd()) and path.is_file():
            case.file, case.line = str(path.relative_to(Path.cwd())), line
            case.statement = linecache.getline(str(path), line).strip()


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
    recorder = Recorder()
    internals.watch_signals(recorder.note_read, recorder.note_write, recorder.note_edge)
    internals.watch_tests(recorder.begin, recorder.end, recorder.finish)
    internals.before_comparing(refuse_number)
    recorder.checking.attach()
    if CORRUPT in os.environ:
        internals.invert_reads(recorder.is_corrupted)
    if WATCHED in os.environ:
        _thread.start_new_thread(_keep_watch, (os.open(STACKS, os.O_WRONLY | os.O_CREAT),))
    try:
        internals.run_tests()
    except BaseException as error:
        case = Case("", "crashed")
        describe(case, error)
        _append(load_error=asdict(case))
        raise
