"""Judge all mutants in one run of a test, on the compiled simulator in lanes.c."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from paircoder_rtl.design.values import escaped
from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.netlist.model import Netlist
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.oracle.mutation.blocks import NotModelledError, table
from paircoder_rtl.oracle.mutation.instrument import instrument
from paircoder_rtl.oracle.mutation.mutants import Mutant
from paircoder_rtl.oracle.mutation.original import Original
from paircoder_rtl.oracle.mutation.scopes import restore_scopes
from paircoder_rtl.oracle.netlist_wrapper import ADDED, shape
from paircoder_rtl.oracle.testrun import TestRun, build_test
from paircoder_rtl.sim.simulator import BuildError
from paircoder_rtl.testkit import trials
from paircoder_rtl.testkit.trials import Outcome
from paircoder_rtl.toolchain import cache, programs, sandbox

_SOURCE = Path(__file__).with_suffix(".c")
_MOST_MUTANTS = 255


def judge(job: Job, original: Original, run: TestRun, mutants: Sequence[Mutant]) -> dict[Mutant, Outcome]:
    """Leaves out the mutants that need a full Verilog simulator, which may be all of them."""
    outcomes: dict[Mutant, Outcome] = {}
    for start in range(0, len(mutants) if _sees_only_ports(job, run) else 0, _MOST_MUTANTS):
        batch = mutants[start : start + _MOST_MUTANTS]
        try:
            found = _judge_batch(job, original, run, batch)
        except (NotModelledError, BuildError, UnavailableError):
            break
        outcomes |= {mutant: outcome for mutant, outcome in zip(batch, found, strict=True) if outcome}
    return outcomes


def _sees_only_ports(job: Job, run: TestRun) -> bool:
    python, directions = run.built.build.python, {port.name: port.direction for port in job.ports}
    return (
        bool(python and python.hooked)
        and run.simulated.top == job.top
        and run.staged.sources.order == job.sources.order
        and not (job.elaboration.compound_ports or "inout" in directions.values())
        and all(name.partition("[")[0] in directions for name in run.trace.read)
        and all(directions.get(name.partition("[")[0]) == "input" for name in run.trace.written)
    )


def _judge_batch(
    job: Job, original: Original, run: TestRun, mutants: Sequence[Mutant]
) -> list[Outcome | None]:
    netlist = instrument(original.sites, dict(enumerate(mutants, 1)), len(mutants) + 1, ())
    blocks = table(netlist, zeroed=False)
    texts = dict.fromkeys(run.staged.sources.code(), "")
    texts[ADDED] = (
        f"`timescale 1ns/1ps\n{restore_scopes(_shell(netlist), original.constants)}{_control(netlist)}"
    )
    engine = _engine(job.folder("lanes"), words=2 if len(mutants) < 128 else 4)
    made = build_test(job, run.staged, run.simulated, {}, "icarus", texts, ["-s", trials.CONTROL])
    folder = made.build.folder
    shutil.copy(engine, folder)
    made = replace(made, build=replace(made.build, modules=(f"./{trials.ENGINE}",)))
    plan = trials.Plan(
        len(mutants),
        job.checks.timeout,
        list(netlist.port_bits("output")),
        max(case.end for case in run.cases),
        trials.processor_limit(run.outcome.seconds),
    )
    (folder / trials.PLAN).write_text(json.dumps(plan), encoding="utf-8")
    for zeroed in (False, True):
        (folder / trials.TABLE).write_bytes(table(netlist, zeroed=True) if zeroed else blocks)
        (folder / trials.RESULTS).unlink(missing_ok=True)
        # The time limit is for each mutant, and the simulator applies it.
        made.run(job.checks.timeout * (len(mutants) + 2), entry="splitting:serve")
        if not (folder / trials.RESULTS).exists():
            break
        unmutated, *outcomes = json.loads((folder / trials.RESULTS).read_bytes())
        if unmutated == "survived":
            return outcomes
    raise NotModelledError("the test does not pass in lanes")


def _shell(netlist: Netlist) -> str:
    """The design's ports, with nothing behind them."""
    kinds = {"input": "input wire", "output": "output reg"}
    ports = (
        f"  {kinds[port['direction']]} {shape(port)} {escaped(name)};\n"
        for name, port in netlist.ports.items()
    )
    return f"module {escaped(netlist.top)}({', '.join(map(escaped, netlist.ports))});\n{''.join(ports)}endmodule\n"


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


def _engine(folder: Path, words: int) -> Path:
    """Compiled once for a machine, by the C compiler that comes with Verilator or else by the system's."""
    icarus, verilator = programs.require("iverilog"), programs.locate("verilator")
    beside = sorted(verilator.path.resolve().parent.glob("*-conda-*-gcc")) if verilator else []
    compiler = next(iter(beside), None) or shutil.which("cc")
    if not compiler:
        raise UnavailableError("there is no C compiler")
    key = cache.digest(_SOURCE.read_bytes(), words, icarus, str(compiler))
    if stored := cache.fetch("lanes", key):
        return stored / trials.ENGINE
    shutil.copy(_SOURCE, folder)
    headers = icarus.path.resolve().parents[1] / "include" / "iverilog"
    flags = ["-O2", "-shared", "-fPIC", f"-DWORDS={words}", f"-I{headers}"]
    readable = [*icarus.readable, *(verilator.readable if verilator else ()), Path(compiler)]
    done = sandbox.run([compiler, *flags, _SOURCE.name, "-o", trials.ENGINE], folder, readable=readable)
    if not done.ok:
        raise UnavailableError(done.output)
    cache.store("lanes", key, folder)
    return folder / trials.ENGINE
