"""One check of one design: what its stages share."""

import contextlib
import re
import shutil
import tempfile
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from paircoder_rtl.design.elaborate import Elaboration, elaborate, require_top
from paircoder_rtl.design.model import Design, Parameters, Port
from paircoder_rtl.design.sources import Sources
from paircoder_rtl.design.testbench import StagedTest
from paircoder_rtl.design.values import checked_parameters
from paircoder_rtl.netlist.synthesis import Synthesis, synthesize
from paircoder_rtl.netlist.yosys import Reader
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.verdict import Attachment, Finding, StageResult

if TYPE_CHECKING:
    from paircoder_rtl.fpga.primitives import Primitives
    from paircoder_rtl.oracle.testrun import TestRun

T = TypeVar("T")


class Job:
    def __init__(
        self,
        design: Design,
        checks: Checks,
        sources: Sources,
        tests: list[StagedTest],
        work: Path,
        notify: Callable[[str], None] = lambda _: None,
    ) -> None:
        self.design = design
        self.checks = checks
        self.sources = sources
        self.tests = tests
        self.work = work
        self.notify = notify
        self.runs: list[TestRun] = []
        """One for each test and parameter set, once `simulate` has ended."""
        self.results: dict[str, Future[StageResult]] = {}
        self.kept = work / "kept"
        self.kept.mkdir()
        self._lock = threading.Lock()
        self._shared: dict[Hashable, Future[Any]] = {}

        self.parameters = checked_parameters(design.parameters)
        self.elaboration = self._elaborate("")
        self.primitives = primitives_for(self.elaboration)
        self.black_boxes = self.primitives.blackboxes if self.primitives else ""
        if self.black_boxes:
            self.elaboration = self._elaborate(self.black_boxes)
        require_top(self.elaboration, design.top, self.parameters)
        self.reader = Reader(
            sources,
            self.top,
            self.parameters,
            self.elaboration.systemverilog,
            self.black_boxes,
            checks.simulation_only,
            checks.timeout,
            sum(array.words for array in self.elaboration.filled_arrays),
        )

    @property
    def top(self) -> str:
        return self.elaboration.top

    @property
    def ports(self) -> list[Port]:
        return self.elaboration.ports

    def folder(self, name: str) -> Path:
        """A new work folder that holds the sources."""
        folder = Path(tempfile.mkdtemp(prefix=f"{name}-", dir=self.work))
        self.sources.write(folder)
        return folder

    def result(self, stage: str) -> StageResult | None:
        """Wait for an earlier stage. None if it is not part of this check."""
        return self.results[stage].result() if stage in self.results else None

    def synthesis(self, parameters: Parameters | None = None) -> Synthesis:
        """The design synthesized at these values, or at the shipped ones: once for all stages."""
        values = self.parameters if parameters is None else parameters
        if self.is_shipped(values):
            values = self.parameters
        key = ("synthesis", *sorted(values.items()))
        return self.once(key, lambda: synthesize(self.reader, self.folder("synthesis"), values))

    def is_shipped(self, parameters: Parameters) -> bool:
        shipped = self.elaboration.parameters
        return all(same_value(value, shipped.get(name, "")) for name, value in parameters.items())

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        while True:
            mine: Future[T] = Future()
            with self._lock:
                shared: Future[T] = self._shared.setdefault(key, mine)
            if shared is mine:
                try:
                    mine.set_result(make())
                except BaseException:
                    # The stage that asked first may have been cancelled; the next one tries for itself.
                    del self._shared[key]
                    mine.set_exception(LookupError())
                    raise
            with contextlib.suppress(LookupError):
                return shared.result()

    def keep(self, path: Path, kind: Any, caption: str = "", name: str | None = None) -> Attachment:
        """Attach a file to the verdict, under a name that no other attachment has."""
        with self._lock:
            wanted = target = self.kept / (name or path.name)
            count = 1
            while target.exists():
                count += 1
                target = wanted.with_stem(f"{wanted.stem}-{count}")
            target.touch()
        shutil.copyfile(path, target)
        return Attachment(kind=kind, path=target, caption=caption)

    def finding(self, rule: str, message: str, place: tuple[str, int] | None, **fields: Any) -> Finding:
        """A finding at a staged name and line; where there is none, at the top module."""
        name, line = place if place and place[0] in self.sources.origins else self._top_place()
        message = self.sources.restore_names(message)
        return Finding(rule=rule, message=message, file=self.sources.origin(name), line=line, **fields)

    def _top_place(self) -> tuple[str, int]:
        return self.elaboration.modules.get(self.top, (self.sources.order[1], 1))

    def _elaborate(self, library: str) -> Elaboration:
        def with_top(top: str | None) -> Elaboration:
            return elaborate(self.sources, top, self.parameters, library=library, timeout=self.checks.timeout)

        found = with_top(self.design.top)
        if len(found.tops) > 1:
            from paircoder_rtl.design.properties import checker_modules

            if len(tops := set(found.tops) - checker_modules(self.sources)) == 1:
                return with_top(*tops)
        return found


def primitives_for(elaboration: Elaboration) -> "Primitives | None":
    if not elaboration.unknown_modules:
        return None
    from paircoder_rtl.fpga.primitives import for_modules

    return for_modules(elaboration.unknown_modules)


def same_value(first: object, second: object) -> bool:
    """Whether two parameter values are equal, though one may be a sized literal."""
    return plain_value(first) == plain_value(second)


def plain_value(value: object) -> object:
    sized = re.fullmatch(r"(?i)\d*'s?([bodh])([0-9a-f_]+)", str(value))
    with contextlib.suppress(ValueError):
        return int(sized[2], {"b": 2, "o": 8, "d": 10, "h": 16}[sized[1].lower()]) if sized else value
    return value
