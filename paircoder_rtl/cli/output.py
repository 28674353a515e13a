"""How a command ends: its result on standard output, and its exit code."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NoReturn, TypeVar

import typer

if TYPE_CHECKING:
    from pydantic import BaseModel

Result = TypeVar("Result", bound="BaseModel")


class InterruptedAfterOutputError(Exception):
    """The command has printed what it had by Ctrl-C, so no second JSON object may follow."""


def finish(result: Result, as_json: bool, render: Callable[[Result], None]) -> NoReturn:
    """Exit by the result's `status`; one that has none exits 0."""
    from paircoder_rtl.verdict import EXIT_CODES

    if as_json:
        print(result.model_dump_json(by_alias=True, ensure_ascii=True))
    else:
        render(result)
    if getattr(result, "error", None) == "interrupted":
        raise InterruptedAfterOutputError
    raise typer.Exit(EXIT_CODES[getattr(result, "status", "pass")])
