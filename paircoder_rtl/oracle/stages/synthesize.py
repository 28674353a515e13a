"""Synthesize the shipped design, judge its structure, and count what it uses."""

import re
from collections.abc import Iterator

from paircoder_rtl.design.values import describe
from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.netlist.model import Netlist, nets
from paircoder_rtl.netlist.synthesis import Synthesis
from paircoder_rtl.oracle import structure
from paircoder_rtl.oracle.job import Job, same_value
from paircoder_rtl.oracle.stage import Stage
from paircoder_rtl.verdict import Finding, Metric, StageResult, clip

# src/top.v:12: ERROR: syntax error, unexpected TOK_ID   |   src/top.sv:4:9: error: unsupported ...
_ERROR = re.compile(r"(?m)^(?:\S*?(src/[\w.]+):(\d+)\S* )?(?:ERROR|error): (.*)")
_MISSING_FILE = re.compile(r"(?i)(?:can ?not|failed to|could not) open (?:\w+ )?file")
_OUT_OF_MEMORY = re.compile(r"bad_alloc|[Oo]ut of memory")


def run(job: Job) -> StageResult:
    if missing := sorted(set(job.elaboration.unknown_modules) - set(job.checks.simulation_only)):
        reason = f"{', '.join(missing)} is not defined"
        return StageResult.skipped("synthesize", reason, f"synthesis: {reason}")
    synthesis = job.synthesis()
    if not synthesis.run.ok:
        return StageResult.judged("synthesize", [refusal(job, synthesis)], summary="Yosys refuses the design")
    mapped = synthesis.mapped(job.checks.timeout)
    findings = [
        *_delays(job),
        *structure.latches(job, synthesis, mapped),
        *structure.multiple_drivers(job, synthesis),
        *structure.contradictions(job, synthesis),
        *structure.undriven(job, synthesis),
        *structure.loops(job, synthesis),
    ]
    usable = all(finding.rule == "latch" or finding.severity != "error" for finding in findings)
    findings += _dead_outputs(job, synthesis, mapped) if usable else ()
    metrics = _count(mapped)
    summary = f"generic cells: {metrics['luts']} LUTs, {metrics['flip_flops']} flip-flops"
    summary += f", {metrics['memory_bits']} bits of memory" if "memory_bits" in metrics else ""
    gaps = [f"the inside of black box {name}" for name in job.elaboration.black_boxes]
    gaps += [f"synthesis of {name}, which is for simulation only" for name in job.checks.simulation_only]
    return StageResult.judged(
        "synthesize",
        list({str(finding): finding for finding in findings}.values()),
        metrics=metrics,
        summary=summary,
        not_checked=gaps,
        usable=usable,
    )


def refusal(job: Job, synthesis: Synthesis) -> Finding:
    """Why Yosys stopped, as the design's fault; a limit or a crash of Yosys is raised instead."""
    attempt = synthesis.run
    if attempt.timed_out:
        raise UnavailableError(f"Yosys ran out of time after {job.checks.timeout:g} s. Raise --timeout.")
    # The older reader knows less SystemVerilog, so its syntax errors say little.
    outputs = (
        [attempt.output]
        if attempt.read
        else sorted(attempt.refusals, key=lambda text: "syntax error" in text)
    )
    found = next(filter(None, map(_ERROR.search, outputs)), None)
    if found is None or _OUT_OF_MEMORY.search(attempt.output) or "Assert `" in found[3]:
        raise UnavailableError(f"Yosys crashed: {clip(attempt.output.strip(), 600)}")
    places = (
        [(found[1], found[2])]
        if found[1]
        else re.findall(r"(src/[\w.]+):([1-9]\d*)", synthesis.log("proc") + found[3])
    )
    place = (places[-1][0], int(places[-1][1])) if places and places[-1][1] != "0" else None
    if _MISSING_FILE.search(found[3]) and not job.checks.generated:
        message = f"{found[3].rstrip('.')}. Give it with --data, or `data` in paircoder.toml."
        return job.finding("missing-file", message, place, blame="tool")
    if job.elaboration.errors and not attempt.read and not job.checks.generated:
        # Code off the standard shuts out Yosys's fuller reader, and a vendor's tool may well take it.
        message = f"Yosys cannot read this: {found[3]}. Mend what lint reports."
        return job.finding("unreadable", message, place, blame="tool")
    return job.finding("unsynthesizable", f"Yosys cannot synthesize this: {found[3]}", place)


def _delays(job: Job) -> Iterator[Finding]:
    message = (
        "this block waits between its assignments, which hardware cannot. Use one clock edge and a state."
    )
    for place in job.elaboration.timed_blocks:
        if structure.module_at(job, place) not in job.checks.simulation_only:
            yield job.finding("unsynthesizable", message, place)


def _count(mapped: Netlist) -> dict[str, Metric]:
    memories = [cell for cell in mapped.cells if cell.type == "$mem_v2"]
    metrics: dict[str, Metric] = {
        "luts": sum(cell.type in ("$lut", "SB_LUT4", "LUT4") for cell in mapped.cells),
        "flip_flops": sum(cell.is_flip_flop for cell in mapped.cells),
    }
    if memories:
        metrics["memory_bits"] = sum(memory.number("SIZE") * memory.number("WIDTH") for memory in memories)
    return metrics


def _dead_outputs(job: Job, synthesis: Synthesis, mapped: Netlist) -> Iterator[Finding]:
    """Outputs that moved in a test at other parameter values, and are constant at the shipped ones."""
    constant = {name for name, bits in mapped.port_bits("output").items() if not nets(bits)}
    if not constant or not job.result("simulate"):
        return
    shipped = job.elaboration.parameters
    shipped_ran = any(job.is_shipped(run.parameters) and run.passed for run in job.runs)
    for run in job.runs:
        changed = {
            name: value for name, value in run.parameters.items() if not same_value(value, shipped.get(name))
        }
        # A feature that a parameter switches off, and that was tested switched off, may well tie an output.
        switch = shipped_ran and any(same_value(shipped.get(name), 0) for name in changed)
        for name in sorted(run.moved(job.top, constant)) if changed else ():
            constant.remove(name)
            message = (
                f"output {name} moved in the test at {describe(changed)}, but "
                "synthesizes to a constant at the "
                f"shipped {describe({key: shipped[key] for key in changed})}. Is a "
                "counter too narrow for that value?"
            )
            place = structure.declared_at(synthesis.elaborated, name)
            yield job.finding("constant-output", message, place, severity="warning" if switch else "error")


STAGE = Stage("synthesize", run)
