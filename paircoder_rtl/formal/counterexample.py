"""The solver's answer, checked by simulation and read back as port values."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from paircoder_rtl.formal.circuit import Values
from paircoder_rtl.formal.explicit import BOX
from paircoder_rtl.formal.miter import Frame, Miter


@dataclass(frozen=True)
class Step:
    """In a trace by cycles, a clock is 1 where its active edge follows the step."""

    inputs: dict[str, int]
    old: dict[str, int]
    new: dict[str, int]


@dataclass(frozen=True)
class Counterexample:
    steps: list[Step]
    output: str
    """An output that differs at the last step."""
    edges: dict[tuple[str, int], int]
    """For a trace by cycles, the level that each clock bit goes to on its active edge."""


def replay(miter: Miter, inputs: str) -> Counterexample | None:
    """None unless these inputs really make a port differ while both designs are at rest."""
    steps: list[Step] = []
    for number, values in enumerate(_run(miter, inputs)):
        frames = [*(miter.reset_frames if number == 0 else []), miter.frame]
        steps += [_step(frame, values) for frame in frames if values[frame.steady]]
        if values[miter.bad]:
            old, new, *others = (_numbers(outputs, values) for outputs in miter.frame.outputs)
            other = others[0] if others else old
            differing = [name for name in old if (old[name] ^ new[name]) & ~(old[name] ^ other[name])]
            if not differing or not values[miter.frame.steady]:
                return None
            return Counterexample(steps, differing[0], dict(miter.edges))
    return None


def first_parting(miter: Miter, inputs: str) -> str:
    """The output, or the pin of a cell that was cut out, on which these inputs first part the designs."""
    for number, values in enumerate(_run(miter, inputs)):
        if values[miter.bad]:
            step = _step(miter.frame, values)
            steps = [_step(frame, values) for frame in miter.reset_frames if number == 0]
            pins = (n for s in steps for n in s.old if n.startswith(BOX) and s.old[n] != s.new[n])
            return next(pins, "") or next(name for name in step.old if step.old[name] != step.new[name])
    return ""


def _run(miter: Miter, inputs: str) -> Iterator[bytearray]:
    width = len(miter.aig.inputs)
    rows = [list(map(int, inputs[at : at + width])) for at in range(0, len(inputs), width)] if width else [[]]
    return miter.aig.run(rows)


def _step(frame: Frame, values: Sequence[int]) -> Step:
    return Step(_numbers(frame.inputs, values), *(_numbers(outputs, values) for outputs in frame.outputs[:2]))


def _numbers(ports: Values, values: Sequence[int]) -> dict[str, int]:
    return {name: sum(values[bit] << n for n, bit in enumerate(bits)) for name, bits in ports.items()}
