"""What a rewrite must leave alone, though no test, proof or clock rate would show the change."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from paircoder_rtl.design.elaborate import elaborate, suggestion
from paircoder_rtl.design.model import Design, Parameters
from paircoder_rtl.design.sources import Sources, stage
from paircoder_rtl.design.switches import Switch, switches
from paircoder_rtl.design.versions import wording
from paircoder_rtl.domains.rtl.rules import declaration
from paircoder_rtl.errors import InputError, UnavailableError
from paircoder_rtl.netlist import untimed
from paircoder_rtl.netlist.cones import reach
from paircoder_rtl.netlist.crossings import crossings
from paircoder_rtl.netlist.graph import Graph
from paircoder_rtl.netlist.model import Cell, Netlist
from paircoder_rtl.netlist.places import Place, spans_in
from paircoder_rtl.netlist.untimed import Control
from paircoder_rtl.netlist.yosys import TO_WORDS
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.oracle.job import Job, same_value
from paircoder_rtl.toolchain.scratch import temporary_folder
from paircoder_rtl.verdict import Finding

_K = TypeVar("_K")

_COMMANDS = (
    "proc -norom; write_json modules.json",
    *TO_WORDS,
    "opt_clean; opt_expr -mux_undef; opt_clean; write_json flat.json",
)
_YOSYS_ATTRIBUTES = re.compile(
    r"src|hdlname|init|top|dynports|nosync|unused_bits|wiretype|enum_.*|force_.*to|single_bit_vector"
    r"|cells_not_processed|module_not_derived|reprocess_after|is_interface|interface.*|\$.*"
)
# reg meta /* synthesis syn_preserve = 1 */;
_ATTRIBUTE_COMMENT = re.compile(r"(?m)^(.*?)/[/*]\s*(?:synthesis|synopsys)\s+(?!\w+_o(?:ff|n)\b)([^*\n]+)")
_SWITCHES = {
    "macro": "the macro {0} is now tested, so the design depends on how it is built. Remove the test",
    "branch": "the code under {0} {1} is new or changed, and simulation and synthesis do not both read it. "
    "Leave such code exactly as it was",
    "hidden": "the code under translate_off is new or changed, and synthesis does not read it. "
    "Leave such code exactly as it was",
    "delay": "the delay #{0} is new. Simulation waits for it and the chip does not. Remove it",
}


class Site(NamedTuple):
    """Where to point a finding."""

    name: str
    file: str | None = None
    line: int | None = None


class Attribute(NamedTuple):
    module: str
    owner: str
    """A signal, memory or instance; empty for the module itself."""
    name: str
    value: str


@dataclass(frozen=True)
class Outline:
    """Plain values only, so that it can be sent to another process."""

    top: str
    ports: list[str]
    parameters: Parameters
    """The defaults."""
    clocks: dict[Control, Site]
    asynchronous: dict[Control, Site]
    latches: dict[frozenset[str], Site]
    """By all the names of each."""
    boxes: dict[str, list[Site]]
    feedthroughs: set[tuple[str, str]]
    crossings: dict[tuple[str, str, str], list[Site]]
    """By the two clocks and the means: an entry for each bit."""
    synchronizers: dict[tuple[str, str], list[tuple[int, str]]]
    """By source and clock: the stages that each has, and its first register."""
    needed_stages: dict[tuple[str, str], list[tuple[int, str]]]
    """The same, with the stages that a rewrite must keep."""
    owners: dict[tuple[str, str], Site]
    """All that could bear an attribute, by module and name."""
    attributes: set[Attribute]
    switches: dict[Switch, Site]
    modules: dict[str, tuple[Site, list[str]]]
    """The tokens of those that are in use and are to be kept."""


def outline(design: Design, checks: Checks | None = None, keep: Sequence[str] = ()) -> Outline:
    """At the design's parameter values. Give the original and each candidate the same `keep`.

    Raises UnavailableError for a design that cannot be read, so lint a candidate first.
    """
    checks = checks or Checks()
    with temporary_folder() as work:
        job = Job(design, checks, stage(design, confined=checks.generated), [], work)
        if not job.top:
            raise UnavailableError(f"the design does not compile: {job.elaboration.errors[0].message}")
        folder = job.folder("outline")
        if not (done := job.reader.run(folder, _COMMANDS)).ok:
            raise UnavailableError(f"Yosys cannot read the design: {job.sources.restore_names(done.error)}")
        modules = Netlist.load_all(folder / "modules.json")
        return _outline(job, Graph(Netlist.load(folder / "flat.json", job.top)), modules, keep)


def require_modules(original: Outline, keep: Sequence[str]) -> None:
    """Refuse a name in `keep` that is not a module of the design."""
    for name in keep:
        if name not in original.modules:
            known = {module for module, _ in original.owners}
            raise InputError(f"--keep {name}: the design uses no such module. {suggestion(name, known)}")


def objections(original: Outline, candidate: Outline) -> list[Finding]:
    checks = (_interface, _controls, _cells, _paths, _synchronizers, _attributes, _source)
    return [
        Finding(rule=rule, message=f"{message}.", file=site and site.file, line=site and site.line)
        for check in checks
        for rule, message, site in check(original, candidate)
    ]


_Objections = Iterator[tuple[str, str, Site | None]]


def _interface(old: Outline, new: Outline) -> _Objections:
    if (old.top, old.ports) != (new.top, new.ports):
        lost, added = ([p for p in a.ports if p not in b.ports] for a, b in ((old, new), (new, old)))
        change = f"`{'`, `'.join(lost or added)}` is {'missing or changed' if lost else 'new'}"
        change = change if lost or added else "their order or the module's name has changed"
        yield "ports-changed", f"the ports of {old.top} must stay as they were, but {change}", None
    for name in old.parameters | new.parameters:
        before, after = old.parameters.get(name), new.parameters.get(name)
        if before is None:
            yield "parameters-changed", f"the top has a new parameter {name}. Make it a localparam", None
        elif after is None or not same_value(before, after):
            yield "parameters-changed", f"the top must keep its parameter {name}, with default {before}", None
    if old.parameters.keys() == new.parameters.keys() and list(old.parameters) != list(new.parameters):
        yield "parameters-changed", f"the parameters must stay in the order {', '.join(old.parameters)}", None


def _controls(old: Outline, new: Outline) -> _Objections:
    for clock, site in _new(old.clocks, new.clocks):
        signals = ", ".join(clock.signals)
        edge = f"the {'rising' if clock.level else 'falling'} edge of {signals}"
        what = f"logic made from {signals}" if clock.level is None else edge
        remedy = "Use a clock and an edge that the original uses, with an enable if need be"
        yield "new-clock", f"`{site.name}` is clocked by {what}, which is a new clock. {remedy}", site
    for control, site in _new(old.asynchronous, new.asynchronous):
        what = "logic made from " * (control.level is None) + ", ".join(control.signals)
        message = f"`{site.name}` is set or reset asynchronously by {what}, a new path that is not timed"
        yield "new-asynchronous-logic", f"{message}. Test that on the clock edge instead", site


def _cells(old: Outline, new: Outline) -> _Objections:
    known = {name for names in old.latches for name in names}
    for site in dict.fromkeys(site for names, site in new.latches.items() if known.isdisjoint(names)):
        yield "new-latch", f"`{site.name}` is a new latch. Assign it on every path, or use a flip-flop", site
    for kind, site in _more(old.boxes, new.boxes):
        message = f"`{site.name}` is a new instance of {kind}, a vendor primitive or black box"
        yield "new-black-box", f"{message}. Write plain Verilog that synthesis can map", site


def _paths(old: Outline, new: Outline) -> _Objections:
    added = sorted(new.feedthroughs - old.feedthroughs)
    for output in dict.fromkeys(output for _, output in added):
        inputs = ", ".join(f"`{source}`" for source, end in added if end == output)
        message = f"output `{output}` now depends on {inputs} with no register between"
        yield "new-combinational-path", f"{message}, which the original did not. Register that path", None
    for (source, destination, kind), site in _more(old.crossings, new.crossings):
        message = f"`{site.name}` is a new or changed crossing from {source} to {destination} ({kind})"
        yield "new-crossing", f"{message}. Leave all that passes between clocks as it was", site


def _synchronizers(old: Outline, new: Outline) -> _Objections:
    for (source, clock), needed in old.needed_stages.items():
        left = sorted(new.synchronizers.get((source, clock), []))
        lost = []
        # Those that kept their names choose first, so that the one which is missed is the one that went.
        for stages, name in sorted(needed, key=lambda each: (-each[0], each not in left)):
            if fit := next((each for each in left if each[0] >= stages), None):
                left.remove(fit)
            else:
                lost.append((stages, name))
        for stages, name in dict.fromkeys(lost):
            message = f"the synchronizer at `{name}`, from {source} to {clock}, is gone or shorter"
            remedy = f"Keep {stages} flip-flops in a row, with no logic before the last and no other reader"
            yield "synchronizer-changed", f"{message}. {remedy}", None


def _attributes(old: Outline, new: Outline) -> _Objections:
    moved = {name: (module, name) for module, name in new.owners if name and (module, name) not in old.owners}
    for each in sorted(old.attributes):
        key = (each.module, each.owner)
        module, owner = key if key in new.owners else moved.get(each.owner, key)
        if (module, owner) in new.owners and each._replace(module=module) not in new.attributes:
            message = f"`{owner or module}` has lost or changed its attribute {each.name}"
            yield "attribute-dropped", f"{message}. Put it back as it was", new.owners[module, owner]


def _source(old: Outline, new: Outline) -> _Objections:
    for switch, site in _new(old.switches, new.switches):
        yield "simulation-differs", _SWITCHES[switch.kind].format(*switch.words), site
    for name, (_, words) in old.modules.items():
        if name not in new.modules:
            yield "kept-module-changed", f"{name} is to be kept, and is no longer used. Put it back", None
        elif new.modules[name][1] != words:
            message = f"{name} is to be kept, with the macros and packages that it uses. Undo the change"
            yield "kept-module-changed", message, new.modules[name][0]


def _new(old: Mapping[_K, Site], new: Mapping[_K, Site]) -> list[tuple[_K, Site]]:
    return [(key, site) for key, site in new.items() if key not in old]


def _more(old: Mapping[_K, list[Site]], new: Mapping[_K, list[Site]]) -> Iterator[tuple[_K, Site]]:
    """Counted, since a name may change. The names only say which one to point at."""
    for key, sites in new.items():
        before = Counter(site.name for site in old.get(key, []))
        if len(sites) > before.total():
            added = Counter(site.name for site in sites) - before
            yield from ((key, site) for site in dict.fromkeys(sites) if site.name in added)


def _outline(job: Job, graph: Graph, modules: Sequence[Netlist], keep: Sequence[str]) -> Outline:
    netlist, sources, found = graph.netlist, job.sources, job.elaboration

    def site(cell: Cell) -> Site:
        named = [] if cell.is_primitive else netlist.names_of(*cell.drives)
        return _site(sources, cell.memory or next(iter(named), cell.name), cell.place)

    boxes: dict[str, list[Site]] = {}
    for cell in netlist.cells:
        if cell.is_primitive:
            boxes.setdefault(cell.type, []).append(site(cell))
    crossed: dict[tuple[str, str, str], list[Site]] = {}
    for each in crossings(graph) if len(graph.clocks) > 1 else []:
        where = _site(sources, each.signal, each.span.place if each.span else None)
        crossed.setdefault((each.source, each.destination, each.kind), []).extend([where] * each.width)
    chains: dict[tuple[str, str], list[tuple[int, str]]] = {}
    needed: dict[tuple[str, str], list[tuple[int, str]]] = {}
    for chain in untimed.synchronizers(graph):
        key, name = (chain.source, chain.clock), site(chain.cell).name
        chains.setdefault(key, []).append((chain.stages, name))
        needed.setdefault(key, []).append((chain.stages if chain.is_certain else 2, name))
    defaults = elaborate(sources, job.top, library=job.black_boxes) if job.parameters else found
    owners, attributes = _marks(sources, [each for each in modules if _name(each) in found.used_modules])
    return Outline(
        top=job.top,
        ports=[*map(declaration, found.ports), *found.compound_ports],
        parameters=defaults.parameters if defaults.top else found.parameters,
        clocks={control: site(cell) for control, cell in untimed.clocks(graph).items()},
        asynchronous={control: site(cell) for control, cell in untimed.asynchronous(graph).items()},
        latches={
            frozenset(netlist.names_of(*c.drives) or [""]): site(c) for c in netlist.cells if c.is_latch
        },
        boxes=boxes,
        feedthroughs=untimed.feedthroughs(graph),
        crossings=crossed,
        synchronizers=chains,
        needed_stages=needed,
        owners=owners,
        attributes=attributes,
        switches={
            switch: _site(sources, "", (name, switch.line))
            for name in sources.code()
            for switch in switches(sources.text(name))
        },
        modules={
            name: (_site(sources, name, found.modules[name]), wording(sources, name))
            for name in _with_contents(keep, modules)
            if name in found.used_modules and name in found.modules
        },
    )


def _marks(
    sources: Sources, modules: Sequence[Netlist]
) -> tuple[dict[tuple[str, str], Site], set[Attribute]]:
    """Attributes, whether written as such or as a comment."""
    commented = {
        (name, text.count("\n", 0, found.start()) + 1): (set(re.findall(r"\w+", found[1])), found[2])
        for name in sources.code()
        for text in [sources.text(name)]
        for found in _ATTRIBUTE_COMMENT.finditer(text)
    }
    owners, attributes = {}, set()
    for module in modules:
        parts = {"": module.attributes} | {cell.name: cell.attributes for cell in module.cells}
        parts |= {name: each.attributes for name, each in (module.nets | module.memories).items()}
        for owner, values in parts.items():
            if "$" in owner:
                continue
            place = next((span.place for span in spans_in(values.get("src", ""))), None)
            owners[_name(module), owner] = _site(sources, owner, place)
            marks = {name: value for name, value in values.items() if not _YOSYS_ATTRIBUTES.fullmatch(name)}
            words, comment = commented.get(place or ("", 0), (set(), ""))
            marks |= {"".join(comment.split()): ""} if (owner or _name(module)) in words else {}
            attributes |= {Attribute(_name(module), owner, *mark) for mark in marks.items()}
    return owners, attributes


def _with_contents(keep: Sequence[str], modules: Sequence[Netlist]) -> list[str]:
    names = {module.top: _name(module) for module in modules}

    def used_by(name: str) -> list[str]:
        return [names.get(c.type, c.type) for each in modules if _name(each) == name for c in each.cells]

    return sorted(reach(keep, used_by))


def _name(module: Netlist) -> str:
    """Yosys makes a module for each set of parameter values; its slang reader, one for each instance."""
    return module.attributes.get("hdlname") or module.top.partition("$")[0]


def _site(sources: Sources, name: str, place: Place | None) -> Site:
    return Site(name, sources.origin(place[0]), place[1]) if place else Site(name)
