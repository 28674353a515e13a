"""Where the part's cells go: by module, line and register, and what each memory and multiplier became.

Flip-flops, carry chains and memories keep their source lines. LUTs do not, so each is shared equally
among the registers that it feeds, and a register's share among the operators before it, by their size.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from paircoder_rtl.fpga.causes import Place, SourceLine, Tracer, in_design, logic_driving, operands
from paircoder_rtl.fpga.families.family import Family
from paircoder_rtl.fpga.flow import REGISTER
from paircoder_rtl.netlist.cones import in_order
from paircoder_rtl.netlist.model import Cell, Netlist, nets
from paircoder_rtl.verdict import Record

_MOST_ROWS = 30
_Line = tuple[str | None, int | None]
_ARITHMETIC = ("$alu", "$macc", "$macc_v2", "$mul")
_BYPASS = (
    "The source defines what a read of the word being written returns, which can cost unnamed registers "
    "and a LUT after the RAM."
)
_STYLES = ("ram_style", "ramstyle", "syn_ramstyle", "ram_block", "rom_style", "romstyle", "logic_block")


class Share(Record):
    """`source` is set in a table by line."""

    name: str
    luts: int
    flip_flops: int
    source: SourceLine | None = None


class Mapped(Record):
    """What a memory or a multiplication became."""

    source: SourceLine
    cells: dict[str, int]
    """The part's memory or multiplier cells, by type. Empty if it is made of LUTs and flip-flops."""
    why_not: str = ""
    """Why it is in no block RAM or multiplier."""
    note: str = ""


class SizeReport(Record):
    """Cells of the part, the design's own alone. The largest come first."""

    counts: dict[str, int]
    modules: list[Share]
    lines: list[Share]
    registers: list[Share]
    memories: list[Mapped]
    multipliers: list[Mapped]


def size_report(
    written: Netlist, tracer: Tracer, modules: Mapping[str, tuple[str, int]], family: Family
) -> SizeReport:
    """`tracer` follows the design as it was just before mapping. `modules` says where each one begins."""
    holders = tracer.holders
    luts, flip_flops = Counter[_Line](), Counter[_Line]()
    group_luts, group_flip_flops = Counter[str](), Counter[str]()
    for place, holder in holders.items():
        own = family.count(cell.type for cell in holder.cells)
        luts[place.file, place.line] += own["luts"]
        flip_flops[place.file, place.line] += own["flip_flops"]
        group_luts[place.group] += own["luts"]
        group_flip_flops[place.group] += own["flip_flops"]
    by_line, by_group = _spread_logic(tracer, family)
    luts.update({line: round(count) for line, count in by_line.items()})
    group_luts.update({group: round(count) for group, count in by_group.items()})

    def module_of(line: _Line) -> str:
        file, number = line
        before = [(at, name) for name, (its, at) in modules.items() if its == file and at <= (number or 0)]
        return max(before)[1] if before else "(no source line)"

    module_luts, module_flip_flops = Counter[str](), Counter[str]()
    for line in {*luts, *flip_flops}:
        module_luts[module_of(line)] += luts[line]
        module_flip_flops[module_of(line)] += flip_flops[line]
    lines = [
        Share(
            name=module_of(at),
            luts=luts[at],
            flip_flops=flip_flops[at],
            source=tracer.located(Place("", *at)),
        )
        for at in sorted({at for at in luts if at[1]}, key=lambda at: (-luts[at], -flip_flops[at], at))[
            :_MOST_ROWS
        ]
        if luts[at] or flip_flops[at]
    ]
    return SizeReport(
        counts=family.count(cell.type for cell in tracer.mapped.cells),
        modules=_shares(module_luts, module_flip_flops),
        lines=lines,
        registers=_shares(group_luts, group_flip_flops),
        memories=list(_memories(written, tracer, family)),
        multipliers=list(_multipliers(written, tracer, family)),
    )


def _shares(luts: Counter[str], flip_flops: Counter[str]) -> list[Share]:
    names = sorted(luts + flip_flops, key=lambda name: (-luts[name] - flip_flops[name], name))
    return [Share(name=name, luts=luts[name], flip_flops=flip_flops[name]) for name in names[:_MOST_ROWS]]


def _spread_logic(tracer: Tracer, family: Family) -> tuple[dict[_Line, float], dict[str, float]]:
    """The LUTs between the registers, by line and by the group that they feed."""
    places, holders = list(tracer.holders), list(tracer.holders.values())
    by_line: dict[_Line, float] = defaultdict(float)
    by_group: dict[str, float] = defaultdict(float)
    unplaced = [0.0] * len(places)
    for fed, cells in _by_what_they_feed(tracer.mapped, [holder.reads for holder in holders]):
        total = loose = 0
        for cell in cells:
            count, place = family.count([cell.type])["luts"], tracer.at("", cell)
            total += count
            if place.line:
                by_line[place.file, place.line] += count
            else:
                loose += count
        for index in fed:
            by_group[places[index].group] += total / len(fed)
            unplaced[index] += loose / len(fed)

    def size(cell: Cell) -> float:
        if cell.type == "$mem_v2":
            return 0 if _memory_cells(cell, tracer) else cell.number("SIZE") * len(cell.drives) / 2
        return 0 if cell.type == "$alu" and cell.place in by_line else _estimated_luts(cell)

    operators = [
        (fed, {cell: size(cell) for cell in cells if tracer.at("", cell).line})
        for fed, cells in _by_what_they_feed(tracer.written, [holder.written_reads for holder in holders])
    ]
    claimed = [0.0] * len(places)
    for fed, sizes in operators:
        each = sum(sizes.values()) / len(fed)
        for index in fed:
            claimed[index] += each
    for fed, sizes in operators:
        scale = sum(unplaced[index] / claimed[index] for index in fed if claimed[index]) / len(fed)
        for cell, estimate in sizes.items():
            by_line[cell.place or (None, None)] += estimate * scale
    for place, left, claim in zip(places, unplaced, claimed, strict=True):
        by_line[place.file, place.line] += 0 if claim else left
    return by_line, by_group


def _by_what_they_feed(netlist: Netlist, ends: Sequence[Iterable[int]]) -> list[tuple[list[int], list[Cell]]]:
    """The logic before `ends`, grouped by the indices of the ends that it reaches."""
    reached: dict[Cell, int] = defaultdict(int)
    for index, bits in enumerate(ends):
        for cell in logic_driving(netlist, sorted(bits)):
            reached[cell] |= 1 << index
    for cell in reversed(in_order(list(reached), lambda cell: logic_driving(netlist, operands(cell)))):
        for earlier in logic_driving(netlist, operands(cell)):
            reached[earlier] |= reached[cell]
    alike = defaultdict(list)
    for cell, mask in reached.items():
        alike[mask].append(cell)
    return [
        ([one.start() for one in re.finditer("1", f"{mask:b}"[::-1])], cells)
        for mask, cells in alike.items()
        if mask
    ]


def _estimated_luts(cell: Cell) -> float:
    """Only the proportions matter."""
    a, b = (len(set(nets(cell.pins.get(pin, [])))) for pin in "AB")
    inputs, outputs = len(set(cell.reads)), len(cell.drives)
    if cell.is_primitive:
        return 0
    if cell.type in ("$div", "$mod", "$divfloor", "$modfloor") or (cell.type in _ARITHMETIC[1:] and a and b):
        return max(a * b, inputs)
    if cell.type in ("$shl", "$shr", "$sshl", "$sshr", "$shift", "$shiftx"):
        return max(a, outputs) * math.log2(2 + b)
    return inputs / 3 if cell.type not in _ARITHMETIC else inputs


def _memory_cells(memory: Cell, tracer: Tracer) -> Counter[str]:
    return Counter(cell.type for cell in tracer.cells_of_memory.get(memory.name, []))


def _memories(written: Netlist, tracer: Tracer, family: Family) -> Iterator[Mapped]:
    memories = [cell for cell in tracer.written.cells if cell.type == "$mem_v2"]
    has_unnamed = any(
        cell.is_flip_flop and not tracer.mapped.names_of(*cell.drives) for cell in tracer.mapped.cells
    )
    for memory in sorted(memories, key=lambda memory: -memory.number("SIZE") * memory.number("WIDTH")):
        cells = _memory_cells(memory, tracer)
        name = "table" if "$" in memory.name else in_design(memory.name)
        ports = f"{memory.number('WR_PORTS')} write and {memory.number('RD_PORTS')} read ports"
        what = f"{name}, {memory.number('SIZE')} x {memory.number('WIDTH')} bits, {ports}"
        in_blocks = family.count(cells)["block_rams"]
        yield Mapped(
            source=tracer.located(tracer.at(what, memory)),
            cells=cells,
            why_not="" if in_blocks else _why_no_block_ram(memory, family),
            note=_BYPASS if in_blocks and has_unnamed and _defines_collisions(memory) else "",
        )
    arrays = defaultdict(list)
    for name, wire in written.nets.items():
        if REGISTER in wire.attributes and (word := re.fullmatch(r"([^$]+)\[\d+\]", name)):
            arrays[in_design(word[1])].append(wire)
    for name, words in arrays.items():
        what = f"{name}, {len(words)} x {len(words[0].bits)} bits"
        why = (
            "Yosys read it as separate registers, as it does when every write has a constant index, "
            "or one is blocking or under an asynchronous reset"
        )
        yield Mapped(source=tracer.located(tracer.at(what, words[0])), cells={}, why_not=why)


def _defines_collisions(memory: Cell) -> bool:
    return bool(memory.number("WR_PORTS")) and "0" in memory.parameters["RD_COLLISION_X_MASK"]


def _why_no_block_ram(memory: Cell, family: Family) -> str:
    writes, reads = memory.number("WR_PORTS"), memory.number("RD_PORTS")
    bits = memory.number("SIZE") * memory.number("WIDTH")
    reasons = [f"its attribute {name} forbids it" for name in _STYLES if name in memory.attributes]
    if unclocked := reads - memory.number("RD_CLK_ENABLE").bit_count():
        reasons.append(
            f"{unclocked} of its {reads} reads had no clock. Read the word straight into a register, "
            "with no logic but an enable between them"
        )
    if writes > family.block_ram_writes:
        reasons.append(f"it has {writes} write ports, and a block RAM has {family.block_ram_writes}")
    if not reasons and bits <= family.block_ram_bits // 4:
        return f"Yosys judged {bits} bits cheaper outside a block of {family.block_ram_bits}"
    return "; ".join(reasons) or "its ports' clocks, resets or order of read and write suit no block RAM"


def _multipliers(written: Netlist, tracer: Tracer, family: Family) -> Iterator[Mapped]:
    blocks = _by_line(
        tracer, (c for c in tracer.mapped.cells if re.fullmatch(family.multiplier_cells, c.type))
    )
    for place, cells in _by_line(tracer, (cell for cell in written.cells if cell.type == "$mul")).items():
        widths = [[len(set(nets(cell.pins[pin]))) for pin in "AB"] for cell in cells]
        # A constant factor is most often the stride of an index.
        if place in blocks or any(map(all, widths)):
            what = ", ".join(dict.fromkeys(" x ".join(str(w or "constant") for w in each) for each in widths))
            yield Mapped(
                source=tracer.located(Place(f"{what} bits", place.file, place.line)),
                cells=Counter(cell.type for cell in blocks.get(place, [])),
                why_not="" if place in blocks else family.why_no_multiplier,
            )


def _by_line(tracer: Tracer, cells: Iterable[Cell]) -> dict[Place, list[Cell]]:
    found = defaultdict(list)
    for cell in cells:
        found[tracer.at("", cell)].append(cell)
    return found
