"""Play the inputs of one test to two designs, and find the shortest stretch in which their outputs part.

The test's expected values play no part, so it may be one that fails.
"""

import itertools
import shutil
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from paircoder_rtl.design.model import Design, Parameters, Port, Testbench
from paircoder_rtl.design.values import describe
from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.netlist.names import is_clock
from paircoder_rtl.oracle import netlist_wrapper
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.oracle.differences import ROWS, port_differences, shown, table
from paircoder_rtl.oracle.inputs import Inputs
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.oracle.simulated_top import simulated_top
from paircoder_rtl.oracle.testrun import build_test
from paircoder_rtl.sim import simulator, stimulus
from paircoder_rtl.sim.cocotb_python import cocotb_python
from paircoder_rtl.sim.stimulus import Response
from paircoder_rtl.sim.testing import BuiltTest
from paircoder_rtl.testkit import trace
from paircoder_rtl.toolchain import sandbox
from paircoder_rtl.toolchain.scratch import temporary_folder
from paircoder_rtl.verdict import Attachment, Finding, StageResult, Verdict, clip

_NAME = "witness"
_MODULE = "paircoder_witness"


@dataclass(frozen=True)
class _Difference:
    length: int
    case: str
    samples: list[Response]
    outputs: list[str]
    parameters: Parameters
    folders: Sequence[Path]


def compare(
    a: Design,
    b: Design,
    test: Testbench,
    checks: Checks,
    *,
    out: Path | None = None,
    names: tuple[str, str] = ("first", "second"),
) -> Verdict:
    """The stimulus is what the test does to `a`, up to its failing check. Waveforms are copied into `out`."""
    checks = replace(checks, tests=(test,), against=None, board=None)
    with temporary_folder() as work:
        try:
            if checks.generated or test.generated:
                sandbox.require_isolation()
            jobs = [_job(design, checks, work / str(number)) for number, design in enumerate((a, b))]
            return Verdict.of([_compare(jobs, names, out)], top=jobs[0].top, seed=checks.seed)
        except UnavailableError as error:
            return Verdict.of([StageResult.unavailable(_NAME, str(error))], seed=checks.seed)


def _job(design: Design, checks: Checks, work: Path) -> Job:
    work.mkdir()
    inputs = Inputs.read(design, checks)
    job = Job(design, checks, inputs.sources, inputs.tests, work)
    if not job.top or job.elaboration.errors:
        raise UnavailableError("one of the two designs does not compile")
    return job


def _compare(jobs: Sequence[Job], names: tuple[str, str], out: Path | None) -> StageResult:
    first, staged = jobs[0], jobs[0].tests[0]
    if differing := port_differences(first.ports, jobs[1].ports, names):
        raise UnavailableError("the ports differ: " + "; ".join(differing))
    if staged.problem:
        return StageResult.judged(_NAME, [staged.problem], summary="the test does not run")
    two_way = any(port.direction == "inout" for port in first.ports)
    if (
        two_way
        or not staged.test.is_cocotb
        or staged.test.sources
        or not cocotb_python(staged.test.python).hooked
    ):
        raise UnavailableError(
            "only a cocotb test that drives the design's own input ports can be played again"
        )
    differences: list[_Difference] = []
    steps, stopped = 0, False
    for parameters in staged.parameter_sets:
        recording, cases = _record(first, parameters)
        folders = [_play(job, parameters, first.ports, recording) for job in jobs]
        stopped |= any(case.outcome in ("failed", "crashed") for case in cases)
        played = (stimulus.read(folder, first.ports, "output") for folder in folders)
        responses = stimulus.responses(stimulus.read(recording.parent, first.ports, "input"), *played)
        for case, samples in _by_case(responses, cases):
            steps += 1
            if found := _first_difference(samples):
                differences.append(_Difference(found[0], case, found[1], found[2], parameters, folders))
    if differences:
        return _disagreement(min(differences, key=lambda each: each.length), names, out)
    if not steps:
        return StageResult.judged(_NAME, [staged.finding("test-broken", "it drives no input.")])
    gaps = ["what the test would have done after it failed"] if stopped else []
    return StageResult(
        name=_NAME, status="pass", summary="the outputs agree throughout the test", not_checked=gaps
    )


def _record(job: Job, parameters: Parameters) -> tuple[Path, list[trace.Case]]:
    built = _build(job, parameters, stimulus.recorder(job.top, job.ports, "input"))
    done = built.run(job.checks.timeout)
    cases = [case for case in built.trace(done).cases if case.outcome != "skipped"]
    recording = built.build.folder / stimulus.INPUTS
    if not cases or not recording.is_file():
        raise UnavailableError(f"the test did not run: {clip(done.output.strip(), 400)}")
    return recording, cases


def _play(job: Job, parameters: Parameters, ports: Sequence[Port], recording: Path) -> Path:
    # The wait lets the last change through a design that has delays.
    body = stimulus.recorder(job.top, ports, "output") + stimulus.player(job.top, ports, "#10000 $finish;")
    made = replace(_build(job, parameters, body).build, python=None)
    shutil.copy(recording, made.folder)
    done = made.run(job.checks.timeout, waves=True)
    if not done.ok or "_added.v" not in done.output.rpartition("$finish")[0].rpartition("\n")[2]:
        raise UnavailableError(
            f"a design did not run to the end of the inputs: {clip(done.output.strip(), 400)}"
        )
    return made.folder


def _build(job: Job, parameters: Parameters, body: str) -> BuiltTest:
    """On the source, or on its netlist where Icarus refuses the source."""
    staged, added = job.tests[0], netlist_wrapper.ADDED
    # The stimulus is of the design's own ports, whatever top the test names.
    simulated = simulated_top(job, staged)

    def build(replaced: dict[str, str]) -> BuiltTest:
        ours = f"{replaced.get(added, '')}\n`timescale 1ps/1ps\nmodule {_MODULE};\n{body}endmodule\n"
        on_top = replace(simulated, top=job.top)
        return build_test(
            job, staged, on_top, parameters, "icarus", replaced | {added: ours}, ["-s", _MODULE]
        )

    try:
        return build({})
    except simulator.BuildError as refusal:
        synthesis = job.synthesis(parameters)
        try:
            if synthesis.run.ok:
                return build(netlist_wrapper.alone(job, synthesis, parameters))
        except (simulator.BuildError, LookupError):
            pass
        reason = clip(job.sources.restore_names(str(refusal)), 400)
        raise UnavailableError(f"Icarus does not build one of the two designs: {reason}") from refusal


def _by_case(
    samples: Iterator[Response], cases: Sequence[trace.Case]
) -> Iterator[tuple[str, Iterator[Response]]]:
    driven = (s for s in samples if not s.inputs or any(bits.strip("xz") for bits in s.inputs.values()))
    return itertools.groupby(driven, lambda s: next((c for c in cases if s.time <= c.end), cases[-1]).name)


def _first_difference(samples: Iterator[Response]) -> tuple[int, list[Response], list[str]] | None:
    """An x against a value counts only if it lasts: before reset, one design may well have none."""
    recent: deque[Response] = deque(maxlen=8 * ROWS)
    differing: list[str] = []
    length = 0
    for sample in samples:
        length += 1
        recent.append(sample)
        a, b = sample.outputs
        differing = [name for name in a if a[name] != b[name]]
        if known := [
            n for n in differing if any(x + y in ("01", "10") for x, y in zip(a[n], b[n], strict=True))
        ]:
            return length, list(recent), known
    return (length, list(recent), differing) if differing else None


def _disagreement(found: _Difference, names: tuple[str, str], out: Path | None) -> StageResult:
    last, outputs = found.samples[-1], found.outputs[:3]
    clocks = [name for name, bits in last.inputs.items() if len(bits) == 1 and is_clock(name)]
    samples, legend = (found.samples, "") if clocks else ([last], "")
    if len(clocks) == 1:
        pairs = itertools.pairwise(samples)
        samples = [
            *(now for now, then in pairs if now.inputs[clocks[0]] + then.inputs[clocks[0]] == "01"),
            last,
        ]
        legend = f" Each row but the last is what a rising edge of {clocks[0]} sees."
    rows = [
        {"ns": f"{sample.time / 1000:.10g}"}
        | {name: shown(bits) for name, bits in sample.inputs.items() if [name] != clocks}
        | {
            f"{n} ({who})": shown(side[n])
            for n in outputs
            for who, side in zip(names, sample.outputs, strict=True)
        }
        for sample in samples
    ]
    values = (f"{shown(side[outputs[0]])} in {who}" for who, side in zip(names, last.outputs, strict=True))
    where = f"{found.case} at {describe(found.parameters)}" if found.parameters else found.case
    message = f"`{outputs[0]}` is {' and '.join(values)}, at {rows[-1]['ns']} ns of {where}"
    attachments = []
    for number, (who, folder) in enumerate(zip(names, found.folders, strict=True), 1):
        if out:
            out.mkdir(parents=True, exist_ok=True)
            kept = shutil.copyfile(folder / simulator.WAVEFORM, out / f"witness-{number}.vcd")
            attachments.append(Attachment(kind="waveform", path=kept, caption=who))
    return StageResult.judged(
        _NAME,
        [Finding(rule="designs-differ", message=message)],
        summary="the outputs differ",
        evidence=f"The same inputs on both designs.{legend}\n{table(rows, 2 * len(outputs))}",
        attachments=attachments,
        details={"outputs": found.outputs, "trace": rows[-ROWS:]},
    )
