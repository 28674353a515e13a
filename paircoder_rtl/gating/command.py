"""Run a test command of the user's, in a copy of the repository: it starts clean and leaves nothing."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from paircoder_rtl.config import TestSettings
from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.gating import git
from paircoder_rtl.gating.repository import Repository
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.sim.printed import declared_verdict, holds
from paircoder_rtl.toolchain import programs, sandbox
from paircoder_rtl.toolchain.scratch import temporary_folder
from paircoder_rtl.verdict import Attachment, Blame, Finding, StageResult, clip

_CANNOT_START = (126, 127)
# **  TESTS=2 PASS=0 FAIL=0 SKIP=2  **
_NO_TEST_RAN = re.compile(r"\bTESTS=\d+ PASS=0 FAIL=0\b")
_MOST_OUTPUT_MB = 16
_POLL_SECONDS = 0.2
_WAVEFORMS = (".vcd", ".fst", ".lxt", ".ghw")


def run_commands(
    tests: Sequence[TestSettings], repository: Repository, checks: Checks, out: Path | None
) -> StageResult:
    began = time.monotonic()
    findings, evidence, attachments = [], [], []
    for number, test in enumerate(tests, 1):
        with temporary_folder() as scratch:
            copy, log = scratch / "repository", scratch / "output.log"
            given = copy_of(repository, copy)
            code = _run(test, repository.root, copy, log, checks.timeout)
            with log.open("rb") as stream:
                output = stream.read(_MOST_OUTPUT_MB << 20).decode(errors="replace").replace(f"{copy}/", "")
                whole = not stream.read(1)
            made = [path for path in sorted(copy.rglob("*")) if path not in given and path.is_file()]
            if finding := _judge(str(test.command), code, output, checks, whole=whole):
                findings.append(finding)
                evidence.append(f"$ {test.command}\n{output[-1500:].strip()}")
                if out:
                    kept = [log, *(path for path in made if path.suffix in _WAVEFORMS)]
                    attachments += keep(kept, out / f"command-{number}")
    return StageResult.judged(
        "command",
        findings,
        seconds=time.monotonic() - began,
        summary=f"{len(tests) - len(findings)} of {len(tests)} passed",
        metrics={"tests": len(tests), "failed": len(findings)},
        evidence="\n".join(evidence),
        attachments=attachments,
    )


def copy_of(repository: Repository, copy: Path) -> set[Path]:
    copy.mkdir()
    given = {copy / path.relative_to(repository.root): path for path in repository.files}
    for place, path in given.items():
        place.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(path, place)
    return set(given)


def _run(test: TestSettings, root: Path, copy: Path, log: Path, timeout: float) -> int | None:
    """The exit code, or None when it was stopped at a limit."""
    folder = copy / test.folder
    folder.mkdir(parents=True, exist_ok=True)
    variables = {**git.environment(), "PWD": str(folder), "PAIRCODER_ROOT": str(root), **test.environment}
    variables["PATH"] = os.pathsep.join([variables.get("PATH", os.defpath), *_our_tools()])
    with log.open("wb") as stream:
        process = subprocess.Popen(
            str(test.command),
            shell=True,
            cwd=folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=stream,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    deadline, cancelled = time.monotonic() + timeout, sandbox.cancellation.get()
    try:
        while time.monotonic() < deadline and log.stat().st_size <= _MOST_OUTPUT_MB << 20:
            if cancelled and cancelled.is_set():
                raise sandbox.Cancelled
            with contextlib.suppress(subprocess.TimeoutExpired):
                return process.wait(_POLL_SECONDS)
        return None
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _our_tools() -> list[str]:
    """After the user's own PATH, so that a bare CI machine can run `iverilog` too."""
    folders = []
    for name in ("iverilog", "verilator", "yosys"):
        with contextlib.suppress(UnavailableError):
            folders.append(str(programs.require(name).path.parent))
    return folders


def _judge(command: str, code: int | None, output: str, checks: Checks, *, whole: bool) -> Finding | None:
    blame: Blame = "artifact"
    rule, timeout = "command-failed", checks.timeout
    printed = declared_verdict(output if whole else "", checks.pass_lines, checks.fail_lines)
    if not whole:
        blame, rule, what = "test", "too-much-output", f"printed more than the limit of {_MOST_OUTPUT_MB} MB"
    elif code is None:
        blame, rule, what = (
            "test",
            "command-timeout",
            f"did not finish in {timeout:g} s; raise 'timeout'",
        )
    elif code in _CANNOT_START:
        blame, rule, what = "tool", "command-not-found", f"could not start: {output.strip()[-200:]}"
    elif code:
        what = f"exited with {code}" + (f": {clip(printed.line, 300)}" if printed.verdict == "fail" else "")
    elif printed.verdict == "fail":
        what = f"exited with 0 but printed: {clip(printed.line, 300)}"
    elif _NO_TEST_RAN.search(output):
        blame, rule, what = "test", "no-tests", "ran no test"
    elif checks.pass_lines and not holds(output, checks.pass_lines):
        blame, rule, what = "test", "no-verdict", "exited with 0 but printed none of 'pass_lines'"
    else:
        return None
    return Finding(rule=rule, blame=blame, message=f"`{clip(command, 200)}` {what}")


def keep(paths: list[Path], folder: Path) -> list[Attachment]:
    folder.mkdir(parents=True, exist_ok=True)
    return [
        Attachment(
            kind="waveform" if path.suffix in _WAVEFORMS else "log", path=Path(shutil.copy(path, folder))
        )
        for path in paths
    ]
