"""Ask the solver about survivors: no input can expose this one, or these inputs do."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from paircoder_rtl.oracle.formal import miter, solver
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
    power_up = range(len(circuit.registers))
    original = Side(circuit, power_up, {SELECT: [FALSE] * len(mutants)})
    reset = find_reset([circuit], original.fixed)

    def build(number: int) -> Miter:
        select = [TRUE if bit == number else FALSE for bit in range(len(mutants))]
        return miter.build([original, Side(circuit, power_up, {SELECT: select})], reset)

    def problems() -> Iterator[bytes]:
        for each in map(build, range(len(mutants))):
            yield each.aig.aiger(each.bad)

    fates: dict[Mutant, Fate] = {}
    for number, answer in enumerate(solver.solve(problems(), solver.MANY, folder, until)):
        if answer.proven:
            fates[mutants[number]] = "equivalent"
        elif (
            answer.inputs is not None
            and not circuit.has_boxes
            and (found := replay(build(number), answer.inputs))
        ):
            fates[mutants[number]] = found
    return fates
