"""What surrounds the design in one test: the simulated top, and models of vendor primitives."""

from dataclasses import dataclass

from paircoder_rtl.design.elaborate import Elaboration, elaborate
from paircoder_rtl.design.model import Parameters
from paircoder_rtl.design.testbench import StagedTest
from paircoder_rtl.oracle.job import Job, primitives_for


@dataclass(frozen=True)
class SimulatedTop:
    top: str
    systemverilog: bool
    models: str
    unmodelled: tuple[str, ...]
    """Black boxes, whose outputs would float."""
    elaboration: Elaboration
    """Of the simulated top."""

    def prefix(self, design: str) -> str:
        """What the names of that module's signals start with, below the simulated top."""
        path = "" if self.top == design else self.elaboration.watched_path.partition(".")[2]
        return path and f"{path}."


def simulated_top(job: Job, staged: StagedTest) -> SimulatedTop:
    return job.once(("simulated top", id(staged)), lambda: _find(job, staged))


def design_parameters(job: Job, staged: StagedTest, parameters: Parameters) -> list[Parameters]:
    """The parameters of each distinct instance of the design, when the simulated top has these."""
    simulated = simulated_top(job, staged)
    if simulated.top == job.top:
        return [parameters]
    found = _around(job, staged, simulated.top, parameters) if parameters else simulated.elaboration
    return [values for index, values in enumerate(found.watched) if values not in found.watched[:index]]


def _find(job: Job, staged: StagedTest) -> SimulatedTop:
    test = staged.test
    found, primitives = job.elaboration, job.primitives
    if not test.is_cocotb or test.sources or test.top not in (None, job.top):
        found = _around(job, staged, test.top or (job.top if test.is_cocotb else None), {})
        own = [name for name in found.tops if staged.sources.origin(found.modules[name][0]) == staged.origin]
        if not found.top and len(own) == 1:
            found = _around(job, staged, own[0], {})
        primitives = primitives_for(found)
    modelled = set(primitives.modules) - set(primitives.unmodelled) if primitives else set()
    boxes = [*found.unknown_modules, *found.black_boxes, *(primitives.unmodelled if primitives else ())]
    unmodelled = set(boxes) - modelled
    models = primitives.simulation if primitives else ""
    return SimulatedTop(found.top, found.systemverilog, models, tuple(sorted(unmodelled)), found)


def _around(job: Job, staged: StagedTest, top: str | None, parameters: Parameters) -> Elaboration:
    return elaborate(staged.sources, top, parameters, watch=job.top, timeout=job.checks.timeout)
