"""Name the kind of failure, but only where the data shows it: a wrong hint sends a reader the wrong way."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from paircoder_rtl.debug.failure import Failure, Sample
from paircoder_rtl.debug.moment import Moment
from paircoder_rtl.debug.timeline import Timeline, Trace
from paircoder_rtl.netlist import cones, names
from paircoder_rtl.netlist.cones import Cone
from paircoder_rtl.netlist.model import Netlist
from paircoder_rtl.netlist.resets import Reset, resets
from paircoder_rtl.testkit.mismatch import matches, shown

_CYCLES_AHEAD = 16
_MOST_CELLS_EVALUATED = 3000
_LONGEST_RESET = 20
_FEWEST_SAMPLES = 4
_SAFE_FROM_CHANCE = 6
"""With fewer bits than this, two values agree too often by chance for one agreement to mean much."""


@dataclass(frozen=True)
class Pattern:
    name: str
    reason: str


@dataclass
class Scene:
    failure: Failure
    trace: Trace
    timeline: Timeline
    netlist: Netlist | None
    cone: Cone | None

    def pattern(self) -> Pattern | None:
        if found := self._reset_polarity():
            return found
        failure = self.failure
        if not (failure.signal and failure.expected and failure.actual) or failure.actual.strip("01"):
            return None
        if len(failure.expected) != len(failure.actual):
            return None
        if len(failure.samples) >= _FEWEST_SAMPLES and self.timeline.clock:
            found = _shifted(failure.signal, failure.samples)
        elif self.timeline.clock:
            found = self._late(failure.signal, failure.expected) or self._early(
                failure.signal, failure.expected
            )
        return (
            found
            or self._inverted(failure.signal, failure.expected, failure.actual)
            or self._stuck(failure.signal)
        )

    @cached_property
    def _resets(self) -> list[Reset]:
        if not (self.netlist and self.cone):
            return []
        found = resets(self.netlist)
        in_cone = dict.fromkeys(found[cell][0] for cell in self.cone.cells if cell in found)
        return [reset for reset in in_cone if reset.port in self.netlist.ports]

    def _reset_polarity(self) -> Pattern | None:
        if not self.timeline.clock:
            return None
        for reset in self._resets:
            if reason := self._misread(reset, self.timeline.clock):
                return Pattern(
                    "reset polarity", f"the design resets while {reset.port} is {reset.level}, {reason}"
                )
        return None

    def _misread(self, reset: Reset, clock: str) -> str | None:
        """A test begins with a reset. Did this one begin at the level that the design takes for running?"""
        trace, now = self.trace, self.timeline.now.time
        changes = trace.changes(reset.port, now, 4)
        first = max(
            (index for index, change in enumerate(changes) if change.time <= trace.start), default=None
        )
        levels = [change for change in changes[first or 0 :] if change.value in "01"]
        if (first is None and len(changes) == 4) or not levels:
            return None
        idle = str(1 - reset.level)
        began = max(levels[0].time, trace.start)
        if len(levels) == 3 and not trace.edges(clock, self.timeline.level, levels[1].time - 1, 1):
            levels, began = levels[1:], levels[1].time  # the test idled for a moment before its reset pulse
        if levels[0].value != idle or len(levels) > 2:
            return None
        until = levels[1].time if len(levels) == 2 else now
        edges = [
            edge
            for edge in trace.edges(clock, self.timeline.level, until, _LONGEST_RESET + 1)
            if edge >= began
        ]
        if not 0 < len(edges) <= _LONGEST_RESET:
            return None
        if len(levels) == 2:
            return (
                f"but the test began with {reset.port}={idle} and has held {reset.level} since "
                f"{trace.vcd.time_text(until)}, so the design is still in reset"
            )
        misnamed = names.mentions_reset(reset.port) and names.active_level(reset.port) != reset.level
        if "x" in (self.failure.actual or "") and misnamed:
            return f"but the test has held it at {idle} from the start, so the design was never reset"
        return None

    def _ahead(self, signal: str, inputs: dict[str, str]) -> list[str]:
        """The signal over the next cycles, as far as it can be worked out, if the inputs are held."""
        netlist, cone, clock = self.netlist, self.cone, self.timeline.clock
        if (
            not (netlist and cone and clock and clock in netlist.nets)
            or len(cone.cells) > _MOST_CELLS_EVALUATED
        ):
            return []
        registers = {bit for cell in cone.cells if cell.is_flip_flop for bit in cell.pins["Q"]}
        now = Moment(netlist, self.timeline.now.values)
        moment = now.with_only(registers, inputs)
        values = []
        for _ in range(_CYCLES_AHEAD):
            moment = moment.after_edge(cone.cells, clock, self.timeline.level)
            if moment.of(signal).strip("01"):
                break
            values.append(moment.of(signal))
        return values

    @cached_property
    def _future(self) -> list[str]:
        return self._ahead(self.failure.signal or "", self.timeline.now.values)

    def _late(self, signal: str, expected: str) -> Pattern | None:
        previous, actual = self.timeline.previous, self.failure.actual
        waited = next((index for index, value in enumerate(self._future) if value != actual), None)
        if previous is None or waited is None or waited > 2 or not matches(expected, self._future[waited]):
            return None
        if len(expected) < _SAFE_FROM_CHANCE:
            # It must be under way already, not brought about by inputs that the test has only just applied.
            earlier = self._ahead(signal, previous.values)
            if earlier[: waited + 1] != self._future[: waited + 1]:
                return None
        if self.failure.read_before and previous.values.get(signal) != actual:
            return None
        edges = "the next clock edge" if waited == 0 else f"{waited + 1} more clock edges"
        return Pattern(
            f"{_cycles(waited + 1)} late",
            f"with the inputs held, {edges} would give {signal} the expected value",
        )

    def _early(self, signal: str, expected: str) -> Pattern | None:
        """Without the test's later expectations, only a value that came and went unobserved shows this."""
        values = [row.values.get(signal, "") for row in self.timeline.lead_up][-3:]
        if len(values) < 3 or not matches(expected, values[1]) or matches(expected, values[0]):
            return None
        if any(time > self.timeline.lead_up[-3].time + 1 for time in self.failure.read_before):
            return None
        return Pattern("one cycle early", f"{signal} had the expected value for just the cycle before")

    def _inverted(self, signal: str, expected: str, actual: str) -> Pattern | None:
        samples = self.failure.samples or [Sample(0, expected, actual)]
        if not all(
            matches(sample.expected, _flipped(sample.actual)) and "-" not in sample.expected
            for sample in samples
        ):
            return None
        if len(samples) >= _FEWEST_SAMPLES and len({sample.expected for sample in samples}) > 1:
            return Pattern(
                "inverted", f"every bit of {signal} is the opposite in all {len(samples)} cycles compared"
            )
        if self.failure.read_before:
            return None  # it passed earlier checks, so it is not always inverted
        last = map(self.netlist.drivers.get, self.netlist.nets[signal].bits) if self.netlist else [None]
        if all(cell and cell.type == "$not" for cell in last):
            return Pattern(
                "inverted", f"every bit of {signal} is the opposite, and the design inverts it last of all"
            )
        mixed = "0" in expected and "1" in expected and abs(int(expected, 2) - int(actual, 2)) > 1
        if len(expected) >= _SAFE_FROM_CHANCE and mixed:
            return Pattern("inverted", f"all {len(expected)} bits of {signal} are the opposite")
        return None

    def _stuck(self, signal: str) -> Pattern | None:
        actual = self.failure.actual or ""
        name = f"stuck at {shown(actual)}"
        if self.netlist and self.cone and cones.is_constant(self.netlist, self.cone):
            return Pattern(name, f"{signal} is a constant: no input or register reaches it")
        known = [c.value for c in self.trace.changes(signal, self.trace.end, 3) if not c.value.strip("01")]
        if known != [actual]:
            return None
        if sum(not matches(s.expected, s.actual) for s in self.failure.samples) >= _FEWEST_SAMPLES:
            return Pattern(name, f"{signal} has had no other value in the whole run")
        in_reset = any(self.timeline.now.values.get(reset.port) == str(reset.level) for reset in self._resets)
        if not in_reset and self._future == [actual] * _CYCLES_AHEAD:
            reason = (
                f"{signal} has never changed, nor would it in {_CYCLES_AHEAD} more cycles of these inputs"
            )
            return Pattern(name, reason)
        return None


def _shifted(signal: str, samples: list[Sample]) -> Pattern | None:
    """The scoreboard's two sequences agree once one of them is moved."""
    if len({later.time - earlier.time for earlier, later in pairwise(samples)}) > 1:
        return None
    expected, actual = [s.expected for s in samples], [s.actual for s in samples]
    fits = []
    for shift in (1, -1, 2, -2):
        pairs = list(zip(expected[max(-shift, 0) :], actual[max(shift, 0) :], strict=False))
        # Moving two constants proves nothing: the agreement must span a change.
        if (
            len(pairs) >= _FEWEST_SAMPLES
            and len({value for _, value in pairs}) > 1
            and all(matches(*p) for p in pairs)
        ):
            fits.append((shift, len(pairs)))
    if not fits or any(shift * fits[0][0] < 0 for shift, _ in fits):
        return None  # a signal that merely toggles fits both ways
    shift, count = fits[0]
    name = f"{_cycles(abs(shift))} {'late' if shift > 0 else 'early'}"
    return Pattern(name, f"moved by that much, {signal} matches in all {count} cycles compared")


def _cycles(count: int) -> str:
    return ("one cycle", "two cycles", "three cycles")[count - 1]


def _flipped(bits: str) -> str:
    return bits.translate(str.maketrans("01", "10"))
