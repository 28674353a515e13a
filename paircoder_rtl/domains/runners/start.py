"""Call `main` of the runner that the first argument names, with the other arguments.

`python -m` would have to list the folder above our package, which Landlock forbids in a checkout.
"""

import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

if __name__ == "__main__":
    package = sys.modules["paircoder_rtl"] = ModuleType("paircoder_rtl")
    package.__path__ = [str(Path(__file__).parents[2])]
    import_module(f"paircoder_rtl.domains.runners.{sys.argv.pop(1)}").main(*sys.argv[1:])
