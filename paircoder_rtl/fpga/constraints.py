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
    mark = board.family.comment_mark
    lines = [
        f"{mark} {board.title}: {board.part} in {board.package}",
        f"{mark} Made by `paircoder-rtl boards {board.name} --constraints`.",
    ]
    clocks = {} if board.clock.is_internal else {"clk": board.clock.mhz}
    for resource in board.resources.values():
        if resource.kind == "clock" and not clocks:
            continue
        port = re.sub(r"^(led|btn|sw)(\d+)$", r"\1[\2]", resource.name)
        remark = f"  {mark} active low" if resource.active_low else ""
        remark += ", no resistor: use the LED driver" * resource.current_sink
        lines.append(board.family.pad_constraint(port, resource.pad) + remark)
    return "\n".join(lines) + "\n" + render(board.family, {}, clocks)


def read(path: Path, family: Family) -> Constraints:
    if path.suffix.lower() != family.constraints_suffix:
        raise InputError(
            f"{path}: a board of the {family.name} family takes a {family.constraints_suffix} file."
        )
    found = family.read_constraints(read_source(path), path)
    if not found.pads:
        raise InputError(f"{path} places no pin. Check that it is the right file, saved as UTF-8.")
    return found
