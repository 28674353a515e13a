"""The board stage: does the chip answer the tests as the simulation did?"""

from paircoder_rtl.oracle.job import Job
from paircoder_rtl.oracle.stage import Stage
from paircoder_rtl.verdict import StageResult


def run(job: Job) -> StageResult:
    from paircoder_rtl.oracle.on_board import replay_on_board

    return replay_on_board(job)


STAGE = Stage("board", run, needs=("simulate", "synthesize", "route"), wanted=lambda checks: checks.on_board)
