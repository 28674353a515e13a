"""A run at a terminal: progress on standard error as it happens, the result on standard output."""

import shlex
import sys
import textwrap
from pathlib import Path

from paircoder_rtl.design.files import shown
from paircoder_rtl.optimizing.result import OptimizeResult
from paircoder_rtl.pair.events import Event
from paircoder_rtl.pair.record import Question, RunRecord, Update
from paircoder_rtl.pair.shelf import listed
from paircoder_rtl.pair.update import PATCH_NAME, TEST_PATCH_NAME
from paircoder_rtl.reports.progress import say
from paircoder_rtl.reports.terminal import paint, print_verdict, printable
from paircoder_rtl.verdict import clip

_REVIEW_SHOWN = 1500
_DETAIL_SHOWN = 24
_PATCH_SHOWN = 6000


def print_event(event: Event) -> None:
    text = printable(event.text)
    match event.kind:
        case "round":
            text = f"\n{text}"
        case "asking":
            text = f"  {text}..."
        case "replied":
            text = f"  spent so far: {text}"
        case "review":
            text = textwrap.indent(clip(text, _REVIEW_SHOWN), "  | ", lambda line: True)
        case "test" | "dispute" | "switch" | "failed" | "changed":
            text = f"  {clip(text, _REVIEW_SHOWN)}"
    lines = printable(event.detail).splitlines() if sys.stderr.isatty() else []
    more = [f"... and {len(lines) - _DETAIL_SHOWN} more lines"] * (len(lines) > _DETAIL_SHOWN)
    detail = [
        paint(f"    {clip(line, 200)}", line[:1] * (event.kind == "changed"), sys.stderr)
        for line in [*lines[:_DETAIL_SHOWN], *more]
    ]
    say("\n".join([paint(text, event.kind, sys.stderr), *detail]))


def ask_at_terminal(question: Question) -> str | None:
    """None where nobody is there to answer."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return None
    hint = (
        "a letter or your own words; Enter takes the default" if question.options else "Enter leaves it open"
    )
    print(f"\n{_question(question)}\nYour answer ({hint}): ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline()


def print_run(record: RunRecord, closing: str = "") -> None:
    if isinstance(record, OptimizeResult):
        closing = _gains(record)
    elif record.update and record.files:
        closing = _difference(record.out, record.update)
    print()
    print_verdict(record.verdict, copied_to=record.out)
    lines = []
    if record.assumptions:
        lines += ["", "Assumptions, where the spec is open:", *(f"  - {text}" for text in record.assumptions)]
    for question in record.questions:
        lines += ["", _question(question)]
    if record.questions:
        lines.append('Run the same command again with --answer "..." for each question, in order, to go on.')
    if record.sent:
        lines += [
            "",
            f"Sent to the model from the context: {listed(record.sent)}. `sent` in run.json names all.",
        ]
    if record.reused:
        lines.append(f"Built on: {', '.join(shown(path, Path()) for path in record.reused)}")
    if record.rounds or record.calls:
        cost = f", ${record.cost:.4f}" if record.cost else ""
        lines += [
            "",
            f"{record.rounds} round(s), {record.switches} switch(es), {record.tokens:,} tokens{cost}",
        ]
        names = [*record.files, *filter(None, [record.test])]
        lines.append(f"In {record.out}: {', '.join([*names, 'report.html'])}")
    print(printable("\n".join([*lines, *filter(None, [closing])])))


def patch_advice(record: RunRecord, patch: Path | None, root: Path, applied: bool) -> str:
    if patch is None:
        return f"No patch: {record.reason}."
    text = clip(patch.read_text(encoding="utf-8", errors="replace"), _PATCH_SHOWN)
    if applied:
        return f"\n{text}\nApplied to your files. The patch is {patch}"
    warning = "" if record.status == "pass" else "The run is inconclusive, so read the patch first. "
    return f"\n{text}\nYour files are unchanged. {warning}To apply: {_git_apply(patch, root)}"


def _difference(out: Path, update: Update) -> str:
    patch = out / PATCH_NAME
    design = patch.read_text(encoding="utf-8", errors="replace") if patch.is_file() else ""
    parts = ["The spec changed:", update.difference, "", "The design changed:", design or "(not at all)"]
    text = "\n".join(clip(part, _PATCH_SHOWN) for part in parts)
    return f"\n{text}\nThe patches against {update.of} are {PATCH_NAME} and {TEST_PATCH_NAME}."


def _gains(result: OptimizeResult) -> str:
    lines = ["", *result.account()]
    others = [it for it in result.trade_offs if it.patch and it.attempt != result.best]
    lines += [f"Another trade-off, {it.patch}: {it.figures}" for it in others]
    if result.patch is None:
        return "\n".join([*lines, f"No patch: {result.reason}."])
    if result.applied:
        return "\n".join([*lines, f"Applied to your files. The patch is {result.patch}"])
    return "\n".join([*lines, f"Your files are unchanged. To apply: {_git_apply(result.patch, result.root)}"])


def _git_apply(patch: Path, root: Path) -> str:
    return shlex.join(["git", *([] if root == Path.cwd() else ["-C", str(root)]), "apply", str(patch)])


def _question(question: Question) -> str:
    quotes = [f'  The spec says: "{quote}"' for quote in question.quotes]
    trace = [textwrap.indent(question.trace, "  ")] if question.trace else []
    options = [f"  ({chr(97 + n)}) {text}{' [default]' * (not n)}" for n, text in enumerate(question.options)]
    return printable("\n".join([f"Question: {question.question}", *quotes, *trace, *options]))
