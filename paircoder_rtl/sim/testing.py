"""A user's test, built for a simulator: run it any number of times, and read what each run showed."""

import shutil
import tempfile
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from paircoder_rtl.design.testbench import StagedTest
from paircoder_rtl.sim.simulator import WAVEFORM, Build
from paircoder_rtl.testkit import trace
from paircoder_rtl.toolchain.sandbox import Outcome

if TYPE_CHECKING:
    from paircoder_rtl.sim.judging.runs import Bench

_RESULTS = "_results.xml"


@dataclass(frozen=True)
class Run(Outcome):
    plusargs: Sequence[str] = ()


@dataclass(frozen=True)
class BuiltTest:
    staged: StagedTest
    build: Build
    seed: int
    bench: "Bench | None" = None
    """None for a cocotb test."""

    def run(
        self,
        timeout: float,
        *,
        waves: bool = False,
        plusargs: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
        entry: str = "hook:run",
        give_up: Callable[[], bool] | None = None,
    ) -> Run:
        """`entry` is the function of the testkit that starts cocotb's tests."""
        test = self.staged.test
        for left_over in (trace.CASES, _RESULTS):
            (self.build.folder / left_over).unlink(missing_ok=True)
        outcome = self.build.run(
            timeout,
            seed=self.seed,
            waves=waves,
            plusargs=[*plusargs, *(argument for argument in test.plusargs if argument.startswith("+"))],
            env={**self._cocotb_environment(entry), **test.environment, **(env or {})},
            give_up=give_up,
        )
        return Run(**vars(outcome), plusargs=plusargs)

    def elsewhere(self) -> "BuiltTest":
        """A copy, whose runs leave this one's waveform and logs alone."""
        folder = self.build.folder
        copy = Path(tempfile.mkdtemp(prefix="again-", dir=folder.parent))
        left_out = shutil.ignore_patterns(WAVEFORM, trace.READS, "*.o", "*.gch")
        shutil.copytree(folder, copy, symlinks=True, ignore=left_out, dirs_exist_ok=True)
        return replace(self, build=replace(self.build, folder=copy))

    def trace(self, outcome: Run) -> trace.Trace:
        """Of the latest run. A plain bench runs again for this, with some of its comparisons forced."""
        if self.build.python and self.build.python.hooked:
            return trace.load(self.build.folder / trace.CASES)
        # Slow to load, and of no use to a test that ran with our hook.
        from paircoder_rtl.design.bench.model import FORCED, MODE
        from paircoder_rtl.sim.results import bench_trace, xml_trace

        def force(mode: int, probes: Collection[int]) -> str:
            forced = [f"+{MODE}={mode}", f"+{FORCED}={sum(1 << probe for probe in probes):b}"]
            return self.run(10 * outcome.seconds + 10, plusargs=[*outcome.plusargs, *forced]).output

        if self.bench:
            return bench_trace(self.bench, self.staged.test.path.stem, outcome, force)
        return xml_trace(self.build.folder / _RESULTS, outcome)

    def _cocotb_environment(self, entry: str) -> dict[str, str]:
        python, top, seed, module = self.build.python, self.build.top, str(self.seed), self.staged.module
        if python is None:
            return {}
        settings = {"COCOTB_TOPLEVEL": top, "COCOTB_RANDOM_SEED": seed, "COCOTB_TEST_MODULES": module}
        if python.hooked:
            settings["PYGPI_USERS"] = f"paircoder_rtl.testkit.internals:start,paircoder_rtl.testkit.{entry}"
        else:
            settings |= {"TOPLEVEL": top, "RANDOM_SEED": seed, "MODULE": module}  # cocotb 1
        if self.build.simulator == "verilator":
            settings |= {"COCOTB_TRUST_INERTIAL_WRITES": "1", "LD_LIBRARY_PATH": str(python.libraries)}
        return {**python.environment(), **settings, "COCOTB_RESULTS_FILE": _RESULTS}
