"""Tests on cocotbext's models: the calls that the test's author is told of, and mutants that hang a bus."""

import re

import pytest

from paircoder_rtl.design import model
from paircoder_rtl.domains.rtl import RtlDomain, buses
from paircoder_rtl.oracle.mutation import runs
from paircoder_rtl.oracle.mutation.mutants import choose
from paircoder_rtl.oracle.mutation.original import originals
from paircoder_rtl.pair.domain import Task
from tests.mutation.support import simulated

pytestmark = pytest.mark.slow

EVERY_BUS = """module top(input clk, rst,
  input s_axil_awvalid, s_axil_wvalid, s_axil_bready, s_axil_arvalid, s_axil_rready,
  input [3:0] s_axil_awaddr, s_axil_araddr, input [31:0] s_axil_wdata, output reg [31:0] s_axil_rdata,
  output s_axil_awready, s_axil_wready, s_axil_arready, output reg s_axil_bvalid, s_axil_rvalid,
  input wb_cyc, wb_stb, wb_we, input [3:0] wb_adr, input [31:0] wb_dat_i, output reg [31:0] wb_dat_o,
  output reg wb_ack, input rx, output tx, input sda_i, scl_i, sda_m, scl_m, output sda_o, scl_o);
  assign {s_axil_awready, s_axil_wready} = {2{s_axil_awvalid && s_axil_wvalid && !s_axil_bvalid}};
  assign {s_axil_arready, tx, sda_o, scl_o} = {!s_axil_rvalid, rx, sda_i & sda_m, scl_i & scl_m};
  always @(posedge clk) begin
    s_axil_bvalid <= !rst && (s_axil_wready || s_axil_bvalid && !s_axil_bready);
    s_axil_rvalid <= !rst && (s_axil_rvalid ? !s_axil_rready : s_axil_arvalid);
    if (s_axil_wready) s_axil_rdata <= s_axil_wdata;
    wb_ack <= !rst && wb_cyc && wb_stb && !wb_ack;
    if (wb_stb && wb_we) wb_dat_o <= wb_dat_i;
  end
endmodule
"""
HEAD = """import itertools
import cocotb
from paircoder_rtl.testkit import Bench
"""
USES_EACH = """
@cocotb.test(timeout_time=900, timeout_unit="us")
async def each_model(dut):
    tb, address, value = Bench(dut, "clk", period_ns=100), 4, 0xC0FFEE
    axi = {AxiLiteMaster}
    axi.write_if.b_channel.set_pause_generator(itertools.cycle([1, 0]))
    B = 1e6
    source, sink = {UartSource}, UartSink(dut.tx, baud=B)
    i2c = {I2cMaster}
    memory = I2cMemory(sda=dut.sda_o, sda_o=dut.sda_m, scl=dut.scl_o, scl_o=dut.scl_m, addr=0x50, size=256)
    await tb.reset("rst", 1)
    await axi.write_dword(address, value)
    assert await axi.read_dword(address) == value

    wishbone = {WishboneMaster}
    results = await wishbone.send_cycle([WBOp(address, value), WBOp(address)])
    assert int(results[1].datrd) == value

    await source.write(b"u")
    assert await sink.read() == b"u"

    await i2c.write(0x50, b"\\3i")
    await i2c.send_stop()
    assert memory.read_mem(3, 1) == b"i"
"""
STAGE = """module top(input clk, rst, s_axis_tvalid, m_axis_tready, input [7:0] s_axis_tdata,
  output s_axis_tready, output reg m_axis_tvalid, output reg [7:0] m_axis_tdata);
  assign s_axis_tready = !m_axis_tvalid || m_axis_tready;
  always @(posedge clk) begin
    m_axis_tvalid <= !rst && (s_axis_tready ? s_axis_tvalid : 1'b1);
    if (s_axis_tready) m_axis_tdata <= s_axis_tdata;
  end
endmodule
"""
STREAMS = """
@cocotb.test({limit})
async def passes_words_on(dut):
    tb = Bench(dut, "clk", period_ns=1000)
    source = {AxiStreamSource}
    sink = AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis"), dut.clk, dut.rst)
    sink.set_pause_generator(itertools.cycle([1, 0]))
    await tb.reset("rst", 1)
    await source.send(b"\\x00\\xff\\x5a")
    for word in b"\\x00\\xff\\x5a":
        assert (await {receive}).tdata[0] == word
"""


def as_told(folder, spec, body, **more):
    """A test whose imports and constructors are those of the prompt."""
    told = RtlDomain().brief(Task(spec=spec, out=folder)).testing
    imports = re.findall(r"`(from cocotbext[^`]*)`", told)
    made = {name: call for call, name in re.findall(r"`\w+ = ((\w+)\([^`]*)`", told)}
    (folder / "test_top.py").write_text(HEAD + "\n".join(imports) + "\n" + body.format(**made, **more))
    return model.Testbench(folder / "test_top.py")


def test_each_model_works_as_the_prompt_says(tmp_path):
    simulated(tmp_path, EVERY_BUS, as_told(tmp_path, "AXI4-Lite, Wishbone, a UART and I²C.", USES_EACH))


def test_only_models_of_the_specs_buses_that_import_are_offered(monkeypatch):
    assert buses.bus_guide("A taxi meter with an axis, and a spike filter.", None) == ""
    assert "AxiLite" not in buses.bus_guide("An AXI-Stream FIFO.", None)
    monkeypatch.setitem(buses._BUSES, "uart", ("not_installed", "uart"))
    assert buses.bus_guide("A UART.", None) == ""


def test_a_mutant_that_hangs_the_bus_is_caught_by_the_tests_own_timeout(tmp_path):
    def outcomes(name, judge, limit="", receive="sink.recv()"):
        (folder := tmp_path / name).mkdir()
        job = simulated(folder, STAGE, as_told(folder, "AXI-Stream", STREAMS, limit=limit, receive=receive))
        [original], _ = originals(job)
        return list(judge(job, original, original.runs[0], choose([original.sites], 16, 1)).values())

    unbounded = outcomes("unbounded", runs.judge)
    caught = ["killed" if outcome == "timed_out" else outcome for outcome in unbounded]
    assert "timed_out" in unbounded
    assert outcomes("whole", runs.judge, limit='timeout_time=10, timeout_unit="sec"') == caught
    waits = 'cocotb.triggers.with_timeout(sink.recv(), 10, "sec")'
    assert outcomes("wait", runs.on_icarus, receive=waits) == caught
