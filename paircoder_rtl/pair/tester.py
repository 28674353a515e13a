"""The generated test, from its blind first version through every change.

Only the tester seat writes it. That seat never drives and is never sent a candidate, so the seat that
holds the keyboard cannot weaken the test that judges it.
"""

import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from paircoder_rtl.pair import exemptions
from paircoder_rtl.pair.domain import Test
from paircoder_rtl.pair.edits import apply_edits, read_edits
from paircoder_rtl.pair.judge import accusations, defects
from paircoder_rtl.pair.record import Attempt, ChangeKind, Review, TestChange
from paircoder_rtl.pair.replies import (
    MalformedReplyError,
    labelled,
    read_assumptions,
    read_code,
    read_quotes,
    split_reply,
)
from paircoder_rtl.pair.roles import read_objection
from paircoder_rtl.pair.seats import TESTER, UnusableReplyError
from paircoder_rtl.pair.state import Run
from paircoder_rtl.verdict import Verdict, clip

_REPAIRS = 2
_HARDENINGS = 3
_CHECK = re.compile(r"\b(assert|expect|check|require)\w*", re.IGNORECASE)
_REASON_KEPT = 1500
_LACKS_ONLY_STIMULUS = 0.7
"""A test this strong has a model of the spec in it, so its author gets the spec again only on request."""
_NEED_SPEC = "NEED SPEC"


def examine(run: Run, attempt: Attempt) -> Verdict:
    """Judge a candidate by a test that runs and, once it passes, by one as strong as can be had."""
    ensure_test(run, attempt)
    exemptions.seek(run, run.verify(attempt))
    while run.verify(attempt).status == "pass":
        run.checkpoint()
        if not _strengthen(run, attempt, run.settings.rounds, []):
            break
    return run.verify(attempt)


def harden(run: Run, original: Attempt) -> str | None:
    """Get a test that a design in use passes, and as strong a one as can be had.

    Returns why not, if the test's author holds that the design breaks the spec.
    """
    ensure_test(run, original)
    objection = _reconcile(run, original)
    in_vain: list[str] = []
    while objection is None and (passing := run.test):
        tried = len(in_vain)
        if not _strengthen(run, original, _HARDENINGS - tried, in_vain):
            # Nothing can be done with a test that is too weak, so a miss is worth another request.
            if len(in_vain) == tried:
                break
        elif doubt := _reconcile(run, original):
            run.note(f"A stronger test fails the original, and was set aside: {clip(doubt, _REASON_KEPT)}")
            adopt(run, passing, "amended", doubt)
            break
    return objection


def _reconcile(run: Run, original: Attempt) -> str | None:
    for _ in range(_REPAIRS + 1):
        verdict = run.verify(original)
        if not accusations(verdict, run.test):
            return None
        ground = (
            "This design is in use and is believed to meet the spec, so look for the fault in the test "
            f"first: in its model, its timing or a demand that the spec does not make.\n{verdict.evidence}"
        )
        if objection := amend(run, original, ground):
            return objection
    return next((failure.message for failure in accusations(run.verify(original), run.test)), None)


def ensure_test(run: Run, attempt: Attempt) -> None:
    """Write the test as soon as there is an interface to write it for, and repair it if it cannot run."""
    if run.wants_test and run.test is None:
        if run.start.draft_test is not None:
            adopt(run, as_test(run, run.start.draft_test), "given")
        elif run.judge.interface(attempt.candidate):
            first = request(run, attempt, "write_test", "writing the test from the spec", None)
            if isinstance(first, Test):
                adopt(run, first, "written")
    if run.test and (problems := defects(run.verify(attempt), run.test)):
        repaired = runnable(run, attempt, run.test)
        if repaired and not _acquits(run, repaired):
            adopt(run, repaired, "repaired", "\n".join(map(str, problems)))


def show(run: Run, attempt: Attempt, review: Review) -> Test | None:
    """The test with a new case for what the Navigator found by reading. It is not yet adopted."""
    trial = request(run, attempt, "extend_test", "adding a case for the review", run.test, review=review)
    trial = runnable(run, attempt, trial) if isinstance(trial, Test) else None
    return trial if trial and not _acquits(run, trial) else None


def amend(run: Run, attempt: Attempt, ground: str) -> str | None:
    """Have the test corrected on a ground from the spec. Returns why not, if it stays as it is."""
    failures = accusations(run.verify(attempt), run.test)
    answer = request(
        run,
        attempt,
        "amend_test",
        "reconsidering the test",
        run.test,
        ground=ground,
        failures=failures,
        assumed=run.test_assumptions,
    )
    if isinstance(answer, str):
        return answer
    amended = runnable(run, attempt, answer) if answer else None
    if amended is None or amended == run.test:
        return "The test's author gave no changed test that runs."
    run.assumed_by.setdefault(amended.text, []).extend(read_assumptions(ground))
    adopt(run, amended, "amended", ground)
    return None


def measure(run: Run, attempt: Attempt, test: Test) -> Verdict:
    """Judge the current test against a candidate that passes it."""
    quality = run.judge.qualify(attempt.candidate, test)
    changes = run.record.test_changes
    changes[-1].strength = quality.score
    return quality


def _strengthen(run: Run, attempt: Attempt, most: int, in_vain: list[str]) -> bool:
    """One request for a stronger test. False when there is no need, no budget or no gain.

    Lines that were added with no gain join `in_vain`, which the next request shows.
    """
    if run.test is None:
        return False
    exemptions.seek(run, measure(run, attempt, run.test))
    before = measure(run, attempt, run.test)
    faulted = any(f.severity == "error" and f.blame == "test" for f in before.findings)
    weak = before.score is not None and before.score < run.settings.strength
    spent = sum(change.kind == "strengthened" for change in run.record.test_changes)
    if not (faulted or weak) or spent >= most:
        return False
    fields: dict[str, Any] = {"quality": before, "in_vain": list(in_vain)}
    ask = partial(request, run, attempt, "strengthen_test", "strengthening the test", run.test, **fields)
    is_lean = run.version > 1 and not (faulted or run.start.editing or run.leader)
    is_lean = is_lean and (before.score or 0) >= _LACKS_ONLY_STIMULUS
    trial = ask(spec="") if is_lean else _NEED_SPEC
    trial = ask() if trial == _NEED_SPEC else trial
    trial = runnable(run, attempt, trial) if isinstance(trial, Test) else None
    if trial is None or _acquits(run, trial):
        run.tell("test", "No stronger test came back; the test stays as it is")
        return False
    if not accusations(run.try_test(attempt, trial), trial):
        after = run.judge.qualify(attempt.candidate, trial)
        if (after.status == "pass", after.score or 0) <= (before.status == "pass", before.score or 0):
            run.tell("test", "The new version is no stronger; the test stays as it is")
            known = set(run.test.text.split("\n"))
            in_vain.append("\n".join(line for line in trial.text.split("\n") if line not in known))
            return False
    adopt(run, trial, "strengthened", before.evidence)
    return True


def runnable(run: Run, attempt: Attempt, test: Test) -> Test | None:
    """The test once it runs, or None. Its author is told only of the test's own errors."""
    for _ in range(_REPAIRS):
        problems = defects(run.try_test(attempt, test), test)
        if not problems:
            return test
        answer = request(run, attempt, "repair_test", "repairing the test", test, problems=problems)
        if not isinstance(answer, Test):
            return None
        test = answer
    return None if defects(run.try_test(attempt, test), test) else test


def _acquits(run: Run, test: Test) -> bool:
    """Whether the test lets off a candidate that the current one fails. Only an amendment may."""
    if run.test is None:
        return False
    # A test that is itself broken has convicted nobody for certain.
    judged = [(attempt, run.verify(attempt)) for attempt in run.record.attempts]
    convicted = [
        a for a, verdict in judged if accusations(verdict, run.test) and not defects(verdict, run.test)
    ]
    return any(run.try_test(attempt, test).status == "pass" for attempt in convicted)


def adopt(run: Run, test: Test, kind: ChangeKind, reason: str = "") -> None:
    dropped = list(_checks(run.test.text) - _checks(test.text)) if run.test else []
    run.test = test
    run.record.test_changes.append(
        TestChange(
            round=run.record.rounds,
            kind=kind,
            text=test.text,
            reason=clip(reason, _REASON_KEPT),
            dropped_checks=dropped,
        )
    )
    run.tell("test", f"Test {kind}" + (f"; {len(dropped)} check(s) dropped or changed" if dropped else ""))
    for attempt in run.record.attempts:
        attempt.verdict = None
    for attempt in run.record.attempts:
        run.verify(attempt)
    run.checkpoint()


def request(
    run: Run,
    attempt: Attempt,
    template: str,
    activity: str,
    test: Test | None,
    vet: Callable[[str], None] = lambda reply: None,
    **fields: Any,
) -> Test | str | None:
    """A new version of the test, the author's objection, or None after an unusable reply."""

    def read(reply: str) -> Test | str:
        if test and (edits := read_edits(reply)):
            text = apply_edits({test.name: test.text}, edits)[test.name]
        elif fields.get("spec") == "" and _NEED_SPEC in reply and not split_reply(reply)[1]:
            return _NEED_SPEC
        elif test and labelled(reply, "OBJECTION") and not split_reply(reply)[1]:
            return (read_objection(reply, run.spec) if template == "amend_test" else None) or reply.strip()
        else:
            text = read_code(reply, run.brief.test_language)
        if test and run.version > 1:
            _require_examples(run, test.text, text, reply)
        vet(reply)
        # An author who is shown its assumptions repeats those that still hold.
        kept = run.assumed_by.get(test.text, []) if test and "assumed" not in fields else []
        if test is None or text != test.text:
            run.assumed_by[text] = [*kept, *read_assumptions(reply)]
        return as_test(run, text)

    blind = run.settings.method == "full"
    original = run.start.draft.files if run.start.editing and run.start.draft else {}
    prompt = run.prompt(
        "tester",
        template,
        activity,
        interface=run.judge.interface(attempt.candidate),
        original=original,
        files={} if blind else run.editable(attempt.candidate),
        test=test,
        **fields,
    )
    try:
        return run.seats.ask(TESTER if blind else run.navigator, prompt, read)
    except UnusableReplyError as error:
        run.tell("note", str(error))
        return None


def _require_examples(run: Run, old: str, new: str, reply: str) -> None:
    kept = run.brief.craft.examples(new)
    lost = [row for row in run.brief.craft.examples(old) if row not in kept]
    before = run.start.earlier.spec if run.start.earlier else ""
    if lost and not read_quotes(reply, f"{run.authors_spec}\n{before}"):
        raise MalformedReplyError(
            f"That loses the worked example {clip(lost[0], 200)}. The spec's examples outrank your model, "
            "so keep them all. If one was copied wrongly, add a QUOTE line with the spec's own words."
        )


def as_test(run: Run, text: str) -> Test:
    name = run.brief.test_file_name
    while name in {test.name for test in run.start.tests}:
        name = name.replace(".", "_generated.", 1) if "." in name else f"{name}_generated"
    return Test(name=name, text=text)


def _checks(text: str) -> Counter[str]:
    lines = (" ".join(line.split()) for line in text.split("\n"))
    return Counter(line for line in lines if _CHECK.search(line) and not line.startswith(("#", "//")))
