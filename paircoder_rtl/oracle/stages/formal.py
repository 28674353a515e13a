"""Stage `formal`: prove assertions and bus rules. Unasked, it says how many there are."""

from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.oracle.formal.attached import bus_checkers, bus_count
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.oracle.stage import Stage
from paircoder_rtl.verdict import StageResult

_UNASKED_SECONDS = 20


def run(job: Job) -> StageResult:
    if not job.checks.formal:
        return _standard_buses(job) if job.checks.proves_buses else _unproved(job, bus_count(job))
    from paircoder_rtl.oracle.formal.proving import prove_all
    from paircoder_rtl.oracle.formal.reporting import report

    return report(job, prove_all(job, bus_checkers(job)), asked=True)


def _standard_buses(job: Job) -> StageResult:
    from paircoder_rtl.oracle.formal.proving import prove
    from paircoder_rtl.oracle.formal.reporting import report

    try:
        if not (checkers := bus_checkers(job, proves_guesses=False)):
            return _unproved(job, bus_count(job))
        seconds = min(job.checks.solver_seconds, _UNASKED_SECONDS)
        result = report(job, prove(job, checkers, seconds, own=False), asked=False)
    except UnavailableError:
        return _unproved(job, bus_count(job))
    result.not_checked += _unproved(job, sum(each.is_guess for each in checkers)).not_checked
    return result


def _may_have_properties(job: Job) -> bool:
    return bool(bus_count(job)) or _may_assert(job)


def _may_assert(job: Job) -> bool:
    return any(b"assert" in job.sources.files[name] for name in job.sources.origins)


def _unproved(job: Job, buses: int) -> StageResult:
    counts = {"assertion": 0, "bus": buses}
    if _may_assert(job):
        from paircoder_rtl.design.properties import written_assertions

        counts["assertion"] = len(written_assertions(job.sources, job.top))
    plural = {"assertion": "assertions", "bus": "buses"}
    what = " and ".join(f"{n} {word if n == 1 else plural[word]}" for word, n in counts.items() if n)
    gaps = [f"{what} went unproved; --formal proves them"] * bool(what)
    result = StageResult.skipped("formal", f"{what} not proved", *gaps, required=False)
    result.metrics = {plural[word]: count for word, count in counts.items()}
    return result


STAGE = Stage(
    "formal", run, overlaps=("lint",), wanted=lambda checks: checks.formal, concerns=_may_have_properties
)
