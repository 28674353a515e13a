"""A file of several modules, cut apart. Each keeps the comments and attributes above it."""

import re
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath

from paircoder_rtl.design.outline import Unit, outline_of
from paircoder_rtl.design.tokens import edited, tokens

_ATTRIBUTE = re.compile(r"(?s)\(\*.*?\*\)")
# These hold for what follows, and may be said again in each file.
_SETTING = re.compile(r"(?m)^[ \t]*(?:`(?:timescale|default_nettype|resetall)\b|import\s+\w+::).*\n?")


def without_units(source: str, names: Collection[str]) -> str:
    cuts = [(start, unit.span[1], "") for start, unit in _sections(source) if unit.name in names]
    return edited(source, cuts).strip("\n") + "\n" if cuts else source


def one_file_each(name: str, source: str) -> dict[str, str]:
    """Macros and types that they share go into a header. Where that could change them, the file stays."""
    sections = list(_sections(source))
    if len(sections) < 2 or not _can_part([unit for _, unit in sections], source):
        return {name: source}
    ends = [0, *(unit.span[1] for _, unit in sections)]
    starts = [*(start for start, _ in sections), len(source)]
    gaps = [source[end:start] for end, start in zip(ends, starts, strict=True)]
    settings = [[line.strip() for line in _SETTING.findall(_code_of(gap))] for gap in gaps]
    shared = "\n".join(rest for gap in gaps if _code_of(rest := _SETTING.sub("", gap).strip()).strip())
    path, files = PurePosixPath(name), {}
    header = f"{path.stem}_defs{path.suffix}h"
    if shared:
        guard = re.sub(r"\W", "_", header).upper()
        files[header] = f"`ifndef {guard}\n`define {guard}\n{shared}\n`endif\n"
    for number, (start, unit) in enumerate(sections):
        before = [line for lines in settings[: number + 1] for line in lines]
        before = list(dict.fromkeys(reversed(before)))[::-1]
        if shared and (unit.kind != "package" or any(word[0] == "`" for word in unit.body)):
            before.append(f'`include "{header}"')
        # The comment at the head of the file is most often its licence.
        lead = "" if number or shared else _SETTING.sub("", gaps[0]).strip()
        parts = [lead, "\n".join(before), source[start : unit.span[1]].strip("\n"), "\n".join(settings[-1])]
        files[unit.name + path.suffix] = "\n\n".join(filter(None, parts)) + "\n"
    return files


def _can_part(units: list[Unit], source: str) -> bool:
    names = {unit.name.casefold() for unit in units if re.fullmatch(r"\w{1,81}", unit.name, re.ASCII)}
    outer = outline_of(source).outer_words
    return (
        len(names) == len(units)
        and "`undef" not in outer
        and ("`endif" not in outer or not _is_guarded(source, units))
        and not any(unit.is_conditional or "`define" in unit.words for unit in units)
    )


def _is_guarded(source: str, units: list[Unit]) -> bool:
    """Whether an include guard is open where some unit begins."""
    marks = [(at, word) for at, word in tokens(source) if word in ("`ifdef", "`ifndef", "`endif")]
    return any(sum(-1 if word == "`endif" else 1 for at, word in marks if at < u.span[0]) for u in units)


def _sections(source: str) -> Iterator[tuple[int, Unit]]:
    """Each unit, and where the text that belongs to it begins."""
    blanked, end = _code_of(source), 0
    for unit in outline_of(source).units:
        gap = _ATTRIBUTE.sub(lambda found: " " * len(found[0]), blanked[end : unit.span[0]])
        start = end + len(gap.rstrip())
        rest, newline, _ = source[start : unit.span[0]].partition("\n")
        yield start + len(rest) * bool(start and newline and "/*" not in rest), unit
        end = unit.span[1]


def _code_of(source: str) -> str:
    """With blanks in place of its comments."""
    blank = re.sub(r"[^\n]", " ", source)
    return edited(blank, ((start, start + len(word), word) for start, word in tokens(source)))
