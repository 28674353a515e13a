"""Pin constraint files, written and read in the family's own format."""

import re
from collections.abc import Mapping
from pathlib import Path

from paircoder_rtl.design.files import read_source
from paircoder_rtl.errors import InputError
from paircoder_rtl.fpga.boards import Board
from paircoder_rtl.fpga.families.family import Constraints, Family, Pad


def render(family: Family, pads: Mapping[str, Pad], clocks: Mapping[str, float]) -> str:
    lines = [family.pad_constraint(port, pad) for port, pad in pads.items()]
    lines += [family.clock_constraint(port, mhz) for port, mhz in clocks.items()]
    return "".join(f"{line}\n" for line in lines)


def for_board(board: Board) -> str:
    """The whole board, as the files under constraints/ hold it."""
    lines = [
        f"# {board.title}: {board.part} in {board.package}",
        f"# Made by `paircoder-rtl boards {board.name} --constraints`.",
    ]
    for resource in board.resources.values():
        port = re.sub(r"^(led|btn|sw)(\d+)$", r"\1[\2]", resource.name)
        remark = "  # active low" if resource.active_low else ""
        lines.append(board.family.pad_constraint(port, resource.pad) + remark)
    return "\n".join(lines) + "\n" + render(board.family, {}, {"clk": board.clock.mhz})


def read(path: Path, family: Family) -> Constraints:
    if path.suffix.lower() != family.constraints_suffix:
        raise InputError(f"{path}: an {family.name} board takes a {family.constraints_suffix} file.")
    found = family.read_constraints(read_source(path), path)
    if not found.pads:
        raise InputError(f"{path} places no pin. Check that it is the right file, saved as UTF-8.")
    return found
