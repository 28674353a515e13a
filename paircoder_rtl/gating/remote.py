"""Send a check, with every file that it reads, to a worker that shares no disk with us."""

import tempfile
from concurrent.futures import Executor
from pathlib import Path

from paircoder_rtl.design.model import Design
from paircoder_rtl.design.readers.project import joined
from paircoder_rtl.gating.inputs import files_read, moved
from paircoder_rtl.oracle import check as oracle
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.toolchain.executor import Files, pack, unpack
from paircoder_rtl.verdict import Verdict


def check_remotely(
    executor: Executor, design: Design, checks: Checks, out: Path | None, cache: bool
) -> Verdict:
    files = {_inside(path).as_posix(): path.read_bytes() for path in files_read(design, checks)}
    verdict, kept = executor.submit(_check_here, files, design, checks, cache).result()
    if out:
        unpack(kept, out)
    for result in verdict.stages:
        result.attachments = (
            [a.model_copy(update={"path": out / a.path}) for a in result.attachments] if out else []
        )
    return verdict


def _inside(path: Path) -> Path:
    return Path(*joined(Path(), path).parts[1:])


def _check_here(files: Files, design: Design, checks: Checks, cache: bool) -> tuple[Verdict, Files]:
    with tempfile.TemporaryDirectory(prefix="paircoder-gate-") as scratch:
        disk, out = Path(scratch) / "disk", Path(scratch) / "out"
        unpack(files, disk)
        design, checks = moved((design, checks), lambda path: disk / _inside(path))
        for folder in (out, *design.includes, *(place for test in checks.tests for place in test.includes)):
            folder.mkdir(parents=True, exist_ok=True)
        verdict = oracle.check(design, checks, out=out, cache=cache)
        for result in verdict.stages:
            result.attachments = [
                a.model_copy(update={"path": a.path.relative_to(out)}) for a in result.attachments
            ]
        return verdict, pack(out) if verdict.status != "pass" else {}
