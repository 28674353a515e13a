"""Everything that a check reads: the key of its cached verdict, and the files that a change can reach."""

import functools
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from paircoder_rtl.design.files import admitted
from paircoder_rtl.design.model import Design, Testbench
from paircoder_rtl.design.sources import Sources, stage
from paircoder_rtl.design.testbench import StagedTest, stage_test
from paircoder_rtl.design.versions import with_own_files
from paircoder_rtl.option_kinds import File, Files
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.toolchain.cache import digest


@dataclass(frozen=True)
class Inputs:
    design: Design
    checks: Checks
    sources: Sources
    tests: list[StagedTest]
    against: Sources | None
    settings: list[Path]
    """Waivers, constraints and the board's description."""

    @classmethod
    def read(cls, design: Design, checks: Checks) -> "Inputs":
        settings = list(map(admitted, checks.paths(File, Files)))
        if checks.board:
            from paircoder_rtl.fpga.boards import board_file, load_board
            from paircoder_rtl.fpga.settings import BuildSettings

            settings.append(board_file(checks.board))
            if checks.build:
                BuildSettings.parse(checks.build, load_board(checks.board).family)
        return cls(
            design,
            checks,
            stage(design, confined=checks.generated),
            [
                stage_test(_with_python(test, checks), design, confined=checks.generated)
                for test in checks.tests
            ],
            stage(with_own_files(checks.against, design)) if checks.against else None,
            settings,
        )

    @property
    def staged(self) -> list[Sources]:
        return [self.sources, *(test.sources for test in self.tests), *filter(None, [self.against])]

    @property
    def files(self) -> list[Path]:
        """Every file of the user's that the check reads."""
        return list(
            dict.fromkeys([*(path for sources in self.staged for path in sources.inputs), *self.settings])
        )

    def key(self, tools: dict[str, str]) -> str:
        """Paths count only as findings show them, so a moved checkout keeps its cache."""
        checks, against = self.checks, self.checks.against
        tests = [(test.top, test.generated, test.plusargs, test.environment) for test in checks.tests]
        files = {name: None for name, option in checks.declared().items() if isinstance(option, File | Files)}
        return digest(
            _installation(),
            tools,
            (self.design.top, self.design.parameters, against and (against.top, against.parameters)),
            checks.but(tests=(), against=None, **files),
            (tests, [test.parameter_sets for test in self.tests], [path.name for path in self.settings]),
            [sources.digest for sources in self.staged],
            *(path.read_bytes() for path in self.settings),
        )


def _with_python(test: Testbench, checks: Checks) -> Testbench:
    """A generated test imports the testkit, so it stays with our Python where that cannot load."""
    if test.python or not (checks.python and test.is_cocotb):
        return test
    from paircoder_rtl.sim.cocotb_python import cocotb_python

    return (
        test
        if test.generated and not cocotb_python(checks.python).hooked
        else replace(test, python=checks.python)
    )


@functools.cache
def _installation() -> str:
    """Changes with our own code, and with any package that is installed or removed beside it."""
    package = Path(__file__).parents[1]
    parts = ("debug", "design", "formal", "fpga", "netlist", "oracle", "sim", "testkit", "toolchain")
    code = [
        path
        for part in parts
        for path in (package / part).rglob("*")
        if path.suffix in (".py", ".v", ".sv", ".txt")
    ]
    folders = [Path(entry) for entry in sys.path if entry.endswith("-packages")]
    packages = sorted(path.name for folder in folders for path in folder.glob("*.dist-info"))
    code += [package / "verdict.py", package / "options.py"]
    return digest(sys.version, packages, *(path.read_bytes() for path in sorted(code)))
