"""`--model local`, with the real llama.cpp and a small real model."""

import json
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import huggingface_hub
import pytest

from paircoder_rtl.cli.main import run
from paircoder_rtl.errors import InputError, UnavailableError
from paircoder_rtl.models.opening import open_model
from paircoder_rtl.models.seat import ContextOverflowError, Message, Request
from paircoder_rtl.models.weights import find_weights
from tests.models.small_model import write_small_model


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    return write_small_model(tmp_path_factory.mktemp("my models") / "small.gguf")


@pytest.fixture(autouse=True)
def frugal_server(monkeypatch):
    for name, value in {"CTX_SIZE": "4096", "N_PREDICT": "64", "THREADS": "1"}.items():
        monkeypatch.setenv(f"LLAMA_ARG_{name}", value)


def servers(weights):
    """The processes that were started on this file."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [path] * (f"--model\0{weights}\0".encode() in path.read_bytes())
        except OSError:
            continue
    return found


def assert_stops(weights):
    deadline = time.monotonic() + 60
    while servers(weights):
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.slow
def test_a_real_model_answers_and_its_server_is_stopped(weights):
    def ask(model, text):
        return model.complete(Request("seat", [Message(role="user", text=text)]))

    with open_model(f"local:{weights}") as model:
        reply = ask(model, "What is the capital of France?")
        assert reply.text and reply.output_tokens and not reply.estimated and reply.cost is None
        with pytest.raises(ContextOverflowError):
            ask(model, "one two three " * 3000)
        assert servers(weights)
    assert_stops(weights)


@pytest.mark.slow
def test_the_server_does_not_outlive_a_killed_run(weights):
    script = (
        "import sys, time; from paircoder_rtl.models.opening import open_model\n"
        "with open_model('local:' + sys.argv[1]): print('up', flush=True); time.sleep(600)"
    )
    with subprocess.Popen([sys.executable, "-c", script, weights], stdout=subprocess.PIPE) as process:
        started = process.stdout.readline() == b"up\n" and servers(weights)
        process.kill()
    assert started
    assert_stops(weights)


@pytest.mark.slow
def test_a_model_too_weak_for_verilog_ends_in_an_honest_verdict(weights, tmp_path, capsys):
    spec = tmp_path / "spec.md"
    spec.write_text("Module crc: the CRC-32 of the bytes on `data`, one each clock while `valid` is high.")
    flags = ["--model", f"local:{weights}", "--rounds", "1", "--out", str(tmp_path / "run"), "--json"]
    code = run(["generate", str(spec), *flags])
    result = json.loads(capsys.readouterr().out)
    assert (code, result["status"]) in [(1, "fail"), (3, "inconclusive")]
    assert result["tokens"] > 0
    assert_stops(weights)


@pytest.mark.slow
def test_a_damaged_model_is_reported(tmp_path):
    (tmp_path / "cut.gguf").write_bytes(b"GGUF\x03\0\0\0")
    with pytest.raises(UnavailableError, match="could not load"), open_model(f"local:{tmp_path}/cut.gguf"):
        pass


@pytest.mark.parametrize(("name", "words"), [("absent.gguf", "cannot read"), ("text.gguf", "not a GGUF")])
def test_a_wrong_path_is_bad_input(tmp_path, name, words):
    (tmp_path / "text.gguf").write_text("hello")
    with pytest.raises(InputError, match=words), open_model(f"local:{tmp_path / name}"):
        pass


@pytest.fixture
def scripted_hub(monkeypatch, tmp_path):
    """Stands in for Hugging Face, and lists what was downloaded."""
    names = ["README.md", "m-Q8_0-00001-of-00002.gguf", "m-Q8_0-00002-of-00002.gguf", "m-Q4_K_M.gguf"]
    downloads = []

    def download(repository, name):
        downloads.append(name)
        path = tmp_path / "models--owner--m/snapshots/1" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"GGUF")
        return str(path)

    listing = SimpleNamespace(siblings=[SimpleNamespace(rfilename=name) for name in names])
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "model_info", lambda repository: listing)
    monkeypatch.setattr(
        huggingface_hub, "get_hf_file_metadata", lambda url: SimpleNamespace(size=2_100_000_000)
    )
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    return downloads


def test_nothing_is_downloaded_without_consent(scripted_hub):
    questions = []
    with pytest.raises(UnavailableError, match="PAIRCODER_DOWNLOAD_MODEL=1"):
        find_weights("owner/m", print, questions.append)
    assert "m-Q4_K_M" in questions[0] and "2.1 GB" in questions[0]
    assert scripted_hub == []


def test_every_part_is_downloaded_and_only_once(scripted_hub):
    first = find_weights("owner/m:q8_0", print, lambda question: "4.2 GB" in question)
    assert find_weights("owner/m:Q8_0", print, lambda question: False) == first
    assert scripted_hub == [first.name, "m-Q8_0-00002-of-00002.gguf"]


def test_an_unknown_file_lists_the_known_ones(scripted_hub):
    with pytest.raises(InputError, match="m-Q4_K_M, m-Q8_0"):
        find_weights("owner/m:q2", print, lambda question: True)
