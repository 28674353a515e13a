"""What a Verilog file declares and mentions.

This reads words, not grammar, on purpose. It sees every `ifdef branch, needs no macro to be defined, and
still finds the modules of a file with a syntax error, which must be checked rather than overlooked.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from paircoder_rtl.design.files import read_source

_NAME = r"[A-Za-z_][\w$]*"
_COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"', re.DOTALL)
_START = re.compile(
    rf"\b(?:macro)?(module|interface|package|program|primitive)\s+(?:(?:automatic|static)\s+)?(?!class\b)({_NAME})"
)
# counter #(...   or   counter u_first [3:0] (...
_INSTANCE = re.compile(rf"(?<![\w$`.'])({_NAME})(?=\s*#\s*[(\w`]|\s+({_NAME})\s*(?:\[[^\]\n]*\]\s*)*\()")
_KEYWORDS = frozenset(
    """always always_comb always_ff always_latch and assert assign assume automatic begin bit buf bufif0
    bufif1 byte case casex casez cover default do else end endcase endfunction endgenerate endtask for foreach
    forever fork function generate if iff initial int integer join logic longint module nand new nor not or
    priority property pulldown pullup real repeat return sequence shortint static string task time tran tri
    unique unsigned void wait while wire xnor xor""".split()  # noqa: SIM905
)


@dataclass(frozen=True, eq=False)
class Unit:
    """A module, interface, package, program or primitive."""

    name: str
    kind: str
    path: Path
    has_ports: bool
    instances: tuple[str, ...]
    words: frozenset[str]
    text: str
    """Without comments and with single spaces, to tell whether it changed."""

    @property
    def has_inputs(self) -> bool:
        code = re.sub(r"\b(task|function)\b.*?\bend\1\b", "", _COMMENT_OR_STRING.sub("", self.text))
        return self.has_ports and bool(re.search(r"\b(?:input|inout)\b", code))


@dataclass(frozen=True)
class Outline:
    units: tuple[Unit, ...]
    includes: tuple[str, ...]
    macros_defined: frozenset[str]
    macros_used: frozenset[str]
    aliases: tuple[tuple[str, str], ...]
    """Each macro that stands for one name, which may be a module's, and that name."""
    outer_instances: tuple[str, ...]
    """From outside any unit: the text of a header or of a macro."""
    outer_words: frozenset[str]


def read_outline(path: Path) -> Outline:
    return outline_of(read_source(path), path)


def outline_of(source: str, path: Path) -> Outline:
    text = _COMMENT_OR_STRING.sub(lambda found: found[0] if found[0][0] == '"' else " ", source)
    code = _COMMENT_OR_STRING.sub(lambda found: " " * len(found[0]), text)
    units, outer, position = [], [], 0
    while start := _START.search(code, position):
        end = re.compile(rf"\bend{start[1]}\b").search(code, start.end())
        outer.append(code[position : start.start()])
        position = end.end() if end else len(code)
        body = code[start.end() : position]
        spelled = " ".join(text[start.start() : position].split())
        units.append(
            Unit(start[2], start[1], path, _has_ports(body), _instances(body), _words(body), spelled)
        )
    rest = " ; ".join([*outer, code[position:]])
    return Outline(
        units=tuple(units),
        includes=tuple(re.findall(r'`include\s*"([^"\n]+)"', text)),
        macros_defined=frozenset(re.findall(r"`define\s+(\w+)", code)),
        macros_used=frozenset(re.findall(r"`(\w+)", code)),
        aliases=tuple(re.findall(rf"(?m)`define[ \t]+(\w+)[ \t]+({_NAME})\s*$", code)),
        outer_instances=_instances(rest),
        outer_words=_words(rest),
    )


def _words(code: str) -> frozenset[str]:
    return frozenset(re.findall(r"[A-Za-z_$][\w$]*", code))


def _instances(code: str) -> tuple[str, ...]:
    found = (match[1] for match in _INSTANCE.finditer(code) if _KEYWORDS.isdisjoint(match.groups()))
    return tuple(dict.fromkeys(found))


def _has_ports(body: str) -> bool:
    """Whether the header holds anything beyond imports, parameters and an empty port list."""
    header = re.sub(r"\bimport\s[^;]*;", "", body).partition(";")[0].strip()
    if header.startswith("#"):
        depth = 0
        for bracket in re.finditer(r"[()]", header):
            depth += 1 if bracket[0] == "(" else -1
            if depth == 0:
                header = header[bracket.end() :]
                break
    return "".join(header.split()) not in ("", "()")
