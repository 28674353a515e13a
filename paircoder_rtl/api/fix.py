"""Put the pair to work on existing files, and hand back a patch."""

from dataclasses import replace
from pathlib import Path

from paircoder_rtl.api.context import read_context, with_context
from paircoder_rtl.api.options import choose
from paircoder_rtl.api.pairing import (
    RUNS,
    anchored,
    default_folder,
    open_pair,
    read_spec,
    read_tests,
    run_with_report,
    settings_from,
    task_from,
)
from paircoder_rtl.domains.rtl import RtlDomain, Setup
from paircoder_rtl.domains.rtl.preflight import refuse_bad_options
from paircoder_rtl.domains.rtl.project import Project, read_project
from paircoder_rtl.option_kinds import takes
from paircoder_rtl.options import FixOptions
from paircoder_rtl.pair.domain import Candidate
from paircoder_rtl.pair.folder import open_folder
from paircoder_rtl.pair.judge import errors
from paircoder_rtl.pair.record import RunRecord
from paircoder_rtl.pair.settings import Start
from paircoder_rtl.toolchain.scratch import temporary_folder
from paircoder_rtl.verdict import Verdict

PATCH_NAME = "fix.patch"
_NO_REQUEST = "Make the design pass the tools' checks and the user's tests. Keep its intended behaviour."


class FixResult(RunRecord):
    patch: Path | None = None
    """None where there was nothing to fix, or no change was found that passes."""
    root: Path
    """The folder that the patch's paths start from."""
    applied: bool = False


@takes(FixOptions)
def fix(options: FixOptions) -> FixResult:
    """Mend what fails in `files`, or make the `change` asked for in words. They change only with `apply`."""
    chosen = choose(options.files, anchored(options))
    options, design, checks = chosen.options, chosen.design, chosen.checks
    change, spec = options.change, options.spec
    own_tests = read_tests(options.tests)
    refuse_bad_options(design, checks, checks.tests)
    project = read_project(design, checks.tests)
    context = read_context(options, project.sources, project.root)
    domain = RtlDomain(
        Setup(
            design=project.design,
            checks=checks,
            mutants=options.given.get("mutants", Setup.mutants),
            cache=options.cache,
            given=project.sources,
            beside=project.contents,
            editing=True,
            only_mending=not change,
            new_ports=options.new_ports,
            root=project.root,
            context=context,
        )
    )
    words = [
        read_spec(spec, options.on_event) if spec else "",
        f"Make this change: {change}" if change else "",
    ]
    task = with_context(task_from("\n\n".join(filter(None, words)) or _NO_REQUEST, options), context)
    # Mutants fall all over the design, and a test of one change cannot be asked to kill them all.
    settings = replace(settings_from(options), strength=checks.min_kill or 0)
    original = Candidate(files=project.sources)
    start = Start(
        tests=own_tests,
        draft=original,
        answers=options.answers,
        editing=True,
        change_first=bool(change),
        write_test=bool(change or spec),
    )

    with temporary_folder() as scratch:
        before = domain.verify(replace(task, out=scratch, generated=False), original, own_tests)
    if before.status != "fail" and not start.write_test:
        for stage_result in before.stages:
            stage_result.attachments = []
        chosen.note_in(before)
        reason = _why_nothing_is_done(before)
        return FixResult(
            status=before.status, out=RUNS, finished=True, reason=reason, verdict=before, root=project.root
        )

    with open_pair(options) as pair:
        out = options.out or default_folder(f"fix-{design.files[0].stem}", task, settings, start, "rtl", pair)
        project.refuse_as_folder(out)
        record = run_with_report(domain, "rtl", replace(task, out=out), pair, settings, start, options)
    chosen.note_in(record.verdict)
    return _deliver(FixResult(**dict(record), root=project.root), project, options.apply)


def _why_nothing_is_done(verdict: Verdict) -> str:
    if verdict.status != "pass":
        cause = next((error.message for error in errors(verdict)), "; ".join(verdict.not_checked))
        return f"the design could not be checked, and no seat can change that: {cause.rstrip('.')}"
    if verdict.untested:
        return "lint and synthesis find no fault, and no test ran; give --test, --spec or --change"
    return "nothing fails, so there is nothing to fix; ask for a change with --change"


def _deliver(result: FixResult, project: Project, apply: bool) -> FixResult:
    """A patch is written only for a candidate that passes every tool and every test."""
    best = result.attempts[result.best - 1] if result.best else None
    if best and best.verdict and best.verdict.status == "pass" and (patch := project.patch(best.candidate)):
        with open_folder(result.out) as folder:
            result.patch = folder.write(PATCH_NAME, patch)
        if apply and result.status == "pass":
            project.apply(best.candidate, result.patch)
            result.applied = True
    return result
