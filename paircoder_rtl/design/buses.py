"""The buses of a module, as the names and directions of its ports show them, or as the user names them."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from paircoder_rtl.design.handshakes import channels, words_apart
from paircoder_rtl.design.model import Port
from paircoder_rtl.errors import InputError

_ADDRESS = "valid addr prot id len size burst lock cache qos region user"
_AW, _AR = (" ".join(channel + name for name in _ADDRESS.split()) for channel in ("aw", "ar"))
_AXI = (
    f"{_AW} wvalid wdata wstrb wlast wid wuser bready {_AR} rready",
    "awready wready bvalid bresp bid buser arready rvalid rdata rresp rlast rid ruser",
)
_WISHBONE = ("cyc stb we adr dat sel cti bte", "ack err rty stall")
SIGNALS = {
    "axi-lite": _AXI,
    "axi": _AXI,
    "axi-stream": ("tvalid tdata tstrb tkeep tlast tid tdest tuser", "tready"),
    "wishbone": _WISHBONE,
    "wishbone-pipelined": _WISHBONE,
    "apb": ("penable psel paddr pwrite pwdata pstrb pprot", "pready"),
    "valid-ready": ("valid data", "ready"),
}
"""For each kind, what its master drives and what its slave drives."""

_WRITES, _READS = "awvalid awready wvalid wready bvalid bready", "arvalid arready rvalid rready"
_NEEDS = {
    "axi": (_WRITES, _READS),
    "axi-stream": ("tvalid",),
    "wishbone": ("cyc stb ack",),
    "apb": ("penable psel",),
    "valid-ready": ("valid ready",),
}
"""Any one of these sets makes a bus of the family. The first signal of each is looked for first."""
_FAMILY = {"axi-lite": "axi", "wishbone-pipelined": "wishbone"}
_OF_FULL_AXI = {"awlen", "arlen", "awburst", "arburst", "wlast", "rlast", "awid", "arid", "bid", "rid"}
_SPELLINGS = {
    "adr": "adr|addr|address",
    "dat": "w?_?data?|data?_?(?:w|wr|mosi)",
    "stb": "stb|strobe",
    "pstrb": "pw?strb",
    "psel": "pselx?",
}
_MARKS = re.compile(r"^(?:i|o|io|in|out)_|_(?:i|o|io|in|out)$")
_PAYLOAD = re.compile("dat|last|payload|bits")


@dataclass(frozen=True)
class Signal:
    port: str
    width: int
    shift: int = 0
    """Where it starts in a port that carries several buses side by side."""

    @property
    def expression(self) -> str:
        return f"({self.port} >> {self.shift})" if self.shift else self.port


@dataclass(frozen=True)
class Bus:
    name: str
    kind: str
    is_master: bool
    """The module sends the requests, or the stream."""
    signals: Mapping[str, Signal]
    """By their names in `SIGNALS`. A guessed pair's payload is `data0`, `data1` and so on."""
    is_guess: bool = False
    clock: str = ""
    """Only where the user names it."""

    @property
    def is_stream(self) -> bool:
        return self.kind in ("axi-stream", "valid-ready")

    def __contains__(self, role: str) -> bool:
        return role in self.signals

    def having(self, roles: str) -> list[str]:
        return [role for role in roles.split() if role in self.signals]


@dataclass(frozen=True)
class Found:
    buses: list[Bus]
    unused: list[str]
    """The user's names that match nothing here."""


def buses(ports: Sequence[Port], named: Mapping[str, str] | None = None) -> Found:
    """Leave clocks and resets out of `ports`."""
    left = {port.name: port for port in ports if re.fullmatch(r"[A-Za-z_]\w*", port.name, re.ASCII)}
    entries = {name: _entry(name, text) for name, text in (named or {}).items()}
    found: list[Bus] = []

    def claim(bus: Bus) -> None:
        found.append(bus)
        for signal in bus.signals.values():
            left.pop(signal.port, None)

    for name, (kind, roles) in entries.items():
        if roles.keys() - {"clock"} and (bus := _spelled_out(name, kind, roles, left)):
            claim(bus)
    for family in ("axi", "axi-stream", "wishbone", "apb"):
        for needs in _NEEDS[family]:
            for port in list(left.values()):
                if port.name in left and (bus := _around(port, family, needs.split()[0], left)):
                    claim(bus)
    found += _pairs(list(left.values()))
    kept, unused = [], dict.fromkeys(entries)
    for bus in _named_apart(found):
        for name in [name for name in entries if fnmatchcase(bus.name.lower(), name.lower())][:1]:
            unused.pop(name, None)
            bus = _as_kind(bus, entries[name][0], entries[name][1].get("clock", ""))
        kept += _lanes(bus) if bus.kind != "none" else []
    return Found(kept, list(unused))


def _plain(name: str) -> str:
    return _MARKS.sub("", words_apart(name))


def _spelling(role: str) -> str:
    return _SPELLINGS.get(role) or re.sub("^(aw|ar|[wbrtp])(?!e$|ty$|te$)", r"\1_?", role)


def _around(anchor: Port, family: str, role: str, ports: Mapping[str, Port]) -> Bus | None:
    """The ports that are named as this one is, but for the signal."""
    # `outvalid` is no `tvalid`, while `mcyc` is a `cyc`.
    start = ".*" if family == "wishbone" else r"|.*[_\d]|.*axi[ls]?|.*apb"
    found = re.fullmatch(rf"({start})(?:{_spelling(role)})(|_.*|\d+)", _plain(anchor.name))
    if not found or anchor.direction == "inout":
        return None
    before, after = found.groups()
    alike = [
        (plain[len(before) : len(plain) - len(after)], port)
        for port in ports.values()
        if (plain := _plain(port.name)).startswith(before) and plain.endswith(after)
    ]
    is_master = anchor.direction == "output"
    signals = {
        role: Signal(port.name, port.width)
        for role, direction in _directions(family, is_master).items()
        for middle, port in alike
        if port.direction == direction and re.fullmatch(_spelling(role), middle)
    }
    whole = _complete(family, signals)
    if family == "axi" and not whole.keys() & {"awaddr", "araddr"}:
        return None
    # A ready that goes the wrong way is a monitor's, and one of another name must not pass for none.
    lacks_ready = family in ("axi-stream", "apb") and not whole.keys() & {"tready", "pready"}
    if lacks_ready and any(re.search("ready|rdy", middle) for middle, _ in alike):
        return None
    kind = family
    if family == "axi" and _OF_FULL_AXI.isdisjoint(whole):
        kind = "axi-lite"
    elif "stall" in whole:
        kind = "wishbone-pipelined"
    name = (before.rstrip("_") + after).strip("_") or family.replace("-stream", "s")
    return Bus(name, kind, is_master, whole) if whole else None


def _directions(kind: str, is_master: bool) -> dict[str, str]:
    sides = zip(SIGNALS[kind], ("output", "input") if is_master else ("input", "output"), strict=True)
    return {role: direction for roles, direction in sides for role in roles.split()}


def _complete(family: str, signals: dict[str, Signal]) -> dict[str, Signal]:
    """Nothing, unless a set that the family needs is there. Of AXI, only the whole directions."""
    lacking = [needs for needs in _NEEDS[family] if not signals.keys() >= set(needs.split())]
    if len(lacking) == len(_NEEDS[family]):
        return {}
    dropped = {_WRITES: ("aw", "w", "b"), _READS: ("ar", "r")}
    starts = tuple(start for needs in lacking for start in dropped[needs])
    return {role: signal for role, signal in signals.items() if not role.startswith(starts)}


def _pairs(ports: Sequence[Port]) -> Iterator[Bus]:
    width = {port.name: port.width for port in ports}
    found = [each for each in channels(ports) if each.ready]
    for each in found:
        if each.ready is None or sum(other.ready == each.ready for other in found) > 1:
            continue
        stem = re.sub("valid|vld", "", _plain(each.valid)).strip("_")
        # A bare `valid` claims every port of its direction, and most of those are no payload.
        payload = [name for name in each.payload if stem or _PAYLOAD.search(name.lower())]
        roles = {"valid": each.valid, "ready": each.ready} | {f"data{n}": it for n, it in enumerate(payload)}
        signals = {role: Signal(name, width[name]) for role, name in roles.items()}
        name = stem or ("out" if each.direction == "output" else "in")
        yield Bus(name, "valid-ready", each.direction == "output", signals, is_guess=True)


def _named_apart(found: list[Bus]) -> Iterator[Bus]:
    counts, seen = Counter(bus.name for bus in found), Counter[str]()
    for bus in found:
        name = f"{bus.name}_{'master' if bus.is_master else 'slave'}" if counts[bus.name] > 1 else bus.name
        seen[name] += 1
        yield replace(bus, name=name if seen[name] == 1 else f"{name}{seen[name]}")


def _lanes(bus: Bus) -> list[Bus]:
    """A vector of valids is that many buses. A port that does not divide among them is shared."""
    lanes = bus.signals[bus.having("awvalid arvalid tvalid cyc penable valid")[0]].width
    if bus.kind == "apb" and "pready" in bus and bus.signals["pready"].width > lanes:
        lanes = bus.signals["pready"].width

    def part(signal: Signal, lane: int) -> Signal:
        width, rest = divmod(signal.width, lanes)
        return signal if rest else Signal(signal.port, width, lane * width)

    return [
        replace(
            bus,
            name=f"{bus.name}[{lane}]" if lanes > 1 else bus.name,
            signals={role: part(signal, lane) for role, signal in bus.signals.items()},
        )
        for lane in range(lanes)
    ]


def _entry(name: str, text: str) -> tuple[str, dict[str, str]]:
    """`axi-stream,tvalid=go,tready=take`, as its kind and its ports."""
    kind, *rest = re.sub(r"\s*=\s*", "=", text).replace(",", " ").split() or [""]
    if (kind := kind.lower()) not in (*SIGNALS, "none"):
        raise InputError(
            f"the bus {name} is of no kind `{kind}`. The kinds are {', '.join(SIGNALS)} and none."
        )
    roles = {role.lower(): port for role, _, port in (each.partition("=") for each in rest)}
    known = [*_directions(kind, True), "clock"] if kind != "none" else []
    for role in roles:
        if role not in known or not roles[role]:
            takes = f"SIGNAL=PORT for {', '.join(known)}" if known else "nothing more"
            raise InputError(f"the bus {name} has `{role}`, and `{kind}` takes {takes}.")
    return kind, roles


def _spelled_out(name: str, kind: str, roles: dict[str, str], ports: Mapping[str, Port]) -> Bus | None:
    """None if none of its ports is here: the name may be meant for another design."""
    roles = {role: port for role, port in roles.items() if role != "clock"}
    if missing := [port for port in roles.values() if port not in ports]:
        if len(missing) == len(roles):
            return None
        raise InputError(f"the bus {name} names `{missing[0]}`, which is no port of the top, or is taken.")
    family = _FAMILY.get(kind, kind)
    signals = _complete(family, {role: Signal(port, ports[port].width) for role, port in roles.items()})
    if not signals:
        raise InputError(f"the bus {name} needs ports for {' or for '.join(_NEEDS[family])}.")
    first = next(role for role in SIGNALS[kind][0].split() if role in signals)
    is_master = ports[roles[first]].direction == "output"
    for role, direction in _directions(kind, is_master).items():
        if role in roles and ports[roles[role]].direction != direction:
            raise InputError(
                f"in the bus {name}, `{roles[role]}` would have to be an {direction} to be {role}."
            )
    return Bus(name, kind, is_master, signals)


def _as_kind(bus: Bus, kind: str, clock: str) -> Bus:
    if bus.kind == "valid-ready" and kind == "axi-stream":
        kind = bus.kind
    if kind != "none" and _FAMILY.get(kind, kind) != _FAMILY.get(bus.kind, bus.kind):
        raise InputError(
            f"the ports of {bus.name} are named as those of {bus.kind}. To take it for {kind}, say which "
            f"port is which, as in {kind},{SIGNALS[kind][0].split()[0]}=PORT."
        )
    return replace(bus, kind=kind, is_guess=False, clock=clock)
