"""Ask the solver about survivors: no input can expose this one, or these inputs do."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from paircoder_rtl.oracle.formal import miter, solver, stepwise
from paircoder_rtl.oracle.formal.aig import FALSE, TRUE
from paircoder_rtl.oracle.formal.circuit import Circuit
from paircoder_rtl.oracle.formal.counterexample import Counterexample, replay
from paircoder_rtl.oracle.formal.explicit import UnprovableError
from paircoder_rtl.oracle.formal.miter import Miter, Side
from paircoder_rtl.oracle.formal.resets import find_reset
from paircoder_rtl.oracle.mutation.instrument import SELECT, instrument
from paircoder_rtl.oracle.mutation.mutants import Mutant, Sites

Fate = Counterexample | Literal["equivalent"]


def examine(sites: Sites, mutants: Sequence[Mutant], folder: Path, seconds: float) -> dict[Mutant, Fate]:
    """What was decided in the time. Both copies power up alike, but in any state."""
    until = time.monotonic() + seconds
    netlist = instrument(sites, dict(enumerate(mutants)), len(mutants), ())
    netlist.ports[SELECT] = {"direction": "input", "bits": netlist.nets[SELECT]["bits"]}
    try:
        circuit = Circuit.lower(netlist, folder, seconds)
    except UnprovableError:
        return {}
    none = {SELECT: [FALSE] * len(mutants)}
    selects = {each: {SELECT: [TRUE if other is each else FALSE for other in mutants]} for each in mutants}
    fates: dict[Mutant, Fate] = {}
    if circuit.registers and stepwise.same_registers(circuit, circuit):
        problems = stepwise.problems(circuit, circuit, none, list(selects.values()))
        answers = solver.solve(problems, solver.STATELESS, folder, (time.monotonic() + until) / 2)
        fates = {each: "equivalent" for each, answer in zip(mutants, answers, strict=False) if answer.proven}
    left = [each for each in mutants if each not in fates]
    power_up, reset = range(len(circuit.registers)), find_reset([circuit], none)

    def build(mutant: Mutant) -> Miter:
        return miter.build([Side(circuit, power_up, none), Side(circuit, power_up, selects[mutant])], reset)

    problems = (each.aig.aiger(each.bad) for each in map(build, left))
    for mutant, answer in zip(left, solver.solve(problems, solver.MANY, folder, until), strict=False):
        if answer.proven:
            fates[mutant] = "equivalent"
        elif answer.inputs and not circuit.has_boxes and (found := replay(build(mutant), answer.inputs)):
            fates[mutant] = found
    return fates
