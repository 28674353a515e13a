"""Kill rates of cocotb tests on RTLLM's references, and the time against one stock cocotb run per mutant.

    python benchmarks/mutation.py DATA_DIR [--mutants 200] [--sample 10] [NAME ...]

DATA_DIR holds `rtllm/` and `first-try-tests/test_<design>.py`. Stock runs use cocotb's own runner, each on
a netlist that holds a single mutant. Only its `test` call is timed, on an even sample that is then scaled up,
and its results are compared with ours. Our time is the whole stage but for proofs. Both use one core.
"""

import argparse
import os
import re
import statistics
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

from cocotb_tools.runner import get_runner

from paircoder_rtl.design.model import Design, Testbench
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.oracle.inputs import Inputs
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.oracle.mutation import runs, verilog
from paircoder_rtl.oracle.mutation.instrument import instrument
from paircoder_rtl.oracle.mutation.mutants import choose
from paircoder_rtl.oracle.mutation.original import originals
from paircoder_rtl.oracle.mutation.scoring import score_tests
from paircoder_rtl.oracle.stages import simulate
from paircoder_rtl.testkit.trials import CONTROL
from paircoder_rtl.toolchain import programs


def job_for(data: Path, test: Path, mutants: int, work: Path) -> Job:
    name = test.stem.removeprefix("test_")
    reference = next((data / "rtllm").glob(f"[!_]*/*/{name}/verified_*.v"))
    text = reference.read_text(encoding="utf-8-sig", errors="replace")
    source = work / f"{name}.v"
    source.write_text(re.sub(r"\bverified_\w+", name, text), encoding="utf-8")
    design, checks = Design((source,), top=name), Checks(tests=(Testbench(test),), mutants=mutants)
    inputs = Inputs.read(design, checks)
    return Job(design, checks, inputs.sources, inputs.tests, work)


def stock(job: Job, sample: int) -> tuple[float, int]:
    """The seconds that a run for each mutant would take, and how many sampled results differ from ours."""
    (original,), _ = originals(job)
    mutants = choose([original.sites], job.checks.mutants, job.checks.seed)
    outcomes = runs.judge(job, original, job.runs[0], mutants)
    # A stock run has no time limit, so it would never come back from a mutant that hangs the test.
    ending = [mutant for mutant in mutants if outcomes[mutant] != "timed_out"]
    seconds, disagreements = [], 0
    for mutant in ending[:: max(1, len(ending) // sample)][:sample]:
        folder = job.folder("stock")
        job.tests[0].sources.write(folder)
        netlist = instrument(original.sites, {1: mutant}, 2, original.wanted)
        text = verilog.design(netlist, original.constants, folder, job.checks.timeout, zeroed=False)
        (folder / "one.v").write_text("`timescale 1ns/1ps\n" + text.replace(f"{CONTROL}.mutant", "1"))
        runner = get_runner("icarus")
        runner.build(
            sources=[folder / "one.v"], hdl_toplevel=job.top, build_dir=folder, log_file=folder / "log"
        )
        began = time.perf_counter()
        with suppress(SystemExit):
            runner.test(job.tests[0].module, job.top, seed=job.checks.seed, log_file=folder / "log")
        seconds.append(time.perf_counter() - began)
        failed = ElementTree.parse(folder / "results.xml").find(".//failure") is not None
        disagreements += failed != (outcomes[mutant] != "survived")
    return statistics.mean(seconds) * len(mutants), disagreements


def measure(job: Job, sample: int) -> tuple[list[object], float | None]:
    if simulate.run(job).status != "pass":
        return ["the test rejects the reference"], None
    began = time.perf_counter()
    result = score_tests(job)
    whole, metrics = time.perf_counter() - began, result.metrics
    if "killed" not in metrics:
        return [result.findings[0].message], None
    proofs = float(metrics["proof_seconds"])
    counts = [metrics[name] for name in ("killed", "survived", "equivalent")]
    apart = int(metrics["crashed"]) + int(metrics["timed_out"])
    row = [*counts, apart, f"{metrics['kill_rate']:.0%}", f"{whole - proofs:.1f}", f"{proofs:.1f}"]
    if not sample:
        return row, None
    slow, disagreements = stock(job, sample)
    return [*row, f"{slow:.0f}", f"{slow / (whole - proofs):.0f}", disagreements], slow / (whole - proofs)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", help="designs to measure; all by default")
    parser.add_argument("--mutants", type=int, default=200)
    parser.add_argument("--sample", type=int, default=10, help="stock runs for each design; 0 for none")
    arguments = parser.parse_intermixed_args()
    os.environ["PATH"] += os.pathsep + str(programs.require("iverilog").path.parent)
    print(
        "| Design | Killed | Survived | Equivalent | Crashed or hung | Kill rate | Seconds | Proofs, s ",
        end="",
    )
    print("| Stock, s | Times faster | Disagreements |\n|---" + "|--:" * 10 + "|")
    ratios = []
    for test in sorted((arguments.data / "first-try-tests").glob("test_*.py")):
        name = test.stem.removeprefix("test_")
        if arguments.names and name not in arguments.names:
            continue
        with tempfile.TemporaryDirectory() as work:
            row, ratio = measure(
                job_for(arguments.data, test, arguments.mutants, Path(work)), arguments.sample
            )
        ratios += [ratio] if ratio else []
        print("| " + " | ".join(map(str, [name, *row])) + " |", flush=True)
    if ratios:
        print(f"\nMedian: {statistics.median(ratios):.1f} times faster, over {len(ratios)} designs.")


if __name__ == "__main__":
    main()
