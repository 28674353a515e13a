"""Prove that the design behaves as another one does, or show inputs that part them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from paircoder_rtl.design.elaborate import Elaboration, elaborate, require_top
from paircoder_rtl.design.model import Design
from paircoder_rtl.design.outline import outline_of
from paircoder_rtl.design.sources import Sources, stage
from paircoder_rtl.formal.circuit import Circuit
from paircoder_rtl.formal.counterexample import Counterexample
from paircoder_rtl.formal.explicit import PAD, UnprovableError
from paircoder_rtl.formal.proof import Proof, prove
from paircoder_rtl.netlist.model import Netlist
from paircoder_rtl.netlist.yosys import TO_WORDS, Reader
from paircoder_rtl.oracle.differences import port_differences, shown, table
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.sim.vcd import write_vcd
from paircoder_rtl.verdict import Finding, StageResult

_NAME = "equivalence"
_COMMANDS = (*TO_WORDS, "opt_clean", "wreduce -keepdc -memx", "opt_clean", "write_json flat.json")
_STEP_NS = 10


def compare_designs(job: Job) -> StageResult:
    assert job.checks.against is not None
    try:
        reader, elaboration = _old_design(job, job.checks.against)
        if differing := port_differences(elaboration.ports, job.ports, ("the old design", "the new one")):
            finding = Finding(rule="ports-differ", message="the ports differ: " + "; ".join(differing))
            return StageResult.judged(
                _NAME, [finding], summary="the ports differ", metrics={"proof": "refuted"}
            )
        _require_same_black_boxes(job, reader.sources)
        old = _circuit(reader, job.folder("equivalence-old"), "the old design")
        new = _circuit(job.reader, job.folder("equivalence-new"), "the new design")
        if all(port.direction == "input" for port in job.ports):
            raise UnprovableError("the design has no output to compare")
    except UnprovableError as error:
        return _undecided("unknown", str(error))
    timeout = job.checks.timeout
    proof = prove(old, new, job.folder("equivalence-proof"), max(timeout / 5, min(timeout, 10)))
    if proof.counterexample:
        return _refuted(job, proof, proof.counterexample)
    if proof.kind == "bounded":
        reason = f"no difference in the first {proof.depth} {proof.unit} {proof.reset}, which is not a proof"
        return _undecided("bounded", reason, ". A longer --timeout looks further.", depth=proof.depth)
    if proof.kind == "unknown":
        return _undecided("unknown", proof.reason)
    gaps = ["equivalence before the first reset has ended"] if proof.reset.levels else []
    gaps += ["equivalence at other parameter values"] if job.elaboration.parameters else []
    start = f" {proof.reset}" if old.registers or new.registers else ""
    summary = f"proven equal for all inputs{start}"
    warning = "the two start from different initial values, and their outputs differ until the first reset"
    findings = [job.finding("power-up-differs", warning, None, severity="warning")] * proof.power_up_differs
    return StageResult.judged(
        _NAME, findings, summary=summary, metrics={"proof": "complete"}, not_checked=gaps
    )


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
        before, after = (
            [
                unit.body
                for code in each.code().values()
                for unit in outline_of(code).units
                if unit.name == name
            ]
            for each in (old, job.sources)
        )
        if before != after:
            raise UnprovableError(f"the black box `{name}` has changed, and the prover cannot look into it")


def _circuit(reader: Reader, folder: Path, name: str) -> Circuit:
    done = reader.run(folder, _COMMANDS)
    try:
        if not done.ok:
            raise UnprovableError(reader.sources.restore_names(done.error))
        return Circuit.lower(Netlist.load(folder / "flat.json", reader.top), folder, reader.timeout)
    except UnprovableError as error:
        raise UnprovableError(f"in {name}: {error}") from error


def _undecided(kind: str, summary: str, remedy: str = "", **metrics: int) -> StageResult:
    finding = Finding(rule=f"equivalence-{kind}", blame="tool", message=summary + remedy)
    return StageResult.judged(
        _NAME,
        [finding],
        summary=summary,
        metrics={"proof": kind, **metrics},
        not_checked=[f"equivalence: {summary}"],
    )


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
    return StageResult.judged(
        _NAME,
        [Finding(rule="not-equivalent", message=message, file=job.sources.origin(file), line=line)],
        summary=message,
        metrics={"proof": "refuted", "steps": len(rows)},
        evidence=f"Inputs that part the two designs, from power-up.{legend}\n{table(rows, 2)}",
        attachments=[job.keep(path, "waveform")],
        details={"output": output, "trace": rows[-1000:]},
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
