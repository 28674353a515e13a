"""A design's figures on the part, over several placements, since one alone is noise."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import replace

from paircoder_rtl.fpga import measure
from paircoder_rtl.fpga.measure import Placement, Synthesized
from paircoder_rtl.fpga.settings import BuildSettings
from paircoder_rtl.optimizing import inspection
from paircoder_rtl.optimizing.figures import Figures, median_and_spread
from paircoder_rtl.optimizing.guard import Guarded
from paircoder_rtl.optimizing.workbench import Workbench
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.pair.domain import Candidate
from paircoder_rtl.toolchain import progress
from paircoder_rtl.verdict import Finding, StageResult, status_of

STAGE = "measure"
_SEARCH_SEEDS, _FRESH_SEEDS, _FRESH_FROM = 3, 5, 1000
_NOISE = 0.95


class Measurer:
    def __init__(self, workbench: Workbench, checks: Checks) -> None:
        """`checks` name the board, the clocks and the build settings."""
        self._workbench, self._checks = workbench, checks
        self.search_seeds = [(checks.seed + n) % 2**31 for n in range(_SEARCH_SEEDS)]
        self.fresh_seeds = [(checks.seed + _FRESH_FROM + n) % 2**31 for n in range(_FRESH_SEEDS)]
        self._first: Figures | None = None
        self._clock: str | None = None

    def measure(
        self,
        candidate: Candidate,
        guarded: Guarded | None,
        seeds: Sequence[int],
        settings: BuildSettings | None = None,
        is_promising: Callable[[Figures], bool] = lambda figures: True,
    ) -> StageResult:
        """Its details are `Figures`. The first design that is measured is the original."""
        checks = self._checks if settings is None else replace(self._checks, build=settings.as_option())
        design = self._workbench.run(inspection.synthesize, candidate, checks, (), {})
        placed = self._place(design, seeds[:1])
        if self._first is None:
            self._clock = next(iter(placed[0].clocks), None) if placed else None
        if placed and placed[0].fmax_mhz and is_promising(self._figures(design, placed, guarded)):
            placed += self._place(design, seeds[1:])
        figures = self._figures(design, placed, guarded)
        self._first = self._first or figures
        findings = [finding for it in placed[:1] for finding in it.findings if finding.blame == "tool"]
        return StageResult.judged(
            STAGE,
            [*findings, *self._slower_clocks(figures)],
            summary=str(figures),
            metrics={"fmax_mhz": figures.fmax_mhz} if figures.fmax_mhz else {},
            evidence=measure.describe(design, *placed),
            details=figures.model_dump(mode="json"),
            not_checked=["the delays to and from pins", *(placed[0].not_checked if placed else ())],
        )

    def _place(self, design: Synthesized, seeds: Sequence[int]) -> list[Placement]:
        submit = self._workbench.executor.submit
        futures = [submit(measure.place, design, seed) for seed in seeds if design.fits]
        with progress.working("placements", total=len(futures)) as work:
            work.count = lambda: sum(future.done() for future in futures)
            return [future.result() for future in futures]

    def _figures(self, design: Synthesized, placed: Sequence[Placement], guarded: Guarded | None) -> Figures:
        area = design.request.board.family.area
        counted = {name: use for name, use in design.resources.items() if name in area}
        figures = Figures(
            resources={name: use.used for name, use in counted.items()},
            area=round(sum(use.used / use.available for use in counted.values() if use.available), 8),
            **(guarded.model_dump(exclude={"guard", "covers"}) if guarded else {}),
        )
        # A seed that cannot be routed counts as 0 MHz.
        figures.seeds = {it.seed: it.clocks.get(self._clock or "", it.fmax_mhz or 0) for it in placed}
        if any(figures.seeds.values()):
            figures.fmax_mhz, figures.spread_mhz = median_and_spread(list(figures.seeds.values()))
            figures.clocks = {
                name: statistics.median(it.clocks.get(name, 0) for it in placed) for name in placed[0].clocks
            }
        if figures.fmax_mhz and figures.cycles:
            figures.test_microseconds = round(figures.cycles / figures.fmax_mhz, 3)
        met = [status_of(it.findings) != "fail" for it in placed]
        figures.meets_clock = not self._checks.clocks or 2 * sum(met) > len(met)
        return figures

    def _slower_clocks(self, figures: Figures) -> list[Finding]:
        assert self._first
        asked, findings = self._checks.clocks, []
        for name, mhz in figures.clocks.items():
            before = self._first.clocks.get(name, 0)
            # With no target given, a clock is held to what it reached in the original.
            floor = min(asked.get(name, asked.get("", before)), before * _NOISE)
            if name != self._clock and mhz < floor:
                message = f"the clock {name} falls from {before:g} to {mhz:g} MHz, and must keep {floor:.1f}"
                findings.append(Finding(rule="other-clock-slower", message=message))
        return findings
