"""The cycle table: a few signals over the cycles round a failure."""

from collections.abc import Collection, Mapping, Sequence

from paircoder_rtl.debug.account import Column, Machine, Table
from paircoder_rtl.debug.digits import excerpt, focus_of
from paircoder_rtl.debug.failure import Failure
from paircoder_rtl.debug.timeline import Timeline, Trace
from paircoder_rtl.design.model import Port
from paircoder_rtl.netlist.model import Netlist

_MOST_COLUMNS = 12
_MOST_INPUTS = 7
_WIDEST_VALUE = 34


def chosen_signals(
    trace: Trace,
    netlist: Netlist | None,
    ports: Sequence[Port],
    targets: Sequence[str],
    cone: Sequence[str],
    states: Sequence[str],
) -> list[str]:
    """Inputs, then inner signals from far to near, then the targets. Each net appears under one name."""
    inputs = [port.name for port in ports if port.direction == "input" and port.name in cone]
    nearest_inputs = sorted(inputs, key=cone.index)[:_MOST_INPUTS]
    nets: dict[object, str] = {}
    for name in [*targets, *states, *nearest_inputs, *cone]:
        if name in trace.signals and trace.signals[name].kind != "parameter":
            nets.setdefault(
                tuple(netlist.nets[name].bits) if netlist and name in netlist.nets else name, name
            )
    chosen = list(nets.values())[:_MOST_COLUMNS]
    inner = [name for name in reversed(chosen) if name not in inputs and name not in targets]
    return [name for name in inputs if name in chosen] + inner + [name for name in targets if name in chosen]


def table_of(
    trace: Trace,
    timeline: Timeline,
    names: Sequence[str],
    failure: Failure,
    machines: Mapping[str, Machine],
    checked: Collection[str],
) -> Table:
    """In the failing row, `checked` are as the check saw them, and the rest as the next edge takes them."""
    columns = []
    for name in names:
        values = [row.values[name] for row in timeline.rows]
        if timeline.closing and name not in checked:
            values[timeline.failing] = timeline.closing.values[name]
        if name == failure.signal and failure.actual:
            values[timeline.failing] = failure.actual
        texts = [(name in machines and machines[name].name_of(bits)) or value_text(bits) for bits in values]
        role = "failing" if name == failure.signal else ""
        columns.append(Column(name=name, width=trace.signals[name].width, values=texts, role=role))
    if failure.signal and failure.expected:
        width = trace.signals[failure.signal].width
        columns.append(
            Column(name="expected", width=width, values=_expected(timeline, failure), role="expected")
        )
    _shorten(columns, timeline.failing)
    times = [trace.vcd.time_text(row.time) for row in timeline.rows]
    times[timeline.failing] = trace.vcd.time_text(failure.time)
    return Table(
        times=times,
        failing=timeline.failing,
        clock=timeline.clock,
        rising=timeline.level == "1",
        columns=columns,
    )


def _shorten(columns: Sequence[Column], failing: int) -> None:
    """A wide value keeps the digits that differ: from the expected one, or else from row to row."""
    compared = [column.values[failing] for column in columns if column.role]
    for column in columns:
        focus = focus_of(compared if column.role and len(compared) == 2 else column.values)
        digits = -(-column.width // 4)
        if digits > _WIDEST_VALUE:
            column.values = [
                excerpt(text.zfill(digits), _WIDEST_VALUE, focus) if len(text) > _WIDEST_VALUE else text
                for text in column.values
            ]


def _expected(timeline: Timeline, failure: Failure) -> list[str]:
    values = [""] * len(timeline.rows)
    for sample in failure.samples:
        index = next((i for i, row in enumerate(timeline.rows) if row.time >= sample.time - 1), None)
        # An output that follows its inputs may have moved on by the end of the cycle.
        if index and timeline.rows[index].values[failure.signal or ""] == sample.actual:
            values[index] = value_text(sample.expected)
    values[timeline.failing] = value_text(failure.expected or "")
    return values


def value_text(bits: str) -> str:
    if not bits.strip("01"):
        text = format(int(bits, 2), "x")
    elif len(set(bits)) == 1 or bits.strip("01xz-"):
        text = bits[0] if len(set(bits)) == 1 else bits
    elif len(bits) <= 8:
        text = f"'b{bits}"
    else:
        padded = bits.rjust(-(-len(bits) // 4) * 4, "0")
        digits = (padded[index : index + 4] for index in range(0, len(padded), 4))
        text = "".join(digit.strip("01")[:1] or format(int(digit, 2), "x") for digit in digits)
    return text
