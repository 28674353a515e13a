"""`bench`: measure methods on a public suite, or grade existing solutions."""

import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from os import PathLike
from pathlib import Path

from paircoder_rtl.benchmarking import grading
from paircoder_rtl.benchmarking.folder import open_folder
from paircoder_rtl.benchmarking.methods import methods_from
from paircoder_rtl.benchmarking.problem import Problem
from paircoder_rtl.benchmarking.results import REFERENCES, SOLUTIONS, BenchResult, Setup
from paircoder_rtl.benchmarking.runner import Job, Runner
from paircoder_rtl.benchmarking.seating import open_seat
from paircoder_rtl.benchmarking.solutions import read_solutions
from paircoder_rtl.benchmarking.statistics import summarize
from paircoder_rtl.benchmarking.suites import read_problems
from paircoder_rtl.config import load_config
from paircoder_rtl.errors import InputError
from paircoder_rtl.models.choice import choose_model
from paircoder_rtl.reports.bench import bench_markdown
from paircoder_rtl.reports.bench_plot import bench_plot
from paircoder_rtl.toolchain.executor import open_executor

_Path = str | PathLike[str]


def bench(
    suite: str,
    data: _Path,
    *,
    model: str | None = None,
    navigator_model: str | None = None,
    api_base: str | None = None,
    solutions: _Path | None = None,
    references: bool = False,
    methods: Sequence[str] = ("ours",),
    switches: Sequence[str] = (),
    problems: Sequence[str] = (),
    samples: int = 1,
    rounds: int = 4,
    max_tokens: int | None = None,
    seed: int = 1,
    timeout: float = 60,
    concurrency: int = 8,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: _Path | None = None,
    html: _Path | None = None,
    notify: Callable[[str], None] = lambda line: None,
) -> BenchResult:
    """Run `methods` with a model, or grade the files in `solutions`, or the suite's own `references`.

    `problems` are patterns of names. Calling again with the same `out` resumes, and may add methods,
    problems or samples. The status is `pass` once every solution has been graded, whatever the score.
    """
    if bool(model) + (solutions is not None) + references > 1:
        raise InputError("give only one of --model, --solutions and --references")
    for flag, value in {"samples": samples, "concurrency": concurrency, "timeout": timeout}.items():
        if not 0 < value < float("inf"):
            raise InputError(f"--{flag} must be above 0, not {value}")
    suite = suite.lower()
    chosen = read_problems(suite, Path(data), problems)
    work = [Job(problem, REFERENCES, given=problem.reference) for problem in chosen if problem.reference]
    setup, seats = Setup(suite=suite), []
    if references:
        headline = REFERENCES
        if not work:
            raise InputError(f"{data} holds no references to grade")
    elif solutions is not None:
        headline = SOLUTIONS
        work += _given_jobs(Path(solutions), chosen)
    else:
        configured = load_config(Path.cwd()).generate
        api_base = api_base or configured.api_base
        driver = choose_model(model or configured.model, api_base=api_base)
        seats = [driver, navigator_model or configured.navigator_model or driver]
        compared = methods_from(methods, switches, rounds, max_tokens)
        headline = compared[-1].name
        work += [
            Job(problem, method.name, sample, method=method)
            for sample in range(1, samples + 1)
            for problem in chosen
            for method in compared
        ]
        first, second = map(_kind_of_model, seats)
        setup = Setup(
            suite=suite, model=first, navigator_model=second, rounds=rounds, max_tokens=max_tokens, seed=seed
        )
        out = out or f"bench-{suite}"

    with ExitStack() as stack:
        executor = stack.enter_context(open_executor(scheduler, jobs))
        if seats:
            executor.submit(grading.require_hidden, chosen[0].source.absolute()).result()
        turns = threading.Semaphore(concurrency)
        opened = {
            spec: stack.enter_context(open_seat(spec, api_base, turns, notify))
            for spec in dict.fromkeys(seats)
        }
        path = Path(out or stack.enter_context(tempfile.TemporaryDirectory())).absolute()
        folder = stack.enter_context(open_folder(path, setup))
        unfinished = Runner(setup, folder, executor, timeout, notify, [opened[spec] for spec in seats]).run(
            work
        )
        result = summarize(setup, [problem.name for problem in chosen], folder.outcomes.values(), headline)
        result.status = "inconclusive" if unfinished else "pass"
        result.unfinished, result.out = unfinished, path if out else None
        folder.save(result)
        (path / "table.md").write_text(bench_markdown(result), encoding="utf-8")
        (path / "plot.svg").write_text(bench_plot(result), encoding="utf-8")
    if html:
        from paircoder_rtl.reports.html import write_html

        write_html(result, Path(html))
    return result


def _given_jobs(folder: Path, problems: Sequence[Problem]) -> list[Job]:
    """A problem with fewer files than the others fails the samples that it lacks."""
    found = read_solutions(folder, problems)
    samples = max(map(len, found.values()))
    return [
        Job(problem, SOLUTIONS, sample, given=dict(enumerate(found.get(problem.name, ()), 1)).get(sample))
        for problem in problems
        for sample in range(1, samples + 1)
    ]


def _kind_of_model(spec: str) -> str:
    """Where requests are kept is no part of the experiment."""
    return "manual" if spec.lower().startswith("manual:") else spec
