"""Compile a netlist for Icarus so that it starts as a configured FPGA does."""

import re
from pathlib import Path

from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.toolchain import programs, sandbox
from paircoder_rtl.verdict import clip

_EDGE = r"(?:pos|neg)edge [^()]*"
# always @(posedge clk, negedge rst_n) if (!rst_n) q <= 1'h1;
_ASYNCHRONOUS = re.compile(rf"always @\({_EDGE}(?:,| or) {_EDGE}\)\s+(if \([^()]*\)\s+[^;()]*<=[^;]*;)")
_CLOCKED = re.compile(rf"always @\s?\(({_EDGE})\)")


def compile_bench(
    folder: Path, name: str, bench: str, netlist: str, timeout: float
) -> list[sandbox.Argument]:
    """The command that runs the module `name` of `bench`, which must do nothing before time 2."""
    (folder / f"{name}.v").write_text(
        f"`timescale 1ns/1ns\n{bench}\n{_configured(netlist)}", encoding="utf-8"
    )
    iverilog = programs.require("iverilog")
    command: list[sandbox.Argument] = [iverilog, "-g2012", "-s", name, "-o", f"{name}.vvp", f"{name}.v"]
    outcome = sandbox.run(command, folder, limits=sandbox.Limits(timeout))
    if not outcome.ok:
        raise UnavailableError(f"Icarus could not compile the {name} model: {clip(outcome.output, 600)}")
    return [iverilog.sibling("vvp"), "-n", f"{name}.vvp"]


def _configured(netlist: str) -> str:
    """Nets leave X at time 0, which a simulator takes for edges. On a chip they just have their levels.

    So flip-flops begin to listen at time 1, and an asynchronous reset that is held from the start acts then.
    """
    netlist = re.sub(r"`timescale.*", "", netlist)
    netlist = _ASYNCHRONOUS.sub(lambda block: f"initial #1 {block[1]}\n{block[0]}", netlist)
    return _CLOCKED.sub(r"initial #1 forever @(\1)", netlist)
