"""A patch for `git apply`, from edits that were made to a cleaned copy of the user's files."""

import codecs
import difflib
import re
from collections.abc import Mapping

_LINE = re.compile(rb"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_GIT_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
_NO_NEWLINE = b"\n\\ No newline at end of file\n"


def in_style_of(original: bytes, edited: str) -> bytes:
    """The edited text as the file would hold it. A line that did not change keeps its very bytes."""
    mark = codecs.BOM_UTF8 if original.startswith(codecs.BOM_UTF8) else b""
    lines: list[bytes] = _LINE.findall(original.removeprefix(mark))
    bodies = [line.rstrip(b"\r\n") for line in lines]
    endings = [line[len(body) :] for line, body in zip(lines, bodies, strict=True)]
    usual = max((b"\n", b"\r\n", b"\r"), key=endings.count)
    before = [body.decode(errors="replace") for body in bodies]
    after = edited.removesuffix("\n").split("\n")

    result = [(line.encode(errors="replace"), usual) for line in after]
    for old, new, size in difflib.SequenceMatcher(None, before, after).get_matching_blocks():
        result[new : new + size] = [(bodies[n], endings[n] or usual) for n in range(old, old + size)]
    if not edited.endswith("\n"):
        result[-1] = (result[-1][0], b"")
    return mark + b"".join(body + ending for body, ending in result)


def patch_of(before: Mapping[str, bytes], after: Mapping[str, bytes]) -> bytes:
    """Names are relative to the root of the repository. One that a side lacks is added or deleted."""
    patch = []
    for name in {**after, **before}:
        was, now = before.get(name), after.get(name)
        if was == now:
            continue
        old, new = _quoted(f"a/{name}"), _quoted(f"b/{name}")
        patch.append(b"diff --git %b %b\n" % (old, new))
        if was is None:
            patch.append(b"new file mode 100644\n")
            old = b"/dev/null"
        elif now is None:
            patch.append(b"deleted file mode 100644\n")
            new = b"/dev/null"
        lines = difflib.diff_bytes(
            difflib.unified_diff, _GIT_LINE.findall(was or b""), _GIT_LINE.findall(now or b""), old, new
        )
        patch += [line if line.endswith(b"\n") else line + _NO_NEWLINE for line in lines]
    return b"".join(patch)


def _quoted(name: str) -> bytes:
    """Git's own quoting, for a name with spaces or other surprises."""
    raw = name.encode(errors="surrogateescape")
    if re.fullmatch(rb"[\w./+-]+", raw):
        return raw
    return b'"%b"' % re.sub(rb'[^ -~]|["\\]', lambda found: b"\\%03o" % found[0][0], raw)
