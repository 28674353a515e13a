"""Small designs with their tests, as text."""

from pathlib import Path

from paircoder_rtl.design.model import Testbench
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.oracle.stages import simulate
from tests.formal.support import design, job_of

COUNTER = """module top #(parameter W = 3, parameter LAST = 2 ** W - 2) (
    input clk, input rst, input en, output reg [W-1:0] q, output done);
  always @(posedge clk)
    if (rst) q <= 0;
    else if (en) q <= q == LAST ? 0 : q + 1;
  assign done = q == LAST;
endmodule
"""

PRELUDE = """import random
import cocotb
from cocotb.triggers import RisingEdge, Timer
from cocotb.clock import Clock

async def tick(dut, **inputs):
    dut.clk.value = 0
    for name, value in inputs.items():
        dut[name].value = value
    await Timer(5, "ns")
    dut.clk.value = 1
    await Timer(5, "ns")

@cocotb.test()
async def case(dut):
"""

COUNTS = """
    last = int(dut.LAST.value)
    await tick(dut, rst=1, en=0)
    count = 0
    for step in range(120):
        rst, en = step in (53, 90, 94), random.random() < 0.8
        await tick(dut, rst=rst, en=en)
        count = 0 if rst else (count + en) % (last + 1)
        assert dut.q.value == count
        assert dut.done.value == (count == last)
"""


def cocotb_test(folder: Path, body: str, name: str = "test_top.py") -> Testbench:
    (folder / name).write_text(PRELUDE + body, encoding="utf-8")
    return Testbench(folder / name)


def simulated(folder: Path, source: str, test: str | Testbench, **checks: object) -> Job:
    bench = cocotb_test(folder, test) if isinstance(test, str) else test
    job = job_of(design(folder, source), Checks(tests=(bench,), **checks))
    result = simulate.run(job)
    assert all(run.passed for run in job.runs) and job.runs, result.findings
    return job
