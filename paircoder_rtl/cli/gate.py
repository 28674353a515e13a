"""`paircoder-rtl gate`."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from paircoder_rtl.cli.options import Json
from paircoder_rtl.cli.output import finish

if TYPE_CHECKING:
    from paircoder_rtl.gating.result import GateResult
    from paircoder_rtl.options import GateOptions


def command(*, options: "GateOptions", as_json: Json = False) -> None:
    """Check every design in a repository, with no model."""
    from paircoder_rtl.api.gate import gate
    from paircoder_rtl.gating.result import Interrupted
    from paircoder_rtl.reports.gate_terminal import print_gate, print_progress

    try:
        result = gate(**options.given, on_target=print_progress)
    except Interrupted as interrupt:
        result = interrupt.result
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
