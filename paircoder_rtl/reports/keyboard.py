"""What the user types while a run is under way."""

import os
import select
import sys

from paircoder_rtl.pair.record import Question
from paircoder_rtl.reports.live import ask_at_terminal
from paircoder_rtl.reports.progress import paused, say
from paircoder_rtl.reports.terminal import printable

_HINT = "Press Enter at any time to stop after the round and add guidance."


class Keyboard:
    def __init__(self) -> None:
        self._is_offered = False
        self._typed: list[str] = []

    def guide(self, rounds: int) -> str | None:
        """Stops the run here if a line has been entered since the last time."""
        self._set_aside()
        if not self._is_offered:
            self._is_offered = True
            say(_HINT)
        if not self._typed:
            return None
        early, self._typed = " ".join("".join(self._typed).split()), []
        bare = f'sends "{printable(early)}"' if early else "goes on with none"
        where = f"after round {rounds}" if rounds else "before the first round"
        line = _read_line(
            f"\nStopped {where}. Enter {bare}; Ctrl-C ends the run, which can be resumed.\nGuidance: "
        )
        return line.strip() or early

    def ask(self, question: Question) -> str | None:
        """A line that was meant to stop the run does not answer it."""
        self._set_aside()
        with paused():
            return ask_at_terminal(question)

    def _set_aside(self) -> None:
        while self._is_offered and _is_ours() and select.select([sys.stdin], [], [], 0)[0]:
            if not (line := _line()):
                break
            self._typed.append(line)


def _read_line(prompt: str) -> str:
    with paused():
        print(prompt, end="", file=sys.stderr, flush=True)
        return _line()


def _line() -> str:
    return sys.stdin.buffer.readline().decode(sys.stdin.encoding, errors="replace")


def _is_ours() -> bool:
    """A job in the background would be suspended for reading what is typed at the shell."""
    try:
        return os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    except OSError:
        return True  # not the controlling terminal, so there are no jobs
