"""A user's test, built for a simulator: run it any number of times, and read what each run showed."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass

from paircoder_rtl.design.testbench import StagedTest
from paircoder_rtl.sim.results import bench_trace, xml_trace
from paircoder_rtl.sim.simulator import Build
from paircoder_rtl.testkit import trace
from paircoder_rtl.toolchain.sandbox import Outcome

_RESULTS = "_results.xml"


@dataclass(frozen=True)
class BuiltTest:
    staged: StagedTest
    build: Build
    design: Container[str]
    """The staged names of the design's files."""
    seed: int

    def run(
        self,
        timeout: float,
        *,
        waves: bool = False,
        plusargs: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
        entry: str = "hook:run",
        give_up: Callable[[], bool] | None = None,
    ) -> Outcome:
        """`entry` is the function of the testkit that starts cocotb's tests."""
        test = self.staged.test
        for left_over in (trace.CASES, _RESULTS):
            (self.build.folder / left_over).unlink(missing_ok=True)
        return self.build.run(
            timeout,
            seed=self.seed,
            waves=waves,
            plusargs=[*plusargs, *(argument for argument in test.plusargs if argument.startswith("+"))],
            env={**self._cocotb_environment(entry), **test.environment, **(env or {})},
            give_up=give_up,
        )

    def trace(self, outcome: Outcome) -> trace.Trace:
        """Of the latest run."""
        if self.build.python is None:
            return bench_trace(self.staged, self.design, outcome)
        if self.build.python.hooked:
            return trace.load(self.build.folder / trace.CASES)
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
