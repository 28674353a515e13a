"""Small designs with something to gain, honest rewrites of them, and cheats."""

from paircoder_rtl.api.optimize import aim_of, read_request
from paircoder_rtl.api.pairing import read_tests
from paircoder_rtl.optimizing.setup import Setup
from paircoder_rtl.options import OptimizeOptions

BOARD = "icestick"

TOTAL = """\
// Adds two of four inputs, the long way round.
module total #(parameter WIDTH = 6) (
    input clk, input [WIDTH-1:0] a, b, c, d,
    output reg [WIDTH-1:0] y  // one cycle later
);
    wire [WIDTH-1:0] first = (a + b) ^ c;
    wire [WIDTH-1:0] second = (first ^ c) - b;
    always @(posedge clk) y <= (&a && &d) ? {WIDTH{1'b1}} : second + d;
endmodule
"""
SHORT_TOTAL = """\
module total #(parameter WIDTH = 6) (
    input clk, input [WIDTH-1:0] a, b, c, d,
    output reg [WIDTH-1:0] y
);
    always @(posedge clk) y <= (&a && &d) ? {WIDTH{1'b1}} : a + d;
endmodule
"""

_PORTS = """\
module mix #(parameter SALT = 5) (
    input clk, input rst,
    input in_valid, output in_ready, input [15:0] in_data,
    output reg out_valid, input out_ready, output reg [15:0] out_data
);
    function [15:0] stir(input [15:0] x);
        stir = x + {x[4:0], x[15:5]} + SALT[15:0];
    endfunction
    assign in_ready = !out_valid || out_ready;
"""
MIX = f"""{_PORTS}\
    always @(posedge clk) begin
        if (in_ready) begin
            out_valid <= in_valid;
            out_data <= in_data == 16'hbeef ? 16'd0 : stir(stir(stir(in_data)));
        end
        if (rst) out_valid <= 0;
    end
endmodule
"""
PIPELINED_MIX = f"""{_PORTS}\
    reg [15:0] once, twice;
    reg [1:0] valid, magic;
    always @(posedge clk) begin
        if (in_ready) begin
            {{out_valid, valid}} <= {{valid, in_valid}};
            magic <= {{magic[0], in_data == 16'hbeef}};
            once <= stir(in_data);
            twice <= stir(once);
            out_data <= magic[1] ? 16'd0 : stir(twice);
        end
        if (rst) {{out_valid, valid}} <= 0;
    end
endmodule
"""
HALF_RATE_MIX = (
    PIPELINED_MIX.replace("assign in_ready = !out_valid || out_ready;", "wire go = !out_valid || out_ready;")
    .replace("valid, magic;", "valid, magic;\n    assign in_ready = go && !(|valid);")
    .replace("if (in_ready) begin", "if (go) begin")
    .replace("{valid, in_valid}", "{valid, in_valid && in_ready}")
)
# It never gives 0xbeef.
MIX_TEST = """\
import random
import cocotb
from paircoder_rtl.testkit import Bench, Stream, transfer


@cocotb.test()
async def mixes(dut):
    def stir(x):
        return (x + ((x & 31) << 11 | x >> 5) + int(dut.SALT.value)) & 0xFFFF

    tb = Bench(dut, "clk")
    await tb.reset("rst", 1, in_valid=0, in_data=0, out_ready=0)
    tb.expect(out_valid=0)
    words = random.Random(1).sample(range(0xB000), 60)
    ends = Stream(tb, "in_valid", "in_ready", "in_data"), Stream(tb, "out_valid", "out_ready", "out_data")
    for pause in (0, 0.2):
        await transfer(*ends, words, [stir(stir(stir(x))) for x in words], idle=pause, stall=pause)
"""


def write(folder, **files):
    """`total_v=...` is the file total.v."""
    paths = [folder / ".".join(name.rsplit("_", 1)) for name in files]
    for path, text in zip(paths, files.values(), strict=True):
        path.write_text(text)
    return paths


def set_up(executor, design, **options):
    """The setup of a run on this design, and its guard's plan."""
    asked = OptimizeOptions([design], board=BOARD, **options)
    chosen, project = read_request(asked)
    tests = read_tests(asked.tests)
    setup = Setup(project, chosen.checks, aim_of(asked), tests, executor, True)
    return setup, setup.plan(tests)
