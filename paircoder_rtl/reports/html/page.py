"""Choose a template and fill it. Everything is escaped unless it is Markup, and the page holds no script."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import jinja2
from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from paircoder_rtl import outputs
from paircoder_rtl.benchmarking.results import BenchResult
from paircoder_rtl.errors import InputError
from paircoder_rtl.gating.result import GateResult
from paircoder_rtl.optimizing.result import OptimizeResult
from paircoder_rtl.pair.record import RunRecord
from paircoder_rtl.reports.bench import bench_columns
from paircoder_rtl.reports.html.rounds import calls_of, rounds_of, sources_of
from paircoder_rtl.reports.html.search import search_of
from paircoder_rtl.reports.html.view import read_sources, view_of
from paircoder_rtl.reports.html.waveform import digit_groups
from paircoder_rtl.toolchain.stamp import Stamp, stamp
from paircoder_rtl.verdict import Verdict, clip

_LONGEST_TEXT = 60_000


def write_html(
    result: Verdict | RunRecord | GateResult | BenchResult,
    path: Path,
    *,
    root: Path = Path(),
    files: Iterable[Path] = (),
) -> Path:
    """For a verdict, `files` are the sources to show, and findings name files relative to `root`."""
    outputs.refuse_loss("--html", path, outputs.HTML)
    page = _page(result, root, files)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(page, encoding="utf-8", errors="replace")
    except OSError as error:
        raise InputError(f"cannot write the report {path}: {error.strerror}") from error
    return path


def bench_plot(result: BenchResult) -> str:
    return _environment().get_template("plot.svg").render(bench=result)


def _page(result: object, root: Path, files: Iterable[Path]) -> str:
    template = _environment().get_template
    match result:
        case RunRecord():
            search = search_of(result) if isinstance(result, OptimizeResult) else None
            return template("run.html").render(
                run=result,
                view=view_of(result.verdict, sources_of(result), result.out),
                search=search,
                rounds=[] if search else rounds_of(result),
                calls=calls_of(result),
                stamp=(result.stamp or _undated()).with_tools(result.verdict.tools),
            )
        case GateResult():
            views = [
                view_of(target, read_sources(target, result.root, ()), part=f"target {target.name}")
                for target in result.worst_first()
            ]
            return template("gate.html").render(gate=result, views=views, stamp=result.stamped())
        case BenchResult():
            plot = Markup(bench_plot(result)) if result.methods else ""
            return template("bench.html").render(
                bench=result, columns=bench_columns(result), plot=plot, stamp=result.stamp or _undated()
            )
        case Verdict():
            view = view_of(result, read_sources(result, root, files))
            return template("verdict.html").render(view=view, stamp=stamp().with_tools(result.tools))
    raise TypeError(f"there is no report for a {type(result).__name__}")


def _undated() -> Stamp:
    """For a record of a release that kept no stamp."""
    now = stamp()
    return Stamp(
        f"not recorded; this page is of {now.date}", f"not recorded; this page is by {now.command}", {}
    )


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["prose"] = _prose
    environment.filters["with_code"] = _with_code
    environment.filters["digit_groups"] = digit_groups
    environment.filters["clip"] = clip
    environment.filters["number"] = _number
    return environment


def _prose(text: str, keep_lines: bool = False) -> Markup:
    """Markdown with no raw HTML, links or pictures: a spec or a reply may style its words, and no more."""
    markdown = MarkdownIt("js-default", {"breaks": keep_lines}).disable(
        ["link", "image", "autolink", "reference"]
    )
    return Markup(markdown.render(clip(text, _LONGEST_TEXT)))


def _with_code(text: str) -> Markup:
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(text))))


def _number(value: object) -> str:
    if isinstance(value, float):
        return f"{round(value, 2):,g}" if abs(value) < 1e5 else f"{value:,.0f}"
    return f"{value:,}" if isinstance(value, int) else str(value)
