"""Run a matplotlib script, and render the last figure that it saved, or else the last that it drew on."""

import warnings
from functools import wraps
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from paircoder_rtl.domains.runners import journal

_LONGEST_SIDE = 2400


def _marks(axes: Axes) -> int:
    lines = [line for line in axes.lines if _has_points(line.get_xydata())]
    groups = [group for group in axes.collections if _has_points(group.get_offsets())]
    others = [*axes.patches, *axes.images, *axes.tables, *axes.artists]
    words = [] if axes.axison else axes.texts  # on bare axes, text is the drawing
    return sum(mark.get_visible() for mark in [*lines, *groups, *others, *words]) if axes.get_visible() else 0


def _has_points(points: Any) -> bool:
    return any(x == x and y == y for x, y in points)  # NaN is unequal to itself


def _figure_marks(figure: Figure) -> int:
    loose = [*figure.patches, *figure.images, *figure.lines, *figure.artists]
    return sum(map(_marks, figure.axes)) + len(loose) + (0 if figure.axes else len(figure.texts))


def _describe(axes: Axes) -> str:
    legend = axes.get_legend()
    facts = {
        "title": axes.get_title() or axes.get_title("left") or axes.get_title("right"),
        "x label": axes.get_xlabel(),
        "y label": axes.get_ylabel(),
        "x range": "{:.4g} to {:.4g}, ".format(*axes.get_xlim()) + axes.get_xscale(),
        "y range": "{:.4g} to {:.4g}, ".format(*axes.get_ylim()) + axes.get_yscale(),
        "lines": len(axes.lines),
        "patches": len(axes.patches),
        "collections": len(axes.collections),
        "images": len(axes.images),
        "legend": legend and [text.get_text() for text in legend.get_texts()],
        "texts": [text.get_text() for text in axes.texts[:12]],
    }
    return "; ".join(f"{name}: {value}" for name, value in facts.items() if value)


def main() -> None:
    figures: list[Figure] = []
    rendered: list[list[str]] = []
    create, save = Figure.__init__, Figure.savefig

    def remember(figure: Figure, *arguments: Any, **options: Any) -> None:
        create(figure, *arguments, **options)
        figures.append(figure)

    @wraps(save)
    def render_too(figure: Figure, *arguments: Any, **options: Any) -> None:
        """A script may clear its figure once it has saved it."""
        save(figure, *arguments, **options)
        render(figure, options.get("bbox_inches"))

    def render(figure: Figure, crop: Any = None) -> None:
        if _figure_marks(figure):
            dots = min(figure.dpi, _LONGEST_SIDE / max(figure.get_size_inches()))
            save(figure, journal.BUILT / "render.png", dpi=dots, bbox_inches=crop)
            save(figure, journal.BUILT / "figure.pdf", bbox_inches=crop)
            rendered.append([_describe(axes) for axes in figure.axes])

    Figure.savefig = render_too  # type: ignore[method-assign, assignment]
    Figure.__init__ = remember  # type: ignore[method-assign, assignment]
    warnings.simplefilter("ignore")
    journal.begin()
    if journal.run_artifact() is None:
        return
    try:
        for figure in reversed(figures):
            if not rendered:
                render(figure)
    except Exception as error:
        journal.blame_artifact(error, "the figure cannot be drawn: ")
        return
    if rendered:
        journal.note("done", axes=rendered[-1])
    else:
        journal.fault("empty-figure", "nothing is plotted on the figure" if figures else "made no figure")
