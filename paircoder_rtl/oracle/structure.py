"""Faults in the flattened design, each tied to a source line: latches, drivers, loops."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatchcase

from paircoder_rtl.design.tokens import tokens
from paircoder_rtl.netlist.cones import reach
from paircoder_rtl.netlist.model import Bit, Cell, Netlist, nets
from paircoder_rtl.netlist.places import Place, spans_in
from paircoder_rtl.netlist.synthesis import INPUT, Synthesis
from paircoder_rtl.netlist.yosys import FLATTEN
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.verdict import Finding

# Warning: multiple conflicting drivers for top.\y [0]:
#     port Q[0] of cell $procdff$5 ($dff)
# Warning: Drivers conflicting with a constant 1'0 driver:
#     module input a[0]
_CONFLICT = re.compile(
    r"(?m)^Warning: (?:multiple conflicting drivers for [^.]*\.\\?(\S+?)(?: \[\d+\])?"
    r"|Drivers conflicting.*):\n((?:    .*\n)+)"
)
# Warning: found logic loop in module top:
#     cell $and$src/top.v:3$1 ($and) source: src/top.v:3.12-3.17
#     wire \x source: src/top.v:2.8-2.9
_LOOP = re.compile(r"(?m)^Warning: found logic loop.*\n((?:    .*\n)+)")
#   wire width 4 output 2 \y
_WIRE = re.compile(r"(?m)^  wire (?:width (\d+) )?(.*?)(\S+)$")
#   connect { \y [3:2] \z } { 2'01 \a [0] }
_ASSIGNED = re.compile(r"(?m)^  connect (\{ .*? \}|\S+(?: \[[\d:]+\])?) (.*)")
#     connect \A \y [1]
_CELL_INPUT = re.compile(r"(?m)^    connect \\(?![QY] )\S+ (.*)")
_CHUNK = re.compile(r"([\\$]\S+)(?: \[(\d+)(?::(\d+))?\])?|(\d+)'([01xzm-]*)|(-?\d+)")
_LITERAL = re.compile(rb"(?i)'(?:s?[bodh]\s*[0-9a-fxz?_]+|x)")


def declared_at(netlist: Netlist, name: str) -> Place | None:
    return netlist.nets[name].place if name in netlist.nets else None


def latches(job: Job, synthesis: Synthesis, mapped: Netlist) -> Iterator[Finding]:
    """Those that optimization could not remove: `if (a) ... else if (!a) ...` is complete."""
    remaining = {cell.place for cell in mapped.cells if cell.is_latch}
    for cell in synthesis.elaborated.cells:
        place = cell.place
        if not cell.is_latch or not remaining & {place, None}:
            continue
        names = _names(synthesis.elaborated, cell.pins["Q"])
        subjects = [*names, *(name.rpartition(".")[2] for name in names), module_at(job, place)]
        declared = any(
            fnmatchcase(name, pattern) for name in subjects for pattern in job.checks.allow_latches
        )
        if not declared and not (place and _is_declared_latch(job, place)):
            message = (
                f"{names[0] if names else 'a signal'} keeps its value on some path, which makes a latch. "
                "Assign it on every path, or declare the latch with always_latch or --allow-latch."
            )
            yield job.finding("latch", message, place)


def _is_declared_latch(job: Job, place: Place) -> bool:
    return any(word == "always_latch" for _, word in tokens(job.sources.line(*place)))


def multiple_drivers(job: Job, synthesis: Synthesis) -> Iterator[Finding]:
    netlist = synthesis.elaborated
    conflicts = _CONFLICT.findall(synthesis.log("check"))
    # Before cleaning, a loop variable shared by two blocks is a conflict too, though nothing reads it.
    conflicts += [
        (net, drivers)
        for net, drivers in _CONFLICT.findall(synthesis.log("unclean"))
        if not net and "procdff" not in drivers
    ]
    for net, drivers in conflicts:
        lines = drivers.splitlines()
        if all("($tribuf)" in line or "inout" in line for line in lines) and net:
            continue
        named = map(netlist.cell_named.get, re.findall(r"of cell \\?(\S+)", drivers))
        cells = [cell for cell in named if cell]
        places = sorted({cell.place for cell in cells if cell.place} | {s.place for s in spans_in(drivers)})
        inputs = re.findall(r"module input (\w+)", drivers)
        net = _conflicting_net(netlist, net, cells, inputs)
        where = [f"{name}:{line}" for name, line in places] + [f"input {name}" for name in inputs]
        message = (
            f"{net} has more than one driver "
            f"({', '.join(where) or 'two assignments'}). Drive it from one place."
        )
        yield job.finding("multiple-drivers", message, places[-1] if places else declared_at(netlist, net))


def contradictions(job: Job, synthesis: Synthesis) -> Iterator[Finding]:
    """Two different constants on one wire, which `check` does not see."""
    dump = synthesis.log("connections")
    wires = _WIRE.findall(dump)
    widths = {name: int(width or 1) for width, _, name in wires}
    feeds: dict[str, list[str]] = defaultdict(list)
    drivers: dict[str, list[str]] = defaultdict(list)
    for left, right in _ASSIGNED.findall(dump):
        for bit, source in zip(_bits(left, widths), _bits(right, widths), strict=False):
            feeds[source].append(bit)
            drivers[bit].append(source)
    low, high = (reach([value], feeds.__getitem__) for value in "01")
    if not (both := low & high):
        return
    # Two blocks may leave different values in a loop variable that they share, but nothing reads it.
    uses = [*_CELL_INPUT.findall(dump), *(name for _, kind, name in wires if "out" in kind)]
    read = reach((bit for use in uses for bit in _bits(use, widths)), drivers.__getitem__)
    for wire in sorted({bit.split()[0][1:] for bit in both & read if len(drivers[bit]) > 1}):
        message = f"{wire} is assigned two different constants. Drive it from one place."
        yield job.finding("multiple-drivers", message, declared_at(synthesis.elaborated, wire))


def _bits(signal: str, widths: dict[str, int]) -> Iterator[str]:
    """A signal of a dump from its top bit down, each as a constant's digit or as `wire index`."""
    for wire, top, bottom, width, digits, number in _CHUNK.findall(signal):
        if wire:
            indices = range(int(bottom or top), int(top) + 1) if top else range(widths.get(wire, 1))
            yield from (f"{wire} {index}" for index in reversed(indices))
        else:
            yield from f"{int(number) % 2**32:032b}" if number else digits.rjust(int(width), "x")


def undriven(job: Job, synthesis: Synthesis) -> Iterator[Finding]:
    netlist = synthesis.elaborated
    outputs = netlist.port_bits("output")
    loose = _loose(netlist)
    unexplained = _unexplained(job, outputs)
    for name, bits in outputs.items():
        count = sum(bit in loose for bit in bits)
        if count or (set(unexplained[name]) == {"x"} and not _bad_select(job)):
            part = f"{count} of the {len(bits)} bits of output" if 0 < count < len(bits) else "output"
            yield job.finding("undriven-output", f"nothing drives {part} {name}.", declared_at(netlist, name))
        elif "x" in unexplained[name] and (select := _bad_select(job)):
            message = f"output {name} takes bits that do not exist. {select.message}"
            yield select.model_copy(
                update={"rule": "select-out-of-range", "severity": "error", "message": message}
            )
    yield from _undriven_wires(job, netlist)
    # read_slang fills a variable that nothing assigns with X, where read_verilog leaves it open.
    filled = {
        name for name, wire in netlist.nets.items() if "x" in wire.bits and "$" not in name
    } - netlist.ports.keys()
    if filled and synthesis.run.by_slang and (opened := _without_dont_cares(job, "setundef -anyseq")):
        opened.cells = [cell for cell in opened.cells if cell.type != "$anyseq"]
        opened.nets = {
            name: replace(wire, attributes=netlist.nets[name].attributes)
            for name, wire in opened.nets.items()
            if name in filled
        }
        yield from _undriven_wires(job, opened)


def _loose(netlist: Netlist) -> set[int]:
    used = nets(*netlist.port_bits("output").values(), *(cell.inputs() for cell in netlist.cells))
    return set(used).difference(netlist.drivers, *netlist.port_bits("input", "inout").values())


def _undriven_wires(job: Job, netlist: Netlist) -> Iterator[Finding]:
    loose = _loose(netlist)
    inner = loose.difference(*netlist.port_bits("output").values())
    for name in sorted({_declared_name(netlist, bit) for bit in inner if bit in netlist.aliases}):
        wire = netlist.nets[name]
        # An open input of an instance, or part of a bus, is often unused in the way the design is run.
        partial = not loose.issuperset(wire.bits)
        is_reused = wire.place and wire.place[0] in job.sources.reused and not wire.attributes.get(INPUT)
        harmless = (partial or wire.attributes.get(INPUT)) and (is_reused or not job.checks.generated)
        message = f"{name} is read, but nothing drives {'all of ' * partial}it."
        yield job.finding("undriven", message, wire.place, severity="warning" if harmless else "error")


def _declared_name(netlist: Netlist, bit: Bit) -> str:
    """Of a net with no driver: the outermost name; among equals, an open input, then a bus it is part of."""

    def rank(name: str) -> tuple[int, bool, int]:
        wire = netlist.nets[name]
        return name.count("."), not wire.attributes.get(INPUT), -len(wire.bits)

    return min(netlist.names_of(bit), key=rank)


def _unexplained(job: Job, outputs: dict[str, list[Bit]]) -> dict[str, list[Bit]]:
    """The outputs with each "don't care" that the author wrote read as 0: any X that is left is a fault."""
    if not any("x" in bits for bits in outputs.values()):
        return outputs
    known = _without_dont_cares(job)
    return {
        name: [] if not known else known.ports[name].bits if "x" in bits else bits
        for name, bits in outputs.items()
    }


def _without_dont_cares(job: Job, *commands: str) -> Netlist | None:
    files = job.sources.files | {
        name: _LITERAL.sub(lambda found: re.sub(rb"[xX]", b"0", found[0]), job.sources.files[name])
        for name in job.sources.code()
    }
    folder = job.folder("unknowns")
    reader = replace(job.reader, sources=replace(job.sources, files=files))
    script = ["proc -noopt", *FLATTEN, "tribuf", *commands, "opt_clean; write_json known.json"]
    return Netlist.load(folder / "known.json", job.top) if reader.run(folder, script).ok else None


def _bad_select(job: Job) -> Finding | None:
    lint = job.result("lint")
    return next((found for found in lint.findings if found.rule == "selrange"), None) if lint else None


def loops(job: Job, synthesis: Synthesis) -> Iterator[Finding]:
    found = _LOOP.findall(synthesis.log("check"))
    if not found or not synthesis.loops_bit_by_bit(job.checks.timeout):
        return
    for loop in found:
        wires = ", ".join(list(dict.fromkeys(re.findall(r"wire \\(\S+)", loop)))[:6])
        places = [span.place for span in spans_in(loop)]
        message = f"a combinational loop runs through {wires or 'this logic'}. Break it with a register."
        yield job.finding("combinational-loop", message, places[0] if places else None)


def _conflicting_net(netlist: Netlist, net: str, cells: list[Cell], inputs: list[str]) -> str:
    """Yosys names any one alias of the net. The output among them is what the user assigned."""
    driven = [bit for cell in cells for bit in cell.outputs()]
    driven += [bit for name in inputs if name in netlist.ports for bit in netlist.ports[name].bits]
    bits = netlist.nets[net].bits if net in netlist.nets else driven
    names = [name for name in _names(netlist, bits) if name not in inputs]
    return net if net in names else next(iter(names), net or "a signal")


def _names(netlist: Netlist, bits: list[int | str]) -> list[str]:
    """The wires that carry any of the bits; first, those that are just these bits."""
    return sorted(netlist.names_of(*bits), key=lambda name: (netlist.nets[name].bits != bits, name))


def module_at(job: Job, place: Place | None) -> str:
    starts = [
        (at[1], name)
        for name, at in job.elaboration.modules.items()
        if place and at[0] == place[0] and at[1] <= place[1]
    ]
    return max(starts)[1] if starts else ""
