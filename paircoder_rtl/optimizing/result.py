"""What `optimize` hands back."""

from pathlib import Path

from paircoder_rtl.optimizing.figures import Figures, GoalName, GuardKind, Latency
from paircoder_rtl.pair.record import RunRecord
from paircoder_rtl.verdict import Record


class Change(Record):
    round: int
    what: str
    """In the Driver's words."""
    gain: float
    """How many times as fast or as small as the design before it, on the seeds of the search."""


class TradeOff(Record):
    """A guarded design that no other beats on both speed and area."""

    attempt: int
    figures: Figures
    patch: Path | None = None
    """None for the original."""


class Tuned(Record):
    build: dict[str, str]
    """For `--build`, or the `build` table of paircoder.toml."""
    flags: str
    fmax_mhz: float | None
    """What `verify` reaches with them. The seed is picked, so this lasts only while the source does."""
    meets_clock: bool = True


class Gains(Record):
    source: float = 1.0
    settings: float = 1.0


class OptimizeResult(RunRecord):
    patch: Path | None = None
    """None where no guarded gain was found."""
    root: Path = Path()
    """The folder that the patch's paths start from."""
    applied: bool = False
    goal: GoalName = "fmax"
    latency: Latency = "fixed"
    before: Figures | None = None
    after: Figures | None = None
    guard: GuardKind | None = None
    guard_covers: str = ""
    gains: Gains = Gains()
    changes: list[Change] = []
    settings: Tuned | None = None
    trade_offs: list[TradeOff] = []

    def account(self) -> list[str]:
        """For the terminal, and for the head of the patch."""
        if not (self.before and self.after):
            return []
        before, after, measure = self.before, self.after, "fast" if self.goal == "fmax" else "small"
        lines = [f"Before: {before}", f"After:  {after}"]
        if self.changes:
            lines.append(f"From the source: {self.gains.source:.2f} times as {measure}.")
        lines += [f"  Round {it.round} ({it.gain:.2f} times as {measure}): {it.what}" for it in self.changes]
        if self.changes and before.latency_cycles is not None and after.latency_cycles is not None:
            cycles = f"{after.latency_cycles} cycles after the first input; it was {before.latency_cycles}"
            lines.append(f"Latency: with no stalls, the first output comes {cycles}.")
        if self.settings:
            reached = f" reaches {self.settings.fmax_mhz:g} MHz in verify" if self.settings.fmax_mhz else ""
            lines += [
                f"From the settings: {self.gains.settings:.2f} times as {measure}, not counting the seed.",
                f"  {self.settings.flags}{reached}",
            ]
        return [*lines, f"Guard: {self.guard}. {self.guard_covers}"] if self.guard else lines
