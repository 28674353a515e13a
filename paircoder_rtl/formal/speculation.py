"""A miter in which the new design reads the old one's registers wherever a claim says that they are equal.

Logic that was not rewritten is then the very same gates, and drops out. Each claim is checked in turn. Up to
the first step at which a check fails this graph does just what the miter does, so if none ever fails, the
claims are true and the outputs equal.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from paircoder_rtl.formal.aig import FALSE, TRUE, Aig
from paircoder_rtl.formal.claims import Claim
from paircoder_rtl.formal.miter import Case, Held, Miter

OUTPUTS = ""
"""The name of the check that is not about a register."""


def speculate(miter: Miter, claims: Sequence[Claim]) -> tuple[Aig, dict[str, int]]:
    """The graph, which has the miter's inputs, and by signal a literal that is 1 where a check fails."""
    stored = {FALSE, *(each.now & ~1 for side in miter.held for each in side)}
    is_moved = any(not {claim.register & ~1, claim.value & ~1} <= stored for claim in claims)
    cases = miter.cases if is_moved else [miter.whole]
    aig = miter.aig.copy()
    # Claims about the new design may rest on old registers that are themselves replaced.
    old = _Rebuilt(miter.aig, aig, [claim for claim in claims if claim.is_old])
    plain = [
        replace(claim, value=old.literal(claim.value), guard=old.literal(claim.guard)) for claim in claims
    ]
    rebuilt = _Rebuilt(miter.aig, aig, plain)
    aig.next = {node: rebuilt.literal(literal) for node, literal in aig.next.items()}
    operands = {gate: pair for pair, gate in miter.aig.gates.items()}
    aheads = {case.when: _Ahead(case, miter.started, operands, rebuilt) for case in cases}
    failures = defaultdict(
        list, {OUTPUTS: [aig.both(case.when, rebuilt.literal(case.bad)) for case in cases]}
    )
    for claim, now in zip(claims, plain, strict=True):
        if claim.guard == TRUE:
            failures[claim.signal] += [
                aig.both(when, ahead.differ(claim.register, claim.value)) for when, ahead in aheads.items()
            ]
        else:
            failures[claim.signal].append(aig.both(now.guard, aig.differ(claim.register, now.value)))
    aig, failing = aig.with_parities_shared([aig.any(checks) for checks in failures.values()])
    return aig, {name: literal for name, literal in zip(failures, failing, strict=True) if literal != FALSE}


class _Moments(NamedTuple):
    """A function of registers alone, at other times than now."""

    first: int
    next: int
    loaded: int
    """Next, unless `hold` is 1, which leaves it as it is."""
    hold: int


class _Ahead:
    """Checks at the start and a step ahead, so that a register with a claim is not needed any more."""

    def __init__(
        self, case: Case, started: int, operands: Mapping[int, tuple[int, int]], rebuilt: "_Rebuilt"
    ) -> None:
        self._started, self._operands, self._aig = started, operands, rebuilt.aig
        self._known = {FALSE: _Moments(FALSE, FALSE, FALSE, FALSE)}
        for held in (*case.held[0], *case.held[1]):
            moments = _Moments(held.first, *map(rebuilt.literal, (held.next, *self._enable(held))))
            self._known[held.now & ~1] = _signed(moments, held.now)

    def differ(self, a: int, b: int) -> int:
        """Under one enable only what is loaded is compared, so logic that was retimed drops out."""
        aig, x, y = self._aig, self._moments(a), self._moments(b)
        later = aig.differ(x.next, y.next)
        if x.hold == y.hold:
            later = aig.both(x.hold ^ 1, aig.differ(x.loaded, y.loaded))
        return aig.either(aig.both(self._started ^ 1, aig.differ(x.first, y.first)), later)

    def _enable(self, held: Held) -> tuple[int, int]:
        """The `loaded` and `hold` in `hold ? now : loaded`."""
        if held.next == held.now:
            return held.now, TRUE
        arms = [self._operands.get(arm ^ 1, ()) for arm in self._operands.get(held.next ^ 1, ())]
        for keep, load in (arms, arms[::-1]) if arms else ():
            if held.now in keep and (hold := sum(keep) - held.now) ^ 1 in load:
                return sum(load) - (hold ^ 1), hold
        return held.next, FALSE

    def _moments(self, literal: int) -> _Moments:
        known, both, waiting = self._known, self._aig.both, [literal & ~1]
        while waiting:
            if (node := waiting.pop()) in known:
                continue
            if missing := [each & ~1 for each in self._operands[node] if each & ~1 not in known]:
                waiting += [node, *missing]
                continue
            x, y = (_signed(known[each & ~1], each) for each in self._operands[node])
            following = both(x.next, y.next)
            loaded, hold = (both(x.loaded, y.loaded), x.hold) if x.hold == y.hold else (following, FALSE)
            known[node] = _Moments(both(x.first, y.first), following, loaded, hold)
        return _signed(known[literal & ~1], literal)


def _signed(moments: _Moments, literal: int) -> _Moments:
    first, following, loaded, hold = moments
    return _Moments(first ^ 1, following ^ 1, loaded ^ 1, hold) if literal & 1 else moments


class _Rebuilt:
    """Behind a claim with a guard, each gate is built twice: as it is, and as if all its guards were 1.

    The second is shared with the old design, and is chosen when they are. So the solver need not look into
    a multiplier to see that operands which are equal while they are valid give equal products.
    """

    def __init__(self, source: Aig, aig: Aig, claims: Sequence[Claim]) -> None:
        self.aig = aig
        self._nodes: dict[int, tuple[int, int, frozenset[int]]] = {}
        for claim in claims:
            literal, sign, guards = claim.register, claim.register & 1, frozenset({claim.guard} - {TRUE})
            actual = aig.choose(claim.guard, claim.value, literal)
            self._nodes[literal ^ sign] = actual ^ sign, claim.value ^ sign, guards
        nodes = self._nodes
        for (a, b), gate in source.gates.items():
            if (a & ~1 in nodes or b & ~1 in nodes) and gate not in nodes:
                (_, ideal_a, guards_a), (_, ideal_b, guards_b) = self._parts(a), self._parts(b)
                guards = guards_a if guards_b <= guards_a else guards_a | guards_b
                ideal = aig.both(ideal_a, ideal_b)
                actual = aig.both(self.literal(a, guards), self.literal(b, guards)) if guards else ideal
                nodes[gate] = actual, ideal, guards

    def literal(self, source: int, within: frozenset[int] = frozenset()) -> int:
        """The choice between the two is put off while the reader has no further guard."""
        actual, ideal, guards = self._parts(source)
        if not guards or guards == within:
            return actual
        return self.aig.choose(self.aig.all(sorted(guards)), ideal, actual)

    def _parts(self, literal: int) -> tuple[int, int, frozenset[int]]:
        if found := self._nodes.get(literal & ~1):
            return found[0] ^ (literal & 1), found[1] ^ (literal & 1), found[2]
        return literal, literal, frozenset()
