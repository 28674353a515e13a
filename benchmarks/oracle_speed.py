"""`verify --test --mutants` on blocks of real size, in this checkout and another, side by side.

    python benchmarks/oracle_speed.py DATA_DIR OTHER_CHECKOUT [NAME ...] [--mutants 100] [--keep FOLDER]

DATA_DIR has a folder for each block, with `draft.v` and `grade.py`. Both checkouts run in this Python, which
needs the packages that the tests import. With `--keep`, a run that the folder already holds is not made
again. The exit code is 1 if the other checkout kills a mutant that this one does not.
"""

import argparse
import contextlib
import ctypes
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from pydantic import BaseModel

# A verdict names only the survivors, so the command is run with a note taken of every mutant's outcome.
WATCHED_COMMAND = """
import json, sys
from paircoder_rtl.cli.main import main
from paircoder_rtl.oracle.mutation import runs

def noting(*arguments, judge=runs.judge, path=sys.argv.pop(1)):
    outcomes = judge(*arguments)
    with open(path, "w") as notes:
        names = (f"{it.site.span.line} {it.site.kind} {it.site.copy} {it.site.pin} {it.position} "
                 f"{it.change} at column {it.site.span.column}" for it in outcomes)
        json.dump(list(zip(names, outcomes.values())), notes)
    return outcomes

runs.judge = noting

# Release 0.1.0 puts some cells of a submodule on the line of its instance. The sample goes by line, so it is
# the same sample only if this checkout places them there too.
if original := sys.modules.get("paircoder_rtl.oracle.mutation.original"):
    original.PREPARE = [step.replace("flatten;", "flatten -noscopeinfo;") for step in original.PREPARE]
sys.exit(main())
"""
PR_SET_CHILD_SUBREAPER = 36


class Run(BaseModel):
    wall: float
    cpu: float
    status: str
    stages: dict[str, float]
    metrics: dict[str, float]
    outcomes: list[tuple[str, str]]

    @property
    def killed(self) -> set[tuple[int, str]]:
        return {(number, name) for number, (name, outcome) in enumerate(self.outcomes) if outcome == "killed"}


def processor_seconds() -> float:
    """Of every process that has ended. bubblewrap leaves its child an orphan, which comes to us."""
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(checkout: Path, block: Path, mutants: int) -> Run:
    with tempfile.NamedTemporaryFile("r") as notes:
        verify = [
            "verify",
            "draft.v",
            "--test",
            "grade.py",
            "--mutants",
            str(mutants),
            "--no-cache",
            "--json",
        ]
        cpu, began = processor_seconds(), time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-P", "-c", WATCHED_COMMAND, notes.name, *verify, "--timeout", "900"],
            cwd=block,
            env={**os.environ, "PYTHONPATH": str(checkout.resolve())},
            capture_output=True,
            text=True,
        )
        wall, outcomes = time.perf_counter() - began, notes.read()
    if not outcomes:
        sys.exit(f"{checkout} judged no mutant of {block.name}:\n{done.stdout[:2000]}{done.stderr[-2000:]}")
    verdict = json.loads(done.stdout)
    return Run(
        wall=wall,
        cpu=processor_seconds() - cpu,
        status=verdict["status"],
        stages={stage["name"]: stage["seconds"] for stage in verdict["stages"]},
        metrics=next(stage["metrics"] for stage in verdict["stages"] if stage["name"] == "mutate"),
        outcomes=json.loads(outcomes),
    )


def kept(path: Path, checkout: Path, block: Path, mutants: int) -> Run:
    if not path.exists():
        path.write_text(measure(checkout, block, mutants).model_dump_json(indent=1), encoding="utf-8")
    return Run.model_validate_json(path.read_bytes())


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("other", type=Path)
    parser.add_argument("names", nargs="*", help="blocks to measure; all by default")
    parser.add_argument("--mutants", type=int, default=100)
    parser.add_argument("--keep", type=Path, help="a folder for each run's times and outcomes")
    parser.add_argument("--only-other", action="store_true", help="keep the other checkout's runs, and stop")
    arguments = parser.parse_intermixed_args()
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    names = arguments.names or sorted(path.parent.name for path in arguments.data.glob("*/grade.py"))
    print("| Design | Killed | Kills lost | Other, CPU s | This, CPU s | CPU ratio | Wall ratio |")
    print("|---" + "|--:" * 6 + "|")
    cpu, wall, lost = [], [], 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for name in names:
            block = arguments.data / name
            other = kept(folder / f"{name}.other.json", arguments.other, block, arguments.mutants)
            if arguments.only_other:
                continue
            this = kept(folder / f"{name}.this.json", Path(__file__).parents[1], block, arguments.mutants)
            if [mutant for mutant, _ in this.outcomes] != [mutant for mutant, _ in other.outcomes]:
                sys.exit(
                    f"the checkouts chose different mutants of {name}, so their kills cannot be compared"
                )
            cpu.append(other.cpu / this.cpu)
            wall.append(other.wall / this.wall)
            lost += len(other.killed - this.killed)
            print(
                f"| {name} | {len(this.killed)} | {len(other.killed - this.killed)} | {other.cpu:.0f} "
                f"| {this.cpu:.0f} | {cpu[-1]:.1f} | {wall[-1]:.1f} |",
                flush=True,
            )
    if cpu:
        print(
            f"\nMedian: {statistics.median(cpu):.1f} by CPU time, {statistics.median(wall):.1f} by wall time."
        )
    sys.exit(bool(lost))


if __name__ == "__main__":
    main()
