"""Play each test's vectors into the design on a chip, real or virtual."""

from paircoder_rtl.debug.explain import explain
from paircoder_rtl.debug.gtkw import write_view
from paircoder_rtl.design.values import describe
from paircoder_rtl.errors import InputError
from paircoder_rtl.fpga.boards import load_board
from paircoder_rtl.fpga.families import MOST_READABLE
from paircoder_rtl.fpga.harness import building, session, virtual
from paircoder_rtl.fpga.harness.building import Built, Target
from paircoder_rtl.fpga.harness.dut import Dut, HarnessLimit
from paircoder_rtl.fpga.harness.evidence import write_difference
from paircoder_rtl.fpga.harness.link import LinkError, Mismatch
from paircoder_rtl.fpga.harness.session import Played
from paircoder_rtl.fpga.pll import same_frequency
from paircoder_rtl.oracle.board_vectors import Recorded, record
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.testkit.mismatch import shown
from paircoder_rtl.testkit.trace import Case, Evidence
from paircoder_rtl.verdict import Attachment, Finding, Metric, StageResult

_STAGE = "board"

_CAUSES = (
    "The same vectors pass in simulation. Look for state that is not reset, a clock made by logic, a latch, "
    "or a memory that is read and written at one address in one cycle."
)


def replay_on_board(job: Job) -> StageResult:
    try:
        target = _target(job)
    except HarnessLimit as refusal:
        return _skipped([str(refusal)])
    simulated = job.result("simulate")
    if not (job.runs and simulated and simulated.status == "pass"):
        return _skipped(["it needs a test that passes in simulation"])

    session.require_port(_where(job))
    builds: dict[tuple[str, int], Built] = {}
    done: list[tuple[Recorded, Built, Played]] = []
    refusals: list[str] = []
    for test_run in job.runs:
        try:
            recorded = record(job, test_run)
            if not recorded.compared:
                message = (
                    "the test reads no output while it has a known value, so the board would check nothing."
                )
                finding = test_run.staged.finding("nothing-to-compare", message)
                return StageResult.judged(_STAGE, [finding], summary="there was nothing to compare")
            vectors = recorded.rehearsed.vectors
            key = (recorded.dut.verilog, vectors[0].inputs)
            if key not in builds:
                with building.building(recorded.dut, target.board) as seconds:
                    job.notify(f"building the harness for {target.board.name}, about {seconds:.0f} s")
                    builds[key] = building.build_harness(recorded.dut, key[1], target, job.folder(_STAGE))
            played = session.play(builds[key], vectors, target, _where(job), job.notify)
        except HarnessLimit as refusal:
            refusals.append(f"{test_run.staged.name}: {refusal}")
            continue
        except LinkError as error:
            finding = Finding(rule="board-link", blame="tool", message=str(error))
            return StageResult.judged(_STAGE, [finding], summary="the board could not be used")
        done.append((recorded, builds[key], played))
        if played.mismatch:
            return _mismatch(job, target, recorded, builds[key], played, played.mismatch)
    return _skipped(refusals, len(done)) if refusals else _passed(job, target, done)


def _where(job: Job) -> str:
    where = job.checks.on_board or ""
    return session.VIRTUAL if where.lower() == session.VIRTUAL else where


def _target(job: Job) -> Target:
    checks = job.checks
    is_virtual = _where(job) == session.VIRTUAL
    if not (checks.board or is_virtual):
        raise InputError(f"--on-board {checks.on_board} needs --board, to say what is on that port.")
    family = job.primitives.family if job.primitives else MOST_READABLE
    board = load_board(checks.board or family.default_board)
    pads = building.harness_pads(board, checks.uart_pins, is_virtual)
    divider = virtual.DIVIDER if is_virtual else building.baud_divider(board)
    return Target(board, pads, divider, checks.board_mode, checks.seed, checks.timeout, checks.clocks)


def _skipped(reasons: list[str], passed: int = 0) -> StageResult:
    reasons = list(dict.fromkeys(reasons))
    summary = "; ".join(reasons) + (f" (other runs, {passed} in all, passed)" if passed else "")
    return StageResult.skipped(_STAGE, summary, *(f"on the board, {reason}" for reason in reasons))


def _passed(job: Job, target: Target, done: list[tuple[Recorded, Built, Played]]) -> StageResult:
    board = target.board
    kinds = {played.kind for _, _, played in done}
    kind = "netlist" if "netlist" in kinds else kinds.pop()
    cycles = sum(recorded.cycles() for recorded, _, _ in done)
    bursts = [recorded.rehearsed.vectors for recorded, built, _ in done if built.plan.burst]
    at_full_rate = sum(map(session.cycles_at_full_rate, bursts))
    metrics: dict[str, Metric] = {
        "kind": kind,
        "cycles": cycles,
        "mode": "burst" if len(bursts) == len(done) else "stepped",
        "cycles_at_full_rate": at_full_rate,
        "retries": sum(played.retries for _, _, played in done),
    }
    rates = sorted({round(built.mhz(board), 3) for _, built, _ in done if built.plan.burst})
    metrics |= {"clock_mhz": rates[0]} if at_full_rate else {}
    gaps = [] if kind == "physical" else [f"real hardware: the board was a simulation of the {kind}"]
    for recorded, built, played in done:
        gaps += recorded.gaps()
        gaps += [f"the bitstream: {played.why_netlist}"] if played.why_netlist else []
        gaps += _clock_gaps(recorded.dut, built, target)
    at = " or ".join(f"{mhz:g}" for mhz in rates)
    rate = f", {at_full_rate} of them at {at} MHz" if at_full_rate else ", stepped" * (not bursts)
    summary = f"{cycles} cycles matched on {session.describe(kind, target.board.name)}{rate}"
    return StageResult(
        name=_STAGE, status="pass", summary=summary, metrics=metrics, not_checked=list(dict.fromkeys(gaps))
    )


def _clock_gaps(dut: Dut, built: Built, target: Target) -> list[str]:
    gaps = [f"on the board, the design's {kind}: the harness gave its outputs" for kind in dut.clock_makers]
    if not dut.wiring.clock:
        return gaps
    asked, ran = dut.clock_mhz(target.board, target.clocks), built.mhz(target.board)
    if not built.plan.burst:
        rate = f"on the board, a clock of {asked:.5g} MHz" if asked else "the board's clock rate"
        gaps.append(f"{rate}: {built.why_stepped or 'the test was stepped on request'}")
    elif asked and ran < asked and not same_frequency(ran, asked):
        gaps.append(f"on the board, a clock of {asked:.5g} MHz: it ran at {ran:.5g}, as {built.why_slower}")
    return gaps


def _mismatch(
    job: Job, target: Target, recorded: Recorded, built: Built, played: Played, mismatch: Mismatch
) -> StageResult:
    run, folder = recorded.run, job.folder("mismatch")
    path = folder / "board.vcd"
    differs = write_difference(
        recorded.recording, recorded.rehearsed, mismatch, recorded.scope, job.top, path
    )
    name = next((case.name for case in run.cases if case.end >= differs.time), run.staged.name)
    told = Evidence(signal=differs.port, expected=differs.expected, actual=differs.actual)
    synthesis = job.synthesis(recorded.parameters)
    found = explain(
        path,
        top=job.top,
        ports=recorded.dut.wiring.ports,
        case=Case(name, "failed", differs.start, differs.time, evidence=told),
        sources=job.sources,
        netlist=synthesis.elaborated if synthesis.is_elaborated else None,
        work=folder,
    )
    place = session.describe(played.kind, target.board.name)
    mhz = round(built.mhz(target.board), 3)
    rate: dict[str, Metric] = {"clock_mhz": mhz} if built.plan.burst and recorded.dut.wiring.clock else {}
    place += f" in bursts of {mhz:g} MHz" * bool(rate)
    at = f" at {describe(recorded.parameters)}" if recorded.parameters else ""
    message = (
        f"on {place}, {name}{at}: {differs.port} is {shown(differs.actual)}, expected "
        f"{shown(differs.expected)}, at {recorded.recording.waveform.time_text(differs.time)}. {_CAUSES}"
    )
    finding = job.finding("board-mismatch", message, None, test=run.staged.name)
    if found.file and found.line:
        finding.file, finding.line = found.file, found.line
    attachments = [job.keep(path, "waveform", "the simulation up to the mismatch, then the board's outputs")]
    if view := write_view(attachments[0].path, found):
        attachments.append(Attachment(kind="file", path=view, caption="a GTKWave view of the failure"))
    return StageResult.judged(
        _STAGE,
        [finding],
        summary=f"{differs.port} differs on {place}",
        metrics={
            "kind": played.kind,
            "cycles": recorded.cycles(mismatch.step),
            "retries": played.retries,
            **rate,
        },
        evidence=f"{found.text}\nThe failing value is the board's; all other values are the simulation's.",
        attachments=attachments,
        details={"failures": [found.details]},
    )
