"""Lays a candidate out as files, and has the executor's tools work on it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from paircoder_rtl.design.model import Design, Parameters, Testbench
from paircoder_rtl.domains.rtl import RtlDomain
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.oracle.remote import submit
from paircoder_rtl.pair.domain import Candidate

P = ParamSpec("P")
T = TypeVar("T")
_TESTS = "_tests"


@dataclass(frozen=True)
class Held:
    """A test that a candidate is held to."""

    bench: Testbench
    files: Mapping[str, str] = field(default_factory=dict)
    """Of a test that is not the user's. `bench.path` is then one of these names."""

    @property
    def name(self) -> str:
        return self.bench.path.name

    def at(self, *sets: Parameters) -> "Held":
        own = tuple({name: None for values in sets for name in values})
        return replace(self, bench=replace(self.bench, parameter_sets=sets, own_values=own))


@dataclass(frozen=True)
class Workbench:
    domain: RtlDomain
    checks: Checks
    executor: Executor
    cache: bool

    def run(
        self,
        work: Callable[Concatenate[Design, Checks, P], T],
        candidate: Candidate,
        checks: Checks,
        tests: Sequence[Held],
        values: Parameters,
        *arguments: P.args,
        **keywords: P.kwargs,
    ) -> T:
        with self.laid_out(candidate, values) as design:
            benches = tuple(_written(test, design.root / _TESTS / str(n)) for n, test in enumerate(tests))
            return submit(self.executor, work, design, replace(checks, tests=benches), *arguments, **keywords)

    @contextmanager
    def laid_out(self, candidate: Candidate, values: Parameters) -> Iterator[Design]:
        with self.domain.laid_out(candidate) as design:
            yield replace(design, parameters=design.parameters | values)


def _written(test: Held, folder: Path) -> Testbench:
    for name, text in test.files.items():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8", errors="replace")
    return replace(test.bench, path=folder / test.bench.path) if test.files else test.bench
