"""What the key `formal` asks of a whole repository, in which only some designs have anything to prove."""

from collections.abc import Sequence

from paircoder_rtl.gating.change import Tree
from paircoder_rtl.gating.result import TargetVerdict
from paircoder_rtl.gating.targets import Target
from paircoder_rtl.verdict import StageResult

_NOTHING = "nothing-to-prove"


def excused(verdict: TargetVerdict, target: Target, tree: Tree) -> TargetVerdict:
    """Having no property counts against a target only if it asks for proofs itself, and has no `.sby`."""
    stage = verdict.stage("formal")
    if stage is None or [error.rule for error in stage.errors] != [_NOTHING]:
        return verdict
    own = tree.config.targets.get(target.name.partition("(")[0])
    texts = map(tree.repository.peek, tree.plan.sby_files)
    if (
        own
        and own.options.formal
        and not any(it.name in text for text in texts for it in target.design.files)
    ):
        return verdict
    gaps = ["proofs: it has no assertion and no bus", *stage.not_checked]
    skipped = StageResult.skipped(stage.name, "nothing to prove", *gaps, required=False)
    return verdict.with_stages([skipped if each is stage else each for each in verdict.stages])


def lacking(targets: Sequence[Target], verdicts: Sequence[TargetVerdict]) -> list[TargetVerdict]:
    """Proofs were asked for, and no design and no `.sby` file has any."""
    stages = [stage for verdict in verdicts for stage in verdict.stages if stage.name in ("formal", "sby")]
    if not any(target.checks.formal for target in targets) or any(stage.required for stage in stages):
        return []
    if any(verdict.status != "pass" for verdict in verdicts):
        return []
    reason = "'formal' is set, and there is nothing to prove: no assertion, no bus and no .sby file"
    return [TargetVerdict.unchecked("formal", reason)]
