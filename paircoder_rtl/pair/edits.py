"""Local edits: SEARCH and REPLACE blocks, applied to files held as text."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from paircoder_rtl.pair.replies import FENCE, MalformedReplyError, unnumbered

OPEN = re.compile(r"\s*<{5,} ?SEARCH\b(.*)")
_DIVIDE = re.compile(r"\s*={5,9}\s*")
CLOSE = re.compile(r"\s*>{5,} ?REPLACE\s*")
_HEADING = re.compile(r"(?i)[\s#*`]*(?:(?:new )?file:)?[\s*`]*([\w./-]+\.\w+)[\s*`:]*")
# In a short file any honest fix may touch most lines.
_ALWAYS_LOCAL = 12


@dataclass(frozen=True)
class Edit:
    file: str
    old: list[str]
    new: list[str]

    @property
    def adds(self) -> bool:
        return not any(line.strip() for line in self.old)


def holds_edit(text: str) -> bool:
    return any(map(OPEN.fullmatch, text.split("\n")))


def read_edits(reply: str, headings: bool = False) -> list[Edit]:
    """With `headings`, a file's name on the line above an edit counts too."""
    edits: list[Edit] = []
    edit: Edit | None = None
    side: list[str] = []
    heading: re.Match[str] | None = None
    for line in reply.replace("\r\n", "\n").split("\n"):
        if edit is None:
            if opening := OPEN.fullmatch(line):
                edit = Edit(opening[1].strip(" \t`:") or (heading[1] if heading else ""), [], [])
                side, heading = edit.old, None
            elif headings and line.strip() and not FENCE.fullmatch(line):
                heading = _HEADING.fullmatch(line)
        elif side is edit.old and _DIVIDE.fullmatch(line):
            side = edit.new
        elif side is edit.new and CLOSE.fullmatch(line):
            old = unnumbered(edit.old)
            edits.append(Edit(edit.file, old, unnumbered(edit.new, surely=old != edit.old)))
            edit = None
        else:
            side.append(line)
    if edit is not None:
        raise MalformedReplyError("An edit lacks its ======= or >>>>>>> REPLACE line. Send every edit again.")
    return edits


def apply_edits(files: Mapping[str, str], edits: list[Edit]) -> dict[str, str]:
    """An edit can only choose among the given files: it never names a new one."""
    lines = {name: text.split("\n") for name, text in files.items()}
    for edit in edits:
        names = [name for name in lines if f"/{name}".endswith(f"/{edit.file}")] or list(lines)
        if edit.adds:
            if len(names) > 1:
                raise MalformedReplyError("An edit with an empty SEARCH must name its file after SEARCH.")
            lines[names[0]] += [*edit.new, ""]
            continue
        name, start = _locate(edit.old, {name: lines[name] for name in names})
        end = start + len(edit.old)
        # A line that the edit merely repeats keeps the user's own spacing.
        kept = dict(zip(edit.old, lines[name][start:end], strict=True))
        lines[name][start:end] = [kept.get(line, line) for line in edit.new]
    return {name: "\n".join(text) for name, text in lines.items()}


def require_local(before: Mapping[str, str], after: Mapping[str, str]) -> None:
    for name in before.keys() & after.keys():
        text = before[name]
        old = Counter(line for line in text.split("\n") if line.strip())
        lost = (old - Counter(after[name].split("\n"))).total()
        if lost > max(_ALWAYS_LOCAL, old.total() // 2):
            raise MalformedReplyError(
                f"That rewrites {lost} of the {old.total()} lines of {name}. "
                "Change only the lines that must change."
            )


def _locate(old: list[str], files: Mapping[str, list[str]]) -> tuple[str, int]:
    places: list[tuple[str, int]] = []
    for tidy in (str.rstrip, lambda line: "".join(line.split())):
        wanted = [tidy(line) for line in old]
        for name, lines in files.items():
            have = [tidy(line) for line in lines]
            starts = (start for start, line in enumerate(have) if line == wanted[0])
            places += [(name, start) for start in starts if have[start : start + len(wanted)] == wanted]
        if places:
            break
    if len(places) != 1:
        first = next(line.strip() for line in old if line.strip())
        raise MalformedReplyError(
            f"The SEARCH text that starts `{first}` matches {len(places)} places; it must be whole "
            "lines that match exactly one. No edit was applied, so send them all again."
        )
    return places[0]
