"""From graded solutions to the figures that compare methods."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from math import comb, sqrt
from statistics import median

from paircoder_rtl.benchmarking.results import (
    ONE_CALL,
    REFERENCES,
    BenchResult,
    MethodSummary,
    Outcome,
    ProblemResult,
    Rate,
    Setup,
)

_Z_95 = 1.959964
_USUAL_K = (1, 5, 10)


def summarize(
    setup: Setup, names: Sequence[str], outcomes: Collection[Outcome], headline: str
) -> BenchResult:
    """Every named problem is in each denominator, whether defective, unfinished or neither."""
    by_problem: dict[str, list[Outcome]] = {name: [] for name in names}
    by_method: dict[str, list[Outcome]] = defaultdict(list)
    for outcome in sorted(outcomes, key=lambda o: (_order(o.method), o.problem, o.sample)):
        if outcome.problem in by_problem:
            by_problem[outcome.problem].append(outcome)
            by_method[outcome.method].append(outcome)
    defective = {outcome.problem for outcome in by_method.get(REFERENCES, ()) if not outcome.passed}
    solved = {
        outcome.problem for outcome in by_method.get(headline, ()) if outcome.passed and outcome.sample == 1
    }
    return BenchResult(
        setup=setup,
        method=headline,
        total=len(names),
        passed=len(solved),
        defective=sorted(defective),
        methods=[
            _method(graded, by_method.get(ONE_CALL, ()), defective, len(names))
            for method, graded in by_method.items()
            if method != REFERENCES or headline == REFERENCES
        ],
        problems=[
            ProblemResult(name=name, passed=name in solved, defective=name in defective, outcomes=graded)
            for name, graded in by_problem.items()
        ],
    )


def pass_at(k: int, samples: int, passed: int) -> float:
    """The chance that k of these samples include one that passes."""
    return float(passed > 0) if samples < k else 1 - comb(samples - passed, k) / comb(samples, k)


def wilson(rate: float, count: int) -> tuple[float, float]:
    """The Wilson score interval. With several samples a problem it errs wide: their mean varies less."""
    spread = _Z_95**2 / count
    centre = (rate + spread / 2) / (1 + spread)
    half = sqrt(spread * rate * (1 - rate) + spread**2 / 4) / (1 + spread)
    return max(0.0, min(rate, centre - half)), min(1.0, max(rate, centre + half))


def _order(method: str) -> tuple[bool, bool, str]:
    return method != ONE_CALL, method.startswith("ours"), method


def _method(
    graded: Sequence[Outcome], drafts: Sequence[Outcome], defective: set[str], total: int
) -> MethodSummary:
    draft_of = {(draft.problem, draft.sample): draft for draft in drafts}
    pairs = [(draft_of[o.problem, o.sample], o) for o in graded if (o.problem, o.sample) in draft_of]
    multiples = [final.tokens / draft.tokens for draft, final in pairs if draft.tokens]
    claimed = [o for o in graded if o.claimed == "pass" and o.problem not in defective]
    judged = [o.synthesizes for o in graded if o.synthesizes is not None]
    costs = [o.cost for o in graded if o.cost is not None]
    return MethodSummary(
        name=graded[0].method,
        graded=len(graded),
        passed=sum(o.passed for o in graded),
        pass_at=_rates(graded, total),
        fixable=sum(not draft.passed and draft.problem not in defective for draft, _ in pairs),
        fixed=[_label(final) for draft, final in pairs if final.passed and not draft.passed],
        broke=[_label(final) for draft, final in pairs if draft.passed and not final.passed],
        claimed=len(claimed),
        false_passes=[_label(o) for o in claimed if not o.passed],
        synthesize=sum(judged) / len(graded) if judged else None,
        tokens=sum(o.tokens for o in graded),
        estimated=any(o.estimated for o in graded),
        token_multiple=median(multiples) if multiples else None,
        cost=sum(costs) if costs else None,
        seconds=sum(o.seconds for o in graded),
    )


def _rates(graded: Sequence[Outcome], total: int) -> list[Rate]:
    results: dict[str, list[bool]] = defaultdict(list)
    for outcome in graded:
        results[outcome.problem].append(outcome.passed)
    samples = max(map(len, results.values()))
    rates = []
    for k in sorted({samples, *(k for k in _USUAL_K if k < samples)}):
        rate = sum(pass_at(k, len(passes), sum(passes)) for passes in results.values()) / total
        low, high = wilson(rate, total)
        rates.append(Rate(k=k, rate=rate, low=low, high=high))
    return rates


def _label(outcome: Outcome) -> str:
    return outcome.problem if outcome.sample == 1 else f"{outcome.problem}#{outcome.sample}"
