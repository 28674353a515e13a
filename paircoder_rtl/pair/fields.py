"""The `LABEL: value` lines of a reply, brought into one shape: each value whole, on its label's line."""

import re
from collections.abc import Iterator

from paircoder_rtl.pair.edits import CLOSE, OPEN
from paircoder_rtl.pair.replies import ACCEPTANCE, FENCE, closes

_SHORT = ("CULPRIT", "QUOTE", "EXEMPT", "OUTDATED", "READ FILE", "DELETE FILE")
"""What follows one of these on the next line is comment, and no more of its value."""
_PROSE = (
    *("ASSUMPTION", "FAULT", "OBJECTION", "QUESTION", "OPTION", "DEFAULT", "RETIRED"),
    *("CHANGE", "LATENCY", "DONE"),
)
_LABEL = re.compile(
    rf"(?i)[ \t*_`#>-]*(?:\d+[.)] )?[*_]*(?P<label>{'|'.join(_SHORT + _PROSE)})S?"
    r"(?: \d+| [a-z]| \([^()]*\))?(?:[*_`]*:(?:[*_]+(?=\s|$))?(?P<value>.*)|[*_\s]*)"
)
_ITEM = re.compile(r"\s*(?:[-*+•]|\(?\d+[.)]|\(?[a-z]\))\s+")
_OTHER_MATTER = re.compile(rf"\s*(?:$|#|\||---|[*_]*HYPOTHESIS)|\W*{re.escape(ACCEPTANCE)}\W*$")


def unfolded(reply: str) -> str:
    """Code and edits stay as they are."""
    parts = list(_parts(reply))
    lines: list[str] = []
    at = 0
    while at < len(parts):
        text, is_prose = parts[at]
        found = _LABEL.fullmatch(text) if is_prose else None
        # `default:` is also a word of most languages, in code that has no fence.
        if found and found["label"].lower() == "default":
            found = found if any(line.startswith("QUESTION:") for line in lines) else None
        if found is None:
            lines.append(text)
            at += 1
            continue
        label = found["label"].upper()
        values, at = _values(label, (found["value"] or "").strip(), parts, at + 1)
        lines += [f"{label}: {value}" for value in values] or [text]
    return "\n".join(lines)


def _values(label: str, first: str, parts: list[tuple[str, bool]], start: int) -> tuple[list[str], int]:
    """With the place of the first part that is not theirs. Under a bare label, each item is a value."""
    values, at = [first] if first else [], start
    while not values and at < len(parts) and not parts[at][0].strip():
        at += 1
    is_list = not values and at < len(parts) and bool(_ITEM.match(parts[at][0]))
    while at < len(parts):
        text, is_prose = parts[at]
        if not is_prose:
            if values or label not in _SHORT or not FENCE.fullmatch(text.partition("\n")[0]):
                break
            return [" ".join(text.split("\n")[1:-1]).strip()], at + 1
        if is_list and not text.strip() and at + 1 < len(parts) and _ITEM.match(parts[at + 1][0]):
            at += 1
            continue
        if _OTHER_MATTER.match(text) or _LABEL.fullmatch(text):
            break
        item, words = _ITEM.match(text), text.strip().removeprefix(">").strip()
        if item and is_list and (not values or _indent(text) <= _indent(parts[start][0]) + 1):
            start = at
            values.append(text[item.end() :].strip())
        elif not values:
            values.append(words)
        elif _goes_on(label, values[-1], text):
            values[-1] += f" {words}"
        else:
            break
        at += 1
    return values, at if values else start


def _goes_on(label: str, value: str, line: str) -> bool:
    if label in _SHORT:
        return value.count('"') % 2 == 1 or value.count("“") > value.count("”")
    # Such as "Here is the code:".
    return not line.rstrip().endswith(":") or bool(_indent(line))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _parts(reply: str) -> Iterator[tuple[str, bool]]:
    """Each line of prose, and each fenced block or edit as a whole."""
    lines = iter(reply.replace("\r\n", "\n").split("\n"))
    for line in lines:
        fence = FENCE.fullmatch(line)
        if not (fence or OPEN.fullmatch(line)):
            yield line, True
            continue
        held = [line]
        for inner in lines:
            held.append(inner)
            if closes(fence, inner) if fence else CLOSE.fullmatch(inner):
                break
        yield "\n".join(held), False


def fields(reply: str, *labels: str) -> list[tuple[str, str]]:
    """Those of an unfolded reply, in their order."""
    found = (line.partition(": ") for line, is_prose in _parts(reply) if is_prose)
    return [(label, value) for label, _, value in found if label in labels and value]


def values(reply: str, label: str) -> list[str]:
    return [value for _, value in fields(reply, label)]
