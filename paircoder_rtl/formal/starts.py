"""Where a proof may start: what the registers power up to, and how long the first reset lasts.

Every start includes the one that an FPGA has, in which all that has no initial value is zero.
"""

import random
from collections import defaultdict
from dataclasses import dataclass, replace

from paircoder_rtl.formal import miter
from paircoder_rtl.formal.aig import FALSE, TRUE
from paircoder_rtl.formal.circuit import Circuit
from paircoder_rtl.formal.claims import Guesser, namesakes
from paircoder_rtl.formal.miter import ZERO, Side
from paircoder_rtl.formal.resets import Reset, cleared

_LONGEST_FLUSH = 16
_RUNS = 64


@dataclass(frozen=True)
class Start:
    reset: Reset
    sides: list[Side]
    is_narrowed: bool = False


def widest(old: Circuit, new: Circuit, reset: Reset) -> Start:
    """A new register powers up as the old one of its name does, or else as one of its width and order.

    Any one-to-one pairing is sound. Each power-up state of one design then has a twin in the other.
    """
    unset = []
    for circuit in (old, new):
        known = _cleared(circuit, reset)
        ranked = sorted(enumerate(circuit.registers), key=lambda pair: pair[1].rank)
        unset.append({n: (each.rank[0], n in known) for n, each in ranked if each.initial is None})
    partner = {n: other for n, other in namesakes(old, new).items() if n in unset[1] and other in unset[0]}
    spare, taken = defaultdict(list), set(partner.values())
    for n, kind in reversed(unset[0].items()):
        if n not in taken:
            spare[kind].append(n)
    for n, kind in unset[1].items():
        if n not in partner and spare[kind]:
            partner[n] = spare[kind].pop()
    partners = [partner.get(n, len(old.registers) + n) for n in range(len(new.registers))]
    return Start(reset, [Side(old, range(len(old.registers))), Side(new, partners)])


def narrowed(start: Start) -> Start:
    """Registers that the reset clears power up as zero, and copies of an old register as that one does.

    Without the first, a state that is encoded anew leaves other junk behind in the first cycle of reset.
    Synthesis assumes the second when it merges copies. A register that was moved across logic is a copy of
    the wire there.
    """
    from_zero = miter.build(start.sides, start.reset, from_zero=True)
    guesser = Guesser(from_zero, start.reset.levels)
    traffic, claims = guesser.traffic, guesser.guess() if guesser.traffic.difference is None else []
    equal = {c.register: c.value for c in claims if c.guard == TRUE and not c.is_old}
    equals = [{value: register for register, value in equal.items()}, equal]
    numbers: dict[int, int] = {}
    sides: list[Side] = []
    for number, (side, held) in enumerate(zip(start.sides, from_zero.held, strict=True)):
        known, power_up, moved = _cleared(side.circuit, start.reset), list(side.power_up), {}
        other, logic = start.sides[1 - number].circuit, from_zero.frame.logic[1 - number]
        stored = {each.output for each in other.registers}
        wires = {
            logic[bit]: bit
            for wire in other.wires.values()
            for bit in wire
            if bit > TRUE and bit & ~1 not in stored
        }
        for n, each in enumerate(side.circuit.registers):
            seen = traffic.seen(held[n].now)
            if n in known:
                power_up[n] = ZERO
            elif each.initial is None and (twin := equals[number].get(held[n].now, FALSE)) in wires:
                moved[n] = wires[twin]
            elif each.initial is None and seen not in (0, traffic.everywhere):
                power_up[n] = (numbers.get if sides else numbers.setdefault)(seen, power_up[n])
        sides.append(replace(side, power_up=power_up, moved=moved))
    return Start(start.reset, sides, is_narrowed=True)


def flushed(start: Start) -> Start | None:
    """The reset is held until it has washed what it can out of the old design's registers that have none.

    Until then the old design holds junk itself, and a pipeline that was retimed holds other junk.
    """
    old, levels, draw = start.sides[0].circuit, start.reset.levels, random.Random(0).getrandbits
    half, whole = (1 << _RUNS) - 1, (1 << 2 * _RUNS) - 1
    # Runs come in pairs that get the same inputs, and differ in how they power up.
    state = [draw(2 * _RUNS) if each.initial is None else whole * each.initial for each in old.registers]
    most, cycles = 0, 0
    for cycle in range(1, _LONGEST_FLUSH + 1 if levels else 0):
        values = {0: 0, 1: whole}
        given = [
            (bit, whole * levels[name] if name in levels else draw(_RUNS) * (half + 2))
            for name, bits in old.inputs.items()
            for bit in bits
        ]
        for node, value in (*given, *zip((each.output for each in old.registers), state, strict=True)):
            values[node], values[node + 1] = value, value ^ whole
        for (a, b), gate in old.logic.gates.items():
            values[gate] = values[a] & values[b]
            values[gate + 1] = values[gate] ^ whole
        state = [(values[each.data] | values[each.set]) & ~values[each.clear] for each in old.registers]
        washed = sum(value & half == value >> _RUNS for value in state)
        if washed > most:
            most, cycles = washed, cycle
        elif cycle > start.reset.cycles:
            break
    return replace(start, reset=replace(start.reset, cycles=cycles)) if cycles > start.reset.cycles else None


def _cleared(circuit: Circuit, reset: Reset) -> set[int]:
    return cleared(circuit, reset.levels, {})[0] if reset.levels else set()
