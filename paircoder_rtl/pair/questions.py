"""Questions for the spec's author, and answers that outlive the process."""

import re
from string import ascii_lowercase

from paircoder_rtl.pair.fields import fields
from paircoder_rtl.pair.record import Question
from paircoder_rtl.pair.replies import is_none, read_quotes
from paircoder_rtl.pair.seats import UnusableReplyError
from paircoder_rtl.pair.state import Run

MOST = 3
_STEP = "questions"
_LETTER = re.compile(r"(?i)(?:option )?\(?([a-z])[).]?")
_LETTERED = re.compile(r"(?i)^\(?[a-z]\)\s+")


class OpenQuestionsError(Exception):
    """The run ends here, until the user answers."""


def are_wanted(run: Run) -> bool:
    return run.settings.asking != "never" and run.settings.method == "full" and run.version > 1


def look_at_spec(run: Run) -> None:
    """For a given draft. A Driver who writes one looks in the same request, which saves sending the spec."""
    if are_wanted(run) and run.seats.transcript.has_room_for(_STEP):
        prompt = run.prompt("reader", _STEP, "reading the spec")
        try:
            found = run.seats.ask(run.navigator, prompt, lambda reply: read_questions(reply, run.spec))
        except UnusableReplyError as error:
            run.note(f"The spec was not searched for questions: {error}.")
        else:
            settle_first(run, found)


def read_questions(reply: str, spec: str) -> list[Question]:
    """The default comes first among the options. A question that offers no reading has neither."""
    groups: list[dict[str, list[str]]] = []
    for label, value in fields(reply, "QUESTION", "QUOTE", "DEFAULT", "OPTION"):
        if label == "QUESTION":
            groups.append({})
        if groups:
            groups[-1].setdefault(label, []).append(value)
    questions = {}
    for group in groups:
        text, others = group["QUESTION"][0], [_LETTERED.sub("", it) for it in group.get("OPTION", [])]
        default = [chosen(_LETTERED.sub("", it), others) for it in group.get("DEFAULT", [])[:1]]
        options = list(dict.fromkeys([*default, *others]))[: len(ascii_lowercase)]
        quotes = read_quotes("".join(f"QUOTE: {it}\n" for it in group.get("QUOTE", [])), spec)
        if re.search(r"\w", text) and not is_none(text):
            questions[text] = Question(
                question=text, quotes=quotes, options=options, default="".join(options[:1])
            )
    return list(questions.values())[:MOST]


def settle_first(run: Run, questions: list[Question]) -> bool:
    """Answer each, or take its default. Returns whether an answer differs from the default."""
    for number, question in enumerate(questions, 1):
        name = f"first-{number}"
        answer = _answer(run, name, question, may_ask=run.settings.asking == "first")
        if answer is None and run.settings.asking == "first":
            run.record.questions.append(question)
            continue
        # Taking the default is saved too: the replies that follow are built on it.
        _keep(run, name, question, (answer or "").strip())
        if question.answer is None:
            run.record.defaults.append(question)
            run.tell("dispute", f"Assumed: {question.as_assumption}")
    if run.record.questions:
        raise OpenQuestionsError(f"the spec leaves {len(run.record.questions)} question(s) open")
    return any(question.answer not in (None, question.default) for question in questions)


def put_question(run: Run, question: Question) -> bool:
    """A dispute's question, which has no default. Returns whether it was answered."""
    name = str(run.disputes_answered + 1)
    answer = (_answer(run, name, question) or "").strip()
    if not answer:
        run.record.questions.append(question)
        return False
    _keep(run, name, question, answer)
    run.disputes_answered += 1
    return True


def unused_answers(run: Run) -> list[str]:
    """The command may repeat the answers that it gave before, or give only the new ones."""
    unused = [answer.strip() for answer in run.start.answers]
    for answer in run.answers_used:
        if answer in unused:
            unused.remove(answer)
    return unused


def _answer(run: Run, name: str, question: Question, may_ask: bool = True) -> str | None:
    """From an earlier start of this run, the command or the terminal."""
    saved = run.folder.steps / "answers" / f"{name}.txt"
    if saved.exists():
        return saved.read_text(encoding="utf-8", errors="replace")
    if unused := unused_answers(run):
        return unused[0]
    return run.ask(question) if run.ask and may_ask else None


def _keep(run: Run, name: str, question: Question, answer: str) -> None:
    saved = run.folder.steps / "answers" / f"{name}.txt"
    saved.parent.mkdir(exist_ok=True)
    run.folder.replace(saved, answer.encode(errors="replace"))
    run.answers_used.append(answer)
    if answer:
        question.answer = chosen(answer, question.options)
        run.record.answered.append(question)
        run.tell("dispute", f"Answered: {question.answer}")


def chosen(answer: str, options: list[str]) -> str:
    """The option that a letter or the word `default` stands for."""
    by_name = dict(zip(ascii_lowercase, options, strict=False))
    letter = _LETTER.fullmatch("a" if answer.lower() == "default" else answer)
    return by_name.get(letter[1].lower(), answer) if letter else answer
