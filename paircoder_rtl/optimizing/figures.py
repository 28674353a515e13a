"""What is sought, what a design measures on the part, and how the two make a score."""

import statistics
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from paircoder_rtl.pair.record import Standing
from paircoder_rtl.verdict import Finding, Record

GoalName = Literal["fmax", "area"]
Latency = Literal["fixed", "free"]
GuardKind = Literal["proof", "tests"]

DEFAULT_MIN_SPEED = 0.9
# A few seeds can agree by chance, and a mere reordering of lines moves synthesis by about this much.
_LEAST_SPEED_SPREAD, _AREA_SPREAD = 0.01, 0.005


class Figures(Record):
    fmax_mhz: float | None = None
    """The median over `seeds`, of the clock that had the least slack in the original."""
    spread_mhz: float = 0.0
    """The standard deviation over them."""
    seeds: dict[int, float] = {}
    clocks: dict[str, float] = {}
    meets_clock: bool = True
    resources: dict[str, int] = {}
    """By nextpnr's names."""
    area: float = 0.0
    """The sum of each resource's share of the part's capacity."""
    cycles: int | None = None
    """That the tests take."""
    test_microseconds: float | None = None
    latency_cycles: int | None = None
    """From the first transfer in to the first one out, with no stalls."""
    traffic_cycles: int | None = None
    """That the compared traffic takes with no stalls."""

    def speed_over(self, other: "Figures") -> float:
        """0 where either does not fit the part."""
        if not (self.fmax_mhz and other.fmax_mhz):
            return 0.0
        return self.fmax_mhz / other.fmax_mhz * (other.cycles or 1) / (self.cycles or 1)

    @property
    def chance(self) -> float:
        """The share of its speed that may be luck."""
        return max(self.spread_mhz / (self.fmax_mhz or 1), _LEAST_SPEED_SPREAD)

    def is_faster_than(self, other: "Figures") -> bool:
        return self.speed_over(other) * (1 - self.chance) > 1 + other.chance

    def __str__(self) -> str:
        parts = [f"{self.fmax_mhz:.1f} ± {self.spread_mhz:.1f} MHz" if self.fmax_mhz else "does not fit"]
        if self.cycles and self.test_microseconds:
            parts.append(f"{self.cycles:,} cycles ({self.test_microseconds:,.1f} µs)")
        return ", ".join([*parts, *(f"{used:,} {name}" for name, used in self.resources.items() if used)])


def median_and_spread(values: list[float]) -> tuple[float, float]:
    return round(statistics.median(values), 2), round(statistics.stdev(values), 2) if len(values) > 1 else 0.0


@dataclass(frozen=True)
class Aim:
    goal: GoalName = "fmax"
    latency: Latency = "fixed"
    has_clock: bool = False
    max_size: float | None = None
    min_speed: float | None = None
    limits: Mapping[str, int] = field(default_factory=dict)
    keep: tuple[str, ...] = ()

    @property
    def least_speed(self) -> float:
        """As a share of the original's."""
        if self.min_speed is not None:
            return self.min_speed
        return DEFAULT_MIN_SPEED if self.goal == "area" and not self.has_clock else 0.0

    def gain(self, new: Figures, old: Figures) -> float:
        """How many times as fast, or as small."""
        if self.goal == "fmax":
            return new.speed_over(old)
        return old.area / new.area if new.area else 1.0

    def standing(self, figures: Figures, original: Figures, evidence: str = "") -> Standing:
        score = self.gain(figures, original)
        speed, size = figures.speed_over(original), figures.area / (original.area or 1)
        ratios = f": {speed:.2f} times the speed, {size:.2f} times the area" * (figures != original)
        return Standing(
            score=score,
            spread=score * (figures.chance if self.goal == "fmax" else _AREA_SPREAD),
            meets=bool(figures.fmax_mhz) and figures.meets_clock and not self.oversize(figures, original),
            summary=f"{figures}{ratios}",
            evidence=evidence,
        )

    def is_better(self, figures: Figures, original: Figures) -> bool:
        return self.standing(figures, original).beats(self.standing(original, original))

    def oversize(self, figures: Figures, original: Figures) -> list[Finding]:
        faults = [
            f"it uses {figures.resources[name]} {name}, and may use {most}"
            for name, most in self.limits.items()
            if figures.resources.get(name, 0) > most
        ]
        if self.max_size and figures.area > self.max_size * original.area:
            faults.append(
                f"its area is {figures.area / original.area:.2f} times the original's, "
                f"and may be {self.max_size:g}"
            )
        return [Finding(rule="too-large", message=message) for message in faults]

    def too_slow(self, figures: Figures, original: Figures) -> list[Finding]:
        """A test with much idle time hides lost cycles, so the traffic's are held to the same floor."""
        if not (figures.fmax_mhz and original.fmax_mhz):
            return []
        floor, speed, faults = self.least_speed, figures.speed_over(original), []
        if self.goal == "fmax" and (figures.cycles or 0) > (original.cycles or 0) and self.has_clock:
            floor = max(floor, 1.0)
        if speed < floor:
            faults.append(f"it has {speed:.2f} of the original's speed and needs {floor:g}: {figures}")
        if figures.traffic_cycles and original.traffic_cycles:
            cycles = figures.traffic_cycles / original.traffic_cycles
            rate = figures.fmax_mhz / original.fmax_mhz / cycles
            if cycles > 1.1 and rate < (1.0 if self.goal == "fmax" else floor):
                faults.append(
                    f"with no stalls it takes {cycles:.2f} times the original's cycles, "
                    f"which leaves {rate:.2f} of its rate"
                )
        return [Finding(rule="too-slow", message=message) for message in faults]
