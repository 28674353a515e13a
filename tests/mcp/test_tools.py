import asyncio
import os
import sys
import threading
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from paircoder_rtl.mcp_server.progress import with_progress
from paircoder_rtl.optimizing import measuring
from paircoder_rtl.sim.vcd import write_vcd
from paircoder_rtl.toolchain import sandbox


def stage(result, name):
    assert not result.is_error, result.content
    return next(stage for stage in result.structured_content["stages"] if stage["name"] == name)


@pytest.mark.slow
def test_an_agent_finds_a_fault_and_looks_at_its_waveform_over_stdio(project, tmp_path):
    progress = []

    async def note(count, total, message):
        progress.append((count, message))

    async def session():
        command = str(Path(sys.executable).with_name("paircoder-rtl"))
        server = StdioServerParameters(
            command=command, args=["mcp", str(project)], cwd=tmp_path, env=dict(os.environ)
        )
        async with Client(server) as client:
            tools = (await client.list_tools()).tools
            arguments = {"files": ["wrong.v"], "tests": ["test_adder.py"]}
            failed = await client.call_tool("verify_design", arguments, progress_callback=note)
            kept = stage(failed, "simulate")["attachments"]
            path = next(attachment["path"] for attachment in kept if attachment["kind"] == "waveform")
            return tools, failed, await client.call_tool("query_waveform", {"path": path, "signals": ["sum"]})

    tools, failed, window = asyncio.run(session())
    assert {tool.name for tool in tools} == {
        *("verify_design", "score_test", "check_equivalence", "time_design", "query_waveform", "list_boards"),
        "judge_rewrite",
    }
    assert not any("on_board" in tool.input_schema["properties"] for tool in tools)
    proving = {tool.name for tool in tools if "formal" in tool.input_schema["properties"]}
    assert "verify_design" in proving and "judge_rewrite" not in proving
    assert failed.structured_content["status"] == "fail"
    assert "wrong.v:2" in failed.structured_content["evidence"]
    assert window.structured_content["rows"][-1]["values"] == {"adder.sum": "4'h7"}
    assert "simulate: fail" in [message for _, message in progress]
    assert [count for count, _ in progress] == list(range(1, len(progress) + 1))


@pytest.mark.slow
def test_scoring_a_test(call):
    metrics = stage(call("score_test", files=["adder.v"], tests=["test_adder.py"], mutants=6), "mutate")[
        "metrics"
    ]
    assert metrics["killed"] > 0
    assert metrics["killed"] + metrics["survived"] + metrics["equivalent"] == 6


@pytest.mark.slow
def test_equivalence_is_proved_or_refuted(call, project):
    (project / "swapped.v").write_text((project / "adder.v").read_text().replace("a + b", "b + a"))
    for other, proof in (("swapped.v", "complete"), ("wrong.v", "refuted")):
        result = call("check_equivalence", files=[other], against=["adder.v"])
        assert stage(result, "equivalence")["metrics"]["proof"] == proof


@pytest.mark.slow
def test_a_callers_rewrite_meets_the_guard_and_the_measurement(call, project, monkeypatch):
    monkeypatch.setattr(measuring, "_SEARCH_SEEDS", 1)
    monkeypatch.setattr(measuring, "_FRESH_SEEDS", 1)
    (project / "long.v").write_text(
        (project / "adder.v").read_text().replace("a + b", "(a | b) + (a & b) * 3 - ((a & b) << 1)")
    )

    def judged(new):
        arguments = {"files": ["long.v"], "rewrites": {"long.v": new}, "board": "icestick", "goal": "area"}
        return call("judge_rewrite", **arguments)

    good, wrong = (judged(new).structured_content for new in ("adder.v", "wrong.v"))
    assert (good["status"], good["guard"], good["better"]) == ("pass", "proof", True)
    assert good["after"]["area"] < good["before"]["area"]
    assert (wrong["status"], wrong["guard"], wrong["better"]) == ("fail", None, False)
    assert judged("../outside.v").is_error


@pytest.mark.slow
def test_timing_for_a_board_takes_no_serial_port(call):
    assert "icestick" in call("list_boards").structured_content["result"]
    result = call("time_design", files=["adder.v"], board="icestick", clock_mhz=20, on_board="virtual")
    assert stage(result, "route")["metrics"]["fmax_mhz"] > 20
    assert all(s["status"] == "skipped" for s in result.structured_content["stages"] if s["name"] == "board")


def test_bad_input_is_an_error_that_names_the_cause(call):
    result = call("verify_design", files=["absent.v"])
    assert result.is_error
    assert "absent.v does not exist" in result.content[0].text


@pytest.fixture
def wave(project):
    steps = [(0, {"clk": 0}), (10, {"clk": 1, "q": 10, "u.q": 1}), (20, {"clk": 0}), (30, {"clk": 1, "q": 3})]
    write_vcd(project / "w.vcd", "top", {"clk": 1, "q": 4, "u.q": 1}, steps)
    return "w.vcd"


def test_a_waveform_is_listed_and_read_in_pages(call, wave):
    assert call("query_waveform", path=wave).structured_content["widths"] == {
        "top.clk": 1,
        "top.q": 4,
        "top.u.q": 1,
    }
    page = call("query_waveform", path=wave, signals=["q", "cl*"], start="0.005us", rows=2).structured_content
    assert page["rows"] == [
        {"time": "5 ns", "values": {"top.q": "4'bxxxx", "top.clk": "0"}},
        {"time": "10 ns", "values": {"top.q": "4'ha", "top.clk": "1"}},
    ]
    assert page["continue_at"] == "20 ns"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"signals": ["nope"]}, "no signal 'nope'"),
        ({"signals": ["q"], "start": "12"}, "and its unit"),
        ({"signals": ["q"], "start": "1 s"}, "ends at 30 ns"),
        ({"path": "adder.v"}, "not a VCD"),
    ],
)
def test_a_bad_query_says_what_to_change(call, wave, arguments, message):
    result = call("query_waveform", **{"path": wave, **arguments})
    assert result.is_error
    assert message in result.content[0].text


def test_cancelling_a_call_stops_its_program(tmp_path):
    stopped = threading.Event()

    def work(on_stage):
        on_stage("simulate", None)
        try:
            sandbox.run(["/bin/sleep", "600"], tmp_path)
        except sandbox.Cancelled:
            stopped.set()

    async def cancel_once_started():
        async def report(count, total, message):
            if message == "simulate: started":
                call.cancel()

        call = asyncio.create_task(with_progress(work, report))
        await asyncio.wait([call])

    asyncio.run(cancel_once_started())
    assert stopped.is_set()
