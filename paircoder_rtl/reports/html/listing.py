"""Source with notes in its margin, and diffs."""

import difflib
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

from markupsafe import Markup, escape
from pygments.lexers import get_lexer_by_name
from pygments.token import Token

from paircoder_rtl.pair.changes import FileChange
from paircoder_rtl.verdict import clip

_LANGUAGES = {
    **dict.fromkeys((".v", ".sv", ".vh", ".svh"), "systemverilog"),
    ".py": "python",
    ".cpp": "cpp",
    ".html": "html",
    ".svg": "xml",
    ".tex": "tex",
}
_STYLES = {
    Token.Comment.Preproc: "k",
    Token.Comment: "c",
    Token.Keyword: "k",
    Token.String: "s",
    Token.Number: "n",
}
_LARGEST_COLOURED = 200_000
_SHOWN_WHOLE = 400
_CONTEXT = 6
_MOST_NOTES = 300
_LONGEST_LINE = 2000


@dataclass(frozen=True)
class Note:
    line: int
    kind: str
    label: str
    text: str


@dataclass(frozen=True)
class Line:
    number: int
    html: Markup
    kind: str = ""
    """In a diff: `added` or `removed`."""
    after_gap: bool = False
    notes: list[Note] = field(default_factory=list)


@dataclass(frozen=True)
class Listing:
    name: str
    anchor: str
    lines: list[Line]
    numbers: set[int]
    total: int
    notes: int

    @property
    def left_out(self) -> int:
        return max(self.notes - _MOST_NOTES, 0)


@dataclass(frozen=True)
class Diff:
    name: str
    lines: list[Line]
    is_new: bool
    old_name: str | None = None
    is_dropped: bool = False

    def count(self, kind: str) -> int:
        return sum(line.kind == kind for line in self.lines)


def listing_of(name: str, text: str, notes: Sequence[Note], owner: str, brief: bool = False) -> Listing:
    """A long file is shown only round its notes, which come by weight. `owner` keeps anchors apart."""
    coloured = _coloured(name, text)
    by_line: dict[int, list[Note]] = {}
    for note in list(dict.fromkeys(notes))[:_MOST_NOTES]:
        by_line.setdefault(note.line, []).append(note)
    numbers = set(range(1, min(len(coloured), _SHOWN_WHOLE) + 1))
    if by_line and (brief or len(coloured) > _SHOWN_WHOLE):
        near = {line + offset for line in by_line for offset in range(-_CONTEXT, _CONTEXT + 1)}
        numbers = {number for number in near if 1 <= number <= len(coloured)}
    lines = [
        Line(
            number,
            coloured[number - 1],
            after_gap=number > 1 and number - 1 not in numbers,
            notes=by_line.get(number, []),
        )
        for number in sorted(numbers)
    ]
    anchor = "f" + hashlib.sha256(ascii((owner, name)).encode()).hexdigest()[:8]
    return Listing(name, anchor, lines, numbers, len(coloured), len(set(notes)))


def diff_of(change: FileChange) -> Diff:
    name, before, after = change.new_name or change.old_name or "", change.before, change.after
    old, new = _coloured(name, before), _coloured(name, after)
    if not before:
        return Diff(name, [Line(number, html) for number, html in enumerate(new, 1)], is_new=True)
    if not change.new_name:
        return Diff(name, [Line(n, html, "removed") for n, html in enumerate(old, 1)], False, is_dropped=True)
    lines: list[Line] = []
    for group in difflib.SequenceMatcher(None, _split(before), _split(after)).get_grouped_opcodes():
        rows = []
        for tag, old_start, old_end, new_start, new_end in group:
            if tag != "equal":
                rows += [(index + 1, old[index], "removed") for index in range(old_start, old_end)]
            rows += [
                (index + 1, new[index], "" if tag == "equal" else "added")
                for index in range(new_start, new_end)
            ]
        lines += [Line(*row, after_gap=bool(lines) and index == 0) for index, row in enumerate(rows)]
    return Diff(name, lines, is_new=False, old_name=change.old_name if change.old_name != name else None)


def _split(text: str) -> list[str]:
    """Only line feeds and returns end a line, as for the tools whose line numbers we show."""
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n").split("\n")


def _coloured(name: str, text: str) -> list[Markup]:
    plain = [clip(line, _LONGEST_LINE) for line in _split(text)]
    language = _LANGUAGES.get(PurePath(name).suffix.lower())
    if language is None or len(text) > _LARGEST_COLOURED:
        return [escape(line) for line in plain]
    lines: list[list[Markup]] = [[]]
    for token, value in get_lexer_by_name(language, stripnl=False).get_tokens("\n".join(plain) + "\n"):
        style = next((style for family, style in _STYLES.items() if token[: len(family)] == family), None)
        for index, part in enumerate(value.split("\n")):
            lines += [[]] if index else []
            lines[-1].append(
                Markup('<span class="{}">{}</span>').format(style, part) if style else escape(part)
            )
    return [Markup().join(parts) for parts in lines[: len(plain)]]
