"""A Driver's blocks of code put into the user's files, with the comments that it dropped put back."""

from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher

from paircoder_rtl.design.outline import Outline, outline_of
from paircoder_rtl.design.tokens import edited, tokens
from paircoder_rtl.optimizing.bystanders import outside
from paircoder_rtl.pair.replies import MalformedReplyError


def rewritten(files: Mapping[str, str], blocks: Sequence[str], top: str) -> dict[str, str]:
    """A block replaces the file that declares its modules, or only those modules if others are needed."""
    result = dict(files)
    whole = [(block, outline) for block in blocks if (outline := outline_of(block)).units]
    if not whole:
        raise MalformedReplyError("Your reply holds no whole module and no edit. Send one or the other.")
    added, others = [], outside(files, top)
    for block, outline in whole:
        outlines = {name: outline_of(text) for name, text in result.items()}
        shared = {name: len(_names(old) & _names(outline)) for name, old in outlines.items()}
        home = max(shared, key=shared.__getitem__)
        needed = {top, *others, *outline.instances}.union(
            *(
                unit.words
                for old in outlines.values()
                for unit in old.units
                if unit.name not in _names(outline)
            )
        )
        if not shared[home]:
            added.append(block)
        elif sum(shared.values()) == shared[home] and not (_names(outlines[home]) - _names(outline)) & needed:
            result[home] = block
        else:
            texts = {unit.name: block[slice(*unit.span)] for unit in outline.units}
            for name, old in outlines.items():
                spans = [(*unit.span, texts[unit.name]) for unit in old.units if unit.name in texts]
                result[name] = edited(result[name], spans)
            known = {name for old in outlines.values() for name in _names(old)}
            added += [f"{text}\n" for name, text in texts.items() if name not in known]
    for block in added:
        names = _names(outline_of(block))
        users = [name for name, text in result.items() if names & outline_of(text).instances]
        if users:
            result[users[0]] = f"{result[users[0]].rstrip()}\n\n{block}"
    return result


def with_comments_of(original: str, rewrite: str) -> str:
    """Where code stays, so do the comments on it and above it, and the file's header."""
    old, new = _statements(original), _statements(rewrite)
    matcher = SequenceMatcher(
        None, [code for code, _, _ in old], [code for code, _, _ in new], autojunk=False
    )
    said = {line.strip() for line in rewrite.split("\n")}
    for first, to, size in matcher.get_matching_blocks():
        # A lone `end` matches by chance, and a comment may speak of the lines below its own.
        for offset in range(size if size > 2 else 0):
            (code, above, line), (_, new_above, new_line) = old[first + offset], new[to + offset]
            if offset < size - 1 and not "".join(new_above).strip() and _is_lost(above, said):
                new_above = above
            if "".join(new_line.split()) == code and "/*" not in line and "*/" not in line:
                new_line = line
            new[to + offset] = (code, new_above, new_line)
    if old and new and _is_lost(old[0][1], said) and not "".join(new[0][1]).strip():
        new[0] = (new[0][0], old[0][1], new[0][2])
    restored = "\n".join(text for _, above, line in new for text in (*above, line))
    # Half of a block comment would change the code.
    return restored if _words(restored) == _words(rewrite) else rewrite


def _is_lost(comments: Sequence[str], said: set[str]) -> bool:
    return any(line.strip() and line.strip() not in said for line in comments)


def _statements(source: str) -> list[tuple[str, list[str], str]]:
    """Each line of code: its tokens, the lines of comment and space above it, and its text."""
    code: dict[int, str] = {}
    number = position = 0
    for start, word in tokens(source):
        number, position = number + source.count("\n", position, start), start
        code[number] = code.get(number, "") + "".join(word.split())
    lines = source.split("\n")
    code.setdefault(len(lines) - 1, "")
    statements, previous = [], 0
    for number, words in code.items():
        statements.append((words, lines[previous:number], lines[number]))
        previous = number + 1
    return statements


def _words(source: str) -> list[str]:
    return [word for _, word in tokens(source)]


def _names(outline: Outline) -> set[str]:
    return {unit.name for unit in outline.units}
