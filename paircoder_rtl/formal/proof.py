"""Whether two circuits give the same outputs for every sequence of inputs."""

import math
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from paircoder_rtl.formal import miter, solver, starts, stepwise
from paircoder_rtl.formal.aig import FALSE, TRUE
from paircoder_rtl.formal.circuit import Circuit
from paircoder_rtl.formal.claims import Claim, Guesser, namesakes
from paircoder_rtl.formal.counterexample import Counterexample, first_parting, replay
from paircoder_rtl.formal.explicit import BOX, PAD, UNKNOWN
from paircoder_rtl.formal.resets import NO_RESET, Reset, find_reset
from paircoder_rtl.formal.speculation import OUTPUTS, speculate
from paircoder_rtl.formal.starts import Start
from paircoder_rtl.toolchain import progress

Kind = Literal["complete", "bounded", "refuted", "unknown"]

_BOXES = "vendor cells, unknown modules and large memories are not looked into"
_GUESSES_FOR_A_SIGNAL = 4


@dataclass(frozen=True)
class Proof:
    kind: Kind
    reset: Reset = NO_RESET
    reason: str = ""
    """Why it is `unknown`."""
    depth: int = 0
    unit: str = "cycles"
    counterexample: Counterexample | None = None
    power_up_differs: bool = False
    """Equal after reset, yet declared initial values part them before it."""
    is_narrowed: bool = False
    """It does not start from every power-up state: see `starts.narrowed`."""
    unproven: tuple[str, ...] = ()
    """Registers of the new design that look like the old ones, and that the solver could not settle."""
    needs_contents: bool = False
    """It is `unknown` for want of what is inside the cells that were cut out."""


def prove(old: Circuit, new: Circuit, folder: Path, until: float) -> Proof:
    """A proof must hold whatever the registers power up to, and whatever value each x takes.

    A refutation must need neither: it starts from zeros, as an FPGA does, and differs on a defined bit.
    """
    with progress.working("proving", limit=until - time.monotonic()):
        return _prove(old, new, folder, until)


def _prove(old: Circuit, new: Circuit, folder: Path, until: float) -> Proof:
    if _shape(old, boxes=False) != _shape(new, boxes=False):
        return Proof("unknown", reason="Yosys gives the two designs different ports")
    if _shape(old, boxes=True) != _shape(new, boxes=True):
        reason = f"{_BOXES}, and the two designs do not have the same ones with the same parameters"
        return Proof("unknown", reason=reason, needs_contents=True)
    new.align(old)
    if old.registers and stepwise.same_registers(old, new):
        problems = [stepwise.problem(old, new)]
        if solver.solve(problems, solver.STATELESS, folder, _share(until, 0.25))[0].proven:
            return Proof("complete")
    widest = starts.widest(old, new, find_reset([old, new], {}))
    for attempt in _attempts(widest):
        if proof := attempt.run(folder, until):
            parts = proof.kind == "complete" and _part_before_reset(widest, folder, _share(until, 0.5))
            return replace(proof, power_up_differs=parts)
    if old.has_boxes:
        reason = f"{_BOXES}, and {attempt.what_differs()} differs"
        return Proof("unknown", attempt.start.reset, reason, needs_contents=True)
    return _refutation(attempt.start, folder, until)


def assumptions(proof: Proof, old: Circuit, new: Circuit) -> list[str]:
    registers = [*old.registers, *new.registers]
    said = []
    if registers:
        again = " From then on the reset may come at any time, for any length." * bool(proof.reset.levels)
        said.append(f"The outputs are compared {proof.reset}.{again}")
    if any(each.initial is None for each in registers):
        said.append(
            "Registers with no initial value power up as zero if the reset clears them. The others power up "
            "to any value, and their counterparts, copies and retimed forms to match."
            if proof.is_narrowed
            else "Registers with no initial value power up to any value, which their counterparts share."
        )
    if old.has_settled_unknowns:
        said.append("Where the old design leaves a value open with x, the new one may give 0.")
    if boxes := sorted({name.split(":")[1] for name in (*old.inputs, *old.outputs) if name.startswith(BOX)}):
        said.append(f"Given the same inputs, these behave the same in both designs: {', '.join(boxes)}.")
    return said


class _Attempt:
    """Guess how the registers correspond, prove the guesses with the outputs, and learn from failure."""

    def __init__(self, start: Start, *, from_zero: bool = False) -> None:
        self.start = start
        self.miter = miter.build(start.sides, start.reset, from_zero=from_zero)
        self._guesser = Guesser(self.miter, start.reset.levels)
        self.traffic = self._guesser.traffic

    @cached_property
    def claims(self) -> list[Claim]:
        return self._guesser.guess()

    @property
    def mismatches(self) -> float:
        """How many registers have differed from their namesakes. Infinite once the outputs have."""
        seen, pairs = self.traffic.seen, self._guesser.named.items()
        return sum(seen(a) != seen(b) for a, b in pairs) if self.traffic.difference is None else math.inf

    def run(self, folder: Path, until: float) -> Proof | None:
        """None if the outputs can differ from this start."""
        proof = Proof("unknown", self.start.reset, unit=self.miter.unit, is_narrowed=self.start.is_narrowed)
        refuted: Counter[str] = Counter()
        left_out: set[str] = set()
        while self.traffic.difference is None:
            aig, checks = speculate(self.miter, self.claims)
            if not checks:
                return replace(proof, kind="complete")
            # A guess that fails only after a long time blocks the proof, so some time is kept to do without.
            is_last = bool(proof.unproven) or checks.keys() == {OUTPUTS}
            end = until if is_last else _share(until, 0.75)
            (answer,) = solver.solve([aig.aiger(*checks.values())], solver.ONE, folder, end)
            proof = replace(proof, depth=max(proof.depth, answer.depth))
            if answer.proven:
                return replace(proof, kind="complete", depth=0, unproven=())
            if answer.inputs is not None:
                self.traffic.follow(answer.inputs)
            elif is_last or not (unproven := _unproven(list(checks), folder)):
                break
            else:
                proof = replace(proof, unproven=unproven)
                # The boldest guesses go first: those that do not rest on a name.
                bold = {c.signal for c in self.claims if self._guesser.named.get(c.register) != c.value}
                left_out.update(bold.intersection(unproven) or unproven)
            if self.traffic.difference is None:
                if time.monotonic() > until:
                    break
                before, self.claims = self.claims, self._guesser.guess(left_out)
                refuted.update({claim.signal for claim in {*before} - {*self.claims}})
                left_out.update(name for name, count in refuted.items() if count >= _GUESSES_FOR_A_SIGNAL)
                self.claims = [c for c in self.claims if c.signal not in left_out]
        if self.traffic.difference is not None:
            return None
        if proof.depth:
            return replace(proof, kind="bounded")
        return replace(proof, reason="the solver found neither a proof nor a difference in the time allowed")

    def what_differs(self) -> str:
        name = first_parting(self.miter, self.traffic.difference or "")
        return f"what `{name.split(':')[1]}` is given" if name.startswith(BOX) else "the logic around them"


def _attempts(widest: Start) -> Iterator[_Attempt]:
    """From the start that assumes least, unless the next one makes more registers match."""
    first = _Attempt(widest)
    if not first.mismatches:
        yield first
    narrowed = starts.narrowed(widest)
    second = _Attempt(narrowed) if narrowed.sides != widest.sides else first
    if first.mismatches <= second.mismatches:
        yield first
    yield second
    if flushed := starts.flushed(narrowed):
        yield _Attempt(flushed)


def _refutation(start: Start, folder: Path, until: float) -> Proof:
    old, new = start.sides
    sides = [old, new]
    if width := len(old.circuit.inputs.get(UNKNOWN, [])):
        low, high = (replace(old, fixed={UNKNOWN: [level] * width}) for level in (FALSE, TRUE))
        sides = [low, new, high]
    strict = _Attempt(replace(start, sides=sides), from_zero=True)
    # The shortest counterexample is the easiest to read, and the solver's are not full of noise.
    problem = strict.miter.aig.aiger(strict.miter.bad)
    inputs = solver.solve([problem], solver.GLANCE, folder, _share(until, 0.1) + 1)[0].inputs
    if inputs is None:
        strict.run(folder, until)
        inputs = strict.traffic.difference
    if inputs is None:
        cause = "on an x in the old design, or " if width else ""
        reason = f"the only difference found depends {cause}on registers that have no reset"
        return Proof("unknown", start.reset, reason)
    if found := replay(strict.miter, inputs):
        return Proof("refuted", start.reset, unit=strict.miter.unit, counterexample=found)
    return Proof("unknown", start.reset, "one of the designs keeps changing while its inputs stand still")


def _unproven(signals: list[str], folder: Path) -> tuple[str, ...]:
    return tuple(signals[n] for n in solver.open_outputs(folder) if signals[n] != OUTPUTS)


def _part_before_reset(start: Start, folder: Path, until: float) -> bool:
    """A design with initial values may be used with no reset at all. In doubt, a changed value counts."""
    old, new = (side.circuit for side in start.sides)
    if not start.reset.levels or all(each.initial is None for each in (*old.registers, *new.registers)):
        return False
    proof = _Attempt(replace(start, reset=NO_RESET), from_zero=True).run(folder, until)
    pairs = ((new.registers[n], old.registers[other]) for n, other in namesakes(old, new).items())
    return not proof or (
        proof.kind != "complete" and any(bool(a.initial) != bool(b.initial) for a, b in pairs)
    )


def _share(until: float, share: float) -> float:
    now = time.monotonic()
    return now + (until - now) * share


def _shape(circuit: Circuit, *, boxes: bool) -> list[dict[str, int]]:
    """The widths of the ports, or of the pins of the cells that were cut out."""
    return [
        {
            name: len(bits)
            for name, bits in ports.items()
            if name.startswith(BOX) == boxes and not name.startswith((PAD, UNKNOWN))
        }
        for ports in (circuit.inputs, circuit.outputs)
    ]
