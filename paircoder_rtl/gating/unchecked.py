"""What a repository holds that the gate passes over, so that a pass is not taken for more than it is."""

from collections.abc import Collection, Iterator
from pathlib import Path

from paircoder_rtl.design.elaborate import elaborate
from paircoder_rtl.design.model import Design
from paircoder_rtl.design.sources import stage
from paircoder_rtl.errors import PaircoderError
from paircoder_rtl.gating.repository import Repository
from paircoder_rtl.gating.targets import Target

_MOST_NAMED = 5
_KINDS = (
    ((".vhd", ".vhdl"), "", "VHDL is not read"),
    ((".bsv", ".tlv", ".veryl", ".spade", ".fir"), "", "only Verilog and SystemVerilog are read"),
    ((".scala",), "chisel3", "Chisel is not read"),
    ((".scala",), "spinal.core", "SpinalHDL is not read"),
    ((".sby",), "", "set formal = true under [defaults] in paircoder.toml to run SymbiYosys"),
    (
        (".cpp", ".cc", ".cxx"),
        "verilated",
        "give the command that runs a C++ bench as a test in paircoder.toml",
    ),
)
"""Suffixes, a word that such a file holds, and the reason."""


def listed(names: Collection[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(sorted(names)[:_MOST_NAMED]) + more


def other_kinds(repository: Repository, scope: Path, taken: Collection[Path]) -> Iterator[str]:
    for suffixes, word, reason in _KINDS:
        paths = [path for path in repository.own_files(*suffixes) if path.is_relative_to(scope)]
        paths = [path for path in paths if path not in taken]
        if names := [repository.name_of(path) for path in paths if not word or word in repository.peek(path)]:
            yield f"Not checked: {listed(names)}: {reason}."
    if runs := [repository.name_of(path) for path in repository.run_folders if path.is_relative_to(scope)]:
        yield f"Not checked: {listed(runs)}: a run's folder is no source. Copy out what you want to keep."


def unrouted(target: Target, known_boards: Collection[str]) -> Iterator[str]:
    board = target.project and target.project.board
    if board and not target.checks.board:
        reason = (
            "it has no one constraint file; set 'constraints' and 'board'"
            if board.lower() in known_boards
            else f"we know no board '{board}'; set 'board' to a board file or one from `paircoder-rtl boards`"
        )
        yield f"Not checked: place and route of {target.design.top}: {reason} in paircoder.toml."


def is_compiled_out(design: Design) -> bool:
    """Whether the preprocessor drops its top. Code that cannot be read is for the checks to report."""
    try:
        found = elaborate(stage(design), design.top)
    except PaircoderError:
        return False
    return design.top not in found.modules and not found.errors
