"""What a timing engineer reads: the slack of each register, and the worst distinct paths hop by hop."""

import re
import statistics
from collections import defaultdict

from paircoder_rtl.fpga.causes import SourceLine, Tracer
from paircoder_rtl.fpga.delays import Crossing, Delays, Ending, Pin
from paircoder_rtl.fpga.families.family import Family
from paircoder_rtl.fpga.timing import Clock
from paircoder_rtl.verdict import Record

_MOST_PATHS = 5
_MOST_LOOPS = 2
_GROUPS_SEARCHED_FOR_LOOPS = 24
_MOST_GROUPS = 200


class Hop(Record):
    """A cell and the wire that leaves it. A carry chain is one hop, and so is a LUT made of several."""

    kind: str
    """`start`, `LUT`, `carry`, or the type of another cell."""
    name: str
    """The source's name for the signal that it drives, if that is left."""
    cells: int
    cell_ns: float
    wire_ns: float
    fanout: int


class RegisterGroup(Record):
    """All bits of one register, memory or output, by the worst of them."""

    name: str
    clock: str
    period_ns: float
    """The shortest clock period that it allows."""
    slack_ns: float | None
    start: str
    own_loop_ns: float | None = None
    """The period that its feedback to itself needs. Only the worst groups are searched for one."""


class TimedPath(Record):
    clock: str
    start: SourceLine
    end: SourceLine
    period_ns: float
    slack_ns: float | None
    hops: list[Hop]
    setup_ns: float
    half_cycle: bool
    """It runs between opposite edges, so it needs a period of twice its delay."""
    operators: list[SourceLine]
    """Inferred: mapping to LUTs loses them."""
    loop: list[str]
    """The registers by which the end leads back to the start. Empty if it does not."""
    also_ends_in: list[str] = []
    """Other groups whose worst path runs mostly through the same cells."""


class TimingReport(Record):
    """Least slack first."""

    groups: list[RegisterGroup]
    group_count: int
    """`groups` holds only the worst of a large design."""
    paths: list[TimedPath]
    loops: list[TimedPath]
    """The slowest ways from a register back to itself, but for those in `paths`."""
    wire_ns: float | None
    """The median between two LUTs on the groups' worst paths."""


def timing_report(delays: Delays, clocks: list[Clock], tracer: Tracer, family: Family) -> TimingReport:
    by_driver = {delays.clock_of((c.path[-1].to_cell, c.path[-1].to_pin)): c for c in clocks if c.path}

    def slack(ending: Ending) -> float | None:
        target = by_driver[ending.clock].target_mhz
        return round(1000 / target - ending.period_ns, 2) if target else None

    endings = [ending for ending in delays.endings() if ending.clock in by_driver]
    endings.sort(key=lambda ending: (slack(ending) is None, slack(ending) or 0, -ending.period_ns))
    worst: dict[tuple[str, str], Ending] = {}
    members = defaultdict(set)
    for ending in endings:
        name = tracer.holder_of(ending.pin[0]).group
        worst.setdefault((name, by_driver[ending.clock].name), ending)
        members[name].add(ending.pin[0])

    def timed(ending: Ending) -> TimedPath:
        crossings = delays.path_to(ending)
        start, end = crossings[0].cell, ending.pin[0]
        loop = delays.loop(end, {start, *members[tracer.holder_of(start).group]})
        places = tracer.between([*(crossing.cell for crossing in crossings), end])
        return TimedPath(
            clock=by_driver[ending.clock].name,
            start=tracer.located(places[0]),
            end=tracer.located(places[-1]),
            period_ns=round(ending.period_ns, 2),
            slack_ns=slack(ending),
            hops=_hops(crossings, tracer, family),
            setup_ns=round(ending.setup_ns, 2),
            half_cycle=ending.half_cycle,
            operators=[tracer.located(place) for place in places[1:-1]],
            loop=[tracer.holder_of(cell).group for cell in loop],
        )

    def own_loop(name: str, clock: Pin) -> Ending | None:
        own = (ending for ending in delays.endings(members[name]) if ending.clock == clock)
        slowest = max(own, key=lambda ending: ending.period_ns, default=None)
        # The stages of a shift register or a pipeline may share one name.
        return slowest if slowest and delays.loop(slowest.pin[0], members[name]) else None

    groups: list[RegisterGroup] = []
    wires, loops = [], []
    shown: list[tuple[TimedPath, set[str]]] = []
    for (name, clock), ending in list(worst.items())[:_MOST_GROUPS]:
        crossings = delays.path_to(ending)
        wires += [hop.wire_ns for hop in _hops(crossings, tracer, family)[:-1] if hop.kind == "LUT"]
        loop = own_loop(name, ending.clock) if len(groups) < _GROUPS_SEARCHED_FOR_LOOPS else None
        groups.append(
            RegisterGroup(
                name=name,
                clock=clock,
                period_ns=round(ending.period_ns, 2),
                slack_ns=slack(ending),
                start=tracer.holder_of(crossings[0].cell).group,
                own_loop_ns=round(loop.period_ns, 2) if loop else None,
            )
        )
        cells = {crossing.cell for crossing in crossings}
        if like := next((path for path, its in shown if len(cells & its) > max(len(cells) / 2, 1)), None):
            like.also_ends_in.append(name)
        elif len(shown) < _MOST_PATHS:
            shown.append((timed(ending), cells))
            loop = None if loop == ending else loop
        loops += [loop] if loop else []
    return TimingReport(
        groups=groups,
        group_count=len(worst),
        paths=[path for path, _ in shown],
        loops=[timed(loop) for loop in sorted(loops, key=lambda loop: -loop.period_ns)[:_MOST_LOOPS]],
        wire_ns=round(statistics.median(wires), 2) if wires else None,
    )


def _hops(crossings: list[Crossing], tracer: Tracer, family: Family) -> list[Hop]:
    runs = [("start", crossings[:1])]
    for crossing in crossings[1:]:
        cell = tracer.unpacked(crossing.cell)
        if not set(crossing.pins).isdisjoint(family.carry_pins):
            kind, continues = "carry", crossing.pins[0] in family.carry_pins
        elif cell and re.fullmatch(family.multiplier_cells, cell.type):
            kind, continues = cell.type, False
        else:
            kind, continues = "LUT", runs[-1][1][-1].wire_ns == 0
        if continues and runs[-1][0] == kind:
            runs[-1][1].append(crossing)
        else:
            runs.append((kind, [crossing]))
    return [
        Hop(
            kind=kind,
            name=tracer.signal_of(run[-1].cell, stored=kind == "start"),
            cells=len(run),
            cell_ns=round(sum(each.cell_ns + each.wire_ns for each in run) - run[-1].wire_ns, 2),
            wire_ns=round(run[-1].wire_ns, 2),
            fanout=run[-1].fanout,
        )
        for kind, run in runs
    ]
