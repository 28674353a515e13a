"""From a written spec to verified Verilog. The names in `__all__` are the public API."""

import importlib
import sys
from types import ModuleType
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
    from paircoder_rtl.api.report import report
    from paircoder_rtl.api.verify import verify
    from paircoder_rtl.errors import InputError, UnavailableError
    from paircoder_rtl.mcp.serving import mcp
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
    "report",
    "verify",
]
_HOMES = {
    **dict.fromkeys(("Finding", "StageResult", "Verdict"), "verdict"),
    **dict.fromkeys(("InputError", "UnavailableError"), "errors"),
    "mcp": "mcp.serving",
}


class _Package(ModuleType):
    """Loads each name on first use: the command line and the simulator import this package too."""

    def __getattr__(self, name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        home = _HOMES.get(name, f"api.{name}")
        return getattr(importlib.import_module(f"{__name__}.{home}"), name)

    def __setattr__(self, name: str, value: object) -> None:
        # Importing the subpackage `gate`, `bench`, `mcp` or `report` must not replace the function of that
        # name.
        if not (name in __all__ and isinstance(value, ModuleType)):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *__all__]


sys.modules[__name__].__class__ = _Package
