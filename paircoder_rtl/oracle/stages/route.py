"""The route stage: does the design fit the board's part, and meet its clock?"""

from typing import TYPE_CHECKING

from paircoder_rtl.oracle.stage import Stage
from paircoder_rtl.verdict import StageResult

if TYPE_CHECKING:
    from paircoder_rtl.oracle.job import Job


def run(job: "Job") -> StageResult:
    from paircoder_rtl.fpga import routing

    checks = job.checks
    request = routing.Request(
        job.reader,
        job.elaboration,
        routing.choose_board(checks.board, job.elaboration, pinned=bool(checks.pins or checks.constraints)),
        checks.clocks,
        checks.pins,
        checks.constraints,
        checks.seed,
        checks.timeout,
        board_was_named=checks.board is not None,
    )
    result = routing.route(request, job.folder(routing.STAGE))
    result.attachments = [job.keep(made.path, made.kind) for made in result.attachments]
    return result


STAGE = Stage(
    "route",
    run,
    needs=("lint", "synthesize"),
    wanted=lambda checks: checks.board or checks.clocks or checks.pins or checks.constraints,
)
