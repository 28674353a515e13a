"""Trace a critical path, or the cells that fill a part, back to lines of the source.

Mapping to LUTs forgets where logic came from, but registers keep their names. So the two ends of a
path are looked up in the design as written, and the costliest chain of operators between them is
taken, preferring one through the signals that the routed path names.
"""

import graphlib
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from paircoder_rtl.fpga.families.family import Family
from paircoder_rtl.fpga.flow import Step
from paircoder_rtl.netlist.cones import downstream, upstream
from paircoder_rtl.netlist.model import Cell, Netlist, Wire, nets
from paircoder_rtl.netlist.places import Placed

_OPERATORS = {
    **dict.fromkeys(("$div", "$mod", "$divfloor", "$modfloor"), "division"),
    **dict.fromkeys(("$mul", "$pow"), "multiplication"),
    **dict.fromkeys(("$add", "$sub", "$neg"), "addition"),
    **dict.fromkeys(("$lt", "$le", "$gt", "$ge", "$eq", "$ne"), "comparison"),
    **dict.fromkeys(("$shl", "$shr", "$sshl", "$sshr", "$shift", "$shiftx"), "shift"),
    **dict.fromkeys(("$mux", "$pmux", "$bmux"), "selection"),
    "$mem_v2": "memory",
}
_WAYPOINT_BONUS = 1000


@dataclass(frozen=True)
class Place:
    what: str
    file: str | None = None
    """As staged."""
    line: int | None = None
    cost: float = 0
    is_memory: bool = False


class Tracer:
    def __init__(self, written: Netlist, mapped: Netlist, files: Iterable[str], family: Family) -> None:
        self._written, self._mapped, self._files, self._family = written, mapped, set(files), family

    def critical_path(self, steps: list[Step]) -> list[Place]:
        """The start, the operators in order, and the end."""
        routed = [self._mapped.by_label.get(step.net) for step in steps if step.net]
        bits = [bit for bit in routed if isinstance(bit, int)]
        if not bits:
            return []
        start, end = self._as_written(bits[:1]), self._end(steps[-1].to_cell, bits[-1])
        if end:
            last, feeding = self._holder(end)
        else:
            last, feeding = self._output(bits[-1])
        chain = self._heaviest_chain(feeding, start, self._as_written(bits[1:]))
        source = self._mapped.drivers.get(bits[0])
        first = self._holder(source)[0] if source else self._port("input", bits[0])
        return [first, *self._operators(chain), last]

    def consumers(self, resource: str) -> list[tuple[int, Place]]:
        """How many cells of a resource each register, memory or output takes, most first."""
        site = self._family.sites.get(resource)
        kinds = re.compile((site and site.cells) or re.escape(resource))
        holders = [cell for cell in self._mapped.cells if not cell.is_logic]
        cones = [(*self._holder(cell), {cell}, cell.reads) for cell in holders]
        cones += [
            (*self._output(bit), set(), [bit]) for bit in nets(self._mapped.port_labels("output").values())
        ]
        cells: dict[Place, set[Cell]] = defaultdict(set)
        feeding: dict[Place, set[int]] = defaultdict(set)
        seen: set[int] = set()
        for place, written_bits, own, reads in cones:
            drivers = (self._mapped.drivers.get(bit) for bit in upstream(self._mapped, reads, seen))
            cells[place] |= own | {cell for cell in drivers if cell and cell.is_logic}
            feeding[place].update(written_bits)
        counts = Counter({place: sum(bool(kinds.fullmatch(c.type)) for c in cells[place]) for place in cells})
        return [
            (count, self._with_cause(place, feeding[place]))
            for place, count in counts.most_common(5)
            if count
        ]

    def _with_cause(self, holder: Place, feeding: set[int]) -> Place:
        chain = [] if holder.is_memory else self._heaviest_chain(feeding, set(), set())
        costliest = max(chain, key=_cost, default=None)
        if costliest is None or _cost(costliest) < 8:
            return holder
        place = self._at(f"{_describe(costliest)} for {holder.what}", costliest)
        return place if place.line else holder

    def _end(self, packed_name: str, last_bit: int) -> Cell | None:
        """The mapped register or memory where a path ends. None where it ends at a port."""
        cells = self._mapped.cell_named
        cell = cells.get(packed_name) or cells.get(re.sub(self._family.cell_marks, "", packed_name))
        if cell and not cell.is_logic:
            return cell
        # A register may be packed into the LUT before it, under the LUT's name.
        readers = (
            reader for bit in (cell.drives if cell else [last_bit]) for reader in self._mapped.readers[bit]
        )
        return next((reader for reader in readers if reader.is_flip_flop), None) if cell else None

    def _holder(self, cell: Cell) -> tuple[Place, list[int]]:
        """A mapped register or memory as the source has it, and the nets that feed it there."""
        if cell.is_flip_flop:
            for bit in sorted(self._as_written(cell.drives)):
                if (register := self._written.drivers.get(bit)) and register.clocks:
                    name = _word(next(iter(self._written.labels_of(bit)), "(unnamed)"))
                    return self._at(f"register {name}", register), register.reads
            return self._at("a register", cell), []
        name = re.sub(r"(\.\d+)+$", "", cell.name)
        original = self._written.cell_named.get(name, cell)
        is_memory = original.type == "$mem_v2"
        place = self._at(f"{'memory' if is_memory else cell.type} {name}", original)
        return replace(place, is_memory=is_memory), [] if original is cell else original.reads

    def _output(self, bit: int) -> tuple[Place, list[int]]:
        outputs = self._mapped.port_labels("output", "inout")
        cone = set(downstream(self._mapped, [bit]))
        label = next((label for label, net in outputs.items() if net == bit), None)
        label = label or next((label for label, net in outputs.items() if net in cone), "")
        wire = self._written.nets.get(_word(label), Wire([]))
        return self._at(f"output {_word(label)}", wire), nets(wire.bits)

    def _port(self, direction: str, bit: int) -> Place:
        ports = self._mapped.port_labels(direction, "inout")
        name = _word(next((label for label, net in ports.items() if net == bit), ""))
        wire = self._written.nets.get(name, Wire([]))
        return self._at(f"{direction} {name}", wire)

    def _as_written(self, bits: Iterable[int]) -> set[int]:
        found = []
        for label in (label for bit in bits for label in self._mapped.labels_of(bit)):
            # A recoded state machine keeps its name, but not its width.
            whole = self._written.nets.get(_word(label), Wire([])).bits
            found.append([self._written.by_label[label]] if label in self._written.by_label else whole)
        return set(nets(*found))

    def _heaviest_chain(self, ends: Iterable[int], start: set[int], waypoints: set[int]) -> list[Cell]:
        """Of the chains of operators that reach `ends`, the costliest that begins at `start`, if one does."""

        def logic(bits: Iterable[int]) -> list[Cell]:
            drivers = dict.fromkeys(self._written.drivers.get(bit) for bit in bits)
            return [cell for cell in drivers if cell and (cell.is_logic or cell.type == "$mem_v2")]

        def operands(cell: Cell) -> list[int]:
            return nets(cell.pins["RD_ADDR"]) if cell.type == "$mem_v2" else cell.reads

        last = logic(sorted(ends))
        before: dict[Cell, list[Cell]] = {}
        queue = list(last)
        for cell in queue:
            if cell not in before:
                before[cell] = logic(operands(cell))
                queue += before[cell]
        try:
            order = list(graphlib.TopologicalSorter(before).static_order())
        except graphlib.CycleError:
            return []
        score: dict[Cell, tuple[bool, float]] = {}
        previous: dict[Cell, Cell | None] = {}
        for cell in order:
            best = max(before[cell], key=score.__getitem__, default=None)
            here = (not start.isdisjoint(operands(cell)), 0.0)
            previous[cell] = best if best and score[best] > here else None
            reached, cost = max(score[best], here) if best else here
            bonus = 0 if waypoints.isdisjoint(cell.drives) else _WAYPOINT_BONUS
            score[cell] = (reached, cost + _cost(cell) + bonus)
        chain = []
        step = max(last, key=score.__getitem__, default=None)
        while step:
            chain.append(step)
            step = previous[step]
        return chain[::-1]

    def _operators(self, chain: list[Cell]) -> list[Place]:
        """One entry for each source line, however often a loop passes it."""
        by_line: dict[Place, list[Cell]] = defaultdict(list)
        for cell in chain:
            if (place := self._at("", cell)).line:
                by_line[place].append(cell)
        places = []
        for at, cells in by_line.items():
            counts = Counter(map(_describe, cells))
            what = ", ".join(kind if n == 1 else f"{kind} x{n}" for kind, n in counts.items())
            places.append(Place(what, at.file, at.line, sum(map(_cost, cells))))
        return places

    def _at(self, what: str, part: Placed) -> Place:
        place = part.place
        return Place(what, *place) if place and place[0] in self._files else Place(what)


def _word(label: str) -> str:
    return re.sub(r"\[-?\d+\]$", "", label).removeprefix("paircoder_design.")


def _width(cell: Cell) -> int:
    return max((len(nets(cell.pins.get(pin, []))) for pin in "AB"), default=0) or 1


def _describe(cell: Cell) -> str:
    kind = _OPERATORS.get(cell.type, cell.type if cell.is_primitive else "logic")
    return (
        f"{_width(cell)}-bit {kind}"
        if kind in ("division", "multiplication", "addition", "comparison")
        else kind
    )


def _cost(cell: Cell) -> float:
    """Roughly the levels of logic: only the order matters."""
    width = _width(cell)
    by_kind = {
        "division": width * 4.0,
        "multiplication": 4.0 + width,
        "addition": 2 + width / 4,
        "comparison": 1 + width / 4,
        "shift": 1 + math.log2(width),
        "memory": 8.0,
    }
    return by_kind.get(_OPERATORS.get(cell.type, ""), 1.0)
