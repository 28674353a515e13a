"""The gate itself: choose the targets, check them side by side, and judge each."""

import contextlib
import difflib
import fnmatch
import re
import shutil
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import Executor, as_completed
from dataclasses import replace
from pathlib import Path

from paircoder_rtl.config import find_config
from paircoder_rtl.design.model import Design
from paircoder_rtl.design.readers.project import joined
from paircoder_rtl.errors import InputError, PaircoderError
from paircoder_rtl.gating import git, proofs
from paircoder_rtl.gating.acceptance import Acceptance
from paircoder_rtl.gating.baseline import write_baseline
from paircoder_rtl.gating.budgets import judge_budgets
from paircoder_rtl.gating.change import Tree, compare
from paircoder_rtl.gating.command import run_commands
from paircoder_rtl.gating.remote import check_remotely
from paircoder_rtl.gating.result import GateResult, TargetVerdict
from paircoder_rtl.gating.targets import Target
from paircoder_rtl.options import GateOptions
from paircoder_rtl.oracle import check as oracle
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.toolchain import progress, sandbox
from paircoder_rtl.toolchain.cache import digest
from paircoder_rtl.toolchain.executor import open_executor
from paircoder_rtl.toolchain.scratch import temporary_folder
from paircoder_rtl.verdict import StageResult, Status, Verdict, worst

_CLUSTER_TASKS = 64


def run_gate(options: GateOptions) -> GateResult:
    path = options.path
    if options.update_baseline and options.base:
        raise InputError("--update-baseline needs every target, so it does not go with --base")
    root, tree, targets, sby_files = _open(path, options.only)
    plan = tree.plan
    result = GateResult(
        status="inconclusive", targets=[], root=root, prefix=git.prefix(root), notes=plan.notes
    )
    acceptance = Acceptance(root, tree.baseline, tree.config.waivers, updating=options.update_baseline)

    with contextlib.ExitStack() as stack:
        scratch = stack.enter_context(temporary_folder()).resolve()
        made = scratch / "made" if options.artifacts else None
        before: dict[str, Target] | None = {}
        if options.base:
            result.base = git.merge_base(root, options.base)
            base_root = git.export(root, result.base, scratch / "base")
            base_scope = base_root / _scope(path, root).relative_to(root)
            before, targets = _reached(tree, targets, base_root, base_scope, result)
        verdicts = {}
        try:
            for target, checked in stack.enter_context(
                contextlib.closing(_side_by_side(targets, sby_files, before or {}, tree, made, options))
            ):
                verdict = _judged(acceptance.apply(checked), target, before) if target else checked
                if made and options.artifacts:
                    _keep_artifacts(verdict, made, options.artifacts)
                verdicts[verdict.name] = verdict
                if options.on_target:
                    options.on_target(verdict)
        except KeyboardInterrupt:
            result.error = "interrupted"

    reason = "the run was interrupted before this target finished"
    names = [*(target.name for target in targets), *map(tree.repository.name_of, sby_files)]
    result.targets = [verdicts.get(name) or TargetVerdict.unchecked(name, reason) for name in names]
    if not result.unchanged:
        result.targets += proofs.lacking(targets, result.targets)
    for name, reason in plan.unusable.items():
        if not options.only and joined(root, name).is_relative_to(_scope(path, root)):
            result.targets.append(
                TargetVerdict.unchecked(name, reason, name if (root / name).is_file() else None)
            )
    if options.update_baseline and not result.error:
        baseline = acceptance.updated_baseline({target.name for target in plan.targets})
        write_baseline(root / tree.config.gate.baseline, baseline)
        result.notes.append(f"Wrote {baseline.total()} finding(s) to {tree.config.gate.baseline}.")
    result.notes += acceptance.notes(whole_repository=all(it.name in verdicts for it in plan.targets))
    result.status = _status(result, _scope(path, root))
    return result


def _side_by_side(
    targets: list[Target],
    sby_files: list[Path],
    before: dict[str, Target],
    tree: Tree,
    made: Path | None,
    options: GateOptions,
) -> Generator[tuple[Target | None, TargetVerdict], None, None]:
    """Each target with its verdict, as they finish. Leaving early, as on Ctrl-C, stops the tools."""
    abandoned = threading.Event()
    with contextlib.ExitStack() as stack:
        cluster = stack.enter_context(open_executor(options.scheduler)) if options.scheduler else None
        jobs = _CLUSTER_TASKS if cluster and options.jobs is None else options.jobs
        pool = stack.enter_context(open_executor(jobs=jobs))
        stack.callback(abandoned.set)

        def check(target: Target) -> tuple[Target | None, TargetVerdict]:
            sandbox.cancellation.set(abandoned)
            if options.python:
                target = replace(target, checks=replace(target.checks, python=options.python))
            return target, _check(target, before.get(target.name), tree, cluster, made, options.cache)

        def prove(path: Path) -> tuple[Target | None, TargetVerdict]:
            from paircoder_rtl.gating.sby import check_sby

            sandbox.cancellation.set(abandoned)
            out = made and made / _folder_name(tree.repository.name_of(path))
            return None, check_sby(path, tree.repository, tree.config.defaults.options.timeout, out)

        # The largest first, so that no core is left with a long one at the end.
        by_size = sorted(targets, key=lambda target: -sum(len(unit.body) for unit in target.units))
        checks = [pool.submit(check, target) for target in by_size]
        checks += [pool.submit(prove, path) for path in sby_files]
        with progress.working("targets", total=len(checks)) as work:
            for done in as_completed(checks):
                work.done += 1
                yield done.result()


def _judged(verdict: TargetVerdict, target: Target, before: dict[str, Target] | None) -> TargetVerdict:
    """With what the target demands beyond the oracle's checks. A base that is None could not be read."""
    in_base = before is None or target.name in before
    if budgets := judge_budgets(target.settings.budgets, verdict, in_base=in_base):
        verdict = verdict.with_stages([*verdict.stages, budgets])
    if before is None and target.settings.equivalent:
        reason = "equivalence is demanded, and the base could not be read"
        verdict = verdict.with_stages([*verdict.stages, StageResult.unavailable("equivalence", reason)])
    return verdict


def _status(result: GateResult, scope: Path) -> Status:
    """A change may well reach no target, but a repository with no target proves nothing."""
    if not result.targets and not result.unchanged:
        result.notes.append(f"Found no Verilog design to check in {scope}.")
        return "inconclusive"
    return worst([*(target.status for target in result.targets), "inconclusive" if result.error else "pass"])


def _open(path: Path, only: Sequence[str]) -> tuple[Path, Tree, list[Target], list[Path]]:
    """The folder of the configuration, and the targets and `.sby` files that `path` and `only` choose."""
    if not path.is_dir() and not (path.is_file() and path.name == "paircoder.toml"):
        raise InputError(f"{path} is not a folder. Give the repository's folder, or `verify` single files.")
    config = find_config(path)
    root = config.parent if config else path.resolve()
    tree = Tree.read(root, _scope(path, root))
    targets = tree.plan.in_scope
    chosen = set()
    sby_files = {tree.repository.name_of(file): file for file in tree.plan.sby_files}
    names = [*(target.name for target in targets), *sby_files]
    for pattern in only:
        found = [n for n in names if n == pattern or fnmatch.fnmatchcase(n.partition("(")[0], pattern)]
        if not found:
            close = difflib.get_close_matches(pattern, names, n=1)
            raise InputError(
                f"there is no target '{pattern}'" + (f"; did you mean '{close[0]}'?" if close else "")
            )
        chosen.update(found)
    return (
        root,
        tree,
        [target for target in targets if not only or target.name in chosen],
        [file for name, file in sby_files.items() if not only or name in chosen],
    )


def _scope(path: Path, root: Path) -> Path:
    return path.resolve() if path.is_dir() else root


def _reached(
    tree: Tree, targets: list[Target], base_root: Path, scope: Path, result: GateResult
) -> tuple[dict[str, Target] | None, list[Target]]:
    """The base's targets by name, or None if it cannot be read; and those of ours that differ from them."""
    if not base_root.is_dir():
        return {}, targets
    try:
        base = Tree.read(base_root, scope)
    except PaircoderError as error:
        reason = str(error).replace(str(base_root), "the base")
        result.notes.append(f"Every target is checked, since the base could not be read: {reason}")
        return None, targets
    before = {target.name: target for target in base.plan.targets}
    result.removed = sorted(before.keys() - {target.name for target in tree.plan.targets})
    reached = []
    for target in targets:
        earlier = before.get(target.name)
        fingerprint = earlier and tree.fingerprint(target)
        if earlier and fingerprint and fingerprint == base.fingerprint(earlier):
            result.unchanged.append(target.name)
            continue
        reached.append(target)
        lost = {base.repository.name_of(test.path) for test in earlier.checks.tests} if earlier else set()
        for name in sorted(lost - {tree.repository.name_of(test.path) for test in target.checks.tests}):
            result.notes.append(f"{target.name} no longer has the test {name}.")
    return before, reached


def _check(
    target: Target,
    before: Target | None,
    tree: Tree,
    cluster: Executor | None,
    made: Path | None,
    cache: bool,
) -> TargetVerdict:
    out = made and made / _folder_name(target.name)

    def check(design: Design, checks: Checks) -> Verdict:
        kept = out if design is target.design else None
        try:
            if cluster:
                return check_remotely(cluster, design, checks, kept, cache)
            return oracle.check(design, checks, out=kept, cache=cache)
        except PaircoderError as error:
            hint = " For the gate, set the matching key in paircoder.toml." if " --" in str(error) else ""
            return TargetVerdict.unchecked(target.name, f"{error}{hint}")

    file = tree.repository.name_of(target.units[-1].path if target.units else target.design.files[0])
    verdict = TargetVerdict(
        **{**dict(check(target.design, target.checks)), "name": target.name, "file": file}
    )
    verdict = proofs.excused(verdict, target, tree)
    if target.commands:
        stage = run_commands(target.commands, tree.repository, target.checks, out)
        verdict = verdict.with_stages([*verdict.stages, stage])
        verdict.not_checked = [
            gap for gap in verdict.not_checked if not gap.startswith("behaviour: no test was")
        ]
    return compare(verdict, target, before, check) if before else verdict


def _folder_name(target: str) -> str:
    plain = re.sub(r"[^\w-]+", "_", target, flags=re.ASCII)[:80]
    return plain if plain == target else f"{plain}-{digest(target)[:6]}"


def _keep_artifacts(verdict: TargetVerdict, made: Path, artifacts: Path) -> None:
    """Move what explains a failure out of the scratch folder, and forget the rest."""
    for stage in verdict.stages:
        explaining = [] if stage.status == "pass" else stage.attachments
        stage.attachments = []
        for attachment in explaining:
            kept = artifacts / attachment.path.relative_to(made)
            kept.parent.mkdir(parents=True, exist_ok=True)
            stage.attachments.append(
                attachment.model_copy(update={"path": shutil.copy(attachment.path, kept)})
            )
