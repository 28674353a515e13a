import base64
import re
from pathlib import Path

import pytest

from paircoder_rtl.errors import InputError, UnavailableError
from paircoder_rtl.models import hosted
from paircoder_rtl.models.choice import MODEL_BY_KEY
from paircoder_rtl.models.opening import open_model
from paircoder_rtl.models.seat import ContextOverflowError, Message, Request
from tests.models.loopback import Answer, completion, failure, loopback

pytestmark = pytest.mark.slow
MESSAGES = [Message(role="system", text="Be brief."), Message(role="user", text="Write a counter.")]


def ask(url, name="coder", messages=MESSAGES, notify=lambda line: None, **fields):
    with open_model(name, api_base=url, notify=notify) as model:
        return model.complete(Request("seat", messages, **fields))


@pytest.mark.parametrize("name", ["mistral", "Qwen/Qwen3-Coder", "gpt-oss:20b", "openai/gpt-oss-20b"])
def test_a_server_is_asked_for_the_name_as_typed(name, capfd):
    with loopback([completion("<think>hm</think>\nmodule")]) as server:
        reply = ask(server.url, name)
    assert server.requests[0]["model"] == name.removeprefix("openai/")
    assert server.requests[0]["messages"][1] == {"role": "user", "content": "Write a counter."}
    assert "temperature" not in server.requests[0]
    assert (reply.text, reply.tokens, reply.estimated, reply.cost) == ("module", 120, False, None)
    assert capfd.readouterr().out == ""


def test_each_recipe_in_the_manual_reaches_its_server():
    manual = (Path(__file__).parents[2] / "docs/models.md").read_text()
    with loopback([completion("ok")]) as server:
        for name in re.findall(r"`--model (\S+) --api-base http://localhost:\d+/v1`", manual):
            assert ask(server.url, name).text == "ok"
    asked_for = [request["model"] for request in server.requests]
    assert asked_for == ["coder", "gpt-oss:20b", "openai/gpt-oss-20b", "openai/gpt-oss-20b"]


def test_a_known_model_has_a_price_and_its_own_output_limit():
    with loopback([completion("ok")]) as server:
        reply = ask(server.url, "openai/gpt-4o", max_tokens=10**6)
    assert reply.cost == pytest.approx(100 * 2.5e-6 + 20 * 10e-6)
    assert server.requests[0]["max_tokens"] == 16384


def test_a_run_budget_is_not_sent_as_the_limit_of_an_unknown_model():
    with loopback([completion("ok")]) as server:
        ask(server.url, max_tokens=10**6)
        ask(server.url, max_tokens=500)
    assert [request.get("max_tokens") for request in server.requests] == [None, 500]


def test_missing_usage_is_estimated_and_marked():
    with loopback([completion("x" * 40, usage=False)]) as server:
        reply = ask(server.url)
    assert (reply.estimated, reply.output_tokens, reply.cost) == (True, 10, None)


def test_empty_and_cut_off_replies_reach_the_loop_with_their_cost():
    with loopback([completion(None), completion("module a", finish="length")]) as server:
        empty, cut = ask(server.url), ask(server.url)
    assert (empty.text, empty.tokens, empty.cut_off) == ("", 120, False)
    assert (cut.text, cut.cut_off) == ("module a", True)


@pytest.mark.parametrize(
    "trouble",
    [
        failure(429, "Rate limit reached for this API key"),
        failure(500, "oops"),
        failure(503, "overloaded"),
        failure(504, "context deadline exceeded"),
        Answer("<html>Bad gateway</html>", 502),
        Answer('{"choices": [{"mess'),
        Answer({"choices": []}),
    ],
)
def test_passing_trouble_is_tried_again(trouble):
    with loopback([trouble, trouble, completion("ok")]) as server:
        assert ask(server.url).text == "ok"
    assert len(server.requests) == 3


def test_the_pause_that_a_provider_asks_for_is_kept():
    lines = []
    with loopback([failure(429, "slow down", retry_after="1"), completion("ok")]) as server:
        ask(server.url, notify=lines.append)
    assert lines == ["coder is rate limited; trying again in 1 s"]


def test_a_slow_reply_is_asked_for_again():
    lines = []
    with loopback([completion("late", delay=30), completion("ok")]) as server:
        model = hosted.HostedModel("coder", api_base=server.url, notify=lines.append, reply_seconds=2)
        assert model.complete(Request("seat", MESSAGES)).text == "ok"
    assert "timed out" in lines[0]


def test_the_time_limit_ends_the_retries():
    with (
        loopback([completion("late", delay=30)]) as server,
        pytest.raises(UnavailableError, match="timed out"),
    ):
        ask(server.url, seconds=0.5)


def test_an_outage_ends_with_how_to_resume():
    with loopback([failure(500, "down")]) as server, pytest.raises(UnavailableError, match="again to resume"):
        ask(server.url)
    assert len(server.requests) == hosted.ATTEMPTS


@pytest.mark.parametrize(
    ("trouble", "words"),
    [
        (failure(401, "Incorrect key: sk-secret"), r"set PAIRCODER_API_KEY.*\[key\]"),
        (failure(403, "forbidden"), "refused"),
        (failure(404, "no such model"), "check the name"),
        (failure(400, "unknown field"), "refused the request.*unknown field"),
        (failure(429, "insufficient_quota"), "no credit"),
    ],
)
def test_lasting_trouble_fails_at_once(trouble, words, monkeypatch):
    monkeypatch.setenv("PAIRCODER_API_KEY", "sk-secret")
    with loopback([trouble]) as server, pytest.raises(UnavailableError, match=words) as caught:
        ask(server.url)
    assert server.keys == ["Bearer sk-secret"]
    assert "sk-secret" not in str(caught.value)


@pytest.mark.parametrize(
    "message",
    [
        "This model's maximum context length is 8192 tokens.",
        "request (9000 tokens) exceeds the available context size (8192 tokens)",
    ],
)
def test_overflow_has_its_own_exception(message):
    with loopback([failure(400, message)]) as server, pytest.raises(ContextOverflowError):
        ask(server.url)
    assert len(server.requests) == 1


def test_a_providers_key_goes_to_no_other_server_unasked(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-real")
    with loopback([completion("ok")]) as server:
        ask(server.url)
        ask(server.url, "openai/coder")
    assert server.keys == ["Bearer none", "Bearer sk-real"]


def test_images_go_only_to_a_model_that_sees(tmp_path):
    (tmp_path / "a.png").write_bytes(b"picture")
    messages = [Message(role="user", text="Look.", images=(tmp_path / "a.png",))]
    with loopback([completion("ok")]) as server:
        ask(server.url, "openai/gpt-4o", messages)
        ask(server.url, "coder", messages)
    seeing, blind = (request["messages"][0]["content"] for request in server.requests)
    assert seeing[1]["image_url"]["url"] == "data:image/png;base64," + base64.b64encode(b"picture").decode()
    assert blind == "Look."


def test_claude_gets_a_cache_mark_and_reports_what_it_read(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "scripted")
    usage = {"input_tokens": 10, "output_tokens": 5, "cache_read_input_tokens": 2000}
    body = {"id": "1", "content": [{"type": "text", "text": "ok"}], "stop_reason": "end_turn", "usage": usage}
    with loopback([Answer(body)]) as server:
        reply = ask(server.url.removesuffix("/v1"), MODEL_BY_KEY["ANTHROPIC_API_KEY"])
    assert server.requests[0]["system"][0]["cache_control"] == {"type": "ephemeral"}
    assert (reply.text, reply.input_tokens, reply.cached_tokens) == ("ok", 2010, 2000)
    assert reply.cost > 0


@pytest.mark.parametrize(("key", "name"), MODEL_BY_KEY.items())
def test_each_default_model_belongs_to_its_key(key, name):
    assert f"{hosted._route(name, None)[1].upper()}_API_KEY" == key


def test_bad_names_and_addresses_are_bad_input():
    with pytest.raises(InputError, match="PROVIDER/NAME"), open_model("no-such-model"):
        pass
    with pytest.raises(InputError, match="takes a URL"), open_model("coder", api_base="not a url"):
        pass
