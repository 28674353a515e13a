"""Annotations for GitHub Actions, which reads them from a step's output."""

import contextlib
import secrets
import sys
from collections.abc import Iterator

from paircoder_rtl.gating.result import GateResult
from paircoder_rtl.reports.terminal import printable
from paircoder_rtl.verdict import clip

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
# GitHub shows ten of each kind for a step.
_MOST = 50


def annotations(result: GateResult) -> list[str]:
    lines = []
    for located in result.located()[:_MOST]:
        finding = located.finding
        fields = {
            "file": located.path,
            "line": finding.line,
            "title": f"{located.targets[0]}: {finding.rule}",
        }
        properties = ",".join(f"{name}={_property(str(value))}" for name, value in fields.items() if value)
        lines.append(f"::{_COMMANDS[finding.severity]} {properties}::{_data(clip(finding.message, 2000))}")
    if result.status != "pass" and not any(line.startswith("::error") for line in lines):
        lines.append(f"::error title=paircoder-rtl::{_data(f'{result.status}: {result.headline}')}")
    return lines


@contextlib.contextmanager
def commands_paused() -> Iterator[None]:
    """A design or a test may print a line that the runner would obey."""
    token = secrets.token_hex(16)
    print(f"::stop-commands::{token}", flush=True)
    try:
        yield
    finally:
        sys.stderr.flush()
        print(f"::{token}::", flush=True)


def _data(text: str) -> str:
    return printable(text).replace("%", "%25").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
