"""A design with its assertions as one circuit, in which each of them is a few literals."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from paircoder_rtl.design.sva.model import ROLE, SAMPLES, Statement
from paircoder_rtl.formal.aig import FALSE, TRUE
from paircoder_rtl.formal.circuit import Circuit, Register
from paircoder_rtl.formal.explicit import UnprovableError
from paircoder_rtl.formal.sequences import Context, Monitor, State
from paircoder_rtl.netlist.clocks import on_rising_edge
from paircoder_rtl.netlist.model import Bit, Cell, Netlist, Wire, nets
from paircoder_rtl.toolchain.cache import digest

# Inputs of the circuit that are no ports of the design.
FIRST = "$initstate"
STEP = "$gclk"
"""A clock that ticks at every step."""
CONSTANT = "$anyconst:"
FREE = "$anyseq:"
SETTLING = "$settling"
"""The first reset has not ended, so what it clears still holds junk."""

PAST = "paircoder_past_"
"""Starts the name of each register of `$past`."""
_TAP = "$property:"
# $flatten\u.$past$src/a.v:9$4$0   |   $$past$13
_PAST_WIRE = re.compile(r"\$past\$.*\d$")
# $flatten\u.\inner.$assert$src/a.v:5$13
_INSTANCE = re.compile(r"\$flatten\\(.*?\.)\$")


@dataclass(frozen=True, eq=False)
class Tap:
    """One instance of a statement. What it reads is an output of the circuit, after its clock."""

    statement: Statement
    path: str
    port: str
    edge: int | None
    """The level that its clock goes to. None without a clock."""
    is_initial: bool = False
    unsupported: str = ""


@dataclass(frozen=True, eq=False)
class Watch:
    """The literals count at a rising edge of `clock`, or at all times where there is none."""

    statement: Statement
    name: str
    clock: int | None = None
    hit: int = FALSE
    """It is broken; of a cover, reached."""
    triggered: int = TRUE
    unsupported: str = ""
    waits_for_reset: bool = False


def tapped(
    netlist: Netlist, statements: Sequence[Statement], folder: Path, seconds: float, largest: int
) -> tuple[Circuit, list[Tap]]:
    """Uses up the netlist. Memories of over `largest` bits are not looked into."""
    _drive_free_wires(netlist)
    taps: list[Tap] = []
    for statement, path, cell, bits in list(_instances(netlist, statements)):
        is_check = cell.type == "$check"
        pin = "TRG" if is_check else "CLK"
        clocks = cell.pins.get(pin, [])
        port = f"{_TAP}{len(taps)}"
        netlist.ports[port] = Wire([*(clocks[:1] or ["0"]), *bits], "output")
        tap = Tap(statement, path, port, int(on_rising_edge(cell, pin)) if clocks else None)
        if len(clocks) > 1 or not (is_check or cell.type == "$dff"):
            tap = replace(tap, unsupported="an assertion on several edges, in code that read_slang refuses")
        taps.append(replace(tap, is_initial=is_check and bool(cell.number("TRG_ENABLE")) and not clocks))
    stored = {bit for cell in netlist.cells if cell.is_register for bit in cell.pins["Q"]}
    for name, wire in list(netlist.nets.items()):
        if _PAST_WIRE.search(name) and stored.issuperset(wire.bits):
            netlist.nets[PAST + digest(name)[:12]] = Wire(wire.bits)
    circuit = Circuit.lower(netlist, folder, seconds, largest=largest)
    for name in (FIRST, SETTLING):
        circuit.inputs.setdefault(name, [circuit.logic.input()])
    return circuit, taps


def is_past(register: Register) -> bool:
    return any(name.startswith(PAST) for name in register.aliases)


def watched(circuit: Circuit, taps: Sequence[Tap], junk: Collection[int]) -> list[Watch]:
    """Adds the registers of the sequences. `junk` are the nodes that mean nothing while SETTLING."""
    watches = [watch for tap in taps if (watch := _watch(circuit, tap, junk))]
    copies, seen = Counter(watch.name for watch in watches), Counter[str]()
    for number, watch in enumerate(watches):
        if copies[watch.name] > 1:
            seen[watch.name] += 1
            watches[number] = replace(watch, name=f"{watch.name}#{seen[watch.name]}")
    return watches


def name_of(statement: Statement) -> str:
    return statement.label or f"{statement.kind}@{statement.line}"


def _instances(
    netlist: Netlist, statements: Sequence[Statement]
) -> Iterator[tuple[Statement, str, Cell, list[Bit]]]:
    by_line = {each.lowered_line: each for each in statements}
    for cell in sorted((it for it in netlist.cells if it.type == "$check"), key=lambda it: _natural(it.name)):
        if not (cell.span and cell.span.line in by_line):
            raise UnprovableError("Yosys made an assertion that cannot be found in the source")
        path = found[1].replace("\\", "") if (found := _INSTANCE.match(cell.name)) else ""
        yield by_line[cell.span.line], path, cell, [*cell.pins["EN"], *cell.pins["A"]]
    for name in sorted((name for name in netlist.nets if SAMPLES in name and "$" not in name), key=_natural):
        path, _, number = name.rpartition(SAMPLES)
        bits = netlist.nets[name].bits
        if not all(bit in netlist.drivers and netlist.drivers[bit].is_register for bit in bits):
            raise UnprovableError("Yosys made no register of what an assertion samples")
        taken = [netlist.drivers[bit].pins["D"][netlist.positions[bit]] for bit in bits]
        yield statements[int(number)], path, netlist.drivers[bits[0]], taken


def _natural(name: str) -> list[str]:
    return [part.zfill(9) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def _drive_free_wires(netlist: Netlist) -> None:
    free = [
        (it.attributes[ROLE].strip(), name, it.bits)
        for name, it in netlist.nets.items()
        if ROLE in it.attributes
    ]
    own = [cell for cell in netlist.cells if cell.type in ("$anyconst", "$anyseq")]
    free += [(cell.type[1:], netlist.label(cell.pins["Y"][0]) or cell.name, cell.pins["Y"]) for cell in own]
    netlist.cells = [cell for cell in netlist.cells if cell not in own]
    for role, name, bits in free:
        if role not in ("anyconst", "anyseq", "gclk", "initstate") or len(nets(bits)) < len(bits):
            raise UnprovableError(f"`{name}` is an `{role}` that the prover cannot drive")
        port = f"${role}" + f":{name}" * role.startswith("any")
        if port not in netlist.ports:
            netlist.ports[port] = Wire(netlist.wire(len(bits)), "input")
        netlist.add("$pos", bits, A=netlist.ports[port].bits)


def _watch(circuit: Circuit, tap: Tap, junk: Collection[int]) -> Watch | None:
    """None for an immediate assertion that constants switch off."""
    logic, statement = circuit.logic, tap.statement
    level, *samples = circuit.outputs.pop(tap.port)
    clock = None if tap.edge is None else level ^ 1 ^ tap.edge
    watch = Watch(statement, tap.path + name_of(statement), clock, unsupported=tap.unsupported)
    if tap.unsupported:
        return watch
    is_judged = statement.kind != "assume"
    watch = replace(watch, waits_for_reset=is_judged and any(each & ~1 in junk for each in samples))

    def unjudged(literal: int) -> int:
        return circuit.inputs[SETTLING][0] if is_judged and literal & ~1 in junk else FALSE

    if statement.term is None:
        enabled, holds = samples
        if enabled == FALSE:
            return None
        active = logic.all([enabled, circuit.inputs[FIRST][0] if tap.is_initial else TRUE])
        active = logic.all([active, unjudged(enabled) ^ 1, unjudged(holds) ^ 1])
        # `assert (0)` says that its branch is never taken.
        triggered = TRUE if holds == FALSE else active
        return replace(
            watch, hit=logic.both(active, holds ^ (statement.kind != "cover")), triggered=triggered
        )

    disabled, made = logic.either(samples[0], unjudged(samples[0])), []

    def state() -> State:
        now = logic.input()

        def load(data: int) -> None:
            made.append(
                Register(
                    f"${now}[0]", (), (1, 0, 0, "", 0), 0, False, now, data, clock or FALSE, FALSE, disabled
                )
            )

        return State(now, load)

    monitor = Monitor(Context(logic, samples, state, unjudged))
    try:
        is_cover = statement.kind == "cover"
        hit, triggered = (
            (monitor.covered(statement.term), TRUE) if is_cover else monitor.broken(statement.term)
        )
    except UnprovableError as error:
        return replace(watch, unsupported=str(error))
    finally:
        circuit.registers += made
    return replace(watch, hit=logic.both(hit, disabled ^ 1), triggered=logic.both(triggered, disabled ^ 1))
