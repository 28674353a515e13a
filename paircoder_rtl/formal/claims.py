"""Guesses at what each register of the new design holds, in terms of the old one.

A guess comes from names and from simulation, and is worth nothing until it is proved with all the others.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import chain, islice, product

from paircoder_rtl.formal.aig import FALSE, TRUE, Aig
from paircoder_rtl.formal.circuit import Circuit
from paircoder_rtl.formal.miter import Miter
from paircoder_rtl.formal.relations import Relations
from paircoder_rtl.formal.traffic import Traffic

_GUARD_INPUTS = 6
_WIDEST_GUARD = 32
_MOST_GUARDS = 700
_MOST_CHANGED = 24
_MOST_WIRES = 400


@dataclass(frozen=True)
class Claim:
    """Whenever `guard` is 1, a register or wire equals `value`. Those two depend on the old design alone."""

    signal: str
    register: int
    value: int
    guard: int = TRUE
    is_old: bool = False
    """It is about a register that the new design does without."""


def _words(circuit: Circuit) -> dict[str, list[int]]:
    """The registers of each signal, lowest bit first."""
    found = defaultdict(list)
    for number, each in sorted(enumerate(circuit.registers), key=lambda pair: pair[1].rank[-1]):
        found[each.signal].append(number)
    return found


def namesakes(old: Circuit, new: Circuit) -> dict[int, int]:
    """One to one: for a new register, the old one of its name, or else one that shares a wire's name."""
    found: dict[int, int] = {}
    for use_aliases in (False, True):
        taken = set(found.values())
        by_name = {
            name: number
            for number, each in enumerate(old.registers)
            if number not in taken
            for name in (each.aliases if use_aliases else [each.name])
        }
        for number, each in enumerate(new.registers):
            for name in each.aliases if use_aliases else [each.name]:
                if number not in found and name in by_name and by_name[name] not in taken:
                    found[number] = by_name[name]
                    taken.add(by_name[name])
    return found


class Guesser:
    def __init__(self, miter: Miter, resets: Mapping[str, int]) -> None:
        self._aig = miter.aig
        old, new = (side.circuit for side in miter.sides[:2])
        self._old, self._new = (
            {signal: [held[number].now for number in word] for signal, word in _words(circuit).items()}
            for circuit, held in zip((old, new), miter.held, strict=False)
        )
        self.named = {miter.held[1][n].now: miter.held[0][o].now for n, o in namesakes(old, new).items()}
        self._guards = _small_functions(miter.aig, [w for w in self._old.values() if len(w) <= _WIDEST_GUARD])
        before, after = (_wires_behind_registers(miter, side) for side in (0, 1))
        self._old_wires, self._new_wires = list(before.values()), list(after.values())
        # A register that took over the name of a wire is likely to be that wire, even if neither ever moves.
        self._wired = {
            miter.frame.logic[1][bit]: value
            for name, word in before.items()
            for bit, value in zip(new.wires.get(name, ()), word, strict=False)
        }
        self.traffic = Traffic(miter, resets, chain(self._guards, *self._old_wires, *self._new_wires))

    def guess(self, left_out: Collection[str] = ()) -> list[Claim]:
        """Each claim holds in all the traffic so far, so one that was refuted is never made again."""
        registers, wires = (_Alike(self.traffic, each) for each in (self._old.values(), self._old_wires))
        claims: list[Claim] = []
        changed: dict[str, list[int]] = {}
        for signal, word in self._new.items():
            if signal not in left_out:
                # A wire that names only some bits of a word would leave the others with no claim.
                wired = self._wired if self._wired.keys() >= {*word} else {}
                equal = self._as_named(word, self.named) or self._as_named(word, wired)
                equal = equal or registers.word(word) or wires.word(word)
                claims += [Claim(signal, bit, value) for bit, value in equal.items()]
                if not equal:
                    changed[signal] = word
        spare = {name: word for name, word in self._unused(claims).items() if name not in left_out}
        wires = _Alike(self.traffic, self._new_wires if spare else [])
        stored = {bit & ~1 for word in self._new.values() for bit in word}
        for signal, word in spare.items():
            for value, bit in wires.word(word).items():
                if bit > TRUE and bit & ~1 not in stored:
                    stored.add(bit & ~1)
                    claims.append(Claim(signal, bit, value))
        relations = Relations(self._aig, self.traffic, self._guards if changed else ())
        others = [word for name, word in self._old.items() if name not in spare]
        for signal, word in islice(changed.items(), _MOST_CHANGED):
            namesake = [self.named[bit] for bit in word if bit in self.named]
            namesake = namesake if len(namesake) == len(word) else []
            values, guard = relations.find(word, namesake, [*spare.values(), *others])
            equal = {} if guard == TRUE else registers.bits(word)
            claims += [Claim(signal, bit, value) for bit, value in equal.items()]
            found = zip(word, values, strict=False)
            claims += [Claim(signal, bit, value, guard) for bit, value in found if bit not in equal]
        for signal, word in islice(self._unused(claims).items(), _MOST_CHANGED):
            if signal not in left_out and signal not in self._new:
                values, guard = relations.find(word, [], others)
                found = zip(word, values if guard == TRUE else [], strict=False)
                claims += [Claim(signal, bit, value, is_old=True) for bit, value in found]
        return claims

    def _as_named(self, word: list[int], named: Mapping[int, int]) -> dict[int, int]:
        seen = self.traffic.seen
        options = ({bit: named[bit] ^ sign for bit in word if bit in named} for sign in (0, 1))
        return next((each for each in options if all(seen(a) == seen(b) for a, b in each.items())), {})

    def _unused(self, claims: list[Claim]) -> dict[str, list[int]]:
        used = {claim.value & ~1 for claim in claims if claim.guard == TRUE}
        return {name: word for name, word in self._old.items() if used.isdisjoint(bit & ~1 for bit in word)}


class _Alike:
    """Finds, among some words, the bits that have always been equal or opposite to others."""

    def __init__(self, traffic: Traffic, words: Iterable[list[int]]) -> None:
        self._seen = traffic.seen
        self._places: dict[int, list[tuple[list[int], int, int]]] = defaultdict(list)
        for sign, word in product((0, 1), words):
            for at, bit in enumerate(word):
                if (seen := traffic.seen(bit ^ sign)) not in (0, traffic.everywhere):
                    self._places[hash(seen)].append((word, at, sign))

    def bits(self, word: list[int]) -> dict[int, int]:
        return {bit: value for each in word for bit, value in self.word([each]).items()}

    def word(self, word: list[int]) -> dict[int, int]:
        """All of it or nothing, so that its bits that never moved go with those that did."""
        for position, bit in enumerate(word):
            for other, at, sign in self._places.get(hash(self._seen(bit)), ()):
                values = (
                    [each ^ sign for each in other[at - position :][: len(word)]] if at >= position else []
                )
                if list(map(self._seen, values)) == list(map(self._seen, word)):
                    return dict(zip(word, values, strict=True))
        return {}


def _small_functions(aig: Aig, words: list[list[int]]) -> list[int]:
    """The registers, and such gates as `state == IDLE`."""
    support = {bit & ~1: frozenset([bit]) for word in sorted(words, key=len) for bit in word}
    stored = list(support)
    for (a, b), gate in aig.gates.items():
        if a & ~1 in support and b & ~1 in support:
            both = support[a & ~1] | support[b & ~1]
            if len(both) <= _GUARD_INPUTS:
                support[gate] = both
    return [*stored[:_MOST_GUARDS], *islice(support, len(stored), len(stored) + _MOST_GUARDS)]


def _wires_behind_registers(miter: Miter, side: int) -> dict[str, list[int]]:
    """Words that are computed from registers alone, which the other design may keep in a register."""
    stored = {FALSE, *(each.now & ~1 for each in miter.held[side])}
    known, logic = set(stored), miter.frame.logic[side]
    for (a, b), gate in miter.aig.gates.items():
        if a & ~1 in known and b & ~1 in known:
            known.add(gate)
    words = ((name, [logic[bit] for bit in wire]) for name, wire in miter.sides[side].circuit.wires.items())
    nodes = ((name, word, {bit & ~1 for bit in word}) for name, word in words)
    found = ((name, word) for name, word, each in nodes if each <= known and not each <= stored)
    return dict(islice(found, _MOST_WIRES))
