"""Whether two bits of a bundle can change at one edge of their clock, between one reset and the next."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Literal

from paircoder_rtl.formal import solver
from paircoder_rtl.formal.aig import FALSE, TRUE, Aig
from paircoder_rtl.formal.circuit import Circuit
from paircoder_rtl.formal.explicit import UnprovableError, is_large
from paircoder_rtl.formal.resets import find_reset, forced, reset_values
from paircoder_rtl.netlist import names
from paircoder_rtl.netlist.bundles import Bundle, is_named_reset
from paircoder_rtl.netlist.cones import walk
from paircoder_rtl.netlist.graph import Graph
from paircoder_rtl.netlist.model import Bit, Cell, Netlist, Wire, nets
from paircoder_rtl.netlist.releases import asynchronous_sources

_MOST_PINS = 3000
"""Of the logic behind one bundle. The rest may do anything, so a large design costs no more than a small."""
_MOST_REPLAYED_GATES = 2_000_000
_WATCHED, _CUT, _WORDS = "watched", "$cut", "$words"


@dataclass(frozen=True)
class Jump:
    proof: Literal["proved", "refuted", "unknown"]
    before: str = ""
    after: str = ""
    """The bundle's bits around the edge, in its order. Empty where the way there is very long."""
    is_certain: bool = True
    """False if logic that was left out may prevent it."""


def jumps(graph: Graph, bundles: Sequence[Bundle], folder: Path, seconds: float) -> list[Jump]:
    watched = list(dict.fromkeys(bit for bundle in bundles for bit in bundle.bits))
    part = _Part(graph, bundles, watched)
    try:
        circuit = Circuit.lower(part.netlist, folder, 10 * seconds)
    except UnprovableError:
        return [Jump("unknown")] * len(bundles)
    aig, inputs, now, following = _running(circuit)
    changes = dict(zip(watched, zip(now, following, strict=True), strict=True))
    free = {bit for name, bits in inputs.items() if name not in part.exact for bit in bits if bit > TRUE}
    bad = [_two_change(aig, bundle, changes) for bundle in bundles]
    answers = solver.solve(map(aig.aiger, bad), solver.COUNTERS, folder, time.monotonic() + seconds)
    found = [Jump("unknown")] * len(bundles)
    for number, answer in enumerate(answers):
        if answer.proven:
            found[number] = Jump("proved")
        elif answer.inputs is not None:
            before, after = _last_step(aig, answer.inputs, [changes[bit] for bit in bundles[number].bits])
            found[number] = Jump("refuted", before, after, free.isdisjoint(aig.cone([bad[number]])))
    return found


def _running(circuit: Circuit) -> tuple[Aig, dict[str, list[int]], list[int], list[int]]:
    """From its reset values, with the resets off: the inputs, and the watched bits around an edge."""
    levels = find_reset([circuit], {}).levels
    starts = {n: each.initial or FALSE for n, each in enumerate(circuit.registers)}
    starts |= reset_values(circuit, levels, {})[0] if levels else {}
    aig = Aig()
    # The solver needs a register and an input, whatever the logic comes to.
    started = aig.register()
    aig.next[started] = TRUE
    aig.input()
    inputs = {name: [aig.input() for _ in bits] for name, bits in circuit.inputs.items()}
    inputs |= {name: [level ^ 1] for name, level in levels.items()}
    if len(ticks := [name for name in inputs if name.startswith("$tick")]) == 1:
        inputs[ticks[0]] = [TRUE]
    stored = [aig.register() for _ in circuit.registers]
    new = circuit.copy(aig, inputs, [node ^ starts[n] for n, node in enumerate(stored)])
    following = [
        forced(aig, each, new, aig.choose(new[each.clock], new[each.data], new[each.output]))
        for each in circuit.registers
    ]
    aig.next |= {node: following[n] ^ starts[n] for n, node in enumerate(stored)}
    later = circuit.copy(aig, inputs, following)
    watched = circuit.outputs[_WATCHED]
    return aig, inputs, [new[bit] for bit in watched], [later[bit] for bit in watched]


def _two_change(aig: Aig, bundle: Bundle, changes: dict[Bit, tuple[int, int]]) -> int:
    one = aig.any(aig.differ(*changes[bit]) for bit in bundle.bits if bit in bundle.acknowledged)
    two = FALSE
    for changed in (aig.differ(*changes[bit]) for bit in bundle.bits if bit not in bundle.acknowledged):
        one, two = aig.either(one, changed), aig.either(two, aig.both(one, changed))
    return two


def _last_step(aig: Aig, inputs: str, changes: list[tuple[int, int]]) -> tuple[str, str]:
    width = len(aig.inputs)
    if len(inputs) // width * len(aig.gates) > _MOST_REPLAYED_GATES:
        return "", ""
    rows = (list(map(int, inputs[at : at + width])) for at in range(0, len(inputs), width))
    (values,) = deque(aig.run(rows), 1)
    before, after = ("".join(str(values[pair[side]]) for pair in changes) for side in (0, 1))
    return before, after


class _Part:
    """The logic nearest to the watched flip-flops, as a design of its own. Resets become its inputs."""

    def __init__(self, graph: Graph, bundles: Sequence[Bundle], watched: list[Bit]) -> None:
        self._graph, whole = graph, graph.netlist
        registers = {store.cell for store in graph.stores}
        self._forcing = {bit for cell in registers for bit in asynchronous_sources(graph, cell)}
        self._watched = set(watched)
        cells = list(dict.fromkeys(cell for bundle in bundles for cell in self._nearest(bundle.bits)))
        roms = {cell.memory: whole.memories[cell.memory] for cell in cells if cell.memory}
        cells += [cell for cell in whole.cells if cell.memory in roms and cell.type.startswith("$meminit")]
        self.netlist = Netlist(whole.top, {_WATCHED: Wire(watched, "output")}, {}, [], roms, {"top": "1"})
        self.exact: set[str] = set()
        """The inputs that the whole design leaves as free as they are here."""
        self._numbers = count(max(nets(*(bits for cell in cells for bits in cell.pins.values()))) + 1)
        self._fresh: dict[Bit, Bit] = {}
        self._port_of = {bit: name for name, bits in whole.port_bits("input").items() for bit in bits}
        driven = {bit for cell in cells for bit in cell.drives}
        ticks, initial = self._ticks(cells), whole.initial_values()
        for cell in cells:
            pins, parameters = dict(cell.pins), dict(cell.parameters)
            for pin in (pin for pin in pins if pin != "CLK" and not cell.is_output(pin)):
                pins[pin] = [
                    self._input(bit)
                    if isinstance(bit, int) and (bit not in driven or self._resets(bit))
                    else bit
                    for bit in pins[pin]
                ]
            if cell.is_register:
                pins["CLK"], parameters["CLK_POLARITY"] = [ticks[pins["CLK"][0]]], "1"
                values = "".join(initial.get(bit, "x") for bit in reversed(pins["Q"]))
                self.netlist.nets[f"q{pins['Q'][0]}"] = Wire(pins["Q"], attributes={"init": values})
            self.netlist.cells.append(replace(cell, pins=pins, parameters=parameters))
        self.netlist.nets |= {name: Wire(port.bits) for name, port in self.netlist.ports.items()}

    def _nearest(self, bits: Sequence[Bit]) -> Iterator[Cell]:
        whole = self._graph.netlist

        def before(cell: Cell) -> Iterator[Cell]:
            drivers = (whole.drivers.get(bit) for bit in cell.reads if not self._resets(bit))
            return (each for each in dict.fromkeys(drivers) if each and self._is_modelled(each))

        left = _MOST_PINS
        for cell in walk((whole.drivers[bit] for bit in bits), before):
            size = len(cell.reads)
            left -= size * size // 4 if cell.type in ("$mul", "$div", "$mod") else size
            if left < 0 and self._watched.isdisjoint(cell.drives):
                return
            yield cell

    def _is_modelled(self, cell: Cell) -> bool:
        whole = self._graph.netlist
        if cell.memory:
            return not whole.write_ports[cell.memory] and not is_large(whole, cell.memory)
        return (
            not cell.is_primitive and cell.type != "$tribuf" and (not cell.is_register or "CLK" in cell.pins)
        )

    def _resets(self, bit: Bit) -> bool:
        """It is named or wired as a reset. One that the count itself raises is how the count wraps."""
        graph = self._graph
        if (
            graph.edges(bit)
            or bit in self._watched
            or not (bit in self._forcing or is_named_reset(graph, bit))
        ):
            return False
        causes = graph.leaves(graph.flip_flops[bit].inputs) if bit in graph.flip_flops else ()
        stores = (graph.flip_flops[each] for each in causes if each in graph.flip_flops)
        return not any(
            bit in asynchronous_sources(graph, store.cell)
            or (store.output != bit and bit in graph.leaves(store.inputs))
            for store in stores
        )

    def _ticks(self, cells: list[Cell]) -> dict[Bit, Bit]:
        """An input for each clock, which is 1 where it has an edge. Two of one domain are less free."""
        domains = {
            c.pins["CLK"][0]: self._graph.flip_flops[c.pins["Q"][0]].clock for c in cells if c.is_register
        }
        for number, domain in enumerate(domains.values()):
            if list(domains.values()).count(domain) == 1:
                self.exact.add(f"$tick{number}")
        return {net: self._add(f"$tick{number}") for number, net in enumerate(domains)}

    def _input(self, bit: Bit) -> Bit:
        if bit not in self._fresh:
            port, number = self._port_of.get(bit), len(self._fresh)
            if self._resets(bit):
                name = f"p{number}_reset"
            elif port and len(self._graph.netlist.ports[port].bits) == 1:
                name = f"p{number}_{'clear' if names.is_clear(port) else 'pin'}"
            else:
                name = _WORDS if port else _CUT
            self.exact |= {name} if port else set()
            self._fresh[bit] = self._add(name)
        return self._fresh[bit]

    def _add(self, port: str) -> Bit:
        bit = next(self._numbers)
        self.netlist.ports.setdefault(port, Wire([], "input")).bits.append(bit)
        return bit
