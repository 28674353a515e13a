"""A gate's result as Markdown, for a step summary or a pull request."""

import re

from paircoder_rtl.gating.result import METRIC_STAGES, GateResult, TargetVerdict
from paircoder_rtl.reports.reason import reason_of
from paircoder_rtl.reports.terminal import printable
from paircoder_rtl.toolchain.stamp import Stamp
from paircoder_rtl.verdict import clip

# GitHub drops a summary of more than 1 MiB.
_MOST_ROWS = 300
_MOST_DETAILED = 20
_TITLES = {
    "luts": "Generic LUTs",
    "flip_flops": "Generic flip-flops",
    "fmax_mhz": "Fmax (MHz)",
    "kill_rate": "Kill rate",
}


def markdown(result: GateResult) -> str:
    targets = result.worst_first()
    lines = [
        f"## paircoder-rtl: {result.status}" + f" ({result.caveat})" * bool(result.caveat),
        "",
        result.headline + (f", against {result.base[:12]}" if result.base else ""),
        "",
    ]
    if targets:
        metrics = [metric for metric in METRIC_STAGES if any(t.metric(metric) is not None for t in targets)]
        header = ["Target", "Status", "Tests", *(_TITLES[metric] for metric in metrics), "Accepted"]
        header += ["Equivalence"] * any(target.modules for target in targets)
        rows = [_row(target, metrics)[: len(header)] for target in targets[:_MOST_ROWS]]
        if any(target.status != "pass" or target.has_weak_test for target in targets):
            header.append("Reason")
            rows = [[*row, _text(reason_of(it) or it.caveat)] for row, it in zip(rows, targets, strict=False)]
        lines += [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)] + [""]
    if len(targets) > _MOST_ROWS:
        lines += [f"and {len(targets) - _MOST_ROWS} more targets", ""]
    for target in [target for target in targets if target.status != "pass"][:_MOST_DETAILED]:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", target.evidence))])
        lines += [f"### {_text(target.name)}", "", fence, printable(target.evidence), fence, ""]
    gaps = dict.fromkeys(f"Not checked: {gap}" for target in targets for gap in target.not_checked)
    remarks = [*result.notes, *(f"Target removed: {name}" for name in result.removed), *gaps]
    lines += [f"- {_text(remark)}" for remark in remarks[:_MOST_ROWS]]
    return "\n".join([*lines, "", stamp_line(result.stamped())]) + "\n"


def stamp_line(made: Stamp) -> str:
    return " · ".join(map(_text, (made.date, made.command, made.versions_text)))


def _row(target: TargetVerdict, metrics: list[str]) -> list[str]:
    cells = [target.name, target.status, target.tests_passed]
    for metric in metrics:
        value = target.metric(metric)
        cells.append(str(target.changes.get(metric) or ("" if value is None else f"{value:g}")))
    cells += [
        str(len(target.accepted) or ""),
        ", ".join(f"{name}: {proof}" for name, proof in target.modules.items()),
    ]
    return [_text(cell) for cell in cells]


def _text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", " ".join(printable(clip(text, 500)).split()))
