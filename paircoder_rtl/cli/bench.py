"""`paircoder-rtl bench`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from paircoder_rtl.cli.options import Html, Json, MachineFlags
from paircoder_rtl.cli.output import finish


def command(
    *,
    suite: Annotated[str, Argument(metavar="SUITE", help="rtllm, verilog-eval, cvdp or humaneval.")],
    data: Annotated[Path, Argument(metavar="DATA_DIR", help="The suite, in its upstream layout.")],
    model: Annotated[str | None, Option(metavar="M", help="The model to measure.")] = None,
    navigator_model: Annotated[str | None, Option(metavar="M", help="Another for the second seat.")] = None,
    api_base: Annotated[str | None, Option(metavar="URL", help="An OpenAI-compatible server.")] = None,
    solutions: Annotated[
        Path | None, Option(metavar="DIR", help="Grade files named after their problems.")
    ] = None,
    references: Annotated[bool, Option("--references", help="Grade the suite's own answers.")] = False,
    methods: Annotated[
        list[str] | None,
        Option(
            "--method", metavar="NAME", help="one-call, self-refine, paper or ours (the default). Repeatable."
        ),
    ] = None,
    switches: Annotated[
        list[str] | None, Option("--switch", metavar="POLICY", help="A switching policy to try. Repeatable.")
    ] = None,
    problems: Annotated[
        list[str] | None, Option("--problem", metavar="GLOB", help="Only these problems. Repeatable.")
    ] = None,
    samples: Annotated[int, Option(metavar="N", help="First drafts for each problem, for pass@k.")] = 1,
    rounds: Annotated[int, Option(metavar="N", help="Rounds for each method.")] = 4,
    max_tokens: Annotated[
        int | None, Option(metavar="N", help="Tokens for each method on each problem.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Seeds tests and mutants.")] = 1,
    timeout: Annotated[float, Option(metavar="S", help="Seconds for each tool run.")] = 60,
    concurrency: Annotated[int, Option(metavar="N", help="Model calls at once.")] = 8,
    jobs: Annotated[int | None, Option(metavar="N", help="Tool jobs at once. Default: one a core.")] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run the tools on a Dask cluster.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The results folder. Default with a model: bench-SUITE.")
    ] = None,
    html: Html = None,
    machine: MachineFlags,
    as_json: Json = False,
) -> None:
    """Measure what the pair buys with your model."""
    from paircoder_rtl.api.bench import bench
    from paircoder_rtl.models.opening import print_notice
    from paircoder_rtl.reports.bench import bench_markdown

    result = bench(
        suite,
        data,
        model=model,
        navigator_model=navigator_model,
        api_base=api_base,
        solutions=solutions,
        references=references,
        methods=[name.strip() for text in methods or ["ours"] for name in text.split(",")],
        switches=switches or (),
        problems=problems or (),
        samples=samples,
        rounds=rounds,
        max_tokens=max_tokens,
        seed=seed,
        timeout=timeout,
        concurrency=concurrency,
        jobs=jobs,
        scheduler=scheduler,
        out=out,
        html=html,
        notify=print_notice,
    )
    if result.out:
        print_notice(f"results are in {result.out}")
    finish(result, as_json, lambda done: print(bench_markdown(done), end=""))
