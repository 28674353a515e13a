"""A broken property as evidence: a cycle table, a waveform, and a test that plays the trace again."""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from paircoder_rtl.debug.account import Account, Column, SourceLine, Table
from paircoder_rtl.debug.drivers import Drivers
from paircoder_rtl.debug.explain import Explanation
from paircoder_rtl.debug.gtkw import write_view
from paircoder_rtl.debug.table import value_text
from paircoder_rtl.formal.explicit import UnprovableError
from paircoder_rtl.formal.traces import CYCLE_NS, Trace
from paircoder_rtl.oracle.differences import shown
from paircoder_rtl.oracle.formal.proving import Decided
from paircoder_rtl.oracle.formal.replay import Replay, replay_of
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.sim.vcd import write_vcd
from paircoder_rtl.verdict import Attachment, clip

_MOST_SHOWN = 3
_ROWS = 12
_COLUMNS = 12
_HALF_NS = CYCLE_NS // 2


@dataclass
class Failure:
    decided: Decided
    message: str
    account: Account | None = None
    text: str = ""
    attachments: list[Attachment] = field(default_factory=list)


def failures_of(job: Job, failed: Sequence[Decided]) -> list[Failure]:
    """Errors first, then the shortest. Only the first few get evidence."""
    ranked = sorted(failed, key=lambda each: (each.rule.warns, each.result.depth))
    return [
        _explained(job, each) if number < _MOST_SHOWN else Failure(each, _headline(each))
        for number, each in enumerate(ranked)
    ]


def _headline(decided: Decided) -> str:
    result, rule = decided.result, decided.rule
    when = "for ever" if rule.eventually else f"at {result.unit} {result.depth}"
    return f"`{result.name}` fails {when}" + f": {rule.text}" * bool(rule.text)


def _explained(job: Job, decided: Decided) -> Failure:
    assert decided.judged
    trace, machine = decided.judged.trace(), decided.judged.machine
    stem = re.sub(r"\W+", "_", decided.result.name, flags=re.ASCII).strip("_")[:60]
    folder, replay = job.folder("counterexample"), None
    with contextlib.suppress(UnprovableError):
        replay = replay_of(job, decided, trace)
    causes = [
        f"`{name}` has no initial value, and the trace needs it to power up as {shown(trace.power_up[name])}."
        for name in trace.needed[:3]
    ]
    causes += ["The trace needs an x, or an undriven net, to be 1."] * trace.needs_x
    start = (
        f"The trace starts at power-up, and the design is judged {machine.held}."
        if machine.held.levels
        else ""
    )
    loop = f"From {decided.result.unit} {trace.loop} on it can repeat for ever." * (trace.loop is not None)
    table = _table(job, decided, trace, replay)
    time = int(table.times[table.failing].split()[0])
    account = Account(
        test=decided.result.name,
        headline=f"{_headline(decided).rstrip('.')}.",
        time=time,
        notes=list(filter(None, [start, loop, *causes])),
        table=table,
        lines=_lines(job, decided),
        machines=[],
        first_time=max(time - CYCLE_NS * len(table.times), 0),
        traces=[
            f"{job.top}.{name}"
            for name in filter(None, [table.clock, *(column.name for column in table.columns)])
        ],
    )
    widths = {name: width for name, width in trace.widths.items() if name[0] != "$"}
    moments = [{name: values[name] for name in widths} for _, values in trace.moments()]
    changes = [(number * _HALF_NS, values) for number, values in enumerate([*moments, {}])]
    write_vcd(folder / f"{stem}.vcd", job.top, widths, changes)
    attachments = [
        job.keep(folder / f"{stem}.vcd", "waveform", f"the trace that breaks {decided.result.name}")
    ]
    if view := write_view(attachments[0].path, Explanation("", account)):
        attachments.append(Attachment(kind="file", path=view, caption="a GTKWave view of the failure"))
    if replay:
        (folder / f"test_{stem}.py").write_text(replay.text, encoding="utf-8")
        attachments.append(
            job.keep(folder / f"test_{stem}.py", "file", "a cocotb test that replays the trace")
        )
    lines = [f"{line.file}:{line.line}: {line.text}" for line in account.lines]
    text = "\n".join([account.headline, *account.notes, table.text(_ROWS), *lines])
    return Failure(decided, " ".join([account.headline, *causes]), account, text, attachments)


def _table(job: Job, decided: Decided, trace: Trace, replay: Replay | None) -> Table:
    """The inputs that matter, and then what the property reads."""
    clock = next(iter(trace.edges))[0] if trace.edges and len(trace.edges) == 1 else None
    inputs = [port.name for port in job.ports if port.direction == "input"]
    read = [name for name in (replay.reads if replay else ()) if name in trace.widths]
    others = [port.name for port in job.ports if port.name in trace.relevant]
    moving = sorted(others, key=lambda name: len({step[name] for step in trace.steps[-_ROWS:]}) == 1)
    wanted = [name for name in dict.fromkeys([decided.rule.port, *read, *moving]) if name in trace.widths]
    chosen = [name for name in wanted if name != clock][:_COLUMNS]
    names = [name for name in inputs if name in chosen] + [
        name for name in chosen[::-1] if name not in inputs
    ]
    if clock:
        rows = [(number * CYCLE_NS + CYCLE_NS - 1, step) for number, step in enumerate(trace.steps)]
    else:
        rows = [
            (n * _HALF_NS, values)
            for n, (step, values) in enumerate(trace.moments())
            if step < len(trace.steps)
        ]
        rows = rows[:1] + [row for before, row in pairwise(rows) if row[1] != before[1]]
    rows = rows[-_ROWS:]
    return Table(
        times=[f"{time} ns" for time, _ in rows],
        failing=len(rows) - 1,
        clock=clock,
        rising=0 not in (trace.edges or {}).values(),
        columns=[
            Column(
                name=name,
                width=trace.widths[name],
                values=[value_text(f"{values[name]:b}") for _, values in rows],
                role="failing" * (name == decided.rule.port),
            )
            for name in names
        ],
    )


def _lines(job: Job, decided: Decided) -> list[SourceLine]:
    """The assertion itself. For a checker's, what drives the port."""
    statement, port = decided.watch.statement, decided.rule.port
    places = [] if decided.checker else [(statement.file, statement.line)]
    if port and (synthesis := job.synthesis()).is_elaborated:
        places += Drivers(job.sources.code(), synthesis.elaborated, job.top).all_of(port)[:4]
    lines = [(job.sources.origin(file), line, job.sources.line(file, line)) for file, line in places]
    if test := decided.test:
        lines = [(test.origin, statement.line, test.sources.line(f"{test.module}.py", statement.line))]
    return [
        SourceLine(file=file, line=line, text=clip(" ".join(text.split()), 140)) for file, line, text in lines
    ]
