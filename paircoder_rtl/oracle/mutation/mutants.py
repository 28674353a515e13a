"""Where a netlist can be changed, and an even sample of those changes.

Yosys's own `mutate` also puts logic on clock pins, which makes the unmutated netlist race, and it
cannot name one mutant in the netlists of two parameter sets.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeVar

from paircoder_rtl.netlist.cones import cells_behind
from paircoder_rtl.netlist.model import Bit, Cell, Netlist
from paircoder_rtl.netlist.places import Span, spans_in

Change = Literal["zero", "one", "invert", "operator"]

OTHER_OPERATOR = {
    "$add": "$sub",
    "$sub": "$add",
    "$mul": "$add",
    "$and": "$or",
    "$or": "$and",
    "$xor": "$or",
    "$logic_and": "$logic_or",
    "$logic_or": "$logic_and",
    "$lt": "$le",
    "$le": "$lt",
    "$gt": "$ge",
    "$ge": "$gt",
    "$shl": "$shr",
    "$shr": "$shl",
    "$sshr": "$shr",
}

_T = TypeVar("_T")


@dataclass(frozen=True)
class Site:
    """A pin of a cell, named so that it is found again at other parameter values."""

    span: Span
    kind: str
    copy: int
    """Tells apart the cells that one piece of source gave rise to."""
    pin: str


@dataclass(frozen=True)
class Mutant:
    site: Site
    change: Change
    position: int = 0


class Sites:
    """The pins of one netlist that an output depends on."""

    def __init__(self, netlist: Netlist, spared: Collection[str] = ()) -> None:
        """Logic from the staged files `spared` is left as it is."""
        self.netlist, self._spared = netlist, spared
        self.cells: dict[Site, Cell] = {}
        self._outputs = {bit for bits in netlist.port_bits("output", "inout").values() for bit in bits}
        live = cells_behind(netlist, self._outputs)
        copies: Counter[tuple[Span, str]] = Counter()
        for cell in sorted(live, key=_creation_order):
            if (span := cell.span) and not self._is_spared(cell):
                copy = copies[span, cell.type]
                copies[span, cell.type] += 1
                self.cells |= {Site(span, cell.type, copy, pin): cell for pin in _open_pins(cell)}

    def bits(self, site: Site) -> list[Bit]:
        """One bit where the pin repeats a single net, as a memory's write enable does."""
        bits = self.cells[site].pins[site.pin]
        return bits[:1] if len(set(bits)) == 1 and isinstance(bits[0], int) else bits

    def outputs_reached(self, site: Site) -> list[str]:
        return [port for port, cells in self._behind_outputs.items() if self.cells[site] in cells]

    @cached_property
    def _behind_outputs(self) -> dict[str, set[Cell]]:
        ports = self.netlist.port_bits("output", "inout")
        return {port: cells_behind(self.netlist, bits) for port, bits in ports.items()}

    def __contains__(self, mutant: Mutant) -> bool:
        return mutant.site in self.cells and mutant.position < len(self.bits(mutant.site))

    def changes(self, site: Site) -> list[Mutant]:
        cell = self.cells[site]
        mutants = [Mutant(site, "operator")] if site.pin == "Y" and cell.type in OTHER_OPERATOR else []
        for position, bit in enumerate(self.bits(site)):
            if bit in ("0", "1"):
                mutants.append(Mutant(site, "invert", position))
            elif isinstance(bit, int) and self._is_distinct(cell, site.pin, bit):
                mutants += [Mutant(site, change, position) for change in ("zero", "one", "invert")]
        return mutants

    def _is_distinct(self, cell: Cell, pin: str, bit: Bit) -> bool:
        """False for a result that nothing reads, and for an input that only repeats a result."""
        readers = len(self.netlist.readers[bit]) + (bit in self._outputs)
        if cell.is_output(pin):
            return readers > 0
        driver = self.netlist.drivers.get(bit)
        if readers > 1 or not driver or not driver.span or self._is_spared(driver):
            return True
        return not any(map(driver.is_output, _open_pins(driver)))

    def _is_spared(self, cell: Cell) -> bool:
        spans = spans_in(cell.attributes.get("src", "")) if self._spared else []
        return any(span.file in self._spared for span in spans)


def choose(netlists: Sequence[Sites], count: int, seed: int) -> list[Mutant]:
    """Up to `count`, from each source line in turn, so that wide buses do not crowd out control."""
    rng = random.Random(seed)

    def of_site(site: Site) -> Iterator[Mutant]:
        found = (mutant for sites in netlists if site in sites.cells for mutant in sites.changes(site))
        mutants = list(dict.fromkeys(found))
        rng.shuffle(mutants)
        yield from sorted(mutants, key=lambda mutant: mutant.change != "operator")

    lines: dict[tuple[str, int], list[Site]] = defaultdict(list)
    for site in dict.fromkeys(site for sites in netlists for site in sites.cells):
        lines[site.span.file, site.span.line].append(site)
    sample = _in_turn((_in_turn(map(of_site, sites), rng) for sites in lines.values()), rng)
    return [mutant for _, mutant in zip(range(count), sample, strict=False)]


def _in_turn(sources: Iterable[Iterator[_T]], rng: random.Random) -> Iterator[_T]:
    waiting = list(sources)
    rng.shuffle(waiting)
    while waiting:
        current, waiting = waiting, []
        for source in current:
            if (item := next(source, None)) is not None:
                waiting.append(source)
                yield item


def _open_pins(cell: Cell) -> list[str]:
    """No clock, no register output (a test may write to it), and nothing that carries z."""
    if cell.is_register:
        return [pin for pin in ("D", "EN", "ALOAD", "AD") if pin in cell.pins]
    if cell.type.startswith("$memrd"):
        return ["ADDR", "DATA"]
    if cell.type.startswith("$memwr"):
        return ["ADDR", "DATA", "EN"]
    if cell.type == "$tribuf":
        return ["A", "EN"]
    if "Y" not in cell.pins or cell.is_primitive or "z" in cell.inputs():
        return []
    return ["Y"] if cell.type == "$pos" else list(cell.pins)


def _creation_order(cell: Cell) -> tuple[int, str]:
    return len(cell.name), cell.name
