"""Which inputs reset a design, at which level, and how long they take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from paircoder_rtl.formal.aig import FALSE, TRUE, Aig
from paircoder_rtl.formal.circuit import Circuit, Register
from paircoder_rtl.netlist import names

_LONGEST = 8


@dataclass(frozen=True)
class Reset:
    levels: dict[str, int]
    cycles: int

    def __str__(self) -> str:
        if not self.levels:
            return "from power-up"
        held = " and ".join(f"{name}={level}" for name, level in self.levels.items())
        return f"after {self.cycles} cycle{'s' * (self.cycles > 1)} with {held}"


NO_RESET = Reset({}, 0)


def forced(aig: Aig, register: Register, new: Mapping[int, int], otherwise: int) -> int:
    """The register's value once its asynchronous set and clear have had their say."""
    return aig.both(new[register.clear] ^ 1, aig.either(new[register.set], otherwise))


def find_reset(circuits: Sequence[Circuit], fixed: Mapping[str, list[int]], *, guess: bool = True) -> Reset:
    """An input that fixes registers counts if it is named like a reset or, as a `guess`, fixes them all."""
    first = circuits[0]
    single = [
        name for name, bits in first.inputs.items() if len(bits) == 1 and name not in fixed and name[0] != "$"
    ]
    levels: dict[str, int] = {}
    for name in list(filter(names.mentions_reset, single)) or filter(names.is_clear, single):
        for circuit in circuits:
            idle = len(cleared(circuit, {}, fixed)[0])
            low, high = (len(cleared(circuit, {name: level}, fixed)[0]) for level in (0, 1))
            if max(low, high) > idle:
                levels[name] = int(high > low) if high != low else names.active_level(name)
                break
    needy = [
        {n for n, register in enumerate(each.registers) if register.initial is None} for each in circuits
    ]
    if guess and not levels and all(needy):
        guesses = ({name: level} for name in single for level in (0, 1))
        for held in guesses:
            if all(need <= cleared(c, held, fixed)[0] for c, need in zip(circuits, needy, strict=True)):
                levels = held
                break
    return Reset(levels, max(cleared(circuit, levels, fixed)[1] for circuit in circuits) if levels else 0)


def cleared(
    circuit: Circuit, levels: Mapping[str, int], fixed: Mapping[str, list[int]]
) -> tuple[set[int], int]:
    """The registers that holding these inputs gives a known value, and the clock cycles that it takes."""
    values, cycles = reset_values(circuit, levels, fixed)
    return set(values), cycles


def reset_values(
    circuit: Circuit, levels: Mapping[str, int], fixed: Mapping[str, list[int]]
) -> tuple[dict[int, int], int]:
    """The same, with each register's value."""
    known: dict[int, int] = {}
    for cycle in range(_LONGEST):
        aig = Aig()
        inputs = {name: [aig.input() for _ in bits] for name, bits in circuit.inputs.items()}
        inputs |= {**fixed, **{name: [level] for name, level in levels.items()}}
        new = circuit.copy(aig, inputs, [known.get(n, aig.input()) for n in range(len(circuit.registers))])
        loaded = (
            aig.choose(new[each.clock], new[each.data], new[each.output]) if each.is_latch else new[each.data]
            for each in circuit.registers
        )
        after = [forced(aig, each, new, value) for each, value in zip(circuit.registers, loaded, strict=True)]
        now = {n: value for n, value in enumerate(after) if value in (FALSE, TRUE)}
        if len(now) <= len(known):
            return known, max(cycle, 1)
        known = now
    return known, _LONGEST
