"""`gate`: check a repository with no model."""

from collections.abc import Callable, Sequence
from pathlib import Path

from paircoder_rtl.api.options import PathLike
from paircoder_rtl.errors import InputError
from paircoder_rtl.gating.result import GateResult, TargetVerdict
from paircoder_rtl.gating.run import Options, run_gate
from paircoder_rtl.reports import junit as junit_report
from paircoder_rtl.reports import markdown as markdown_report
from paircoder_rtl.reports import sarif as sarif_report


def gate(
    path: PathLike = ".",
    *,
    base: str | None = None,
    only: Sequence[str] = (),
    update_baseline: bool = False,
    junit: PathLike | None = None,
    sarif: PathLike | None = None,
    markdown: PathLike | None = None,
    html: PathLike | None = None,
    artifacts: PathLike | None = None,
    cache: bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
    on_target: Callable[[TargetVerdict], None] | None = None,
) -> GateResult:
    """Check the targets of the paircoder.toml at or above `path`, or those found in `path` if there is none.

    With `base`, a git reference, only the targets that differ from it are checked, and compared with it.
    `artifacts` is a folder for the waveforms and logs of the targets that do not pass.
    """
    for report in map(Path, filter(None, (junit, sarif, markdown, html))):
        if report.is_dir():
            raise InputError(f"{report} is a folder. A report needs a file name.")
        report.parent.mkdir(parents=True, exist_ok=True)
    names = [only] if isinstance(only, str) else only
    kept = Path(artifacts) if artifacts else None
    result = run_gate(
        Path(path), Options(base, names, update_baseline, kept, cache, jobs, scheduler, on_target)
    )
    for file, render in (
        (junit, junit_report.junit),
        (sarif, sarif_report.sarif),
        (markdown, markdown_report.markdown),
    ):
        if file:
            Path(file).write_text(render(result), encoding="utf-8")
    if html:
        from paircoder_rtl.reports.html import write_html

        write_html(result, Path(html), root=result.root)
    return result
