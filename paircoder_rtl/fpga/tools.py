"""nextpnr and the packers: native ones where they are installed, else those of the YoWASP wheels."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Sequence
from importlib import metadata
from pathlib import Path

from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.fpga.families import FAMILIES
from paircoder_rtl.toolchain import cache, programs, remedies, sandbox
from paircoder_rtl.toolchain.catalog import ProgramSpec
from paircoder_rtl.verdict import clip

_FAMILY_OF = {name: family for family in FAMILIES.values() for name in (family.nextpnr, family.packer)}
_WHEELS = {name: family.wheel for name, family in _FAMILY_OF.items()}
# Critical paths have been in nextpnr's JSON report since 0.4.
SPECS = {f.nextpnr: ProgramSpec(f.nextpnr, "place and route", minimum="0.4") for f in FAMILIES.values()}


def _native(name: str) -> programs.Program | None:
    if name in SPECS:
        return programs.locate(SPECS[name])
    # A packer must match its nextpnr's database, and icepack cannot say its version.
    nextpnr = _native(_FAMILY_OF[name].nextpnr)
    try:
        return nextpnr.sibling(name) if nextpnr else None
    except UnavailableError:
        return None


def version(name: str) -> str:
    native = _native(name)
    return native.version if native else f"{_wheel_version(name)} (YoWASP)"


def _wheel_version(name: str) -> str:
    try:
        return metadata.version(_WHEELS[name])
    except metadata.PackageNotFoundError:
        family = _FAMILY_OF[name]
        install = remedies.extra_line(family.extra) if family.extra else remedies.pip_line(family.wheel)
        raise UnavailableError(f"{name} is not installed. Add it with: {install}") from None


def run(name: str, arguments: Sequence[str], folder: Path, timeout: float) -> sandbox.Outcome:
    """Paths in `arguments` are relative to `folder`, which is all that a WebAssembly tool sees."""
    limits = sandbox.Limits(timeout, memory_mb=8192, output_mb=64)
    if native := _native(name):
        outcome = sandbox.run([native, *arguments], folder, limits=limits)
    elif name == _FAMILY_OF[name].packer and (module := _FAMILY_OF[name].packer_module):
        argv = [sys.executable, "-P", "-m", module, *arguments]
        outcome = sandbox.run(argv, folder, env={"OPENBLAS_NUM_THREADS": "1"}, limits=limits)
    else:
        # The tool gets a copy of its machine code, so nothing it does reaches a later run.
        with tempfile.TemporaryDirectory(prefix=".wasm-", dir=folder) as code:
            _copy_machine_code(name, Path(code))
            outcome = _run_wheel(name, arguments, folder, Path(code), limits)
    if outcome.timed_out:
        raise UnavailableError(f"{name} did not finish in {timeout:g} s. Allow it longer with --timeout.")
    return outcome


def remembered(
    key: str | None, folder: Path, outputs: Sequence[str], start: Callable[[], sandbox.Outcome]
) -> sandbox.Outcome:
    """Run a tool in `folder`, or put there what it wrote when it last succeeded with this key."""
    if key and (kept := cache.fetch("fpga", key)):
        shutil.copytree(kept / "outputs", folder, dirs_exist_ok=True)
        return sandbox.Outcome(0, (kept / "log").read_text(encoding="utf-8"), "", 0)
    outcome = start()
    if key and outcome.ok:
        with tempfile.TemporaryDirectory(prefix=".keep-", dir=folder) as scratch:
            Path(scratch, "log").write_text(outcome.output, encoding="utf-8")
            Path(scratch, "outputs").mkdir()
            for name in outputs:
                shutil.copyfile(folder / name, Path(scratch, "outputs", name))
            cache.store("fpga", key, Path(scratch))
    return outcome


def _copy_machine_code(name: str, target: Path) -> None:
    """Compile the tool once, in a run that sees no design, and keep the result."""
    key = cache.digest(name, _wheel_version(name), metadata.version("wasmtime"))
    if kept := cache.fetch("wasm", key):
        shutil.copytree(kept, target, dirs_exist_ok=True)
        return
    outcome = _run_wheel(name, ["-h"], target, target, sandbox.Limits(600, memory_mb=8192))
    if not (target / _WHEELS[name]).is_dir():
        raise UnavailableError(
            f"{name} from the YoWASP wheel does not run: {clip(outcome.output.strip(), 400)}"
        )
    cache.store("wasm", key, target)


def _run_wheel(
    name: str, arguments: Sequence[str], folder: Path, code: Path, limits: sandbox.Limits
) -> sandbox.Outcome:
    entry = f"import sys, {_WHEELS[name]} as tool; sys.exit(tool.run_{name.replace('-', '_')}(sys.argv[1:]))"
    argv = [sys.executable, "-P", "-c", entry, *arguments]
    return sandbox.run(argv, folder, env={"YOWASP_CACHE_DIR": str(code.absolute())}, limits=limits)
