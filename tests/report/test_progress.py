"""Work under way, at a terminal and in a log."""

import io
import sys
import threading
from concurrent.futures import Future
from types import SimpleNamespace

from paircoder_rtl.oracle import schedule
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.oracle.stage import Stage
from paircoder_rtl.reports import progress as display
from paircoder_rtl.reports.terminal import print_stage
from paircoder_rtl.toolchain import progress
from paircoder_rtl.toolchain.progress import working
from paircoder_rtl.verdict import StageResult


class Terminal(io.StringIO):
    def isatty(self):
        return True


def status_after(work, seconds):
    return display.status(work.began + seconds, 1)


def test_the_time_left_comes_from_the_pace_or_the_limit():
    with working("mutate"):
        with working("mutants", total=100) as work:
            assert status_after(work, 0.1) == ""
            assert status_after(work, 5) == "mutate: mutants, 0 of 100, 5 s so far"
            work.count = lambda: 25
            assert status_after(work, 10) == "mutate: mutants, 25 of 100, about 30 s left"
        with working("proving", limit=300) as work:
            assert status_after(work, 60) == "mutate: proving, at most 4 min left"
    assert status_after(work, 60) == ""


def test_work_like_earlier_work_is_expected_to_take_as_long():
    with display.shown():
        with working("routing", like="this test") as work:
            work.began -= 40
        with working("routing", like="this test") as work:
            assert status_after(work, 10) in ("routing, about 30 s left", "routing, about 31 s left")
            assert status_after(work, 50) == "routing, 50 s so far"


def test_a_terminal_is_left_clean(monkeypatch):
    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setenv("TERM", "xterm")
    with display.shown(), working("route\x1b[2J" + "e" * 500) as work:
        work.began -= 5
        progress.watchers[0]()
        display.say("a note")
    _, drawn, said, *_ = sys.stderr.getvalue().split("\r\x1b[K")
    assert drawn.startswith("  route?[2Jee") and drawn.endswith("...\r")
    assert said == "a note\n"
    assert sys.stderr.getvalue().endswith(("\n", "\r\x1b[K"))


def test_a_log_gets_few_lines(monkeypatch, capsys):
    log, clock = display._Display(), SimpleNamespace(monotonic=None)
    monkeypatch.setattr(display, "time", clock)
    with working("route") as work:
        for second in range(300):
            clock.monotonic = lambda: work.began + second + 0.1  # noqa: B023
            log.refresh()
    lines = capsys.readouterr().err.splitlines()
    assert (lines[0], len(lines)) == ("  route, 10 s so far", 5)


def test_a_stage_that_is_then_skipped_was_never_said_to_run(monkeypatch, capsys):
    started, seen = threading.Event(), Future()

    def simulate(job):
        started.wait()
        seen.set_result(status_after(progress.under_way[0], 5))
        return StageResult(name="simulate", status="fail")

    def netlist(job):
        started.set()
        return StageResult(name="netlist", status="pass", summary=seen.result())

    stages = [Stage("simulate", simulate), Stage("netlist", netlist, overlaps=("simulate",))]
    monkeypatch.setattr(schedule, "declared", lambda: stages)
    job = SimpleNamespace(checks=Checks(), top="t", tests=[], results={})
    job.result = lambda name: job.results[name].result()
    schedule.run_stages(job, print_stage)
    assert seen.result().startswith("simulate") and "netlist" not in seen.result()
    assert capsys.readouterr().err.splitlines()[1:] == ["  netlist: skipped (simulate did not pass)"]
