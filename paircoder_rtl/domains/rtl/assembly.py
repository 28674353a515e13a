"""A reply's blocks and edits, put together with the design that it answers."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from paircoder_rtl.design.outline import Outline, Unit, outline_of
from paircoder_rtl.design.sections import without_units
from paircoder_rtl.design.tokens import edited
from paircoder_rtl.domains.rtl import rules
from paircoder_rtl.netlist.cones import reach
from paircoder_rtl.pair.edits import apply_edits, holds_edit, read_edits
from paircoder_rtl.pair.fields import values
from paircoder_rtl.pair.replies import MalformedReplyError, split_reply

_FILE = re.compile(r"(?<![\w./-])(?:\w[\w.-]{0,80}/){0,8}\w[\w.-]{0,80}\.s?vh?\b", re.ASCII)
_INCLUDE = re.compile(r'(?m)^[ \t]*`include\s*"([^"\n]+)".*$')


@dataclass(frozen=True, eq=False)
class Piece:
    text: str
    name: str = ""
    """The file that the reply calls it."""

    @cached_property
    def outline(self) -> Outline:
        return outline_of(self.text)

    @cached_property
    def units(self) -> dict[str, Unit]:
        return {unit.name: unit for unit in self.outline.units}

    def text_of(self, name: str) -> str:
        return self.text[slice(*self.units[name].span)]


def bundled(reply: str, files: Mapping[str, str], top: str | None, spec: str) -> dict[str, str] | None:
    """A generated design is one file. What the reply leaves out stays, as long as the top uses it."""
    after, pieces, has_edits = _read(reply, files)
    dropped = {PurePosixPath(name).stem for name in _deleted(reply)}
    old = Piece(without_units("\n".join(after.values()), dropped))
    newest = _newest(pieces)
    homes = dict.fromkeys(old.units, old) | newest
    before = Piece("\n".join(files.values()))
    old_top = _top(dict.fromkeys(before.units, before), spec)
    if old_top not in old.units:
        old_top = _top(dict.fromkeys(old.units, old), spec)
    if top not in homes:
        top = _top(newest, spec)
        if old_top and (has_edits or top is None or top in _used([old_top], homes)):
            top = old_top
    if not (has_edits or dropped or _top(newest, spec) or old.units.keys() & newest.keys()):
        return None
    if top is None:
        return after or None
    # What came in one piece with the top, unused from the start, may be asked for by the spec.
    home = before if homes[top] is old else homes[top]
    spare = home.units.keys() - _used([top], dict.fromkeys(home.units, home)) if top in home.units else ()
    roots = [top, *home.outline.outer_words, *(name for name in spare if not _is_bench(home.units[name]))]
    used = _used(roots, homes)
    kept = [piece for piece in (old, *pieces) if any(homes[name] is piece for name in used)]
    kept.sort(key=lambda piece: all(unit.kind != "package" for unit in piece.outline.units))
    texts = [
        without_units(piece.text, [n for n in piece.units if n not in used or homes[n] is not piece])
        for piece in kept
    ]
    text = _with_headers("\n".join(texts), [piece for piece in (old, *pieces) if piece not in kept])
    return {next(iter(files)) if top == old_top else rules.file_name(text): text}


def patched(reply: str, files: Mapping[str, str], given: Collection[str]) -> dict[str, str] | None:
    """The user's files keep their places. A module that they lack goes into a new file beside them."""
    after, pieces, has_edits = _read(reply, files)
    for name in _deleted(reply):
        added = [own for own in after if f"/{own}".endswith(f"/{name}") and own not in given]
        if not added:
            raise MalformedReplyError(f"{name} cannot be deleted: only a file that you added can.")
        del after[added[0]]
    newest = _newest(pieces)
    olds = {name: Piece(text) for name, text in after.items()}
    for name, old in olds.items():
        replaced = [unit for unit in old.units if unit in newest]
        whole = newest[replaced[0]] if replaced else None
        if whole and len(files) == 1 and not has_edits and whole.units.keys() >= old.units.keys():
            after[name] = whole.text
        else:
            after[name] = edited(old.text, [(*old.units[n].span, newest[n].text_of(n)) for n in replaced])
    folder = PurePosixPath(next(iter(files))).parent
    present = [Piece(text) for text in after.values()]
    homes = newest | {name: piece for piece in present for name in piece.units}
    used = _used([name for piece in present for name in piece.units], homes)
    included = {PurePosixPath(name).name for it in (*present, *pieces) for name in it.outline.includes}
    for piece in pieces:
        own = [name for name in piece.units if name in used and homes[name] is piece]
        if own or (not piece.units and PurePosixPath(piece.name).name in included):
            text = without_units(piece.text, piece.units.keys() - set(own))
            name = piece.name if piece.name and len(own) == len(piece.units) else rules.file_name(text)
            name = next((it for it in after if f"/{it}".endswith(f"/{name}")), name)
            name = name if "/" in name else str(folder / name)
            # A block that is called after a file with other modules adds to that file.
            after[name] = f"{after[name]}\n{text}" if own and name in after else text
    return after if has_edits or after != files or newest else None


def _read(reply: str, files: Mapping[str, str]) -> tuple[dict[str, str], list[Piece], bool]:
    """The files after the reply's edits, its new code, and whether it edits at all."""
    edits = read_edits(reply, headings=True)
    new = [e for e in edits if e.adds and e.file and not any(f"/{n}".endswith(f"/{e.file}") for n in files)]
    for edit in new:
        if not _FILE.fullmatch(edit.file):
            raise MalformedReplyError(f"{edit.file} cannot be a new file. Give a plain name, as in part.v.")
    edits = [edit for edit in edits if edit not in new] if files else []
    after = apply_edits(files, edits)
    pieces = [Piece("\n".join([*edit.new, ""]), edit.file) for edit in new]
    for block in split_reply(reply)[1]:
        if not holds_edit(block.text):
            heading = block.text.partition("\n")[0]
            names = _FILE.findall(f"{block.caption} {heading if heading.startswith('//') else ''}")
            pieces.append(Piece(block.text, names[-1] if names else ""))
    if edits:
        # Beside an edit, a module that it changes is only shown.
        was = {unit.name: unit.body for text in files.values() for unit in outline_of(text).units}
        changed = {u.name for t in after.values() for u in outline_of(t).units if u.body != was.get(u.name)}
        pieces = [Piece(without_units(piece.text, changed), piece.name) for piece in pieces]
    return after, pieces, bool(edits)


def _deleted(reply: str) -> list[str]:
    return [name.strip("`'\" .") for text in values(reply, "DELETE FILE") for name in text.split(",")]


def _newest(pieces: Sequence[Piece]) -> dict[str, Piece]:
    """A seat that corrects itself puts the final version last; a much shorter one is an illustration."""
    newest = {}
    for name in dict.fromkeys(name for piece in pieces for name in piece.units):
        versions = [piece for piece in pieces if name in piece.units]
        longest = max(len(piece.text_of(name)) for piece in versions)
        newest[name] = [piece for piece in versions if 2 * len(piece.text_of(name)) >= longest][-1]
    return newest


def _top(homes: Mapping[str, Piece], spec: str) -> str | None:
    """Not a testbench, a first try under another name, or an example of how to use the design."""
    units = {name: piece.units[name] for name, piece in homes.items()}
    designs = [name for name, unit in units.items() if unit.kind == "module" and not _is_bench(unit)]
    roots = _roots(designs, units)
    named = [name for name in roots if rules.mentions(spec, name)]
    named = named or _roots([name for name in designs if rules.names_module(spec, name)], units)
    sizes = {root: sum(len(units[name].body) for name in _used([root], homes)) for root in named or roots}
    return next((root for root in reversed(sizes) if 2 * sizes[root] >= max(sizes.values())), None)


def _roots(names: Sequence[str], units: Mapping[str, Unit]) -> list[str]:
    used = {inner for name in names for inner in units[name].instances if inner != name}
    return [name for name in names if name not in used]


def _is_bench(unit: Unit) -> bool:
    return unit.kind == "module" and not unit.has_ports


def _used(roots: Iterable[str], homes: Mapping[str, Piece]) -> set[str]:
    def mentioned(name: str) -> list[str]:
        home = homes[name]
        twins = [unit for unit in home.outline.units if unit.name == name]
        words = home.outline.outer_words.union(*(unit.words for unit in twins)) & homes.keys()
        if any(word[0] == "`" for unit in twins for word in unit.words):
            return list(words)
        # A signal may bear the name of a module.
        instances = home.outline.outer_words.union(*(unit.instances for unit in twins))
        return [word for word in words if word in instances or homes[word].units[word].kind != "module"]

    return reach([root for root in roots if root in homes], mentioned)


def _with_headers(text: str, others: Sequence[Piece]) -> str:
    """A header that the reply brings takes the place of its `include. Macros that it needs go first."""
    headers = {PurePosixPath(piece.name).name: piece.text for piece in others if not piece.units}
    for _ in headers:
        text = _INCLUDE.sub(lambda found: headers.get(PurePosixPath(found[1]).name, found[0]).rstrip(), text)
    for piece in reversed(others):
        outline = outline_of(text)
        if piece.outline.macros_defined & (outline.macros_used - outline.macros_defined):
            text = f"{without_units(piece.text, piece.units)}\n{text}"
    return text
