"""Reading what a seat wrote: code, assumptions, reviews and quotes from the spec."""

import re
from dataclasses import dataclass
from typing import cast

from paircoder_rtl.pair.record import Culprit, Review

ACCEPTANCE = "[NOERROR]"
_SHORTEST_QUOTE = 3

FENCE = re.compile(r"(?P<indent>[ \t]*)(?P<marks>`{3,}|~{3,})[ \t]*(?P<tag>[^\s`]*)[^`]*")
# Markdown and punctuation are left out, since a seat seldom copies them faithfully.
_WORD = re.compile(r"[^\W_]+|[+/<>=!&^~%]")
_DECORATION = " \t*_`#>-"
_LINE_NUMBER = re.compile(r" *\d+\| ?")


class MalformedReplyError(Exception):
    """The message tells the seat what to do differently."""


@dataclass(frozen=True)
class Block:
    tag: str
    text: str
    caption: str = ""
    """The line of prose above it and its opening line, either of which may name a file."""


def closes(opening: re.Match[str], line: str) -> bool:
    return line.strip().startswith(opening["marks"]) and not line.strip().strip(opening["marks"][0])


def numbered(text: str) -> str:
    """As the tools count lines. Blank ones get no number, which would only cost tokens."""
    return "\n".join(line.strip() and f"{n}| {line}" for n, line in enumerate(text.split("\n"), 1))


def unnumbered(lines: list[str], surely: bool = False) -> list[str]:
    """Without the numbers, where a seat has copied them along with the code."""
    found = [_LINE_NUMBER.match(line) for line in lines]
    if not surely and 2 * sum(map(bool, found)) < sum(bool(line.strip()) for line in lines):
        return lines
    return [line[number.end() :] if number else line for line, number in zip(lines, found, strict=True)]


def split_reply(reply: str) -> tuple[str, list[Block]]:
    """The prose of a reply, and its fenced blocks. A block that is never closed is neither."""
    prose: list[str] = []
    blocks: list[Block] = []
    body: list[str] = []
    opening: re.Match[str] | None = None
    above = ""
    for line in reply.replace("\r\n", "\n").split("\n"):
        if opening is None:
            opening, body = FENCE.fullmatch(line), []
            if opening is None:
                prose.append(line)
                above = line.strip() or above
        elif closes(opening, line):
            text = "\n".join(unnumbered(body)).strip("\n") + "\n"
            blocks.append(Block(opening["tag"].lower(), text, f"{above} {opening[0]}"))
            opening, above = None, ""
        else:
            body.append(line.removeprefix(opening["indent"]))
    return "\n".join(prose), blocks


def read_code(reply: str, language: str, pattern: str = "") -> str:
    prose, blocks = split_reply(reply)
    blocks = [block for block in blocks if block.text.strip()]
    whole = [block for block in blocks if pattern and re.search(pattern, block.text)]
    if not whole and pattern and (bare := re.search(pattern, prose)):
        return bare[0] + "\n"
    blocks = whole or [block for block in blocks if block.tag == language] or blocks
    if not blocks:
        raise MalformedReplyError(
            f"Your reply holds no complete ```{language} block. Send the whole file in one."
        )
    # A seat that corrects itself puts the final version last; short blocks are only illustrations.
    longest = max(len(block.text) for block in blocks)
    return next(block.text for block in reversed(blocks) if 2 * len(block.text) >= longest)


def labelled(reply: str, label: str) -> list[str]:
    """The text after each `LABEL:` that starts a line of prose."""
    pattern = rf"^[ \t*_`#>-]*(?:\d+[.)] )?[*_]*{label}[*_`]*:(?:[*_]+(?=\s))?(.*)$"
    found = re.findall(pattern, split_reply(reply)[0], re.IGNORECASE | re.MULTILINE)
    return [text.strip() for text in found if text.strip()]


def read_assumptions(reply: str) -> list[str]:
    return [text for text in labelled(reply, "ASSUMPTION") if not is_none(text)]


def is_none(text: str) -> bool:
    return bool(re.match(r"(?i)\W*(?:none|n/a|no questions?)\s*(?:$|[.;:,(*\u2014\u2013-])", text))


def read_review(reply: str, spec: str) -> Review:
    """A review accepts only by ending in the token, alone on its line, and naming no culprit."""
    named = [
        re.match(r"[\W_]*(?:the[\W_]+)?(design|test|spec)", text.lower())
        for text in labelled(reply, "CULPRIT")
    ]
    culprit = next((cast(Culprit, found[1]) for found in reversed(named) if found), None)
    last_line = reply.strip().rpartition("\n")[2].strip(_DECORATION.replace(">", "") + ".")
    in_prose = ACCEPTANCE in split_reply(reply)[0].strip().rpartition("\n")[2]
    return Review(
        text=reply.strip(),
        accepted=last_line == ACCEPTANCE and in_prose and culprit is None,
        culprit=culprit,
        quotes=read_quotes(reply, spec),
        question=" ".join(labelled(reply, "QUESTION")),
    )


def ruling_of(review: str) -> str:
    """From its verdict on. The reasoning before that is long, and may quote the candidate."""
    found = re.search(r"(?im)^[ \t*_`#>-]*(?:CULPRIT|QUOTE|FAULT|ASSUMPTION)[*_`]*:", review)
    return review[found.start() :] if found and labelled(review, "FAULT") else review


def read_quotes(reply: str, spec: str) -> list[str]:
    """Those of a reply's quotes that are in the spec."""
    quotes = []
    for text in labelled(reply, "QUOTE"):
        # A seat may add its own words around the quotation marks.
        inner = re.findall(r'["“]([^"“”]+)["”]', text)
        quotes += (
            [text.strip('"“” ')] if is_in_spec(text, spec) else [q for q in inner if is_in_spec(q, spec)]
        )
    return list(dict.fromkeys(quotes))


def is_in_spec(quote: str, spec: str) -> bool:
    """Word for word and in order; `...` may stand for words left out."""
    pieces = [words for piece in re.split(r"\.{3}|…", quote) if (words := _WORD.findall(piece.casefold()))]
    if max(map(len, pieces), default=0) < _SHORTEST_QUOTE:
        return False
    rest = f" {' '.join(_WORD.findall(spec.casefold()))} "
    for words in pieces:
        _, found, after = rest.partition(f" {' '.join(words)} ")
        if not found:
            return False
        rest = " " + after
    return True
