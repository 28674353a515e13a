"""The lines that the tests never reach and the bits that they never move, by Verilator."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.oracle.testrun import TestRun, build_test
from paircoder_rtl.sim import simulator
from paircoder_rtl.testkit import trace
from paircoder_rtl.verdict import Finding, Metric, StageResult, clip

_NAME = "coverage"
_NEVER_RAN = "this line never runs"
# C '\x01f\x02src/fifo.v\x01l\x0231\x01n\x025\x01t\x02branch\x01o\x02else\x01S\x0232-33\x01h\x02fifo' 0
_POINT = re.compile(r"C '(.*)' (\d+)")
_BRANCHES = {
    "if": "this condition is never true",
    "elsif": "this condition is never true",
    "else": "this condition is never false",
    "cond_then": "this `?:` never takes its first value",
    "cond_else": "this `?:` never takes its second value",
    "case": "this case is never taken",
}


@dataclass(frozen=True, order=True)
class _Point:
    file: str
    line: int
    column: int
    is_toggle: bool
    what: str
    """The branch, such as `else`, or the transition, such as `count[3]:0->1`."""
    lines: str
    """What a branch covers, such as `32-33,35`."""

    @property
    def body(self) -> set[int]:
        spans = re.findall(r"(\d+)(?:-(\d+))?", self.lines)
        return {line for first, last in spans for line in range(int(first), int(last or first) + 1)}


def measure_coverage(job: Job) -> StageResult:
    if not job.runs:
        gap = "coverage: there is no test"
        return StageResult.skipped(_NAME, "there is no test", gap)
    hits: Counter[_Point] = Counter()
    gaps = []
    for test in job.runs:
        folder = _simulate(job, test)
        for point, count in _points(folder / "coverage.dat"):
            if point.file in job.sources.origins:
                hits[point] += count
        if any(case.outcome in ("failed", "crashed") for case in trace.load(folder / trace.CASES).cases):
            gaps.append(f"coverage past the point at which {test.staged.name} fails on Verilator")
    return _result(job, hits, gaps)


def _simulate(job: Job, test: TestRun) -> Path:
    flags = ["--coverage-line", "--coverage-toggle"]
    try:
        built = build_test(job, test.staged, test.simulated, test.parameters, "verilator", flags=flags)
    except simulator.BuildError as error:
        reason = clip(test.staged.sources.restore_names(str(error)), 500)
        raise UnavailableError(f"coverage needs Verilator, which does not build this: {reason}") from error
    done, folder = built.run(job.checks.timeout), built.build.folder
    if not (folder / "coverage.dat").is_file():
        raise UnavailableError(f"{test.staged.name} did not end on Verilator: {done.output[-400:].strip()}")
    return folder


def _points(path: Path) -> Iterator[tuple[_Point, int]]:
    """Without the instance, so that a line counts as covered if any instance or any run reaches it."""
    for keys, count in _POINT.findall(path.read_text(encoding="utf-8", errors="replace")):
        fields = dict(field.partition("\x02")[::2] for field in keys.split("\x01"))
        place = fields["f"].removeprefix("./"), int(fields["l"]), int(fields.get("n", 0))
        yield (
            _Point(*place, "toggle" in fields["page"].partition("/")[0], fields["o"], fields.get("S", "")),
            int(count),
        )


def _result(job: Job, hits: Mapping[_Point, int], gaps: list[str]) -> StageResult:
    metrics: dict[str, Metric] = {}
    parts = []
    for name, is_toggle in (("line", False), ("toggle", True)):
        if counts := [count for point, count in hits.items() if point.is_toggle == is_toggle]:
            covered = sum(map(bool, counts))
            metrics[name] = round(covered / len(counts), 4)
            parts.append(f"{covered} of {len(counts)} {name} points")
    missed = sorted(point for point, count in hits.items() if not count)
    reached = [point for point, count in hits.items() if count and not point.is_toggle]
    ran = {(point.file, line) for point in reached for line in (point.line, *point.body)}
    uncovered = list(dict.fromkeys(_uncovered(point, ran) for point in missed if not point.is_toggle))
    still: dict[tuple[str, int, str], list[str]] = defaultdict(list)
    for point in missed:
        if point.is_toggle:
            still[point.file, point.line, re.split(r"[\[:]", point.what)[0]].append(point.what)
    notes = [
        job.finding("uncovered", why, (file, line), severity="note", blame="test")
        for file, line, why in uncovered
    ]
    signals = ", ".join(dict.fromkeys(signal for _, _, signal in still))
    if signals:
        message = f"some bits never rise or never fall in {clip(signals, 400)}"
        notes.insert(0, Finding(rule="untoggled", severity="note", blame="test", message=message))
    origin = job.sources.origin
    return StageResult.judged(
        _NAME,
        notes,
        summary="covered " + (" and ".join(parts) or "nothing: the design has no coverage point"),
        metrics=metrics,
        not_checked=list(dict.fromkeys(gaps)),
        details={
            "uncovered": [
                {
                    "file": origin(file),
                    "line": line,
                    "source": job.sources.line(file, line).strip(),
                    "reason": why,
                    "never_ran": why == _NEVER_RAN,
                }
                for file, line, why in uncovered
            ],
            "untoggled": [
                {"file": origin(file), "line": line, "signal": signal, "transitions": transitions}
                for (file, line, signal), transitions in still.items()
            ],
        },
    )


def _uncovered(point: _Point, ran: set[tuple[str, int]]) -> tuple[str, int, str]:
    """A branch is shown at the first line that is its alone. Where it has none, the line itself did run."""
    own = [line for line in point.body if line != point.line and (point.file, line) not in ran]
    if own and not point.what.startswith("cond_"):
        return point.file, min(own), _NEVER_RAN
    return point.file, point.line, _BRANCHES.get(point.what, "this block never runs")
