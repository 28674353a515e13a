"""Ends a mutant's run that goes on far too long, and tells whether the test's own time-out catches it."""

from collections.abc import Callable, Sequence
from typing import Any

import cocotb
import cocotb.triggers
from cocotb import simulator
from cocotb.simtime import convert

from paircoder_rtl.testkit import internals
from paircoder_rtl.testkit.hook import now
from paircoder_rtl.testkit.trials import Outcome

_LOOKS = 16
_WORTH_WAITING = 3
"""A time-out within this many of our limits is left to fire."""

_waits: list[int] = []
"""When each `with_timeout` that is under way will fire."""
_test_began = 0


def follow_timeouts() -> None:
    """Call before the tests are imported."""
    stock = cocotb.triggers.with_timeout

    async def with_timeout(
        trigger: Any, timeout_time: Any, timeout_unit: Any = "step", *more: Any, **named: Any
    ) -> Any:
        _waits.append(deadline := now() + _steps(timeout_time, timeout_unit))
        try:
            return await stock(trigger, timeout_time, timeout_unit, *more, **named)
        finally:
            _waits.remove(deadline)

    cocotb.triggers.with_timeout = with_timeout


def begin_test() -> None:
    global _test_began
    _test_began = now()


def stop_at(limit: int, outputs: Sequence[str], finish: Callable[[Outcome], None]) -> None:
    """A time-out is often a thousand times what the test needs, and too dear to simulate for each mutant.

    So outputs that stand still through the second half of `limit` are taken to stay so until it fires.
    """
    seen = set()

    def look(left: int) -> None:
        top: Any = cocotb.top
        seen.add(tuple(internals.bits(top[name]) for name in outputs))
        if left:
            simulator.register_timed_callback(limit // (2 * _LOOKS) + left, look, left - 1)
            return
        whole_test = internals.test_timeout()
        deadlines = _waits + ([_test_began + _steps(*whole_test)] if whole_test else [])
        if deadlines and outputs and len(seen) == 1:
            finish("killed")
        elif not deadlines or min(deadlines) > _WORTH_WAITING * limit:
            finish("timed_out")

    simulator.register_timed_callback(limit // 2, look, _LOOKS)


def _steps(time: Any, unit: Any) -> int:
    return int(convert(time, unit, to="step", round_mode="ceil"))
