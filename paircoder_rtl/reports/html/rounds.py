"""The story of a run: its rounds, its files and what it spent."""

import contextlib
from dataclasses import dataclass
from pathlib import PurePath

from paircoder_rtl.design.files import read_source
from paircoder_rtl.errors import InputError
from paircoder_rtl.models.transcript import Exchange, read_transcript
from paircoder_rtl.pair.changes import FileChange, changes_between
from paircoder_rtl.pair.record import RECORD_NAME, TRANSCRIPT_NAME, Attempt, Round, RunRecord, TestChange
from paircoder_rtl.reports.html.listing import Diff, diff_of
from paircoder_rtl.reports.html.view import View, view_of
from paircoder_rtl.verdict import Status


@dataclass(frozen=True)
class RoundView:
    round: Round
    attempt: Attempt
    diffs: list[Diff]
    tests: list[tuple[TestChange, Diff]]
    view: View
    status: Status
    is_result: bool
    """The last round of the candidate that was handed back."""


def rounds_of(run: RunRecord) -> list[RoundView]:
    attempts = {attempt.number: attempt for attempt in run.attempts}
    texts = ["", *(change.text for change in run.test_changes)]
    test_name = run.test or "test"
    tests = [
        (change, diff_of(FileChange(test_name, test_name, texts[i], change.text)))
        for i, change in enumerate(run.test_changes)
    ]
    last = next((played for played in reversed(run.history) if played.attempt == (run.best or 1)), None)
    views = []
    before: dict[str, str] = {}
    for index, played in enumerate(run.history):
        attempt = attempts[played.attempt]
        files = attempt.candidate.files
        diffs = [diff_of(change) for change in changes_between(before, files)]
        own = [
            pair
            for pair in tests
            if pair[0].round == played.number or (index == 0 and pair[0].round < played.number)
        ]
        view = view_of(played.verdict, files, run.out, f"round {played.number}")
        is_result = played is last
        # Its tests may have been reblamed since, as when a question is open.
        status = run.status if is_result else played.verdict.status
        views.append(RoundView(played, attempt, diffs, own, view, status, is_result))
        before = files
    return views


def sources_of(run: RunRecord) -> dict[str, str]:
    """From the record and not the folder, where they may have been edited since they were judged."""
    test = {run.test: run.test_changes[-1].text} if run.test and run.test_changes else {}
    judged = run.result or run.first_draft  # `testbench` hands back no design
    return {**(judged.files if judged else {}), **test} | _users_files(run)


def _users_files(run: RunRecord) -> dict[str, str]:
    """Tests and reused modules, unless they have been edited since. The record does not hold their text."""
    verdict, own = run.verdict, {*(run.first_draft.files if run.first_draft else ()), *run.files, run.test}
    names = [*(finding.file for finding in verdict.findings), *(verdict.built.files if verdict.built else ())]
    named = {PurePath(name).name: name for name in names if name and name not in own}
    texts = {}
    for path in (*run.user_tests, *run.reused):
        with contextlib.suppress(OSError, InputError):
            if path.name in named and path.stat().st_mtime <= (run.out / RECORD_NAME).stat().st_mtime:
                texts[named[path.name]] = read_source(path)
    return texts


def calls_of(run: RunRecord) -> list[Exchange]:
    try:
        return read_transcript(run.out / TRANSCRIPT_NAME)
    except (InputError, OSError):
        return []  # the record's totals are still shown
