"""Trace a critical path, or the cells that fill a part, back to lines of the source.

Mapping to LUTs forgets where logic came from, but registers keep their names. So the two ends of a
path are looked up in the design as written, and the costliest chain of operators between them is
taken, preferring one through the signals that the routed path names.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from paircoder_rtl.design.sources import Sources
from paircoder_rtl.fpga.board_top import INSTANCE
from paircoder_rtl.fpga.families.family import Family
from paircoder_rtl.fpga.flow import REGISTER, Step
from paircoder_rtl.netlist.cones import downstream, in_order, upstream
from paircoder_rtl.netlist.model import Bit, Cell, Netlist, Wire, nets
from paircoder_rtl.netlist.places import Placed, spans_in
from paircoder_rtl.verdict import Record, clip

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
_MEMORY_PART = re.compile(r"(\.\d+)+$")


@dataclass(frozen=True)
class Place:
    what: str
    file: str | None = None
    """As staged."""
    line: int | None = None
    cost: float = 0
    is_memory: bool = False
    register: str = ""

    @property
    def group(self) -> str:
        """One name for all bits of a register, and all words of an array."""
        return re.sub(r"\[\d+\]", "[*]", self.register) or self.what


class SourceLine(Record):
    what: str
    file: str | None
    line: int | None
    text: str
    cost: float = 0
    """Roughly, in levels of logic."""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.what}  | {self.text}" if self.line else self.what


@dataclass
class Holder:
    """A register, memory or output: its mapped cells, and the nets that feed it there and in the source."""

    cells: set[Cell] = field(default_factory=set)
    reads: dict[int, None] = field(default_factory=dict)
    written_reads: set[int] = field(default_factory=set)


class Tracer:
    def __init__(
        self, written: Netlist, mapped: Netlist, sources: Sources, family: Family, added: Iterable[Cell] = ()
    ) -> None:
        """`added` are the registers that take the place of the pins."""
        self.written, self.mapped, self._sources, self._family = written, mapped, sources, family
        self._added = {cell.name: cell for cell in added}
        self._packed: dict[str, tuple[Place, list[int]]] = {}

    def critical_path(self, steps: list[Step]) -> list[Place]:
        """The start, the operators in order, and the end."""
        routed = [self.mapped.by_label.get(step.net) for step in steps if step.net]
        bits = [bit for bit in routed if isinstance(bit, int)]
        if not bits:
            return []
        end = self._packed_holder(steps[-1].to_cell) if self.unpacked(steps[-1].to_cell) else None
        source = self.mapped.drivers.get(bits[0])
        first = self._holder(source)[0] if source else self._port("input", bits[0])
        return self._joined(first, bits[:1], bits[1:], *(end or self._output(bits[-1])))

    def between(self, packed: Sequence[str]) -> list[Place]:
        """The same for a path through these cells of nextpnr's."""
        first = self._stored_in(packed[0]) or self.unpacked(packed[0])
        via = [bit for cell in map(self.unpacked, packed[1:-1]) if cell for bit in cell.drives]
        start = first.drives if first else []
        return self._joined(self.holder_of(packed[0]), start, via, *self._packed_holder(packed[-1]))

    def holder_of(self, packed: str) -> Place:
        """The register, memory or port that one of nextpnr's cells stores."""
        return self._packed_holder(packed)[0]

    def unpacked(self, packed: str) -> Cell | None:
        names = (packed, re.sub(self._family.cell_marks, "", packed))
        found = (cells.get(name) for name in names for cells in (self.mapped.cell_named, self._added))
        return next(filter(None, found), None)

    def signal_of(self, packed: str, *, stored: bool) -> str:
        """The source's name for what one of nextpnr's cells stores or computes, if it has one."""
        if stored:
            return self.holder_of(packed).group
        cell = self.unpacked(packed)
        labels = (label for bit in (cell.drives if cell else []) for label in self.mapped.labels_of(bit))
        return next((_word(label) for label in labels if label in self.written.by_label), "")

    @cached_property
    def holders(self) -> dict[Place, Holder]:
        cones = [(*self._holder(cell), [cell], cell.reads) for cell in self.mapped.cells if not cell.is_logic]
        cones += [(*self._output(bit), [], [bit]) for bit in nets(self.mapped.port_labels("output").values())]
        holders: dict[Place, Holder] = defaultdict(Holder)
        for place, written_reads, own, reads in cones:
            holders[place].cells.update(own)
            holders[place].reads.update(dict.fromkeys(reads))
            holders[place].written_reads.update(written_reads)
        return holders

    @cached_property
    def cells_of_memory(self) -> dict[str, list[Cell]]:
        cells = defaultdict(list)
        for cell in self.mapped.cells:
            if not cell.is_logic and not cell.is_flip_flop:
                cells[_MEMORY_PART.sub("", cell.name)].append(cell)
        return cells

    def consumers(self, resource: str) -> list[tuple[int, Place]]:
        """How many cells of a resource each register, memory or output takes, most first."""
        site = self._family.sites.get(resource)
        kinds = re.compile((site and site.cells) or re.escape(resource))
        counts = Counter[Place]()
        seen: set[int] = set()
        for place, holder in self.holders.items():
            drivers = (self.mapped.drivers.get(bit) for bit in upstream(self.mapped, holder.reads, seen))
            cells = holder.cells | {cell for cell in drivers if cell and cell.is_logic}
            counts[place] = sum(bool(kinds.fullmatch(cell.type)) for cell in cells)
        return [
            (count, self._with_cause(place, self.holders[place].written_reads))
            for place, count in counts.most_common(5)
            if count
        ]

    def at(self, what: str, part: Placed) -> Place:
        place = part.place
        if place and self._sources.line(*place).strip() == "end":
            # Yosys puts a branch of `case` at its last line, which says less than the statement's first.
            place = spans_in(part.attributes["src"])[-1].place
        return Place(what, *place) if place and place[0] in self._sources.origins else Place(what)

    def located(self, place: Place) -> SourceLine:
        text = clip(self._sources.line(place.file or "", place.line or 0).strip(), 100)
        file = place.file and self._sources.origin(place.file)
        return SourceLine(what=place.what, file=file, line=place.line, text=text, cost=place.cost)

    def _joined(
        self, first: Place, start: list[int], via: list[int], last: Place, feeding: list[int]
    ) -> list[Place]:
        chain = self._heaviest_chain(feeding, self._as_written(start), self._as_written(via))
        return [first, *self._operators(chain), last]

    def _with_cause(self, holder: Place, feeding: set[int]) -> Place:
        chain = [] if holder.is_memory else self._heaviest_chain(feeding, set(), set())
        costliest = max(chain, key=_cost, default=None)
        if costliest is None or _cost(costliest) < 8:
            return holder
        place = self.at(f"{_describe(costliest)} for {holder.what}", costliest)
        return place if place.line else holder

    def _stored_in(self, packed: str) -> Cell | None:
        cell = self.unpacked(packed)
        if cell is None or not cell.is_logic:
            return cell
        # A register may be packed into the LUT before it, under the LUT's name.
        readers = (reader for bit in cell.drives for reader in self.mapped.readers[bit])
        return next((reader for reader in readers if reader.is_flip_flop), None)

    def _packed_holder(self, packed: str) -> tuple[Place, list[int]]:
        if packed not in self._packed:
            cell, stored = self.unpacked(packed), self._stored_in(packed)
            if cell is None:
                self._packed[packed] = Place("an unnamed register"), []
            elif stored is None:
                self._packed[packed] = self._output(cell.drives[0])
            elif stored.name not in self._added:
                self._packed[packed] = self._holder(stored)
            elif stored.reads:
                self._packed[packed] = self._output(stored.reads[0])
            else:
                self._packed[packed] = self._port("input", stored.drives[0]), []
        return self._packed[packed]

    def _holder(self, cell: Cell) -> tuple[Place, list[int]]:
        """A mapped register or memory as the source has it, and the nets that feed it there."""
        names = [_MEMORY_PART.sub("", cell.name)]
        if cell.is_flip_flop:
            for bit in sorted(self._as_written(cell.drives)):
                if (register := self.written.drivers.get(bit)) and register.clocks:
                    name = self._register_name(bit)
                    return replace(self.at(f"register {name}", register), register=name), register.reads
            # A memory that is made of flip-flops has a register for each word.
            labels = (label for bit in cell.drives for label in self.mapped.labels_of(bit))
            names = [re.sub(r"(\[\d+\])+$", "", label) for label in labels]
        for name in names:
            if (original := self.written.cell_named.get(name)) and original.type == "$mem_v2":
                what = "a table" if "$" in name else f"memory {in_design(name)}"
                return replace(self.at(what, original), is_memory=True), original.reads
        if cell.is_flip_flop:
            name = _word(names[0]) if names else ""
            return replace(
                self.at(f"register {name}" if name else "an unnamed register", cell), register=name
            ), []
        original = self.written.cell_named.get(names[0], cell)
        return self.at(f"{cell.type} {names[0]}", original), [] if original is cell else original.reads

    def _register_name(self, bit: int) -> str:
        """As declared, without its instance where the top knows it by the same name."""
        names = self.written.names_of(bit)
        declared = in_design(next((n for n in names if REGISTER in self.written.nets[n].attributes), ""))
        plainest = _word(next(iter(self.written.labels_of(bit)), "(unnamed)"))
        return plainest if not declared or declared.endswith(f".{plainest}") else declared

    @cached_property
    def _outputs(self) -> dict[Bit, str]:
        return {bit: label for label, bit in reversed(self.mapped.port_labels("output", "inout").items())}

    def _output(self, bit: int) -> tuple[Place, list[int]]:
        label = next(
            (self._outputs[net] for net in downstream(self.mapped, [bit]) if net in self._outputs), ""
        )
        wire = self.written.nets.get(_word(label), Wire([]))
        return self.at(f"output {_word(label)}", wire), nets(wire.bits)

    def _port(self, direction: str, bit: int) -> Place:
        ports = self.mapped.port_labels(direction, "inout")
        name = _word(next((label for label, net in ports.items() if net == bit), ""))
        wire = self.written.nets.get(name, Wire([]))
        return self.at(f"{direction} {name}", wire)

    def _as_written(self, bits: Iterable[int]) -> set[int]:
        found = []
        for label in (label for bit in bits for label in self.mapped.labels_of(bit)):
            # A recoded state machine keeps its name, but not its width.
            whole = self.written.nets.get(_word(label), Wire([])).bits
            found.append([self.written.by_label[label]] if label in self.written.by_label else whole)
        return set(nets(*found))

    def _heaviest_chain(self, ends: Iterable[int], start: set[int], waypoints: set[int]) -> list[Cell]:
        """Of the chains of operators that reach `ends`, the costliest that begins at `start`, if one does."""
        last = logic_driving(self.written, sorted(ends))
        before: dict[Cell, list[Cell]] = {}
        order = in_order(
            last, lambda cell: before.setdefault(cell, logic_driving(self.written, operands(cell)))
        )
        score: dict[Cell, tuple[bool, float]] = {}
        previous: dict[Cell, Cell | None] = {}
        for cell in order:
            best = max(filter(score.__contains__, before[cell]), key=score.__getitem__, default=None)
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
            if (place := self.at("", cell)).line:
                by_line[place].append(cell)
        places = []
        for at, cells in by_line.items():
            counts = Counter(map(_describe, cells))
            what = ", ".join(kind if n == 1 else f"{kind} x{n}" for kind, n in counts.items())
            places.append(Place(what, at.file, at.line, sum(map(_cost, cells))))
        return places


def logic_driving(netlist: Netlist, bits: Iterable[int]) -> list[Cell]:
    """A memory counts as logic from its read address to its data."""
    drivers = dict.fromkeys(netlist.drivers.get(bit) for bit in bits)
    return [cell for cell in drivers if cell and (cell.is_logic or cell.type == "$mem_v2")]


def operands(cell: Cell) -> list[int]:
    return nets(cell.pins["RD_ADDR"]) if cell.type == "$mem_v2" else cell.reads


def in_design(name: str) -> str:
    return name.removeprefix(f"{INSTANCE}.")


def _word(label: str) -> str:
    return in_design(re.sub(r"\[-?\d+\]$", "", label))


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
