"""Peak memory of explaining a test that fails after a million cycles.

    python benchmarks/evidence_memory.py [--cycles N]

Each measurement is a process of its own. For comparison, vcdvcd loads the same waveform whole.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

LIMIT_MB = 500
DESIGN = """module long_run (input clk, input rst, output reg [31:0] count, output reg [31:0] noise);
    always @(posedge clk) begin
        count <= rst ? 0 : count == {cycles} - 1 ? count + 2 : count + 1;
        noise <= rst ? 1 : {{noise[30:0], noise[31] ^ noise[21] ^ noise[1] ^ noise[0]}};
    end
endmodule
"""
TEST = """import cocotb
from paircoder_rtl.testkit import Bench

@cocotb.test()
async def counts(dut):
    tb = Bench(dut, "clk")
    await tb.reset("rst", 1)
    for cycle in range(1, {cycles} + 1):
        await tb.tick()
        tb.expect(count=cycle)
"""
# VmHWM is the high-water mark of this process alone, in kB.
REPORT_PEAK = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0], file=sys.stderr)"
VERIFY = "from paircoder_rtl.cli.main import run; run(sys.argv[1:])"
LOAD_WHOLE = "import vcdvcd; vcdvcd.VCDVCD(sys.argv[1])"


def measured(code: str, arguments: list[str], folder: Path) -> tuple[str, float]:
    """Its output, and its peak resident megabytes."""
    command = [sys.executable, "-c", f"import sys; {code}; {REPORT_PEAK}", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    return done.stdout, int(done.stderr.split()[-1]) / 1024


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cycles", type=int, default=1_000_000)
    cycles = parser.parse_args().cycles
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "long_run.v").write_text(DESIGN.format(cycles=cycles))
        (folder / "test_long_run.py").write_text(TEST.format(cycles=cycles))
        flags = ["--test", "test_long_run.py", "--out", "out", "--no-cache", "--timeout", "1800", "--json"]
        output, ours = measured(VERIFY, ["verify", "long_run.v", *flags], folder)
        evidence = json.loads(output)["evidence"]
        waveform = next((folder / "out").rglob("*.vcd"))
        _, whole = measured(LOAD_WHOLE, [str(waveform)], folder)
        print(evidence, end="\n\n")
        print(f"{cycles:,} cycles, a waveform of {waveform.stat().st_size / 2**20:.0f} MB")
    print(f"verify, with the evidence: {ours:5.0f} MB (limit {LIMIT_MB})")
    print(f"vcdvcd, loading it whole:  {whole:5.0f} MB ({whole / ours:.1f} times as much)")
    return 0 if ours <= LIMIT_MB and f"count is {cycles + 1} " in evidence else 1


if __name__ == "__main__":
    sys.exit(main())
