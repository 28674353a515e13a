"""Put the pair to work on existing files, and hand back a patch."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from paircoder_rtl.api.options import choose
from paircoder_rtl.api.pairing import (
    LONGEST_TEXT,
    RUNS,
    anchored,
    default_folder,
    open_pair,
    read_tests,
    read_text,
    run_with_report,
    settings_from,
    task_from,
)
from paircoder_rtl.design.files import read_data, read_source
from paircoder_rtl.design.model import Design
from paircoder_rtl.design.sources import stage
from paircoder_rtl.domains.rtl import RtlDomain, Setup
from paircoder_rtl.domains.rtl.preflight import refuse_bad_options
from paircoder_rtl.errors import InputError
from paircoder_rtl.option_kinds import takes
from paircoder_rtl.options import FixOptions
from paircoder_rtl.pair.domain import Candidate
from paircoder_rtl.pair.folder import open_folder
from paircoder_rtl.pair.patch import in_style_of, patch_of
from paircoder_rtl.pair.record import RunRecord
from paircoder_rtl.pair.settings import Start

PATCH_NAME = "fix.patch"
_NO_REQUEST = "Make the design pass the tools' checks and the user's tests. Keep its intended behaviour."


class FixResult(RunRecord):
    patch: Path | None = None
    """None where there was nothing to fix, or no change was found that passes."""
    root: Path
    """The folder that the patch's paths start from."""
    applied: bool = False


@dataclass(frozen=True)
class _Project:
    """The user's files by their names below `root`."""

    root: Path
    design: Design
    sources: dict[str, str]
    contents: dict[str, bytes]
    """Of the sources and of the data files that they read."""


@takes(FixOptions)
def fix(options: FixOptions) -> FixResult:
    """Mend what fails in `files`, or make the `change` asked for in words. They change only with `apply`."""
    chosen = choose(options.files, anchored(options))
    options, design, checks = chosen.options, chosen.design, chosen.checks
    change, spec = options.change, options.spec
    own_tests = read_tests(options.tests)
    refuse_bad_options(design, checks, checks.tests)
    project = _read_project(design)
    if {(project.root / name) for name in project.sources} & {t.path.resolve() for t in own_tests if t.path}:
        raise InputError(
            "a test is also among the files to fix, where the seats could change it. Name it once."
        )
    domain = RtlDomain(
        Setup(
            design=project.design,
            checks=checks,
            mutants=options.given.get("mutants", Setup.mutants),
            cache=options.cache,
            given=project.sources,
            beside=project.contents,
            editing=True,
            new_ports=options.new_ports,
        )
    )
    words = [read_text(spec, "spec") if spec else "", f"Make this change: {change}" if change else ""]
    task = task_from("\n\n".join(filter(None, words)) or _NO_REQUEST, options)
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

    with TemporaryDirectory(prefix="paircoder-") as scratch:
        before = domain.verify(replace(task, out=Path(scratch), generated=False), original, own_tests)
    if before.status != "fail" and not start.write_test:
        for stage_result in before.stages:
            stage_result.attachments = []
        chosen.note_in(before)
        reason = "nothing fails, so there is nothing to fix; ask for a change with --change"
        return FixResult(
            status=before.status, out=RUNS, finished=True, reason=reason, verdict=before, root=project.root
        )

    with open_pair(options) as pair:
        out = options.out or default_folder(f"fix-{design.files[0].stem}", task, settings, start, "rtl", pair)
        if out.resolve() == project.root:
            raise InputError(
                f"--out {out} is where the files are. Choose another folder; --apply changes them."
            )
        record = run_with_report(domain, "rtl", replace(task, out=out), pair, settings, start, options)
    chosen.note_in(record.verdict)
    return _deliver(FixResult(**dict(record), root=project.root), project, options.apply)


def _read_project(design: Design) -> _Project:
    staged = stage(design)
    read = list(dict.fromkeys(path.resolve() for path in staged.inputs))
    given = [path.resolve() for path in design.files]
    root = _root_of(given)
    inside = {path: path.relative_to(root).as_posix() for path in read if path.is_relative_to(root)}
    hdl = [(design.root / origin).resolve() for origin in staged.origins.values()]
    sources = {inside[path]: read_source(path) for path in (*given, *hdl) if path in inside}
    if sum(map(len, sources.values())) > LONGEST_TEXT:
        raise InputError(
            f"the files hold more than {LONGEST_TEXT:,} characters, the limit for one request. "
            "Name only the module at fault and those below it."
        )
    # The candidate is checked in a copy of this tree, so folders inside it are named relative to its root.
    folders = [path.resolve() for path in (*design.includes, design.root)]
    includes = [path.relative_to(root) if path.is_relative_to(root) else path for path in folders]
    includes += [path.parent for path in read if path not in inside]
    copy = replace(design, files=tuple(Path(inside[path]) for path in given), includes=tuple(includes))
    return _Project(root, copy, sources, {name: read_data(path) for path, name in inside.items()})


def _root_of(files: Sequence[Path]) -> Path:
    """The repository that holds the files, else the current folder, else the nearest one above them all."""
    common = Path(os.path.commonpath([path.parent for path in files]))
    repository = next((folder for folder in (common, *common.parents) if (folder / ".git").exists()), None)
    return repository or (Path.cwd() if common.is_relative_to(Path.cwd()) else common)


def _deliver(result: FixResult, project: _Project, apply: bool) -> FixResult:
    """A patch is written only for a candidate that passes every tool and every test."""
    best = result.attempts[result.best - 1] if result.best else None
    if best is None or best.verdict is None or best.verdict.status != "pass":
        return result
    changed = {
        name: in_style_of(project.contents[name], text)
        for name, text in best.candidate.files.items()
        if text != project.sources[name]
    }
    if not changed:
        return result
    with open_folder(result.out) as folder:
        result.patch = folder.write(PATCH_NAME, patch_of(project.contents, changed))
    if apply and result.status == "pass":
        for name in changed:
            path = project.root / name
            if path.read_bytes() != project.contents[name] or not os.access(path, os.W_OK):
                raise InputError(
                    f"{path} changed during the run or is read-only, so nothing was applied. "
                    f"The patch is {result.patch}."
                )
        for name, content in changed.items():
            (project.root / name).write_bytes(content)
        result.applied = True
    return result
