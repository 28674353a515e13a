"""Guidance between rounds, and what a run tells as it goes. All replies are scripted."""

import os
import pty
import select
import sys
from types import SimpleNamespace

import pytest

from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.pair.domain import Task
from paircoder_rtl.pair.record import Question
from paircoder_rtl.pair.run import run_pair
from paircoder_rtl.reports.keyboard import Keyboard
from tests.models.scripted import ScriptedModel
from tests.pair.support import (
    ACCEPT,
    AGREE,
    BAD,
    GOOD,
    SPEC,
    STRONG,
    TestedToy,
    asked,
    blame,
    code,
    play,
    texts,
)

SUM = "Write it as a sum."


def test_guidance_outlasts_an_acceptance_and_a_restart(tmp_path):
    def guide(rounds):
        return SUM if rounds == 1 else None

    outage = UnavailableError("the server is down")
    first, _ = play(tmp_path, [code(GOOD), outage], [ACCEPT], [code(STRONG)], guide=guide, rounds=1)
    assert not first.finished
    assert [(it.round, it.text) for it in first.guidance] == [(1, SUM)]

    record, model = play(tmp_path, [code("x + x")], [ACCEPT], rounds=1)
    assert asked(model) == ["seat-a:revise-1", "seat-b:review-2"]
    assert SUM in texts(model, "seat-a")[0]
    assert SUM in texts(model, "seat-b")[0]
    assert (record.status, record.result.text.strip(), record.guidance) == ("pass", "x + x", first.guidance)
    assert play(tmp_path, [outage], fresh=True)[0].guidance == []


def test_the_flag_takes_a_finished_run_further_and_only_once(tmp_path):
    play(tmp_path, [code(GOOD)], [ACCEPT], [code(STRONG)])
    record, _ = play(tmp_path, [code("x + x")], [ACCEPT], guidance=[SUM])
    assert (record.rounds, record.result.text.strip()) == (2, "x + x")
    again, model = play(tmp_path, guidance=[SUM])
    assert (asked(model), again.guidance, again.result) == ([], record.guidance, record.result)


def test_a_result_from_before_the_guidance_says_so(tmp_path):
    play(tmp_path, [code(GOOD)], [ACCEPT], [code(STRONG)], rounds=1)
    record, _ = play(tmp_path, [code("x +")], guidance=[SUM], rounds=1)
    assert record.result.text.strip() == GOOD
    assert "before your last guidance" in record.notes[-1]


def test_a_run_tells_what_failed_and_what_changed(tmp_path):
    replies = {
        "seat-a": [code(BAD), AGREE, ACCEPT],
        "seat-b": [blame("design"), code(GOOD)],
        "tester": [code(STRONG)],
    }
    model, events = ScriptedModel(replies), []
    run_pair(TestedToy(), Task(spec=SPEC, out=tmp_path), model, model, listener=events.append)
    told = [it for it in events if it.kind in ("failed", "review", "changed")]
    assert [it.kind for it in told] == ["changed", "failed", "review", "changed", "review"]
    assert told[1].text.startswith("fail: assert f(2) == 4")
    assert told[3].text == "seat-b changed f.txt: +1 -1"
    assert told[3].detail.endswith(f"-{BAD}\n+{GOOD}")


@pytest.fixture
def typing(monkeypatch):
    """Enters `early` at once, and each of `later` when the run next reads with nothing waiting."""
    ours, theirs = pty.openpty()
    with os.fdopen(theirs) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)

        def enter(early, *later):
            os.write(ours, early)
            if early:
                select.select([stdin], [], [], 5)
            waiting = list(later)
            screen = SimpleNamespace(
                isatty=lambda: True,
                flush=lambda: None,
                write=lambda text: text.endswith(": ") and os.write(ours, waiting.pop(0)),
            )
            monkeypatch.setattr(sys, "stderr", screen)

        yield enter
    os.close(ours)


def test_enter_stops_a_run_and_answers_no_question(typing):
    keyboard = Keyboard()
    typing(b"")
    assert keyboard.guide(0) is None
    typing(b"\n", b"b\n", b"Use a table.\n")
    assert keyboard.ask(Question(question="Which?")) == "b\n"
    assert keyboard.guide(1) == "Use a table."
    assert keyboard.guide(2) is None
    typing(b"typed early\n", b"\n")
    assert keyboard.guide(3) == "typed early"
