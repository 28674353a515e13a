"""Long work says what it is doing. It prints nothing: `reports/progress.py` shows it, for a command."""

import contextlib
import contextvars
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from paircoder_rtl.toolchain import cache
from paircoder_rtl.toolchain.scratch import temporary_folder

_WORTH_REMEMBERING = 3.0


@dataclass(eq=False)
class Work:
    what: str
    parent: "Work | None" = None
    total: int = 0
    done: int = 0
    count: Callable[[], int] | None = None
    """Asked now and then, where another process does the work. It adds to `done`."""
    expected: float | None = None
    limit: float | None = None
    is_certain: Callable[[], bool] = lambda: True
    """False while the work may yet be thrown away, and is not worth a word."""
    began: float = field(default_factory=time.monotonic)

    @property
    def lineage(self) -> "list[Work]":
        return [*(self.parent.lineage if self.parent else []), self]


under_way: list[Work] = []
watchers: list[Callable[[], None]] = []
"""Called when a piece of work has ended."""
_current: contextvars.ContextVar[Work | None] = contextvars.ContextVar("work", default=None)


@contextlib.contextmanager
def working(
    what: str,
    *,
    total: int = 0,
    expected: float | None = None,
    limit: float | None = None,
    like: object = None,
    is_certain: Callable[[], bool] = lambda: True,
) -> Iterator[Work]:
    """The time left comes from the first that is known: `done` of `total`, the seconds that work with the
    same `like` once took here, the `expected` seconds, or the `limit` at which it gives up."""
    key = None if like is None else cache.digest(what, like)
    before = _remembered(key) if key and watchers else None
    work = Work(what, _current.get(), total, expected=before or expected, limit=limit, is_certain=is_certain)
    token = _current.set(work)
    under_way.append(work)
    try:
        yield work
    finally:
        under_way.remove(work)
        _current.reset(token)
        for watcher in list(watchers):
            watcher()
    if key and watchers and not before and (seconds := time.monotonic() - work.began) > _WORTH_REMEMBERING:
        with temporary_folder() as folder:
            (folder / "seconds").write_text(str(seconds), encoding="utf-8")
            cache.store("durations", key, folder)


def size_class(size: int) -> int:
    """For `like`: sizes within about a quarter of each other share one."""
    return round(4 * math.log(size + 1))


def _remembered(key: str) -> float | None:
    entry = cache.fetch("durations", key)
    return float((entry / "seconds").read_text(encoding="utf-8")) if entry else None
