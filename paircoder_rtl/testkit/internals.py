"""All that we use of cocotb's private names. A test looks each one up, and names any that an upgrade took."""

import ast
import logging
import sys
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from typing import Any, Literal

import cocotb
import cocotb._gpi_triggers
import cocotb._init
import cocotb.handle
import cocotb.logging
import cocotb.regression
import cocotb.simulator
from cocotb.triggers import ReadOnly

Handle = Any
Ending = Literal["passed", "crashed", "skipped"]


def start() -> None:
    """The first entry of PYGPI_USERS: what cocotb does before it loads the tests."""
    cocotb.logging._configure()
    cocotb._init.init_package_from_simulation()


def run_tests() -> None:
    cocotb.regression._run_regression()


def load_tests() -> Callable[[], None]:
    """Gives the call that starts them."""
    cocotb.regression._setup_regression_manager()
    return cocotb.regression._manager_inst.start_regression


def is_failed_check(error: BaseException) -> bool:
    return isinstance(error, cocotb.regression._TestFailures)


def test_timeout() -> tuple[float, str] | None:
    """The time and unit that the running test's decorator gives it."""
    return cocotb.regression._manager_inst._test.timeout


def is_read_only() -> bool:
    return type(cocotb._gpi_triggers.current_gpi_trigger()) is ReadOnly


def below_top(handle: Handle) -> str:
    return str(handle._path).partition(".")[2]


def bits(handle: Handle) -> str:
    return str(handle._handle.get_signal_val_binstr()).lower()


def looked_up() -> list[str]:
    """The names in the top that the tests have asked for."""
    top: Handle = cocotb.top
    return list(top._sub_handles)


def look_up(name: str) -> None:
    top: Handle = cocotb.top
    top._get(name)


class _Diverted:
    """In place of the simulator's own handle of a signal."""

    def __init__(self, real: Handle, read: Callable[[], str], watch: Callable[[], None]) -> None:
        self.real, self.get_signal_val_binstr, self.watch = real, read, watch

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("get_signal_val", "get_handle", "iterate")):
            self.watch()
        return getattr(self.real, name)


def divert(name: str, read: Callable[[], str], watch: Callable[[], None]) -> None:
    """`read` gives the bits of this signal of the top. `watch` is called before any other look at it."""
    top: Handle = cocotb.top
    signal = top._get(name)
    signal._handle = _Diverted(signal._handle, read, watch)
    cocotb.simulator.register_value_change_callback = _on_change  # type: ignore[assignment]


def _on_change(
    signal: Handle, *args: Any, register: Any = cocotb.simulator.register_value_change_callback
) -> Any:
    if isinstance(signal, _Diverted):
        signal.watch()
        signal = signal.real
    return register(signal, *args)


def watch_signals(
    read: Callable[[Handle], None], written: Callable[[Handle], None], awaited: Callable[[Handle], None]
) -> None:
    handles = cocotb.handle
    arrays = handles._LogicArrayObjectBase
    for kind in (handles.LogicObject, arrays, handles.IntegerObject, handles.EnumObject):
        _after(kind, "get", read)
        _after(kind, "_set_value", written)
    _after(cocotb.handle.RealObject, "get", read)
    _before(cocotb._gpi_triggers._EdgeBase, "_react", lambda trigger: awaited(trigger.signal))


def before_comparing(note: Callable[[Handle, object], None]) -> None:
    _before(cocotb.handle.ValueObjectBase, "__eq__", note)


def invert_reads(when: Callable[[Handle], bool]) -> None:
    def inverted(get: Callable[[Handle], Any]) -> Callable[[Handle], Any]:
        return lambda handle: ~get(handle) if when(handle) else get(handle)

    for kind in (cocotb.handle.LogicObject, cocotb.handle._LogicArrayObjectBase, cocotb.handle.IntegerObject):
        kind.get = inverted(kind.get)  # type: ignore[method-assign,assignment]


def before_rewriting(change: Callable[[ast.Module, str], None]) -> None:
    """cocotb has pytest, if it is installed, rewrite the assertions of each module that a test imports."""

    def compiled(_: object, source: bytes, path: str, **__: object) -> Any:
        change(module := ast.parse(source, path), path)
        return compile(module, path, "exec", dont_inherit=True)

    try:
        from _pytest.assertion import rewrite
    except ImportError:
        SourceFileLoader.source_to_code = compiled  # type: ignore[method-assign,assignment]
    else:
        _before(rewrite, "rewrite_asserts", lambda module, _, path, *__: change(module, path))


def before_logging(note: Callable[[logging.LogRecord], None]) -> None:
    _before(logging.Logger, "callHandlers", lambda _, record: note(record))


def watch_tests(
    begin: Callable[[], None],
    end: Callable[[str, Ending, BaseException | None, str | None], None],
    finish: Callable[[], None],
    *,
    alone: bool = False,
) -> None:
    """`end` is told a test's name, ending, exception and note. `alone` spares cocotb its own records."""

    def ends(ending: Ending) -> Callable[..., None]:
        def tell(
            manager: Any, result: BaseException | None = None, msg: str | None = None, **_: object
        ) -> None:
            told = (result or sys.exception(), msg) if ending == "crashed" else (None, None)
            end(manager._test.name, ending, *told)

        return tell

    actions: dict[str, Callable[..., None]] = {
        "_record_test_passed": ends("passed"),
        "_record_test_skipped": ends("skipped"),
        # A test that is expected to fail shows nothing about the design.
        "_record_test_xfail": ends("skipped"),
        "_record_test_failed": ends("crashed"),
        "_record_test_init_failed": ends("crashed"),
        "_tear_down": lambda _: finish(),
    }
    for method, action in actions.items():
        (setattr if alone else _before)(cocotb.regression.RegressionManager, method, action)
    _before(cocotb.regression.RegressionManager, "_schedule_next_test", lambda _: begin())


def _before(owner: object, method: str, action: Callable[..., object]) -> None:
    original = getattr(owner, method)

    def wrapper(*args: Any, **keywords: Any) -> Any:
        action(*args, **keywords)
        return original(*args, **keywords)

    setattr(owner, method, wrapper)


def _after(owner: type, method: str, action: Callable[[Handle], None]) -> None:
    original = getattr(owner, method)

    def wrapper(handle: Handle, *args: Any) -> Any:
        result = original(handle, *args)
        action(handle)
        return result

    setattr(owner, method, wrapper)
