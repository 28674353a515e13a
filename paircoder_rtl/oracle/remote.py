"""Send work on a design, with every file that it reads, to a worker that shares no disk with us."""

import contextvars
import dataclasses
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from paircoder_rtl.design.model import Design
from paircoder_rtl.design.readers.project import joined
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.oracle.inputs import Inputs
from paircoder_rtl.toolchain.executor import Files, unpack
from paircoder_rtl.toolchain.scratch import temporary_folder

Value = TypeVar("Value")
P = ParamSpec("P")


def submit(
    executor: Executor,
    work: Callable[Concatenate[Design, Checks, P], Value],
    design: Design,
    checks: Checks,
    *arguments: P.args,
    **keywords: P.kwargs,
) -> Value:
    """Waits for the result. `work` is a function of a module, and its result is plain data."""
    if isinstance(executor, ThreadPoolExecutor):
        return executor.submit(
            contextvars.copy_context().run, lambda: work(design, checks, *arguments, **keywords)
        ).result()
    files = {_inside(path).as_posix(): path.read_bytes() for path in files_read(design, checks)}
    return executor.submit(_work_here, files, work, design, checks, arguments, keywords).result()


def _inside(path: Path) -> Path:
    return Path(*joined(Path(), path).parts[1:])


def _work_here(
    files: Files, work: Callable[..., Value], design: Design, checks: Checks, arguments: Any, keywords: Any
) -> Value:
    with temporary_folder() as disk:
        unpack(files, disk)
        design, checks = moved((design, checks), lambda path: disk / _inside(path))
        folders = [*design.includes, *(checks.against.includes if checks.against else ())]
        for folder in (*folders, *(place for test in checks.tests for place in test.includes)):
            folder.mkdir(parents=True, exist_ok=True)
        return work(design, checks, *arguments, **keywords)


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
