"""Every delay of a routed design, from nextpnr's SDF file, and the longest path to each register.

nextpnr's own report has one path for each pair of clocks. The delays here are the ones that it uses,
so the worst path is the same.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import pairwise

from paircoder_rtl.netlist.cones import in_order, walk
from paircoder_rtl.netlist.vendor import CLOCK_BUFFERS

Pin = tuple[str, str]
"""A cell as nextpnr names it after packing, and one of its pins."""
_Edge = tuple[Pin, bool]
"""The pin that drives a clock, and whether its falling edge is meant."""
_Arrivals = dict[Pin, dict[_Edge, tuple[float, Pin | None]]]
"""For each clock edge that reaches a pin, the latest time and the pin before."""

# (INTERCONNECT \$gbuf\$clk/CLKO lut\[3\]/CLK (0:0:0) (0:0:0))
# (INSTANCE lut\[3\])
# (IOPATH B F (200:218:236) (200:218:236))
# (SETUPHOLD (posedge CE) (negedge CLK) (0:0:0) (144:147:151))
_SLOWEST = r"\(-?\d+:-?\d+:(-?\d+)\)"
_WIRE = re.compile(rf"\(INTERCONNECT (\S+)/(\S+) (\S+)/(\S+) {_SLOWEST}")
_BUFFER = re.compile(rf'\(CELLTYPE "({"|".join(CLOCK_BUFFERS)})"\)\s+\(INSTANCE (\S+)\)')
_ARC = re.compile(rf"\(IOPATH (\S+) (\S+) {_SLOWEST}")
_SETUP = re.compile(rf"\(SETUPHOLD \(posedge (\S+)\) \((pos|neg)edge (\S+)\) {_SLOWEST}")
_NETWORK_NS = 2.0
"""Taken for a global clock network to which nextpnr gives no delay, as on ECP5."""


@dataclass(frozen=True)
class Crossing:
    """A path's way through one cell, and along the wire that leaves it."""

    cell: str
    pins: tuple[str, str]
    cell_ns: float
    wire_ns: float
    fanout: int


@dataclass(frozen=True)
class Ending:
    """The worst path within one clock to one input of a register or memory."""

    pin: Pin
    clock: Pin
    period_ns: float
    """The shortest that it allows: twice its delay if it runs between opposite edges."""
    setup_ns: float
    launch: _Edge
    half_cycle: bool
    arrivals: _Arrivals = field(repr=False, compare=False)


@dataclass(frozen=True)
class Gating:
    """How much later than the clock that they come from the clocks made by logic reach their registers."""

    earliest_ns: float = 0
    latest_ns: float = 0
    enable_ns: float = 0
    """How long after the clock's edge a gate's other inputs have settled."""


class Delays:
    def __init__(self, sdf: str) -> None:
        self._buffers = {_unescaped(cell): CLOCK_BUFFERS[kind] for kind, cell in _BUFFER.findall(sdf)}
        wires, *cells = sdf.split("(INSTANCE ")[1:]
        self._before: dict[Pin, dict[Pin, float]] = defaultdict(dict)
        self._after: dict[Pin, list[Pin]] = defaultdict(list)
        self._setups: dict[Pin, tuple[str, float]] = {}
        self._falling: set[Pin] = set()
        for source, output, sink, pin, delay in _WIRE.findall(wires):
            self._connect((_unescaped(source), output), (_unescaped(sink), pin), delay)
        arcs = []
        for text in cells:
            cell = _unescaped(text.partition(")\n")[0])
            arcs += [((cell, a), (cell, b), delay) for a, b, delay in _ARC.findall(text)]
            for pin, edge, clock, delay in _SETUP.findall(text):
                self._setups[cell, pin] = (clock, int(delay) / 1000)
                self._falling.update([(cell, clock)] if edge == "neg" else [])
        clock_pins = {clock for clock, _ in self._setups.values()}
        self._launches: dict[Pin, tuple[str, float]] = {}
        for start, end, delay in arcs:
            if start[1] in clock_pins:
                self._launches[end] = (start[1], int(delay) / 1000)
            else:
                self._connect(start, end, delay)

    def clock_of(self, pin: Pin) -> Pin | None:
        return self._clock((pin[0], self._setups[pin][0]))[0][0] if pin in self._setups else None

    def gating(self) -> Gating:
        entered: set[Pin] = set()

        @cache
        def arrivals(pin: Pin) -> dict[tuple[Pin, bool], float]:
            """The latest time, by where it starts and whether it has passed a register."""
            if pin in entered:  # a latch's loop
                return {}
            entered.add(pin)
            if pin in self._launches:
                clock_pin, delay = self._launches[pin]
                earlier = arrivals((pin[0], clock_pin))
                edges = {root: earlier.get((root, False), time) for (root, _), time in earlier.items()}
                found = {(root, True): time + delay for root, time in edges.items()}
            else:
                # nextpnr gives some clock buffers no delay at all.
                inlet = (pin[0], self._buffers.get(pin[0], ""))
                before = self._before.get(pin) or ({inlet: 0.0} if inlet in self._before else {})
                found = {} if before else {(pin, False): 0.0}
                for source, delay in before.items():
                    for start, time in arrivals(source).items():
                        found[start] = max(found.get(start, 0), time + delay + self._unknown_ns(pin))
            return found

        times = [arrivals((pin[0], clock_pin)) for pin, (clock_pin, _) in self._setups.items()]
        plain: dict[Pin, float] = {}
        for each in (each for each in times if not any(late for _, late in each)):
            plain |= {root: min(time, plain.get(root, time)) for (root, _), time in each.items()}
        lags, enables = [], [0.0]
        for each in times:
            for root in (root for root, late in each if late and root in plain):
                lags.append(each.get((root, False), each[root, True]) - plain[root])
                enables.append(each[root, True] - plain[root] - lags[-1])
        return Gating(min(lags, default=0), max(lags, default=0), max(enables))

    def endings(self, within: Collection[str] | None = None) -> Iterator[Ending]:
        """Of all paths, or of those that both start and end in these cells."""
        ends = [pin for pin in self._setups if within is None or pin[0] in within]
        arrivals = self._arrivals(ends, within)
        for pin in ends:
            clock_pin, setup = self._setups[pin]
            (clock, falling), skew = self._clock((pin[0], clock_pin))
            for launch, (arrival, _) in arrivals[pin].items():
                if launch[0] == clock:
                    period = (arrival + setup - skew) * (1 if launch[1] == falling else 2)
                    yield Ending(pin, clock, period, setup, launch, launch[1] != falling, arrivals)

    def path_to(self, ending: Ending) -> list[Crossing]:
        """From the register that starts it."""
        pins = [ending.pin]
        while previous := ending.arrivals[pins[-1]][ending.launch][1]:
            pins.append(previous)
        pins.reverse()
        clock_pin, to_output = self._launches[pins[0]]
        delays = [to_output, *(self._before[there][here] for here, there in pairwise(pins))]
        pins.insert(0, (pins[0][0], clock_pin))
        return [
            Crossing(output[0], (entry[1], output[1]), in_cell, in_wire, len(self._after[output]))
            for entry, output, in_cell, in_wire in zip(
                pins[::2], pins[1::2], delays[::2], delays[1::2], strict=False
            )
        ]

    def loop(self, end: str, starts: Collection[str]) -> list[str]:
        """The fewest registers by which `end` leads to one of `starts` that feeds it. Empty if none does."""
        inputs = [pin for pin in self._setups if pin[0] == end]
        feeding = walk(inputs, lambda pin: self._before.get(pin, ()))
        closing = {pin[0] for pin in feeding if pin in self._launches and pin[0] in starts}
        chains, passed = [[end]], {end}
        seen: set[Pin] = set()
        for chain in chains:
            if chain[-1] in closing:
                return chain
            for pin in walk(self._outputs[chain[-1]], lambda pin: self._after.get(pin, ()), seen):
                if pin in self._setups and pin[0] not in passed:
                    passed.add(pin[0])
                    chains.append([*chain, pin[0]])
        return []

    @cached_property
    def _outputs(self) -> dict[str, list[Pin]]:
        """Where what a cell stores comes out. A LUT RAM has no clocked output, so any of its will do."""
        clocked = {cell for cell, _ in self._launches}
        outputs = defaultdict(list)
        for pin, sinks in self._after.items():
            if pin in self._launches or (pin[0] not in clocked and sinks[0][0] != pin[0]):
                outputs[pin[0]].append(pin)
        return outputs

    def _arrivals(self, ends: list[Pin], starts: Collection[str] | None) -> _Arrivals:
        arrivals: _Arrivals = {}
        for pin in in_order(ends, lambda pin: self._before.get(pin, ())):
            latest: dict[_Edge, tuple[float, Pin | None]] = {}
            if pin in self._launches and (starts is None or pin[0] in starts):
                clock_pin, delay = self._launches[pin]
                edge, skew = self._clock((pin[0], clock_pin))
                latest[edge] = (skew + delay, None)
            for source, delay in self._before.get(pin, {}).items():
                for edge, (time, _) in arrivals.get(source, {}).items():
                    if edge not in latest or time + delay > latest[edge][0]:
                        latest[edge] = (time + delay, source)
            arrivals[pin] = latest
        return arrivals

    def _unknown_ns(self, pin: Pin) -> float:
        is_network = pin[0] in self._buffers and pin[1] != self._buffers[pin[0]]
        has_delay = is_network and any(self._before[sink][pin] for sink in self._after.get(pin, ()))
        return _NETWORK_NS if is_network and not has_delay else 0

    def _clock(self, pin: Pin) -> tuple[_Edge, float]:
        driver, delay = next(iter(self._before.get(pin, {}).items()), (pin, 0.0))
        return (driver, pin in self._falling), delay

    def _connect(self, source: Pin, sink: Pin, picoseconds: str) -> None:
        self._before[sink][source] = int(picoseconds) / 1000
        self._after[source].append(sink)


def _unescaped(name: str) -> str:
    return name.replace("\\\\", "\0").replace("\\", "").replace("\0", "\\")
