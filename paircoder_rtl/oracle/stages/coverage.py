"""The coverage stage: which lines ran, and which bits toggled?"""

from paircoder_rtl.oracle.job import Job
from paircoder_rtl.oracle.stage import Stage
from paircoder_rtl.verdict import StageResult


def run(job: Job) -> StageResult:
    from paircoder_rtl.oracle.coverage import measure_coverage

    return measure_coverage(job)


STAGE = Stage("coverage", run, needs=("simulate",), wanted=lambda checks: checks.coverage)
