"""`paircoder-rtl bench`."""

from typing import TYPE_CHECKING

from paircoder_rtl.cli.options import Json
from paircoder_rtl.cli.output import finish

if TYPE_CHECKING:
    from paircoder_rtl.options import BenchOptions


def command(*, options: "BenchOptions", as_json: Json = False) -> None:
    """Measure what the pair buys with your model."""
    from paircoder_rtl.api.bench import bench
    from paircoder_rtl.models.opening import print_notice
    from paircoder_rtl.reports.bench import bench_markdown

    result = bench(**options.given, notify=print_notice)
    if result.out:
        print_notice(f"results are in {result.out}")
    finish(result, as_json, lambda done: print(bench_markdown(done), end=""))
