"""Run the stages over a design, side by side where they can, and give one verdict."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from paircoder_rtl.design.model import Design
from paircoder_rtl.errors import InputError, UnavailableError
from paircoder_rtl.oracle import stages
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.oracle.inputs import Inputs
from paircoder_rtl.outputs import copy_into
from paircoder_rtl.toolchain import cache as store
from paircoder_rtl.toolchain import programs
from paircoder_rtl.toolchain.scratch import temporary_folder
from paircoder_rtl.verdict import Built, StageListener, StageResult, Verdict

if TYPE_CHECKING:
    from paircoder_rtl.oracle.job import Job

_VERDICT = "_verdict.json"


def check(
    design: Design,
    checks: Checks,
    *,
    out: Path | None = None,
    cache: bool = True,
    on_stage: StageListener | None = None,
    on_note: Callable[[str], None] | None = None,
    inspect: "Callable[[Job, Verdict], None] | None" = None,
) -> Verdict:
    """Attachments are copied into `out`. Without it they stay in the cache, which drops old entries.

    With `inspect`, the tools run whatever the cache holds, and it sees their work instead of attachments.
    """
    for name in set(checks.skip) - set(stages.NAMES):
        raise InputError(f"there is no stage {name!r} to skip. The stages are {', '.join(stages.NAMES)}.")
    inputs = Inputs.read(design, checks)
    tools = tool_versions(checks)
    key = inputs.key(tools)
    if cache and not inspect and (entry := store.fetch("verdicts", key)):
        verdict = Verdict.model_validate_json((entry / _VERDICT).read_bytes())
        return _delivered(verdict.model_copy(update={"cached": True}), entry, out, inputs)

    # Imported here, so that an answer from the cache does not pay for the stages.
    from paircoder_rtl.oracle.job import Job
    from paircoder_rtl.oracle.schedule import run_stages

    with temporary_folder() as work:
        try:
            job = Job(design, checks, inputs.sources, inputs.tests, work, on_note or (lambda _: None))
        except UnavailableError as error:
            return Verdict.of([StageResult.unavailable("lint", str(error))], seed=checks.seed, tools=tools)
        verdict = Verdict.of(
            run_stages(job, on_stage or (lambda name, result: None)),
            top=job.top or None,
            parameters=job.elaboration.parameters,
            seed=checks.seed,
            tools=tools,
            built=Built(
                files=list(inputs.sources.origins.values()), defines=design.defines, overrides=job.parameters
            ),
        )
        if inspect:
            inspect(job, verdict)
            return verdict
        (job.kept / _VERDICT).write_text(verdict.model_dump_json(), encoding="utf-8")
        if cache and _repeatable(verdict, checks):
            kind = "verdicts"
        elif out is None and verdict.attachments:
            kind, key = "attachments", store.digest(key, work)
        else:
            return _delivered(verdict, job.kept, out, inputs)
        store.store(kind, key, job.kept)
        return _delivered(verdict, job.kept if out else store.cache_dir() / kind / key, out, inputs)


def tool_versions(checks: Checks) -> dict[str, str]:
    """One that is missing is reported by the stage that needs it."""
    versions = {}
    for name in ("verilator", "yosys", *(["iverilog"] if checks.tests or checks.against else [])):
        with contextlib.suppress(UnavailableError):
            versions[name] = programs.require(name).version
    if checks.board or checks.clocks:
        from paircoder_rtl.fpga import tools

        for name in tools.SPECS:
            with contextlib.suppress(UnavailableError):
                versions[name] = tools.version(name)
    return versions


def _repeatable(verdict: Verdict, checks: Checks) -> bool:
    """A time-out, a missing tool, a board and the user's own Python may all differ next time."""
    return (
        verdict.status != "inconclusive"
        and not any(finding.blame == "tool" and finding.severity == "error" for finding in verdict.findings)
        and not checks.on_board
        and not any(test.is_cocotb and (test.python or checks.python) for test in checks.tests)
    )


def _delivered(verdict: Verdict, source: Path, out: Path | None, inputs: Inputs) -> Verdict:
    for attachment in verdict.attachments:
        attachment.path = source / attachment.path.name
        if out:
            attachment.path = copy_into(out, attachment.path, inputs.files)
    return verdict
