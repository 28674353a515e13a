"""A test's waveform, turned into vectors."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal, NamedTuple

from paircoder_rtl.design.model import Port
from paircoder_rtl.fpga.harness.dut import HarnessLimit, Wiring, lowest_bit
from paircoder_rtl.fpga.harness.protocol import Vector
from paircoder_rtl.sim.stimulus import packed
from paircoder_rtl.sim.vcd import Signal, Vcd

_PORTS_TRIED_ALONE = 4


class Read(NamedTuple):
    """The test looked at an output. With no value, it may have seen either side of a change at that time."""

    time: int
    port: str
    value: str | None = None
    settled: bool = False
    """In the read-only phase, after all that happens at that time."""


class Ordering(NamedTuple):
    """What came first where a waveform shows an input and the clock changing at one instant."""

    early: frozenset[str] = frozenset()
    """Inputs that the edge already saw. A test that waits for the edge and then writes has none."""
    first_edge: Literal["sees inputs", "sees zeros", "is none"] = "sees inputs"
    """For a clock that starts high."""


class _Span(NamedTuple):
    """A stretch of time in which no port changed, and whether a clock edge ends it."""

    time: int
    inputs: int
    outputs: int
    known: int
    checked: int
    tick: bool


@dataclass
class Recording:
    """`reads`, in order of time, say what the test checked. Without them every known output counts."""

    waveform: Vcd
    signals: Mapping[str, Signal]
    wiring: Wiring
    reads: Iterable[Read] | None = None
    _changes_on_edges: Counter[str] = field(default_factory=Counter)
    _starts_high: bool = False
    fleeting: set[str] = field(default_factory=set)
    """Outputs of which the test read a value that had not settled, so that no vector compares it."""

    def vectors(self, ordering: Ordering) -> list[Vector]:
        vectors: list[Vector] = []
        for _, step in self._steps(ordering):
            if vectors and vectors[-1][:-1] == step[:-1]:
                vectors[-1] = step._replace(times=vectors[-1].times + 1)
            else:
                vectors.append(step)
        return vectors

    def orderings(self) -> Iterator[Ordering]:
        """The likeliest first. Ask for the vectors of the first before taking the next."""
        yield Ordering()
        ports = sorted(self._changes_on_edges, key=self._changes_on_edges.__getitem__)
        groups = [frozenset[str](), frozenset(ports), *(frozenset([p]) for p in ports[:_PORTS_TRIED_ALONE])]
        for early in dict.fromkeys(groups):
            if early:
                yield Ordering(early)
            if self._starts_high:
                yield Ordering(early, "sees zeros")
                yield Ordering(early, "is none")

    def step(self, ordering: Ordering, number: int) -> tuple[int, Vector]:
        """A step, counted from 0, and a time at which the waveform shows its values."""
        return next(islice(self._steps(ordering), number, None))

    def _steps(self, ordering: Ordering) -> Iterator[tuple[int, Vector]]:
        """One step for each cycle, and more only where inputs or checked outputs change inside it."""
        applied = None
        settled = self._settled(self._spans(ordering))
        span = next(settled, None)
        carried = 0
        while span is not None:
            following = next(settled, None)
            checked, carried = span.checked | carried, 0
            if (
                following
                and not span.tick
                and span.inputs == applied
                and not checked & _changed(span, following)
            ):
                carried = checked
            else:
                mask = span.known if self.reads is None else checked & span.known
                yield span.time, Vector(span.inputs, span.outputs & mask, mask, span.tick)
                applied = span.inputs
            span = following

    def _settled(self, spans: Iterator[_Span]) -> Iterator[_Span]:
        """Join spans between which neither an input nor the clock did anything."""
        held = next(spans, None)
        if held is None:
            return
        for span in spans:
            if held.tick or held.inputs != span.inputs:
                yield held
                held = span
                continue
            lost = held.checked & _changed(held, span)
            if lost:
                self.fleeting.update(name for name, bits in self.wiring.output_masks.items() if bits & lost)
            held = span._replace(checked=span.checked | held.checked & ~lost)
        yield held

    def _spans(self, ordering: Ordering) -> Iterator[_Span]:
        wiring = self.wiring
        reads = iter(self.reads or ())
        read = next(reads, None)
        early = sum(wiring.input_masks[name] for name in ordering.early)
        self._changes_on_edges.clear()
        self.fleeting.clear()
        held, level = None, False
        for time, inputs, outputs, known, high in self._samples():
            tick = high != level and (high or wiring.both_edges)
            level = high
            span = _Span(time, inputs, outputs, known, 0, False)
            before = after = 0
            while read is not None and read.time <= time:
                earlier, later = self._sides(read, held, span)
                before, after = before | earlier, after | later
                read = next(reads, None)
            if held is None:
                self._starts_high = high
                if tick and ordering.first_edge != "is none":
                    yield _Span(time, inputs if ordering.first_edge == "sees inputs" else 0, 0, 0, 0, True)
            else:
                moved = (held.inputs ^ inputs) if tick else 0
                if moved:
                    self._changes_on_edges.update(n for n, bits in wiring.input_masks.items() if bits & moved)
                yield held._replace(checked=held.checked | before, tick=tick and not moved & early)
                if moved & early:
                    yield _Span(time, held.inputs ^ moved & early, 0, 0, 0, True)
            held = span._replace(checked=after)
        if held is not None:
            remaining = {late.port for late in reads} | ({read.port} if read else set())
            last = sum(wiring.output_masks[port] for port in remaining)
            yield held._replace(checked=held.checked | last & held.known)

    def _sides(self, read: Read, before: _Span | None, after: _Span) -> tuple[int, int]:
        """The bits that a read checked before and after the change that starts `after`."""
        bits = self.wiring.output_masks[read.port]
        if read.time < after.time:
            return bits & before.known if before else 0, 0
        if read.value is None:
            return bits & before.known if before else 0, bits & after.known
        shift = lowest_bit(bits)
        value, known = (number << shift for number in packed(read.value))
        old, new = (
            known if span and (span.outputs & bits, span.known & bits) == (value, known) else 0
            for span in (before, after)
        )
        if known and before and not old | new:
            self.fleeting.add(read.port)
        if read.settled:
            return 0, new
        # Only a test that the change woke sees the new value this early, and it relied on the old one too.
        return (bits & before.known if new and before else old), new

    def _samples(self) -> Iterator[tuple[int, int, int, int, bool]]:
        """At each change: the time, the inputs, the outputs, which of those are known, and the clock."""
        wiring = self.wiring
        values = {name: "x" * signal.width for name, signal in self.signals.items()}
        input_names, output_names = ([p.name for p in side[::-1]] for side in (wiring.inputs, wiring.outputs))
        inputs = outputs = known = 0
        for time, changes in self.waveform.steps(self.signals):
            values.update(changes)
            if len(changes) > 1 or wiring.clock not in changes:
                inputs, _ = packed("".join([values[name] for name in input_names]))
                outputs, known = packed("".join([values[name] for name in output_names]))
            yield time, inputs, outputs, known, wiring.clock is not None and values[wiring.clock] == "1"


def _changed(one: _Span, other: _Span) -> int:
    return one.outputs ^ other.outputs | one.known ^ other.known


def port_signals(scope: Mapping[str, Signal], ports: Sequence[Port]) -> dict[str, Signal]:
    if missing := [
        port.name for port in ports if port.name not in scope or scope[port.name].width != port.width
    ]:
        names = ", ".join(missing)
        raise HarnessLimit(f"the test's waveform does not show {names} at the width that is built")
    return {port.name: scope[port.name] for port in ports}
