"""The story of an `optimize`: every candidate by round, and two charts of their speed and size."""

from collections.abc import Callable
from dataclasses import dataclass

from paircoder_rtl.optimizing.figures import Figures
from paircoder_rtl.optimizing.goal import figures_in
from paircoder_rtl.optimizing.result import OptimizeResult
from paircoder_rtl.pair.changes import changes_between
from paircoder_rtl.pair.record import Attempt, Trial
from paircoder_rtl.reports.html.listing import Diff, diff_of

_LEFT, _RIGHT, _TOP, _BOTTOM = 54, 312, 12, 142
_LEAST_RANGE = 0.1


@dataclass(frozen=True)
class Tried:
    attempt: Attempt
    trial: Trial
    figures: Figures | None
    speed: float | None
    size: float | None
    """Both as multiples of the original's, on the seeds of the search. None for a refused candidate."""
    diffs: list[Diff]

    @property
    def tone(self) -> str:
        return {"kept": "pass", "refused": "fail", "no gain": "skipped"}.get(self.trial.outcome, "note")


@dataclass(frozen=True)
class Chart:
    title: str
    dots: list[tuple[float, float, Tried]]
    refused: list[tuple[float, Tried]]
    best: str
    """The path through the designs that were kept."""
    levels: list[tuple[float, float]]
    rounds: list[tuple[float, int]]


@dataclass(frozen=True)
class Search:
    tried: list[Tried]
    charts: list[Chart]


def search_of(run: OptimizeResult) -> Search:
    original = figures_in(run.attempts[0].verdict) if run.attempts else None
    tried = [_tried(run, it, it.trial, original) for it in run.attempts if it.trial and original]
    charts = [
        _chart("Speed: higher is better", tried, lambda it: it.speed),
        _chart("Size: lower is better", tried, lambda it: it.size),
    ]
    return Search(tried, [chart for chart in charts if chart and len(tried) > 1])


def _tried(run: OptimizeResult, attempt: Attempt, trial: Trial, original: Figures) -> Tried:
    figures = figures_in(attempt.verdict)
    speed = size = None
    if figures and trial.outcome != "refused":
        speed, size = figures.speed_over(original) or None, figures.area / (original.area or 1)
    files = attempt.candidate.files
    before = run.attempts[trial.parent - 1].candidate.files if trial.parent else files
    return Tried(attempt, trial, figures, speed, size, list(map(diff_of, changes_between(before, files))))


def _chart(title: str, tried: list[Tried], value_of: Callable[[Tried], float | None]) -> Chart | None:
    measured = [(it, value) for it in tried if (value := value_of(it))]
    if not measured:
        return None
    low, high = min(value for _, value in measured), max(value for _, value in measured)
    slack = max(_LEAST_RANGE - (high - low), 0) / 2
    low, high = low - slack, high + slack
    count = max(it.trial.round for it in tried) + 1
    slot = (_RIGHT - _LEFT) / count

    def x(it: Tried) -> float:
        mates = [other for other in tried if other.trial.round == it.trial.round]
        place = next(index for index, other in enumerate(mates) if other is it) - (len(mates) - 1) / 2
        return round(_LEFT + slot * (it.trial.round + 0.5) + place * min(11, 0.8 * slot / len(mates)), 1)

    def y(value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (value - low) / (high - low), 1)

    dots = [(x(it), y(value), it) for it, value in measured]
    kept = [f"{across} {down}" for across, down, it in dots if it.trial.outcome in ("original", "kept")]
    return Chart(
        title,
        dots,
        [(x(it), it) for it in tried if it.trial.outcome == "refused"],
        "M" + "L".join(kept) if kept else "",
        [(y(value), value) for value in (low, (low + high) / 2, high)],
        [(_LEFT + slot * (number + 0.5), number) for number in range(0, count, -(-count // 12))],
    )
