"""Build Verilog for Icarus or Verilator and run it in the sandbox. A back end is a list of arguments."""

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from paircoder_rtl.design.model import Parameters, Simulator
from paircoder_rtl.design.values import escaped, literal
from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.sim.cocotb_python import CocotbPython
from paircoder_rtl.toolchain import cache, programs, sandbox
from paircoder_rtl.verdict import clip

WAVEFORM = "waves.vcd"
RESULTS = "_results.xml"
HOOK = (
    "cocotb.logging:_configure",
    "cocotb._init:init_package_from_simulation",
    "paircoder_rtl.testkit.hook:run",
)
LARGEST_WAVEFORM = 1 << 30
# A short limit is meant for the simulation; compiling C++ takes what it takes.
_LEAST_BUILD_SECONDS = 300


class BuildError(Exception):
    """The simulator refuses the code. The message is its output."""


@dataclass(frozen=True)
class Build:
    simulator: Simulator
    folder: Path
    top: str
    python: CocotbPython | None
    """None for a plain Verilog bench."""

    def run(
        self,
        *,
        module: str = "",
        seed: int = 1,
        timeout: float = 300,
        waves: bool = False,
        plusargs: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
        give_up: Callable[[], bool] | None = None,
    ) -> sandbox.Outcome:
        """`module` is the cocotb test in the folder. `env` can replace the hook, through PYGPI_USERS."""
        argv: list[sandbox.Argument]
        if self.simulator == "icarus":
            bridge: list[sandbox.Argument] = ["-m", self.python.icarus_module] if self.python else []
            # -N: $stop ends the run with an error, where it would wait at a prompt.
            argv = [programs.require("iverilog").sibling("vvp"), "-N", *bridge, "_sim.vvp"]
            argv.append("-vcd" if waves else "-none")
        else:
            argv = [self.folder / "_obj" / "Vtop", f"+verilator+seed+{seed or 1}"]
            argv += ["--trace", "--trace-file", WAVEFORM] if waves and self.python else []
        readable = [
            *programs.require(_PROGRAM[self.simulator]).readable,
            *(self.python.readable if self.python else ()),
        ]
        return sandbox.run(
            [*argv, *plusargs],
            self.folder,
            readable=readable,
            env={**self._cocotb_environment(module, seed), **(env or {})},
            limits=sandbox.Limits(timeout, output_mb=64),
            give_up=give_up,
        )

    def _cocotb_environment(self, module: str, seed: int) -> dict[str, str]:
        if self.python is None:
            return {}
        settings = {
            "COCOTB_TOPLEVEL": self.top,
            "COCOTB_RANDOM_SEED": str(seed),
            "COCOTB_TEST_MODULES": module,
        }
        if self.python.hooked:
            settings["PYGPI_USERS"] = ",".join(HOOK)
        else:
            settings |= {"TOPLEVEL": self.top, "RANDOM_SEED": str(seed), "MODULE": module}  # cocotb 1
        if self.simulator == "verilator":
            settings |= {"COCOTB_TRUST_INERTIAL_WRITES": "1", "LD_LIBRARY_PATH": str(self.python.libraries)}
        return {**self.python.environment(), **settings, "COCOTB_RESULTS_FILE": RESULTS}


_PROGRAM: dict[Simulator, str] = {"icarus": "iverilog", "verilator": "verilator"}


def build(
    folder: Path,
    simulator: Simulator,
    files: Sequence[str],
    top: str,
    *,
    python: CocotbPython | None,
    parameters: Parameters | None = None,
    systemverilog: bool = True,
    flags: Sequence[str] = (),
    timeout: float = 300,
) -> Build:
    """`files` are relative to `folder`, and `flags` go to the compiler as they are."""
    made = Build(simulator, folder, top, python)
    values = [f"{name}={literal(value)}" for name, value in (parameters or {}).items()]
    limits = sandbox.Limits(max(timeout, _LEAST_BUILD_SECONDS), memory_mb=8192)
    compile_ = _compile_icarus if simulator == "icarus" else _compile_verilator
    compile_(made, [*flags, *files], values, systemverilog, limits)
    return made


def _compile_icarus(
    made: Build, files: list[str], values: list[str], systemverilog: bool, limits: sandbox.Limits
) -> None:
    (made.folder / "_dump.v").write_text(
        f'`timescale 1ns/1ps\nmodule paircoder_dump; initial begin $dumpfile("{WAVEFORM}"); '
        f"$dumplimit({LARGEST_WAVEFORM}); $dumpvars(0, {escaped(made.top)}); end endmodule\n"
    )
    argv: list[sandbox.Argument] = [
        programs.require("iverilog"),
        "-g2012" if systemverilog else "-g2005",
        "-I.",
    ]
    argv += [
        "-o",
        "_sim.vvp",
        "-s",
        made.top,
        "-s",
        "paircoder_dump",
        *(f"-P{made.top}.{value}" for value in values),
    ]
    done = sandbox.run([*argv, *files, "_dump.v"], made.folder, limits=limits)
    # Icarus reports a bad -P value and goes on with the default.
    if not done.ok or re.search(r"(?m)^<command line>: error", done.output):
        raise BuildError(done.output or "Icarus ran out of time or crashed")


def _compile_verilator(
    made: Build, files: list[str], values: list[str], systemverilog: bool, limits: sandbox.Limits
) -> None:
    verilator = programs.require("verilator")
    argv: list[sandbox.Argument] = [verilator, "--cc", "--exe", "--timing", "--assert", "--trace", "-I."]
    argv += ["--timescale", "1ns/1ps", "-Wno-fatal", "-Wno-lint", "-Wno-style", "-Wno-BLKANDNBLK"]
    argv += [
        "-Mdir",
        "_obj",
        "--prefix",
        "Vtop",
        "--top-module",
        made.top,
        *(f"-G{value}" for value in values),
    ]
    argv += [] if systemverilog else ["--default-language", "1364-2005"]
    readable = [*verilator.readable]
    if made.python:
        # Copies inside the folder, since make cannot take a path with spaces.
        shutil.copytree(
            made.python.libraries, made.folder / "_libs", dirs_exist_ok=True, ignore=_other_simulators
        )
        shutil.copy(made.python.package / "share/lib/verilator/verilator.cpp", made.folder / "_main.cpp")
        argv += ["--vpi", "--public-flat-rw", "_main.cpp", "-LDFLAGS", "-L../_libs -lcocotbvpi_verilator"]
        argv += ["-LDFLAGS", "-Wl,-rpath-link,../_libs -Wl,--allow-shlib-undefined"]
    else:
        argv.append("--main")
    done = sandbox.run([*argv, *files], made.folder, limits=limits)
    if not done.ok:
        raise BuildError(done.output or "Verilator ran out of time or crashed")
    objects = made.folder / "_obj"
    # Verilator's own library takes most of the time, and is the same for every design.
    switches = re.findall(
        r"(?m)^VM_(?:C11|TIMING|COVERAGE|TRACE\w*) = \d|^\s+verilated\w*",
        (objects / "Vtop_classes.mk").read_text(),
    )
    key = cache.digest(verilator, switches, made.python is not None)
    stored = cache.fetch("verilator", key)
    for compiled in stored.glob("*.o") if stored else ():
        shutil.copyfile(compiled, objects / compiled.name)
    path = f"{verilator.path.resolve().parent}:/usr/local/bin:/usr/bin:/bin"
    make = [
        "make",
        "-C",
        "_obj",
        "-f",
        "Vtop.mk",
        f"-j{min(os.cpu_count() or 1, 8)}",
        "OPT_GLOBAL=-O1",
        "OPT_FAST=-O1",
    ]
    done = sandbox.run(make, made.folder, readable=readable, env={"PATH": path}, limits=limits)
    if not done.ok:
        raise UnavailableError(
            f"Verilator's C++ did not build (it needs make and g++): {clip(done.output[-1500:], 1500)}"
        )
    if stored is None:
        with tempfile.TemporaryDirectory() as keep:
            for compiled in objects.glob("verilated*.o"):
                shutil.copy(compiled, keep)
            cache.store("verilator", key, Path(keep))


def _other_simulators(_: str, names: list[str]) -> list[str]:
    return [name for name in names if re.match("libcocotb(vpi|vhpi|fli)_(?!verilator)", name)]
