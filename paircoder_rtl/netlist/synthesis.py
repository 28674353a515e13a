"""Generic synthesis with Yosys: the design as elaborated, its netlist, and that netlist in LUTs."""

import shutil
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from paircoder_rtl.design.elaborate import elaborate
from paircoder_rtl.design.model import Parameters
from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.netlist.model import Netlist
from paircoder_rtl.netlist.yosys import FLATTEN, Reader, YosysRun, run_script
from paircoder_rtl.verdict import clip

NETLIST_TOP = "paircoder_netlist"
INPUT = "paircoder_input"
"""An attribute of the wires that were input ports before flattening."""
# Deeper memories are counted in bits, as block RAM would hold them.
_DEEPEST_MEMORY_IN_FLIP_FLOPS = 64
# Yosys's own steps for ABC, with a limit on the first solver: on a multiplier it can run for many minutes.
_TO_LUTS = "&get,-n;&fraig,-x,-C,1000;&put;scorr;dc2;dretime;strash;dch,-f;if;mfs2;lutpack,-S,1"


@dataclass(frozen=True)
class Synthesis:
    run: YosysRun
    folder: Path
    reader: Reader
    parameters: Parameters

    @cached_property
    def elaborated(self) -> Netlist:
        """The flattened design before any optimization, with source places. Stages share it: edit a copy."""
        reader = self.reader
        netlist = Netlist.load(self.folder / "elaborated.json", reader.top)
        if self.run.by_slang:
            # read_slang gives wires no place, and flattens the design before its ports can be marked.
            found = elaborate(
                reader.sources, reader.top, self.parameters, library=reader.black_boxes, locate=True
            )
            for name, (file, line, is_input) in found.declarations.items():
                if name in netlist.nets:
                    netlist.nets[name].attributes |= {"src": f"{file}:{line}", INPUT: "1" * is_input}
        return netlist

    @property
    def is_elaborated(self) -> bool:
        return (self.folder / "elaborated.json").exists()

    @property
    def netlist(self) -> Path:
        """Optimized at word level, as module NETLIST_TOP, with every register 0 at power-up unless set."""
        return self.folder / "netlist.v"

    def log(self, name: str) -> str:
        path = self.folder / f"{name}.log"
        return path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""

    def mapped(self, timeout: float, *, roughly: bool = False) -> Netlist:
        """The top as 4-input LUTs and single flip-flops."""
        luts = f"abc -lut 4 -script +strash;{'if' if roughly else _TO_LUTS}"
        self._again(
            timeout,
            *(
                "alumacc",
                "opt -fast -full",
                f"memory_map r:SIZE<={_DEEPEST_MEMORY_IN_FLIP_FLOPS}",
                "opt -full",
            ),
            *("techmap", "opt -fast", luts, "opt -fast -purge", "write_json mapped.json"),
        )
        return Netlist.load(self.folder / "mapped.json", self.reader.top)

    def in_plain_cells(self, folder: Path, timeout: float) -> Netlist:
        """Optimized, with enables and synchronous resets as logic, and a cell for each memory port."""
        plainer = (
            "memory_narrow",
            "memory_nordff",
            "memory_unpack",
            "dffunmap",
            "bmuxmap",
            "bwmuxmap",
            "opt_clean",
        )
        shutil.copy(self.folder / "optimized.il", folder)
        replace(self, folder=folder)._again(timeout, *plainer, "write_json plain.json")
        return Netlist.load(folder / "plain.json")

    def loops_bit_by_bit(self, timeout: float) -> bool:
        """A word that feeds itself need not be a loop: `check` may not see which bits depend on which."""
        self._again(timeout, "techmap", "opt -fast", "tee -q -o bits.log check")
        return "found logic loop" in self.log("bits")

    def _again(self, timeout: float, *commands: str) -> None:
        done = run_script(self.folder, ["read_rtlil optimized.il", *commands], timeout)
        if not done.ok:
            reason = (
                "ran out of time; raise --timeout" if done.timed_out else f"failed: {clip(done.output, 600)}"
            )
            raise UnavailableError(f"Yosys {reason}")


def synthesize(reader: Reader, folder: Path, parameters: Parameters) -> Synthesis:
    commands = [
        "tee -q -o proc.log proc -noopt",
        f"setattr -set {INPUT} 1 i:*",
        *FLATTEN,
        "chformal -remove; tribuf",
        # Cleaning merges two assignments to one wire, so those show only before it.
        "tee -q -o unclean.log check; tee -q -o connections.log dump",
        "opt_clean; write_json elaborated.json",
        "tee -q -o check.log check",
        "synth -noalumacc -run coarse:fine",
        "write_rtlil optimized.il",
        f"setundef -zero -undriven -init -params; opt_clean; rename -top {NETLIST_TOP}",
        "write_verilog -noattr netlist.v",
    ]
    return Synthesis(reader.run(folder, commands, parameters=parameters), folder, reader, parameters)
