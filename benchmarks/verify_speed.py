"""`verify` against the stock tools run one after another, a cached answer, and `--help`.

    python benchmarks/verify_speed.py [--runs N]

The design is a 16-bit accumulator with a 2,000-cycle test. Each figure is a ratio of medians
of interleaved runs, so that load on the machine touches both sides alike.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from paircoder_rtl.toolchain import programs

DESIGN = """\
module accumulator(input clk, input rst, input en, input [15:0] d, output reg [15:0] q);
  always @(posedge clk) if (rst) q <= 0; else if (en) q <= q + d;
endmodule
"""
TEST = """\
import random
import cocotb
from cocotb.clock import Clock
from cocotb.triggers import FallingEdge

@cocotb.test()
async def accumulates(dut):
    Clock(dut.clk, 10, "ns").start(start_high=False)
    dut.rst.value, dut.en.value, dut.d.value = 1, 0, 0
    await FallingEdge(dut.clk)
    await FallingEdge(dut.clk)
    dut.rst.value, total = 0, 0
    for _ in range(2000):
        en, d = random.getrandbits(1), random.getrandbits(16)
        dut.en.value, dut.d.value = en, d
        await FallingEdge(dut.clk)
        total = (total + en * d) & 0xFFFF
        assert dut.q.value == total
"""
RUNNER = """\
import sys
from cocotb_tools.runner import get_results, get_runner
runner = get_runner("icarus")
runner.build(sources=[sys.argv[1]], hdl_toplevel="accumulator", always=True, timescale=("1ns", "1ps"))
sys.exit(get_results(runner.test(hdl_toplevel="accumulator", test_module="test_accumulator"))[1])
"""
SYNTHESIS = "read_verilog accumulator.v; synth -flatten -lut 4; check -assert; write_verilog netlist.v"


def seconds(commands: list[list[str]], folder: Path, env: dict[str, str]) -> float:
    began = time.perf_counter()
    for command in commands:
        subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True)
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=9)
    runs = parser.parse_args().runs
    tool = {name: programs.require(name).path for name in ("iverilog", "verilator", "yosys")}
    ours = str(Path(sys.executable).with_name("paircoder-rtl"))
    verify = [ours, "verify", "accumulator.v", "--test", "test_accumulator.py"]
    jobs = {
        "stock": [
            [str(tool["verilator"]), "--lint-only", "accumulator.v"],
            [sys.executable, "runner.py", "accumulator.v"],
            [str(tool["yosys"]), "-q", "-p", SYNTHESIS],
            [sys.executable, "runner.py", "netlist.v"],
        ],
        "verify": [[*verify, "--no-cache"]],
        "cached": [verify],
        "python": [[sys.executable, "-c", "pass"]],
        "help": [[ours, "--help"]],
    }
    # Without this the stock runner would also load whatever pytest plug-ins happen to be installed.
    stock = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PATH": f"{tool['iverilog'].parent}:{os.environ['PATH']}"}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, text in {"accumulator.v": DESIGN, "test_accumulator.py": TEST, "runner.py": RUNNER}.items():
            (folder / name).write_text(text)
        rounds = [
            {
                name: seconds(job, folder, {**os.environ, **(stock if name == "stock" else {})})
                for name, job in jobs.items()
            }
            for _ in range(runs + 1)
        ]
    median = {name: statistics.median(taken[name] for taken in rounds[1:]) for name in jobs}
    for name, base in (("verify", "stock"), ("cached", "stock"), ("help", "python")):
        print(
            f"{name}: {median[name]:.3f} s / {base} {median[base]:.3f} s = {median[name] / median[base]:.2f}"
        )


if __name__ == "__main__":
    main()
