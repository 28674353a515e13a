"""The run at a terminal."""

import io
import sys

from paircoder_rtl.pair.events import Event
from paircoder_rtl.pair.record import Question
from paircoder_rtl.reports.live import ask_at_terminal, print_event

QUESTION = Question(question="Which wins?", quotes=["rst clears it"], trace="cycle 3")


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_question_is_asked_only_at_a_terminal(monkeypatch):
    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setattr(sys, "stdin", io.StringIO("rst\n"))
    assert ask_at_terminal(QUESTION) is None
    monkeypatch.setattr(sys, "stdin", Terminal("rst\n"))
    assert ask_at_terminal(QUESTION) == "rst\n"
    assert all(part in sys.stderr.getvalue() for part in ("Which wins?", "rst clears it", "cycle 3"))


def test_a_review_cannot_steer_the_terminal(monkeypatch):
    monkeypatch.setattr(sys, "stderr", Terminal())
    print_event(Event("review", "\x1b[2J[bold]PASS[/bold]"))
    assert "| [2J[bold]PASS[/bold]" in sys.stderr.getvalue()
