"""From a written spec to verified Verilog. The names in `__all__` are the public API."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from paircoder_rtl.api.bench import bench
    from paircoder_rtl.api.boards import boards
    from paircoder_rtl.api.demo import demo
    from paircoder_rtl.api.doctor import doctor
    from paircoder_rtl.api.fix import fix
    from paircoder_rtl.api.flash import flash
    from paircoder_rtl.api.gate import gate
    from paircoder_rtl.api.generate import generate
    from paircoder_rtl.api.init import init
    from paircoder_rtl.api.optimize import optimize
    from paircoder_rtl.api.report import report
    from paircoder_rtl.api.testbench import testbench
    from paircoder_rtl.api.verify import verify
    from paircoder_rtl.errors import InputError, UnavailableError
    from paircoder_rtl.mcp_server.serving import mcp
    from paircoder_rtl.verdict import Finding, StageResult, Verdict

__all__ = [
    "Finding",
    "InputError",
    "StageResult",
    "UnavailableError",
    "Verdict",
    "bench",
    "boards",
    "demo",
    "doctor",
    "fix",
    "flash",
    "gate",
    "generate",
    "init",
    "mcp",
    "optimize",
    "report",
    "testbench",
    "verify",
]
_HOMES = {
    **dict.fromkeys(("Finding", "StageResult", "Verdict"), "verdict"),
    **dict.fromkeys(("InputError", "UnavailableError"), "errors"),
    "mcp": "mcp_server.serving",
}


def __getattr__(name: str) -> object:
    """Loads each name on first use: the command line and the simulator import this package too."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES.get(name, f'api.{name}')}"), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
