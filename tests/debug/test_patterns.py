"""Each pattern is named where it holds, and for look-alikes none is."""

import pytest

from tests.debug.support import failed

pytestmark = pytest.mark.slow


def pipeline(taken, reset="k"):
    return f"""
    module dut(input t, input k, input [7:0] i, output [7:0] o);
        reg [7:0] r1, r2, r3;
        always @(posedge t) if ({reset}) {{r1, r2, r3}} <= 0; else {{r1, r2, r3}} <= {{i, r1, r2}};
        assign o = {taken};
    endmodule
    """


SCOREBOARD = """
    tb = Bench(dut, "t")
    await tb.reset("k", 1, i=0)
    held = [0]
    def model(i):
        held.append(i)
        return {"o": held[-2]}
    await tb.follow(model, ({"i": 37 * n % 256} for n in range(1, 30)))
"""
PLAIN = """
    Clock(dut.t, 10, "ns").start(start_high=False)
    dut.k.value, dut.i.value = 1, 0
    await ClockCycles(dut.t, 2)
    dut.k.value = 0
    held = [0, 0]
    for n in range(1, 30):
        dut.i.value = 37 * n % 256
        await RisingEdge(dut.t)
        assert dut.o.value == held[-2]
        held.append(37 * n % 256)
"""


@pytest.mark.parametrize(
    ("design", "with_scoreboard", "with_asserts"),
    [
        (pipeline("r3"), "one cycle late", "one cycle late"),
        (pipeline("r1"), "one cycle early", None),
        (pipeline("~r2"), "inverted", "inverted"),
        (pipeline("r2 & (r2 ^ r2)"), "stuck at 0", "stuck at 0"),
        (pipeline("r2", reset="!k"), "reset polarity", "reset polarity"),
        (pipeline("r2 == 185 ? 8'd3 : r2"), None, None),
        (pipeline("r2 == 74 ? ~r2 : r2"), None, None),
    ],
    ids=["late", "early", "inverted", "stuck", "polarity", "one wrong value", "one value inverted"],
)
def test_patterns_in_a_pipeline(tmp_path, design, with_scoreboard, with_asserts):
    assert failed(tmp_path, design, SCOREBOARD).account.pattern == with_scoreboard
    assert failed(tmp_path, design, PLAIN).account.pattern == with_asserts


def test_a_late_flag_is_seen_through_the_logic_after_the_registers(tmp_path):
    design = """
    module dut(input clk, input rst, output done);
        reg [3:0] n;
        always @(posedge clk or posedge rst) if (rst) n <= 0; else n <= n + 1;
        assign done = n == 6;
    endmodule
    """
    body = 'tb = Bench(dut, "clk")\nawait tb.reset("rst", 1)\nawait tb.tick({})\ntb.expect(done=1)'
    assert failed(tmp_path, design, body.format(5)).account.pattern == "one cycle late"
    assert failed(tmp_path, design, body.format(7)).account.pattern == "one cycle early"
    assert failed(tmp_path, design, body.format(1)).account.pattern is None


def test_a_wrong_reset_value_is_not_a_wrong_polarity(tmp_path):
    design = """module dut(input clk, rst_n, output reg [3:0] q);
    always @(posedge clk) q <= !rst_n ? 4'd1 : q + 4'd1; endmodule"""
    body = 'tb = Bench(dut, "clk")\nawait tb.tick(2, rst_n=0)\ntb.expect(q=6)'
    assert failed(tmp_path, design, body).account.pattern is None
    assert failed(tmp_path, design.replace("!rst_n", "rst_n"), body).account.pattern == "reset polarity"
