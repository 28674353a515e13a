"""The verdict of the run as a whole, and the files that it leaves in its folder."""

from collections.abc import Mapping
from itertools import pairwise

from paircoder_rtl.pair import assumptions, guidance, questions, ranking, tester, update
from paircoder_rtl.pair.folder import sha256
from paircoder_rtl.pair.judge import accusations
from paircoder_rtl.pair.record import RECORD_NAME, Attempt
from paircoder_rtl.pair.state import Run
from paircoder_rtl.verdict import Blame, Finding, StageResult, Verdict

VERDICT_NAME = "verdict.json"


def save(run: Run) -> None:
    """Write down where the run stands. Until it is concluded, that is never a pass."""
    # A resumed run first goes over old ground, where it has less to show than the folder holds.
    if run.record.calls <= run.calls_saved:
        return
    unfinished = _error("unfinished", "tool", "The run has not finished; the same command resumes it.")
    chosen = _choose(run)
    write_out(run, chosen, _overall(run, chosen, [], [unfinished], doubt="tool"))


def conclude(run: Run, reason: str, outage: bool = False) -> None:
    record = run.record
    record.reason, record.finished = reason, not outage
    run.judge.distrust_saved()
    chosen = _choose(run)
    findings = [
        _error("unavailable", "tool", f"{reason}. Once that is mended, the same command resumes the run.")
    ] * outage
    quality: list[StageResult] = []
    if chosen is None or record.method == "one-call":
        findings = findings or [_error("nothing-checked", "tool", f"Nothing was checked: {reason}.")]
    elif run.verify(chosen).status == "pass":
        if run.test and record.method == "full":
            quality = tester.measure(run, chosen, run.test).stages
        if run.test is None and (run.wants_test or _is_untested(run)):
            findings.append(_error("no-test", "test", f"No generated test ran: {reason}."))
        if update.is_untested(run, chosen):
            message = "The design from before the change passes the test too, so the change is not checked."
            findings.append(_error("change-untested", "test", message))
        if not chosen.accepted and not run.stands_unaccepted:
            findings.append(
                _warning("not-accepted", f"The Navigator has not accepted this result: {reason}.")
            )
    findings += [_error("open-question", "spec", question.question) for question in record.questions]
    for answer in questions.unused_answers(run) if not outage else ():
        run.note(f'No question was open for the answer "{answer}", so it was not used. Put it in the spec.')
    for note in guidance.unheard(run) if not outage else ():
        run.note(note)
    if chosen and chosen.number <= _unguided(run) and not chosen.accepted:
        run.note("The result was written before your last guidance, and may not follow it.")
    notes = [*(chosen.notes if chosen else []), *record.notes]
    findings += _weakenings(run) + [_warning("note", note) for note in notes]
    doubt: Blame | None = "spec" if record.questions else "tool" if outage else None
    write_out(run, chosen, _overall(run, chosen, quality, findings, doubt), final=True)


def _is_untested(run: Run) -> bool:
    return run.judge.has_tests and not run.start.tests and not run.start.editing


def _choose(run: Run) -> Attempt | None:
    if run.leader:
        return run.leader
    choose = ranking.best if run.settings.method == "full" else ranking.best_as_published
    attempts = run.record.attempts
    guided = [it for it in attempts[_unguided(run) :] if it.verdict and it.verdict.status == "pass"]
    return choose(guided or attempts) if attempts else None


def _unguided(run: Run) -> int:
    return max((it.attempts for it in run.record.guidance if it.round), default=0)


def _overall(
    run: Run, chosen: Attempt | None, quality: list[StageResult], findings: list[Finding], doubt: Blame | None
) -> Verdict:
    """While there is `doubt`, what the generated test holds against the design is not the design's fault."""
    verdict = chosen.verdict if chosen and chosen.verdict else Verdict(status="inconclusive")
    unproven = accusations(verdict, run.test) if doubt else []
    stages = [_reblamed(stage, unproven, doubt) if doubt else stage for stage in verdict.stages]
    own = StageResult.judged("pair", findings, summary=run.record.reason)
    own.status = Verdict.of([*stages, *quality, own]).status
    overall = Verdict.of([*stages, *quality, own], score=verdict.score, **verdict.subject)
    # The domain's own gaps may belong to no stage.
    overall.not_checked = list(dict.fromkeys([*verdict.not_checked, *overall.not_checked]))
    return overall


def _reblamed(stage: StageResult, unproven: list[Finding], blame: Blame) -> StageResult:
    if not any(finding in unproven for finding in stage.findings):
        return stage
    findings = [f.model_copy(update={"blame": blame}) if f in unproven else f for f in stage.findings]
    status = StageResult.judged(stage.name, findings).status
    return stage.model_copy(update={"findings": findings, "status": status})


def _weakenings(run: Run) -> list[Finding]:
    changes = run.record.test_changes
    findings = [
        _warning(
            "checks-dropped",
            f"When the test was {change.kind} in round {change.round}, {len(change.dropped_checks)} check(s) "
            f"were dropped or changed: {'; '.join(change.dropped_checks[:3])}",
        )
        for change in changes
        if change.dropped_checks
    ]
    measured = [(change, change.strength) for change in changes if change.strength is not None]
    return findings + [
        _warning(
            "test-weakened", f"In round {change.round} the test's strength fell from {old:.0%} to {new:.0%}."
        )
        for (_, old), (change, new) in pairwise(measured)
        if new < old
    ]


def write_out(
    run: Run, chosen: Attempt | None, verdict: Verdict, final: bool = False, more: Mapping[str, bytes] = {}
) -> None:
    record = run.record
    texts = dict(chosen.candidate.files) if chosen else {}
    record.files = list(texts)
    record.reused = run.brief.craft.built_on(texts)
    if run.test:
        texts[run.test.name] = run.test.text
    files = {name: text.encode(errors="replace") for name, text in texts.items()}
    record.test = run.test.name if run.test else None
    record.digests = {name: sha256(content) for name, content in files.items()}
    record.best = chosen.number if chosen else None
    record.assumptions = assumptions.current(run, chosen)
    record.verdict, record.status = verdict, verdict.status
    record.seconds = round(run.budget.elapsed, 2)

    for attachment in verdict.attachments if final else ():
        if attachment.path.is_file():
            files.setdefault(attachment.path.name, attachment.path.read_bytes())
    for name, text in _extras(run, chosen).items():
        if run.folder.may_write(name):
            files.setdefault(name, text.encode(errors="replace"))
        elif final:
            run.note(f"{run.folder.root / name} was not written, since a file of yours is in its way.")
    files |= more
    files[VERDICT_NAME] = verdict.model_dump_json(indent=2).encode()
    files[RECORD_NAME] = record.model_dump_json(indent=2).encode()
    for name, content in files.items():
        run.folder.write(name, content)
    run.folder.remove_all_but(set(files))


def _extras(run: Run, chosen: Attempt | None) -> dict[str, str]:
    """Copies for the user to keep. No verdict rests on them."""
    if chosen is None or run.leader or run.start.editing:
        return {}
    spec = {assumptions.UNDERSTOOD_NAME: assumptions.understood(run.record)}
    return run.brief.craft.by_part(chosen.candidate.files) | spec | update.patches(run, chosen)


def _error(rule: str, blame: Blame, message: str) -> Finding:
    return Finding(rule=rule, blame=blame, message=message)


def _warning(rule: str, message: str) -> Finding:
    return Finding(rule=rule, severity="warning", blame="test", message=message)
