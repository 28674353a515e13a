"""Prove that the design behaves as another one does, or show inputs that part them."""

import time
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

from paircoder_rtl.debug.account import Account, Column, Table
from paircoder_rtl.debug.digits import READ_AT_A_GLANCE, difference_of, in_words
from paircoder_rtl.debug.drivers import Drivers, source_line
from paircoder_rtl.design.elaborate import Elaboration, elaborate, require_top
from paircoder_rtl.design.model import Design
from paircoder_rtl.design.sources import Sources, stage
from paircoder_rtl.design.versions import shared_files, with_own_files, wording
from paircoder_rtl.formal.circuit import Circuit
from paircoder_rtl.formal.counterexample import Counterexample
from paircoder_rtl.formal.explicit import PAD, UnprovableError, is_large, same_memories
from paircoder_rtl.formal.proof import Kind, Proof, assumptions, prove
from paircoder_rtl.formal.sums import reorder_like
from paircoder_rtl.netlist.model import Netlist
from paircoder_rtl.netlist.yosys import TO_WORDS, Reader
from paircoder_rtl.oracle.differences import ROWS, port_differences, shown, table
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.sim.vcd import write_vcd
from paircoder_rtl.verdict import Finding, Record, StageResult

_NAME = "equivalence"
_MOST_DRIVERS = 4
_COMMANDS = (*TO_WORDS, "opt_clean", "wreduce -keepdc -memx", "opt_clean", "write_json flat.json")
_STEP_NS = 10


class Equivalence(Record):
    """What `StageResult.read` gives for this stage."""

    proof: Kind = "unknown"
    depth: int = 0
    """A `bounded` proof covers so many `unit`s after the reset."""
    unit: str = "cycles"
    assumptions: list[str] = []
    """In words, what a `complete` or `bounded` proof takes for granted."""
    power_up_differs: bool = False
    """Declared initial values part the designs until the first reset."""
    unproven: list[str] = []
    """Registers whose logic the solver could not settle."""


def compare_designs(job: Job) -> StageResult:
    assert job.checks.against is not None
    against = with_own_files(job.checks.against, job.design)
    try:
        reader, elaboration = _old_design(job, against)
        if differing := port_differences(elaboration.ports, job.ports, ("the old design", "the new one")):
            finding = Finding(rule="ports-differ", message="the ports differ: " + "; ".join(differing))
            return _result(Equivalence(proof="refuted"), [finding], summary="the ports differ")
        shared = _shared_files(job, against, reader.sources)
        _require_same_black_boxes(job, reader.sources)
        if all(port.direction == "input" for port in job.ports):
            raise UnprovableError("the design has no output to compare")
        proof, old, new = _prove(job, {"the old design": reader, "the new design": job.reader})
    except UnprovableError as error:
        return _undecided(Equivalence(), str(error))
    if proof.counterexample:
        return _refuted(job, proof, proof.counterexample)
    found = Equivalence(
        proof=proof.kind,
        depth=proof.depth,
        unit=proof.unit,
        assumptions=[*assumptions(proof, old, new), *shared] if proof.kind != "unknown" else [],
        power_up_differs=proof.power_up_differs,
        unproven=list(proof.unproven),
    )
    hard = ", ".join(f"`{name}`" for name in proof.unproven[:8])
    hard = hard and f". The solver could not settle the logic in front of {hard}"
    if proof.kind == "bounded":
        reason = f"no difference in the first {proof.depth} {proof.unit} {proof.reset}, which is not a proof"
        return _undecided(found, reason, f"{hard}. A longer --timeout looks further.")
    if proof.kind == "unknown":
        return _undecided(found, proof.reason, hard)
    gaps = ["equivalence before the first reset has ended"] if proof.reset.levels else []
    gaps += ["equivalence at other parameter values"] if job.elaboration.parameters else []
    start = f" {proof.reset}" if old.registers or new.registers else ""
    warning = "the two start from different initial values, and their outputs differ until the first reset"
    findings = [job.finding("power-up-differs", warning, None, severity="warning")] * proof.power_up_differs
    return _result(found, findings, summary=f"proven equal for all inputs{start}", not_checked=gaps)


def _prove(job: Job, readers: Mapping[str, Reader]) -> tuple[Proof, Circuit, Circuit]:
    """First with every memory that both designs have left closed, which costs nothing."""
    folder, timeout = job.folder("equivalence-proof"), job.checks.timeout
    netlists = {}
    for name, reader in readers.items():
        own = job.folder("equivalence")
        if not (done := reader.run(own, _COMMANDS)).ok:
            raise UnprovableError(f"in {name}: {reader.sources.restore_names(done.error)}")
        netlists[name] = Netlist.load(own / "flat.json", reader.top)
    reorder_like(*netlists.values())
    same = same_memories(*netlists.values())
    large = {name for name in same if is_large(netlists["the old design"], name)}
    seconds = job.checks.solver_seconds
    for kept in (same, large):
        old, new = (_lowered(name, each.copy(), folder, timeout, kept) for name, each in netlists.items())
        began = time.monotonic()
        if job.checks.may_settle_x and (settled := old.with_unknowns_of(new)):
            # A difference under one reading of an x is no fault.
            proof = prove(settled, deepcopy(new), folder, began + seconds)
            if proof.kind in ("complete", "bounded"):
                return proof, settled, new
        proof = prove(old, new, folder, began + seconds)
        seconds -= time.monotonic() - began
        if not proof.needs_contents or same == large or seconds <= 0:
            break
    return proof, old, new


def _lowered(name: str, netlist: Netlist, folder: Path, seconds: float, kept: set[str]) -> Circuit:
    try:
        return Circuit.lower(netlist, folder, seconds, kept)
    except UnprovableError as error:
        raise UnprovableError(f"in {name}: {error}") from error


def _shared_files(job: Job, against: Design, old: Sources) -> list[str]:
    """A change to a file that both designs read cannot show."""
    shared = shared_files(against, job.design, (old, job.sources))
    for path, rival in shared.items():
        if rival:
            raise UnprovableError(
                f"both designs read {path}, though one has a different {rival} beside it. "
                "Give each design as a .f list that names its own folders with +incdir+"
            )
    return [f"Both designs read the same {', '.join(path.name for path in shared)}."] if shared else []


def _old_design(job: Job, design: Design) -> tuple[Reader, Elaboration]:
    """Its top is the one it was given, else the module of the new top's name, else the only top it has."""
    sources = stage(design)
    library, timeout = job.reader.black_boxes, job.checks.timeout
    top = (design.top or job.top) if sources.declaration(design.top or job.top) else None
    found = elaborate(sources, top, library=library, timeout=timeout)
    require_top(found, top, {})
    given = {**job.design.parameters, **design.parameters}
    if parameters := {name: value for name, value in given.items() if name in found.parameters}:
        found = elaborate(sources, found.top, parameters, library=library, timeout=timeout)
    if not found.top:
        error = found.errors[0]
        raise UnprovableError(
            f"the old design is broken: {sources.origin(error.file)}:{error.line}: {error.message}"
        )
    reader = replace(job.reader, sources=sources, top=found.top, parameters=parameters)
    return replace(reader, systemverilog=found.systemverilog), found


def _require_same_black_boxes(job: Job, old: Sources) -> None:
    """Yosys drops the body of such a module, so the proof would not see it change."""
    for name in job.elaboration.black_boxes:
        if wording(old, name) != wording(job.sources, name):
            raise UnprovableError(f"the black box `{name}` has changed, and the prover cannot look into it")


def _result(found: Equivalence, findings: list[Finding], **fields: object) -> StageResult:
    result = StageResult.judged(_NAME, findings, **fields)
    result.metrics = {
        "proof": found.proof,
        **({"depth": found.depth} if found.depth else {}),
        **result.metrics,
    }
    result.details |= found.model_dump()
    return result


def _undecided(found: Equivalence, summary: str, remedy: str = "") -> StageResult:
    finding = Finding(rule=f"equivalence-{found.proof}", blame="tool", message=summary + remedy)
    return _result(found, [finding], summary=summary, not_checked=[f"equivalence: {summary}"])


def _refuted(job: Job, proof: Proof, found: Counterexample) -> StageResult:
    output, last = found.output, found.steps[-1]
    unit = "cycle" if proof.unit == "cycles" else "step"
    when = f" at {unit} {len(found.steps) - 1}" if len(found.steps) > 1 else ""
    message = (
        f"`{output}` is {shown(last.new[output])}{when}, where the old design gives {shown(last.old[output])}"
    )
    rows = [
        {unit: str(number)}
        | {name: shown(value) for name, value in _driven(step.inputs).items()}
        | {f"{output} (old)": shown(step.old[output]), f"{output} (new)": shown(step.new[output])}
        for number, step in enumerate(found.steps)
    ]
    legend = " A clock is 1 where its active edge follows the row." if found.edges else ""
    widths = {port.name: port.width for port in job.ports}
    changes = list(_changes(found))
    path = job.folder("equivalence-waves") / "counterexample.vcd"
    write_vcd(path, job.top, {name: widths[name.rpartition(".")[2]] for name in changes[0][1]}, changes)
    file, line = job.elaboration.modules[job.top]
    account = _account(job, found, message, unit)
    return _result(
        Equivalence(proof="refuted", unit=proof.unit),
        [Finding(rule="not-equivalent", message=message, file=job.sources.origin(file), line=line)],
        summary=message,
        metrics={"steps": len(rows)},
        evidence="\n".join(
            [f"Inputs that part the two designs, from power-up.{legend}", table(rows, 2), *account.notes]
        ),
        attachments=[job.keep(path, "waveform")],
        details={"output": output, "trace": rows[-1000:], "failures": [account.model_dump()]},
    )


def _account(job: Job, found: Counterexample, headline: str, unit: str) -> Account:
    """For a report to draw, with the old design's output as the expected one."""
    output, steps, count = found.output, found.steps[-ROWS:], len(found.steps)
    widths = {port.name: port.width for port in job.ports}

    def column(name: str, width: int, values: list[int], role: str = "") -> Column:
        return Column(name=name, width=width, values=[f"{value:x}" for value in values], role=role)

    new, old = [step.new[output] for step in steps], [step.old[output] for step in steps]
    width = widths.get(output) or max(1, *(value.bit_length() for value in new + old))
    inputs = [
        column(name, widths[name], [step.inputs[name] for step in steps])
        for name in steps[0].inputs
        if name in widths
    ]
    difference = difference_of(f"{new[-1]:0{width}b}", f"{old[-1]:0{width}b}")
    synthesis = None if "synthesize" in job.checks.skip else job.synthesis()
    netlist = synthesis.elaborated if synthesis and synthesis.is_elaborated else None
    drivers = Drivers(job.sources.code(), netlist, job.top)
    return Account(
        test="against the old design",
        headline=headline,
        time=0,
        notes=[in_words(difference)] if width > READ_AT_A_GLANCE else [],
        table=Table(
            times=[f"{unit} {number}" for number in range(count - len(steps), count)],
            failing=len(steps) - 1,
            clock=None,
            columns=[
                *inputs,
                column(output, width, new, "failing"),
                column("old design", width, old, "expected"),
            ],
        ),
        difference=difference,
        lines=[source_line(job.sources, place) for place in drivers.all_of(output)[:_MOST_DRIVERS]],
        machines=[],
        traces=[],
    )


def _driven(inputs: Mapping[str, int], pad: str = "") -> dict[str, int]:
    """The real inputs, and what the outside puts on each port that the design can leave undriven."""
    return {
        pad + name.removeprefix(PAD) if name.startswith(PAD) else name: value
        for name, value in inputs.items()
        if name.startswith(PAD) or not name.startswith("$")
    }


def _changes(found: Counterexample) -> Iterator[tuple[int, dict[str, int]]]:
    """A cycle starts with the clock edge that ended the one before."""
    clocks = {name for name, _ in found.edges}

    def levels(ticks: Mapping[str, int]) -> dict[str, int]:
        values = dict.fromkeys(clocks, 0)
        for (name, position), active in found.edges.items():
            values[name] |= (ticks.get(name, 0) >> position & 1 == active) << position
        return values

    before: Mapping[str, int] = {}
    for number, step in enumerate(found.steps):
        old = {f"old.{name}": value for name, value in step.old.items()}
        yield number * _STEP_NS, _driven(step.inputs, "outside.") | levels(before) | step.new | old
        yield number * _STEP_NS + _STEP_NS // 2, levels({})
        before = step.inputs
    yield len(found.steps) * _STEP_NS, {}
