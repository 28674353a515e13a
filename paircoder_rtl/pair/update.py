"""A changed spec: the old test is amended blind, and keeps the checks that the change leaves alone."""

import re

from paircoder_rtl.pair import tester
from paircoder_rtl.pair.domain import Candidate, Test
from paircoder_rtl.pair.fields import values
from paircoder_rtl.pair.patch import patch_of
from paircoder_rtl.pair.record import Attempt, TestChange
from paircoder_rtl.pair.replies import MalformedReplyError, read_quotes
from paircoder_rtl.pair.settings import Earlier
from paircoder_rtl.pair.state import Run
from paircoder_rtl.verdict import clip

PATCH_NAME, TEST_PATCH_NAME = "update.patch", "update-test.patch"


def amend_test(run: Run, attempt: Attempt) -> None:
    """Once, as soon as the changed design has an interface."""
    earlier, update = run.start.earlier, run.record.update
    if not (earlier and update and earlier.test and run.test is None):
        return
    if not run.judge.interface(attempt.candidate):
        return
    old = test = tester.as_test(run, earlier.test)
    run.test = old
    run.record.test_changes.append(TestChange(round=run.record.rounds, kind="given", text=old.text))
    retired: list[str] = []

    def vet(reply: str) -> None:
        named = re.findall(r"\w+", " ".join(values(reply, "RETIRED")))
        cases = [name for name in run.brief.craft.cases(old.text) if name in named]
        if cases and not any(_is_of_the_change(quote, earlier) for quote in _quotes(reply, run, earlier)):
            raise MalformedReplyError(
                "To retire a case, add a QUOTE line with words that the change touches."
            )
        retired.extend(cases)

    for is_again in (False, True):
        answer = tester.request(
            run, attempt, "update_test", "amending the test", test, vet=vet, is_again=is_again
        )
        if isinstance(answer, str):
            update.changes_behaviour = False
            run.note(f"The test's author sees no change of behaviour to check. {clip(answer, 400)}")
        amended = tester.runnable(run, attempt, answer) if isinstance(answer, Test) else None
        if amended is None:
            break
        text, update.restored = run.brief.craft.carried(old.text, amended.text, retired)
        run.assumed_by[text] = run.assumed_by.get(amended.text, [])
        test = tester.as_test(run, text)
        if not _passes(run, earlier.design, test) or attempt.candidate == earlier.design:
            break
    update.retired = list(dict.fromkeys(retired))
    if update.retired:
        run.note(f"The change ends these cases of the old test as they were: {', '.join(update.retired)}.")
    if update.restored:
        run.tell(
            "test", f"Old cases put back, since the new test lost their checks: {', '.join(update.restored)}"
        )
    if test != old:
        tester.adopt(run, test, "amended", earlier.difference)


def is_untested(run: Run, chosen: Attempt) -> bool:
    """Whether the test has been told of a change and cannot tell the new design from the old."""
    earlier, update = run.start.earlier, run.record.update
    if not (earlier and update and run.test and update.changes_behaviour):
        return False
    if chosen.candidate == earlier.design:
        return run.test.text == earlier.test
    return _passes(run, earlier.design, run.test)


def patches(run: Run, chosen: Attempt) -> dict[str, str]:
    """From the earlier run's files to this one's."""
    if (earlier := run.start.earlier) is None:
        return {}
    designs = [run.brief.craft.by_part(it.files) or it.files for it in (earlier.design, chosen.candidate)]
    sides = {PATCH_NAME: designs}
    if run.test and earlier.test:
        sides[TEST_PATCH_NAME] = [{run.test.name: text} for text in (earlier.test, run.test.text)]
    return {
        name: patch_of(
            *({n: text.encode(errors="replace") for n, text in it.items()} for it in pair)
        ).decode()
        for name, pair in sides.items()
    }


def _passes(run: Run, design: Candidate, test: Test) -> bool:
    return run.judge.verify(design, [test]).status == "pass"


def _quotes(reply: str, run: Run, earlier: Earlier) -> list[str]:
    return [*read_quotes(reply, run.spec), *read_quotes(reply, earlier.spec)]


def _is_of_the_change(quote: str, earlier: Earlier) -> bool:
    """Words that only one of the two specs has."""
    return bool(read_quotes(f"QUOTE: {quote}", earlier.spec)) != bool(
        read_quotes(f"QUOTE: {quote}", earlier.new_spec)
    )
