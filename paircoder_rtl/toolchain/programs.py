"""Find a program: by its override variable, on PATH if new enough, else in the user's cache."""

import contextlib
import functools
import os
import re
import shutil
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.toolchain import yowasp
from paircoder_rtl.toolchain.cache import cache_dir, digest
from paircoder_rtl.toolchain.catalog import CATALOG, ProgramSpec
from paircoder_rtl.toolchain.install import NoBuildError, install, installed
from paircoder_rtl.toolchain.permissions import NO_INSTALL, install_allowed
from paircoder_rtl.toolchain.remedies import pip_line, system_line

Origin = Literal["override", "PATH", "cache"]


@dataclass(frozen=True)
class Program:
    name: str
    path: Path
    version: str
    origin: Origin

    @property
    def readable(self) -> tuple[Path, ...]:
        """What the program needs of its installation, and none of the user's files around it."""
        real = self.path.resolve()
        prefix = real.parent.parent
        if real.parent.name != "bin":
            return (self.path, real)
        if (prefix / "conda-meta").is_dir():
            return (self.path, prefix)
        personal = prefix in (Path.home(), Path.home() / ".local")
        shared = f"share/{self.name}" if personal else "share"
        return (self.path, *(prefix / part for part in ("bin", "lib", "lib64", "libexec", "include", shared)))

    def sibling(self, name: str) -> "Program":
        """A program that comes with this one, as `vvp` does with `iverilog`."""
        for path in (self.path.resolve().with_name(name), self.path.with_name(name), shutil.which(name)):
            if path and Path(path).is_file():
                return replace(self, path=Path(path))
        raise UnavailableError(f"{name} is not beside {self.path}. Install {self.name} whole.")


def locate(program: str | ProgramSpec) -> Program | None:
    """The program if it is here already. An override that does not work is an error, not a miss."""
    spec = _spec(program)
    if chosen := os.environ.get(spec.override):
        path = shutil.which(chosen)
        found = _probe(spec, Path(path), "override") if path else None
        if found is None:
            raise UnavailableError(
                f"{spec.override}={chosen} does not run as {spec.name}. Correct or unset it."
            )
        return found
    found = _on_path(spec)
    if found and _numbers(found.version) >= _numbers(spec.minimum):
        return found
    prefix = _in_the_cache(spec)
    return _probe(spec, prefix / "bin" / spec.name, "cache") if prefix else None


def require(program: str | ProgramSpec) -> Program:
    spec = _spec(program)
    found = locate(spec)
    if found is None and spec.package and install_allowed():
        found = _probe(spec, _install(spec, spec.package) / "bin" / spec.name, "cache")
    if found is None:
        raise UnavailableError(f"{spec.name} is needed for {spec.purpose}. {remedy(spec)}")
    return found


def remedy(program: str | ProgramSpec) -> str:
    """What was tried, and what to do about it."""
    spec = _spec(program)
    prefix = _in_the_cache(spec)
    if prefix:
        action = f"The copy in {prefix} does not run: delete that folder"
    elif spec.package and install_allowed():
        action = f"Run `paircoder-rtl doctor --install` for {spec.package}"
    elif spec.package:
        action = f"Installing is forbidden: allow it by dropping --no-install and {NO_INSTALL}"
    else:
        action = spec.remedy.rstrip(".") or f"Install {spec.name}"
    return f"{_tried(spec)}. {action}, or set {spec.override} to its path."


def _tried(spec: ProgramSpec) -> str:
    old = _on_path(spec)
    return f"{old.path} is {old.version}, older than {spec.minimum}" if old else "It is not on PATH"


def _in_the_cache(spec: ProgramSpec) -> Path | None:
    prefix = installed(spec.package) if spec.package else None
    return prefix or (yowasp.prepared() if spec.name == "yosys" else None)


def _install(spec: ProgramSpec, package: str) -> Path:
    try:
        return install(package)
    except NoBuildError as error:
        if spec.name == "yosys" and (prefix := yowasp.prepare()):
            return prefix
        raise UnavailableError(
            f"{spec.name} is needed for {spec.purpose}, and {error}. {_without_conda(spec, package)}"
        ) from error


def _without_conda(spec: ProgramSpec, package: str) -> str:
    if spec.name == "yosys":
        return f"YoWASP's runs anywhere: {pip_line(yowasp.REQUIREMENT)}"
    if not spec.search_path:
        version = package.partition("=")[2].replace("_", ".")
        return f"Build version {version} from its source, and set {spec.override} to its path."
    build = f"build {spec.minimum} or later from its source, and put it on PATH or in {spec.override}"
    # Whatever is on PATH most likely is the system's package.
    if _on_path(spec) or not spec.debian:
        return f"{_tried(spec)}. Upgrade it, or {build}."
    return f"If the system's is too old, {build}. Otherwise: {system_line(spec.debian, spec.brew)}"


def _spec(program: str | ProgramSpec) -> ProgramSpec:
    return CATALOG[program] if isinstance(program, str) else program


def _on_path(spec: ProgramSpec) -> Program | None:
    path = shutil.which(spec.name) if spec.search_path else None
    return _probe(spec, Path(path), "PATH") if path else None


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d+", version))


def _probe(spec: ProgramSpec, path: Path, origin: Origin) -> Program | None:
    try:
        status = path.stat()
        version = _version(path.absolute(), spec.version_args, (status.st_mtime_ns, status.st_size))
    except (OSError, subprocess.SubprocessError):
        return None
    return Program(spec.name, path.absolute(), version, origin)


@functools.cache
def _version(path: Path, args: tuple[str, ...], stamp: tuple[int, int]) -> str:
    """Asked once for each build of a program: Verilator alone takes 60 ms to answer."""
    note = cache_dir() / "versions" / digest(path, args, stamp)
    with contextlib.suppress(OSError, ValueError):
        if known := re.fullmatch(r"([\d.]+)\n", note.read_text()):
            return known[1]
    done = subprocess.run(
        [path, *args], stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", timeout=120
    )
    # Icarus Verilog version 13.0 (stable)  |  Yosys 0.69 (git sha1 ...)  |  version: 9222 (b1a2c3)
    said = done.stdout + done.stderr
    number = re.search(r"(?i)version:? v?(\d+(?:\.\d+)*)|(\d+(?:\.\d+)+)", said)
    if number is None:
        done.check_returncode()
    version = (number[1] or number[2]) if number else "0"
    with contextlib.suppress(OSError):
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(version + "\n")
    return version
