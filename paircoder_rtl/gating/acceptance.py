"""Set aside the findings that a waiver or the baseline covers, without passing what was not checked."""

import fnmatch
from collections.abc import Sequence
from pathlib import Path

from paircoder_rtl.config import Waiver
from paircoder_rtl.gating.baseline import Baseline, Fingerprints
from paircoder_rtl.gating.result import Accepted, TargetVerdict
from paircoder_rtl.verdict import Finding, StageResult, status_of

_WHY_NOT = "it leaves the design unchecked."
_STRUCTURAL = ("latch", "multiple-drivers", "undriven", "undriven-output", "combinational-loop")
_ACCEPTABLE_ERRORS = (*_STRUCTURAL, "constant-output", "timing")


def can_be_accepted(stage: StageResult, finding: Finding) -> bool:
    """Warnings, and the errors after which a stage still finishes its work.

    A failing test is not among them: it stops at its first failure, and would hide the next.
    """
    if finding.severity == "error":
        return finding.blame == "artifact" and (
            finding.rule in _ACCEPTABLE_ERRORS or stage.name == "crossings"
        )
    return finding.severity == "warning"


def covers_target(waiver: Waiver, name: str) -> bool:
    """`fifo` also stands for `fifo(DEPTH=4)`."""
    return any(fnmatch.fnmatchcase(spelling, waiver.target) for spelling in (name, name.partition("(")[0]))


class Acceptance:
    def __init__(self, root: Path, baseline: Baseline, waivers: Sequence[Waiver], *, updating: bool) -> None:
        self._fingerprints = Fingerprints(root)
        self._waivers = waivers
        self._updating = updating
        self._unmatched = baseline.copy()
        self._used: set[Waiver] = set()
        self._ran: set[tuple[str, str]] = set()
        self._today = Baseline()
        self._notes: list[str] = []

    def apply(self, verdict: TargetVerdict) -> TargetVerdict:
        found = [(stage, finding) for stage in verdict.stages for finding in stage.findings]
        reasons = self._waived(verdict.name, found)
        for stage, finding in found:
            if id(finding) not in reasons and can_be_accepted(stage, finding):
                entry = self._fingerprints.entry(verdict.name, stage.name, finding)
                self._today[entry] += 1
                if self._updating or self._unmatched[entry] > 0:
                    self._unmatched[entry] -= 1
                    reasons[id(finding)] = "in the baseline"
        self._ran.update(
            (verdict.name, stage.name) for stage in verdict.stages if stage.status in ("pass", "fail")
        )
        if self._updating and (
            refused := {f.rule for _, f in found if f.severity == "error" and id(f) not in reasons}
        ):
            self._notes.append(
                f"{verdict.name}: no baseline accepts {', '.join(sorted(refused))}: {_WHY_NOT}"
            )
        if not reasons:
            return verdict
        accepted = [
            Accepted(stage=s.name, finding=f, reason=reasons[id(f)]) for s, f in found if id(f) in reasons
        ]
        stages = [_without(stage, reasons) for stage in verdict.stages]
        if any(stage.name == "simulate" and not stage.required for stage in stages):
            # With no test there was nothing to run on the netlist, whatever stood in its way.
            stages = [s.model_copy(update={"required": False}) if s.name == "netlist" else s for s in stages]
        return verdict.with_stages(stages).model_copy(update={"accepted": accepted})

    def _waived(self, target: str, found: list[tuple[StageResult, Finding]]) -> dict[int, str]:
        reasons: dict[int, str] = {}
        for waiver in self._waivers:
            matching = [
                (stage, finding)
                for stage, finding in found
                if covers_target(waiver, target)
                and finding.rule.lower() == waiver.rule.lower()
                and fnmatch.fnmatchcase(finding.file or "", waiver.file.replace("\\", "/").removeprefix("./"))
                and waiver.message in finding.message
                and id(finding) not in reasons
            ]
            if not matching:
                continue
            self._used.add(waiver)
            if len(matching) > waiver.count:
                self._notes.append(
                    f"{target}: the {waiver.rule} waiver covers {waiver.count}, but {len(matching)} match,"
                    " so it is not applied. Fix the new one, narrow the waiver, or raise its 'count'."
                )
            elif all(can_be_accepted(stage, finding) for stage, finding in matching):
                reasons.update((id(finding), waiver.reason) for _, finding in matching)
            else:
                self._notes.append(f"{target}: {waiver.rule} cannot be waived: {_WHY_NOT}")
        return reasons

    def updated_baseline(self, names: set[str]) -> Baseline:
        """Today's findings, and the old entries of stages that did not run today in targets that remain."""
        kept = {
            e: n
            for e, n in self._unmatched.items()
            if e.target in names and (e.target, e.stage) not in self._ran
        }
        return Baseline(kept) | self._today

    def notes(self, *, whole_repository: bool) -> list[str]:
        notes = list(self._notes)
        gone = sum(
            n for entry, n in self._unmatched.items() if n > 0 and (entry.target, entry.stage) in self._ran
        )
        if gone and not self._updating:
            notes.append(f"The baseline holds {gone} finding(s) that no longer occur: use --update-baseline.")
        unused = [waiver for waiver in self._waivers if whole_repository and waiver not in self._used]
        return notes + [
            f"The waiver for {waiver.rule} ({waiver.reason}) matches nothing." for waiver in unused
        ]


def _without(stage: StageResult, reasons: dict[int, str]) -> StageResult:
    remaining = [finding for finding in stage.findings if id(finding) not in reasons]
    gone = [finding for finding in stage.errors if id(finding) in reasons]
    if not gone:
        return stage.model_copy(update={"findings": remaining})
    status = status_of(remaining)
    summary = f"{stage.summary}; {len(gone)} accepted".lstrip("; ")
    evidence = "" if status == "pass" else stage.evidence
    return stage.model_copy(
        update={"findings": remaining, "status": status, "summary": summary, "evidence": evidence}
    )
