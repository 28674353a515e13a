"""What a domain may know about the text of its artifact. The defaults suit one file with no structure."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from paircoder_rtl.verdict import Finding, Verdict, status_of


@dataclass(frozen=True)
class Demand:
    """An error by a rule of the domain's own, which the spec may overrule."""

    finding: Finding
    unless: str
    """What the spec would have to say."""
    is_lifted_by: Callable[[str], bool]
    """Whether a quote is to the point."""


class Craft:
    def assembled(self, reply: str, files: Mapping[str, str]) -> dict[str, str] | None:
        """The files after a reply that may add, edit and drop parts. None: read it as one whole file."""
        return None

    def tidied(self, files: Mapping[str, str]) -> tuple[dict[str, str], list[str]]:
        """Without slips that need no seat to mend them, and a note on each."""
        return dict(files), []

    def own(self, files: Mapping[str, str]) -> tuple[dict[str, str], list[str]]:
        """Without copies of what the user's project has, and a note on each. Raises MalformedReplyError."""
        return dict(files), []

    def built_on(self, files: Mapping[str, str]) -> list[Path]:
        """The files of the user's project that these need."""
        return []

    def by_part(self, files: Mapping[str, str]) -> dict[str, str]:
        """The same artifact as a project would keep it, for the run folder."""
        return {}

    def examples(self, test: str) -> list[str]:
        """The spec's worked examples, as this test lists them."""
        return []

    def cases(self, test: str) -> list[str]:
        """Their names."""
        return []

    def carried(self, old: str, new: str, retired: Collection[str]) -> tuple[str, list[str]]:
        """The new test with each case of the old whose checks it lost, and the names of those."""
        return new, []

    def demands(self, verdict: Verdict) -> list[Demand]:
        return []

    def excused(self, verdict: Verdict, quotes: Sequence[str]) -> Verdict:
        """With a warning in place of each error that a quote lifts, and a word on what went unchecked."""
        demands = self.demands(verdict) if quotes else []
        lifted = [(it, quote) for it in demands for quote in list(filter(it.is_lifted_by, quotes))[:1]]
        if not lifted:
            return verdict
        stages = [stage.model_copy(deep=True) for stage in verdict.stages]
        for demand, quote in lifted:
            for stage in (stage for stage in stages if demand.finding in stage.findings):
                finding = stage.findings[stage.findings.index(demand.finding)]
                finding.severity = "warning"
                finding.message = f'allowed, since the spec says "{quote}"'
                stage.status = status_of(stage.findings)
                stage.not_checked.append(f"{finding.rule}: by the spec, {demand.unless}")
        return Verdict.of(
            stages, **verdict.model_dump(exclude={"status", "evidence", "stages", "not_checked"})
        )
