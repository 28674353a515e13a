"""Source that a simulator and a synthesis tool read differently."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from paircoder_rtl.design.tokens import tokens
from paircoder_rtl.design.values import IDENTIFIER

_TOOLS = re.compile(r"(?i)(^|_)(sim(ulat(e|ion|or))?|synth(esis)?|verilator|icarus|yosys)(_|$)")
_HIDDEN = re.compile(r"(?is)\b(?:synopsys|synthesis|pragma)\s+(translate|synthesis)_off\b(.*?)(?:\1_on|\Z)")
_BEFORE_A_DELAY = frozenset(
    """always and assign begin buf bufif0 bufif1 else end forever fork initial nand nor not or tri wire xnor
    xor""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Switch:
    """Equal to another if it says the same, wherever it stands."""

    kind: Literal["macro", "branch", "hidden", "delay"]
    words: tuple[str, ...]
    line: int = field(compare=False)


def switches(source: str) -> Iterator[Switch]:
    """Macros that are tested, the code under those that name a tool, code that a comment hides, delays."""

    def line(offset: int) -> int:
        return source.count("\n", 0, offset) + 1

    for hidden in _HIDDEN.finditer(source):
        yield Switch("hidden", tuple(hidden[2].split()), line(hidden.start()))
    found = list(tokens(source))
    words = (*(word for _, word in found), "", "")
    opened: list[tuple[int, bool]] = []
    for at, (offset, word) in enumerate(found):
        if word in ("`ifdef", "`ifndef", "`elsif"):
            yield Switch("macro", (words[at + 1],), line(offset))
            start, is_tool = opened.pop() if opened and word == "`elsif" else (at, False)
            is_guard = words[at + 2 : at + 4] == ("`define", words[at + 1])
            opened.append((start, is_tool or bool(_TOOLS.search(words[at + 1]) and not is_guard)))
        elif word == "`endif" and opened:
            start, is_tool = opened.pop()
            if is_tool:
                yield Switch("branch", words[start:at], line(found[start][0]))
        elif word == "#" and _is_delay(words, at):
            yield Switch("delay", (words[at + 1 + (words[at + 1] == "(")],), line(offset))


def _is_delay(words: tuple[str, ...], at: int) -> bool:
    """Anything but the parameters of a module or an instance."""
    before = words[at - 1]
    if words[at + 1] != "(" or before in _BEFORE_A_DELAY:
        return True
    is_after_import = before == ";" and words[at - 3] == "::"
    return not (IDENTIFIER.fullmatch(before.lstrip("`")) or before.startswith("\\") or is_after_import)
