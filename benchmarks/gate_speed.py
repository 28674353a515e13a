"""How the gate's time changes with cores, with the cache and with the number of modules.

    python benchmarks/gate_speed.py [--modules 4] [--repeats 3]

Each module is a different accumulator with a cocotb test of its own. Every run is a new process. A cold run
starts from an empty verdict cache, with the programs already installed. Linux only: it pins runs to cores.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from paircoder_rtl.toolchain.cache import cache_dir

DESIGN = """\
module sum{n} (input clk, input rst, input [15:0] d, output reg [15:0] q);
  always @(posedge clk) q <= rst ? 16'd0 : q + d + 16'd{n};
endmodule
"""
TEST = """\
import cocotb
from cocotb.clock import Clock
from cocotb.triggers import FallingEdge


@cocotb.test()
async def sums(dut):
    dut.rst.value, dut.d.value = 1, 0
    Clock(dut.clk, 10, "ns").start(start_high=False)
    for _ in range(2):
        await FallingEdge(dut.clk)
    dut.rst.value = total = 0
    for value in range(200):
        dut.d.value = value
        await FallingEdge(dut.clk)
        total = (total + value + {n}) % 65536
        assert dut.q.value == total
"""


def make_repository(folder: Path, modules: int) -> Path:
    for part in ("rtl", "test"):
        (folder / part).mkdir(parents=True)
    for n in range(modules):
        (folder / f"rtl/sum{n}.v").write_text(DESIGN.format(n=n))
        (folder / f"test/test_sum{n}.py").write_text(TEST.format(n=n))
    return folder


def seconds(repository: Path, cache: Path, cores: list[int]) -> float:
    programs = os.environ.get("PAIRCODER_PROGRAMS") or str(cache_dir() / "programs")
    began = time.perf_counter()
    done = subprocess.run(
        [Path(sys.executable).with_name("paircoder-rtl"), "gate", repository, "--json"],
        env={**os.environ, "PAIRCODER_CACHE": str(cache), "PAIRCODER_PROGRAMS": programs},
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
        capture_output=True,
        text=True,
    )
    elapsed = time.perf_counter() - began
    if done.returncode or len(json.loads(done.stdout)["targets"]) != len(list(repository.glob("rtl/*.v"))):
        sys.exit(f"the gate did not pass every module:\n{done.stderr}\n{done.stdout[:2000]}")
    return elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--modules", type=int, default=4, help="in the small repository; the large has 10 times"
    )
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    two = sorted(os.sched_getaffinity(0))[:2]
    if len(two) < 2:
        sys.exit("this needs two cores")
    few, many = arguments.modules, arguments.modules * 10
    rounds = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        small, large = make_repository(folder / "small", few), make_repository(folder / "large", many)
        seconds(small, folder / "warm-up", two)
        for n in range(arguments.repeats):
            rounds.append(
                {
                    f"{few} modules, cold, 2 cores": seconds(small, folder / f"small{n}", two),
                    f"{many} modules, cold, 1 core": seconds(large, folder / f"single{n}", two[:1]),
                    f"{many} modules, cold, 2 cores": seconds(large, folder / f"large{n}", two),
                    f"{many} modules, unchanged, 2 cores": seconds(large, folder / f"large{n}", two),
                }
            )
    medians = {name: statistics.median(times[name] for times in rounds) for name in rounds[0]}
    for name, median in medians.items():
        print(f"{name:<36}{median:7.2f} s")
    little, single, cold, warm = medians.values()
    print(f"2 cores against 1:    {single / cold:5.2f} times faster")
    print(f"unchanged over cold:  {warm / cold:5.3f}")
    print(f"10 times the modules: {cold / little:5.2f} times as long")


if __name__ == "__main__":
    main()
