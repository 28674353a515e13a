"""The geometry of a state diagram: states on a ring, with numbered arrows that a table spells out."""

import cmath
import math
from dataclasses import dataclass
from itertools import pairwise

from paircoder_rtl.debug.machines import Machine

_HALF_HEIGHT = 16
_CHARACTER = 7.3
_MARGIN = 62
_BEND = 20
_MOST_STATES_DRAWN = 24


@dataclass(frozen=True)
class State:
    name: str
    at: complex
    half_width: float
    initial: bool
    current: bool


@dataclass(frozen=True)
class Arrow:
    source: str
    target: str
    condition: str
    taken: bool
    """Among the last transitions before the failure."""
    path: str
    head: str
    label: complex


@dataclass(frozen=True)
class Diagram:
    signal: str
    states: list[State]
    arrows: list[Arrow]
    size: complex

    @property
    def drawable(self) -> bool:
        return len(self.states) <= _MOST_STATES_DRAWN


def diagram_of(machine: Machine, visited: list[int]) -> Diagram:
    """Points are complex numbers: x + iy, with y downwards."""
    order = _walked(machine)
    half_width = max(map(len, machine.states.values())) * _CHARACTER / 2 + 14
    radius = max(80, len(order) * 17)
    stretch = max(1.3, half_width / 32)
    centre = complex(radius * stretch + half_width + _MARGIN, radius + _MARGIN + _HALF_HEIGHT)
    states = {}
    for index, value in enumerate(order):
        way = cmath.rect(radius, 2 * math.pi * index / len(order) - math.pi / 2)
        at = centre + complex(way.real * stretch, way.imag)
        states[value] = State(
            machine.states[value], at, half_width, value == machine.initial, [value] == visited[-1:]
        )
    taken = set(pairwise(visited))
    arrows = []
    for source, target, condition in machine.edges:
        start, end = states[source], states[target]
        curve = _loop(start, centre) if source == target else _arc(start, end)
        label = (curve[0] + 3 * curve[1] + 3 * curve[2] + curve[3]) / 8
        back = 9 * _unit(curve[2] - curve[3])
        head = [curve[3], curve[3] + back * (1 + 0.42j), curve[3] + back * (1 - 0.42j)]
        path = f"M{_points(curve[:1])}C{_points(curve[1:])}"
        arrows.append(
            Arrow(start.name, end.name, condition, (source, target) in taken, path, _points(head), label)
        )
    return Diagram(machine.signal, list(states.values()), arrows, 2 * centre)


def _walked(machine: Machine) -> list[int]:
    """Depth first from the reset state, so that the main sequence runs round the ring."""
    order: dict[int, None] = {}
    waiting = [*reversed(machine.states), *([] if machine.initial is None else [machine.initial])]
    while waiting:
        if (state := waiting.pop()) not in order:
            order[state] = None
            waiting += sorted(
                (target for source, target, _ in machine.edges if source == state), reverse=True
            )
    return list(order)


def _arc(start: State, end: State) -> list[complex]:
    """Each arrow bends to its own left, so that a pair of opposite ones stays apart."""
    bend = _unit(end.at - start.at) * -1j * _BEND
    first, second = (start.at + (end.at - start.at) * share + bend for share in (0.35, 0.65))
    return [_rim(start, first), first, second, _rim(end, second)]


def _loop(state: State, centre: complex) -> list[complex]:
    outward = _unit(state.at - centre)
    edge = _rim(state, state.at + outward)
    first, second = (edge + outward * (44 + side * 26j) for side in (-1, 1))
    return [_rim(state, first), first, second, _rim(state, second)]


def _rim(state: State, toward: complex) -> complex:
    way = toward - state.at
    return state.at + way / (
        max(abs(way.real) / (state.half_width + 1), abs(way.imag) / (_HALF_HEIGHT + 1)) or 1
    )


def _unit(way: complex) -> complex:
    return way / (abs(way) or 1)


def _points(points: list[complex]) -> str:
    return " ".join(f"{point.real:.1f},{point.imag:.1f}" for point in points)
