"""One file for each stage, which declares it as `STAGE`.

Every check imports all of them, so a stage that runs on request imports its machinery when it runs.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from paircoder_rtl.oracle.stage import Stage

# In the order of the verdict.
NAMES = (
    "lint",
    "simulate",
    "synthesize",
    "netlist",
    "crossings",
    "mutate",
    "coverage",
    "equivalence",
    "formal",
    "route",
    "board",
)


def declared() -> "list[Stage]":
    return [importlib.import_module(f"{__name__}.{name}").STAGE for name in NAMES]
