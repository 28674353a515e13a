"""`bench`: measure methods on a public suite, or grade existing solutions."""

import threading
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import get_args

from paircoder_rtl.benchmarking import grading
from paircoder_rtl.benchmarking.folder import open_folder
from paircoder_rtl.benchmarking.methods import methods_from
from paircoder_rtl.benchmarking.problem import Problem
from paircoder_rtl.benchmarking.results import REFERENCES, SOLUTIONS, BenchResult, Setup
from paircoder_rtl.benchmarking.runner import Job, Runner
from paircoder_rtl.benchmarking.seating import ModelForRun, open_seat
from paircoder_rtl.benchmarking.solutions import read_solutions
from paircoder_rtl.benchmarking.statistics import summarize
from paircoder_rtl.benchmarking.suites import grader_versions, read_problems
from paircoder_rtl.config import load_config
from paircoder_rtl.errors import InputError
from paircoder_rtl.models.choice import choose_model
from paircoder_rtl.models.tuning import Side, label, tuned, with_configured
from paircoder_rtl.option_kinds import takes
from paircoder_rtl.options import BenchOptions
from paircoder_rtl.reports.bench import bench_markdown
from paircoder_rtl.reports.html.page import bench_plot, write_html
from paircoder_rtl.reports.markdown import stamp_line
from paircoder_rtl.toolchain.executor import open_executor
from paircoder_rtl.toolchain.scratch import temporary_folder
from paircoder_rtl.toolchain.stamp import stamp


@takes(BenchOptions)
def bench(options: BenchOptions) -> BenchResult:
    """Run `methods` with a model, or grade the files in `solutions`, or the suite's own `references`.

    `problems` are patterns of names. Calling again with the same `out` resumes, and may add methods,
    problems or samples. The status is `pass` once every solution has been graded, whatever the score.
    """
    if bool(options.model) + bool(options.solutions) + options.references > 1:
        raise InputError("give only one of --model, --solutions and --references")
    suite, out, notify = options.suite.lower(), options.out, options.notify
    chosen = [
        replace(each, python=options.python) for each in read_problems(suite, options.data, options.problems)
    ]
    if options.python and suite not in ("cocotb", "cvdp"):
        raise InputError(f"--python is for the graders of the cocotb and cvdp suites, not for {suite}.")
    work = [Job(problem, REFERENCES, given=problem.reference) for problem in chosen if problem.reference]
    setup, seats = Setup(suite=suite), []
    if options.references:
        headline = REFERENCES
        if not work:
            raise InputError(f"{options.data} holds no references to grade")
    elif options.solutions:
        headline = SOLUTIONS
        work += _given_jobs(options.solutions, chosen)
    else:
        configured = load_config(Path.cwd()).generate.options
        options = with_configured(options, configured).but(api_base=options.api_base or configured.api_base)
        driver = choose_model(options.model or configured.model, api_base=options.api_base)
        seats = [driver, options.navigator_model or configured.navigator_model or driver]
        compared = methods_from(options.methods, options.switches, options.rounds, options.max_tokens)
        headline = compared[-1].name
        work += [
            Job(problem, method.name, sample, method=method)
            for sample in range(1, options.samples + 1)
            for problem in chosen
            for method in compared
        ]
        first, second = map(_kind_of_model, seats)
        setup = Setup(
            suite=suite,
            model=first + label("driver", options),
            navigator_model=second + label("navigator", options),
            rounds=options.rounds,
            max_tokens=options.max_tokens,
            seed=options.seed,
        )
        out = out or Path(f"bench-{suite}")

    with ExitStack() as stack:
        executor = stack.enter_context(open_executor(options.scheduler, options.jobs))
        if seats:
            executor.submit(grading.require_hidden, chosen[0].source.absolute()).result()
        turns = threading.Semaphore(options.concurrency)
        opened = {
            spec: stack.enter_context(open_seat(spec, options.api_base, turns, notify))
            for spec in dict.fromkeys(seats)
        }
        path = Path(out or stack.enter_context(temporary_folder())).absolute()
        folder = stack.enter_context(open_folder(path, setup))
        seated = [
            _tuned(opened[spec], side, options) for spec, side in zip(seats, get_args(Side), strict=False)
        ]
        runner = Runner(setup, folder, executor, options.timeout, notify, seated)
        unfinished = runner.run(work)
        result = summarize(setup, [problem.name for problem in chosen], folder.outcomes.values(), headline)
        result.status = "inconclusive" if unfinished else "pass"
        result.unfinished, result.out = unfinished, path if out else None
        result.stamp = stamp().with_tools(grader_versions(suite))
        folder.save(result)
        table = f"{bench_markdown(result)}\n{stamp_line(result.stamp)}\n"
        (path / "table.md").write_text(table, encoding="utf-8")
        (path / "plot.svg").write_text(bench_plot(result), encoding="utf-8")
    if options.html:
        write_html(result, options.html)
    return result


def _tuned(seat: ModelForRun, side: Side, options: BenchOptions) -> ModelForRun:
    return lambda place: tuned(seat(place), side, options)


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
