"""Speed and size on a real part, for comparing designs: map once, then place with many seeds.

The design is timed between registers, exactly as the route stage times one with no pins. No bitstream
is made. Arguments and results are plain data, so both steps can run on any executor, and the tools'
output is cached by its inputs.
"""

import zlib
from dataclasses import dataclass, replace

from paircoder_rtl.errors import InputError
from paircoder_rtl.fpga import evidence, flow, routing
from paircoder_rtl.fpga.paths import TimingReport
from paircoder_rtl.fpga.size import SizeReport
from paircoder_rtl.netlist.model import Netlist
from paircoder_rtl.toolchain.scratch import temporary_folder
from paircoder_rtl.verdict import Finding, Record


@dataclass(frozen=True)
class Synthesized:
    request: routing.Request
    resources: dict[str, flow.Use]
    """By nextpnr's names, after packing. They include the added registers, as the route stage's do."""
    added_registers: int
    size: SizeReport
    netlists: dict[str, bytes]
    """Compressed, for `place`."""

    @property
    def fits(self) -> bool:
        """As far as packing can tell."""
        return all(use.used <= use.available for use in self.resources.values())


class Placement(Record):
    seed: int
    fmax_mhz: float | None
    """Of the clock with the least slack. None if the design does not fit, or has nothing to time."""
    clocks: dict[str, float]
    """The Fmax of each."""
    findings: list[Finding]
    """The route stage's: a missed clock or no room is the design's fault, an untimed clock the tool's."""
    not_checked: list[str]
    timing: TimingReport | None


def synthesize(request: routing.Request) -> Synthesized:
    """Pins and constraints in the request are ignored. Raises InputError and UnavailableError."""
    request = replace(request, cached=True)
    with temporary_folder() as folder:
        design = flow.export(request.reader, folder)
        if refusal := routing.check_design(request, design):
            raise InputError(refusal.message)
        routing.map_alone(request, folder)
        report = routing.route_enclosed(request, design, folder, pack_only=True)
        kept = (flow.EXPORTED, flow.GENERIC, flow.MAPPED)
        netlists = {name: zlib.compress((folder / name).read_bytes(), 1) for name in kept}
        return Synthesized(request, report.routed.use, report.added, report.size, netlists)


def place(design: Synthesized, seed: int, *, explain: bool = True) -> Placement:
    """`seed` outranks the one in the settings. Without `explain`, there is no timing report."""
    request = replace(design.request, settings=replace(design.request.settings, seed=seed))
    with temporary_folder() as folder:
        for name, content in design.netlists.items():
            (folder / name).write_bytes(zlib.decompress(content))
        report = routing.route_enclosed(request, Netlist.load(folder / flow.EXPORTED), folder)
        clocks = {clock.name: round(clock.fmax_mhz, 2) for clock in report.clocks}
        return Placement(
            seed=seed,
            fmax_mhz=next(iter(clocks.values()), None),
            clocks=clocks,
            findings=[*report.faults[0], *report.gaps],
            not_checked=report.untimed_paths,
            timing=report.timing if explain else None,
        )


def describe(design: Synthesized, *placements: Placement) -> str:
    """The evidence for a seat: the first placement in full, and what holds over them all."""
    board, placement = design.request.board, placements[0] if placements else None
    used = [f"{kind} {use.used} of {use.available}" for kind, use in design.resources.items() if use.used]
    lines = [f"{board.part}, with {design.added_registers} registers added at the ports: {', '.join(used)}."]
    timing = placement.timing if placement else None
    if placement and placement.clocks:
        rates = ", ".join(f"{name} reaches {mhz:.1f} MHz" for name, mhz in placement.clocks.items())
        lines.append(f"With seed {placement.seed}, {rates}.")
    lines.append(evidence.render(board, timing, design.size))
    reports = {it.seed: it.timing for it in placements if it.timing and it.timing.paths}
    return "\n".join([*lines, *evidence.over_seeds(reports)])
