"""What the guard asks of the oracle. Each function takes and gives plain data, so any executor can run it."""

import json
from dataclasses import dataclass, field, replace
from typing import Any

from paircoder_rtl.design.elaborate import Elaboration
from paircoder_rtl.design.model import Design, Parameters
from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.fpga import measure
from paircoder_rtl.netlist import clocks, names, resets
from paircoder_rtl.netlist.model import Netlist
from paircoder_rtl.optimizing import structure
from paircoder_rtl.oracle import stages
from paircoder_rtl.oracle.check import check
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.oracle.simulated_top import design_parameters
from paircoder_rtl.oracle.stages.route import request_for
from paircoder_rtl.oracle.testrun import TestRun
from paircoder_rtl.sim.vcd import Vcd
from paircoder_rtl.toolchain.cache import digest
from paircoder_rtl.verdict import Verdict

TRAFFIC_LOG = "traffic_*.log"
_COMPARISONS = ("$eq", "$ne", "$eqx", "$nex", "$lt", "$le", "$gt", "$ge")


@dataclass
class Survey:
    """A design at one set of values. Only `verdict` is filled where that is no pass."""

    verdict: Verdict = field(default_factory=lambda: Verdict(status="inconclusive"))
    elaboration: Elaboration = field(default_factory=Elaboration)
    outline: structure.Outline | None = None
    fingerprint: str = ""
    """Changes with the logic, and not with names."""
    clocks: list[str] = field(default_factory=list)
    resets: dict[str, int] = field(default_factory=dict)
    literals: list[int] = field(default_factory=list)
    """The constants that it compares with."""


@dataclass
class Simulated:
    verdict: Verdict = field(default_factory=lambda: Verdict(status="inconclusive"))
    values: list[Parameters] = field(default_factory=list)
    """The design's parameters in each run."""
    cycles: dict[str, int] = field(default_factory=dict)
    """By test, at the shipped values if it runs there."""
    logs: dict[str, dict[str, Any]] = field(default_factory=dict)
    """From the traffic bench, by its plan's name."""


def only(checks: Checks, *wanted: str) -> Checks:
    """With these stages alone. The user may skip those that guard nothing."""
    asked = set(wanted) - ({"lint", "crossings"} & set(checks.skip))
    return replace(checks, skip=tuple(name for name in stages.NAMES if name not in asked))


def judge(design: Design, checks: Checks, cache: bool) -> Verdict:
    return _portable(check(design, checks, cache=cache))


def survey(design: Design, checks: Checks, keep: tuple[str, ...]) -> Survey:
    found = Survey()

    def inspect(job: Job, verdict: Verdict) -> None:
        if verdict.status == "pass":
            netlist = job.synthesis().elaborated
            found.elaboration, found.outline = job.elaboration, structure.outline(design, checks, keep)
            found.fingerprint, found.literals = _fingerprint(netlist), _literals(netlist)
            found.clocks = clocks.clock_ports(netlist)
            flags = [port.name for port in job.ports if port.direction == "input" and port.width == 1]
            acting = {reset.port for reset, _ in resets.resets(netlist).values()}
            found.resets = {
                name: resets.reset_level(netlist, name)
                for name in flags
                if names.is_reset(name) or (name in acting and names.mentions_reset(name))
            }

    found.verdict = _portable(check(design, only(checks, "lint", "synthesize", "crossings"), inspect=inspect))
    return found


def simulate(design: Design, checks: Checks, clock: str | None) -> Simulated:
    """With `clock`, its rising edges are counted."""
    found = Simulated()

    def inspect(job: Job, verdict: Verdict) -> None:
        counted: dict[str, TestRun] = {}
        for run in job.runs:
            values = design_parameters(job, run.staged, run.parameters)
            found.values += values
            logs = {path.stem: json.loads(path.read_bytes()) for path in run.folder.glob(TRAFFIC_LOG)}
            found.logs |= logs
            if values and not logs and (run.staged.name not in counted or any(map(job.is_shipped, values))):
                counted[run.staged.name] = run
        if clock and verdict.status == "pass":
            found.cycles = {name: _cycles(job, run, clock) for name, run in counted.items()}

    found.verdict = _portable(check(design, only(checks, "simulate"), inspect=inspect))
    return found


def synthesize(design: Design, checks: Checks) -> measure.Synthesized:
    found = []
    verdict = check(
        design, only(checks), inspect=lambda job, _: found.append(measure.synthesize(request_for(job)))
    )
    if not found:
        raise UnavailableError(verdict.evidence)
    return found[0]


def _cycles(job: Job, run: TestRun, clock: str) -> int:
    if run.waveform is None:
        run.built.run(job.checks.timeout, waves=True)
    if run.waveform is None:
        raise UnavailableError(f"{run.staged.name} left no waveform, so its cycles cannot be counted")
    waves, inside = Vcd(run.waveform), run.simulated.elaboration.watched_path
    name = clock if run.simulated.top == job.top else f"{inside.partition('.')[2]}.{clock}"
    signal = waves.scope(run.simulated.top).get(name)
    return waves.rises(signal) if signal else 0


def _portable(verdict: Verdict) -> Verdict:
    for stage in verdict.stages:
        stage.attachments = []
    return verdict


def _fingerprint(netlist: Netlist) -> str:
    def constants(bits: list[int | str]) -> str:
        return "".join(bit if isinstance(bit, str) else "-" for bit in bits)

    cells = [
        repr((cell.type, cell.parameters, {pin: constants(bits) for pin, bits in cell.pins.items()}))
        for cell in netlist.cells
    ]
    wires = [f"{constants(port.bits)}" for port in netlist.ports.values()]
    initial = [wire.attributes["init"] for wire in netlist.nets.values() if "init" in wire.attributes]
    return digest(sorted(cells), wires, sorted(initial), sorted(it.size for it in netlist.memories.values()))


def _literals(netlist: Netlist) -> list[int]:
    operands = [cell.pins[pin] for cell in netlist.cells if cell.type in _COMPARISONS for pin in "AB"]
    texts = ["".join(map(str, reversed(bits))) for bits in operands if bits and set(bits) <= {"0", "1"}]
    return sorted({int(text, 2) for text in texts})
