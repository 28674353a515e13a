"""What the loop and a model tell each other, with scripted replies."""

import pytest

from paircoder_rtl.api.pairing import open_pair
from paircoder_rtl.cli.main import run
from paircoder_rtl.models.replay import ReplayModel
from paircoder_rtl.models.seat import ContextOverflowError, Reply, Request
from paircoder_rtl.options import PairOptions
from paircoder_rtl.pair.domain import Task
from paircoder_rtl.pair.run import run_pair
from paircoder_rtl.pair.settings import Settings
from tests.models.scripted import ScriptedModel, scripted_replay
from tests.pair.support import ACCEPT, GOOD, SPEC, STRONG, Toy, code, play


def test_a_request_that_cannot_be_shortened_is_not_sent_again(tmp_path):
    record, model = play(tmp_path, [ContextOverflowError("too long")] * 2)
    assert (record.status, len(model.requests)) == ("inconclusive", 1)
    assert "use a model with a longer context" in record.reason


def test_each_request_says_that_its_spec_will_come_again(tmp_path):
    _, model = play(tmp_path, [code(GOOD)], [ACCEPT], [code(STRONG)])
    assert len(model.requests) >= 3
    for request in model.requests:
        assert request.messages[1].text.startswith(request.repeated) and request.repeated.endswith(SPEC)


def test_lost_tries_end_a_run_at_its_budget_and_still_count_when_it_resumes(tmp_path):
    tries = []

    def breaks_off(request):
        for _ in range(9):
            tries.append(request.seat)
            request.on_lost(Reply(text="half", output_tokens=2000, cost=0.5))

    def start(model, **limits):
        return run_pair(Toy(), Task(spec=SPEC, out=tmp_path), model, model, Settings(**limits))

    record = start(ScriptedModel(breaks_off), max_tokens=3000)
    assert (len(tries), record.tokens, record.reason) == (2, 4000, "the limit of 3000 tokens was reached")
    model = ScriptedModel({"seat-a": [code(GOOD)], "seat-b": [ACCEPT]})
    record = start(model)
    assert (record.status, record.cost, model.requests[0].turn) == ("pass", 1.0, 1)
    assert ReplayModel(tmp_path).complete(model.requests[0]).text == code(GOOD)


def test_each_seat_gets_its_narrowest_setting(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "paircoder.toml").write_text('[generate]\neffort = "max"\ntemperature = { witness = 1 }\n')
    monkeypatch.setattr(ReplayModel, "complete", lambda self, request: (request.effort, request.temperature))
    name = scripted_replay(tmp_path / "replies.jsonl", {"seat-a": ["unused"]})
    with open_pair(
        PairOptions(model=name, effort={"": "low", "navigator": "none", "tester": "high"})
    ) as pair:
        first = [pair.driver.complete(Request(seat, [])) for seat in ("seat-a", "witness")]
        second = [pair.navigator.complete(Request(seat, [])) for seat in ("seat-b", "tester")]
    assert first + second == [("low", None), ("low", 1), ("none", None), ("high", None)]
    assert pair.driver.name == f"{name} (effort low, temperature witness=1.0)"


@pytest.mark.parametrize(
    "flag", ["--effort=hard", "--effort=judge=low", "--temperature=warm", "--temperature=nan"]
)
def test_a_bad_setting_is_bad_usage(flag, capsys):
    assert run(["generate", __file__, flag]) == 2
    assert flag.partition("=")[0] in capsys.readouterr().err
