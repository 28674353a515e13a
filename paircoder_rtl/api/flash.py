"""`flash`: check a design, build it for a board's pins, and load it."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from paircoder_rtl.api.options import Chosen, as_given, choose
from paircoder_rtl.design.model import Design, Testbench
from paircoder_rtl.domains.rtl.craft import RtlCraft
from paircoder_rtl.errors import InputError, UnavailableError
from paircoder_rtl.fpga import board_top, frequency, programmers, routing
from paircoder_rtl.fpga.boards import Board, Memory, load_board
from paircoder_rtl.fpga.routing_report import RouteDetails
from paircoder_rtl.option_kinds import existing, takes
from paircoder_rtl.options import DesignOptions, FlashOptions
from paircoder_rtl.oracle import check as oracle
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.oracle.inputs import Inputs
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.oracle.stages.route import request_for
from paircoder_rtl.outputs import copy_into, is_among
from paircoder_rtl.pair.record import RunRecord, read_record
from paircoder_rtl.toolchain.cache import cache_dir, digest
from paircoder_rtl.toolchain.scratch import temporary_folder
from paircoder_rtl.verdict import Record, StageListener, StageResult, Status, Verdict, Versioned, worst

Reason = Literal["untested", "failed", "inconclusive", "changed", "timing", "fit", "clock", "power-up"]

_REASON_BY_RULE: dict[str, Reason] = {
    "timing": "timing",
    "does-not-fit": "fit",
    "wrong-clock": "clock",
    "dead-at-power-up": "power-up",
    "held-in-reset": "power-up",
}
_KEPT_FROM_RUN = (
    *DesignOptions.declared(),
    "simulator",
    "pass_lines",
    "fail_lines",
    "allow_latches",
    "simulation_only",
    "waiver_files",
    "related_clocks",
)
_KEPT_FOR_SAME_BOARD = ("board", "clock", "pins", "constraints", "build")


class Objection(Record):
    """A reason not to load the design."""

    reason: Reason
    status: Status
    message: str


class FlashResult(Versioned):
    status: Status
    board: str
    programmed: bool = False
    message: str = ""
    objections: list[Objection] = []
    """They stop the loading unless it is forced."""
    memory: Memory | None = None
    command: list[str] = []
    bitstream: Path | None = None
    pins: dict[str, str] = {}
    verdict: Verdict | None = None


@takes(FlashOptions)
def flash(options: FlashOptions) -> FlashResult:
    """Load a run folder's design, or sources that pass `tests`. `notify` is told before any write."""
    if not (options.files or options.target):
        raise InputError("flash needs a run folder, source files or --target, or else --self-test.")
    record = None if options.target else _run_record(options.files)
    chosen = _from_run(options, record) if record else choose(existing(options.files), options)
    result = _flash(chosen, record)
    if result.verdict:
        chosen.note_in(result.verdict)
    return result


def _flash(chosen: Chosen[FlashOptions], record: RunRecord | None) -> FlashResult:
    options, design = chosen.options, chosen.design
    force, dry_run = options.force, options.dry_run
    # A board's real frequency would undo the scaling that lets a test end in seconds.
    scaled = tuple(filter(frequency.is_time_constant, design.parameters))
    benches = [replace(bench, own_values=scaled) for bench in chosen.checks.tests]
    checks = replace(chosen.checks, tests=tuple(benches))
    if checks.board is None:
        raise InputError(f"flash needs --board. {programmers.ask_for_board()}")
    if dry_run and checks.on_board not in (None, "virtual"):
        raise InputError(
            "--on-board with a serial port writes to the board, which --dry-run forbids. Drop one."
        )
    board = load_board(checks.board)
    # Refuses bad flags before the long work.
    programmers.plan(board, Path(), write_flash=options.write_flash, serial=options.serial)

    if options.out:
        _refuse_to_replace_own_files(options.out, board, Inputs.read(design, checks).files)

    objections = _objections_to_run(record) if record else []
    if not benches:
        message = "the design has no test. Give one with --test"
        objections.append(Objection(reason="untested", status="inconclusive", message=message))
    if objections and not force:
        return _refusal(board, objections, None)
    with temporary_folder() as scratch:
        sources = Inputs.read(design, checks).sources
        verdict = _check(design, checks, options)
        if record:
            verdict = RtlCraft(record.spec).excused(verdict, record.exemptions)
        if Inputs.read(design, checks).sources.digest != sources.digest:
            message = "the sources changed while they were being checked"
            objections.append(Objection(reason="changed", status="inconclusive", message=message))
        objections += _objections_to(verdict, tested=bool(benches))
        if verdict.top is None or (objections and not force):
            return _refusal(board, objections, verdict, can_force=verdict.top is not None)
        built = _build(Job(design, checks, sources, [], scratch), board, options.out, options.on_stage)
    stages = [*(stage for stage in verdict.stages if stage.name != built.name), built]
    verdict = Verdict.of(stages, **verdict.subject)
    objections += _objections_to_build(built)
    bitstream = next((made.path for made in built.attachments if made.kind == "bitstream"), None)
    if bitstream is None or (objections and not force):
        return _refusal(board, objections, verdict, can_force=bitstream is not None)

    plan = programmers.plan(board, bitstream, write_flash=options.write_flash, serial=options.serial)
    result = FlashResult(
        status="pass",
        board=board.name,
        message=f"Dry run: nothing was written. {plan.notice} {board.note}".strip(),
        objections=objections,
        memory=plan.memory,
        command=list(plan.command),
        bitstream=bitstream,
        pins=built.read(RouteDetails).pins,
        verdict=verdict,
    )
    if dry_run:
        return result
    options.notify(f"{plan.notice} {board.note}".strip())
    try:
        programmers.load(plan)
    except UnavailableError as error:
        return result.model_copy(update={"status": "inconclusive", "message": str(error)})
    message = f"{plan.programmer.tool} reports that the {plan.memory} of the {board.title} holds the design."
    return result.model_copy(update={"programmed": True, "message": message})


def _refuse_to_replace_own_files(out: Path, board: Board, inputs: list[Path]) -> None:
    """Our constraints always lie beside our top, and name its ports."""
    top, pins = out / board_top.FILE, out / f"pins{board.family.constraints_suffix}"
    is_foreign = pins.is_file() and not (top.is_file() and b"pin_" in pins.read_bytes())
    for path in (top, pins):
        if is_among(path, inputs) or (path == pins and is_foreign):
            raise InputError(f"--out {out} would overwrite your {path.name}. Choose another folder.")


def _run_record(given: Sequence[Path]) -> RunRecord | None:
    if not any(path.is_dir() for path in given):
        return None
    if len(given) > 1:
        raise InputError("flash takes one run folder, or source files, but not both.")
    # `generate --board-top` leaves the module that suits the pins in a run of its own.
    with_top = given[0] / "board-top"
    record = read_record(with_top if with_top.is_dir() else given[0])
    if record.domain != "rtl" or not record.files:
        raise InputError(f"The run in {given[0]} left no Verilog design to flash.")
    return record


def _from_run(options: FlashOptions, record: RunRecord) -> Chosen[FlashOptions]:
    """The run's settings, under those given now. Its clock and pins belong to its own board."""
    its_board = record.options.get("board")
    same_board = its_board is None or options.board in (None, its_board)
    kept = (*_KEPT_FROM_RUN, *(_KEPT_FOR_SAME_BOARD if same_board else ()))
    recorded = {name: record.options[name] for name in kept if record.options.get(name)}
    options = options.over({"seed": record.seed, "top": record.verdict.top, **recorded})
    options = options.but(tests=[*options.tests, *record.user_tests])
    options.check()
    chosen = as_given(existing([record.out / name for name in record.files]), options)
    if record.reused:
        from paircoder_rtl.api.context import built_on

        chosen = replace(chosen, design=built_on(chosen.design, record.options["context"]))
    written = existing([record.out / record.test] if record.test else [])
    tests = (*chosen.checks.tests, *(Testbench(path, generated=True) for path in written))
    return replace(chosen, checks=replace(chosen.checks, tests=tests, generated=True))


def _objections_to_run(record: RunRecord) -> list[Objection]:
    objections = []
    if record.status != "pass":
        reason: Reason = "failed" if record.status == "fail" else "inconclusive"
        message = f"the run ended as {record.status}" + (f" ({record.reason})" if record.reason else "")
        objections.append(Objection(reason=reason, status=record.status, message=message))
    changed = [
        name
        for name in filter(None, (*record.files, record.test))
        if hashlib.sha256((record.out / name).read_bytes()).hexdigest() != record.digests.get(name)
    ]
    if changed:
        message = f"{', '.join(changed)} changed since the verdict. Flash the sources with --test"
        objections.append(Objection(reason="changed", status="inconclusive", message=message))
    return objections


def _check(design: Design, checks: Checks, options: FlashOptions) -> Verdict:
    """All but the route stage, which the final build takes the place of."""
    return oracle.check(
        design,
        replace(
            checks,
            skip=(routing.STAGE,) * bool(checks.on_board),
            pins={},
            constraints=None,
            clocks={},
            build={},
            board=checks.on_board and checks.board,
        ),
        out=options.out,
        cache=options.cache,
        on_stage=options.on_stage,
        on_note=options.notify,
    )


def _objections_to(verdict: Verdict, tested: bool) -> list[Objection]:
    if verdict.status != "pass":
        stages = ", ".join(stage.name for stage in verdict.stages if stage.status == verdict.status)
        reason: Reason = "failed" if verdict.status == "fail" else "inconclusive"
        return [
            Objection(
                reason=reason, status=verdict.status, message=f"the verdict is {verdict.status} ({stages})"
            )
        ]
    simulated = verdict.stage("simulate")
    if tested and not (simulated and simulated.status == "pass"):
        return [Objection(reason="untested", status="inconclusive", message="no test ran")]
    return []


def _build(job: Job, board: Board, out: Path | None, on_stage: StageListener | None) -> StageResult:
    request = replace(request_for(job), board=board, to_flash=True)
    if on_stage:
        on_stage(routing.STAGE, None)
    began = time.monotonic()
    folder = job.folder(routing.STAGE)
    try:
        built = routing.route(request, folder)
    except UnavailableError as error:
        built = StageResult.unavailable(routing.STAGE, str(error))
    built.seconds = round(time.monotonic() - began, 2)
    if on_stage:
        on_stage(routing.STAGE, built)
    # Named after its contents, so that a printed command always loads what was checked.
    contents = digest(*(made.path.read_bytes() for made in built.attachments if made.kind == "bitstream"))
    home = out or cache_dir() / "flash" / f"{job.top}-{board.name}-{contents[:8]}"
    inputs = Inputs.read(job.design, job.checks).files
    try:
        for source in (*folder.glob(board_top.FILE), *folder.glob("pins.*")):
            copy_into(home, source, inputs)
        for made in built.attachments:
            made.path = copy_into(home, made.path, inputs).absolute()
    except OSError as error:
        raise InputError(
            f"Cannot write to {home}: {error.strerror}. Choose another folder with --out."
        ) from None
    return built


def _objections_to_build(built: StageResult) -> list[Objection]:
    return [
        Objection(
            reason=_REASON_BY_RULE.get(
                finding.rule, "failed" if finding.blame == "artifact" else "inconclusive"
            ),
            status="fail" if finding.blame == "artifact" else "inconclusive",
            message=finding.message,
        )
        for finding in built.errors
    ]


def _refusal(
    board: Board, objections: list[Objection], verdict: Verdict | None, can_force: bool = True
) -> FlashResult:
    reasons = " ".join(f"Refused: {objection.message}." for objection in objections[:3])
    return FlashResult(
        status=worst(["inconclusive", *(objection.status for objection in objections)]),
        board=board.name,
        message=f"{reasons} Nothing was written" + ("; --force overrides this." if can_force else "."),
        objections=objections,
        verdict=verdict,
    )
