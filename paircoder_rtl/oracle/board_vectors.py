"""One passing run of a test, recorded as vectors that the design is known to agree with."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from pathlib import Path

from paircoder_rtl.design.model import Parameters
from paircoder_rtl.fpga import flow
from paircoder_rtl.fpga.harness.dut import Dut, HarnessLimit, Wiring, examine
from paircoder_rtl.fpga.harness.recording import Read, Recording, port_signals
from paircoder_rtl.fpga.harness.rehearsal import Rehearsed, rehearse
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.oracle.simulated_top import design_parameters
from paircoder_rtl.oracle.testrun import TestRun
from paircoder_rtl.sim import simulator
from paircoder_rtl.sim.vcd import Signal, Vcd
from paircoder_rtl.testkit import trace


@dataclass(frozen=True)
class Recorded:
    run: TestRun
    parameters: Parameters
    dut: Dut
    scope: dict[str, Signal]
    """The waveform's signals in the design."""
    recording: Recording
    rehearsed: Rehearsed

    @property
    def compared(self) -> int:
        """The output bits that some vector compares."""
        return reduce(or_, (vector.mask for vector in self.rehearsed.vectors), 0)

    def cycles(self, steps: int = sys.maxsize) -> int:
        """Of the design's clock, within the first `steps`. Without a clock, each step counts."""
        wiring, edges = self.dut.wiring, 0
        for vector in self.rehearsed.vectors:
            taken = min(vector.times, steps)
            steps -= taken
            edges += taken if vector.tick or not wiring.clock else 0
        return (edges + 1) // 2 if wiring.both_edges else edges

    def gaps(self) -> list[str]:
        masks = self.dut.wiring.output_masks
        ports = {port.name for port in self.dut.wiring.ports}
        read = {name.partition("[")[0] for name in self.run.trace.read} if self.recording.reads else set()
        lists = {
            "outputs that no vector compares": [name for name in masks if not masks[name] & self.compared],
            "signals inside the design": sorted(read - ports),
            "values that were read before they settled": sorted(self.recording.fleeting),
            "values that rest on X": [name for name in masks if masks[name] & self.rehearsed.unknown],
        }
        return [f"on the board, {what}: {', '.join(names)}" for what, names in lists.items() if names]


@dataclass(frozen=True)
class _Reads:
    """The log is read anew for each pass over the waveform, as it may be larger than memory."""

    log: Path
    wiring: Wiring

    def __iter__(self) -> Iterator[Read]:
        widths = {port.name: port.width for port in self.wiring.outputs}
        for read, settled in trace.reads(self.log):
            port = read.name.partition("[")[0]
            if port in widths:
                whole = len(read.value) == widths[port] and not read.value.strip("01xz")
                yield Read(read.time, port, read.value if whole else None, settled)


def record(job: Job, run: TestRun) -> Recorded:
    """Raises HarnessLimit."""
    instances = design_parameters(job, run.staged, run.parameters)
    if len(instances) != 1:
        raise HarnessLimit(
            f"it uses {job.top} at several parameter values" if instances else f"it has no {job.top}"
        )
    folder = job.folder("vectors")
    flow.export(replace(job.reader, parameters=instances[0]), folder)
    dut = examine(folder / flow.DESIGN, job.top, job.checks.timeout)
    waveform = Vcd(run.waveform or _dumped(job, run))
    direct = run.simulated.top == job.top
    inside, known = run.simulated.prefix(job.top), waveform.scope(run.simulated.top)
    scope = {name.removeprefix(inside): known[name] for name in known if name.startswith(inside)}
    signals = port_signals(scope, dut.wiring.ports)
    reads = _Reads(run.reads, dut.wiring) if direct and run.reads.is_file() else None
    recording = Recording(waveform, signals, dut.wiring, reads)
    if _is_cut_off(run, waveform, signals, reads or ()):
        raise HarnessLimit("its waveform was cut off before the test ended")
    models = job.primitives.simulation if job.primitives else ""
    rehearsed = rehearse(recording, dut, models, folder, job.checks.timeout)
    return Recorded(run, instances[0], dut, scope, recording, rehearsed)


def _is_cut_off(run: TestRun, waveform: Vcd, signals: Mapping[str, Signal], reads: Iterable[Read]) -> bool:
    """Icarus stamps the time at which it ends, but goes on without a waveform once that is too large.

    Verilator's waveform ends at its last change. It fails the run if it cannot write, so an early end is
    whole unless it breaks a line or the test later read a value that it does not show.
    """
    with waveform.path.open("rb") as file:
        size = file.seek(-1, os.SEEK_END) + 1
        if file.read() != b"\n":
            return True
    end = waveform.end_time
    if run.simulator == "icarus":
        # Only the hook, which also logs the reads, gives the end of a test in the waveform's units.
        early = run.reads.is_file() and any(end < case.end for case in run.cases)
        return early or size >= simulator.LARGEST_WAVEFORM
    last = {name: found[-1].value for name, found in waveform.last_changes(signals, end).items() if found}
    return any(read.time > end and read.value not in (None, last.get(read.port)) for read in reads)


def _dumped(job: Job, run: TestRun) -> Path:
    """A plain bench that passed ran with no waveform."""
    if run.built.run(job.checks.timeout, waves=True).timed_out or run.waveform is None:
        raise HarnessLimit("it left no whole waveform to record")
    return run.waveform
