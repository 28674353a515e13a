"""A benchmark's result as an SVG plot: each method's pass rate, beside what it spends."""

from html import escape

from paircoder_rtl.benchmarking.results import BenchResult, MethodSummary

_LABELS, _RATES, _GAP, _TOKENS, _ROW, _TOP = 170, 340, 70, 170, 34, 62
_INK, _BAR, _GRID = "#1f2933", "#7aa7d9", "#d9dee4"


def bench_plot(result: BenchResult) -> str:
    bottom = _TOP + _ROW * len(result.methods)
    most = max((method.token_multiple or 0 for method in result.methods), default=0)
    width = _LABELS + _RATES + _GAP + (_TOKENS + _GAP if most else 0)
    title = f"{result.setup.suite}, {result.total} problems" + (
        f", {result.setup.model}" if result.setup.model else ""
    )
    parts = [_text(12, 22, title), _text(_LABELS, _TOP - 10, "pass@1, with its 95% interval")]
    if most:
        parts.append(_text(_LABELS + _RATES + _GAP, _TOP - 10, "median tokens, in single calls"))
    for tick in range(5):
        x = _LABELS + _RATES * tick / 4
        parts.append(f'<path d="M{x} {_TOP}V{bottom}" stroke="{_GRID}"/>')
        parts.append(_text(x, bottom + 16, f"{tick / 4:g}", "middle"))
    for row, method in enumerate(result.methods):
        parts += _row(method, _TOP + _ROW * (row + 0.5), most)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {bottom + 28}" width="{width}" '
        f'role="img" font-family="sans-serif" font-size="13" fill="{_INK}">'
        f"<title>{escape(title)}</title>"
        '<rect width="100%" height="100%" fill="white"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )


def _row(method: MethodSummary, y: float, most: float) -> list[str]:
    rate = method.pass_at[0]
    low, high = (_LABELS + _RATES * share for share in (rate.low, rate.high))
    parts = [
        _text(_LABELS - 10, y + 4, method.name, "end"),
        _bar(_LABELS, y, _RATES * rate.rate),
        f'<path d="M{low:.1f} {y - 5}v10m0 -5H{high:.1f}m0 -5v10" stroke="{_INK}" fill="none"/>',
        _text(high + 6, y + 4, f"{rate.rate:.2f}"),
    ]
    if method.token_multiple:
        left, length = _LABELS + _RATES + _GAP, _TOKENS * method.token_multiple / most
        parts += [_bar(left, y, length), _text(left + length + 6, y + 4, f"{method.token_multiple:.1f}")]
    return parts


def _bar(x: float, y: float, length: float) -> str:
    return f'<rect x="{x}" y="{y - 10}" width="{length:.1f}" height="20" fill="{_BAR}"/>'


def _text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'
