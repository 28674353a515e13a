"""What the gate returns."""

import posixpath
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from paircoder_rtl.toolchain.stamp import Stamp, stamp
from paircoder_rtl.verdict import Finding, Record, StageResult, Status, Verdict, Versioned


class Accepted(Record):
    """A finding that the baseline or a waiver covers."""

    stage: str
    finding: Finding
    reason: str


class Change(Record):
    base: float
    now: float

    def __str__(self) -> str:
        return f"{self.base:g} -> {self.now:g} ({self.now - self.base:+.4g})"


class TargetVerdict(Verdict):
    name: str
    file: str | None = None
    """Where its top is declared: the place for a finding that has none of its own."""
    accepted: list[Accepted] = Field(default_factory=list)
    changes: dict[str, Change] = Field(default_factory=dict)
    """By metric, against the base: `luts`, `flip_flops`, `fmax_mhz`, `kill_rate`."""
    modules: dict[str, str] = Field(default_factory=dict)
    """For each module that changed since the base, the proof of its equivalence."""

    def with_stages(self, stages: Sequence[StageResult]) -> "TargetVerdict":
        judged = Verdict.of(stages)
        gaps = list(dict.fromkeys([*self.not_checked, *judged.not_checked]))
        update = {"status": judged.status, "evidence": judged.evidence, "stages": judged.stages}
        return self.model_copy(update={**update, "not_checked": gaps})

    def metric(self, name: str) -> float | None:
        stage = self.stage(METRIC_STAGES[name])
        value = stage.metrics.get(name) if stage else None
        return value if isinstance(value, int | float) else None

    @property
    def tests_passed(self) -> str:
        """Such as `3/4`, or empty where none ran."""
        counts = [stage.metrics for stage in self.stages if stage.name in ("simulate", "command", "sby")]
        tests, failed = (sum(int(metrics.get(key, 0)) for metrics in counts) for key in ("tests", "failed"))
        return f"{tests - failed}/{tests}" if tests else ""

    @classmethod
    def unchecked(cls, name: str, reason: str, file: str | None = None) -> "TargetVerdict":
        finding = Finding(rule="not-checked", blame="tool", message=reason, file=file)
        stage = StageResult.judged("read", [finding], summary="the target could not be checked")
        return cls(name=name, file=file, status="inconclusive").with_stages([stage])


METRIC_STAGES = {"luts": "synthesize", "flip_flops": "synthesize", "fmax_mhz": "route", "kill_rate": "mutate"}


class Located(NamedTuple):
    finding: Finding
    stage: str
    path: str | None
    """From the top of the git repository, which is how CI names files."""
    targets: list[str]


class GateResult(Versioned):
    status: Status
    targets: list[TargetVerdict]
    root: Path
    """Findings name files relative to this folder."""
    prefix: str = ""
    """The path of `root` inside its git repository."""
    base: str | None = None
    """The commit that the change was compared with."""
    unchanged: list[str] = Field(default_factory=list)
    removed: list[str] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)
    error: str | None = Field(default=None, exclude_if=lambda error: error is None)
    """`interrupted`, where the run was. The targets that had not finished are then inconclusive."""

    @property
    def headline(self) -> str:
        statuses = [target.status for target in self.targets]
        counts = [
            f"{statuses.count(status)} {status}"
            for status in ("fail", "inconclusive", "pass")
            if status in statuses
        ]
        if self.unchanged:
            counts.append(f"{len(self.unchanged)} not reached by the change")
        return ", ".join(counts) or "nothing to check"

    @property
    def caveat(self) -> str:
        passed = [target for target in self.targets if target.status == "pass"]
        counts = {
            "no test": sum(not target.tests_passed for target in passed),
            "a weak test": sum(target.has_weak_test for target in passed),
        }
        return ", ".join(f"{count} passed with {what}" for what, count in counts.items() if count)

    def stamped(self) -> Stamp:
        """For a report that is written now."""
        return stamp().with_tools(*(target.tools for target in self.targets))

    def worst_first(self) -> list[TargetVerdict]:
        return sorted(self.targets, key=lambda target: ("fail", "inconclusive", "pass").index(target.status))

    def located(self) -> list[Located]:
        """Every finding once, however many targets share its module; errors first."""
        found: dict[tuple[str, str | None], Located] = {}
        for target in self.targets:
            for stage in target.stages:
                for finding in stage.findings:
                    file = finding.file or target.file
                    path = file and posixpath.normpath(
                        self.prefix + posixpath.relpath(self.root / file, self.root)
                    )
                    first = found.setdefault((str(finding), path), Located(finding, stage.name, path, []))
                    if target.name not in first.targets:
                        first.targets.append(target.name)
        return sorted(found.values(), key=lambda located: located.finding.severity != "error")


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a gate, with what was known by then."""

    def __init__(self, result: GateResult) -> None:
        super().__init__()
        self.result = result
