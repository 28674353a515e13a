"""`paircoder-rtl gate`."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from paircoder_rtl.cli.options import Html, Json, MachineFlags
from paircoder_rtl.cli.output import finish

if TYPE_CHECKING:
    from paircoder_rtl.gating.result import GateResult


def command(
    *,
    path: Annotated[
        Path, Argument(metavar="[PATH]", help="The repository's folder, or one inside it.")
    ] = Path(),
    base: Annotated[
        str | None,
        Option(metavar="REF", help="Check only what changed since this git reference, and compare."),
    ] = None,
    only: Annotated[
        list[str] | None, Option(metavar="NAME", help="Check only this target. Repeatable.")
    ] = None,
    update_baseline: Annotated[
        bool, Option("--update-baseline", help="Accept today's findings, so that only new ones fail.")
    ] = False,
    junit: Annotated[Path | None, Option(metavar="FILE", help="Write JUnit XML.")] = None,
    sarif: Annotated[Path | None, Option(metavar="FILE", help="Write SARIF 2.1.0.")] = None,
    markdown: Annotated[Path | None, Option(metavar="FILE", help="Write a summary in Markdown.")] = None,
    html: Html = None,
    artifacts: Annotated[
        Path | None, Option(metavar="DIR", help="Keep failing waveforms and logs here.")
    ] = None,
    jobs: Annotated[
        int | None, Option(metavar="N", help="Targets at a time. Default: one for each core.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run the checks on a Dask cluster.")
    ] = None,
    no_cache: Annotated[bool, Option("--no-cache", help="Run every tool again.")] = False,
    machine: MachineFlags,
    as_json: Json = False,
) -> None:
    """Check every design in a repository, with no model."""
    from paircoder_rtl.api.gate import gate
    from paircoder_rtl.reports.gate_terminal import print_gate, print_progress

    result = gate(
        path,
        base=base,
        only=only or (),
        update_baseline=update_baseline,
        junit=junit,
        sarif=sarif,
        markdown=markdown,
        html=html,
        artifacts=artifacts,
        cache=not no_cache,
        jobs=jobs,
        scheduler=scheduler,
        on_target=print_progress,
    )
    if os.environ.get("GITHUB_ACTIONS") != "true":
        finish(result, as_json, print_gate)
    _tell_github(result, as_json)
    finish(result, as_json, _print_inert)


def _tell_github(result: "GateResult", as_json: bool) -> None:
    from paircoder_rtl.reports.github import annotations
    from paircoder_rtl.reports.markdown import markdown

    for line in annotations(result):
        print(line, file=sys.stderr if as_json else sys.stdout)
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(summary).open("a", encoding="utf-8") as stream:
            stream.write(markdown(result))


def _print_inert(result: "GateResult") -> None:
    from paircoder_rtl.reports.gate_terminal import print_gate
    from paircoder_rtl.reports.github import commands_paused

    with commands_paused():
        print_gate(result)
