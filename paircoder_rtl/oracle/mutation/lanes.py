"""Run a test on the compiled simulator in lanes.c, once for a netlist and all its mutants."""

import json
import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from paircoder_rtl.design.model import Parameters
from paircoder_rtl.design.testbench import StagedTest
from paircoder_rtl.design.values import escaped
from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.netlist.model import Netlist
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.oracle.mutation.blocks import NotModelledError, table
from paircoder_rtl.oracle.mutation.instrument import SELECT, instrument, open_up
from paircoder_rtl.oracle.mutation.mutants import Mutant
from paircoder_rtl.oracle.mutation.original import Original, top_parameters
from paircoder_rtl.oracle.mutation.scopes import restore_scopes
from paircoder_rtl.oracle.netlist_wrapper import ADDED, shape
from paircoder_rtl.oracle.simulated_top import simulated_top
from paircoder_rtl.oracle.testrun import TestRun, build_test
from paircoder_rtl.sim.cocotb_python import cocotb_python
from paircoder_rtl.sim.simulator import BuildError
from paircoder_rtl.testkit import trials
from paircoder_rtl.testkit.trials import Outcome
from paircoder_rtl.toolchain import cache, programs, sandbox

_SOURCE = Path(__file__).with_suffix(".c")
_MOST_MUTANTS = 255


def judge(job: Job, original: Original, run: TestRun, mutants: Sequence[Mutant]) -> dict[Mutant, Outcome]:
    """Leaves out the mutants that need a full Verilog simulator, which may be all of them."""
    outcomes: dict[Mutant, Outcome] = {}
    if not (_drives_the_top(job, run.staged) and _uses_only_ports(job, run)):
        return outcomes
    end, seconds = max(case.end for case in run.cases), trials.processor_limit(run.outcome.seconds)
    for start in range(0, len(mutants), _MOST_MUTANTS):
        batch = mutants[start : start + _MOST_MUTANTS]
        netlist = instrument(original.sites, dict(enumerate(batch, 1)), len(batch) + 1, ())
        plan = trials.Plan(len(batch), job.checks.timeout, list(netlist.port_bits("output")), end, seconds)
        if (
            found := _run(job, run.staged, netlist, original.constants, plan, zeroings=(False, True))
        ) is None:
            break
        outcomes |= {mutant: outcome for mutant, outcome in zip(batch, found, strict=True) if outcome}
    return outcomes


def passes_on_netlist(job: Job, staged: StagedTest, parameters: Parameters) -> bool:
    """Whether the test passes on the synthesized netlist. False says nothing: Icarus must then be asked."""
    if not _drives_the_top(job, staged) or not (synthesis := job.synthesis(parameters)).run.ok:
        return False
    try:
        netlist = synthesis.in_plain_cells(job.folder("lanes"), job.checks.timeout)
    except UnavailableError:
        return False
    open_up(netlist, ())
    netlist.wire(1, SELECT)
    began, on_source = time.monotonic(), job.results.get("simulate")

    def hangs() -> bool:
        return bool(
            on_source and on_source.done() and time.monotonic() - began > 2 * on_source.result().seconds + 5
        )

    plan = trials.Plan(0, job.checks.timeout, list(netlist.port_bits("output")))
    constants = top_parameters(
        job, parameters, set(job.elaboration.local_parameters if job.is_shipped(parameters) else ())
    )
    return _run(job, staged, netlist, constants, plan, zeroings=(True,), give_up=hangs) is not None


def _drives_the_top(job: Job, staged: StagedTest) -> bool:
    return (
        staged.test.is_cocotb
        and cocotb_python(staged.test.python).hooked
        and simulated_top(job, staged).top == job.top
        and staged.sources.order == job.sources.order
        and not job.elaboration.compound_ports
        and all(port.direction != "inout" for port in job.ports)
    )


def _uses_only_ports(job: Job, run: TestRun) -> bool:
    directions = {port.name: port.direction for port in job.ports}
    return all(name.partition("[")[0] in directions for name in run.trace.read) and all(
        directions.get(name.partition("[")[0]) == "input" for name in run.trace.written
    )


def _run(
    job: Job,
    staged: StagedTest,
    netlist: Netlist,
    constants: Mapping[str, str],
    plan: trials.Plan,
    zeroings: Sequence[bool],
    give_up: Callable[[], bool] | None = None,
) -> list[Outcome | None] | None:
    """Each mutant's outcome, at the first of the `zeroings` at which the test passes with no mutant."""
    texts = dict.fromkeys(staged.sources.code(), "")
    texts[ADDED] = f"`timescale 1ns/1ps\n{restore_scopes(_shell(netlist), constants)}{_control(netlist)}"
    for zeroed in zeroings:
        try:
            blocks = table(netlist, zeroed=zeroed)
            engine = _engine(job, words=2 if plan.mutants < 128 else 4)
            made = build_test(
                job, staged, simulated_top(job, staged), {}, "icarus", texts, ["-s", trials.CONTROL]
            )
        except (NotModelledError, BuildError, UnavailableError):
            break
        folder = made.build.folder
        (folder / trials.PLAN).write_text(json.dumps(plan), encoding="utf-8")
        (folder / trials.TABLE).write_bytes(blocks)
        shutil.copy(engine, folder)
        made = replace(made, build=replace(made.build, modules=(f"./{trials.ENGINE}",)))
        # The time limit is for each mutant, and the simulator applies it.
        made.run(plan.seconds * (plan.mutants + 1), entry="splitting:serve", give_up=give_up)
        if not (folder / trials.RESULTS).exists():
            break
        outcomes: list[Outcome | None] = json.loads((folder / trials.RESULTS).read_bytes())
        if outcomes[0] == "survived":
            return outcomes[1:]
    return None


def _shell(netlist: Netlist) -> str:
    """The design's ports, with nothing behind them."""
    kinds = {"input": "input wire", "output": "output reg"}
    ports = (
        f"  {kinds[port.direction]} {shape(port)} {escaped(name)};\n" for name, port in netlist.ports.items()
    )
    names = ", ".join(map(escaped, netlist.ports))
    return f"module {escaped(netlist.top)}({names});\n{''.join(ports)}endmodule\n"


def _control(netlist: Netlist) -> str:
    """Logic settles before an edge acts, and registers change when non-blocking assignments do."""
    inputs, outputs = (
        [f"{escaped(netlist.top)}.{escaped(name)}" for name in netlist.port_bits(direction)]
        for direction in ("input", "output")
    )
    return f"""module {trials.CONTROL};
  reg has_edge, updated = 0;
  initial forever begin
    #0 $lanes_settle({", ".join(["has_edge", *inputs, *outputs])});
    if (has_edge) begin
      updated <= !updated;
      @(updated) $lanes_clock;
    end else @({", ".join(["updated", *inputs])});
  end
endmodule
"""


def _compiler() -> Path | str | None:
    """The one that comes with Verilator, or else the system's."""
    verilator = programs.locate("verilator")
    beside = sorted(verilator.path.resolve().parent.glob("*-conda-*-gcc")) if verilator else []
    return next(iter(beside), None) or shutil.which("cc")


def _engine(job: Job, words: int) -> Path:
    """Compiled once for a machine."""
    icarus, verilator = programs.require("iverilog"), programs.locate("verilator")
    if not (compiler := _compiler()):
        raise UnavailableError("there is no C compiler")
    key = cache.digest(_SOURCE.read_bytes(), words, icarus, str(compiler))
    if stored := cache.fetch("lanes", key):
        return stored / trials.ENGINE
    folder = job.work / f"lanes-{words}"
    folder.mkdir(exist_ok=True)
    shutil.copy(_SOURCE, folder)
    headers = icarus.path.resolve().parents[1] / "include" / "iverilog"
    flags = ["-O2", "-shared", "-fPIC", f"-DWORDS={words}", f"-I{headers}"]
    readable = [*icarus.readable, *(verilator.readable if verilator else ()), Path(compiler)]
    done = sandbox.run([compiler, *flags, _SOURCE.name, "-o", trials.ENGINE], folder, readable=readable)
    if not done.ok:
        raise UnavailableError(done.output)
    cache.store("lanes", key, folder)
    return folder / trials.ENGINE
