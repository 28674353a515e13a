"""Size, speed and kill rate against a target's limits, and against the base."""

from paircoder_rtl.config import Budgets
from paircoder_rtl.gating.result import TargetVerdict
from paircoder_rtl.verdict import Blame, Finding, StageResult

_NEEDS = {
    "luts": "synthesis",
    "flip_flops": "synthesis",
    "fmax_mhz": "a board or a clock",
    "kill_rate": "mutants and a test",
}
_LIMITS = {"max_luts": "luts", "max_flip_flops": "flip_flops", "min_fmax_mhz": "fmax_mhz"}
_ALLOWANCES = {
    "max_lut_growth_percent": "luts",
    "max_flip_flop_growth_percent": "flip_flops",
    "max_fmax_loss_percent": "fmax_mhz",
    "max_kill_loss": "kill_rate",
}
_ROUNDING = 1e-9


def judge_budgets(budgets: Budgets, verdict: TargetVerdict, *, in_base: bool) -> StageResult | None:
    """None where no budget applies. `min_kill` is not here: the mutate stage holds the test to it."""
    given = budgets.model_dump(exclude_none=True)
    applied = {
        key: metric for key, metric in (_LIMITS | (_ALLOWANCES if in_base else {})).items() if key in given
    }
    if not applied:
        return None
    findings, gaps = [], []
    for key, metric in applied.items():
        limit, now, change = given[key], verdict.metric(metric), verdict.changes.get(metric)
        # A weaker test is no fault of the design.
        blame: Blame = "test" if metric == "kill_rate" else "artifact"
        if now is None:
            message = f"{key} is set, but {metric} was not measured: that needs {_NEEDS[metric]}"
            findings.append(Finding(rule="budget-not-measured", blame="tool", message=message))
        elif key in _LIMITS:
            if now < limit if key.startswith("min") else now > limit:
                findings.append(
                    Finding(rule="over-budget", message=f"{metric} is {now:g}, and {key} is {limit:g}")
                )
        elif change is None:
            gaps.append(f"{key}: {metric} could not be measured at the base")
        else:
            worse = change.now - change.base if "growth" in key else change.base - change.now
            if worse > (limit * change.base / 100 if key.endswith("percent") else limit) + _ROUNDING:
                message = f"{metric} went {change}, and {key} is {limit:g}"
                findings.append(Finding(rule="over-budget", blame=blame, message=message))
    if gaps and not findings:
        return StageResult.skipped("budgets", "; ".join(gaps), *gaps)
    summary = f"{len(applied) - len(findings) - len(gaps)} of {len(applied)} met"
    return StageResult.judged("budgets", findings, summary=summary, not_checked=gaps)
