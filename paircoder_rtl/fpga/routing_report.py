"""A routed design as a stage's result: use against capacity, Fmax per clock, and the lines at fault."""

import re
from collections.abc import Sequence
from functools import cached_property

from paircoder_rtl.design.elaborate import Elaboration
from paircoder_rtl.design.sources import Sources
from paircoder_rtl.fpga import evidence, flow, timing
from paircoder_rtl.fpga.boards import Board
from paircoder_rtl.fpga.causes import Place, SourceLine, Tracer
from paircoder_rtl.fpga.delays import Delays
from paircoder_rtl.fpga.paths import TimingReport, timing_report
from paircoder_rtl.fpga.size import SizeReport, size_report
from paircoder_rtl.fpga.timing import Clock
from paircoder_rtl.netlist.model import Cell, Netlist
from paircoder_rtl.verdict import Attachment, Finding, Metric, Record, Status


class ResourceUse(Record):
    name: str
    used: int
    available: int


class PathStep(Record):
    name: str
    kind: str
    delay_ns: float
    file: str | None
    line: int | None


class ClockDetails(Record):
    name: str
    fmax_mhz: float
    constraint_mhz: float | None
    is_bound: bool = False
    """The constraint is only the most that the clock can be."""
    status: Status | None = None
    path: list[PathStep]
    sources: list[SourceLine]


class RouteDetails(Record):
    """The `details` of the route stage."""

    board: str
    part: str
    added_registers: int
    resources: list[ResourceUse]
    clocks: list[ClockDetails]
    size: SizeReport
    timing: TimingReport | None
    pins: dict[str, str] = {}
    power_up_cycles: int = 0


class RoutingReport:
    def __init__(
        self,
        board: Board,
        routed: flow.Build,
        mapped: Netlist,
        sources: Sources,
        elaboration: Elaboration,
        clocks: list[Clock],
        added: Sequence[Cell] = (),
    ) -> None:
        """`added` are the registers that take the place of the pins."""
        self._board, self.routed, self._mapped, self._sources = board, routed, mapped, sources
        self._modules, self.clocks, self.added = elaboration.modules, clocks, len(added)
        self._tracer = Tracer(
            Netlist.load(routed.folder / flow.GENERIC), mapped, sources, board.family, added
        )
        self._paths = [self._tracer.critical_path(clock.path) for clock in clocks]
        self._sites = board.family.sites

    @property
    def metrics(self) -> dict[str, Metric]:
        counts = self._board.family.count(cell.type for cell in self._mapped.cells)
        return {"fmax_mhz": round(self.clocks[0].fmax_mhz, 2), **counts} if self.clocks else {**counts}

    @cached_property
    def timing(self) -> TimingReport | None:
        if not self.clocks:
            return None
        delays = Delays((self.routed.folder / flow.SDF).read_text(encoding="utf-8", errors="replace"))
        return timing_report(delays, self.clocks, self._tracer, self._board.family)

    @cached_property
    def size(self) -> SizeReport:
        family = self._board.family
        coarse = Tracer(Netlist.load(self.routed.folder / flow.COARSE), self._mapped, self._sources, family)
        return size_report(self._tracer.written, coarse, self._modules, family)

    @property
    def gaps(self) -> list[Finding]:
        return (
            timing.gaps(self.clocks, timing.untimed_ports(self.routed, self._mapped))
            if self.routed.fits
            else []
        )

    @property
    def untimed_paths(self) -> list[str]:
        gaps = ["the timing of paths between different clocks"] if len(self.clocks) > 1 else []
        mark, sdf = self._board.family.untimed_wires, self.routed.folder / flow.SDF
        if mark and sdf.is_file() and (lost := re.findall(mark.encode(), sdf.read_bytes())):
            gaps.append(f"the paths to {len(lost)} flip-flops, which nextpnr left out of its timing")
        untimed = {cell.type for cell in self._mapped.cells}.intersection(self._board.family.untimed_cells)
        return gaps + [f"the delay inside {kind}, which nextpnr does not know" for kind in sorted(untimed)]

    @property
    def evidence(self) -> str:
        """Nothing, unless the design is too slow or too large."""
        findings, causes = self.faults
        return (
            f"{causes}\n{evidence.render(self._board, self.timing, self.size, brief=True)}\n"
            if findings
            else ""
        )

    def attachments(self) -> list[Attachment]:
        full = self.routed.folder / "timing.txt"
        full.write_text(evidence.render(self._board, self.timing, self.size) + "\n", encoding="utf-8")
        return [
            Attachment(kind="log", path=self.routed.folder / flow.LOG, caption="nextpnr"),
            Attachment(kind="file", path=full, caption="timing and size"),
        ]

    @property
    def summary(self) -> str:
        parts = [
            f"{clock.name} reaches {clock.fmax_mhz:.1f} MHz"
            + (f" for {'at most ' * clock.is_bound}{clock.target_mhz:.4g}" if clock.target_mhz else "")
            + (f" ({clock.slack_ns:.1f} ns to spare)" if clock.target_mhz and clock.slack_ns >= 0 else "")
            for clock in self.clocks[:4]
        ]
        shown = [kind for kind, site in self._sites.items() if site.in_summary]
        parts += [self._use(kind) for kind, use in self.routed.use.items() if use.used and kind in shown]
        return f"{self._board.name}: {', '.join(parts)}"

    @property
    def details(self) -> RouteDetails:
        return RouteDetails(
            board=self._board.name,
            part=self._board.part,
            added_registers=self.added,
            size=self.size,
            timing=self.timing,
            resources=[
                ResourceUse(name=self._label(kind), used=use.used, available=use.available)
                for kind, use in self.routed.use.items()
                if use.used or kind in self._sites
            ],
            clocks=[
                ClockDetails(
                    name=clock.name,
                    fmax_mhz=round(clock.fmax_mhz, 2),
                    constraint_mhz=clock.target_mhz,
                    is_bound=clock.is_bound,
                    status=clock.status,
                    path=self._steps(clock, places),
                    sources=[self._tracer.located(place) for place in places],
                )
                for clock, places in zip(self.clocks, self._paths, strict=True)
            ],
        )

    @cached_property
    def faults(self) -> tuple[list[Finding], str]:
        """The findings, and the evidence that goes with them."""
        pairs = [
            self._missed(clock, places)
            for clock, places in zip(self.clocks, self._paths, strict=True)
            if clock.missed
        ]
        if not self.routed.fits:
            full = [kind for kind, use in self.routed.use.items() if use.used > use.available]
            pairs += [self._too_large(kind) for kind in full or [self._board.family.logic_site]]
        return [finding for finding, _ in pairs], "\n".join(text for _, text in pairs)

    def _missed(self, clock: Clock, places: list[Place]) -> tuple[Finding, str]:
        assert clock.target_mhz
        wires = sum(step.delay_ns for step in clock.path if step.kind == "routing")
        levels = sum(step.kind == "logic" for step in clock.path)
        route = f" from {places[0].what} to {places[-1].what}" if places else ""
        message = (
            f"{clock.name} reaches {clock.fmax_mhz:.1f} MHz on the {self._board.part}, "
            f"not {clock.target_mhz:.4g}: the path{route} takes {1000 / clock.fmax_mhz:.1f} ns "
            f"of {1000 / clock.target_mhz:.1f}"
        )
        lines = [
            f"Critical path of {clock.name}: {levels} levels of LUT or carry, {wires:.1f} ns of it in wires.",
            *dict.fromkeys(f"  {self._tracer.located(place)}" for place in places),
            "Do less between these registers: if the spec allows more latency, add pipeline stages.",
        ]
        worst = max(
            places[1:-1] or places[::-1], key=lambda place: (bool(place.line), place.cost), default=None
        )
        return self._finding("timing", message, worst), "\n".join(lines)

    def _too_large(self, kind: str) -> tuple[Finding, str]:
        consumers = self._tracer.consumers(kind)
        use = self.routed.use.get(kind)
        over = use is not None and use.used > use.available
        message = f"the design does not fit the {self._board.part}: " + (
            f"it needs {self._use(kind)}" if over else self.routed.no_room
        )
        finding = self._finding("does-not-fit", message, consumers[0][1] if consumers else None)
        holds_registers = kind == self._board.family.register_site
        if use and over and holds_registers and use.used - self.added <= use.available:
            message = (
                f"{message}, but up to {self.added} of them stand in for pins. Map its pins to settle it"
            )
            finding = finding.model_copy(update={"blame": "tool", "message": message})
        lines = [f"  {count} cells: {self._tracer.located(place)}" for count, place in consumers]
        return finding, "\n".join([f"Largest consumers of {self._label(kind)}:", *lines])

    def _label(self, kind: str) -> str:
        return self._sites[kind].label if kind in self._sites else kind

    def _use(self, kind: str) -> str:
        use = self.routed.use[kind]
        return f"{use.used} of {use.available} {self._label(kind)}"

    def _finding(self, rule: str, message: str, place: Place | None) -> Finding:
        file = self._sources.origin(place.file) if place and place.file else None
        return Finding(rule=rule, message=message, file=file, line=place.line if place else None)

    def _steps(self, clock: Clock, places: list[Place]) -> list[PathStep]:
        """nextpnr's own steps. Only the two ends have a source line for certain."""
        ends = {0: places[0], len(clock.path) - 1: places[-1]} if places else {}
        steps = []
        for index, step in enumerate(clock.path):
            names = self._mapped.labels_of(self._mapped.by_label.get(step.net, ""))
            end = self._tracer.located(ends.get(index, Place(names[0] if names else step.kind)))
            delay = round(step.delay_ns, 2)
            steps.append(
                PathStep(name=end.what, kind=step.kind, delay_ns=delay, file=end.file, line=end.line)
            )
        return steps
