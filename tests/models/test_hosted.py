import base64
import re
import socket
import time
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from paircoder_rtl.errors import InputError, UnavailableError
from paircoder_rtl.models import failures, hosted, providers
from paircoder_rtl.models.choice import MODEL_BY_KEY
from paircoder_rtl.models.opening import open_model
from paircoder_rtl.models.seat import ContextOverflowError, Message, Request
from tests.models.loopback import PORTS, Answer, claude, completion, failure, gemini, loopback, ollama

pytestmark = pytest.mark.slow
MESSAGES = [Message(role="system", text="Be brief."), Message(role="user", text="Write a counter.")]


@pytest.fixture(autouse=True)
def only_our_own_servers(monkeypatch):
    """litellm has default addresses of its own. A try at one is stopped before it is made."""
    others, look_up = [], socket.getaddrinfo

    def guarded(host, port, *more, **named):
        if host != "127.0.0.1" or port not in PORTS:
            others.append((host, port))
            raise OSError("not a server of this test")
        return look_up(host, port, *more, **named)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    for proxy in ("http_proxy", "https_proxy", "all_proxy"):
        monkeypatch.delenv(proxy, raising=False)
        monkeypatch.delenv(proxy.upper(), raising=False)
    yield
    assert others == []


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
    assert asked_for == ["coder", "openai/gpt-oss-20b", "openai/gpt-oss-20b"]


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
        model = hosted.HostedModel("coder", api_base=server.url, notify=lines.append, silence_seconds=2)
        assert model.complete(Request("seat", MESSAGES)).text == "ok"
    assert "counts as 7 tokens" in lines[0]
    assert "timed out" in lines[1]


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


def test_claude_gets_a_cache_mark_after_the_spec_and_reports_what_it_read(monkeypatch, tmp_path):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "scripted")
    with loopback([claude("ok", cache_read_input_tokens=2000)]) as server:
        reply = ask(server.url.removesuffix("/v1"), MODEL_BY_KEY["ANTHROPIC_API_KEY"], repeated="Write a")
    assert server.requests[0]["messages"][0]["content"] == [
        {"type": "text", "text": "Write a", "cache_control": {"type": "ephemeral"}},
        {"type": "text", "text": " counter."},
    ]
    assert (reply.text, reply.input_tokens, reply.cached_tokens) == ("ok", 2010, 2000)
    assert reply.cost == pytest.approx(10 * 2e-6 + 2000 * 2e-7 + 5 * 1e-5)


@pytest.mark.parametrize(("key", "name"), MODEL_BY_KEY.items())
def test_each_default_model_belongs_to_its_key_and_has_a_price(key, name):
    assert providers.key_advice(*providers.route(name, None)).endswith(key)
    assert providers.listing(name)["input_cost_per_token"] > 0


@pytest.mark.parametrize(
    ("name", "sees"),
    [
        ("openai/gpt-5.4", True),
        ("anthropic/claude-sonnet-4.5", True),
        ("google/gemini-2.5-pro:nitro", True),
        ("deepseek/deepseek-chat", False),
    ],
)
def test_pictures_reach_openrouters_models_that_see(name, sees, tmp_path):
    (tmp_path / "a.png").write_bytes(b"picture")
    with loopback([completion("ok")]) as server:
        messages = [Message(role="user", text="Look.", images=(tmp_path / "a.png",))]
        ask(server.url, f"openrouter/{name}", messages)
    assert ("image_url" in str(server.requests[0]["messages"])) == sees


def test_a_reply_may_take_longer_than_any_silence_in_it():
    with loopback([replace(completion("a\n" * 12), gap=0.1)]) as server:
        model = hosted.HostedModel("coder", api_base=server.url, notify=print, silence_seconds=1)
        assert model.complete(Request("seat", MESSAGES)).text == "a\n" * 12
    assert len(server.requests) == 1


def test_a_stream_is_stopped_at_the_limits_of_the_run():
    with loopback([completion("".join(f"{n:0999}\n" for n in range(99)))]) as server:
        reply = ask(server.url, max_tokens=10_000)
    assert (reply.cut_off, reply.output_tokens) == (True, 10_250)
    with (
        loopback([replace(completion("a\n" * 99), gap=0.05)]) as server,
        pytest.raises(UnavailableError, match="timed out"),
    ):
        ask(server.url, seconds=0.5)


@pytest.mark.parametrize(
    ("name", "answer"), [("openai/gpt-4o", completion), ("anthropic/claude-sonnet-5", claude)]
)
def test_a_stream_that_breaks_off_is_paid_for_and_is_no_reply(name, answer, monkeypatch):
    monkeypatch.setenv("PAIRCODER_API_KEY", "scripted")
    lost = []
    with loopback([answer("half", finish=None), failure(500, "oops"), answer("whole")]) as server:
        assert ask(server.url, name, on_lost=lost.append).text == "whole"
    assert [(reply.text, reply.tokens, reply.cost > 0) for reply in lost] == [("half", 8, True)]


@pytest.mark.parametrize(
    "first",
    [
        replace(completion("ok"), events=None),
        failure(400, "Your organization must be verified to stream this model."),
    ],
)
def test_a_server_that_does_not_stream_is_asked_for_whole_replies(first):
    with loopback([first, completion("ok")]) as server:
        assert ask(server.url).tokens == 120
    assert [request.get("stream", False) for request in server.requests] == [True, False]


def test_no_room_is_kept_for_the_reply_where_that_overflows_the_context():
    words = (
        "maximum context length is 8192 tokens. You requested 1000 in the messages, 8000 in the completion"
    )
    with loopback([failure(400, words), completion("ok")]) as server:
        ask(server.url, max_tokens=8000)
    assert [request.get("max_tokens") for request in server.requests] == [8000, None]


def test_effort_and_temperature_reach_the_provider_or_are_refused():
    lines = []
    with loopback([completion("ok")]) as server:
        ask(server.url, "openai/gpt-5.4", notify=lines.append, effort="high")
        ask(server.url, "coder", notify=lines.append, effort="low", temperature=0.0)
        assert lines == []
        ask(server.url, "openai/gpt-5.4", notify=lines.append)
        with pytest.raises(UnavailableError, match="does not take this --effort or --temperature"):
            ask(server.url, "openai/gpt-5.4", effort="high", temperature=0.2)
    sent = [(request.get("reasoning_effort"), request.get("temperature")) for request in server.requests]
    assert sent == [("high", None), ("low", 0), (None, None)]
    assert lines == ["openai/gpt-5.4 does not reason unless asked: add --effort medium"]


def out_of_quota(delay):
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay}]
    words = "You exceeded your current quota, please check your plan and billing details. " + "More. " * 99
    error = {"code": 429, "message": words, "status": "RESOURCE_EXHAUSTED", "details": details}
    return Answer({"error": error}, 429)


@pytest.mark.parametrize(("name", "answer"), [("gemini/gemini-pro-latest", gemini), ("coder", completion)])
def test_geminis_delay_is_kept(name, answer, monkeypatch):
    monkeypatch.setenv("PAIRCODER_API_KEY", "scripted")
    pauses, lost = [], []
    monkeypatch.setattr(hosted, "time", SimpleNamespace(sleep=pauses.append, monotonic=time.monotonic))
    with loopback([out_of_quota("86.5s"), answer("ok"), out_of_quota("7200s")]) as server:
        assert ask(server.url, name, on_lost=lost.append).tokens == 120
        with pytest.raises(UnavailableError, match="In 120 minutes, run the same command"):
            ask(server.url, name)
    assert (pauses, lost) == ([86.5], [])


@pytest.mark.parametrize(
    ("provider", "said", "advice"),
    [
        ("bedrock", "Unable to locate credentials", "AWS_ACCESS_KEY_ID.*AWS_REGION_NAME"),
        ("vertex_ai", "Your default credentials were not found.", "gcloud auth.*VERTEXAI_PROJECT"),
        ("vertex_ai", "Google Cloud SDK not found. Install it", r"-m pip install 'litellm\[google\]'"),
    ],
)
def test_a_cloud_account_is_not_told_to_set_a_key(provider, said, advice):
    endpoint = failures.Endpoint("claude", f"{provider}/claude", provider, None, None)
    with pytest.raises(UnavailableError, match=advice):
        failures.Failure(RuntimeError(said), endpoint).passing_problem()


def test_ollama_is_given_a_context_that_holds_the_request(monkeypatch):
    long = [Message(role="user", text="assign y = a + b;\n" * 4000)]
    with loopback([ollama("ok"), ollama("ok", read=28_000)]) as server:
        monkeypatch.setenv("OLLAMA_API_BASE", url := server.url.removesuffix("/v1"))
        assert [ask(url, "ollama_chat/coder", messages).text for messages in (MESSAGES, long)] == ["ok"] * 2
    assert [request["options"]["num_ctx"] for request in server.requests] == [32768, 65536]


@pytest.mark.parametrize(
    ("read", "fingerprint", "cut"),
    [
        (2050, "fp_ollama", True),
        (4096, "fp_ollama", True),
        (300, "fp_ollama", True),
        (4500, "fp_ollama", False),
        (2050, "a proxy", True),
        (4096, "a proxy", False),
    ],
)
def test_a_reply_to_part_of_a_request_is_not_used(read, fingerprint, cut):
    messages, lost = [Message(role="user", text="The counter wraps at fifteen.        " * 700)], []
    with (
        loopback([completion("ok", read=read, system_fingerprint=fingerprint)]) as server,
        pytest.raises(ContextOverflowError, match="ollama_chat/NAME") if cut else nullcontext(),
    ):
        ask(server.url, messages=messages, on_lost=lost.append)
    assert len(lost) == cut


def test_bad_names_and_addresses_are_bad_input():
    with pytest.raises(InputError, match="PROVIDER/NAME"), open_model("no-such-model"):
        pass
    with pytest.raises(InputError, match="takes a URL"), open_model("coder", api_base="not a url"):
        pass
