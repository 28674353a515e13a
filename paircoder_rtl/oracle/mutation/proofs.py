"""Ask the solver about survivors: no input can expose this one, or these inputs do."""

import copy
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Literal

from paircoder_rtl.formal import miter, solver, stepwise
from paircoder_rtl.formal.aig import FALSE, TRUE
from paircoder_rtl.formal.circuit import Circuit
from paircoder_rtl.formal.counterexample import Counterexample, replay
from paircoder_rtl.formal.explicit import UnprovableError, is_large, same_memories
from paircoder_rtl.formal.miter import Miter, Side
from paircoder_rtl.formal.resets import find_reset
from paircoder_rtl.netlist.model import Wire
from paircoder_rtl.oracle.mutation.instrument import SELECT, instrument
from paircoder_rtl.oracle.mutation.mutants import Mutant, Sites

Fate = Counterexample | Literal["equivalent"]


def examine(sites: Sites, mutants: Sequence[Mutant], folder: Path, seconds: float) -> dict[Mutant, Fate]:
    """What was decided in the time. Both copies power up alike, but in any state."""
    until = time.monotonic() + seconds
    none = {SELECT: [FALSE] * len(mutants)}
    selects = {each: {SELECT: [TRUE if other is each else FALSE for other in mutants]} for each in mutants}
    fates: dict[Mutant, Fate] = {}
    # Most harmless mutants give each memory the same addresses and writes, whatever it holds.
    closed = {it for it in same_memories(sites.netlist, sites.netlist) if not is_large(sites.netlist, it)}
    for kept in (closed, ()) if closed else ((),):
        try:
            circuit = _lowered(sites, mutants, kept, folder, until)
        except UnprovableError:
            return fates
        left = [each for each in mutants if each not in fates]
        if circuit.registers and stepwise.same_registers(circuit, circuit):
            problems = stepwise.problems(circuit, circuit, none, [selects[each] for each in left])
            answers = solver.solve(problems, solver.STATELESS, folder, (time.monotonic() + until) / 2)
            fates |= {it: "equivalent" for it, answer in zip(left, answers, strict=False) if answer.proven}
        if len(fates) == len(mutants) or time.monotonic() > until:
            return fates
    power_up, reset = range(len(circuit.registers)), find_reset([circuit], none)

    def build(mutant: Mutant, seen: Circuit = circuit) -> Miter:
        return miter.build([Side(seen, power_up, none), Side(seen, power_up, selects[mutant])], reset)

    def ask(miters: Iterable[Miter], rounds: solver.Rounds, end: float) -> list[solver.Answer]:
        return solver.solve((each.aig.aiger(each.bad) for each in miters), rounds, folder, end)

    if circuit.registers:
        left = [each for each in mutants if each not in fates]
        reached = _signals_reached(circuit)
        miters = (build(each, _showing_all_but(circuit, reached[mutants.index(each)])) for each in left)
        answers = ask(miters, solver.SHALLOW, (2 * time.monotonic() + until) / 3)
        fates |= {each: "equivalent" for each, answer in zip(left, answers, strict=False) if answer.proven}
    left = [each for each in mutants if each not in fates]
    for mutant, answer in zip(left, ask(map(build, left), solver.MANY, until), strict=False):
        if answer.proven:
            fates[mutant] = "equivalent"
        elif answer.inputs and not circuit.has_boxes and (found := replay(build(mutant), answer.inputs)):
            fates[mutant] = found
    return fates


def _lowered(
    sites: Sites, mutants: Sequence[Mutant], kept: Collection[str], folder: Path, until: float
) -> Circuit:
    netlist = instrument(sites, dict(enumerate(mutants)), len(mutants), ())
    netlist.ports[SELECT] = Wire(netlist.nets[SELECT].bits, "input")
    circuit = Circuit.lower(netlist, folder, max(until - time.monotonic(), 1), kept)
    circuit.drop_plain_pins(circuit)
    return circuit


def _showing_all_but(circuit: Circuit, signals: set[str]) -> Circuit:
    """With the other registers as outputs too. That claims more, and is far easier to prove where a mutant
    only changes a value that is not in use: the solver need not count through a divider to an output."""
    shown = copy.copy(circuit)
    others = [each.output for each in circuit.registers if each.signal not in signals]
    shown.outputs = {**circuit.outputs, "$registers": others}
    return shown


def _signals_reached(circuit: Circuit) -> list[set[str]]:
    """For each mutant, the registers that it feeds through logic alone."""
    selects = circuit.inputs[SELECT]
    masks = defaultdict(int, {node: 1 << number for number, node in enumerate(selects)})
    for (a, b), gate in circuit.logic.gates.items():
        masks[gate] = masks[a & ~1] | masks[b & ~1]
    signals: dict[str, int] = defaultdict(int)
    for each in circuit.registers:
        signals[each.signal] |= masks[each.data & ~1] | masks[each.set & ~1] | masks[each.clear & ~1]
    return [{name for name, mask in signals.items() if mask >> n & 1} for n in range(len(selects))]
