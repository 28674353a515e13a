"""A gate's result as lines of text: a line for each target, and detail only where something is wrong."""

import sys
import textwrap

from paircoder_rtl.gating.result import METRIC_STAGES, GateResult, TargetVerdict
from paircoder_rtl.reports.progress import say
from paircoder_rtl.reports.terminal import paint, printable
from paircoder_rtl.verdict import clip

_ERRORS_SHOWN = 10
_UNITS = {"luts": "generic LUTs", "flip_flops": "flip-flops", "fmax_mhz": "MHz", "kill_rate": "kill rate"}


def print_progress(target: TargetVerdict) -> None:
    say(f"  {_one_line(target.name)}: {paint(target.status, target.status, sys.stderr)}")


def print_gate(result: GateResult) -> None:
    width = min(max((len(target.name) for target in result.targets), default=0), 40)
    for target in result.targets:
        status = paint(f"{target.status:<13}", target.status, sys.stdout)
        print(f"{status}{_one_line(target.name):<{width}}  {', '.join(_facts(target))}".rstrip())
    for target in result.targets:
        if target.status != "pass":
            print(f"\n{_one_line(target.name)}:\n{textwrap.indent(printable(_trouble(target)), '  ')}")
    remarks = [*result.notes, *(f"Target removed: {name}" for name in result.removed)]
    if any(finding.severity == "warning" for target in result.targets for finding in target.findings):
        remarks.append(
            "Warnings do not fail the gate; --json and --sarif list them, with what was not checked."
        )
    if remarks:
        print("\n" + printable("\n".join(remarks)))
    headline = result.headline + f" ({result.caveat})" * bool(result.caveat)
    print(f"\n{paint(result.status.upper(), result.status, sys.stdout)}: {headline}")


def _facts(target: TargetVerdict) -> list[str]:
    facts = [f"{target.tests_passed} tests" if target.tests_passed else "no test ran"]
    for metric in METRIC_STAGES:
        if (value := target.metric(metric)) is not None:
            facts.append(f"{target.changes.get(metric) or format(value, 'g')} {_UNITS[metric]}")
    facts += [f"equivalence of {_one_line(name)}: {proof}" for name, proof in target.modules.items()]
    facts += ["weak test"] * target.has_weak_test
    warnings = sum(finding.severity == "warning" for finding in target.findings)
    counts = {"warning(s)": warnings, "accepted": len(target.accepted)}
    return facts + [f"{count} {what}" for what, count in counts.items() if count]


def _trouble(target: TargetVerdict) -> str:
    errors = [finding for finding in target.findings if finding.severity == "error"]
    lines = [clip(str(finding), 1000) for finding in errors[:_ERRORS_SHOWN]]
    if len(errors) > _ERRORS_SHOWN:
        lines.append(f"and {len(errors) - _ERRORS_SHOWN} more; --json lists them all")
    for stage in target.stages:
        if stage.status in ("fail", "inconclusive"):
            lines += [str(finding) for finding in stage.findings if finding.severity == "note"]
            lines += [stage.evidence, *(f"{kept.kind}: {kept.path}" for kept in stage.attachments)]
        if stage.status != "pass" and stage.required and not errors:
            lines.append(f"{stage.name}: {stage.status} ({stage.summary})")
    return "\n".join(filter(None, lines))


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())
