"""Verdicts and progress as lines of text, in colour at a terminal."""

import os
import re
import sys
from pathlib import Path
from typing import TextIO

from paircoder_rtl.reports.progress import say
from paircoder_rtl.verdict import StageResult, Verdict, by_severity, clip

_COLOURS = {"pass": "32", "fail": "31", "inconclusive": "33", "skipped": "2", "error": "31", "warning": "33"}
_COLOURS |= {"round": "1", "switch": "1;36", "review": "35", "dispute": "33", "replied": "2"}
_COLOURS |= {"failed": "31", "+": "32", "-": "31", "@": "2"}
_FINDINGS_SHOWN = 20


def printable(text: str) -> str:
    """Text from a design or a model must not steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "", text)


def paint(text: str, meaning: str, stream: TextIO) -> str:
    if stream.isatty() and meaning in _COLOURS and not os.environ.get("NO_COLOR"):
        return f"\x1b[{_COLOURS[meaning]}m{text}\x1b[0m"
    return text


def print_stage(name: str, result: StageResult | None) -> None:
    """A StageListener that writes to standard error. A stage that takes long shows as progress meanwhile."""
    if result:
        how = (
            printable(clip(result.summary, 100)) if result.status == "skipped" else f"{result.seconds:.1f} s"
        )
        say(f"  {name}: {paint(result.status, result.status, sys.stderr)} ({how})")


def print_note(text: str) -> None:
    say(printable(text))


def print_verdict(verdict: Verdict, copied_to: Path | None = None) -> None:
    out = sys.stdout
    for stage in verdict.stages:
        print(f"{stage.name:<12} {paint(f'{stage.status:<13}', stage.status, out)}{printable(stage.summary)}")
    # Survivors are in their stage's evidence, at more length.
    findings = by_severity(finding for finding in verdict.findings if finding.rule != "mutant-survived")
    if findings:
        print()
    for finding in findings[:_FINDINGS_SHOWN]:
        print(paint(printable(clip(str(finding), 2000)), finding.tone, out))
    if len(findings) > _FINDINGS_SHOWN:
        print(f"and {len(findings) - _FINDINGS_SHOWN} more; --json lists them all")
    for stage in verdict.stages:
        if stage.evidence:
            print(f"\n{printable(stage.evidence)}")
    notes = [f"Settings: {verdict.configuration}"] * bool(verdict.configuration)
    survivors = len(verdict.findings) - len(findings)
    notes += [f"--html and --json list all {survivors} surviving mutants"] * (survivors > 1)
    notes += [f"Not checked: {gap}" for gap in verdict.not_checked]
    notes += [
        f"{kept.kind.capitalize()}: {copied_to / kept.path.name if copied_to else kept.path}"
        for kept in verdict.attachments
        if verdict.status != "pass" or kept.kind in ("image", "bitstream", "file")
    ]
    if notes:
        print("\n" + printable("\n".join(notes)))
    subject = f" {printable(verdict.top)}" if verdict.top else ""
    subject += f", {verdict.caveat}" * bool(verdict.caveat)
    tone = "warning" if verdict.has_weak_test else verdict.status
    score = f", score {verdict.score:.3f}" if verdict.score is not None else ""
    print(f"\n{paint(verdict.status.upper(), tone, out)}{subject}{score}{' (cached)' * verdict.cached}")
