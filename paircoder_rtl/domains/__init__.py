"""Artifact domains, each a plug-in of the loop. These names are all that a new one needs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from paircoder_rtl.domains.base import ToolDomain
    from paircoder_rtl.domains.graphics.pictures import PictureDomain
    from paircoder_rtl.domains.needs import Needs
    from paircoder_rtl.domains.workspace import Workspace
    from paircoder_rtl.pair.domain import Brief, Candidate, Task, Test
    from paircoder_rtl.verdict import Finding, StageResult, Verdict

__all__ = [
    "Brief",
    "Candidate",
    "Finding",
    "Needs",
    "PictureDomain",
    "StageResult",
    "Task",
    "Test",
    "ToolDomain",
    "Verdict",
    "Workspace",
]

_HOMES = ("verdict", "pair.domain", "domains.needs", "domains.graphics.pictures", "domains.base")


def __getattr__(name: str) -> Any:
    """Imports wait until they are needed, because every runner in the sandbox passes through here."""
    if name in __all__:
        for home in _HOMES:
            if found := getattr(import_module(f"paircoder_rtl.{home}"), name, None):
                return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
