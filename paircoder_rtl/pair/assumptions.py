"""What the seats took for granted, each said once and only while it holds; and the spec with all of it."""

import re
from collections.abc import Iterable, Sequence

from paircoder_rtl.pair.fields import values
from paircoder_rtl.pair.record import Attempt, Question, RunRecord
from paircoder_rtl.pair.state import Run

UNDERSTOOD_NAME = "spec.understood.md"
DECISIONS = "## Decisions"
_ASSUMPTIONS = "## Assumptions"
_WORD = re.compile(r"\w+|[-+*/<>=!&|^~%]")
_FILLERS = frozenset(("an", "the", "is", "are", "be", "to", "that", "we", "assume", "assumed"))
_QUALIFIERS = frozenset(
    ("no", "not", "never", "t", "cannot", "only", "unless", "except", "if", "when", "while")
)


def current(run: Run, attempt: Attempt | None) -> list[str]:
    """The defaults that were built on, then those of the candidate, of the test and of the reviews."""
    defaults = [question.as_assumption for question in run.record.defaults]
    shared = [*run.test_assumptions, *run.assumptions]
    own = [*(attempt.assumptions if attempt else []), *(it for it in shared if it not in run.outdated)]
    settled = [it.answer or it.default for it in (*run.record.answered, *run.record.defaults)]
    said = [text for text in distinct(own) if not any(_repeats(text, other) for other in settled)]
    return [*(text for text in defaults if text not in run.outdated), *said]


def in_review(run: Run, attempt: Attempt) -> list[str]:
    """A default stands in the spec, and only a later answer or a changed spec can outdate it."""
    may_be_outdated = run.disputes_answered or run.start.earlier
    defaults = [] if may_be_outdated else [it.as_assumption for it in run.record.defaults]
    return [text for text in current(run, attempt) if text not in defaults]


def drop_outdated(run: Run, attempt: Attempt, shown: Sequence[str], review: str) -> None:
    """Those that the review names by number, with the shorter ones that they stood for."""
    lists = (re.match(r"(?:[\d\s,#]|and)*", text) for text in values(review, "OUTDATED"))
    numbers = {int(number) for found in lists if found for number in re.findall(r"\d{1,6}", found[0])}
    named = [text for number, text in enumerate(shown, 1) if number in numbers]
    hidden = {*attempt.assumptions, *run.test_assumptions, *run.assumptions} - set(shown)
    named += [text for text in hidden if any(_repeats(text, other) for other in named)]
    attempt.assumptions = [text for text in attempt.assumptions if text not in named]
    run.outdated.update(named)


def distinct(texts: Iterable[str]) -> list[str]:
    """Of two that say the same, the fuller one stays."""
    kept: list[str] = []
    for text in texts:
        if not any(_repeats(text, other) for other in kept):
            kept = [*(other for other in kept if not _repeats(other, text)), text]
    return kept


def understood(record: RunRecord) -> str:
    """The spec with all that was settled since. It can be the spec of a later run."""
    parts = [with_decisions(record.spec, record.answered)]
    if record.guidance:
        lead = "The author has added these. They override the text above."
        parts += [lead, "\n".join(f"- {it.text}" for it in record.guidance)]
    if record.assumptions:
        lead = "Where the text above is open, these hold."
        parts += [_ASSUMPTIONS, lead, "\n".join(f"- {text}" for text in record.assumptions)]
    return "\n\n".join(parts) + "\n"


def with_decisions(spec: str, answered: Sequence[Question]) -> str:
    lines = "\n".join(f"- {it.question}\n  Answer: {it.answer}" for it in answered)
    parts = [DECISIONS, "The author's answers, which override the text above.", lines]
    return "\n\n".join([spec.strip(), *(parts if answered else [])])


def _repeats(text: str, other: str) -> bool:
    """Whether `other` holds the same words in a row, and nothing that could turn or narrow their sense."""
    words, others = _words(text), _words(other)
    is_held = f" {' '.join(words)} " in f" {' '.join(others)} "
    return words == others or (is_held and len(words) > 2 and _QUALIFIERS.intersection(others) <= set(words))


def _words(text: str) -> list[str]:
    plain = re.sub(r"(?<=[a-z])-(?=[a-z])|\*\*", " ", text.casefold())
    return [word for word in _WORD.findall(plain) if word not in _FILLERS]
