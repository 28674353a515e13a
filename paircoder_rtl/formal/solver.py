"""ABC, asked in rounds of growing effort whether the output of a graph can ever be 1."""

import re
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from paircoder_rtl.toolchain import programs, sandbox

Rounds = Sequence[tuple[str, float]]

_SAVE = "; &put; addflop; write {n}.small.aig"
_SIMPLIFY = "read {n}.aig; &get; &scorr; &dc2" + _SAVE
_SMALL = "read {n}.small.aig; "

# Each round is an ABC script and its share of the time that is left. Cheap rounds come first, so that
# a few hard problems do not starve the rest. {t} is the time for one problem.
MANY = (
    (_SIMPLIFY + "; bmc3 -F 24 -C 1000 -T {t}", 0.6),
    (_SMALL + "pdr -F 12 -C 1000 -T {t}", 0.7),
    (_SMALL + "pdr -T {t}", 0.6),
    (_SMALL + "bmc3 -F 300 -C 2000 -T {t}", 1.0),
)
SHALLOW = ((_SIMPLIFY + "; pdr -F 12 -C 1000 -T {t}", 1.0),)
STATELESS = (("read {n}.aig; dprove -T {t}", 1.0),)
GLANCE = (("read {n}.aig; bmc3 -F 8 -C 1000 -T {t}", 1.0),)
# A counter goes wrong only where it wraps, which random inputs reach long before a solver does.
# `pdr` leaves an output that is constant undecided, so `bmc3` comes first.
COUNTERS = (
    ("read {n}.aig; &get; &scorr" + _SAVE + "; bmc3 -F 20 -C 1000 -T {t}", 0.4),
    (_SMALL + "pdr -F 10 -C 1000 -T {t}", 0.4),
    (_SMALL + "sim -F 40000 -W 1 -T {t}", 0.4),
    (_SMALL + "pdr -T {t}", 1.0),
)
ONE = (
    ("read {n}.aig; bmc3 -F 4 -C 100 -T {t}", 0.1),
    ("read {n}.aig; &get; &scorr" + _SAVE + "; pdr -F 10 -T {t}", 0.3),
    (_SMALL + "bmc3 -F 40 -C 2000 -T {t}", 0.15),
    (_SMALL + "&get; &fraig -x -C 5000; &dc2; &scorr -C 2000" + _SAVE + "; pdr -T {t}", 0.4),
    (_SMALL + "bmc3 -T {t}", 0.4),
    (_SMALL + "dprove -T {t}", 1.0),
)
# Where there are few registers, a search of all states with BDDs is far the quickest.
FEW_STATES = (("read {n}.aig; reach -B 4000 -F 5000 -T {t}", 0.1),)
PROPERTY = (
    ("read {n}.aig; bmc3 -F 8 -C 1000 -T {t}", 0.15),
    ("read {n}.aig; &get; &scorr" + _SAVE + "; pdr -T {t}", 0.4),
    ("read {n}.aig; dprove -T {t}", 0.4),
    ("read {n}.aig; bmc3 -F 100000 -T {t}", 0.65),
)
# PDR keeps nothing from one run to the next, so what survived a first try gets one long run.
PATIENT = (
    ("read {n}.aig; &get; &scorr" + _SAVE + "; pdr -T {t}", 0.55),
    ("read {n}.aig; dprove -T {t}", 0.45),
    ("read {n}.aig; bmc3 -F 100000 -T {t}", 0.65),
)
# Output 3 was asserted in frame  2 (solved 4 out of 9 outputs).
_HIT = re.compile(r"Output +(\d+) was (?:trivially )?asserted in frame +(\d+)")


@dataclass
class Answer:
    proven: bool = False
    inputs: str | None = None
    """A counterexample: a 0 or 1 for each input of the graph, step after step."""
    is_shortest: bool = False
    depth: int = 0
    """The output stays 0 for at least this many steps."""

    @property
    def is_open(self) -> bool:
        return not self.proven and self.inputs is None


def solve(problems: Iterable[bytes], rounds: Rounds, folder: Path, until: float) -> list[Answer]:
    """One answer for each AIGER file that there was time to take. `until` is on the monotonic clock."""
    abc = programs.require("yosys").sibling("yosys-abc")
    for stale in folder.glob("*.small.aig"):
        stale.unlink()
    answers: list[Answer] = []
    halfway = (time.monotonic() + until) / 2
    for problem in problems:
        (folder / f"{len(answers)}.aig").write_bytes(problem)
        answers.append(Answer())
        if time.monotonic() > halfway:
            break
    for script, share in rounds:
        waiting = [
            n
            for n, answer in enumerate(answers)
            if answer.is_open and (not script.startswith(_SMALL) or _small(folder, n))
        ]
        left = until - time.monotonic()
        if not waiting or left <= 0:
            continue
        each = max(1, int(left * share / len(waiting)))
        lines = (f"{script.format(n=n, t=each)}; write_status {n}.status\n" for n in waiting)
        (folder / "round.abc").write_text("".join(lines))
        # ABC counts processor time and looks at it rarely, so it gets some grace before it is stopped.
        limits = sandbox.Limits(seconds=min(left, left * share * 1.5) + 1)
        sandbox.run([abc, "-s", "-f", "round.abc"], folder, limits=limits)
        for n in waiting:
            _read_status(folder / f"{n}.status", answers[n], is_bounded="bmc3" in script)
            answers[n].is_shortest = "bmc3" in script or "reach" in script
    return answers


def within(steps: int) -> Rounds:
    """The shortest counterexample, if there is one of at most so many steps."""
    return ((f"read {{n}}.aig; bmc3 -F {steps} -T {{t}}", 0.65),)


def first_hits(problem: bytes, steps: int, folder: Path, until: float) -> dict[int, int]:
    """Of a graph with many outputs, those that a short search sees at 1, each with its first step."""
    if (left := until - time.monotonic()) <= 0:
        return {}
    (folder / "many.aig").write_bytes(problem)
    script = f"read many.aig; bmc3 -a -F {steps} -C 5000 -T {max(1, int(left / 1.5))}"
    abc = programs.require("yosys").sibling("yosys-abc")
    done = sandbox.run([abc, "-s", "-c", script], folder, limits=sandbox.Limits(seconds=left + 1))
    return {int(output): int(step) for output, step in _HIT.findall(done.output)}


def open_outputs(folder: Path) -> list[int]:
    """The outputs of the first problem that the last `solve` did not simplify to 0."""
    if not (data := _small(folder, 0)):
        return []
    # aig 25 3 2 4 20: then a line for each of 2 registers, and one for each of 4 outputs.
    head, *lines = data.split(b"\n")
    registers, outputs, *others = map(int, head.split()[3:])
    count = outputs or (others[1] if others[1:] else 0)
    return [n for n, line in enumerate(lines[registers : registers + count]) if line != b"0"]


def _small(folder: Path, number: int) -> bytes:
    """The simplified graph. It is empty unless ABC got as far as the comment that ends it."""
    path = folder / f"{number}.small.aig"
    data = path.read_bytes() if path.exists() else b""
    return data if b"by ABC" in data[-300:] else b""


def _read_status(path: Path, answer: Answer, *, is_bounded: bool) -> None:
    # snl_SAT 1 unknown 0 2   |   snl_UNK 23 unknown   |   snl_UNSAT -1 unknown
    # 00                      |   NULL
    # 100010100               |   NULL
    text = path.read_text() if path.exists() else ""
    path.unlink(missing_ok=True)
    if text.count("\n") < 3:
        return
    head, _, inputs, *_ = text.split("\n")
    status, last_step, *_ = head.split()
    if status == "snl_UNSAT":
        answer.proven = True
    elif status == "snl_SAT" and not inputs.strip("01"):
        answer.inputs = inputs
    elif is_bounded:
        answer.depth = max(answer.depth, int(last_step))
