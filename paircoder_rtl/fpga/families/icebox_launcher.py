"""Run IceStorm's icebox_vlog, to the same result in half the time. A script, for the sandbox.

    python icebox_launcher.py ICEBOX_VLOG ARGUMENT...

It walks the whole chip anew from each tile that a global net reaches, and decodes each blank tile anew.
"""

import functools
import importlib
import os
import runpy
import sys
from pathlib import Path
from typing import Any


def spare_repeats(icebox: Any) -> None:
    expand_net = icebox.iceconfig.expand_net

    @functools.cache
    def global_net(chip: Any, name: str) -> Any:
        return chip.follow_net((1, 1, name))

    def expand(chip: Any, segment: tuple[int, int, str]) -> Any:
        is_global = segment[2].startswith("glb_netwk_")
        return {segment} | global_net(chip, segment[2]) if is_global else expand_net(chip, segment)

    decode = functools.cache(icebox.tileconfig)
    icebox.iceconfig.expand_net = expand
    icebox.tileconfig = lambda tile: decode(tuple(tile))


if __name__ == "__main__":
    del sys.argv[0]
    script = Path(sys.argv[0]).resolve()
    if not script.with_name("icebox.py").is_file():
        os.execv(sys.argv[0], sys.argv)
    sys.path.insert(0, str(script.parent))
    spare_repeats(importlib.import_module("icebox"))
    runpy.run_path(str(script), run_name="__main__")
