"""What the user says between rounds. It joins the spec, and is saved so that a resumed run hears it again."""

from collections.abc import Iterable

from pydantic import TypeAdapter, ValidationError

from paircoder_rtl.errors import InputError
from paircoder_rtl.pair.record import Guidance
from paircoder_rtl.pair.state import Run

_LIST = TypeAdapter(list[Guidance])


def take(run: Run, may_stop: bool = True) -> bool:
    """At the end of a round, or before the first. Returns whether there is new guidance."""
    record, saved = run.record, _saved(run)
    # Saved replies were written without it, so new guidance waits until they are used up.
    if not run.seats.transcript.is_catching_up:
        typed = run.settings.guide(record.rounds) if run.settings.guide and may_stop else None
        given = [text for text in _plain(run.settings.guidance) if all(text != it.text for it in saved)]
        if texts := _plain([*given, typed or ""]):
            saved += [Guidance(round=record.rounds, attempts=len(record.attempts), text=it) for it in texts]
            run.folder.guidance.parent.mkdir(exist_ok=True)
            run.folder.replace(run.folder.guidance, _LIST.dump_json(saved))
    new = [it for it in saved if it.round <= record.rounds and it not in record.guidance]
    for it in new:
        record.guidance.append(it)
        run.tell("dispute", f"Guidance: {it.text}")
    run.rounds_granted += bool(new) and not run.rounds_left
    return bool(new)


def unheard(run: Run) -> list[str]:
    """Notes on guidance that the command gave and no seat saw."""
    heard = {it.text for it in run.record.guidance}
    return [
        f'No round was left to hear the guidance "{text}". Put it in the spec.'
        for text in _plain(run.settings.guidance)
        if text not in heard
    ]


def _plain(texts: Iterable[str]) -> list[str]:
    return list(
        dict.fromkeys(text.strip().encode(errors="replace").decode() for text in texts if text.strip())
    )


def _saved(run: Run) -> list[Guidance]:
    path = run.folder.guidance
    try:
        return _LIST.validate_json(path.read_bytes()) if path.exists() else []
    except ValidationError as error:
        raise InputError(f"{path} is damaged. Delete it, and give the guidance again.") from error
