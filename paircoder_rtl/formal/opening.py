"""Whether a proof of properties starts at power-up or with a reset."""

from collections.abc import Sequence
from dataclasses import dataclass

from paircoder_rtl.formal.aig import FALSE, TRUE, Aig
from paircoder_rtl.formal.circuit import Circuit
from paircoder_rtl.formal.monitors import FIRST, STEP, Watch, is_past
from paircoder_rtl.formal.resets import NO_RESET, Reset, cleared, find_reset

_SLOWEST_DIVIDED_CLOCK = 8


@dataclass(frozen=True)
class Opening:
    reset: Reset
    is_needed: bool
    """The reset is all that gives some register a value."""
    junk: set[int]
    """The nodes that mean nothing until the reset has acted."""

    @classmethod
    def of(cls, circuit: Circuit, levels: dict[str, int] | None = None) -> "Opening":
        """`levels` are those of the resets, where they are known."""
        if levels:
            reset = Reset(levels, cleared(circuit, levels, {})[1])
        else:
            reset = find_reset([circuit], {}, guess=False)
        if not reset.levels:
            reset = _asynchronous(circuit)
        known = cleared(circuit, reset.levels, {})[0] - cleared(circuit, {}, {})[0] if reset.levels else ()
        unset = [each for each in map(circuit.registers.__getitem__, known) if each.initial is None]
        unset = [each for each in unset if not is_past(each)]
        # An asynchronous reset has acted before the first cycle ends.
        late = {each.output for each in unset if each.set == each.clear == FALSE}
        return cls(reset, bool(unset), circuit.after(late))

    def held(self, circuit: Circuit, assumptions: Sequence[Watch], *, always: bool) -> Reset:
        """What the design's own assumptions say about its first cycle outranks our guess."""
        if not (self.reset.levels and (always or self.is_needed)) or STEP in circuit.inputs:
            return NO_RESET
        levels = self.reset.levels.items()
        allowed = {name: level for name, level in levels if not _forbidden(circuit, assumptions, name, level)}
        if not allowed:
            return NO_RESET
        if any(_forbidden(circuit, assumptions, name, 1 - level) for name, level in allowed.items()):
            return Reset(allowed, 1)
        ports = {FALSE, *(node for bits in circuit.inputs.values() for node in bits)}
        divides = any(each.clock & ~1 not in ports and not each.is_latch for each in circuit.registers)
        return Reset(allowed, self.reset.cycles * (_SLOWEST_DIVIDED_CLOCK if divides else 1))


def _asynchronous(circuit: Circuit) -> Reset:
    """The one input, whatever its name, that is wired straight to asynchronous pins."""
    ports = {bits[0]: name for name, bits in circuit.inputs.items() if len(bits) == 1 and name[0] != "$"}
    pins = {pin for each in circuit.registers for pin in (each.set, each.clear) if pin & ~1 in ports}
    if len(pins) != 1:
        return NO_RESET
    levels = {ports[pin & ~1]: ~pin & 1 for pin in pins}
    return Reset(levels, cleared(circuit, levels, {})[1])


def _forbidden(circuit: Circuit, assumptions: Sequence[Watch], port: str, level: int) -> bool:
    if not assumptions:
        return False
    aig = Aig()
    inputs = {name: [aig.input() for _ in bits] for name, bits in circuit.inputs.items()}
    state = [aig.input() if each.initial is None else each.initial for each in circuit.registers]
    first = circuit.copy(aig, inputs | {port: [level], FIRST: [TRUE]}, state)
    return any(first[each.hit] == TRUE for each in assumptions)
