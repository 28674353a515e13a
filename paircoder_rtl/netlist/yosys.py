"""Read a design into Yosys, by whichever of its two front ends takes it, and run commands on it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from paircoder_rtl.design.model import Parameters
from paircoder_rtl.design.outline import without_modules
from paircoder_rtl.design.sources import Sources
from paircoder_rtl.design.tokens import renamed
from paircoder_rtl.design.values import checked_parameters, identifier, literal
from paircoder_rtl.toolchain import programs, sandbox

KEEP_NO_HIERARCHY = "setattr -mod -unset keep_hierarchy; setattr -unset keep_hierarchy"
FLATTEN = (
    KEEP_NO_HIERARCHY,
    # Without scope cells, Yosys would mix the places of the instances into those of their contents.
    "flatten; delete t:$scopeinfo t:$print t:$check",
)
"""Leaves one module, whose cells and wires know their own source lines. It follows `proc`."""
TO_WORDS = ("setattr -mod -unset whitebox =A:whitebox", "proc -norom", *FLATTEN, "tribuf")
"""From a design just read to one module of word-level cells, with tables left as logic."""

_SLANG_LOG = "_slang.log"
_READ = "paircoder: design read"
_SHELL = "paircoder_parameters"
# src/sink.sv:8: Warning: Identifier `\bus.valid' is implicitly declared.
_GUESSED = re.compile(r"Identifier `\\(\S+\.\S+)' is implicitly declared")
LONG_FILL = 1024
"""From this many words `read_slang` goes first: `read_verilog` takes the square of a loop's length."""


@dataclass(frozen=True)
class YosysRun(sandbox.Outcome):
    read: bool = False
    """Whether the design was read, so that any failure belongs to the commands."""
    by_slang: bool = False
    verilog_refusal: str = ""
    """What `read_verilog` printed, if it refused the design."""
    slang_refusal: str = ""

    @property
    def guessed(self) -> list[str]:
        """Names in an interface or another module, which `read_verilog` took for new wires of one bit."""
        return _GUESSED.findall(self.output)

    @property
    def error(self) -> str:
        lines = [line for line in self.output.splitlines() if re.search(r"ERROR|error:", line)]
        return "Yosys ran out of time" if self.timed_out else "\n".join(lines[:3]) or self.output[-400:]


@dataclass(frozen=True)
class Reader:
    sources: Sources
    top: str
    parameters: Parameters | None = None
    """The overrides for a run that names none."""
    systemverilog: bool = True
    black_boxes: str = ""
    """Verilog that declares vendor primitives."""
    simulation_only: tuple[str, ...] = ()
    timeout: float = 300
    filled_words: int = 0
    """How many words of memory `initial` loops set."""
    keeps_assertions: bool = False
    prefers_slang: bool = False

    def run(
        self,
        folder: Path,
        commands: Sequence[str],
        *,
        parameters: Parameters | None = None,
        timeout: float | None = None,
    ) -> YosysRun:
        """The commands find the hierarchy elaborated, with the top under its own name; `proc` is theirs."""
        identifier(self.top, "a top module")
        values = checked_parameters((self.parameters or {}) if parameters is None else parameters)
        (folder / "_black_boxes.v").write_text(self.black_boxes + "\n", encoding="utf-8")

        def attempt(by_slang: bool) -> YosysRun:
            self.sources.write(folder)
            reading = (self._read_slang if by_slang else self._read_verilog)(folder, values)
            outcome = run_script(
                folder, [*reading, f"log -stdout {_READ}", *commands], timeout or self.timeout
            )
            return YosysRun(**vars(outcome), read=_READ in outcome.output, by_slang=by_slang)

        first = attempt(by_slang=self.prefers_slang or self.filled_words >= LONG_FILL)
        if first.timed_out or (first.read and not first.guessed):
            return first
        second = attempt(not first.by_slang)
        verilog, slang = (second, first) if first.by_slang else (first, second)
        # slang's diagnostics, which have the line, go only to the log.
        log = folder / _SLANG_LOG
        told = log.read_text(encoding="utf-8", errors="replace") if log.exists() else ""
        return replace(
            first if first.read and not second.read else second,
            verilog_refusal="" if verilog.read else verilog.output,
            slang_refusal="" if slang.read else told + slang.output,
        )

    def _read_verilog(self, folder: Path, values: Parameters) -> list[str]:
        self._blank_simulation_only(folder)
        # Without -noblackbox an empty module would pass as a black box.
        flags = "-defer -noblackbox -I." + " -sv" * self.systemverilog + " -formal" * self.keeps_assertions
        script = [
            "read_verilog -lib -sv _black_boxes.v",
            f"read_verilog {flags} {' '.join(self.sources.order)}",
        ]
        if values:
            # -chparam drops a value's sign and takes no real number, so an instance sets them.
            overrides = ", ".join(f".{name}({literal(value)})" for name, value in values.items())
            (folder / "_shell.v").write_text(f"module {_SHELL}; {self.top} #({overrides}) it(); endmodule\n")
            script += [
                "read_verilog _shell.v",
                f"hierarchy -top {_SHELL}",
                f"setattr -mod -set top 1 {_SHELL}/it %M",
            ]
            script += [f"delete {_SHELL}", f"rename -top {self.top}"]
        elif self.simulation_only:
            script.append(f"hierarchy -top {self.top}")
        script += [*self._drop_simulation_only(), f"hierarchy -check -top {self.top}"]
        # `proc` would stop at a latch in such a block, before optimization has shown whether there is one.
        return [*script, "setattr -unset always_comb -unset always_latch =*"]

    def _read_slang(self, folder: Path, values: Parameters) -> list[str]:
        for name in self.sources.code() if self.systemverilog else ():
            # Of a latch in always_comb, read_slang makes a loop. The same length keeps the columns.
            if "always_comb" in (text := self.sources.text(name)):
                (folder / name).write_text(renamed(text, "always_comb", "always @(*)"), encoding="utf-8")
        flags = [
            f"--top {self.top} --single-unit -I . -D YOSYS -j 1 --timescale 1ns/1ps --compat vcs",
            "--ignore-timing --allow-use-before-declare --allow-toplevel-iface-ports",
            *([] if self.keeps_assertions else ["--ignore-assertions"]),
            f"--unroll-limit {100_000 + 2 * self.filled_words} -Wno-misplaced-trailing-separator",
            *(f"--blackboxed-module {name}" for name in self.simulation_only),
            *([] if self.systemverilog else ["--std 1364-2005"]),
            *(
                f'-G "{name}={literal(value).replace(chr(34), chr(92) + chr(34))}"'
                for name, value in values.items()
            ),
        ]
        (folder / "_slang.f").write_text("\n".join([*flags, *self.sources.order, ""]))
        script = [
            "read_verilog -lib -sv _black_boxes.v",
            f"tee -q -o {_SLANG_LOG} read_slang -f _slang.f",
            # Its assignments become connections, as those of read_verilog are.
            "simplemap t:$buf",
            *self._drop_simulation_only(),
        ]
        return [*script, f"hierarchy -check -top {self.top}"]

    def _drop_simulation_only(self) -> list[str]:
        return [f"delete t:{identifier(name, 'a module')}" for name in self.simulation_only]

    def _blank_simulation_only(self, folder: Path) -> None:
        """They may hold anything, so Yosys must not even parse them."""
        for name in self.sources.code() if self.simulation_only else ():
            text = without_modules(self.sources.text(name), self.simulation_only)
            (folder / name).write_text(text, encoding="utf-8")


def run_script(folder: Path, commands: Sequence[str], timeout: float) -> sandbox.Outcome:
    """Quietly: the output holds only warnings and errors, so `tee -o` whatever else is wanted."""
    (folder / "_script.ys").write_text("\n".join([*commands, ""]), encoding="utf-8")
    argv: list[sandbox.Argument] = [programs.require("yosys"), "-q", "-s", "_script.ys"]
    return sandbox.run(argv, folder, limits=sandbox.Limits(timeout, memory_mb=8192))
