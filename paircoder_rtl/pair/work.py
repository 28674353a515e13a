"""A Driver's reply, made into a candidate."""

from collections.abc import Mapping, Sequence

from paircoder_rtl.pair.domain import Candidate
from paircoder_rtl.pair.edits import apply_edits, holds_edit, read_edits, require_local
from paircoder_rtl.pair.replies import MalformedReplyError, labelled, read_assumptions, read_code
from paircoder_rtl.pair.state import Run, Work


def read_work(run: Run, reply: str, before: Candidate | None, assumed: Sequence[str] = ()) -> Work:
    """What was `assumed` before outlasts only edits that say nothing of it."""
    craft = run.brief.craft
    old = run.editable(before) if before else {}
    files = (craft.assembled(reply, old) if run.version > 1 else None) or _one_file(run, reply, old)
    files, notes = craft.own(files)
    if run.version > 1 and run.settings.method == "full":
        files, mended = craft.tidied(files)
        notes += mended
    if taken := files.keys() & run.start.companions.keys():
        raise MalformedReplyError(f"{min(taken)} exists already. Send only the new part.")
    if list(files.values()) == list(old.values()):
        raise MalformedReplyError(" ".join([*notes, "That changes nothing. Make the change that is needed."]))
    if run.start.editing:
        require_local(old, files)
    said = (
        list(assumed) if holds_edit(reply) and not labelled(reply, "ASSUMPTION") else read_assumptions(reply)
    )
    return Work(Candidate(files={**files, **run.start.companions}), said, notes)


def _one_file(run: Run, reply: str, old: Mapping[str, str]) -> dict[str, str]:
    brief = run.brief
    if old and (edits := read_edits(reply)):
        return apply_edits(old, edits)
    if len(old) > 1:
        raise MalformedReplyError("Your reply holds no edit. Send SEARCH and REPLACE blocks.")
    text = read_code(reply, brief.language, brief.pattern)
    name = brief.name_file(text) if brief.name_file else brief.file_name
    return {next(iter(old)) if run.start.editing else name: text}
