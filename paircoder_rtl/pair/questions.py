"""Questions for the spec's author, and answers that outlive the process."""

from paircoder_rtl.pair.record import Question
from paircoder_rtl.pair.state import Run


def put_question(run: Run, question: Question) -> bool:
    """Answer from an earlier start of this run, the command or the terminal; else leave it open."""
    saved = run.folder.steps / "answers" / f"{len(run.record.answered) + 1}.txt"
    answer = saved.read_text(encoding="utf-8", errors="replace") if saved.exists() else _given_answer(run)
    if answer is None and run.ask:
        answer = run.ask(question)
    if not answer or not answer.strip():
        run.record.questions.append(question)
        return False
    question.answer = answer.strip()
    saved.parent.mkdir(exist_ok=True)
    run.folder.replace(saved, question.answer.encode(errors="replace"))
    run.record.answered.append(question)
    run.tell("dispute", f"Answered: {question.answer}")
    return True


def _given_answer(run: Run) -> str | None:
    """The command may repeat the answers that it gave before, or give only the new one."""
    unused = [answer.strip() for answer in run.start.answers]
    for question in run.record.answered:
        if question.answer in unused:
            unused.remove(question.answer)
    return unused[0] if unused else None
