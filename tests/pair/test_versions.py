"""A run or a recording of version 1 keeps to the path that it took. All replies are scripted."""

import json
from pathlib import Path

from paircoder_rtl.models.replay import ReplayModel
from paircoder_rtl.models.transcript import read_transcript
from paircoder_rtl.pair.domain import Task
from paircoder_rtl.pair.run import run_pair
from paircoder_rtl.pair.settings import Settings, Start
from tests.pair.support import ACCEPT, AGREE, BAD, GOOD, SPEC, STRONG, TestedToy, blame, code

# Version 1 did not find a value below its label, and asked again.
OLD_RUN = [
    ("seat-a", "draft", code(BAD)),
    ("tester", "write_test-1", code(STRONG)),
    ("seat-b", "review-1", blame("design").replace("QUOTE: ", "QUOTE:\n")),
    ("seat-b", "review-1", blame("design")),
    ("seat-a", "defend-1", AGREE),
    ("seat-b", "revise-1", code(GOOD)),
    ("seat-a", "review-2", ACCEPT),
]


def recording(path, steps, version):
    lines = [{"schema": version, "seat": s, "purpose": p, "reply": {"text": text}} for s, p, text in steps]
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def replay(path, out, start=None, **settings):
    model = ReplayModel(path)
    record = run_pair(
        TestedToy(), Task(spec=SPEC, out=out), model, model, Settings(**settings), start or Start()
    )
    return record, {each.schema_version for each in read_transcript(out / "transcript.jsonl")}


def test_each_version_replays_its_own_path(tmp_path):
    for version, steps in ((1, OLD_RUN), (2, OLD_RUN[:3] + OLD_RUN[4:])):
        path = recording(tmp_path / f"{version}.jsonl", steps, version)
        record, versions = replay(path, tmp_path / str(version))
        assert (record.status, record.calls, versions) == ("pass", len(steps), {version})


def test_a_run_of_version_1_resumes_as_one(tmp_path):
    path, out = recording(tmp_path / "old.jsonl", OLD_RUN[:3], 1), tmp_path / "run"
    assert not replay(path, out)[0].finished
    record, versions = replay(recording(path, OLD_RUN, 2), out)
    assert (record.status, record.calls, versions) == ("pass", len(OLD_RUN), {1})


def test_the_sample_of_version_2_opens_whole():
    sample = Path(__file__).parents[1] / "formats" / "transcript" / "v2.jsonl"
    stored = [json.loads(line) for line in sample.read_text().splitlines()]
    assert [each.model_dump(mode="json", exclude_unset=True) for each in read_transcript(sample)] == stored
