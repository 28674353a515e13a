"""Synthesize the shipped design, judge its structure, and count what it uses."""

from collections.abc import Iterator

from paircoder_rtl.design.values import describe
from paircoder_rtl.netlist.model import Netlist, nets
from paircoder_rtl.netlist.synthesis import Synthesis
from paircoder_rtl.netlist.yosys import LONG_FILL
from paircoder_rtl.oracle import structure
from paircoder_rtl.oracle.job import Job, same_value
from paircoder_rtl.oracle.placeholders import excusing_placeholders
from paircoder_rtl.oracle.refusals import SLOW_FILL, misreading, refusal
from paircoder_rtl.oracle.stage import Stage
from paircoder_rtl.verdict import Finding, Metric, StageResult


def run(job: Job) -> StageResult:
    if missing := sorted(set(job.elaboration.unknown_modules) - set(job.checks.simulation_only)):
        reason = f"{', '.join(missing)} is not defined"
        return StageResult.skipped("synthesize", reason, f"synthesis: {reason}")
    synthesis = job.synthesis()
    if not synthesis.run.ok:
        findings = [refusal(job, synthesis)]
        findings += _delays(job) if findings[0].blame == "tool" else ()
        return StageResult.judged("synthesize", findings, summary="Yosys refuses the design")
    mapped = synthesis.mapped(job.checks.timeout, roughly=job.checks.counts_roughly)
    findings = [
        *_delays(job),
        *structure.latches(job, synthesis, mapped),
        *structure.multiple_drivers(job, synthesis),
        *structure.contradictions(job, synthesis),
        *structure.undriven(job, synthesis),
        *structure.loops(job, synthesis),
    ]
    if synthesis.run.guessed:
        doubtful = [found for found in findings if found.rule.startswith("undriven")]
        if doubtful or job.elaboration.compound_ports:
            findings = [misreading(job, synthesis), *(found for found in findings if found not in doubtful)]
            return StageResult.judged("synthesize", findings, summary="Yosys cannot read all of the design")
    findings += () if synthesis.run.by_slang else _long_fills(job)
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


def _delays(job: Job) -> Iterator[Finding]:
    message = (
        "this block waits between its assignments, which hardware cannot. Use one clock edge and a state."
    )
    for place in job.elaboration.timed_blocks:
        if structure.module_at(job, place) not in job.checks.simulation_only:
            yield job.finding("unsynthesizable", message, place)


def _long_fills(job: Job) -> Iterator[Finding]:
    for file, line, words in job.elaboration.filled_arrays:
        if words >= LONG_FILL:
            message = f"this loop over {words} words slows every stage: {SLOW_FILL}"
            yield job.finding("slow-initial-loop", message, (file, line), severity="note", blame="tool")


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


STAGE = Stage("synthesize", excusing_placeholders(run))
