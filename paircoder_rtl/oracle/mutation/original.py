"""The design at one set of parameter values, ready to be mutated, and the runs of tests that used it."""

import re
from dataclasses import dataclass

from paircoder_rtl.design.elaborate import elaborate
from paircoder_rtl.design.model import Parameters
from paircoder_rtl.design.values import literal
from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.netlist.model import Netlist
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.oracle.mutation.instrument import PREPARE, open_up
from paircoder_rtl.oracle.mutation.mutants import Sites
from paircoder_rtl.oracle.simulated_top import design_parameters
from paircoder_rtl.oracle.testrun import TestRun
from paircoder_rtl.sim.vcd import Vcd


@dataclass(frozen=True)
class Original:
    parameters: Parameters
    runs: list[TestRun]
    sites: Sites
    wanted: set[str]
    """The wires that a test might reach for."""
    constants: dict[str, str]
    """The same for parameters, with their values as Verilog."""


def originals(job: Job) -> tuple[list[Original], list[str]]:
    """Also gives the names of the tests that cannot be run on one netlist of the top."""
    groups: dict[str, tuple[Parameters, list[TestRun]]] = {}
    left_out = []
    for run in job.runs:
        instances = design_parameters(job, run.staged, run.parameters)
        if len(instances) == 1:
            groups.setdefault(str(instances[0]), (instances[0], []))[1].append(run)
        else:
            left_out.append(run.staged.name)
    return [_original(job, *group) for group in groups.values()], list(dict.fromkeys(left_out))


def _original(job: Job, parameters: Parameters, runs: list[TestRun]) -> Original:
    folder = job.folder("mutate")
    done = job.reader.run(folder, [*PREPARE, "write_json flat.json"], parameters=parameters)
    if not done.ok:
        raise UnavailableError(f"Yosys made no netlist to mutate: {job.sources.restore_names(done.error)}")
    netlist = Netlist.load(folder / "flat.json", job.top)
    words = {word for run in runs for word in _words(job, run)}
    wanted = {name for name in netlist.nets if "$" not in name and words.issuperset(_path(name))}
    # The copies in a generate loop share one declaration, so one that is written stands for all.
    written = [_path(name) for run in runs for name in run.trace.written]
    open_up(netlist, {name for name in wanted if _path(name) in written})
    constants = _inner_parameters(job, runs[0], words) | top_parameters(job, parameters, words)
    return Original(parameters, runs, Sites(netlist, job.sources.reused), wanted, constants)


def _words(job: Job, run: TestRun) -> set[str]:
    """What the test's text holds counts too: it may read a signal only to explain a failure."""
    sources = run.staged.sources
    own = [name for name in sources.origins if name not in job.sources.files and name in sources.files]
    return set(_path(" ".join([*map(sources.text, own), *run.trace.read, *run.trace.written])))


def _path(text: str) -> list[str]:
    return re.findall(r"[A-Za-z_][\w$]*", text)


def top_parameters(job: Job, parameters: Parameters, words: set[str]) -> dict[str, str]:
    found = job.elaboration
    derived = words & {*found.parameters, *found.local_parameters} - parameters.keys()
    if derived and not job.is_shipped(parameters):
        found = elaborate(
            job.sources, job.top, parameters, library=job.black_boxes, timeout=job.checks.timeout
        )
    local = {name: value for name, value in found.local_parameters.items() if name in words}
    given = {} if found is not job.elaboration or job.is_shipped(parameters) else parameters
    return {name: literal(value) for name, value in (found.parameters | given | local).items()}


def _inner_parameters(job: Job, run: TestRun, words: set[str]) -> dict[str, str]:
    """Synthesis keeps no trace of these, but the waveform of the run on the source does."""
    if run.waveform is None or run.simulated.top != job.top or len(job.elaboration.used_modules) < 2:
        return {}
    waves = Vcd(run.waveform)
    inner = {
        name: signal
        for name, signal in waves.scope(job.top).items()
        if signal.kind == "parameter" and "." in name and words.issuperset(_path(name))
    }
    steps = waves.steps(inner, end=0) if inner else ()
    return {name: f"{len(bits)}'b{bits}" for _, values in steps for name, bits in values.items()}
