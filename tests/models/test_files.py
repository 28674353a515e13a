"""Transcripts, replay, the manual seat, and the choice of a model."""

import json
import queue
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paircoder_rtl.errors import InputError, UnavailableError
from paircoder_rtl.models import manual
from paircoder_rtl.models.choice import MODEL_BY_KEY, choose_model
from paircoder_rtl.models.opening import open_model
from paircoder_rtl.models.seat import Message, Request, without_reasoning
from paircoder_rtl.models.transcript import Transcript, read_transcript
from tests.models.scripted import ScriptedModel

SAMPLE = Path(__file__).parents[1] / "formats/transcript/v1.jsonl"


def says(text):
    return [Message(role="system", text="You drive."), Message(role="user", text=text)]


@pytest.fixture(autouse=True)
def quick_manual_seat(monkeypatch):
    monkeypatch.setattr(manual, "POLL_SECONDS", 0.005)
    monkeypatch.setattr(manual, "SETTLE_SECONDS", 0.02)


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("<think>```v\nwrong\n```</think>\nright", "right"),
        ("\n<THINKING>a</THINKING>right", "right"),
        ("musing\n</think>\n\nright", "right"),
        ("<think>never ends", ""),
        ('print("<think>a</think>")', 'print("<think>a</think>")'),
    ],
)
def test_reasoning_is_stripped(text, answer):
    assert without_reasoning(text) == answer


def test_a_resumed_transcript_pays_only_for_new_replies(tmp_path):
    path = tmp_path / "transcript.jsonl"
    Transcript(path).ask(ScriptedModel(["one"]), "a", says("x"), "draft")
    again, model = Transcript(path), ScriptedModel(["two"])
    assert again.ask(model, "a", says("reworded"), "draft").text == "one"
    assert again.ask(model, "a", says("y"), "review").text == "two"
    assert [request.turn for request in model.requests] == [2]


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(text=st.text(), cut=st.floats(0, 1))
def test_a_transcript_cut_anywhere_keeps_its_whole_lines(tmp_path_factory, text, cut):
    path = tmp_path_factory.mktemp("cut") / "transcript.jsonl"
    Transcript(path).ask(ScriptedModel(["first"]), "a", says(text), "1")
    whole = path.stat().st_size
    Transcript(path).ask(ScriptedModel(["lost"]), "a", says(text), "2")
    path.write_bytes(path.read_bytes()[: whole + int(cut * (path.stat().st_size - whole - 2))])
    Transcript(path).ask(ScriptedModel(["second"]), "a", says(text), "2")
    assert [(e.reply.text, e.messages[1].text) for e in read_transcript(path)] == [
        ("first", text),
        ("second", text),
    ]


def test_the_first_format_opens_whole():
    stored = [json.loads(line) for line in SAMPLE.read_text().splitlines()]
    assert [
        exchange.model_dump(mode="json", exclude_unset=True) for exchange in read_transcript(SAMPLE)
    ] == stored


@pytest.mark.parametrize(
    ("content", "words"),
    [('{"schema": 3}\n', "upgrade"), ("hello\n", ":1 is not a line"), ("", "no replies")],
)
def test_a_wrong_recording_is_named(tmp_path, content, words):
    (tmp_path / "t.jsonl").write_text(content)
    with pytest.raises(InputError, match=words), open_model(f"replay:{tmp_path}/t.jsonl"):
        pass


def test_replay_goes_by_seat_and_turn_and_costs_nothing(tmp_path):
    (tmp_path / "t.jsonl").write_bytes(b"\xef\xbb\xbf" + SAMPLE.read_bytes().replace(b"\n", b"\r\n"))
    with open_model(f"replay:{tmp_path}/t.jsonl") as model:
        assert model.complete(Request("seat-b", [], "review-1")).text == "[NOERROR]"
        assert model.complete(Request("seat-a", [], "draft")).cost is None
        with pytest.raises(UnavailableError, match="no reply 2"):
            model.complete(Request("seat-a", [], "revise", turn=2))
        with pytest.raises(UnavailableError, match="left the recorded path"):
            model.complete(Request("seat-b", [], "test"))


def test_a_manual_request_is_whole_and_its_reply_is_awaited_to_the_end(tmp_path):
    (tmp_path / "render.png").write_bytes(b"picture")
    messages = [*says("Count."), Message(role="user", text="See.", images=(tmp_path / "render.png",))]
    seat, notices = tmp_path / "my seats/seat-a", queue.Queue()
    with open_model(f"manual:{seat.parent}", notify=notices.put) as model, ThreadPoolExecutor() as pool:
        pending = pool.submit(model.complete, Request("seat-a", messages, seconds=60))
        assert str(seat / "001.reply.md") in notices.get(timeout=60)
        request = (seat / "001.request.md").read_text()
        assert all(
            part in request for part in ("You drive.", "Count.", "001.image1.png", f"{seat}/001.reply.md")
        )
        assert (seat / "001.image1.png").read_bytes() == b"picture"
        (seat / "001.reply.md").write_text("```verilog\nmodule a;")
        assert "closing" in notices.get(timeout=60)
        (seat / "001.reply.md").write_bytes(b"\xef\xbb\xbf```verilog\r\nmodule a; endmodule\r\n```")
        reply = pending.result()
    assert (reply.text, reply.estimated) == ("```verilog\nmodule a; endmodule\n```", True)


def test_a_manual_reply_answers_only_the_request_that_it_was_written_for(tmp_path):
    def ask(text, seconds=0.01):
        with open_model(f"manual:{tmp_path}", notify=lambda line: None) as model:
            return model.complete(Request("a", says(text), seconds=seconds)).text

    with pytest.raises(UnavailableError, match=r"001\.reply"):
        ask("a counter\r\n")
    (tmp_path / "a/001.reply.md").write_text("counter")
    assert ask("a counter\r\n", 60) == "counter"
    with pytest.raises(UnavailableError, match=r"002\.reply"):
        ask("a FIFO")
    with pytest.raises(UnavailableError, match=r"003\.reply"):
        ask("a UART")
    assert sorted(path.name[:3] for path in tmp_path.glob("a/*.request.md")) == ["001", "003"]


def test_the_model_is_the_named_one_then_a_keys_then_an_offer(monkeypatch):
    with pytest.raises(InputError, match=r"(?s)OPENAI_API_KEY.*--model local"):
        choose_model(None, confirm=lambda question: False)
    assert choose_model(None, confirm=lambda question: True) == "local"
    monkeypatch.setenv("GEMINI_API_KEY", "scripted")
    assert choose_model(None) == MODEL_BY_KEY["GEMINI_API_KEY"]
    assert choose_model("mine") == "mine"
    with pytest.raises(InputError, match="needs --model"):
        choose_model(None, api_base="http://127.0.0.1/v1")
