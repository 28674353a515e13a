"""The chip gets the whole test and the design's own circuit, and the virtual board models that chip."""

import json
import re
from dataclasses import astuple
from types import SimpleNamespace

import pytest

from paircoder_rtl.fpga import flow
from paircoder_rtl.fpga.boards import load_board
from paircoder_rtl.fpga.delays import Delays
from paircoder_rtl.fpga.families import ice40
from paircoder_rtl.fpga.families.icebox_verilog import quickened
from paircoder_rtl.fpga.harness.recording import Read
from paircoder_rtl.oracle import board_vectors
from paircoder_rtl.sim import simulator
from paircoder_rtl.sim.configured import configured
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


READ_BACK = """module chip (input clk, input d, output q);
wire n1, n2, n3, n6;
reg n4 = 0, n5 = 0, n7 = 0;
assign n1 = /* LUT    1  1  0 */ (n4 ? !d : d);
assign n2 = /* LUT    1  1  1 */ n4;
/* FF  1  1  1 */ assign n3 = n2;
assign n6 = /* LUT    1  1  2 */ (n5 ? n3 : n7);
/* FF  1  1  0 */ always @(posedge clk) if (1'b1) n4 <= 1'b0 ? 1'b0 : n1;
/* FF  1  1  2 */ always @(negedge clk) if (d) n5 <= n7 ? 1'b0 : n3;
/* FF  1  1  3 */ always @(posedge n3) if (1'b1) n7 <= 1'b0 ? 1'b0 : !n7;
assign q = n6;
endmodule
"""


def test_a_read_back_bitstream_behaves_the_same_once_quickened(tmp_path):
    quick = quickened(READ_BACK).replace("module chip", "module quick")
    assert "/* FF" not in quick
    bench = """module bench;
      reg clk = 0, d = 0; wire one, other; integer same = 0, ones = 0;
      chip a (clk, d, one); quick b (clk, d, other);
      initial begin
        #2 repeat (400) begin d = $random; #1 clk = !clk; #1 same += one === other; ones += one; end
        $display("%0d %0d", same, ones);
      end
    endmodule"""
    said = simulator.own_bench(tmp_path, "bench", configured(bench, READ_BACK + quick), 60).run(60).output
    same, ones = map(int, said.split())
    assert same == 400 and 50 < ones < 350


@pytest.mark.parametrize(("network", "lag"), [(100, 2.8), (0, 4.7)])
def test_a_gated_clocks_delay_is_read_through_a_buffer_that_has_none(network, lag):
    wires = {
        "pad/O main/CLKI": 900,
        "main/CLKO tick/CLK": 100,
        "main/CLKO gate/A": 600,
        "tick/Q gate/B": 1500,
        "gate/F gated/CLKI": 2000,
        "gated/CLKO design/CLK": network,
    }
    register = "(IOPATH CLK Q (0:0:500)) (SETUPHOLD (posedge D) (posedge CLK) (0:0:0)"
    cells = {
        "main": ("DCCA", ""),
        "gated": ("DCCA", ""),
        "tick": ("FF", register),
        "design": ("FF", register),
    }
    cells["gate"] = ("LUT", "(IOPATH A F (0:0:200)) (IOPATH B F (0:0:200))")
    sdf = "(INSTANCE )\n" + "".join(f"(INTERCONNECT {ends} (0:0:{ps}))\n" for ends, ps in wires.items())
    sdf += "".join(
        f'(CELLTYPE "{kind}")\n(INSTANCE {name})\n{arcs}\n' for name, (kind, arcs) in cells.items()
    )
    assert astuple(Delays(sdf).gating()) == pytest.approx((lag, lag, 1.5))
