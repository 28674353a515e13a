"""Read and write VCD files in bounded memory.

vcdvcd does the parsing, one slice of the file at a time. Each slice starts at a timestamp, so a reader can
jump to the end of a long run, or walk backwards from it, without parsing what lies before.
"""

import bisect
import contextlib
import re
import signal as os_signal
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from itertools import groupby
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from paircoder_rtl.errors import InputError

_SLICE_BYTES = 1 << 17
_DECLARATION = re.compile(r"\$(comment|date|version|scope|upscope|var|timescale)\s(.*?)(?<=\s)\$end\b", re.S)
_RANGE = re.compile(r"\[-?\d+:-?\d+\]$")


@contextlib.contextmanager
def _sigpipe_kept() -> Iterator[None]:
    """Importing vcdvcd resets SIGPIPE, after which any closed pipe or socket would kill the process."""
    number = getattr(os_signal, "SIGPIPE", None)
    before = os_signal.getsignal(number) if number else None
    yield
    if number and os_signal.getsignal(number) != before:
        os_signal.signal(number, before)


with _sigpipe_kept():
    import vcdvcd


class VcdError(InputError):
    """The file is missing, is no VCD, or is damaged."""


class Signal(NamedTuple):
    name: str
    """The dotted path, with no bit range: `fifo.ram.data`."""
    width: int
    kind: str
    """As declared: wire, reg, integer, real, parameter..."""
    code: str
    """Signals that share a code are one net."""
    bit_range: str = ""


class Change(NamedTuple):
    time: int
    value: str
    """One of 0, 1, x and z for each bit, the most significant first; a real is its decimal text."""


class Vcd:
    """A waveform on disk. A file that was cut off reads up to its last whole line."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            with path.open("rb") as file:
                header = _header(file)
                self._body = file.tell()
            self._slices = (path.stat().st_size - self._body) // _SLICE_BYTES + 1
        except OSError as error:
            raise VcdError(f"cannot read the waveform {path}: {error.strerror}") from error
        if header is None:
            raise VcdError(f"{path} is not a VCD file, or was cut off before $enddefinitions")
        parsed = self._parse(header)
        self.timescale: Decimal = parsed.timescale.get("timescale", Decimal("1e-9"))
        """Seconds in one step of the file's times."""
        self.signals: list[Signal] = []
        for reference, code in parsed.references_to_ids.items():
            declared = parsed.data[code]
            if not declared.size.isdecimal():
                raise VcdError(f"{path} is damaged: {reference} has the width {declared.size!r}")
            name = _RANGE.sub("", reference)
            width, bit_range = int(declared.size), reference[len(name) :]
            self.signals.append(Signal(name.replace("\\", ""), width, declared.var_type, code, bit_range))

    def scope(self, top: str) -> dict[str, Signal]:
        """The signals in and below the outermost scope named `top`, by their names from there.

        Where no scope has that name, it is the outermost scope of the file.
        """
        paths = [signal.name.split(".")[:-1] for signal in self.signals]
        named = [path[: path.index(top) + 1] for path in paths if top in path]
        outermost = min(named, key=len) if named else next((path[:1] for path in paths if path), [])
        prefix = "".join(f"{part}." for part in outermost)
        return {s.name.removeprefix(prefix): s for s in self.signals if s.name.startswith(prefix)}

    def steps(
        self, signals: Mapping[str, Signal], start: int = 0, end: int | None = None
    ) -> Iterator[tuple[int, dict[str, str]]]:
        """Each time from `start` to `end` at which one of `signals` is written, with the settled new values.

        With a `start` above 0, the first step is at `start` and holds every signal.
        """
        if start > 0:
            held = self.last_changes(signals, start)
            yield start, {name: (held[name] or [_unknown(signals[name])])[-1].value for name in signals}
        with self.path.open("rb") as file:
            for index in range(self._slice_at(file, start) if start else 0, self._slices):
                for time, values in self._steps_of(self._slice(file, index), signals):
                    if end is not None and time > end:
                        return
                    if time > start or not start:
                        yield time, values
                if end is not None and self._boundary(file, index + 1)[1] > end:
                    return

    def last_changes(
        self, signals: Mapping[str, Signal], end: int, count: int = 1
    ) -> dict[str, list[Change]]:
        """For each signal, its last `count` changes up to and including `end`, the oldest first."""
        found: dict[str, list[Change]] = {name: [] for name in signals}
        waiting = dict(signals)
        with self.path.open("rb") as file:
            for index in range(self._slice_at(file, end), -1, -1):
                if not waiting:
                    break
                text = self._slice(file, index)
                present = {name: signal for name, signal in waiting.items() if _mentions(text, signal)}
                here: dict[str, list[Change]] = {name: [] for name in present}
                for time, values in self._steps_of(text, present):
                    for name, value in values.items() if time <= end else ():
                        here[name].append(Change(time, value))
                for name, changes in here.items():
                    # A glitch rewrites the value that a signal had: only the first of such a run is a change.
                    runs = groupby(changes + found[name], key=lambda change: change.value)
                    found[name] = [next(run) for _, run in runs][-count - 1 :]
                    if len(found[name]) > count:
                        del waiting[name]
        return {name: changes[-count:] for name, changes in found.items()}

    @property
    def end_time(self) -> int:
        with self.path.open("rb") as file:
            for index in range(self._slices - 1, -1, -1):
                if stamps := re.findall(r"(?m)^#(\d+)", self._slice(file, index)):
                    return int(stamps[-1])
        return 0

    def rises(self, signal: Signal) -> int:
        """How often a one-bit signal is written as 1. It parses nothing, so a long run costs little."""
        with self.path.open("rb") as file:
            return sum(self._slice(file, n).count(f"\n1{signal.code}\n") for n in range(self._slices))

    def time_text(self, time: int) -> str:
        """A time of this file for a person: `1250 ns`."""
        return f"{(time * self.timescale).scaleb(9).normalize():f} ns"

    def _boundary(self, file: BinaryIO, index: int) -> tuple[int, Decimal]:
        """Where a slice starts in the file, and at what time."""
        if index == 0:
            return self._body, Decimal()
        file.seek(self._body + index * _SLICE_BYTES - 1)
        file.readline()
        while line := file.readline():
            if stamp := re.match(rb"#(\d+)\s", line):
                return file.tell() - len(line), Decimal(stamp[1].decode())
        return file.tell(), Decimal("inf")

    def _slice_at(self, file: BinaryIO, time: int) -> int:
        after = bisect.bisect_right(
            range(self._slices), Decimal(time), key=lambda i: self._boundary(file, i)[1]
        )
        return max(after - 1, 0)

    def _slice(self, file: BinaryIO, index: int) -> str:
        start, stop = self._boundary(file, index)[0], self._boundary(file, index + 1)[0]
        file.seek(start)
        text = file.read(stop - start).decode(errors="replace").replace("\r", "")
        return "\n" + text[: text.rfind("\n") + 1]

    def _steps_of(self, text: str, signals: Mapping[str, Signal]) -> Iterable[tuple[int, dict[str, str]]]:
        if not signals:
            return ()
        collector = _Collector(signals)
        header = "".join(f"$var wire 1 {code} net $end\n" for code in collector.names)
        self._parse(header + text, collector)
        return collector.steps.items()

    def _parse(self, text: str, callbacks: "_Collector | None" = None) -> Any:
        try:
            # The added $end stops vcdvcd from waiting for ever on a comment that was cut off.
            return vcdvcd.VCDVCD(vcd_string=text + "\n$end\n", store_tvs=False, callbacks=callbacks)
        except Exception as error:  # vcdvcd raises whatever its string handling runs into
            raise VcdError(f"{self.path} is damaged: it holds a line that is not VCD ({error})") from error


class _Collector(vcdvcd.StreamParserCallbacks):  # type: ignore[misc]
    def __init__(self, signals: Mapping[str, Signal]) -> None:
        self.steps: dict[int, dict[str, str]] = {}
        self.names: dict[str, list[tuple[str, int]]] = {}
        for name, signal in signals.items():
            self.names.setdefault(signal.code, []).append(
                (name, 0 if signal.kind == "real" else signal.width)
            )

    def value(self, vcd: object, time: int, value: str, identifier_code: str, cur_sig_vals: object) -> None:
        value = value.lower()
        step = self.steps.setdefault(time, {})
        for name, width in self.names[identifier_code]:
            step[name] = (
                value if len(value) >= width else value.rjust(width, "0" if value < "2" else value[0])
            )


def _header(file: BinaryIO) -> str | None:
    """The declarations, one to a line as vcdvcd needs them; None if they never end."""
    lines: list[bytes] = []
    while line := file.readline(_SLICE_BYTES):
        if not lines and line.strip() and b"$" not in line:
            return None
        if lines or line.strip():
            lines.append(line)
        if b"$enddefinitions" in line:
            text = b"".join(lines).decode(errors="replace")
            return "".join(
                f"${keyword} {' '.join(body.split())} $end\n"
                for keyword, body in _DECLARATION.findall(text)
                if keyword not in ("comment", "date", "version")
            )
    return None


def _mentions(text: str, signal: Signal) -> bool:
    if f"{signal.code}\n" not in text:
        return False
    scalar = (f"\n{bit}{signal.code}\n" in text for bit in "01xzXZ" if signal.width == 1)
    return any(scalar) or f" {signal.code}\n" in text


def _unknown(signal: Signal) -> Change:
    return Change(0, "x" * signal.width)


def write_vcd(
    path: Path,
    top: str,
    widths: Mapping[str, int],
    steps: Iterable[tuple[int, Mapping[str, int | str]]],
    timescale: str = "1 ns",
) -> None:
    """Write `steps`, in order of time. A value is an integer, or a string of 0, 1, x and z."""
    from vcd import VCDWriter

    with path.open("w", encoding="utf-8") as file, VCDWriter(file, timescale=timescale, date="") as writer:
        variables = {}
        for name, width in widths.items():
            *scopes, leaf = name.split(".")
            variables[name] = writer.register_var((top, *scopes), leaf, "wire", size=width)
        time = 0
        for time, values in steps:
            for name, value in values.items():
                writer.change(variables[name], time, value)
        writer.flush(time)
