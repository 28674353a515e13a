"""What a stage declares to the scheduler."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.verdict import StageResult

if TYPE_CHECKING:
    from paircoder_rtl.oracle.job import Job


@dataclass(frozen=True)
class Stage:
    name: str
    run: Callable[["Job"], StageResult]
    needs: tuple[str, ...] = ()
    """It starts when these have passed."""
    overlaps: tuple[str, ...] = ()
    """It starts beside these, and is stopped and skipped if one of them does not pass."""
    wanted: Callable[[Checks], object] = lambda checks: True
    concerns: Callable[["Job"], bool] = lambda job: False
    """It runs unasked on such a design, and shows in the verdict only if it has something to say."""
    required: bool = True
    """False if nobody asks for it, so that skipping it leaves the verdict alone."""
    needs_top: bool = True
    """False if it has something to say about a design that does not elaborate."""
