"""As much of a Verilog file as someone needs who will only use it."""

import re
from collections.abc import Iterator

from paircoder_rtl.design.outline import Unit, outline_of
from paircoder_rtl.design.tokens import tokens

_COMMENT = re.compile(r"(?s)/\*.*?\*/|(?:[ \t]*//[^\n]*\n)+")
_LICENCE = re.compile(r"(?i)copyright|licen[sc]e|warrant")
_LONGEST_COMMENT = 600
_DECLARING = ("input", "output", "inout", "parameter")


def interface_of(source: str) -> str:
    """Modules lose their bodies. A header, a package or an interface is all interface."""
    units = outline_of(source).units
    if all(unit.kind != "module" for unit in units):
        return _COMMENT.sub(lambda found: "" if _LICENCE.search(found[0]) else found[0], source).strip()
    parts, end = [], 0
    for unit in units:
        comments = [it for it in _COMMENT.findall(source[end : unit.span[0]]) if not _LICENCE.search(it)]
        parts += [it.strip() for it in comments[-1:] if len(it) < _LONGEST_COMMENT]
        text = source[slice(*unit.span)]
        parts += _declarations(text, unit) if unit.kind == "module" else [text]
        end = unit.span[1]
    return re.sub(r"\n\s*\n", "\n", re.sub(r"(?<=\S)[ \t]{2,}", " ", "\n".join(parts)))


def _declarations(text: str, unit: Unit) -> Iterator[str]:
    """The header with its comments, and the ports and parameters that are declared after it."""
    start: int | None = 0
    previous, in_routine, is_import = "", False, False
    for at, word in tokens(text):
        in_routine = word in ("function", "task") or (in_routine and word not in ("endfunction", "endtask"))
        is_import = is_import or (word == "import" and start == 0)
        if start is None and word in _DECLARING and not in_routine and previous not in ("(", ","):
            start = at
        elif word == ";" and is_import:
            is_import = False
        elif word == ";" and start is not None:
            comment = re.match(r"[ \t]*//.*|", text[at + 1 : at + 200])
            yield text[start : at + 1] + (comment[0] if comment else "")
            start = None
        previous = word
    yield f"end{unit.kind}"
