"""What cocotb tests import: a clock, a reset, race-free drive and sample, a scoreboard and streams."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from paircoder_rtl.testkit.bench import Bench
    from paircoder_rtl.testkit.mismatch import Mismatch
    from paircoder_rtl.testkit.stream import Stream, transfer

__all__ = ["Bench", "Mismatch", "Stream", "transfer"]

# Loaded on first use, so that the trace format can be read outside a simulator without importing cocotb.
_MODULES = {"Bench": "bench", "Mismatch": "mismatch", "Stream": "stream", "transfer": "stream"}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"{__name__} has no {name!r}; it offers {', '.join(__all__)}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
