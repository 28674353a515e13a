"""A window of a waveform, small enough for an agent to read."""

import fnmatch
import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import islice
from pathlib import Path

from pydantic import BaseModel

from paircoder_rtl.errors import InputError
from paircoder_rtl.sim.vcd import Signal, Vcd

MOST_ROWS = 500
_MOST_SIGNALS = 40
_MOST_LISTED = 300
_POWERS = {"s": 0, "ms": -3, "us": -6, "ns": -9, "ps": -12, "fs": -15}


class Row(BaseModel):
    time: str
    values: dict[str, str]


class Window(BaseModel):
    end_time: str
    widths: dict[str, int]
    rows: list[Row] = []
    continue_at: str | None = None
    note: str = ""


def query(path: Path, patterns: Sequence[str], start: str, end: str | None, rows: int) -> Window:
    """The first row has every signal, and each later one those that changed."""
    waveform = Vcd(path)
    known = {signal.name: signal for signal in waveform.signals}
    end_time = waveform.time_text(waveform.end_time)
    if not patterns:
        outermost = sorted(known, key=lambda name: name.count("."))[:_MOST_LISTED]
        note = f"{len(outermost)} of {len(known)} signals. Name some in `signals` to see their values."
        return Window(end_time=end_time, widths={name: known[name].width for name in outermost}, note=note)

    chosen = {name: known[name] for pattern in patterns for name in _matches(pattern, list(known))}
    if len(chosen) > _MOST_SIGNALS:
        raise InputError(f"That is {len(chosen)} signals. Ask for at most {_MOST_SIGNALS} at a time.")
    first, last = _steps(start, waveform), None if end is None else _steps(end, waveform)
    if first > waveform.end_time or (last is not None and last < first):
        raise InputError(f"`start` must come before `end`, and before the waveform ends at {end_time}.")
    found = [
        Row(time=waveform.time_text(time), values={n: _literal(v, chosen[n]) for n, v in values.items()})
        for time, values in islice(waveform.steps(chosen, first, last), rows + 1)
    ]
    return Window(
        end_time=end_time,
        widths={name: signal.width for name, signal in chosen.items()},
        rows=found[:rows],
        continue_at=found[rows].time if len(found) > rows else None,
    )


def _matches(pattern: str, names: list[str]) -> list[str]:
    """A glob, or a name from its last parts. Of equal names the outermost is meant."""
    if "*" in pattern:
        found = [
            n for n in names if fnmatch.fnmatchcase(n, pattern) or fnmatch.fnmatchcase(n, f"*.{pattern}")
        ]
    else:
        found = [name for name in names if f".{name}".endswith(f".{pattern}")]
        depth = min((name.count(".") for name in found), default=0)
        found = [name for name in found if name.count(".") == depth]
    if not found:
        raise InputError(f"The waveform has no signal {pattern!r}. Leave `signals` empty to list them.")
    return found


def _steps(time: str, waveform: Vcd) -> int:
    parts = re.fullmatch(r"\s*(\d{1,20}(?:\.\d{1,20})?)\s*([munpf]?s)?\s*", time.lower())
    if not parts or (not parts[2] and Decimal(parts[1])):
        raise InputError(f"{time!r} is not a time. Give a number and its unit, such as '120 ns'.")
    return int(Decimal(parts[1]).scaleb(_POWERS[parts[2] or "s"]) / waveform.timescale)


def _literal(value: str, signal: Signal) -> str:
    if signal.width == 1 or signal.kind == "real":
        return value
    return f"{signal.width}'b{value}" if value.strip("01") else f"{signal.width}'h{int(value, 2):x}"
