"""A run's first failure as a stage's evidence: the explanation, the waveform and a view of it."""

from dataclasses import dataclass, field
from typing import Any

from paircoder_rtl.oracle.job import Job
from paircoder_rtl.oracle.testrun import TestRun
from paircoder_rtl.sim.tags import untagged
from paircoder_rtl.verdict import Attachment


@dataclass
class Evidence:
    text: str = ""
    attachments: list[Attachment] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    place: tuple[str, int] | None = None
    """The user's file and line that drive the failing output."""


def evidence_of(job: Job, run: TestRun, name: str) -> Evidence:
    """`name` is the stem of the files that are kept."""
    log = run.folder / f"{name}.log"
    log.write_text(run.staged.sources.restore_names(untagged(run.outcome.output)), encoding="utf-8")
    evidence = Evidence(attachments=[job.keep(log, "log", "the simulator's output")])
    if run.waveform is None:
        return evidence
    waveform = job.keep(run.waveform, "waveform", run.staged.name, f"{name}.vcd")
    evidence.attachments.insert(0, waveform)
    case = next((case for case in run.cases if case.outcome == "failed"), None)
    if case is None or not (case.end or case.reads):
        return evidence

    from paircoder_rtl.debug.explain import explain
    from paircoder_rtl.debug.gtkw import write_view

    scope, netlist = run.simulated.elaboration.watched_path or run.simulated.top, None
    if run.simulated.top == job.top or run.simulated.elaboration.watched_path:
        synthesis = job.synthesis(
            next(iter(run.simulated.elaboration.watched), {})
            if run.simulated.top != job.top
            else run.parameters
        )
        netlist = synthesis.elaborated if synthesis.is_elaborated else None
    found = explain(
        run.waveform,
        top=scope,
        ports=job.ports,
        case=case,
        sources=run.staged.sources,
        netlist=netlist,
        work=job.folder("explain"),
        parameters=run.parameters,
    )
    if view := write_view(waveform.path, found):
        evidence.attachments.append(
            Attachment(kind="file", path=view, caption="a GTKWave view of the failure")
        )
    evidence.text, evidence.details = found.text, {"failures": [found.details]}
    evidence.place = (found.file, found.line) if found.file and found.line else None
    return evidence
