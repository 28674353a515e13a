"""Tells the test's author of cocotbext's models for the buses that the spec names."""

import re
from functools import cache
from pathlib import Path

from paircoder_rtl.domains.rtl.prompts import render
from paircoder_rtl.sim.cocotb_python import cocotb_python
from paircoder_rtl.toolchain import sandbox
from paircoder_rtl.toolchain.scratch import temporary_folder

# Each bus's package, and its words in a spec or a port's name.
_BUSES = {
    "axi": ("axi", "awvalid|arvalid|axil|axi4?(?!4?[- _]?stream)(?:lite)?"),
    "stream": ("axi", "axi4?[- _]?stream|tvalid"),
    "wishbone": ("wishbone", "wishbone"),
    "uart": ("uart", "uart"),
    "spi": ("spi", "spi"),
    "i2c": ("i2c", "i[2²]c"),
}


def bus_guide(spec: str, python: Path | None) -> str:
    """Empty where the spec names no bus that has a model in the test's Python."""
    buses = [
        bus
        for bus, (package, words) in _BUSES.items()
        if re.search(rf"(?i)(?<![a-z0-9])(?:{words})(?![a-z0-9])", spec) and _imports(package, python)
    ]
    return "\n" + render("buses", buses=buses) if buses else ""


@cache
def _imports(package: str, interpreter: Path | None) -> bool:
    """To be installed is not enough: cocotbext-spi 0.5.0 needs cocotb 1."""
    python = cocotb_python(interpreter)
    if not python.hooked:
        python = cocotb_python()
    with temporary_folder() as work:
        argv: list[sandbox.Argument] = [python.executable, "-c", f"import cocotbext.{package}"]
        return sandbox.run(argv, work, readable=python.readable, env=python.environment()).ok
