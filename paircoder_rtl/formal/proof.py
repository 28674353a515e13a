"""Whether two circuits give the same outputs for every sequence of inputs."""

import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from paircoder_rtl.formal import miter, solver, stepwise
from paircoder_rtl.formal.aig import FALSE, TRUE
from paircoder_rtl.formal.circuit import Circuit
from paircoder_rtl.formal.counterexample import Counterexample, replay
from paircoder_rtl.formal.explicit import BOX, PAD, UNKNOWN
from paircoder_rtl.formal.miter import Side
from paircoder_rtl.formal.resets import NO_RESET, Reset, cleared, find_reset

_BOXES = "vendor cells, unknown modules and large memories are not looked into"


@dataclass(frozen=True)
class Proof:
    kind: Literal["complete", "bounded", "refuted", "unknown"]
    reset: Reset
    reason: str = ""
    """Why it is `unknown`."""
    depth: int = 0
    unit: str = "cycles"
    counterexample: Counterexample | None = None
    power_up_differs: bool = False
    """Equal after reset, yet declared initial values part them before it."""


def prove(old: Circuit, new: Circuit, folder: Path, seconds: float) -> Proof:
    """A proof must hold whatever the registers power up to, and whatever value each x takes.

    A refutation must need neither: it starts from zeros, as an FPGA does, and differs on a defined bit.
    """
    until = time.monotonic() + seconds
    if _shape(old, boxes=False) != _shape(new, boxes=False):
        return Proof("unknown", NO_RESET, "Yosys gives the two designs different ports")
    if _shape(old, boxes=True) != _shape(new, boxes=True):
        return Proof("unknown", NO_RESET, f"{_BOXES}, and the two designs do not have the same ones")
    if old.registers and stepwise.same_registers(old, new):
        problems = stepwise.problems(old, new, {}, [{}])
        if solver.solve(problems, solver.STATELESS, folder, time.monotonic() + seconds / 4)[0].proven:
            return Proof("complete", NO_RESET)
    reset = find_reset([old, new], {})
    sides = [Side(old, range(len(old.registers))), Side(new, _partners(old, new, reset))]
    general = miter.build(sides, reset)
    (answer,) = solver.solve([general.aig.aiger(general.bad)], solver.ONE, folder, until)
    if answer.proven:
        return Proof("complete", reset, power_up_differs=bool(reset.levels) and _part_at_once(sides, folder))
    if answer.is_open and answer.depth:
        return Proof("bounded", reset, depth=answer.depth, unit=general.unit)
    if answer.inputs is None:
        return Proof(
            "unknown", reset, f"the solver found neither a proof nor a difference in {seconds:.0f} s"
        )
    if old.has_boxes:
        return Proof("unknown", reset, f"{_BOXES}, and the logic around them differs")

    if width := len(old.inputs.get(UNKNOWN, [])):
        low, high = (Side(old, sides[0].power_up, {UNKNOWN: [level] * width}) for level in (FALSE, TRUE))
        sides = [low, sides[1], high]
    strict = miter.build(sides, reset, from_zero=True)
    if (problem := strict.aig.aiger(strict.bad)) != general.aig.aiger(general.bad):
        (answer,) = solver.solve([problem], solver.ONE, folder, max(until, time.monotonic() + seconds / 2))
    if answer.inputs is None:
        cause = "on an x in the old design, or " if width else ""
        return Proof(
            "unknown", reset, f"the only difference found depends {cause}on registers that have no reset"
        )
    if found := replay(strict, answer.inputs):
        return Proof("refuted", reset, unit=strict.unit, counterexample=found)
    return Proof("unknown", reset, "one of the designs keeps changing while its inputs stand still")


def _part_at_once(sides: list[Side], folder: Path) -> bool:
    if all(each.initial is None for side in sides for each in side.circuit.registers):
        return False
    unreset = miter.build(sides, NO_RESET, from_zero=True)
    answers = solver.solve([unreset.aig.aiger(unreset.bad)], solver.GLANCE, folder, time.monotonic() + 5)
    return answers[0].inputs is not None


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


def _partners(old: Circuit, new: Circuit, reset: Reset) -> list[int]:
    """For each new register, the old one that it powers up equal to: by name, else by width and order.

    Any one-to-one pairing is sound. Each power-up state of one design then has a twin in the other.
    """
    unset = []
    for circuit in (old, new):
        known = cleared(circuit, reset.levels, {})[0] if reset.levels else set()
        ranked = sorted(enumerate(circuit.registers), key=lambda pair: pair[1].rank)
        unset.append([(n, each, n in known) for n, each in ranked if each.initial is None])
    by_name = {each.name: n for n, each, _ in unset[0]}
    partner = {n: by_name.pop(each.name) for n, each, _ in unset[1] if each.name in by_name}
    spare = defaultdict(list)
    for n, each, is_cleared in reversed(unset[0]):
        if each.name in by_name:
            spare[each.rank[0], is_cleared].append(n)
    for n, each, is_cleared in unset[1]:
        if n not in partner and spare[each.rank[0], is_cleared]:
            partner[n] = spare[each.rank[0], is_cleared].pop()
    return [partner.get(n, len(old.registers) + n) for n in range(len(new.registers))]
