"""The story of a run: its rounds, its files and what it spent."""

from dataclasses import dataclass

from paircoder_rtl.errors import InputError
from paircoder_rtl.models.transcript import Exchange, read_transcript
from paircoder_rtl.pair.record import TRANSCRIPT_NAME, Attempt, Round, RunRecord, TestChange
from paircoder_rtl.reports.html.listing import Diff, diff_of
from paircoder_rtl.reports.html.view import View, view_of


@dataclass(frozen=True)
class RoundView:
    round: Round
    attempt: Attempt
    diffs: list[Diff]
    tests: list[tuple[TestChange, Diff]]
    view: View


def rounds_of(run: RunRecord) -> list[RoundView]:
    attempts = {attempt.number: attempt for attempt in run.attempts}
    texts = ["", *(change.text for change in run.test_changes)]
    tests = [
        (change, diff_of(run.test or "test", texts[i], change.text))
        for i, change in enumerate(run.test_changes)
    ]
    views = []
    before: dict[str, str] = {}
    for index, played in enumerate(run.history):
        attempt = attempts[played.attempt]
        files = attempt.candidate.files
        diffs = [
            diff_of(name, before.get(name, ""), text)
            for name, text in files.items()
            if text != before.get(name)
        ]
        own = [
            pair
            for pair in tests
            if pair[0].round == played.number or (index == 0 and pair[0].round < played.number)
        ]
        views.append(RoundView(played, attempt, diffs, own, view_of(played.verdict, {}, run.out)))
        before = files
    return views


def sources_of(run: RunRecord) -> dict[str, str]:
    """From the record and not the folder, where they may have been edited since they were judged."""
    test = {run.test: run.test_changes[-1].text} if run.test and run.test_changes else {}
    return {**(run.result.files if run.result else {}), **test}


def calls_of(run: RunRecord) -> list[Exchange]:
    try:
        return read_transcript(run.out / TRANSCRIPT_NAME)
    except (InputError, OSError):
        return []  # the record's totals are still shown
