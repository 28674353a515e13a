"""`verify --on-board virtual` in this checkout and another, side by side.

    python benchmarks/virtual_board.py OTHER_CHECKOUT [--board NAME] [--runs 1]

The design is a 16-bit accumulator with a 2,000-cycle test. Both checkouts run in this Python, with no cached
verdict. The figure is the processor time of the whole command. Run it twice on a new machine: the first run
also compiles nextpnr and Verilator's library.
"""

import argparse
import ctypes
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from oracle_speed import PR_SET_CHILD_SUBREAPER, processor_seconds
from verify_speed import DESIGN, TEST

# The time of a simulator that is killed in its sandbox is counted nowhere, so it is left to end by itself.
COMMAND = """
import contextlib, sys, types
from paircoder_rtl.cli.main import main
from paircoder_rtl.fpga.harness import virtual

@contextlib.contextmanager
def patient(*arguments, start=virtual.sandbox.start, **options):
    with start(*arguments, **options) as simulator:
        yield simulator
        simulator.stdin.close()
        simulator.wait()

virtual.sandbox = types.SimpleNamespace(**{**vars(virtual.sandbox), "start": patient})
sys.exit(main())
"""


def measure(checkout: Path, folder: Path, flags: list[str]) -> float:
    verify = ["verify", "accumulator.v", "--test", "test_accumulator.py", "--on-board", "virtual", *flags]
    cpu, began = processor_seconds(), time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-P", "-c", COMMAND, *verify, "--no-cache", "--json", "--timeout", "1800"],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": str(checkout.resolve())},
        capture_output=True,
        text=True,
    )
    wall, cpu = time.perf_counter() - began, processor_seconds() - cpu
    if done.returncode:
        sys.exit(f"{checkout} did not pass:\n{done.stdout[:2000]}{done.stderr[-2000:]}")
    [board] = [stage for stage in json.loads(done.stdout)["stages"] if stage["name"] == "board"]
    print(f"{checkout}: {cpu:.1f} CPU s, {wall:.0f} s by the clock; {board['summary']}", flush=True)
    return cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("other", type=Path)
    parser.add_argument("--board")
    parser.add_argument("--runs", type=int, default=1)
    arguments = parser.parse_args()
    flags = ["--board", arguments.board] if arguments.board else []
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "accumulator.v").write_text(DESIGN)
        (folder / "test_accumulator.py").write_text(TEST)
        checkouts = (Path(__file__).parents[1], arguments.other)
        rounds = [[measure(each, folder, flags) for each in checkouts] for _ in range(arguments.runs)]
    print(f"This checkout is {statistics.median(other / ours for ours, other in rounds):.2f} times as fast.")


if __name__ == "__main__":
    main()
