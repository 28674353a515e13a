"""Where statements and their branches begin and end. It reads tokens, so it needs no macro or include."""

import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator

from paircoder_rtl.design.tokens import Edit, edited, tokens

Extent = tuple[int, int]
"""Offsets in the source: the start, and just past the end."""

_CASES = ("case", "casez", "casex")
_CLOSERS = {"(": ")", "[": "]", "{": "}", "begin": "end", **dict.fromkeys(_CASES, "endcase")}
_BLOCKS = ("always", "always_ff", "always_comb", "always_latch")
_PREFIXES = (*_BLOCKS, "forever", "unique", "unique0", "priority")
_LOOPS = ("for", "foreach", "while", "repeat")
_ASSERTIONS = ("assert", "assume", "cover", "restrict")


class Statements:
    def __init__(self, source: str) -> None:
        found = [*tokens(source), (len(source), "")]
        self._starts, self._words = [start for start, _ in found], [word for _, word in found]
        self._last = len(found) - 1
        self._lines = [0, *(newline.end() for newline in re.finditer("\n", source))]

    def offset(self, line: int, column: int = 1) -> int:
        return self._lines[min(line, len(self._lines)) - 1] + column - 1

    def line(self, offset: int) -> int:
        return bisect_left(self._lines, offset + 1)

    def block_at(self, line: int, column: int) -> Extent | None:
        """The `always` block that begins there."""
        at = self._nearest(_BLOCKS, line, column)
        return None if at is None else (self._starts[at], self._end(self._past(at)))

    def branches_at(self, line: int, column: int) -> list[Extent]:
        """Those of the `if` or `case` that begins there. Each starts where the one before it ends."""
        if (at := self._nearest(("if", *_CASES), line, column)) is None:
            return []
        bounds = [self._closed(at + 1)]
        if self._words[at] == "if":
            bounds.append(self._past(bounds[0]))
            bounds += [self._past(bounds[1] + 1)] if self._word(bounds[1]) == "else" else []
        else:
            endcase = self._closed(at) - 1
            while bounds[-1] < endcase:
                bare = self._word(bounds[-1]) == "default" and self._word(bounds[-1] + 1) != ":"
                bounds.append(self._past(bounds[-1] + 1 if bare else self._after(":", bounds[-1])))
        return list(zip(map(self._end, bounds), map(self._end, bounds[1:]), strict=False))

    def calls(self, names: Collection[str]) -> Iterator[Extent]:
        """Each call of these tasks, without its semicolon."""
        for at, word in enumerate(self._words):
            if word in names and self._word(at + 1) == "(":
                yield self._starts[at], self._end(self._closed(at + 1))

    def task_removals(self, is_wanted: Callable[[str], object]) -> Iterator[tuple[str, Edit]]:
        """Each call of these tasks, with the edit that removes it and leaves the code around it as it is."""
        past = 0
        for at, word in enumerate(self._words):
            if at >= past and is_wanted(word):
                end = self._closed(at + 1) if self._word(at + 1) == "(" else at + 1
                if self._word(end) == ";":
                    before, past = self._word(at - 1), end + 1
                    rest = "" if before in (";", "begin", "end", "endcase", "initial") else "begin end"
                    yield word, (self._starts[at - (before == "initial")], self._end(past), rest)

    def properties(self) -> Iterator[Extent]:
        """Each concurrent assertion with its label and actions, and each named property or sequence."""
        for at, word in enumerate(self._words):
            if word in _ASSERTIONS and self._word(at + 1) in ("property", "sequence"):
                end = self._closed(at + 2)
                end = end if self._word(end) == "else" else self._past(end)
                end = self._past(end + 1) if self._word(end) == "else" else end
                yield self._starts[at - 2 * (self._word(at - 1) == ":")], self._end(end)
            elif word in ("property", "sequence") and self._word(at - 1) not in _ASSERTIONS:
                end = self._after(f"end{word}", at)
                if end < self._last:
                    yield self._starts[at], self._end(end + 2 * (self._word(end) == ":"))

    def stating(self) -> Iterator[tuple[str, Extent]]:
        """Each `assert`, `assume` and `cover` with the `if` before it, and what else sets their meaning."""
        guards = {self._closed(at + 1): at for at, word in enumerate(self._words) if word == "if"}
        for at, word in enumerate(self._words):
            opening = at + 1 + (self._word(at + 1) in ("property", "sequence", "final"))
            if word in _ASSERTIONS and self._word(opening) == "(":
                start = at - 2 * (self._word(at - 1) == ":")
                start = guards.get(start - (self._word(start - 1) == "begin"), start)
                kind = "assume" if word == "restrict" else word
                yield kind, (self._starts[start], self._end(self._closed(opening)))
            elif word in ("property", "sequence") and self._word(at - 1) not in _ASSERTIONS:
                if (end := self._after(f"end{word}", at)) < self._last:
                    yield word, (self._starts[at], self._end(end))
            elif word == "default" and self._word(at + 1) == "disable":
                yield "assume", (self._starts[at], self._end(self._after(";", at)))

    def switched_by(self, macro: str) -> Iterator[Extent]:
        """Each `ifdef or `ifndef that asks for the macro, to its `endif."""
        opened: list[tuple[int, bool]] = []
        for at, word in enumerate(self._words):
            if word in ("`ifdef", "`ifndef"):
                opened.append((at, self._word(at + 1) == macro))
            elif word == "`elsif" and opened and self._word(at + 1) == macro:
                opened[-1] = opened[-1][0], True
            elif word == "`endif" and opened:
                start, asks = opened.pop()
                if asks:
                    yield self._starts[start], self._end(at + 1)

    def words(self, extent: Extent) -> str:
        """Without comments and layout."""
        return " ".join(self._words[slice(*(bisect_left(self._starts, each) for each in extent))])

    def _nearest(self, words: Collection[str], line: int, column: int) -> int | None:
        """A tool counts columns after it has expanded macros, so only the line is sure."""
        end = self._lines[line] if line < len(self._lines) else self._starts[-1]
        on_line = range(bisect_left(self._starts, self.offset(line)), bisect_left(self._starts, end))
        wanted = self.offset(line, column)
        found = (at for at in on_line if self._words[at] in words)
        return min(found, key=lambda at: abs(self._starts[at] - wanted), default=None)

    def _word(self, at: int) -> str:
        return self._words[min(at, self._last)]

    def _end(self, past: int) -> int:
        at = min(past - 1, self._last)
        return self._starts[at] + len(self._words[at])

    def _past(self, at: int) -> int:
        """The token after the statement that begins at this one."""
        open_ifs = 0
        while at < self._last:
            word = self._words[at]
            if word in _PREFIXES:
                at += 1
            elif word in ("if", "@", "#", *_LOOPS):
                open_ifs += word == "if"
                at = self._closed(at + 1)
            elif word == "(":  # an attribute
                at = self._closed(at)
            else:
                at = self._closed(at) if word in ("begin", *_CASES) else self._after(";", at)
                at += 2 * (word == "begin" and self._word(at) == ":")
                if not open_ifs or self._word(at) != "else":
                    break
                at, open_ifs = at + 1, open_ifs - 1
        return at

    def _closed(self, at: int) -> int:
        """The token after the bracket or block that opens here; after this token, if it opens none."""
        closer, depth = _CLOSERS.get(self._word(at)), 0
        for here in range(at, self._last if closer else at):
            depth += (_CLOSERS.get(self._words[here]) == closer) - (self._words[here] == closer)
            if not depth:
                return here + 1
        return self._last if closer else at + 1

    def _after(self, word: str, at: int) -> int:
        """The token after the next such word that is in no bracket."""
        while at < self._last and self._words[at] != word:
            at = self._closed(at)
        return at + 1


def without(source: str, extents: Iterable[Extent], rest: str = "") -> str:
    """`rest` takes the place of each, and every line stays where it was."""
    return edited(source, ((a, b, rest + "\n" * source.count("\n", a, b)) for a, b in extents))


def without_calls(source: str, names: Collection[str]) -> str:
    return without(source, Statements(source).calls(names))
