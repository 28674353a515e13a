"""Verilog text as pyslang's lexer splits it. No macro is expanded and no file is opened."""

from collections.abc import Iterable, Iterator

Edit = tuple[int, int, str]
"""A start, an end and the text that replaces what lies between them."""


def tokens(source: str) -> Iterator[tuple[int, str]]:
    """Each token's offset and text. A string keeps its quotes, and a macro its backtick."""
    import pyslang

    manager, memory, ignored = pyslang.SourceManager(), pyslang.BumpAllocator(), pyslang.Diagnostics()
    options = pyslang.parsing.LexerOptions()
    options.maxErrors = 2**31
    # One byte for each character, so that the lexer's offsets are Python's.
    buffer = manager.assignText(source.encode("ascii", "replace").decode().replace("\0", " "))
    lexer = pyslang.parsing.Lexer(buffer, memory, ignored, manager, options)
    while length := len((token := lexer.lex()).rawText):
        start = token.location.offset
        yield start, source[start : start + length]


def edited(source: str, edits: Iterable[Edit]) -> str:
    """The edits must come in order, and not overlap."""
    parts, position = [], 0
    for start, end, text in edits:
        parts += [source[position:start], text]
        position = end
    return "".join([*parts, source[position:]])


def renamed(source: str, old: str, new: str) -> str:
    return edited(source, ((start, start + len(old), new) for start, word in tokens(source) if word == old))
