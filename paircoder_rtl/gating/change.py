"""`--base`: which targets a change reaches, and what it did to them.

The base is planned from a copy of its own tree, and a target is reached if anything that its check would read
differs. Edits, new and deleted files, moved includes and changed settings then need no case of their own.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from paircoder_rtl.config import FILE_NAME, Config, read_config
from paircoder_rtl.design.model import Design
from paircoder_rtl.errors import PaircoderError
from paircoder_rtl.gating.acceptance import covers_target
from paircoder_rtl.gating.baseline import Baseline, read_baseline
from paircoder_rtl.gating.discover import Plan, make_plan
from paircoder_rtl.gating.repository import Repository
from paircoder_rtl.gating.result import METRIC_STAGES, Change, TargetVerdict
from paircoder_rtl.gating.targets import Target
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.oracle.remote import files_read, moved
from paircoder_rtl.toolchain.cache import digest
from paircoder_rtl.verdict import Finding, StageResult, Verdict

Check = Callable[[Design, Checks], Verdict]
_NOT_FOR_MEASURING = ("lint", "netlist", "crossings", "formal")
_INFORMAL_PROOF_SECONDS = 60


@dataclass(frozen=True)
class Tree:
    """A repository as it stands, or as it stood."""

    repository: Repository
    config: Config
    plan: Plan
    baseline: Baseline

    @classmethod
    def read(cls, root: Path, scope: Path | None = None) -> "Tree":
        config = read_config(root / FILE_NAME) if (root / FILE_NAME).is_file() else Config()
        repository = Repository(root, config.gate.exclude)
        return cls(
            repository,
            config,
            make_plan(repository, config, scope),
            read_baseline(root / config.gate.baseline),
        )

    def fingerprint(self, target: Target) -> str | None:
        """Equal in two trees only if the target gets one verdict in both. None if that cannot be told."""
        if target.commands:
            return None
        name_of = self.repository.name_of
        try:
            files = sorted(
                (name_of(path), digest(path.read_bytes()))
                for path in files_read(target.design, target.checks)
            )
        except (PaircoderError, OSError):
            return None
        waivers = [waiver for waiver in self.config.waivers if covers_target(waiver, target.name)]
        accepted = sorted(entry for entry in self.baseline.elements() if entry.target == target.name)
        asked = moved((target.design, target.checks), lambda path: Path(name_of(path)))
        spelled = repr(asked).replace(str(self.repository.root), "")
        return digest(spelled, files, target.settings.budgets, target.settings.equivalent, waivers, accepted)


def compare(verdict: TargetVerdict, now: Target, before: Target, check: Check) -> TargetVerdict:
    """The verdict with the change in each metric, and the equivalence of what was edited."""
    # The copy of the base has no Python environment, and a new seed is no change in the design.
    python = next((test.python for test in now.checks.tests if test.python), now.checks.python)
    tests = tuple(
        replace(test, python=test.python and python) for test in before.checks.tests if now.checks.mutants
    )
    measuring = replace(
        before.checks,
        tests=tests,
        skip=_NOT_FOR_MEASURING,
        mutants=now.checks.mutants,
        min_kill=None,
        seed=now.checks.seed,
        python=now.checks.python,
    )
    earlier = TargetVerdict(name=before.name, status="pass", stages=check(before.design, measuring).stages)
    pairs = {metric: (earlier.metric(metric), verdict.metric(metric)) for metric in METRIC_STAGES}
    changes = {
        m: Change(base=base, now=new)
        for m, (base, new) in pairs.items()
        if base is not None and new is not None
    }

    top = now.design.top or ""
    demanded = now.settings.equivalent
    proofs = {
        name: _prove(name, now, before, check, demanded=demanded and name == top)
        for name in _edited(now, before)
    }
    stages = [_blame_deletions(stage, before) for stage in verdict.stages] + (
        [_equivalence_stage(proofs, top, demanded=demanded)] if proofs else []
    )
    modules = {name: str(stage.metrics.get("proof", "unknown")) for name, stage in proofs.items()}
    return verdict.with_stages(stages).model_copy(update={"changes": changes, "modules": modules})


def _blame_deletions(stage: StageResult, before: Target) -> StageResult:
    """An unknown module may be a vendor's, but one that the base had is missing through this change."""
    had = {unit.name for unit in before.units}
    lost = [
        finding for finding in stage.errors if finding.rule == "unknown-module" and finding.missing in had
    ]
    findings = [f.model_copy(update={"blame": "artifact"}) if f in lost else f for f in stage.findings]
    return stage.model_copy(update={"findings": findings, "status": "fail"}) if lost else stage


def _edited(now: Target, before: Target) -> list[str]:
    """Modules whose text changed, then the top if anything did: a header, a macro or a data file may have."""

    def built_from(target: Target) -> object:
        contents = sorted(digest(path.read_bytes()) for path in files_read(target.design, Checks()))
        return contents, target.design.top, target.design.defines, target.design.parameters

    try:
        if built_from(now) == built_from(before):
            return []
    except PaircoderError:
        pass
    earlier = {unit.name: unit.body for unit in before.units}
    inner = [
        unit.name
        for unit in now.units[:-1]
        if unit.kind == "module" and earlier.get(unit.name, unit.body) != unit.body
    ]
    return [*inner, now.design.top or ""]


def _prove(module: str, now: Target, before: Target, check: Check, *, demanded: bool) -> StageResult:
    new, old = now.design, before.design
    if module != (new.top or ""):
        new, old = (replace(design, top=module, parameters={}) for design in (new, old))
    checks = Checks(
        against=old,
        skip=(*_NOT_FOR_MEASURING, "synthesize"),
        timeout=now.checks.timeout if demanded else min(now.checks.timeout, _INFORMAL_PROOF_SECONDS),
        simulation_only=now.checks.simulation_only,
    )
    stage = check(new, checks).stage("equivalence")
    if stage and stage.status != "skipped":
        return stage
    reason = "one of the two versions could not be read"
    finding = Finding(
        rule="equivalence-unknown", blame="tool", message=f"{module} was not compared: {reason}"
    )
    return StageResult.judged("equivalence", [finding], summary=reason, metrics={"proof": "unknown"})


def _equivalence_stage(proofs: dict[str, StageResult], top: str, *, demanded: bool) -> StageResult:
    """Only the top decides, since an inner module may change in ways that never reach a port."""
    summary = "; ".join(
        f"{name}: {stage.summary or stage.metrics.get('proof')}" for name, stage in proofs.items()
    )
    if demanded:
        return proofs[top].model_copy(update={"summary": summary, "required": True})
    # Not demanded, so it is information: anything but a proof shows as skipped, never as passed or failed.
    status = "pass" if proofs[top].status == "pass" else "skipped"
    return StageResult(
        name="equivalence", status=status, required=False, summary=summary, metrics=proofs[top].metrics
    )
