"""The outcomes of the properties as a stage's result."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from paircoder_rtl.design.properties import written_assertions
from paircoder_rtl.formal.checking import HORIZON
from paircoder_rtl.formal.explicit import UnprovableError
from paircoder_rtl.formal.results import Formal, PropertyResult
from paircoder_rtl.oracle.formal.attached import bus_gaps
from paircoder_rtl.oracle.formal.failures import Failure, failures_of
from paircoder_rtl.oracle.formal.proving import Decided, Proofs
from paircoder_rtl.oracle.formal.view import UnreadableError
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.verdict import Blame, Finding, Metric, StageResult, clip

NAME = "formal"
_ALWAYS_COUNTED = ("proved", "failed", "bounded", "unsupported")
_LISTED = 6
_NO_PROOF = "which is not a proof. A longer --timeout looks further."
_OPEN: dict[str, tuple[str, Blame]] = {
    "bounded": ("formal-bounded", "tool"),
    "unknown": ("formal-unknown", "tool"),
    "unsupported": ("formal-unsupported", "tool"),
    "vacuous": ("vacuous-assertion", "test"),
    "unreachable": ("cover-unreachable", "test"),
}


def report(job: Job, proofs: Proofs, *, asked: bool) -> StageResult:
    """Unasked, nothing but a counterexample counts: all else that is open goes under `not_checked`."""
    decided = proofs.decided
    failures = failures_of(job, [each for each in decided if each.result.outcome == "failed"])
    findings, gaps = [_failed(job, failure) for failure in failures], []
    doubts = [_trouble(job, error) for error in proofs.troubles] + list(_contradiction(job, proofs))
    for group in _told_together(decided):
        each = group[0]
        if each.result.outcome in _OPEN and not (each.result.outcome == "vacuous" and proofs.contradictory):
            rule, blame = _OPEN[each.result.outcome]
            # What a model wrote, a model can write another way.
            if each.result.outcome == "unsupported" and (each.test or job.checks.generated):
                blame = "test"
            words = _open_words(each.result) if len(group) == 1 else _bounded_rules(group)
            doubt = _finding(job, each, rule, words, blame=blame)
            if each.test and _may_follow_from_a_fault(job, each, failures):
                gaps.append(doubt.message)
                continue
            if _is_only_a_gap(each):
                gaps.append(doubt.message)
            else:
                doubts.append(doubt)
    doubts += proofs.of_tests
    counts = Counter[str](each.result.outcome for each in decided)
    if not doubts and counts.keys() <= {"assumed"}:
        message = "there is nothing to prove: the design has no assertion or cover, and no bus rule binds it"
        doubts.append(job.finding("nothing-to-prove", message, None, blame="test"))
    elif not (
        doubts or failures or any(it.result.outcome == "proved" or _is_own_cover(it) for it in decided)
    ):
        doubts.append(job.finding("formal-unknown", "no rule of a bus was proved", None, blame="tool"))
    if asked:
        findings += doubts
    else:
        gaps += [f"bus rules: {doubt.message}" for doubt in doubts]
    metrics: dict[str, Metric] = dict.fromkeys(_ALWAYS_COUNTED, 0)
    metrics |= counts
    shown = [failure for failure in failures if failure.account]
    formal = Formal(
        properties=[each.result for each in decided], assumptions=list(_taken_for_granted(proofs))
    )
    result = StageResult.judged(
        NAME,
        findings,
        summary=_summary(counts, decided),
        required=asked,
        metrics=metrics,
        evidence="\n\n".join(failure.text for failure in shown[:2]),
        not_checked=[*gaps, *_gaps(job, proofs, asked), *bus_gaps(job)],
        attachments=[each for failure in shown for each in failure.attachments],
        details=formal.model_dump() | {"failures": [it.account.model_dump() for it in shown if it.account]},
    )
    if doubts and result.status == "pass":
        result.status = "skipped"
    return result


def _is_only_a_gap(decided: Decided) -> bool:
    return decided.rule.warns or decided.is_excused or bool(decided.checker and decided.checker.is_guess)


def _told_together(decided: Sequence[Decided]) -> list[list[Decided]]:
    """The bounded rules of one bus share a cause and a remedy. Every other property stands alone."""
    groups: dict[object, list[Decided]] = {}
    for number, each in enumerate(decided):
        result = each.result
        is_shared = result.outcome == "bounded" and result.kind == "assert" and each.checker and not each.test
        key = (result.checker, result.unit, _is_only_a_gap(each)) if is_shared else number
        groups.setdefault(key, []).append(each)
    return list(groups.values())


def _bounded_rules(group: Sequence[Decided]) -> str:
    results = [each.result for each in group]
    return (
        f"{len(results)} rules of `{results[0].checker}` ({_listed([each.label for each in results])}) hold "
        f"for the first {min(each.depth or 0 for each in results)} {results[0].unit}s, {_NO_PROOF}"
    )


def _may_follow_from_a_fault(job: Job, decided: Decided, failures: Sequence[Failure]) -> bool:
    """A design that is wrong anyway may never do what a test's property waits for."""
    if decided.result.outcome not in ("vacuous", "unreachable"):
        return False
    simulated = job.result("simulate")
    return any(not it.decided.rule.warns for it in failures) or bool(simulated and simulated.status == "fail")


def _is_own_cover(decided: Decided) -> bool:
    return decided.result.kind == "cover" and (not decided.checker or bool(decided.test))


def _starts(decided: Sequence[Decided]) -> list[str]:
    return list(dict.fromkeys(str(each.judged.machine.held) for each in decided if each.judged))


def _summary(counts: Counter[str], decided: Sequence[Decided]) -> str:
    words = {"reached": "covered", "unreachable": "cover unreachable"}
    order = sorted(
        counts.keys() - {"assumed"}, key=lambda outcome: (outcome != "proved", outcome != "failed", outcome)
    )
    if not order:
        return "nothing proved"
    starts = (
        _starts(decided) if any(it.judged and it.judged.machine.circuit.registers for it in decided) else []
    )
    parts = [f"{counts[outcome]} {words.get(outcome, outcome)}" for outcome in order]
    parts += [f"under {counts['assumed']} assumption{'s' * (counts['assumed'] > 1)}"] * bool(
        counts["assumed"]
    )
    return ", ".join([*parts, *starts * (len(starts) == 1)])


def _finding(job: Job, decided: Decided, rule: str, message: str, **fields: Any) -> Finding:
    statement = decided.watch.statement
    finding = job.finding(rule, message, (statement.file, statement.line), **fields)
    if decided.test:
        finding.file, finding.line = decided.result.file, decided.result.line
        finding.test = None if finding.blame == "tool" else decided.test.name
    return finding


def _failed(job: Job, failure: Failure) -> Finding:
    decided = failure.decided
    is_warning = decided.rule.warns
    finding = _finding(job, decided, decided.rule.finding, failure.message)
    finding.severity = "warning" if is_warning else "error"
    if decided.checker and failure.account and failure.account.lines:
        finding.file, finding.line = failure.account.lines[0].file, failure.account.lines[0].line
    return finding


def _open_words(result: PropertyResult) -> str:
    name, is_cover = f"`{result.name}`", result.kind == "cover"
    if result.outcome == "bounded":
        seen = "is not reached in" if is_cover else "holds for"
        return f"{name} {seen} the first {result.depth} {result.unit}s, {_NO_PROOF}"
    left = "used" if result.kind == "assume" else "checked"
    return {
        "unknown": f"{name} is not decided: {result.reason}",
        "unsupported": f"{name} is not {left}. Not supported: {result.reason}",
        "vacuous": f"{name} holds only because {result.reason}",
        "unreachable": f"the cover {name} can never be reached",
    }[result.outcome]


def _trouble(job: Job, error: UnprovableError) -> Finding:
    place = error.place if isinstance(error, UnreadableError) else None
    if isinstance(error, UnreadableError) and not error.by_tool:
        return job.finding("properties-broken", f"with the assertions read: {error}", place, blame="test")
    return job.finding("formal-unknown", f"nothing is proved: {error}", place, blame="tool")


def _contradiction(job: Job, proofs: Proofs) -> Iterator[Finding]:
    if assumptions := proofs.contradictory:
        message = (
            f"no inputs keep the assumptions ({_listed([each.name for each in assumptions])}) "
            f"for {HORIZON} cycles {' or '.join(_starts(proofs.decided))}, so the proofs show nothing"
        )
        own = [each.statement for each in assumptions if each.statement.file in job.sources.origins]
        place = (own[0].file, own[0].line) if own else None
        yield job.finding("assumptions-contradict", message, place, blame="test")


def _taken_for_granted(proofs: Proofs) -> Iterator[str]:
    for start in _starts(proofs.decided):
        yield f"The properties are checked {start}. Any reset may come later, at any time."
    if any(view.lowered.reads_hidden_code for view in proofs.views):
        yield "Code that is hidden from synthesis holds assertions, so all such code is part of the design."


def _gaps(job: Job, proofs: Proofs, asked: bool) -> Iterator[str]:
    if doubtful := [it.result.name for it in proofs.decided if it.judged and it.judged.may_be_vacuous]:
        yield f"whether these proved assertions are ever triggered: {_listed(doubtful)}"
    if not asked or not proofs.views:
        return
    view = proofs.views[0]
    read = {(each.file, each.line) for each in view.lowered.statements}
    checked = {(each.watch.statement.file, each.watch.statement.line) for each in proofs.decided}
    missed = [place for place in written_assertions(job.sources, job.top) if place not in checked]
    for was_read, why in (
        (False, "in `ifdef branches that are not taken"),
        (True, "that parameters switch off"),
    ):
        if (places := [place for place in missed if (place in read) == was_read]) and not proofs.troubles:
            yield f"assertions {why}: " + _listed(
                [f"{job.sources.origin(file)}:{line}" for file, line in places]
            )
    if job.elaboration.parameters and any(each.result.outcome == "proved" for each in proofs.decided):
        yield "the proofs at other parameter values"


def _listed(names: Sequence[str]) -> str:
    names = list(dict.fromkeys(names))
    more = f" and {len(names) - _LISTED} more" * (len(names) > _LISTED)
    return clip(", ".join(names[:_LISTED]), 400) + more
