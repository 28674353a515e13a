"""From a failing test and its waveform to a short account of what went wrong."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from paircoder_rtl.debug.account import Account, Machine, MachineRun
from paircoder_rtl.debug.digits import READ_AT_A_GLANCE, difference_of, excerpt, focus_of, in_words
from paircoder_rtl.debug.drivers import Drivers, source_line, steering
from paircoder_rtl.debug.failure import Failure, failure_of
from paircoder_rtl.debug.machines import state_machines
from paircoder_rtl.debug.moment import Moment
from paircoder_rtl.debug.patterns import Scene
from paircoder_rtl.debug.table import chosen_signals, table_of, value_text
from paircoder_rtl.debug.timeline import Timeline, Trace
from paircoder_rtl.debug.unknowns import origin_of_unknown
from paircoder_rtl.design.model import Parameters, Port
from paircoder_rtl.design.sources import PRELUDE, Sources
from paircoder_rtl.netlist import cones
from paircoder_rtl.netlist.clocks import clock_signals
from paircoder_rtl.netlist.model import Bit, Netlist
from paircoder_rtl.netlist.places import Place
from paircoder_rtl.sim.vcd import Vcd, VcdError
from paircoder_rtl.testkit.mismatch import matches, shown
from paircoder_rtl.testkit.trace import Case
from paircoder_rtl.verdict import clip

TEXT_LIMIT = 4000
_MOST_SIGNALS = 600
_MOST_LINES = 8
_MOST_FEEDING = 4
_MOST_MACHINES = 2
_TRANSITIONS = 5
_WIDEST_IN_HEADLINE = 100


@dataclass(frozen=True)
class Explanation:
    text: str
    account: Account | None = None
    """None where the waveform could not be read."""
    file: str | None = None
    line: int | None = None

    @property
    def details(self) -> dict[str, object]:
        """The account as a stage's result carries it."""
        return self.account.model_dump(mode="json") if self.account else {}


def explain(
    vcd: Path,
    *,
    top: str,
    ports: Sequence[Port],
    case: Case,
    sources: Sources,
    netlist: Netlist | None,
    work: Path,
    parameters: Parameters | None = None,
) -> Explanation:
    """`netlist` is the design as elaborated, at these `parameters`. Without it there is no cone of logic."""
    if netlist:
        # A waveform does not escape names.
        netlist = replace(netlist, nets={name.replace("\\", ""): net for name, net in netlist.nets.items()})
    try:
        trace = Trace(Vcd(vcd), top, case.start, case.end)
        return _Inquiry(trace, top, ports, case, sources, netlist).explanation(work, parameters)
    except VcdError:
        return Explanation("No waveform evidence: the waveform is missing, damaged or cut off.")


class _Inquiry:
    def __init__(
        self,
        trace: Trace,
        top: str,
        ports: Sequence[Port],
        case: Case,
        sources: Sources,
        netlist: Netlist | None,
    ) -> None:
        self.trace, self.top, self.ports, self.case, self.sources = trace, top, ports, case, sources
        self.files = sources.code()
        widths = {name: s.width for name, s in trace.signals.items() if s.kind not in ("parameter", "real")}
        self.failure, self.time = self._timed(failure_of(case, ports, widths))
        outputs = [port.name for port in ports if port.direction != "input" and port.name in widths]
        self.targets = (
            [self.failure.signal] if self.failure.signal else (self.failure.suspects or outputs)[:4]
        )
        self.netlist = netlist if netlist and all(name in netlist.nets for name in self.targets) else None
        self.cone = cones.cone(self.netlist, self.targets) if self.netlist else None
        if self.netlist and self.cone:
            # A constant has no clock of its own; the design's keeps its table in cycles.
            constant = cones.is_constant(self.netlist, self.cone)
            cells = self.netlist.cells if constant else self.cone.cells
            self.clocks = {name: str(level) for name, level in clock_signals(self.netlist, cells).items()}
            self.names = [*self.targets, *(name for name in self.cone.names if name in widths)]
        else:
            self.clocks = self._clocks_in_source()
            self.names = [*self.targets, *(name for name in widths if "." not in name)]
        self.names = [
            name
            for name in dict.fromkeys(self.names[:_MOST_SIGNALS])
            if name not in self.clocks or name in self.targets
        ]

    def explanation(self, work: Path, parameters: Parameters | None) -> Explanation:
        trace, failure = self.trace, self.failure
        if self._is_cut_off():
            ended = trace.vcd.time_text(trace.vcd.end_time)
            return Explanation(f"{self._headline()}\nThe waveform ends at {ended}, before the failure.")
        machines = self._machines(work, parameters)
        columns = chosen_signals(trace, self.netlist, self.ports, self.targets, self.names, list(machines))
        timeline = trace.timeline(self.names, columns, self.time, self.clocks)
        pattern = Scene(failure, trace, timeline, self.netlist, self.cone).pattern()
        notes = [f"Pattern: {pattern.name}: {pattern.reason}."] if pattern else self._last_change(timeline)
        difference = (
            difference_of(failure.actual, failure.expected) if failure.actual and failure.expected else None
        )
        if difference and difference.wrong and difference.width > READ_AT_A_GLANCE:
            notes.insert(0, in_words(difference))
        unknown_notes, unknown_place = self._unknown(timeline)
        runs = {name: self._transitions(name, machine) for name, machine in machines.items()}
        places = list(dict.fromkeys(filter(None, [unknown_place, *self._driving_lines(timeline, columns)])))
        lines = [source_line(self.sources, place) for place in places[:_MOST_LINES] if place[0] in self.files]
        checked = (
            cones.cone(self.netlist, self.targets, across_clocks=False).names if self.netlist else columns
        )
        account = Account(
            test=self.case.name,
            headline=self._headline(),
            time=failure.time,
            pattern=pattern.name if pattern else None,
            notes=notes + unknown_notes + [note for note, _ in runs.values()],
            table=table_of(trace, timeline, columns, failure, machines, checked) if columns else None,
            difference=difference,
            lines=sorted(lines, key=lambda line: (line.file, line.line)),
            machines=[run for _, run in runs.values()],
            first_time=timeline.rows[0].time,
            traces=[s.name + s.bit_range for s in trace.select([timeline.clock or "", *columns]).values()],
        )
        file, line = (lines[0].file, lines[0].line) if lines and failure.signal else (None, None)
        return Explanation(_text(account), account, file, line)

    def _timed(self, failure: Failure) -> tuple[Failure, int]:
        """The moment to sample: outside ReadOnly, a test sees the values from before its time step."""
        before, at = max(failure.time - 1, 0), failure.time
        times = [at, before] if self.case.settled or not self.case.reads else [before, at]
        if not failure.signal:
            return failure, times[0]
        values = [self.trace.at([failure.signal], time).get(failure.signal) for time in times]
        if failure.actual is None:
            return replace(failure, actual=values[0]), times[0]
        return failure, times[values.index(failure.actual) if failure.actual in values else 0]

    def _is_cut_off(self) -> bool:
        """A waveform may also end early because nothing changed any more; it then agrees with the test."""
        signal, actual = self.failure.signal, self.failure.actual
        if self.trace.vcd.end_time >= self.time or not signal:
            return False
        return self.trace.at([signal], self.time).get(signal) != actual

    def _clocks_in_source(self) -> dict[str, str]:
        """Inputs that the source takes an edge of, the busiest first: a reset has edges too."""
        edges = re.findall(r"\b(pos|neg)edge\s+(\w+)", "\n".join(self.files.values()))
        levels = {
            name: "1" if kind == "pos" else "0"
            for kind, name in reversed(edges)
            if name in self.trace.signals
        }
        counts = {name: len(self.trace.edges(name, level, self.time, 16)) for name, level in levels.items()}
        return {name: levels[name] for name in sorted(levels, key=counts.__getitem__, reverse=True)[:1]}

    def _machines(self, work: Path, parameters: Parameters | None) -> dict[str, Machine]:
        files = {PRELUDE: self.sources.text(PRELUDE), **self.files}
        found = state_machines(files, work, self.top.partition(".")[0], parameters) if self.clocks else []
        by_name = {machine.signal.removeprefix(f"{self.top}."): machine for machine in found}
        return dict([(name, by_name[name]) for name in self.names if name in by_name][:_MOST_MACHINES])

    def _headline(self) -> str:
        failure = self.failure
        start = f"First failure: {clip(self.case.name, 100)} at {self.trace.vcd.time_text(failure.time)}"
        if not (failure.signal and failure.actual):
            return f"{start}."
        values = [shown(bits) for bits in (failure.actual, failure.expected) if bits]
        told = ", expected ".join(excerpt(value, _WIDEST_IN_HEADLINE, focus_of(values)) for value in values)
        return f"{start}: {failure.signal} is {told}."

    def _last_change(self, timeline: Timeline) -> list[str]:
        signal, expected, previous = self.failure.signal, self.failure.expected, timeline.previous
        if signal and expected and previous and timeline.clock and matches(expected, previous.values[signal]):
            return [f"{signal} had that value a cycle before: it changed too early, or should not have."]
        return []

    def _unknown(self, timeline: Timeline) -> tuple[list[str], Place | None]:
        signal = next((name for name in self.targets if timeline.now.values.get(name, "").strip("01")), None)
        if signal is None:
            return [], None
        origin = (
            origin_of_unknown(self.trace, self.netlist, self.names, signal, self.time)
            if self.netlist
            else None
        )
        if origin is None:
            since = self.trace.vcd.time_text(
                next((c.time for c in self.trace.changes(signal, self.time, 1)), 0)
            )
            return [f"{signal} has held this X or Z since {since}."], None
        route = f" It spreads by {' -> '.join(reversed(origin.path))}." if len(origin.path) > 1 else ""
        return [f"Where the X began: {origin.cause}.{route}"], origin.place

    def _transitions(self, name: str, machine: Machine) -> tuple[str, MachineRun]:
        changes = self.trace.changes(name, self.time, _TRANSITIONS + 1)
        labels = [machine.name_of(change.value) or value_text(change.value) for change in changes] or ["x"]
        times = [self.trace.vcd.time_text(change.time) for change in changes[1:]]
        steps = [
            f"{old} -> {new} at {time}" for (old, new), time in zip(pairwise(labels), times, strict=True)
        ]
        history = f"Last transitions: {', '.join(steps)}." if steps else "It has never left it."
        visited = [int(change.value, 2) for change in changes if not change.value.strip("01")]
        return f"State machine {name} is in {labels[-1]}. {history}", MachineRun(
            signal=machine.signal, visited=visited, machine=machine
        )

    def _driving_lines(self, timeline: Timeline, columns: Sequence[str]) -> list[Place]:
        """The line that gave the wrong value. `assign q = count;` says little, so go on to what fed it."""
        netlist, failure = self.netlist, self.failure
        drivers = Drivers(self.files, netlist, self.top)
        if netlist is None:
            return drivers.all_of(failure.signal) if failure.signal else []
        pairs = enumerate(zip((failure.expected or "")[::-1], (failure.actual or "")[::-1], strict=False))
        wrong = next((position for position, (wanted, got) in pairs if wanted not in (got, "-")), 0)
        places: list[Place] = []
        waiting = [
            (name, bit, timeline.failing)
            for name in self.targets
            for bit in netlist.nets[name].bits[wrong:][:1]
        ]
        met = set(self.targets)
        for name, bit, row in waiting:
            found, moment, row = self._assigned(drivers, netlist, timeline, name, bit, row)
            places += found
            for source in steering(moment, bit):
                for inner in netlist.names_of(source):
                    if inner in columns and inner not in met and source in netlist.drivers:
                        met.add(inner)
                        waiting += [(inner, source, row)] * (len(waiting) <= _MOST_FEEDING)
        return places

    def _assigned(
        self, drivers: Drivers, netlist: Netlist, timeline: Timeline, name: str, bit: Bit, row: int
    ) -> tuple[list[Place], Moment, int]:
        """What gave a bit the value that it has in this row, with the moment and the row at which it did."""
        now = Moment(netlist, timeline.rows[row].values)
        cell = netlist.drivers.get(bit)
        if not (cell and cell.is_flip_flop) or now.is_resetting(cell):
            return drivers.taken(name, bit, now) or [], now, row
        for earlier in reversed(range(row)) if timeline.clock in netlist.names_of(*cell.clocks) else ():
            before = Moment(netlist, timeline.rows[earlier].values)
            if (found := drivers.taken(name, bit, before)) is not None:
                return found, before, earlier
        # It has held its value for longer than the table shows, or has another clock.
        for change in self.trace.changes(name, timeline.rows[row].time, 1):
            now = Moment(netlist, self.trace.at(self.names, max(change.time - 1, 0)))
        return drivers.taken(name, bit, now) or drivers.all_of(name), now, 0


def _text(account: Account) -> str:
    """The table gives up rows until everything fits."""
    lines = [f"{line.file}:{line.line}: {line.text}" for line in account.lines]
    for rows in (7, 4, 2, 0):
        table = [account.table.text(rows)] if account.table else []
        text = "\n".join(
            [account.headline, *account.notes, *table, *(["Driven by:", *lines] if lines else [])]
        )
        if len(text) <= TEXT_LIMIT:
            break
    return clip(text, TEXT_LIMIT)
