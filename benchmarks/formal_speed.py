"""`--formal` against SymbiYosys, on the examples that come with SymbiYosys.

    python benchmarks/formal_speed.py SBY_CHECKOUT [--seconds S] [--only TEXT]

Both get the same sources and top. SymbiYosys runs once with each engine: ABC, and smtbmc with the first of
Yices and Z3 that is on PATH. Its time is that of its quickest engine to give an answer. Ours is that of the
stage `formal`, from the sources to the evidence; the elaboration that all stages share is timed apart.
Neither counts the start of Python, and ours leaves out its imports. Times are CPU seconds, with no sandbox,
which would hide them.
"""

import argparse
import os
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from paircoder_rtl.design.model import Design
from paircoder_rtl.gating.sby import run_sby
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.oracle.inputs import Inputs
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.oracle.stages import formal
from paircoder_rtl.verdict import StageResult

T = TypeVar("T")


@dataclass(frozen=True)
class Example:
    file: str
    """For a `.sby` file, the source inside it."""
    top: str
    modes: tuple[str, ...] = ("prove",)
    defines: dict[str, str] = field(default_factory=dict)
    options: str = ""
    script: str = ""


EXAMPLES = (
    Example("quickstart/demo.sv", "demo"),
    Example("quickstart/prove.sv", "testbench"),
    Example("quickstart/memory.sv", "testbench"),
    Example("quickstart/cover.sv", "top", ("cover",)),
    Example("fifo/fifo.sv", "fifo", ("prove", "cover")),
    Example("fifo/fifo.sv", "fifo", ("prove",), {"NO_FULL_SKIP": "1"}),
    Example("fifo/golden/fifo.sv", "fifo", ("prove", "cover")),
    Example("multiclk/dpmem.sv", "top", options="multiclock on", script="chformal -early -assume"),
    Example("demos/up_down_counter.sby", "top"),
    Example("demos/memory.sby", "top"),
    Example("demos/fib.sv", "fib", ("prove", "cover")),
    Example("autotune/divider.sv", "divider"),
    Example("puzzles/wolf_goat_cabbage.sv", "wolf_goat_cabbage", ("cover",)),
    Example("puzzles/pour_853_to_4.sv", "pour_853_to_4", ("cover",)),
    Example("puzzles/djb2hash.sv", "djb2hash"),
)


def timed(work: Callable[..., T], *arguments: object) -> tuple[T, float]:
    def used() -> float:
        both = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return sum(each.ru_utime + each.ru_stime for each in both)

    before = used()
    return work(*arguments), used() - before


def ours(example: Example, source: Path, seconds: float) -> tuple[StageResult, float, float]:
    """With the time of the stage, and that of the elaboration."""
    design = Design((source,), top=example.top, defines=example.defines, root=source.parent)
    checks, work = Checks(formal=True, timeout=5 * seconds), Path(tempfile.mkdtemp(dir=source.parent))
    job, shared = timed(Job, design, checks, Inputs.read(design, checks).sources, [], work)
    return *timed(formal.run, job), shared


def theirs(example: Example, source: Path, mode: str, engine: str, seconds: float) -> str:
    defines = "".join(f"read -define {name}={value}\n" for name, value in example.defines.items())
    file = source.with_suffix(".sby")
    file.write_text(
        f"[options]\nmode {mode}\ndepth {100 if mode == 'cover' else 20}\n{example.options}\n"
        f"[engines]\n{engine}\n[script]\n{defines}read -formal {source.name}\nprep -top {example.top}\n"
        f"{example.script}\n[files]\n{source.name}\n"
    )
    found = re.search(r"DONE \((PASS|FAIL)", run_sby(source.parent, file, (), seconds).output)
    return found[1].lower() if found else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--only", default="")
    given = parser.parse_args()
    os.environ["PAIRCODER_SANDBOX"] = "none"
    smt = "smtbmc yices" if shutil.which("yices-smt2") else "smtbmc z3"
    start_up = timed(subprocess.run, [sys.executable, "-c", "pass"])[1]
    ratios = []
    for example in (each for each in EXAMPLES if re.search(given.only, each.file)):
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "design.sv")
            text = (given.checkout / "docs/examples" / example.file).read_text()
            source.write_text(text.rpartition("[file demo.v]")[2])
            if not ratios:
                ours(example, source, given.seconds)
            stage, our_time, shared = ours(example, source, given.seconds)
            best = []
            for mode in example.modes:
                engines = ["abc pdr"] * (mode == "prove") + [smt]
                runs = [(*timed(theirs, example, source, mode, it, given.seconds), it) for it in engines]
                best.append(min(runs, key=lambda run: (not run[0], run[1])))
        answers = {run[0] for run in best}
        their_status = "fail" if "fail" in answers else "none" if "" in answers else "pass"
        their_time = sum(run[1] - start_up for run in best)
        ratios += [(our_time / their_time, (our_time + shared) / their_time)] * (their_status != "none")
        print(
            f"{example.file} {' '.join(example.defines)}: ours {stage.status} in {our_time:.2f} s "
            f"({stage.summary}); "
            f"SymbiYosys {their_status} in {their_time:.2f} s ({', '.join(run[2] for run in best)})",
            flush=True,
        )
    alone, whole = map(statistics.median, zip(*ratios, strict=True))
    print(f"our time over theirs, median of {len(ratios)}: {alone:.2f}; with the elaboration {whole:.2f}")


if __name__ == "__main__":
    main()
