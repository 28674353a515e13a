"""The generated top, simulated before synthesis."""

import re

import pytest

from paircoder_rtl.fpga import board_top, flow, pinmap, pll, primitives
from paircoder_rtl.fpga.boards import load_board
from paircoder_rtl.sim.simulator import own_bench
from tests.fpga.support import job_for

LIT_WHEN_RUNNING = """module d(input clk, rst, output reg led = 0);
  always @(posedge clk) if (rst) led <= 0; else led <= 1;
endmodule
"""


def wrapped(folder, verilog, board, wanted):
    job = job_for(folder, verilog)
    design = flow.export(job.reader, job.folder("export"))
    pins = pinmap.map_ports(load_board(board), job.ports, design, {}, None)
    return board_top.wrap("d", design, pins, wanted, add_pll=True)


@pytest.mark.parametrize(
    ("board", "wanted"), [("orangecrab", {}), ("icestick", {"": 96}), ("upduino1", {"": 48}), ("fomu", {})]
)
def test_reset_lasts_100_microseconds_at_any_clock_and_then_the_led_lights(tmp_path, board, wanted):
    top = wrapped(tmp_path, LIT_WHEN_RUNNING, board, wanted)
    found = load_board(board)
    clock = "" if found.clock.is_internal else f".pin_{found.clock.pin}(clk), "
    bench = f"""`timescale 1ns / 1ps
    module bench;
      reg clk = 0; wire pin;
      always #{500 / found.clock.mhz} clk = !clk;
      paircoder_top top ({clock}.pin_{found.leds[0].pin}(pin));
      wire lit = pin === 1'b{int(not found.leds[0].active_low)};
      initial begin #1 wait (lit) $display("lit %0d", $time); $finish; end
      initial #200_000 $finish;
    endmodule
    """
    text = bench + top.verilog + LIT_WHEN_RUNNING + primitives.library(found.family, top.verilog)
    said = own_bench(tmp_path, "bench", text, 60).run(60).output
    assert 110_000 <= int(re.search(r"lit (\d+)", said)[1]) < 115_000


@pytest.mark.parametrize(
    ("source", "cycles"),
    [
        ("SB_HFOSC #(.CLKHF_DIV(\"0b01\")) o (.CLKHFPU(1'b1), .CLKHFEN(1'b1), .CLKHF(clk));", 24 * 110),
        ("SB_LFOSC o (.CLKLFPU(1'b1), .CLKLFEN(1'b1), .CLKLF(clk));", 128),
    ],
)
def test_reset_is_timed_on_a_clock_that_the_design_makes(tmp_path, source, cycles):
    verilog = LIT_WHEN_RUNNING.replace("clk, ", "").replace("  always", f"  wire clk; {source}\n  always")
    assert f"== {cycles - 1})" in wrapped(tmp_path, verilog, "icebreaker", {}).verilog


@pytest.mark.parametrize(
    ("board", "mhz"), [("icestick", 50), ("icebreaker", 36), ("ulx3s-12f", 133), ("tangnano20k", 50)]
)
def test_a_plls_settings_are_read_back_as_its_frequency(tmp_path, board, mhz):
    found = load_board(board)
    source = pll.pll(found, "clk", mhz)
    job = job_for(tmp_path, f"module d(input clk, output clock, locked);\n{source.verilog}\nendmodule")
    design = flow.export(job.reader, job.folder("export"))
    assert pll.made_clocks(design, found, {})[design.by_label["clock"]] == pytest.approx(source.mhz)


@pytest.mark.parametrize("board", ["nandland-go", "icesugar-nano"])
def test_some_packages_have_no_pll(board):
    assert pll.pll(load_board(board), "clk", 48) is None
