"""The route stage: does the design fit the board's part, and meet its clock?"""

from typing import TYPE_CHECKING

from paircoder_rtl.oracle.stage import Stage
from paircoder_rtl.verdict import StageResult

if TYPE_CHECKING:
    from paircoder_rtl.fpga.routing import Request
    from paircoder_rtl.oracle.job import Job


def request_for(job: "Job") -> "Request":
    """The job's design, with its board, clocks, pins and build settings."""
    from paircoder_rtl.fpga.routing import Request, choose_board
    from paircoder_rtl.fpga.settings import BuildSettings

    checks = job.checks
    board = choose_board(checks.board, job.elaboration, pinned=bool(checks.pins or checks.constraints))
    return Request(
        job.reader,
        job.elaboration,
        board,
        checks.clocks,
        checks.pins,
        checks.constraints,
        checks.seed,
        checks.timeout,
        board_was_named=checks.board is not None,
        settings=BuildSettings.parse(checks.build, board.family),
    )


def run(job: "Job") -> StageResult:
    from paircoder_rtl.fpga import routing

    result = routing.route(request_for(job), job.folder(routing.STAGE))
    result.attachments = [job.keep(made.path, made.kind) for made in result.attachments]
    return result


STAGE = Stage(
    "route",
    run,
    needs=("lint", "synthesize"),
    wanted=lambda checks: checks.board or checks.clocks or checks.pins or checks.constraints or checks.build,
)
