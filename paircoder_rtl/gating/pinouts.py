"""Match the constraint files of a repository to its tops and to the boards that we know."""

import contextlib
from pathlib import Path

from paircoder_rtl.design.outline import Unit
from paircoder_rtl.errors import InputError
from paircoder_rtl.fpga import constraints
from paircoder_rtl.fpga.boards import board_files, load_board
from paircoder_rtl.fpga.families import FAMILIES
from paircoder_rtl.gating.repository import Repository


class Pinouts:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._placed: dict[Path, set[str]] = {}
        for family in FAMILIES.values():
            for path in repository.own_files(family.constraints_suffix):
                with contextlib.suppress(InputError):
                    self._placed[path] = {
                        port.partition("[")[0] for port in constraints.read(path, family).pads
                    }

    def for_top(self, top: Unit) -> dict[str, str]:
        """The file that places every port, unless another is as near; and the board in its name."""
        ports = set(top.ports) if self._placed else set()
        fitting = [path for path, placed in self._placed.items() if ports and ports <= placed]
        for folder in top.path.parents:
            if near := [path for path in fitting if path.is_relative_to(folder)]:
                return self._settings(near[0]) if len(near) == 1 else {}
        return {}

    def _settings(self, path: Path) -> dict[str, str]:
        settings = {"constraints": self._repository.name_of(path)}
        for name in (path.stem, path.parent.name):
            board = name.lower().replace("_", "-")
            if board in board_files() and load_board(board).family.constraints_suffix == path.suffix.lower():
                return settings | {"board": board}
        return settings
