"""Pin constraint files, written and read: PCF for iCE40 and LPF for ECP5."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from paircoder_rtl.errors import InputError
from paircoder_rtl.fpga.boards import Board, Pad, Pull
from paircoder_rtl.fpga.parts import Family

SUFFIXES: dict[Family, str] = {"ice40": ".pcf", "ecp5": ".lpf"}
_PULLS: dict[str, Pull] = {"UP": "up", "DOWN": "down"}
_UNITS_MHZ = {"MHZ": 1.0, "KHZ": 1e-3, "HZ": 1e-6}


@dataclass(frozen=True)
class Constraints:
    pads: dict[str, Pad] = field(default_factory=dict)
    """By port bit: `clk`, `led[3]`."""
    clocks: dict[str, float] = field(default_factory=dict)
    """MHz by port."""
    ignored: tuple[str, ...] = ()
    """Statements that bear on the bitstream and are not carried over."""


def render(family: Family, pads: Mapping[str, Pad], clocks: Mapping[str, float]) -> str:
    lines = [_pad_lines(family, port, pad) for port, pad in pads.items()]
    for port, mhz in clocks.items():
        lines.append(
            f"set_frequency {port} {mhz:g}" if family == "ice40" else f'FREQUENCY PORT "{port}" {mhz:g} MHZ;'
        )
    return "".join(f"{line}\n" for line in lines)


def for_board(board: Board) -> str:
    """The whole board, as the files under constraints/ hold it."""
    lines = [
        f"# {board.title}: {board.part} in {board.package}",
        f"# Made by `paircoder-rtl boards {board.name} --constraints`.",
    ]
    for resource in board.resources.values():
        port = re.sub(r"^(led|btn|sw)(\d+)$", r"\1[\2]", resource.name)
        remark = "  # active low" if resource.active_low else ""
        lines.append(_pad_lines(board.family, port, resource.pad) + remark)
    return "\n".join(lines) + "\n" + render(board.family, {}, {"clk": board.clock.mhz})


def _pad_lines(family: Family, port: str, pad: Pad) -> str:
    if family == "ice40":
        options = "".join(f" -{name} {value}" for name, value in pad.settings.items() if name.islower())
        return f"set_io -nowarn{' -pullup yes' if pad.pull == 'up' else ''}{options} {port} {pad.site}"
    settings = {"IO_TYPE": "LVCMOS33", **pad.settings, **({"PULLMODE": pad.pull.upper()} if pad.pull else {})}
    words = " ".join(f"{name}={value}" for name, value in settings.items())
    return f'LOCATE COMP "{port}" SITE "{pad.site}"; IOBUF PORT "{port}" {words};'


def read(path: Path, family: Family) -> Constraints:
    if path.suffix.lower() != SUFFIXES[family]:
        raise InputError(f"{path}: an {family} board takes a {SUFFIXES[family]} file.")
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"Cannot read the constraints file {path}: {error.strerror}.") from None
    found = _read_pcf(text, path) if family == "ice40" else _read_lpf(text, path)
    if not found.pads:
        raise InputError(f"{path} places no pin. Check that it is the right file, saved as UTF-8.")
    return found


# set_io -nowarn -pullup yes led[0] 11
_SET_IO = re.compile(
    r"set_io((?:\s+(?:--warn-no-port|-nowarn|-pullup\s+(?:yes|no|1|0)|-pullup_resistor\s+\w+))*)"
    r"\s+([^\s-]\S*)\s+(\w+)((?:\s+-pullup\s+(?:yes|no))?)",
    re.IGNORECASE | re.ASCII,
)
_SET_FREQUENCY = re.compile(r"set_frequency\s+(\S+)\s+(\d+\.?\d*)", re.IGNORECASE | re.ASCII)


def _read_pcf(text: str, path: Path) -> Constraints:
    found = Constraints()
    for number, line in enumerate(text.split("\n"), 1):
        line = " ".join(line.split("#")[0].split())
        if placed := _SET_IO.fullmatch(line):
            options = (placed[1] + placed[4]).lower()
            resistor = re.search(r"-pullup_resistor (\w+)", options)
            pad = Pad(
                placed[3].upper(),
                "up" if re.search(r"-pullup (yes|1)", options) else None,
                {"pullup_resistor": resistor[1].upper()} if resistor else {},
            )
            if found.pads.setdefault(placed[2], pad).site != pad.site:
                raise InputError(f"{path}:{number}: {placed[2]} is placed on two pins. Keep one.")
        elif timed := _SET_FREQUENCY.fullmatch(line):
            found.clocks[timed[1]] = float(timed[2])
        elif line:
            raise InputError(
                f"{path}:{number}: {line[:80]!r} is not `set_io PORT PIN` or `set_frequency PORT MHZ`."
            )
    return found


# LOCATE COMP "led[0]" SITE "B2";  IOBUF PORT "led[0]" IO_TYPE=LVCMOS33;  FREQUENCY PORT "clk" 25 MHZ;
_NAME = r'"?([^\s"]+)"?'
_LOCATE = re.compile(rf'LOCATE COMP {_NAME} SITE "?(\w+)"?', re.IGNORECASE | re.ASCII)
_IOBUF = re.compile(rf"IOBUF (?:ALLPORTS|PORT {_NAME})((?: \w+=[\w.]+)*)", re.IGNORECASE | re.ASCII)
_FREQUENCY = re.compile(rf"FREQUENCY (?:PORT|NET) {_NAME} (\d+\.?\d*) ?([MK]?HZ)", re.IGNORECASE | re.ASCII)


def _read_lpf(text: str, path: Path) -> Constraints:
    sites: dict[str, str] = {}
    settings: dict[str | None, dict[str, str]] = {}
    clocks: dict[str, float] = {}
    ignored = []
    for number, statement in _statements(text):
        verb = statement.split()[0].upper()
        if placed := _LOCATE.fullmatch(statement):
            if sites.setdefault(placed[1], placed[2].upper()) != placed[2].upper():
                raise InputError(f"{path}:{number}: {placed[1]} is placed on two pins. Keep one.")
        elif buffer := _IOBUF.fullmatch(statement):
            settings.setdefault(buffer[1], {}).update(re.findall(r"(\w+)=(\S+)", buffer[2].upper()))
        elif timed := _FREQUENCY.fullmatch(statement):
            clocks[timed[1]] = float(timed[2]) * _UNITS_MHZ[timed[3].upper()]
        elif verb in ("LOCATE", "IOBUF", "FREQUENCY") or not verb.isidentifier():
            raise InputError(f"{path}:{number}: cannot read {statement[:80]!r}. Is a semicolon missing?")
        elif verb != "BLOCK":
            ignored.append(statement)
    pads = {}
    for port, site in sites.items():
        own = {**settings.get(None, {}), **settings.get(port, {})}
        pads[port] = Pad(site, _PULLS.get(own.get("PULLMODE", "")), own)
    return Constraints(pads, clocks, tuple(ignored))


def _statements(text: str) -> Iterator[tuple[int, str]]:
    number = 1
    for piece in re.sub(r"(#|//).*", "", text).split(";"):
        if words := piece.split():
            blank = len(piece) - len(piece.lstrip())
            yield number + piece.count("\n", 0, blank), re.sub(" ?= ?", "=", " ".join(words))
        number += piece.count("\n")
