"""Text put around pieces of syntax, as edits to the files. A macro that holds one is written out in place."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from pyslang.parsing import Token

from paircoder_rtl.design.bench.flow import Node


def tokens_of(node: Node) -> list[Any]:
    found: list[Any] = []
    node.visit(lambda each: found.append(each) if isinstance(each, Token) and each.rawText else None)
    return found


def _apart(before: Any, token: Any) -> bool:
    if "IntegerBase" in (before.kind.name, token.kind.name):
        return False
    return bool(before.range.end != token.location)


def text_of(node: Node) -> str:
    """On one line, with no comment and no macro."""
    found = tokens_of(node)
    return str(found[0].rawText) + "".join(
        " " * _apart(a, b) + b.rawText + " " * (b.rawText[0] == "\\") for a, b in pairwise(found)
    )


def _key(token: Any) -> tuple[int, int]:
    return token.location.buffer.id, token.location.offset


class Edits:
    def __init__(self, manager: Any) -> None:
        self._manager = manager
        self._before: defaultdict[tuple[int, int], list[tuple[int, str]]] = defaultdict(list)
        self._after: defaultdict[tuple[int, int], list[tuple[int, str]]] = defaultdict(list)
        self._words: dict[tuple[int, int], str] = {}

    def wrap(self, node: Node, before: str, after: str) -> None:
        """Of two wrappings of one node, the later is the outer."""
        size = len(tokens_of(node))
        self._before[_key(node.getFirstToken())].append((size, f" {before}"))
        self._after[_key(node.getLastToken())].append((size, f"{after} "))

    def replace(self, token: Any, word: str) -> None:
        self._words[_key(token)] = word

    def by_file(self, units: Sequence[Node]) -> dict[str, list[tuple[int, int, str]]]:
        spans: defaultdict[tuple[int, int, int], list[Any]] = defaultdict(list)
        buffers: dict[int, Any] = {}
        for token in (token for unit in units for token in tokens_of(unit)):
            span = token.range
            while self._manager.isMacroLoc(span.start):
                span = self._manager.getExpansionRange(span.start)
            buffers.setdefault(span.start.buffer.id, span.start)
            spans[span.start.buffer.id, span.start.offset, span.end.offset].append(token)
        edits: dict[int, list[tuple[int, int, str]]] = defaultdict(list)
        changed = {*self._before, *self._after, *self._words}
        for (buffer, start, end), found in spans.items():
            if not changed.isdisjoint(map(_key, found)):
                rest = (" " * _apart(a, b) + self._written(b) for a, b in pairwise(found))
                edits[buffer].append((start, end, self._written(found[0]) + "".join(rest)))
        names = {buffer: str(self._manager.getFileName(buffers[buffer])) for buffer in edits}
        return {name[max(name.rfind("src/"), 0) :]: sorted(edits[buffer]) for buffer, name in names.items()}

    def _written(self, token: Any) -> str:
        key = _key(token)
        before, after = (
            [text for _, text in sorted(side.get(key, ()), key=lambda each: each[0])]
            for side in (self._before, self._after)
        )
        word = self._words.get(key, token.rawText)
        return "".join([*reversed(before), word, " " * word.startswith("\\"), *after])
