import pytest

from paircoder_rtl.oracle.coverage import measure_coverage
from tests.mutation.support import simulated

SOURCE = """module top(input clk, rst, load, output reg [3:0] q);
  always @(posedge clk)
    if (rst) q <= 0;
    else if (load) begin
      q <= 9;
    end else q <= q + 1;
endmodule
"""
NEVER_LOADS = """
    for step in range(4):
        await tick(dut, rst=step == 0, load=0)
        assert dut.q.value == step
"""


@pytest.mark.slow
def test_lines_that_never_run_and_bits_that_never_move_are_listed(tmp_path):
    result = measure_coverage(simulated(tmp_path, SOURCE, NEVER_LOADS, coverage=True))
    assert result.status == "pass"
    assert [(each["file"], each["line"], each["source"]) for each in result.details["uncovered"]] == [
        ("top.v", 5, "q <= 9;")
    ]
    assert {each["signal"] for each in result.details["untoggled"]} == {"load", "q"}
    assert 0 < result.metrics["line"] < 1 and 0 < result.metrics["toggle"] < 1
