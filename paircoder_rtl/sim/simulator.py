"""Build Verilog for Icarus or Verilator and run it in the sandbox. A back end is a list of arguments."""

import os
import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from paircoder_rtl.design.model import Parameters, Simulator
from paircoder_rtl.design.values import escaped, literal
from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.sim.cocotb_python import CocotbPython
from paircoder_rtl.toolchain import cache, programs, sandbox
from paircoder_rtl.toolchain.catalog import ICARUS_12, ProgramSpec
from paircoder_rtl.toolchain.scratch import temporary_folder
from paircoder_rtl.verdict import clip

WAVEFORM = "waves.vcd"
LARGEST_WAVEFORM = 1 << 30
# A short limit is meant for the simulation; compiling C++ takes what it takes.
_LEAST_BUILD_SECONDS = 300


class BuildError(Exception):
    """The simulator refuses the code. The message is its output."""

    def __init__(self, outcome: sandbox.Outcome) -> None:
        super().__init__(outcome.output or "the compiler ran out of time or crashed")
        self.outcome = outcome


@dataclass(frozen=True)
class Build:
    simulator: Simulator
    program: programs.Program
    folder: Path
    top: str = ""
    python: CocotbPython | None = None
    """None for a plain Verilog bench."""
    warnings: str = ""
    modules: tuple[str, ...] = ()
    """More VPI modules for Icarus to load."""

    @property
    def name(self) -> str:
        is_older = self.simulator == "icarus" and self.program != programs.require("iverilog")
        return self.simulator.capitalize() + " 12" * is_older

    def command(self, seed: int = 1, waves: bool = False, stop_fails: bool = True) -> list[sandbox.Argument]:
        """For a caller that talks to the simulation while it runs."""
        if self.simulator == "verilator":
            dump = ["--trace", "--trace-file", WAVEFORM] if waves and self.python else []
            return [self.folder / "_obj" / "Vtop", f"+verilator+seed+{seed or 1}", *dump]
        bridge: list[sandbox.Argument] = ["-m", self.python.icarus_module] if self.python else []
        bridge += [f"-m{module}" for module in self.modules]
        # With neither flag, $stop would wait at a prompt.
        on_stop = "-N" if stop_fails else "-n"
        return [self.program.sibling("vvp"), on_stop, *bridge, "_sim.vvp", "-vcd" if waves else "-none"]

    def run(
        self,
        timeout: float,
        *,
        seed: int = 1,
        waves: bool = False,
        stop_fails: bool = True,
        plusargs: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
        give_up: Callable[[], bool] | None = None,
    ) -> sandbox.Outcome:
        return sandbox.run(
            [*self.command(seed, waves, stop_fails), *plusargs],
            self.folder,
            readable=[*self.program.readable, *(self.python.readable if self.python else ())],
            env=env,
            limits=sandbox.Limits(
                timeout, output_mb=64, may_reserve=bool(self.python and self.python.prefixes)
            ),
            give_up=give_up,
        )


def build(
    folder: Path,
    simulator: Simulator,
    files: Sequence[str],
    top: str,
    *,
    python: CocotbPython | None = None,
    parameters: Parameters | None = None,
    systemverilog: bool = True,
    flags: Sequence[str] = (),
    timeout: float = 300,
    release: str | ProgramSpec = "iverilog",
) -> Build:
    """`files` are relative to `folder`, and `flags` go to the compiler as they are."""
    values = [f"{name}={literal(value)}" for name, value in (parameters or {}).items()]
    limits = sandbox.Limits(max(timeout, _LEAST_BUILD_SECONDS), memory_mb=8192)
    if simulator == "verilator":
        made = Build(simulator, programs.require("verilator"), folder, top, python)
        _compile_verilator(made, [*flags, *files], values, systemverilog, limits)
        return made
    (folder / "_dump.v").write_text(
        f'module paircoder_dump; initial begin $dumpfile("{WAVEFORM}"); '
        f"$dumplimit({LARGEST_WAVEFORM}); $dumpvars(0, {escaped(top)}); end endmodule\n"
    )
    arguments = ["-I.", "-s", top, "-s", "paircoder_dump", *(f"-P{top}.{value}" for value in values)]
    made = icarus(
        folder, [*arguments, *flags, *files, "_dump.v"], limits, release, systemverilog=systemverilog
    )
    return replace(made, top=top, python=python)


def icarus(
    folder: Path,
    arguments: Sequence[str],
    limits: sandbox.Limits,
    release: str | ProgramSpec = "iverilog",
    *,
    systemverilog: bool = True,
) -> Build:
    """Icarus on these arguments, with nothing of ours in the simulation."""
    program, language = programs.require(release), "-g2012" if systemverilog else "-g2005"
    done = sandbox.run([program, language, "-o", "_sim.vvp", *arguments], folder, limits=limits)
    # Icarus reports a bad -P value and goes on with the default.
    if not done.ok or re.search(r"(?m)^<command line>: error", done.output):
        raise BuildError(done)
    return Build("icarus", program, folder, warnings=done.output)


def older_icarus(refusal: BuildError) -> ProgramSpec | None:
    """Icarus 12, if it can be had and may take this code: 13 is stricter about names, and parses more."""
    if re.search("syntax error|sorry:", str(refusal)) or programs.require("iverilog").version.startswith(
        "12"
    ):
        return None
    try:
        programs.require(ICARUS_12)
    except UnavailableError:
        return None
    return ICARUS_12


def own_bench(folder: Path, top: str, text: str, timeout: float, files: Sequence[str] = ()) -> Build:
    """A bench that we wrote around a netlist, so that a refusal is no fault of the design."""
    (folder / f"{top}.v").write_text(text, encoding="utf-8")
    try:
        return icarus(folder, ["-s", top, *files, f"{top}.v"], sandbox.Limits(timeout))
    except BuildError as error:
        raise UnavailableError(
            f"Icarus could not compile the {top} model: {clip(str(error), 600)}"
        ) from error


def _compile_verilator(
    made: Build, files: list[str], values: list[str], systemverilog: bool, limits: sandbox.Limits
) -> None:
    verilator = made.program
    argv: list[sandbox.Argument] = [verilator, "--cc", "--exe", "--timing", "--assert", "--trace", "-I."]
    argv += ["--timescale", "1ns/1ps", "-Wno-fatal", "-Wno-lint", "-Wno-style", "-Wno-BLKANDNBLK"]
    argv += ["-Mdir", "_obj", "--prefix", "Vtop", "--top-module", made.top]
    argv += [f"-G{value}" for value in values]
    argv += [] if systemverilog else ["--default-language", "1364-2005"]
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
        raise BuildError(done)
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
    jobs = f"-j{min(os.cpu_count() or 1, 8)}"
    make = ["make", "-C", "_obj", "-f", "Vtop.mk", jobs, "OPT_GLOBAL=-O1", "OPT_FAST=-O1"]
    done = sandbox.run(make, made.folder, readable=verilator.readable, env={"PATH": path}, limits=limits)
    if done.timed_out:
        raise UnavailableError("Verilator's C++ was still compiling at the time limit. Raise --timeout.")
    if not done.ok:
        raise UnavailableError(
            f"Verilator's C++ did not build (it needs make and g++): {clip(done.output[-1500:], 1500)}"
        )
    if stored is None:
        with temporary_folder() as keep:
            for compiled in objects.glob("verilated*.o"):
                shutil.copy(compiled, keep)
            cache.store("verilator", key, keep)


def _other_simulators(_: str, names: list[str]) -> list[str]:
    return [name for name in names if re.match("libcocotb(vpi|vhpi|fli)_(?!verilator)", name)]
