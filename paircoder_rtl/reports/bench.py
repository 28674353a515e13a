"""A benchmark's result as a table, which reads well at a terminal and as Markdown."""

from collections.abc import Callable

from paircoder_rtl.benchmarking.results import ONE_CALL, REFERENCES, BenchResult, MethodSummary

_UNFINISHED_SHOWN = 5


def bench_markdown(result: BenchResult) -> str:
    model = f" with {result.setup.model}" if result.setup.model else ""
    headline = f"{result.setup.suite}{model}: {result.passed} of {result.total} pass ({result.method})"
    return "\n\n".join(part for part in (headline, _table(result), "\n".join(_notes(result))) if part) + "\n"


def bench_columns(result: BenchResult) -> dict[str, list[str]]:
    """Each column's heading and its cell for each method. A column with nothing to say is left out."""
    cells: dict[str, Callable[[MethodSummary], str]] = {
        "Method": lambda m: m.name,
        "Passed": lambda m: f"{m.passed}/{m.graded}",
        **{f"pass@{k} (95% CI)": _rate(k) for k in sorted({r.k for m in result.methods for r in m.pass_at})},
        "Fixed": lambda m: f"{len(m.fixed)}/{m.fixable}" if _revises(m) else "",
        "Broke": lambda m: str(len(m.broke)) if _revises(m) else "",
        "Wrong pass": lambda m: f"{len(m.false_passes)}/{m.claimed}" if _revises(m) else "",
        "Synthesize": lambda m: "" if m.synthesize is None else f"{m.synthesize:.0%}",
        "Tokens": lambda m: f"{'~' * m.estimated}{m.token_multiple:.1f}x" if m.token_multiple else "",
        "Cost": lambda m: "" if m.cost is None else f"${m.cost:.2f}",
        "Time": lambda m: f"{m.seconds:.0f} s" if m.seconds else "",
    }
    columns = {heading: [cell(method) for method in result.methods] for heading, cell in cells.items()}
    return {heading: column for heading, column in columns.items() if any(column)}


def _revises(method: MethodSummary) -> bool:
    return method.token_multiple is not None and method.name != ONE_CALL


def _rate(k: int) -> Callable[[MethodSummary], str]:
    return lambda m: "".join(f"{r.rate:.2f} ({r.low:.2f}-{r.high:.2f})" for r in m.pass_at if r.k == k)


def _table(result: BenchResult) -> str:
    padded = []
    for heading, cells in bench_columns(result).items():
        width = max(map(len, [heading, *cells]))
        padded.append([cell.ljust(width) for cell in (heading, "-" * width, *cells)])
    return "\n".join(f"| {' | '.join(row)} |" for row in zip(*padded, strict=True))


def _notes(result: BenchResult) -> list[str]:
    notes = []
    for method in result.methods:
        lists = {"fixed": method.fixed, "broke": method.broke, "wrongly passed": method.false_passes}
        notes += [f"- {method.name} {what}: {', '.join(names)}" for what, names in lists.items() if names]
    if any(method.estimated for method in result.methods):
        notes.append("- ~ Tokens are estimated from the length of the text: the seat reported no counts.")
    notes += [
        f"- Defective, and still counted: {problem.name}. Its reference fails ({outcome.detail})"
        for problem in result.problems
        for outcome in problem.outcomes
        if outcome.method == REFERENCES and not outcome.passed
    ]
    if result.unfinished:
        notes.append(
            f"- Unfinished, and counted as failing: {len(result.unfinished)}. The same command resumes."
        )
        by_reason = {entry.reason: entry for entry in reversed(result.unfinished)}
        notes += [
            f"  - {e.problem}, {e.method}: {e.reason}" for e in [*by_reason.values()][-_UNFINISHED_SHOWN:]
        ]
    return notes
