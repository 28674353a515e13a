"""What this machine has, and the remedy for what it lacks."""

import os
import platform
import sys
from importlib import metadata
from typing import Literal

from paircoder_rtl.domains.needs import find_program
from paircoder_rtl.domains.registry import domain_names, readiness
from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.fpga import programmers, tools
from paircoder_rtl.fpga.families import FAMILIES
from paircoder_rtl.models.local import LLAMA_SERVER
from paircoder_rtl.sim.cocotb_python import cocotb_python
from paircoder_rtl.toolchain import isolation, programs
from paircoder_rtl.toolchain.cache import cache_dir
from paircoder_rtl.toolchain.catalog import CATALOG, ProgramSpec
from paircoder_rtl.toolchain.permissions import install_allowed
from paircoder_rtl.verdict import Record, Status, Versioned

_ESSENTIAL = ("iverilog", "verilator", "yosys")


class Tool(Record):
    name: str
    purpose: str
    state: Literal["ready", "on first need", "missing"]
    essential: bool = False
    version: str | None = None
    origin: programs.Origin | Literal["Python package", "kernel"] | None = None
    path: str | None = None
    remedy: str = ""


class Diagnosis(Versioned):
    status: Status
    """`inconclusive` where something that `verify` needs is missing and cannot be installed."""
    platform: str
    cache: str
    tools: list[Tool]
    domains: list[Tool]


def doctor(*, install: bool = False) -> Diagnosis:
    """Look, and download nothing, unless `install` asks for the programs that `verify` needs."""
    found = [_program(CATALOG[name], essential=True, install=install) for name in _ESSENTIAL]
    found += [_cocotb(), _isolation(install), *map(_router, tools.SPECS)]
    found += [_program(reader) for family in FAMILIES.values() for reader in family.readers]
    found += [*map(_programmer, programmers.INSTALL), _program(LLAMA_SERVER)]
    lacking = any(tool.essential and tool.state == "missing" for tool in found)
    return Diagnosis(
        status="inconclusive" if lacking else "pass",
        platform=f"{platform.system()} {platform.machine()}, Python {platform.python_version()}",
        cache=str(cache_dir()),
        tools=found,
        domains=[_domain(name) for name in domain_names() if name != "rtl"],
    )


def _program(spec: ProgramSpec, essential: bool = False, install: bool = False) -> Tool:
    tool = Tool(name=spec.name, purpose=spec.purpose, state="missing", essential=essential)
    try:
        program = programs.require(spec) if install else programs.locate(spec)
    except UnavailableError as error:
        tool.remedy = str(error)
        return tool
    if program:
        tool.state, tool.origin, tool.path = "ready", program.origin, str(program.path)
        tool.version = program.version if program.version != "0" else None
    elif spec.package and install_allowed():
        tool.state = "on first need"
        tool.remedy = programs.remedy(spec) if essential else f"{spec.package} comes from conda-forge."
    else:
        tool.remedy = programs.remedy(spec)
    return tool


def _cocotb() -> Tool:
    tool = Tool(name="cocotb", purpose="tests", state="ready", essential=True, origin="Python package")
    try:
        tool.path, tool.version = str(cocotb_python().package), metadata.version("cocotb")
    except UnavailableError as error:
        tool.state, tool.remedy = "missing", str(error)
    return tool


def _isolation(install: bool) -> Tool:
    bubblewrap = _program(CATALOG["bwrap"], install=install)
    if sys.platform == "linux" and bubblewrap.state == "on first need":
        return bubblewrap
    method = isolation.method()
    if method == "bubblewrap":
        return bubblewrap
    if method == "landlock":
        return Tool(name="Landlock", purpose="isolation", state="ready", origin="kernel")
    remedy = "Neither bubblewrap nor Landlock works here, so generated code runs only with --no-isolation."
    return Tool(name="sandbox", purpose="isolation", state="missing", remedy=remedy)


def _router(name: str) -> Tool:
    tool = _program(tools.SPECS[name])
    if tool.state == "missing" and not os.environ.get(tools.SPECS[name].override):
        try:
            tool.version = tools.version(name)
            tool.state, tool.origin, tool.remedy = "ready", "Python package", ""
        except UnavailableError as error:
            tool.remedy = str(error)
    return tool


def _programmer(name: str) -> Tool:
    """Not run for its version: some programmers go straight to the USB bus."""
    if found := find_program(name):
        return Tool(name=name, purpose="flashing", state="ready", origin=found.origin, path=str(found.path))
    return Tool(name=name, purpose="flashing", state="missing", remedy=programmers.INSTALL[name])


def _domain(name: str) -> Tool:
    missing, install = readiness(name)
    remedy = f"Lacks {', '.join(missing)}. " * bool(missing) + install
    return Tool(name=name, purpose="domain", state="missing" if missing else "ready", remedy=remedy)
