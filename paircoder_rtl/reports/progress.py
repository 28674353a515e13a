"""Work under way, on standard error: one line that is redrawn at a terminal, and a rare line in a log."""

import contextlib
import os
import shutil
import sys
import threading
import time
from collections.abc import Iterator

from paircoder_rtl.toolchain import progress
from paircoder_rtl.toolchain.progress import Work

_TICK = 0.25
_QUIET_AT_A_TERMINAL, _QUIET_IN_A_LOG, _LONGEST_SILENCE = 1.0, 10.0, 120.0
_MOST_SHOWN = 3
_ERASE = "\r\x1b[K"


class _Display:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.drawn = ""
        self.silence, self.logged = _QUIET_IN_A_LOG, -_LONGEST_SILENCE

    def say(self, text: str) -> None:
        with self.lock:
            self.draw("")
            print(text, file=sys.stderr, flush=True)

    def draw(self, line: str) -> None:
        if line != self.drawn:
            # The cursor stays at the start, so that what anyone else prints takes the line's place.
            print(_ERASE + line, end="\r" * bool(line), file=sys.stderr, flush=True)
            self.drawn = line

    def refresh(self) -> None:
        with self.lock:
            now = time.monotonic()
            if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
                self.draw(_fitted(status(now, _QUIET_AT_A_TERMINAL)))
            elif not progress.under_way:
                self.silence = _QUIET_IN_A_LOG
            elif now >= self.logged + self.silence and (line := status(now, _QUIET_IN_A_LOG)):
                self.say(f"  {line}")
                self.silence, self.logged = min(2 * self.silence, _LONGEST_SILENCE), now


_display = _Display()
say = _display.say


@contextlib.contextmanager
def paused() -> Iterator[None]:
    """While the user types."""
    with _display.lock:
        _display.draw("")
        yield


@contextlib.contextmanager
def shown() -> Iterator[None]:
    ended = threading.Event()

    def tick() -> None:
        while not ended.wait(_TICK):
            _display.refresh()

    ticker = threading.Thread(target=tick, daemon=True)
    progress.watchers.append(_display.refresh)
    ticker.start()
    try:
        yield
    finally:
        progress.watchers.remove(_display.refresh)
        ended.set()
        ticker.join()
        _display.draw("")


def status(now: float, quiet: float) -> str:
    """The innermost pieces of all work that began at least `quiet` seconds ago."""
    works = list(progress.under_way)
    parents = {work.parent for work in works}
    told = [
        ": ".join(_told(each, now, is_innermost=each is work) for each in work.lineage)
        for work in works
        if work not in parents
        and now - work.lineage[0].began >= quiet
        and all(each.is_certain() for each in work.lineage)
    ]
    told = list(dict.fromkeys(told))
    return "; ".join(
        [*told[:_MOST_SHOWN], *[f"and {len(told) - _MOST_SHOWN} more"] * (len(told) > _MOST_SHOWN)]
    )


def _told(work: Work, now: float, is_innermost: bool) -> str:
    spent, done = now - work.began, min(work.done + (work.count() if work.count else 0), work.total)
    facts = [f"{done} of {work.total}"] if work.total else []
    if 0 < done < work.total:
        facts.append(f"about {_span(spent * (work.total - done) / done)} left")
    elif work.expected and work.expected > spent:
        facts.append(f"about {_span(work.expected - spent)} left")
    elif work.limit and work.limit > spent:
        facts.append(f"at most {_span(work.limit - spent)} left")
    elif is_innermost:
        facts.append(f"{_span(spent)} so far")
    return ", ".join([work.what, *facts])


def _span(seconds: float) -> str:
    return f"{max(seconds, 1):.0f} s" if seconds < 100 else f"{seconds / 60:.0f} min"


def _fitted(line: str) -> str:
    """A line that wrapped could not be erased."""
    try:
        columns = os.get_terminal_size(sys.stderr.fileno()).columns
    except (OSError, ValueError):
        columns = 0
    room = (columns or shutil.get_terminal_size().columns) - 3
    text = "".join(letter if letter.isascii() and letter.isprintable() else "?" for letter in line)
    return text and "  " + (text if len(text) <= room else text[: room - 3] + "...")
