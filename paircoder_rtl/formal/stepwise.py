"""The cheapest proof: the registers are the same, and so is the logic between them, from any state at all."""

from collections.abc import Iterator, Mapping, Sequence

from paircoder_rtl.formal.aig import Aig
from paircoder_rtl.formal.circuit import Circuit, Register, Values


def same_registers(old: Circuit, new: Circuit) -> bool:
    a, b = ({each.name: (each.initial, each.is_latch) for each in side.registers} for side in (old, new))
    return a == b and len(a) == len(old.registers) == len(new.registers)


def problem(old: Circuit, new: Circuit) -> bytes:
    aig, output = next(_graphs(old, new, {}, [{}]))
    aig, outputs = aig.with_parities_shared([output])
    return aig.aiger(*outputs)


def problems(old: Circuit, new: Circuit, base: Values, variants: Sequence[Values]) -> Iterator[bytes]:
    """For each way to fix some inputs of `new`, a graph that is 1 where it differs from `old` at `base`."""
    return (aig.aiger(output) for aig, output in _graphs(old, new, base, variants))


def _graphs(
    old: Circuit, new: Circuit, base: Values, variants: Sequence[Values]
) -> Iterator[tuple[Aig, int]]:
    shared = Aig()
    widths = {name: len(bits) for name, bits in old.inputs.items()}
    widths |= {name: max(len(bits), widths.get(name, 0)) for name, bits in new.inputs.items()}
    inputs = {name: [shared.input() for _ in range(width)] for name, width in widths.items()}
    state = {each.name: shared.input() for each in old.registers}
    before = _results(shared, old, inputs | base, state)
    for fixed in variants:
        aig = shared.copy()
        after = _results(aig, new, inputs | fixed, state)
        yield aig, aig.any(aig.differ(a, b) for a, b in zip(before, after, strict=True))


def _results(aig: Aig, circuit: Circuit, inputs: Values, state: Mapping[str, int]) -> list[int]:
    new = circuit.copy(aig, inputs, [state[each.name] for each in circuit.registers])
    outputs = [bit for name in sorted(circuit.outputs) for bit in circuit.outputs[name]]
    pins = [pin for each in sorted(circuit.registers, key=lambda each: each.name) for pin in _pins(each)]
    return [new[literal] for literal in (*outputs, *pins)]


def _pins(register: Register) -> tuple[int, ...]:
    return register.data, register.clock, register.set, register.clear
