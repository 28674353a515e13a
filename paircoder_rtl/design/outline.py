"""What a Verilog file declares and mentions.

This reads tokens, not grammar, on purpose. It sees every `ifdef branch, needs no macro to be defined, and
still finds the modules of a file with a syntax error, which must be checked rather than overlooked.
"""

import sys
from array import array
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from paircoder_rtl.design.tokens import Edit, edited, tokens
from paircoder_rtl.design.values import IDENTIFIER

_KINDS = {"macromodule": "module"} | {
    k: k for k in ("module", "interface", "package", "program", "primitive")
}
_CLOSING = {"(": ")", "[": "]", "{": "}", "function": "endfunction", "task": "endtask"}
# Not the lexer's own list: Verilog-2005 may call a module `checker` or `cross`.
_KEYWORDS = frozenset(
    """always always_comb always_ff always_latch and assert assign assume automatic begin bit buf bufif0
    bufif1 byte case casex casez class cover default do else end endcase endfunction endgenerate endtask for
    foreach forever fork function generate if iff initial int integer join logic longint module nand new nor
    not or priority property pulldown pullup real repeat return sequence shortint static string task time tran
    tri unique unsigned void wait while wire xnor xor""".split()  # noqa: SIM905
)
_DECLARING = frozenset(("input", "output", "inout", "wire", "reg", "logic"))
_BEFORE_NO_INSTANCE = frozenset((".", "'", "function", "automatic", "`ifdef", "`ifndef", "`elsif", "`define"))


@dataclass(frozen=True, eq=False)
class Unit:
    """A module, interface, package, program or primitive."""

    name: str
    kind: str
    path: Path
    body: Sequence[str]
    """The tokens after its name. They tell whether it changed, comments and layout aside."""
    name_at: int
    closing_at: int
    """The offset of `endmodule`, or the end of a file that lacks it."""
    span: tuple[int, int]
    is_conditional: bool
    """Whether it lies in an `ifdef or the like. An include guard does not count."""

    @cached_property
    def words(self) -> frozenset[str]:
        """Every token, and each macro without its backtick too."""
        words = frozenset(self.body)
        return words.union(word[1:] for word in words if word[0] == "`")

    @cached_property
    def instances(self) -> tuple[str, ...]:
        return _instances(self.body)

    @cached_property
    def has_ports(self) -> bool:
        """Whether the header holds anything beyond imports, parameters and an empty port list."""
        body, at = (*self.body, ";"), 0
        while body[at] == "import":
            at = min(body.index(";", at) + 1, len(self.body))
        if body[at : at + 2] == ("#", "("):
            at = min(_past(body, at + 1), len(self.body))
        return body[at : body.index(";", at)] not in ((), ("(", ")"))

    @cached_property
    def ports(self) -> dict[str, str]:
        """The direction of each, by name."""
        body, ports = self.body, dict[str, str]()
        at, direction, name, has_value = 0, "", "", False
        while at < len(body) and self.has_ports:
            word = body[at]
            if word in ("input", "output", "inout"):
                direction, name, has_value = word, "", False
            elif word in (",", ";", ")"):
                if direction and name:
                    ports.setdefault(name, direction)
                direction, name, has_value = direction if word == "," else "", "", False
            elif word == "=":
                has_value = True
            elif not has_value and _name(word):
                name = _name(word)
            at = _past(body, at) if word in _CLOSING and (direction or word.isalpha()) else at + 1
        return ports

    @property
    def is_empty(self) -> bool:
        """Whether it only declares ports and parameters, as a stub for a linter does."""
        statements = [text.split() for text in " ".join(self.body).split(";")[1:]]
        return self.has_ports and all(
            words[0] in ("parameter", "localparam") or (words[0] in _DECLARING and "=" not in words)
            for words in filter(None, statements)
        )

    @property
    def has_inputs(self) -> bool:
        return any(direction != "output" for direction in self.ports.values())

    @property
    def only_binds(self) -> bool:
        """A module that exists to hold `bind` statements, which simulators take as a second top."""
        if self.kind != "module" or "bind" not in self.body or self.has_ports:
            return False
        return {word for before, word in pairwise(self.body) if before == ";" and word[0] != "`"} == {"bind"}


@dataclass(frozen=True)
class Outline:
    units: tuple[Unit, ...]
    includes: tuple[str, ...]
    include_switches: tuple[frozenset[str], ...]
    """For each of `includes`, the macros that must be defined for it to take effect."""
    macros_defined: frozenset[str]
    macros_used: frozenset[str]
    aliases: tuple[tuple[str, str], ...]
    """Each macro that stands for one name, which may be a module's, and that name."""
    outer_instances: tuple[str, ...]
    """From outside any unit: the text of a header or of a macro."""
    outer_words: frozenset[str]
    binds: tuple[tuple[str, str], ...]
    """For each `bind` that holds wherever the file is read: where it starts from, and the module it adds."""

    @property
    def is_broken(self) -> bool:
        """An endmodule with no module is a syntax error, which lint can point at."""
        return "endmodule" in self.outer_words

    @property
    def modules(self) -> list[str]:
        return [unit.name for unit in self.units if unit.kind == "module"]

    @property
    def instances(self) -> set[str]:
        return {name for unit in self.units for name in unit.instances}

    @property
    def tops(self) -> list[str]:
        """The modules that no other in the file instantiates."""
        used = {name for unit in self.units for name in unit.instances if name != unit.name}
        return [name for name in self.modules if name not in used]


def outline_of(source: str, path: Path = Path()) -> Outline:
    starts, words = array("q"), []
    for start, word in tokens(source):
        starts.append(start)
        words.append(sys.intern(word))
    count = len(words)
    # Room to look ahead from the last token.
    starts.extend([len(source)] * 4)
    words += [" "] * 4
    units, outer, conditions, at = [], [], [], 0
    while at < count:
        named = at + 1 + (words[at + 1] in ("automatic", "static"))
        if words[at] not in _KINDS or words[named] == "class" or not _name(words[named]):
            if words[at] in ("`ifdef", "`ifndef"):
                conditions.append(words[at : at + 4] != ["`ifndef", words[at + 1], "`define", words[at + 1]])
            elif words[at] in ("`else", "`elsif", "`endif"):
                conditions[-1:] = [True] * (words[at] != "`endif")
            outer.append(words[at])
            at += 1
            continue
        kind = _KINDS[words[at]]
        closing = min(_index(words, f"end{kind}", named), count)
        last = closing + 2 * (words[closing + 1] == ":")
        span = starts[at], min(starts[last] + len(words[last]), len(source))
        body = tuple(words[named + 1 : closing])
        places = starts[named], starts[closing], span
        units.append(Unit(_name(words[named]), kind, path, body, *places, any(conditions)))
        outer.append(";")
        at = last + 1
    macros = [at for at, word in enumerate(words) if word[0] == "`"]
    defined = [at + 1 for at in macros if words[at] == "`define"]
    included = list(_includes(words, macros))
    return Outline(
        units=tuple(units),
        includes=tuple(name for name, _ in included),
        include_switches=tuple(switches for _, switches in included),
        macros_defined=frozenset(words[at] for at in defined),
        macros_used=frozenset(words[at][1:] for at in macros),
        aliases=tuple(
            (words[at], words[at + 1])
            for at in defined
            if _name(words[at + 1])
            and "\n" not in source[starts[at] : starts[at + 1]]
            and (at + 2 == count or "\n" in source[starts[at + 1] : starts[at + 2]])
        ),
        outer_instances=_instances(outer),
        outer_words=frozenset(outer),
        binds=tuple(_binds([*outer, *(word for unit in units if unit.only_binds for word in unit.body)])),
    )


def _binds(words: list[str]) -> Iterator[tuple[str, str]]:
    for at in (at for at, word in enumerate(words[:-1]) if word == "bind"):
        for module in _instances(words[at + 2 : _index(words, ";", at)])[:1]:
            yield _name(words[at + 1]), module


def _includes(words: list[str], macros: list[int]) -> Iterator[tuple[str, frozenset[str]]]:
    """Each included name, and the macros of the `ifdef and `elsif branches that it lies in."""
    branches: list[str] = []
    for at in macros:
        word, following = words[at : at + 2]
        if word in ("`elsif", "`else", "`endif"):
            del branches[-1:]
        if word in ("`ifdef", "`ifndef", "`elsif", "`else"):
            branches.append(following if word in ("`ifdef", "`elsif") else "")
        elif word == "`include" and following[0] == '"':
            yield following[1:-1], frozenset(filter(_name, branches))


def without_modules(source: str, names: Collection[str]) -> str:
    """What remains keeps its lines and columns."""
    spans = (unit.span for unit in outline_of(source).units if unit.name in names)
    return edited(
        source, ((a, b, "\n".join(" " * len(line) for line in source[a:b].split("\n"))) for a, b in spans)
    )


def with_module_renamed(source: str, old: str, new: str) -> str:
    """Only where it is declared: its instances still ask for the old name."""
    edits: list[Edit] = []
    for unit in outline_of(source).units:
        if unit.name == old:
            edits.append((unit.name_at, source.index(old, unit.name_at) + len(old), new))
            edits.append((unit.closing_at, unit.span[1], f"end{unit.kind}"))
    return edited(source, edits)


def _name(word: str) -> str:
    """Empty for a token that is no name."""
    return word[1:] if word[0] == "\\" else word if IDENTIFIER.fullmatch(word) else ""


def _index(words: Sequence[str], word: str, start: int) -> int:
    try:
        return words.index(word, start)
    except ValueError:
        return len(words)


def _past(words: Sequence[str], opening: int) -> int:
    """Where the bracket, function or task that opens here is over."""
    opener, closer, depth = words[opening], _CLOSING[words[opening]], 0
    for at in range(opening, len(words)):
        depth += (words[at] == opener) - (words[at] == closer)
        if not depth or (opener.isalpha() and words[at] == closer):
            return at + 1
    return len(words)


def _instances(words: Sequence[str]) -> tuple[str, ...]:
    """`counter #(...` or `counter u_first [3:0] (...`."""

    found = []
    for at, word in enumerate(words):
        if word in ("#", "("):
            end = at
            while end > 1 and words[end - 1] == "]":
                end = next((back for back in range(end - 1, max(end - 40, 0), -1) if words[back] == "["), 0)
            places = [at - 1] if word == "#" else [end - 1, end - 2]
            first = places[-1]
            if first < 0 or not all(words[p] not in _KEYWORDS and _name(words[p]) for p in places):
                continue
            is_label = first > 1 and words[first - 1] == ":" and words[first - 2] in ("begin", "end", "fork")
            if not is_label and not (first and words[first - 1] in _BEFORE_NO_INSTANCE):
                found.append(_name(words[first]))
    return tuple(dict.fromkeys(found))
