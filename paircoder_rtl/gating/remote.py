"""A check on a cluster, which sends back the files of a target that did not pass."""

from concurrent.futures import Executor
from pathlib import Path

from paircoder_rtl.design.model import Design
from paircoder_rtl.oracle import check as oracle
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.oracle.remote import submit
from paircoder_rtl.toolchain.executor import Files, pack, unpack
from paircoder_rtl.toolchain.scratch import temporary_folder
from paircoder_rtl.verdict import Verdict


def check_remotely(
    executor: Executor, design: Design, checks: Checks, out: Path | None, cache: bool
) -> Verdict:
    verdict, kept = submit(executor, _check_here, design, checks, cache)
    if out:
        unpack(kept, out)
    for result in verdict.stages:
        result.attachments = (
            [a.model_copy(update={"path": out / a.path}) for a in result.attachments] if out else []
        )
    return verdict


def _check_here(design: Design, checks: Checks, cache: bool) -> tuple[Verdict, Files]:
    with temporary_folder() as out:
        verdict = oracle.check(design, checks, out=out, cache=cache)
        for result in verdict.stages:
            result.attachments = [
                a.model_copy(update={"path": a.path.relative_to(out)}) for a in result.attachments
            ]
        return verdict, pack(out) if verdict.status != "pass" else {}
