import pytest

from paircoder_rtl.oracle.coverage import measure_coverage
from tests.mutation.support import simulated

SOURCE = """module top(input clk, rst, load, output reg [3:0] q);
  always @(posedge clk)
    if (rst) q <= 0;
    else if (load) begin
      q <= 9;
    end else if (q != 12) q <= q + 1;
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
    found = [(each["line"], each["source"], each["never_ran"]) for each in result.details["uncovered"]]
    assert found == [(5, "q <= 9;", True), (6, "end else if (q != 12) q <= q + 1;", False)]
    assert {each["signal"] for each in result.details["untoggled"]} == {"load", "q"}
    assert 0 < result.metrics["line"] < 1 and 0 < result.metrics["toggle"] < 1
