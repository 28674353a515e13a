"""Starting a script of runners/ in the sandbox, and reading the journal that it leaves.

What an artifact prints, and the code that it exits with, never count as success. Only the journal does.
"""

import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paircoder_rtl.domains.workspace import BUILT, Workspace
from paircoder_rtl.toolchain.sandbox import Outcome
from paircoder_rtl.verdict import Finding

RUNNERS = Path(__file__).parent / "runners"
GRACE_SECONDS = 60.0
"""A runner times the artifact itself, to name the line. The sandbox allows this on top, for start-up."""

FAIL_FAST = "fail_fast"
"""A task option: one failed case is answer enough."""

Event = dict[str, Any]


@dataclass(frozen=True)
class Report:
    findings: list[Finding]
    events: list[Event]
    facts: Event
    """What the runner said when it finished. Empty if it did not, and then `findings` has an error."""


def run_runner(work: Workspace, name: str, *arguments: str, **options: Any) -> Report:
    command = [sys.executable, "-PB", str(RUNNERS / "start.py"), name, *arguments]
    env = runner_environment(work) | options.pop("env", {})
    seconds = work.seconds + GRACE_SECONDS
    outcome = work.run(*command, env=env, seconds=seconds, **options)
    return read_report(work, outcome)


def runner_environment(work: Workspace) -> dict[str, str]:
    return {
        "PAIRCODER_ARTIFACT": json.dumps(list(work.candidate.files)),
        "PAIRCODER_SECONDS": str(work.seconds),
        "PYTHONHASHSEED": str(work.task.seed % 2**32),
        "PYTEST_ADDOPTS": "--exitfirst" if work.task.options.get(FAIL_FAST) else "",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTHONUTF8": "1",
    }


def read_report(work: Workspace, outcome: Outcome) -> Report:
    events = take_journal(work)
    findings = [_finding(work, event) for event in events if event["event"] == "finding"]
    facts = next((event for event in events if event["event"] == "done"), {})
    if not facts and not any(finding.severity == "error" for finding in findings):
        ended = work.failure(outcome)
        if not events:  # the runner never reached the artifact
            ended = Finding(rule="tool-failed", blame="tool", message=f"the toolchain {ended.message}")
        findings.append(ended)
    return Report(findings, events, facts)


def take_journal(work: Workspace) -> list[Event]:
    """The events that a runner wrote, up to any that a crash cut off. Reading removes them."""
    path = work.product(f"{BUILT}/journal.jsonl")
    if path is None:
        return []
    events = []
    for line in path.read_text(encoding="utf-8", errors="replace").split("\n"):
        try:
            event = json.loads(line)
        except ValueError:
            break
        if isinstance(event, dict) and "event" in event:
            events.append(event)
    path.unlink()
    return events


def mentions(text: str, name: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) is not None


def absent_package(work: Workspace, finding: Finding) -> Finding:
    """A model was told which packages there are. A user's file may need one that is not installed."""
    blame = finding.blame if work.task.generated or finding.blame == "test" else "tool"
    return finding.model_copy(update={"rule": "missing-package", "blame": blame})


def steady(work: Workspace, text: str) -> str:
    """Without the folder and the addresses that change from run to run."""
    return re.sub(r"\b0x[0-9a-f]{8,}", "0x...", text.replace(f"{work.folder}/", ""))


def _finding(work: Workspace, event: Event) -> Finding:
    finding = Finding.model_validate({**event, "message": steady(work, event["message"])})
    return absent_package(work, finding) if finding.rule == "missing-package" else finding
