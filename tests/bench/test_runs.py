"""Whole benchmark runs: the real loop and tools, with scripted seats."""

import json
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from paircoder_rtl.api.bench import bench
from paircoder_rtl.benchmarking.grading import require_hidden
from paircoder_rtl.errors import InputError
from paircoder_rtl.toolchain import programs
from tests.bench.cluster import cluster
from tests.bench.pair_script import scripted_reply, text_of
from tests.bench.suites import SECRET, write_rtllm
from tests.models.loopback import completion, failure, loopback

pytestmark = pytest.mark.slow


def scripted(body):
    return completion(scripted_reply(text_of(body)))


def stored(out):
    """Each line of the results, without what depends on the clock."""
    lines = [json.loads(line) for line in (out / "results.jsonl").read_text().splitlines()]
    return sorted(({**line, "seconds": 0} for line in lines), key=str)


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_methods_start_from_one_draft_and_can_be_added_later(tmp_path):
    data, out = write_rtllm(tmp_path / "data", {"late": 1}), tmp_path / "out"
    with loopback(scripted) as server:
        options = {"model": "scripted", "timeout": 300, "api_base": server.url, "out": out}
        bench("rtllm", data, **options)
        asked = len(server.requests)
        assert bench("rtllm", data, **options).passed == 1
        assert len(server.requests) == asked
        result = bench("rtllm", data, methods=["paper", "self-refine"], switches=["never"], **options)
        with pytest.raises(InputError, match="rounds 4, not 2"):
            bench("rtllm", data, rounds=2, **options)
    assert server.requests.count(server.requests[0]) == 1
    assert {method.name: method.fixed for method in result.methods} == {
        "one-call": [],
        "paper@never": ["late"],
        "self-refine": ["late"],
        "ours": ["late"],
    }
    assert result.methods[0].tokens == 120 and result.methods[-1].tokens == 120 * asked
    assert "ours fixed: late" in (out / "table.md").read_text()

    replayed = bench("rtllm", data, model=f"replay:{out}", out=tmp_path / "again")
    assert (replayed.passed, replayed.methods[-1].tokens) == (1, 120 * asked)


def test_neither_a_seat_nor_its_code_can_see_the_answers(tmp_path):
    data = write_rtllm(tmp_path / "data", {"good": 1})
    answers = [str(path) for path in data.rglob("*.v")]
    prelude = f"import os\nif any(map(os.access, {answers!r}, [os.R_OK] * 2)): raise RuntimeError('readable')"
    with loopback(lambda body: completion(scripted_reply(text_of(body), prelude))) as server:
        result = bench(
            "rtllm", data, model="scripted", api_base=server.url, timeout=300, out=tmp_path / "out"
        )
    assert result.problems[0].outcomes[-1].claimed == "pass"
    assert not any(SECRET in text_of(request) for request in server.requests)
    assert not any(SECRET.encode() in p.read_bytes() for p in (tmp_path / "out").rglob("*") if p.is_file())
    with pytest.raises(RuntimeError, match="readable"):
        exec(prelude)


def test_a_suite_in_plain_view_of_the_sandbox_is_refused():
    with pytest.raises(InputError, match="not be blind"):
        require_hidden(pytest.__file__)


def test_calls_overlap_up_to_the_limit_and_an_outage_stops_only_its_problem(tmp_path):
    data = write_rtllm(tmp_path / "data", {"a": 1, "b": 2, "c": 3, "refused": 4})
    pairs, running, peaks = threading.Barrier(2), [], []

    def answer(body):
        running.append(body)
        peaks.append(len(running))
        pairs.wait(120)
        running.remove(body)
        return failure(400, "no") if "refused" in text_of(body) else scripted(body)

    options = {
        "model": "scripted",
        "timeout": 300,
        "methods": ["one-call"],
        "concurrency": 2,
        "out": tmp_path / "out",
    }
    with loopback(answer) as server:
        result = bench("rtllm", data, api_base=server.url, **options)
    assert (max(peaks), result.status, result.passed) == (2, "inconclusive", 3)
    assert [entry.problem for entry in result.unfinished] == ["refused"]
    with loopback(scripted) as server:
        result = bench("rtllm", data, api_base=server.url, **options)
    assert (result.status, result.passed, len(server.requests)) == ("pass", 4, 1)


def test_manual_requests_are_all_open_at_once_and_a_killed_run_resumes(tmp_path):
    data, seats, out = (
        write_rtllm(tmp_path / "data", {"a": 1, "b": 2, "c": 3}),
        tmp_path / "seats",
        tmp_path / "out",
    )
    flags = ["--model", f"manual:{seats}", "--method", "one-call", "--jobs", "1", "--out", out, "--json"]
    command = [
        sys.executable,
        "-c",
        "from paircoder_rtl.cli.main import main; main()",
        "bench",
        "rtllm",
        data,
        *flags,
    ]

    def answer(problem):
        request = seats / problem / "one-call/seat-a/001.request.md"
        request.with_name("001.reply.md").write_text(scripted_reply(request.read_text()))

    with subprocess.Popen(command) as first:
        try:
            wait_for(lambda: len(list(seats.rglob("*.request.md"))) == 3)
            answer("c")
            wait_for(lambda: "one-call" in (out / "results.jsonl").read_text())
        finally:
            first.kill()
    answer("a")
    answer("b")
    result = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE, timeout=300).stdout)
    assert (result["passed"], len(stored(out)), len(list(seats.rglob("*.request.md")))) == (3, 6, 3)
    assert result["methods"][0]["estimated"]


def test_a_cluster_that_loses_a_worker_gives_the_same_results(tmp_path):
    """The workers see an empty folder where the suite and the results are."""
    private = tmp_path / "private"
    data = write_rtllm(private / "data", {"late": 1, "good": 2})
    hidden = [
        str(programs.require("bwrap").path),
        "--die-with-parent",
        "--dev-bind",
        "/",
        "/",
        "--tmpfs",
        str(private),
    ]
    if subprocess.run([*hidden, "true"], check=False).returncode:
        hidden = []  # Without user namespaces the disk stays shared, and the rest is still tested.

    with loopback(scripted) as server, cluster(hidden) as dask, ThreadPoolExecutor() as pool:
        options = {"model": "scripted", "timeout": 300, "api_base": server.url}
        running = pool.submit(bench, "rtllm", data, scheduler=dask.address, out=private / "there", **options)
        wait_for(lambda: running.done() or (len(server.requests) > 2 and dask.all_busy()))
        dask.workers[0].kill()
        assert not running.done()
        there = running.result()
        bench("rtllm", data, out=private / "here", **options)
    assert (there.status, there.passed) == ("pass", 2)
    assert stored(private / "there") == stored(private / "here")
    assert len(stored(private / "there")) == 6
    assert list((private / "there/runs/late/ours").rglob("*.vcd"))
