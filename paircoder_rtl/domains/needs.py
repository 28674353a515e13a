"""What a domain needs installed, found out without importing or starting any of it."""

import contextlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.toolchain.catalog import ProgramSpec
from paircoder_rtl.toolchain.programs import Program, locate
from paircoder_rtl.toolchain.remedies import extra_line, system_line, which

_DISTRIBUTIONS = {"PIL": "pillow", "skimage": "scikit-image"}


@dataclass(frozen=True)
class Needs:
    modules: Sequence[str] = ()
    """Top-level Python modules."""
    programs: Sequence[str] = ()
    install: str = ""
    """The shell line that provides them."""

    def missing(self) -> list[str]:
        modules = [name for name in self.modules if find_spec(name) is None]
        return modules + [name for name in self.programs if find_program(name) is None]

    def versions(self) -> dict[str, str]:
        """For a report. Unlike the rest, this starts each program, once for each build of it."""
        from importlib import metadata

        versions = {}
        for name in (_DISTRIBUTIONS.get(module, module) for module in self.modules):
            with contextlib.suppress(metadata.PackageNotFoundError):
                versions[name] = metadata.version(name)
        for name in self.programs:
            with contextlib.suppress(UnavailableError):
                if program := locate(ProgramSpec(name, "", ("-v" if name == "pdftoppm" else "--version",))):
                    versions[name] = program.version
        return versions

    def require(self) -> None:
        if missing := self.missing():
            raise UnavailableError(f"not installed: {', '.join(missing)}. To install: {self.install}")


def install_line(extra: str | None, packages: str = "") -> str:
    """For an extra of this project and some Debian packages."""
    return " && ".join(filter(None, [extra and extra_line(extra), packages and system_line(packages)]))


def find_program(name: str) -> Program | None:
    """By its override variable, else on PATH. It is not run: few agree on how to be asked for a version."""
    chosen = os.environ.get(ProgramSpec(name, purpose="").override)
    found = which(chosen or name)
    return Program(name, Path(found).absolute(), "", "override" if chosen else "PATH") if found else None
