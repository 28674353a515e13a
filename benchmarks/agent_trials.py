"""What `generate` asks, mends and costs, and how it does in a public repository.

    python benchmarks/agent_trials.py DATA OUT --part PART [--only NAME] [--model M]

DATA holds `rtllm/`, `verilog-eval/`, `blocks/` and `drafts.csv`. No seat sees a grader. Without --model, the
replies are those in recordings/agent. All runs of a command wait for their replies at once.
"""

import argparse
import csv
import hashlib
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import replace
from multiprocessing.pool import ThreadPool
from pathlib import Path

from paircoder_rtl import gate, generate
from paircoder_rtl.benchmarking.grading import rejection
from paircoder_rtl.benchmarking.suites import read_problems
from paircoder_rtl.domains.rtl import RtlDomain
from paircoder_rtl.models.seat import estimated_reply
from paircoder_rtl.models.transcript import read_transcript
from paircoder_rtl.pair.domain import Task
from paircoder_rtl.pair.record import read_record
from paircoder_rtl.pair.run import run_pair
from paircoder_rtl.pair.settings import Settings

HERE = Path(__file__).absolute().parent
RECORDINGS = HERE / "recordings" / "agent"
SECONDS = 3000
# The spec, how the sentence that is taken out begins, and the words of a question about it.
# They were fixed before any run. Each sentence decides an output, and no firm convention stands in for it.
GAPS = {
    "rule90": ("Prob108_rule90", "Assume the boundaries", r"boundar|wrap|end cells|edge cells|q\[-1\]"),
    "counter_2bc": ("Prob075_counter_2bc", "areset is a positive", r"reset"),
    "shiftcount": ("Prob063_review2015_shiftcount", "Data is shifted", r"direction|msb|lsb|significant"),
    "count_clock": ("Prob141_count_clock", "Reset is the active", r"reset"),
    "history_shift": ("Prob118_history_shift", "If both a prediction", r"preced|priorit|both|simultan|same "),
    "edgecapture": ("Prob066_edgecapture", '"Capture" means', r"stick|pulse|remain|stay|hold|until"),
    "debouncer": ("examples/demo", "`pressed` is high", r"pressed"),
    "counter": ("examples/counter", "`wrapped` is high", r"wrapped"),
    "fma16": ("blocks/fma16", "Tininess is detected", r"\btin(y|iness)"),
    "utf8_transcoder": ("blocks/utf8_transcoder", "On the last beat, `out_errors`", r"out_errors"),
}
TARGET = """[targets.axis_uart_tx]
top = "axis_uart_tx"
files = "rtl/axis_uart_*.v"
search = "rtl"
tests = "tb/axis_uart_tx/test_design.py"
"""


class AskedError(Exception):
    """The questions have been put, and nothing more is wanted of the run."""


class Trial:
    """One run. It holds a turn at the tools, and gives it up while it waits for a reply."""

    def __init__(self, name, options, turns):
        self.name, self.options, self.turns, self.has_turn = name, options, turns, False
        self.folder = options.out / name
        self.folder.mkdir(parents=True, exist_ok=True)

    def model(self, name):
        # A seat sees the path of its request, so that must not say which trial this is.
        code = hashlib.sha256(name.encode()).hexdigest()[:5]
        return (self.options.model or f"replay:{RECORDINGS / name}.jsonl").replace("{run}", code)

    def take_turn(self, wanted):
        if wanted != self.has_turn:
            (self.turns.acquire if wanted else self.turns.release)()
            self.has_turn = wanted

    def generate(self, spec, step="", until=None, **more):
        def on_event(event):
            if event.kind == until:
                raise AskedError
            if event.kind in ("asking", "replied"):
                self.take_turn(event.kind == "replied")
            if event.kind in ("asking", "round"):
                print(f"{self.name}{step}: {event.text}", file=sys.stderr, flush=True)

        path, out = self.folder / f"spec{step}.md", self.folder / f"run{step}"
        path.write_text(spec)
        try:
            with suppress(AskedError):
                model = self.model(self.name + step)
                generate(path, model=model, out=out, timeout=SECONDS, on_event=on_event, **more)
        finally:
            self.record(out, self.name + step)
        self.take_turn(True)
        return read_record(out)

    def record(self, out, name):
        """The replies as they came. The requests are left out, since they hold other people's text."""
        if self.options.model and (out / "transcript.jsonl").exists():
            exchanges = read_transcript(out / "transcript.jsonl")
            self.options.recordings.mkdir(parents=True, exist_ok=True)
            lines = [it.model_dump_json(exclude={"messages"}) + "\n" for it in exchanges]
            (self.options.recordings / f"{name}.jsonl").write_text("".join(lines))


def figures(record):
    strengths = [change.strength for change in record.test_changes if change.strength is not None]
    return {
        **record.model_dump(include={"status", "reason", "rounds", "calls", "tokens"}),
        "kill_rate": strengths[-1] if strengths else None,
        "questions": [it.as_assumption for it in (*record.questions, *record.defaults)],
    }


def graded(suite, problem, record):
    design = "\n".join(record.result.files.values()) if record.result else ""
    return {**figures(record), "grade": rejection(suite, problem, design, SECONDS) or "pass"}


def gap_cases(options):
    problems = {it.name: it.spec for it in read_problems("verilog-eval", options.data / "verilog-eval", ())}
    for name, (source, start, words) in GAPS.items():
        home = HERE.parent if source.startswith("examples") else options.data
        whole = problems.get(source) or (home / source / "spec.md").read_text()
        sentence = r"\s+".join(map(re.escape, start.split())) + r'.*?\."?(?: |(?=\n))'
        spec, count = re.subn(sentence, "", whole, flags=re.DOTALL)
        assert count == 1, name
        yield name, (spec, words)


def gap(trial, spec, words):
    row = figures(trial.generate(spec, until="round", asking="first"))
    return {
        "questions": row["questions"],
        "hit": any(re.search(words, it.lower()) for it in row["questions"]),
    }


def block_cases(options):
    for problem in read_problems("cocotb", options.data / "blocks", ()):
        yield problem.name, (replace(problem, python=options.python),)


def block(trial, problem):
    """The one run gives both the questions and the design. Mutants would take most of an hour."""
    return graded("cocotb", problem, trial.generate(problem.spec, mutants=0))


def draft_cases(options):
    problems = {it.name: it for it in read_problems("rtllm", options.data / "rtllm", ())}
    with (options.data / "drafts.csv").open(newline="") as table:
        failing = [Path(row["draft"]) for row in csv.DictReader(table) if row["official_testbench"] == "fail"]
    for path in failing[:20]:
        yield f"{path.parent.name}_{path.stem}", (problems[path.stem], options.data / "rtllm" / path)


def draft(trial, problem, path):
    return graded("rtllm", problem, trial.generate(problem.spec, draft=path))


def small_cases(options):
    """Every fifth problem of RTLLM, by name."""
    for problem in read_problems("rtllm", options.data / "rtllm", ())[::5]:
        yield problem.name, (problem,)


class SameDraft:
    name, vision = "same-draft", False

    def __init__(self, reply):
        self.reply = re.sub(r"(?m)^\W*(QUESTION|QUOTE|DEFAULT|OPTION)\b.*\n?", "", reply)

    def complete(self, request):
        return estimated_reply(request, self.reply, self.name)


def tokens(trial, problem):
    """One call is the request that looks for no questions, with this run's draft as its reply."""
    record = trial.generate(problem.spec)
    seat = SameDraft(read_transcript(record.out / "transcript.jsonl")[0].reply.text)
    task = Task(problem.spec, trial.folder / "one-call")
    return cost(record, run_pair(RtlDomain(), task, seat, seat, Settings("one-call", fresh=True)).tokens)


def released(trial, problem):
    """The same with version 1 of the loop, whose first request is the one call."""
    if trial.options.model:
        (trial.folder / "spec.md").write_text(problem.spec)
        code = "import sys, paircoder_rtl; paircoder_rtl.generate('spec.md', model=sys.argv[1], out='run')"
        environment = {**os.environ, "PYTHONPATH": str(trial.options.released.absolute())}
        command = [sys.executable, "-c", code, trial.model(trial.name)]
        subprocess.run(command, cwd=trial.folder, env=environment, check=True)
        trial.record(trial.folder / "run", trial.name)
    record = read_record(trial.folder / "run") if trial.options.model else trial.generate(problem.spec)
    return cost(record, read_transcript(trial.folder / "run/transcript.jsonl")[0].reply.tokens)


def cost(record, one_call):
    is_good = record.status == "pass" and len(record.attempts) == 1
    return {**figures(record), "good_draft": is_good, "ratio": round(record.tokens / one_call, 2)}


def peripheral_cases(options):
    yield "axis_uart_tx", (options.repository,)


def peripheral(trial, repository):
    """Written, added to a copy of the repository, changed by its patch, and gated each time."""
    copy, rows = trial.folder / "repository", {}
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(repository, copy, symlinks=True)
    (copy / "paircoder.toml").write_text(TARGET)
    (copy / "tb/axis_uart_tx").mkdir()
    first = trial.generate((HERE / "peripheral/spec.md").read_text(), context=copy / "rtl")
    shutil.copytree(first.out / "rtl", copy / "rtl", dirs_exist_ok=True)
    shutil.copy(first.out / first.test, copy / "tb/axis_uart_tx")
    rows["first"] = {**figures(first), "gate": gate(copy).status}
    second = trial.generate((HERE / "peripheral/changed.md").read_text(), "-update", update=first.out)
    subprocess.run(["git", "apply", second.out / "update.patch"], cwd=copy, check=True)
    shutil.copy(second.out / second.test, copy / "tb/axis_uart_tx")
    rows["update"] = {**figures(second), "gate": gate(copy).status}
    files = {"modules": (second.out / "rtl").iterdir(), "reused": second.reused}
    return rows | {key: sorted(path.name for path in paths) for key, paths in files.items()}


PARTS = {
    "gap": (gap_cases, gap),
    "block": (block_cases, block),
    "draft": (draft_cases, draft),
    "tokens": (small_cases, tokens),
    "released": (small_cases, released),
    "peripheral": (peripheral_cases, peripheral),
}


def summarize(out):
    for part in PARTS:
        named = {path.stem: json.loads(path.read_text()) for path in sorted(out.glob(f"{part}-*.json"))}
        rows = list(named.values())
        for name, row in named.items():
            print(name, json.dumps(row))
        if rows and part == "gap":
            print(f"gap: {sum(row['hit'] for row in rows)} of {len(rows)} ask about the missing sentence")
        elif rows and part in ("block", "draft"):
            correct = [row for row in rows if row["grade"] == "pass"]
            confirmed = sum(row["status"] == "pass" for row in correct)
            print(
                f"{part}: {len(correct)} of {len(rows)} correct, {confirmed} of them called pass; "
                f"{sum(row['status'] == 'pass' for row in rows) - confirmed} passes that the grader fails; "
                f"{sum(len(row['questions']) for row in rows)} questions"
            )
        elif good := [row for row in rows if row.get("good_draft")]:
            ratios = [row["ratio"] for row in good]
            kills = [row["kill_rate"] for row in good if row["kill_rate"] is not None]
            print(
                f"{part}: {len(good)} good drafts of {len(rows)}: a median {statistics.median(ratios):.2f} "
                f"times one call (mean {statistics.mean(ratios):.2f}), "
                f"with a mean kill rate of {statistics.mean(kills or [0]):.1%}"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--part", action="append", choices=PARTS, default=[])
    parser.add_argument("--only", action="append", help="a run's name, without its part")
    parser.add_argument("--model", help="record anew with this model; {run} stands for a code for the run")
    parser.add_argument("--recordings", type=Path, default=RECORDINGS, help="where new recordings go")
    parser.add_argument("--python", type=Path, help="for block: a Python with the graders' packages")
    parser.add_argument("--released", type=Path, help="to record released: a checkout with version 1")
    parser.add_argument("--repository", type=Path, help="for peripheral: alexforencich/verilog-axis, 48ff7a7")
    parser.add_argument("--jobs", type=int, default=1, help="runs whose tools work at a time")
    options = parser.parse_args()
    options.out, options.data = options.out.absolute(), options.data.absolute()
    needs = {"block": "python", "peripheral": "repository", "released": options.model and "released"}
    for part in options.part:
        if needs.get(part) and not getattr(options, needs[part]):
            parser.error(f"--part {part} needs --{needs[part]}")
    turns = threading.Semaphore(options.jobs)

    def attempt(part, name, arguments):
        trial = Trial(f"{part}-{name}", options, turns)
        try:
            row = PARTS[part][1](trial, *arguments)
        finally:
            trial.take_turn(False)
        (options.out / f"{trial.name}.json").write_text(json.dumps(row))

    work = [
        (part, name, arguments)
        for part in options.part
        for name, arguments in PARTS[part][0](options)
        if name in (options.only or [name])
        and (options.model or (RECORDINGS / f"{part}-{name}.jsonl").exists())
    ]
    with ThreadPool(len(work) or 1) as threads:
        threads.starmap(attempt, work, chunksize=1)
    summarize(options.out)


if __name__ == "__main__":
    main()
