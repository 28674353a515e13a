import asyncio

import pytest
from mcp import Client

from paircoder_rtl.mcp_server.server import build_server

ADDER = """module adder(input clk, input [3:0] a, b, output reg [3:0] sum);
  always @(posedge clk) sum <= a + b;
endmodule
"""
TEST = """import cocotb
from cocotb.clock import Clock
from cocotb.triggers import FallingEdge


@cocotb.test()
async def adds(dut):
    Clock(dut.clk, 10, "ns").start()
    for a, b in [(1, 2), (7, 7), (15, 1), (9, 5)]:
        await FallingEdge(dut.clk)
        dut.a.value, dut.b.value = a, b
        await FallingEdge(dut.clk)
        assert dut.sum.value == (a + b) % 16
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path / "my project"
    folder.mkdir()
    (folder / "adder.v").write_text(ADDER)
    (folder / "wrong.v").write_text(ADDER.replace("a + b", "a | b"))
    (folder / "test_adder.py").write_text(TEST)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def call(project):
    """One call through the SDK's client, to a server in this process."""

    async def ask(tool, arguments):
        async with Client(build_server()) as client:
            return await client.call_tool(tool, arguments)

    return lambda tool, **arguments: asyncio.run(ask(tool, arguments))
