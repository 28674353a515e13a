"""The design with its assertions and checkers, read into Yosys."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from paircoder_rtl.design import properties
from paircoder_rtl.design.checkers import Checker
from paircoder_rtl.design.elaborate import Place
from paircoder_rtl.design.sources import Sources
from paircoder_rtl.design.sva.model import Statement
from paircoder_rtl.formal.circuit import Circuit
from paircoder_rtl.formal.explicit import UnprovableError
from paircoder_rtl.formal.monitors import Watch, name_of, tapped, watched
from paircoder_rtl.formal.opening import Opening
from paircoder_rtl.netlist.model import Netlist, Wire
from paircoder_rtl.netlist.places import spans_in
from paircoder_rtl.netlist.yosys import KEEP_NO_HIERARCHY
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.verdict import clip

_FILE = "src/_lowered.sv"
_START = ("setattr -mod -unset whitebox =A:whitebox", KEEP_NO_HIERARCHY)
_FLATTEN = "flatten; delete t:$scopeinfo t:$print; tribuf"
_WHOLE = (*_START, "proc -norom", _FLATTEN, "opt_clean", "wreduce -keepdc -memx t:* t:$dff %d", "opt_clean")
# With a buffer for each assignment, every signal keeps a net of its own.
_APART = (*_START, "insbuf", "proc -norom -noopt", _FLATTEN, "insbuf")


class UnreadableError(UnprovableError):
    def __init__(self, message: str, place: Place | None, *, by_tool: bool) -> None:
        super().__init__(message)
        self.place, self.by_tool = place, by_tool


@dataclass(frozen=True)
class Model:
    circuit: Circuit
    watches: list[Watch]
    opening: Opening


class View:
    def __init__(self, job: Job, checkers: Sequence[Checker], *, own: bool) -> None:
        """Without `own`, the design's own assertions and assumptions are left out."""
        self._job = job
        self._checkers = {properties.checker_file(n): each for n, each in enumerate(checkers)}
        self.lowered = lowered = properties.lower(
            job.sources,
            job.elaboration,
            job.parameters,
            checkers,
            own=own,
            library=job.black_boxes,
            closed=job.checks.simulation_only,
            timeout=job.checks.timeout,
        )
        for message, file, line in lowered.errors:
            raise UnreadableError(message, (file, line), by_tool=False)
        self.statements = [each for each in lowered.statements if each.instances]
        data = {
            name: content for name, content in job.sources.files.items() if name not in job.sources.origins
        }
        self._reader = replace(
            job.reader,
            sources=Sources([_FILE], data | {_FILE: lowered.text.encode()}, {_FILE: _FILE}),
            systemverilog=True,
            keeps_assertions=True,
            prefers_slang=lowered.prefers_slang or lowered.has_bind,
        )

    def checker_of(self, statement: Statement) -> Checker | None:
        return self._checkers.get(statement.file)

    def model(self, largest: int) -> Model:
        """Memories of over `largest` bits are not looked into."""
        job = self._job
        statements = self.lowered.statements
        circuit, taps = tapped(
            self._read(_WHOLE), statements, job.folder("formal"), job.checks.timeout, largest
        )
        resets = {name: level for each in self._checkers.values() for name, level in each.resets.items()}
        opening = Opening.of(circuit, resets)
        # Nothing that Yosys has lost may pass for proved.
        found = Counter(id(tap.statement) for tap in taps)
        left_out = [
            Watch(each, name_of(each), unsupported=each.unsupported or "Yosys dropped it")
            for each in self.statements
            if each.unsupported or (found[id(each)] < each.instances and not each.is_conditional)
        ]
        watches = map(self._named, [*watched(circuit, taps, opening.junk), *left_out])
        return Model(circuit, sorted(watches, key=lambda each: each.statement.lowered_line), opening)

    def observers(self, visible: Collection[str], largest: int, *, wait: bool) -> tuple[Circuit, list[Watch]]:
        """The properties alone: their inputs are the `visible` signals, whatever drives those.

        With `wait`, they take no notice of a signal other than an input until the first reset has ended.
        """
        job, netlist = self._job, self._read(_APART)
        inputs = netlist.port_bits("input")
        cut = {
            name: wire.bits for name, wire in netlist.nets.items() if name in visible and name not in inputs
        }
        given = {bit for bits in inputs.values() for bit in bits}
        netlist.ports = {name: netlist.ports[name] for name in inputs}
        for name, bits in cut.items():
            if all(isinstance(bit, int) for bit in bits) and given.isdisjoint(bits):
                given.update(bits)
                netlist.ports[name] = Wire(bits, "input")
                netlist.nets[name].attributes.pop("init", None)
        for cell in netlist.cells:
            for pin in filter(cell.is_output, cell.pins):
                cell.pins[pin] = [netlist.wire(1)[0] if bit in given else bit for bit in cell.pins[pin]]
        circuit, taps = tapped(
            netlist, self.lowered.statements, job.folder("replay"), job.checks.timeout, largest
        )
        inner = [bit for name in cut if wait for bit in circuit.inputs.get(name, ())]
        return circuit, watched(circuit, taps, circuit.after(inner))

    def _named(self, watch: Watch) -> Watch:
        checker = self.checker_of(watch.statement)
        return replace(watch, name=f"{checker.name}.{name_of(watch.statement)}") if checker else watch

    def _read(self, commands: Sequence[str]) -> Netlist:
        folder = self._job.folder("formal")
        done = self._reader.run(folder, [*commands, "write_json flat.json"])
        if done.ok and (done.by_slang or not (done.guessed or self.lowered.has_bind)):
            return Netlist.load(folder / "flat.json", self._job.top)
        # read_verilog drops a `bind` without a word, and takes a hierarchical name for a new wire.
        refusal = done.slang_refusal if done.ok else done.verilog_refusal or done.output
        error = next((line for line in refusal.splitlines() if "error" in line.lower()), done.error)
        lines = [span.line for span in spans_in(error) if span.file == _FILE]
        place = self.lowered.places[lines[0] - 1] if lines and lines[0] <= len(self.lowered.places) else None
        reason = (
            done.error if done.timed_out else error.partition("rror: ")[2] or error.rpartition("ERROR: ")[2]
        )
        raise UnreadableError(f"Yosys cannot read it: {clip(reason, 400)}", place, by_tool=True)
