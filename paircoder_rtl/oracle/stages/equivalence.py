"""The equivalence stage: does the design behave like the one given as `against`?"""

from paircoder_rtl.oracle.job import Job
from paircoder_rtl.oracle.stage import Stage
from paircoder_rtl.verdict import StageResult


def run(job: Job) -> StageResult:
    from paircoder_rtl.oracle.equivalence import compare_designs

    return compare_designs(job)


STAGE = Stage("equivalence", run, needs=("lint",), wanted=lambda checks: checks.against)
