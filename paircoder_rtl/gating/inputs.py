"""The files that a check reads."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from paircoder_rtl.design.model import Design
from paircoder_rtl.design.readers.project import joined
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.oracle.inputs import Inputs

Value = TypeVar("Value")


def files_read(design: Design, checks: Checks) -> set[Path]:
    """Sources, includes, data files, tests and what they import, constraints and waivers."""
    # A board that is given by name comes with the package.
    own_board = checks.board if checks.board and checks.board.lower().endswith(".toml") else None
    inputs = Inputs.read(design, dataclasses.replace(checks, board=own_board))
    return {joined(Path(), path) for path in inputs.files}


def moved(value: Value, move: Callable[[Path], Path]) -> Value:
    """A design, its checks or a tuple of them, with `move` applied to the path of every input."""
    result: Any = value
    if isinstance(value, Path):
        result = move(value)
    elif isinstance(value, tuple):
        result = tuple(moved(item, move) for item in value)
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        # An interpreter stays where it is installed.
        fields = {name: moved(getattr(value, name), move) for name in vars(value) if name != "python"}
        if isinstance(value, Checks) and value.board and value.board.lower().endswith(".toml"):
            fields["board"] = str(move(Path(value.board)))
        result = dataclasses.replace(value, **fields)
    return result  # type: ignore[no-any-return]
