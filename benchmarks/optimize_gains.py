"""What `optimize` gains on a folder of blocks, beside one call with no tools.

    python benchmarks/optimize_gains.py BLOCKS OUT --python EXE [--part fmax] [--block NAME] [--model M]

Each block is a folder with spec.md, draft.v and grade.py. No seat sees grade.py: it judges the results, and
its cycles make their speed. Without --model, the replies are those in recordings/optimize.
"""

import argparse
import json
import math
import statistics
from pathlib import Path

from paircoder_rtl import optimize
from paircoder_rtl.design.model import Design, Testbench
from paircoder_rtl.fpga import measure
from paircoder_rtl.models.opening import open_model
from paircoder_rtl.models.seat import Message
from paircoder_rtl.models.transcript import Transcript, read_transcript
from paircoder_rtl.optimizing import inspection
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.pair.replies import read_code
from paircoder_rtl.reports.live import print_event

BOARD = "ulx3s-45f"
SEEDS = range(1001, 1006)
RECORDINGS = Path(__file__).parent / "recordings" / "optimize"
ONE_CALL = """\
Rewrite this working Verilog design so that it is as fast as it can be on a Lattice ECP5 LFE5U-45F, built with
Yosys and nextpnr. Speed is Fmax after place and route, divided by the cycles that a test of ordinary work
takes. Every port is timed against a register outside. Latency may change as far as the spec allows, and the
inside may be built anew. Ports and parameters stay. Use no vendor primitive, and only Verilog that Icarus
Verilog and Yosys both read: declare each name before its use. A wrong design is worth nothing.

# Spec
{spec}

# The design
```verilog
{draft}
```

Reply with the whole file in one ```verilog block."""


class Graded:
    def __init__(self, source, block, python):
        design = Design((source,), top=block.name, root=source.parent)
        checks = Checks(tests=(Testbench(block / "grade.py"),), python=python, timeout=3000)
        ran = inspection.simulate(design, checks, "clk")
        self.status, self.cycles = ran.verdict.status, sum(ran.cycles.values())
        self.correct = self.status == "pass"
        self.mapped = self.correct and inspection.synthesize(design, Checks(board=BOARD, timeout=3000))

    def speed(self, seeds=SEEDS):
        return self.fmax(seeds) / self.cycles

    def fmax(self, seeds=SEEDS):
        return statistics.median(measure.place(self.mapped, seed, explain=False).fmax_mhz for seed in seeds)

    def figures(self):
        if not self.correct:
            return {"grade": self.status}
        used = {name: self.mapped.resources[name].used for name in ("TRELLIS_COMB", "DP16KD", "MULT18X18D")}
        return {"grade": self.status, "fmax_mhz": self.fmax(), "cycles": self.cycles, **used}


def draft(block, folder, model, options):
    return Graded(block / "draft.v", block, options.python).figures()


def one_call(block, folder, model, options):
    """The best correct one of three. One that its first seed leaves 6% behind is placed no further."""
    request = ONE_CALL.format(spec=(block / "spec.md").read_text(), draft=(block / "draft.v").read_text())
    transcript, replies = Transcript(folder / "transcript.jsonl"), []
    with open_model(model) as seat:
        for number in (1, 2, 3):
            replies.append(transcript.ask(seat, f"call-{number}", [Message(role="user", text=request)]))
            (folder / f"{number}.v").write_text(read_code(replies[-1].text, "verilog"))
    graded = [Graded(folder / f"{number}.v", block, options.python) for number in (1, 2, 3)]
    first = {it: it.speed(SEEDS[:1]) for it in graded if it.correct}
    close = [it for it, speed in first.items() if speed > 0.94 * max(first.values())]
    best = max(close, key=Graded.speed).figures() if close else draft(block, folder, model, options)
    return {**best, "correct": len(first), "tokens": sum(reply.tokens for reply in replies)}


def search(block, folder, model, options, **goal):
    source = folder / "draft.v"
    source.write_bytes((block / "draft.v").read_bytes())
    result = optimize(
        source,
        board=BOARD,
        latency="free",
        spec=block / "spec.md",
        model=model,
        rounds=rounds_of(model, options),
        hypotheses=1,
        timeout=3000,
        out=folder / "run",
        on_event=print_event,
        **goal,
    )
    figures = Graded(folder / "run" / result.files[0], block, options.python).figures()
    kept = result.model_dump(include={"status", "guard", "reason", "rounds", "calls", "tokens"})
    return {**figures, **kept, "kill_rate": result.test_changes[-1].strength if result.test_changes else None}


def area(block, folder, model, options):
    """It starts from the test that the search for speed wrote."""
    before = json.loads((options.out / f"draft-{block.name}.json").read_text())
    limits = {name: before[name] for name in ("DP16KD", "MULT18X18D")}
    test = options.out / f"fmax-{block.name}" / "run" / "test_design.py"
    return search(block, folder, model, options, goal="area", limits=limits, draft_test=test)


PARTS = {"draft": draft, "one-call": one_call, "fmax": search, "area": area}


def rounds_of(model, options):
    """A replay has as many as were recorded."""
    if options.model:
        return options.rounds
    exchanges = read_transcript(Path(model.removeprefix("replay:")))
    return len({it.purpose for it in exchanges if it.seat == "seat-b"})


def record(folder, recording):
    """The replies as they came. The requests are left out, since they hold the blocks."""
    for transcript in folder.rglob("transcript.jsonl"):
        lines = [it.model_dump_json(exclude={"messages"}) + "\n" for it in read_transcript(transcript)]
        recording.write_text("".join(lines))


def summarize(out):
    rows = {path.stem: json.loads(path.read_text()) for path in sorted(out.glob("*-*.json"))}
    ratios = {part: [] for part in PARTS}
    for name, row in rows.items():
        part, block = name.rsplit("-", 1)
        if (before := rows.get(f"draft-{block}")) and row["grade"] == "pass":
            row["speed"] = round(row["fmax_mhz"] / before["fmax_mhz"] * before["cycles"] / row["cycles"], 3)
            ratios[part].append(row["speed"])
        print(name, row)
    for part, values in ratios.items():
        if values:
            print(f"{part}: {math.prod(values) ** (1 / len(values)):.2f} times the speed, over {len(values)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("blocks", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--python", help="a Python with the packages that the graders need")
    parser.add_argument("--part", action="append", choices=PARTS)
    parser.add_argument("--block", action="append")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--model", help="record anew with this model; {run} stands for the run's name")
    options = parser.parse_args()
    options.out = options.out.absolute()
    for block in sorted(path.parent for path in options.blocks.absolute().glob("*/grade.py")):
        for part in options.part or PARTS if block.name in (options.block or [block.name]) else ():
            name = f"{part}-{block.name}"
            folder, recording = options.out / name, RECORDINGS / f"{name}.jsonl"
            if part == "draft" or options.model or recording.exists():
                folder.mkdir(parents=True, exist_ok=True)
                model = (options.model or f"replay:{recording}").replace("{run}", name)
                row = PARTS[part](block, folder, model, options)
                (options.out / f"{name}.json").write_text(json.dumps(row))
                if options.model:
                    record(folder, recording)
    summarize(options.out)


if __name__ == "__main__":
    main()
