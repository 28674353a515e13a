import pytest

import paircoder_rtl.api.verify as api
from paircoder_rtl.fpga import flow, pll, primitives
from paircoder_rtl.fpga.boards import load_board
from paircoder_rtl.fpga.families import FAMILIES
from paircoder_rtl.toolchain import programs, sandbox


def simulate(folder, family, bench, *files):
    texts = bench + "".join((folder / name).read_text() for name in files)
    (folder / "bench.v").write_text(primitives.library(family, texts) + bench)
    icarus = programs.require("iverilog")
    compiled = sandbox.run([icarus, "-g2012", "-s", "bench", "-o", "bench.vvp", "bench.v", *files], folder)
    assert compiled.ok, compiled.output
    return sandbox.run([icarus.sibling("vvp"), "-n", "bench.vvp"], folder).output


@pytest.mark.parametrize(
    ("name", "mhz"), [("icebreaker", 100), ("tinyfpga-bx", 48), ("ulx3s-85f", 48), ("upduino3", 6)]
)
def test_clock_models_run_at_the_frequency_of_their_settings(tmp_path, name, mhz):
    board = load_board(name)
    source = pll.oscillator(board, mhz) if name == "upduino3" else pll.pll(board, "pin", mhz)
    bench = f"""
    module bench;
      reg pin = 0;
      always #{500 / board.clock.mhz:.3f} pin = !pin;
      wire clock, locked;
      {source.verilog}
      real began;
      initial begin
        wait (locked) @(posedge clock) began = $realtime;
        repeat (500) @(posedge clock);
        $display("%f", 500e3 / ($realtime - began));
        $finish;
      end
      initial #1e6 $finish;
    endmodule"""
    measured = float(simulate(tmp_path, board.family, bench).split()[0])
    assert measured == pytest.approx(source.mhz, rel=0.001) == pytest.approx(mhz, rel=0.01)


@pytest.mark.slow
def test_ecp5_memory_and_multiplier_models_agree_with_the_source_they_were_mapped_from(tmp_path):
    verilog = """
    module ram #(parameter W = 1, A = 1, MODE = 0) (input clk, input [63:0] r, output reg [W-1:0] q = 0);
      (* ram_style = "block" *) reg [W-1:0] words[0:2**A-1];
      wire [A-1:0] at = {r[44:43], {A-5{r[42]}}, r[47:45]}, from = {r[49:48], {A-5{r[50]}}, r[53:51]};
      integer n;
      initial for (n = 0; n < 2**A; n = n + (n == 7 ? 2**(A-1) - 7 : 2**A * (n > 7) + 1))
        words[n] = 32'h9e3779b9 * (n + 1);
      always @(posedge clk) begin
        if (r[63] && r[62]) words[at] <= r[W-1:0];
        if (r[61]) q <= MODE == 0 ? words[from] : MODE == 1 || !(r[63] && r[62]) ? words[at] : r[W-1:0];
      end
    endmodule
    module NAME(input clk, input [63:0] r, output [35:0] a, output [17:0] b, output [8:0] c, output [3:0] d,
                output [1:0] e, output [31:0] p, s);
      ram #(36, 9) wide(clk, r, a);
      ram #(18, 10, 1) old(clk, r, b);
      ram #(9, 11, 2) fresh(clk, r, c);
      ram #(4, 12) nibble(clk, r, d);
      ram #(2, 13, 1) pair(clk, r, e);
      assign p = r[15:0] * r[31:16], s = $signed(r[15:0]) * $signed(r[47:32]);
    endmodule"""
    (tmp_path / "design.v").write_text(verilog.replace("NAME", "mapped"))
    (tmp_path / "written.v").write_text(verilog.replace("NAME", "written"))
    flow.synthesize(tmp_path, load_board("ulx3s-12f"), ["design.v"], "mapped", timeout=600)
    netlist = (tmp_path / flow.NETLIST).read_text()
    assert (netlist.count("DP16KD #"), netlist.count("MULT18X18D")) == (5, 2)
    connect = (
        "(.clk(clk), .r(r), .a({0}[35:0]), .b({0}[53:36]), .c({0}[62:54]), .d({0}[66:63]), .e({0}[68:67]), "
    )
    connect += ".p({0}[100:69]), .s({0}[132:101]));"
    bench = f"""
    module bench;
      reg clk = 0;
      reg [63:0] r = 0;
      wire [132:0] x, y;
      written one {connect.format("x")}
      mapped other {connect.format("y")}
      integer known = 0, wrong = 0, k;
      initial begin
        repeat (1000) begin
          r = {{$random, $random}};
          #5 clk = 1;
          #5 clk = 0;
          known = known + (^x !== 1'bx);
          for (k = 0; k < 133; k = k + 1) wrong = wrong + (x[k] !== 1'bx && x[k] !== y[k]);
        end
        $display("%0d %0d", known, wrong);
      end
    endmodule"""
    known, wrong = map(
        int, simulate(tmp_path, FAMILIES["ecp5"], bench, "written.v", flow.NETLIST).split()[:2]
    )
    assert (known > 500, wrong) == (True, 0)


def test_only_primitives_are_covered():
    found = primitives.for_modules(["SB_IO", "SB_I2C", "SB_WARMBOOT", "my_ip"])
    assert (found.family.name, found.modules, found.unmodelled) == (
        "ice40",
        {"SB_IO", "SB_I2C", "SB_WARMBOOT"},
        {"SB_I2C"},
    )
    assert primitives.for_modules(["MY_IP"]) is None


@pytest.mark.slow
@pytest.mark.parametrize("name", ["icebreaker", "ulx3s-12f"])
def test_design_with_a_pll_passes_lint_and_simulation(tmp_path, name):
    board = load_board(name)
    (tmp_path / "top.v").write_text(f"""
    module top(input clk, output locked, output reg [7:0] n);
      wire clock;
      {pll.pll(board, "clk", 4 * board.clock.mhz).verilog}
      // Only a clock that runs before LOCK can reset this.
      always @(posedge clock) n <= locked ? n + 8'd1 : 8'd0;
    endmodule""")
    (tmp_path / "test_top.py").write_text("""
import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, Timer

@cocotb.test()
async def four_times_as_fast(dut):
    Clock(dut.clk, 80, "ns").start()
    await ClockCycles(dut.clk, 20)
    await Timer(3, "ns")
    assert dut.locked.value == 1
    before = int(dut.n.value)
    await Timer(800, "ns")
    assert (int(dut.n.value) - before) % 256 == 40
""")
    verdict = api.verify(tmp_path / "top.v", tests=tmp_path / "test_top.py")
    assert verdict.status == "pass", verdict.evidence
