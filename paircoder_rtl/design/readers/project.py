"""What every reader returns."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from paircoder_rtl.design.model import Design, Testbench
from paircoder_rtl.errors import InputError

SOURCE_SUFFIXES = (".v", ".sv")
HEADER_SUFFIXES = (".vh", ".svh")


@dataclass(frozen=True)
class Project:
    design: Design
    """As the project lists it, so its files may include benches and its top may be a wrapper."""
    tests: tuple[Testbench, ...] = ()
    simulator: Literal["verilator"] | None = None
    waiver_files: tuple[Path, ...] = ()
    board: str | None = None
    """In the other tool's spelling."""
    constraints: Path | None = None
    read: tuple[Path, ...] = ()
    """The project files that this came from."""
    left_out: tuple[str, ...] = ()
    """What the project holds that cannot be run here, and why."""

    def tests_beside(self, design: Design) -> tuple[Testbench, ...]:
        """The tests, for a design that is described elsewhere. What only we list is then for simulation."""
        own = self.design
        return tuple(
            replace(
                test,
                sources=tuple(path for path in own.files if path not in design.files),
                includes=own.includes,
                defines=own.defines,
                timescale=own.timescale,
                parameter_sets=(own.parameters,) if own.parameters else (),
            )
            for test in self.tests
        )


def joined(folder: Path, name: str | Path) -> Path:
    """An absolute path with no `..`. Links are kept, so that findings name the file as the user does."""
    return Path(os.path.abspath(folder / str(name).replace("\\", "/")))  # noqa: PTH100


def existing(folder: Path, name: str | Path, named_by: Path) -> Path:
    path = joined(folder, name)
    if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on an overlong name
        raise InputError(f"{named_by} names {name}, but there is no file {path}")
    return path
