"""The mutate stage: do the tests notice faults planted in the design?"""

from paircoder_rtl.oracle.job import Job
from paircoder_rtl.oracle.stage import Stage
from paircoder_rtl.verdict import StageResult


def run(job: Job) -> StageResult:
    from paircoder_rtl.oracle.mutation.scoring import score_tests

    return score_tests(job)


STAGE = Stage(
    "mutate", run, needs=("simulate", "synthesize", "netlist"), wanted=lambda checks: checks.mutants
)
