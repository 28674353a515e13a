"""Saving, resuming and limits. All replies are scripted."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from paircoder_rtl.errors import InputError, UnavailableError
from paircoder_rtl.models.seat import Reply
from paircoder_rtl.pair.folder import open_folder, sha256
from paircoder_rtl.pair.record import read_record
from paircoder_rtl.pair.settings import Start
from tests.pair.support import ACCEPT, AGREE, BAD, GOOD, STRONG, TestedToy, asked, blame, code, given, play

STEPS = [
    ("a", code(BAD)),
    ("tester", code(STRONG)),
    ("b", blame("design")),
    ("a", AGREE),
    ("b", code(GOOD)),
    ("a", ACCEPT),
]
SAMPLE = Path(__file__).parents[1] / "formats" / "run"


def by_seat(steps):
    return {seat: [reply for whose, reply in steps if whose == seat] for seat in ("a", "b", "tester")}


@pytest.mark.parametrize("stop", [KeyboardInterrupt(), UnavailableError("the provider is down")])
@pytest.mark.parametrize("done", range(len(STEPS)))
def test_a_run_stopped_anywhere_resumes_without_paying_twice(tmp_path, done, stop):
    whole, _ = play(tmp_path / "whole", **by_seat(STEPS))
    out = tmp_path / "stopped"
    try:
        play(out, **by_seat([*STEPS[:done], (STEPS[done][0], stop)]))
    except KeyboardInterrupt:
        assert isinstance(stop, KeyboardInterrupt)
    saved = read_record(out)
    assert (saved.status, saved.finished) == ("inconclusive", False)
    resumed, model = play(out, **by_seat(STEPS[done:]))
    assert len(model.requests) == len(STEPS) - done
    assert (resumed.status, resumed.tokens, resumed.digests) == ("pass", whole.tokens, whole.digests)


def test_the_final_verdict_is_never_taken_from_the_folder(tmp_path):
    play(tmp_path, [code("2 *")], tester=[code(STRONG)], rounds=1)
    for saved in tmp_path.glob("steps/*/verdict.json"):
        saved.write_text('{"status": "pass"}')
    record, _ = play(tmp_path, b=[ACCEPT], rounds=1)
    assert record.status == "fail"


def test_a_finished_run_judges_only_its_result_again(tmp_path):
    play(tmp_path, **by_seat(STEPS))
    toy = TestedToy()
    record, _ = play(tmp_path, toy=toy)
    assert toy.verified == [(GOOD + "\n", [STRONG + "\n"])]
    assert record.digests["f.txt"] == sha256((tmp_path / "f.txt").read_bytes())


@pytest.mark.parametrize("limit", [{"max_tokens": 2100}, {"max_cost": 0.02}])
def test_a_limit_hands_back_the_best_so_far_and_a_higher_one_goes_on(tmp_path, limit):
    priced = [(seat, Reply(text=text, input_tokens=1000, cost=0.01)) for seat, text in STEPS]
    record, model = play(tmp_path, **by_seat(priced), **limit)
    assert (len(model.requests), record.tokens, record.cost, record.best) == (2, 2000, 0.02, 1)
    assert "limit" in record.reason
    record, _ = play(tmp_path, **by_seat(priced[2:]))
    assert (record.status, record.tokens) == ("pass", 6000)


def test_nothing_is_asked_once_time_is_up(tmp_path):
    record, model = play(tmp_path, max_seconds=1e-9)
    assert (record.status, model.requests) == ("inconclusive", [])


@pytest.mark.parametrize(
    "name", ["f.txt", "t.txt", "run.json", "verdict.json", "transcript.jsonl", "steps/mine"]
)
def test_a_file_of_the_users_is_never_overwritten(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="left alone"):
        play(tmp_path, **by_seat(STEPS), fresh=True)
    assert (tmp_path / name).read_text() == "mine"


def test_a_given_draft_in_the_folder_stays_the_users(tmp_path):
    (tmp_path / "f.txt").write_text(BAD)
    with pytest.raises(InputError, match="left alone"):
        play(tmp_path, **by_seat(STEPS[1:]), start=Start(draft=given(BAD)))
    assert (tmp_path / "f.txt").read_text() == BAD


def test_a_result_that_the_user_edited_is_kept(tmp_path):
    play(tmp_path, **by_seat(STEPS))
    (tmp_path / "f.txt").write_text("x << 1")
    with pytest.raises(InputError, match="has been changed"):
        play(tmp_path)
    assert (tmp_path / "f.txt").read_text() == "x << 1"


def test_another_request_needs_another_folder_or_a_fresh_start(tmp_path):
    play(tmp_path, **by_seat(STEPS))
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="--fresh"):
        play(tmp_path, switch="never")
    _, model = play(tmp_path, [code(GOOD)], [ACCEPT], [code(STRONG)], switch="never", fresh=True)
    assert asked(model)[0] == "seat-a:draft"
    assert (tmp_path / "notes.txt").exists()


def test_replies_outlive_a_record_that_was_lost(tmp_path):
    play(tmp_path, **by_seat(STEPS))
    replies = (tmp_path / "transcript.jsonl").read_bytes()
    (tmp_path / "run.json").unlink()
    with pytest.raises(InputError, match=r"no run\.json"):
        play(tmp_path)
    assert (tmp_path / "transcript.jsonl").read_bytes() == replies


@pytest.mark.parametrize("name", ["../x", "/x", "a/../../x", "..", "steps/written.txt", "transcript.jsonl"])
def test_no_name_leads_out_of_the_folder_or_into_its_books(tmp_path, name):
    with open_folder(tmp_path / "run") as folder, pytest.raises(InputError, match="cannot be a file"):
        folder.write(name, b"")


def test_one_folder_holds_one_run_at_a_time(tmp_path):
    with open_folder(tmp_path), pytest.raises(InputError, match="another run"):
        play(tmp_path)


def test_runs_share_threads(tmp_path):
    with ThreadPoolExecutor(4) as threads:
        records = list(threads.map(lambda n: play(tmp_path / str(n), **by_seat(STEPS))[0], range(8)))
    assert {(record.status, record.tokens) for record in records} == {("pass", records[0].tokens)}


def test_a_version_1_record_opens_whole_and_a_newer_one_is_refused(tmp_path):
    stored = json.loads((SAMPLE / "run.json").read_text())
    opened = read_record(SAMPLE).model_dump(mode="json", exclude_unset=True)
    assert {name: opened[name] for name in stored if name != "out"} == {
        name: value for name, value in stored.items() if name != "out"
    }
    (tmp_path / "run.json").write_text(json.dumps({**stored, "schema": 2}))
    with pytest.raises(InputError, match="newer"):
        read_record(tmp_path)
    (tmp_path / "run.json").write_text("[")
    with pytest.raises(InputError, match="damaged"):
        read_record(tmp_path)


def test_an_interrupted_run_holds_its_best_candidate_and_so_does_its_interrupted_resumption(tmp_path):
    class Slow(TestedToy):
        def qualify(self, task, candidate, test):
            raise KeyboardInterrupt

    class Stopped(TestedToy):
        def interface(self, candidate):
            raise KeyboardInterrupt

    for toy, steps in ((Slow(), STEPS), (Stopped(), [])):
        with pytest.raises(KeyboardInterrupt):
            play(tmp_path, **by_seat(steps), toy=toy)
        assert ((tmp_path / "f.txt").read_text(), read_record(tmp_path).best) == (GOOD + "\n", 2)
