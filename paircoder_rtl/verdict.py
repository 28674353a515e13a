"""Finding, StageResult and Verdict: the words every part shares."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, Field

Status = Literal["pass", "fail", "inconclusive"]
StageStatus = Literal["pass", "fail", "inconclusive", "skipped"]
Severity = Literal["error", "warning", "note"]
Blame = Literal["artifact", "test", "spec", "tool"]
Metric = int | float | str

EXIT_CODES: dict[Status, int] = {"pass": 0, "fail": 1, "inconclusive": 3}
EVIDENCE_LIMIT = 6000
_WEAK_TEST = 0.8
_FINDINGS_SHOWN = 8
_MESSAGE_SHOWN = 600


class Record(BaseModel):
    """Base of everything that is printed as JSON or stored."""

    model_config = ConfigDict(
        validate_by_name=True, serialize_by_alias=True, defer_build=True, use_attribute_docstrings=False
    )


class Versioned(Record):
    """The whole of what a command prints or stores. A format that changes declares its own version."""

    schema_version: Literal[1] = Field(default=1, alias="schema")


R = TypeVar("R", bound=Record)


class Finding(Record):
    rule: str
    severity: Severity = "error"
    blame: Blame = "artifact"
    message: str
    file: str | None = None
    line: int | None = None
    test: str | None = None
    """The file name of the test that this finding came from."""
    missing: str | None = Field(default=None, exclude_if=lambda name: name is None)
    """The module, port or parameter whose absence it reports."""

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.file and self.line else self.file or ""

    @property
    def tone(self) -> str:
        """For its colour: an error looks like the status that it leads to."""
        return status_of([self]) if self.severity == "error" else self.severity

    def __str__(self) -> str:
        place = f"{self.place}: " if self.place else ""
        return f"{place}{self.severity}: {self.message} [{self.rule}]"


class Attachment(Record):
    """A file that a stage made. Seats with vision are shown those of kind `image`."""

    kind: Literal["image", "waveform", "netlist", "bitstream", "log", "file"]
    path: Path
    caption: str = ""


class StageResult(Record):
    name: str
    status: StageStatus
    seconds: float = 0.0
    summary: str = ""
    """One line for a person: what was done, or why it was not."""
    required: bool = True
    """False for a stage that nobody asked for: skipping it leaves the verdict alone."""
    metrics: dict[str, Metric] = {}
    findings: list[Finding] = []
    evidence: str = ""
    """What a seat needs beyond the findings, such as a cycle table."""
    not_checked: list[str] = []
    attachments: list[Attachment] = []
    details: dict[str, Any] = {}
    """Records for reports, as JSON. Only the keys that the docs name stay between releases."""
    usable: bool = Field(default=False, exclude=True)
    """Later stages can go on though this one did not pass, as after a latch."""

    def read(self, kind: type[R]) -> R:
        """The part of `details` that a record of this kind wrote."""
        return kind.model_validate(self.details)

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @classmethod
    def judged(cls, name: str, findings: Sequence[Finding], **fields: Any) -> "StageResult":
        """A stage whose status follows from its findings."""
        return cls(name=name, status=status_of(findings), findings=list(findings), **fields)

    @classmethod
    def skipped(cls, name: str, reason: str, *not_checked: str, required: bool = True) -> "StageResult":
        return cls(name=name, status="skipped", summary=reason, required=required, not_checked=[*not_checked])

    @classmethod
    def unavailable(cls, name: str, reason: str) -> "StageResult":
        finding = Finding(rule="tool-unavailable", blame="tool", message=reason)
        return cls.judged(name, [finding], summary="a tool could not be used")


class Built(Record):
    """What the tools were given, beyond the top."""

    files: list[str]
    """As findings name them, with those that are included."""
    defines: dict[str, str] = {}
    overrides: dict[str, Metric] = {}


class Verdict(Versioned):
    status: Status
    evidence: str = ""
    stages: list[StageResult] = []
    not_checked: list[str] = []
    score: float | None = None
    """From 0 to 1, higher is better. It ranks candidates of equal status."""
    top: str | None = None
    parameters: dict[str, Metric] = {}
    seed: int | None = None
    tools: dict[str, str] = {}
    built: Built | None = None
    cached: bool = False
    configuration: str | None = None
    """The paircoder.toml that `verify`, `fix` or `flash` took settings from."""

    @classmethod
    def of(cls, stages: Sequence[StageResult], **fields: Any) -> "Verdict":
        """Combine stages. A skipped stage that was asked for, or no stage that ran, is no pass."""
        statuses: list[Status] = [stage.status for stage in stages if stage.status != "skipped"]
        if not statuses or any(stage.status == "skipped" and stage.required for stage in stages):
            statuses.append("inconclusive")
        gaps = list(dict.fromkeys(gap for stage in stages for gap in stage.not_checked))
        return cls(
            status=worst(statuses),
            evidence=_evidence(stages),
            stages=list(stages),
            not_checked=gaps,
            **fields,
        )

    def stage(self, name: str) -> StageResult | None:
        return next((stage for stage in self.stages if stage.name == name), None)

    @property
    def untested(self) -> bool:
        """Behaviour could have been tested, and no test was given."""
        stage = self.stage("simulate") or self.stage("test")
        return stage is not None and stage.status == "skipped" and not stage.required

    @property
    def subject(self) -> dict[str, Any]:
        """What was checked, and with what: the fields to give a verdict that is made from this one."""
        return {name: getattr(self, name) for name in ("top", "parameters", "seed", "tools", "built")}

    @property
    def kill_rate(self) -> float | None:
        mutated = self.stage("mutate")
        rate = mutated.metrics.get("kill_rate") if mutated else None
        return rate if isinstance(rate, int | float) else None

    @property
    def has_weak_test(self) -> bool:
        return self.status == "pass" and self.kill_rate is not None and self.kill_rate < _WEAK_TEST

    @property
    def caveat(self) -> str:
        """Why a pass is worth less than it looks, in a few words for a headline."""
        if self.has_weak_test:
            return f"weak test: it kills {int(round(100 * (self.kill_rate or 0), 6))}% of mutants"
        return "no test" * self.untested

    @property
    def cause(self) -> Finding | None:
        """The first error that gives the verdict its status."""
        errors = (error for stage in self.stages for error in stage.errors)
        return next((error for error in errors if status_of([error]) == self.status), None)

    @property
    def reason(self) -> str:
        """Why it is no pass, in one line."""
        if cause := self.cause:
            return cause.message.strip().partition("\n")[0]
        wanting = [it for it in self.stages if it.status == self.status != "pass"]
        wanting += [it for it in self.stages if it.status == "skipped" and it.required]
        return next((f"{it.name}: {it.summary or it.status}" for it in wanting), "")

    @property
    def findings(self) -> list[Finding]:
        return [finding for stage in self.stages for finding in stage.findings]

    @property
    def attachments(self) -> list[Attachment]:
        return [attachment for stage in self.stages for attachment in stage.attachments]


StageListener = Callable[[str, StageResult | None], None]
"""Called with a stage's name and None when it starts, then with its result."""


def worst(statuses: Iterable[Status]) -> Status:
    rank: Mapping[Status, int] = {"pass": 0, "inconclusive": 1, "fail": 2}
    return max(statuses, key=rank.__getitem__, default="pass")


def by_severity(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: get_args(Severity).index(finding.severity))


def status_of(findings: Iterable[Finding]) -> Status:
    """Only an error in the artifact fails it; any other error leaves the question open."""
    return worst(
        "fail" if finding.blame == "artifact" else "inconclusive"
        for finding in findings
        if finding.severity == "error"
    )


def clip(text: str, limit: int) -> str:
    """Shorten to `limit` characters, keeping the start and the end."""
    if len(text) <= limit:
        return text
    gap = " [...] "
    tail = max(limit - len(gap), 0) // 4
    return (text[: max(limit - len(gap) - tail, 0)] + gap + text[len(text) - tail :])[:limit]


def _evidence(stages: Sequence[StageResult]) -> str:
    """Every stage's outcome, then errors and their evidence, then warnings while there is room."""
    parts = [
        f"{stage.name}: {stage.status}" + (f" ({stage.summary})" if stage.summary else "") for stage in stages
    ]
    troubled = sorted(stages, key=lambda stage: stage.status != "fail")
    for stage in troubled:
        parts += _listed(stage.errors, 3 if stage.evidence else _FINDINGS_SHOWN)
    parts += [stage.evidence for stage in troubled if stage.evidence]
    parts += _listed(
        [f for stage in stages for f in stage.findings if f.severity == "warning"], _FINDINGS_SHOWN
    )
    text = "\n".join(parts)
    return text if len(text) <= EVIDENCE_LIMIT else text[: EVIDENCE_LIMIT - 6] + "\n[...]"


def _listed(findings: Sequence[Finding], most: int) -> list[str]:
    lines = [clip(str(finding), _MESSAGE_SHOWN) for finding in findings[:most]]
    return lines + ([f"and {len(findings) - most} more"] if len(findings) > most else [])
