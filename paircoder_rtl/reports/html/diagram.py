"""The geometry of a state diagram: states on a ring, with numbered arrows that a table spells out."""

import cmath
import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import combinations, pairwise, takewhile

from paircoder_rtl.debug.account import Machine

_HALF_HEIGHT = 16
_CHARACTER = 7.3
_MARGIN = 62
_BEND = 20
_MOST_STATES_DRAWN = 24
_CLEARANCE = 10
_INWARD = (0, 0.15, 0.3, 0.5, 0.75, 1)
_GROWTH, _MOST_GROWTHS = 1.15, 12
_SAMPLES = 60
_LABEL_ROOM = 20

Curve = list[complex]


@dataclass(frozen=True)
class State:
    name: str
    at: complex
    half_width: float
    initial: bool
    current: bool

    def is_near(self, point: complex, across: float, down: float) -> bool:
        way = point - self.at
        return abs(way.real) < self.half_width + across and abs(way.imag) < _HALF_HEIGHT + down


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
    """Zero where only the table can be shown."""

    @property
    def drawable(self) -> bool:
        return bool(self.size)


def diagram_of(machine: Machine, visited: list[int]) -> Diagram:
    """Points are complex numbers: x + iy, with y downwards. The ring grows until every arrow has a way."""
    radius, curves = max(80.0, len(machine.states) * 14), []
    states, centre = _ring(machine, visited, radius)
    for growth in range(_MOST_GROWTHS if len(states) <= _MOST_STATES_DRAWN else 0):
        states, centre = _ring(machine, visited, radius * _GROWTH**growth)
        if not _is_crowded(states.values()):
            ways = (_way(states[a], states[b], states.values(), centre) for a, b, _ in machine.edges)
            curves = [way for way in takewhile(bool, ways) if way]
            if len(curves) == len(machine.edges):
                break
    else:
        curves, centre = [[0j] * 4] * len(machine.edges), 0j
    taken = set(pairwise(visited))
    arrows: list[Arrow] = []
    for (source, target, condition), curve in zip(machine.edges, curves, strict=True):
        back = 9 * _unit(curve[2] - curve[3])
        head = [curve[3], curve[3] + back * (1 + 0.42j), curve[3] + back * (1 - 0.42j)]
        path = f"M{_points(curve[:1])}C{_points(curve[1:])}"
        names, label = (states[source].name, states[target].name), _label(curve, arrows)
        arrows.append(Arrow(*names, condition, (source, target) in taken, path, _points(head), label))
    return Diagram(machine.signal, list(states.values()), arrows, 2 * centre)


def _ring(machine: Machine, visited: list[int], radius: float) -> tuple[dict[int, State], complex]:
    order = _walked(machine)
    half_width = max(map(len, machine.states.values())) * _CHARACTER / 2 + 14
    stretch = min(max(1.3, half_width / 32), 2)
    centre = complex(radius * stretch + half_width + _MARGIN, radius + _MARGIN + _HALF_HEIGHT)
    states = {}
    for index, value in enumerate(order):
        way = cmath.rect(radius, 2 * math.pi * index / len(order) - math.pi / 2)
        at = centre + complex(way.real * stretch, way.imag)
        states[value] = State(
            machine.states[value], at, half_width, value == machine.initial, [value] == visited[-1:]
        )
    return states, centre


def _is_crowded(states: Collection[State]) -> bool:
    """Between two states there must be room for an arrow with its number."""
    return any(
        one.is_near(other.at, other.half_width + 2 * _LABEL_ROOM, _HALF_HEIGHT + 2 * _LABEL_ROOM)
        for one, other in combinations(states, 2)
    )


def _way(start: State, end: State, states: Collection[State], centre: complex) -> Curve | None:
    """The straightest curve that keeps clear of the other states, by bending into the ring."""
    curves = _loops(start, centre) if start is end else (_arc(start, end, centre, by) for by in _INWARD)
    for curve in curves:
        points = [_point(curve, step / _SAMPLES) for step in range(_SAMPLES + 1)]
        rooms = ((it, 0 if it in (start, end) else _CLEARANCE) for it in states)
        if not any(state.is_near(point, room, room) for state, room in rooms for point in points):
            return curve
    return None


def _label(curve: Curve, earlier: list[Arrow]) -> complex:
    """As near the middle as the other numbers allow."""
    points = [_point(curve, share) for share in (0.5, 0.42, 0.58, 0.34, 0.66, 0.26, 0.74)]
    return max(points, key=lambda point: min([_LABEL_ROOM, *(abs(point - it.label) for it in earlier)]))


def _point(curve: Curve, share: float) -> complex:
    return sum(math.comb(3, n) * share**n * (1 - share) ** (3 - n) * at for n, at in enumerate(curve))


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


def _arc(start: State, end: State, centre: complex, inward: float) -> Curve:
    """Each arrow bends to its own left, so that a pair of opposite ones stays apart."""
    bend = _unit(end.at - start.at) * -1j * _BEND
    straight = (start.at + (end.at - start.at) * share for share in (0.35, 0.65))
    first, second = (point + (centre - point) * inward + bend for point in straight)
    return [_rim(start, first), first, second, _rim(end, second)]


def _loops(state: State, centre: complex) -> Iterator[Curve]:
    """On the side that faces most out of the ring, and then on the other one that does."""
    away = state.at - centre
    sides = [complex(math.copysign(1, away.real)), complex(0, math.copysign(1, away.imag))]
    for outward in sides if abs(away.real) > 2 * abs(away.imag) else sides[::-1]:
        edge = _rim(state, state.at + outward)
        yield [edge + outward * step for step in (-8j, 44 - 26j, 44 + 26j, 8j)]


def _rim(state: State, toward: complex) -> complex:
    way = toward - state.at
    return state.at + way / (
        max(abs(way.real) / (state.half_width + 1), abs(way.imag) / (_HALF_HEIGHT + 1)) or 1
    )


def _unit(way: complex) -> complex:
    return way / (abs(way) or 1)


def _points(points: list[complex]) -> str:
    return " ".join(f"{point.real:.1f},{point.imag:.1f}" for point in points)
