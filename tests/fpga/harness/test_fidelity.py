"""The chip gets the whole test and the design's own circuit, and the virtual board models that chip."""

import json
import re
from types import SimpleNamespace

import pytest

from paircoder_rtl.fpga import flow
from paircoder_rtl.fpga.boards import load_board
from paircoder_rtl.fpga.families import ice40
from paircoder_rtl.fpga.harness.recording import Read
from paircoder_rtl.oracle import board_vectors
from paircoder_rtl.sim import simulator
from paircoder_rtl.sim.vcd import Vcd
from paircoder_rtl.testkit.trace import Case
from tests.fpga.harness.support import subject_of

WAVES = """$scope module dut $end $var wire 2 ! q $end $upscope $end $enddefinitions $end
#0
b01 !
#10
b10 !
"""


def is_cut_off(folder, text, simulated_by, reads=(), hooked=True):
    """For a test that ended at time 20."""
    (folder / "waves.vcd").write_text(text)
    if hooked:
        (folder / "reads").touch()
    run = SimpleNamespace(simulator=simulated_by, reads=folder / "reads", cases=[Case("t", "passed", end=20)])
    waveform = Vcd(folder / "waves.vcd")
    return board_vectors._is_cut_off(run, waveform, waveform.scope("dut"), reads)


@pytest.mark.parametrize(
    ("simulated_by", "text", "cut_off"),
    [
        ("verilator", WAVES, False),
        ("verilator", WAVES.partition("#10")[0], True),
        ("verilator", WAVES + "#1", True),
        ("icarus", WAVES + "#20\n", False),
        ("icarus", WAVES, True),
    ],
)
def test_only_verilators_waveform_may_end_at_its_last_change(tmp_path, simulated_by, text, cut_off):
    reads = [Read(5, "q", "01"), Read(15, "q"), Read(20, "q", "10")]
    assert is_cut_off(tmp_path, text, simulated_by, reads) == cut_off


def test_a_plain_benchs_waveform_is_cut_off_at_the_size_limit(tmp_path, monkeypatch):
    assert not is_cut_off(tmp_path, WAVES, "icarus", hooked=False)
    monkeypatch.setattr(simulator, "LARGEST_WAVEFORM", len(WAVES))
    assert is_cut_off(tmp_path, WAVES, "icarus", hooked=False)


@pytest.mark.parametrize("decoded", ["", "NR", "NW"])
@pytest.mark.parametrize(
    ("device", "lower", "upper", "expected"),
    [
        ("5k", 1, 0, "SB_RAM40_4KNR WCLK RCLKN"),
        ("5k", 0, 1, "SB_RAM40_4KNW WCLKN RCLK"),
        ("5k", 1, 1, "SB_RAM40_4KNRNW WCLKN RCLKN"),
        ("5k", 0, 0, "SB_RAM40_4K WCLK RCLK"),
        ("8k", 1, 0, "SB_RAM40_4KNR WCLK RCLKN"),
        ("1k", 1, 0, "SB_RAM40_4KNW WCLKN RCLK"),
    ],
)
def test_a_rams_clock_edges_come_from_its_bits(decoded, device, lower, upper, expected):
    layout = f".device {device}\n.ramb_tile 6 13\n{lower}01\n.ramt_tile 6 14\n{upper}01\n"
    write, read = ("N" * (decoded == edge) for edge in ("NW", "NR"))
    pins = f".WCLKE(e),\n.WCLK{write}(w),\n.RCLK{read}(r)"
    verilog = f"SB_RAM40_4K{decoded} #(\n.READ_MODE(1)\n) ram40_6_13 (\n{pins}\n);"
    corrected = ice40._with_ram_edges(verilog, layout)
    assert re.findall(r"SB_\w+|[RW]CLKN?\b", corrected) == expected.split()


@pytest.mark.slow
def test_a_register_outside_the_design_does_not_become_its_rams_read_port(tmp_path):
    design = """module dut(input clk, input [7:0] d, output [7:0] q);
      reg [7:0] words [0:255], written, read;
      always @(posedge clk) begin words[written] <= d; written <= written + 1; read <= d; end
      assign q = words[read];
    endmodule"""
    around = """module around(input gated, sampling, input [7:0] d, output reg [7:0] sampled);
      wire [7:0] q;
      paircoder_subject dut (gated, d, q);
      always @(posedge sampling) sampled <= q;
    endmodule"""
    (tmp_path / "around.v").write_text(subject_of(design, tmp_path).verilog + around)
    flow.synthesize(tmp_path, load_board("icebreaker"), ["around.v"], "around", timeout=300)
    module = json.loads((tmp_path / flow.MAPPED).read_text())["modules"]["around"]
    [ram] = [cell["connections"] for cell in module["cells"].values() if cell["type"].startswith("SB_RAM")]
    assert ram["RCLK"] == ram["WCLK"] == module["ports"]["gated"]["bits"]
