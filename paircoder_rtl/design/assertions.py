"""An assertion with an `else` of its own fails in silence, as far as a simulator's exit code goes."""

from paircoder_rtl.design.tokens import Edit, edited, tokens

FAILED = "an assertion failed"
WARNED = "an assertion failed, and only warns"


def with_loud_assertions(text: str) -> str:
    """Each such `else` also calls `$error`. Every line stays where it was."""
    if "assert" not in text:
        return text
    starts, words = zip(*tokens(text), (len(text), ""), (len(text), ""), strict=True)
    edits: list[Edit] = []
    for at in (at for at, word in enumerate(words) if word == "assert"):
        opening = at + 1 + (words[at + 1] in ("property", "final")) + 2 * (words[at + 1] == "#")
        if words[opening] != "(":
            continue
        after = _past(words, opening, "(", ")")
        otherwise = after if words[after] == "else" else _past_statement(words, after)
        # After `assert (ok);` an `else` is that of an `if` around it.
        if words[otherwise] != "else" or words[after] == ";":
            continue
        end = _past_statement(words, otherwise + 1)
        action = set(words[otherwise:end])
        if words[end - 1] and action.isdisjoint(("$error", "$fatal")):
            message = FAILED if action.isdisjoint(("$warning", "$info")) else WARNED
            here, there = starts[otherwise] + len("else"), starts[end - 1] + len(words[end - 1])
            edits += [(here, here, f' begin $error("{message}");'), (there, there, " end")]
    return edited(text, sorted(edits))


def _past(words: tuple[str, ...], at: int, opener: str, closer: str) -> int:
    depth = 0
    while words[at]:
        depth += (words[at] == opener) - (words[at] == closer)
        at += 1
        if not depth:
            break
    return at


def _past_statement(words: tuple[str, ...], at: int) -> int:
    """A block or a simple statement. Of any other, this is past the file's last token."""
    if words[at] == "begin":
        at = _past(words, at, "begin", "end")
        return at + 2 * (words[at] == ":")
    is_simple = words[at][:1] != "`" and words[at] not in ("if", "case", "for", "fork", "assert")
    return words.index(";", at) + 1 if is_simple and ";" in words[at:] else len(words) - 1
