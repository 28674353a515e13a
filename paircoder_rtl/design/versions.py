"""Two versions of a design, each in its own tree: which files are whose, and whether a module has changed."""

import os
import re
from collections import defaultdict
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import Path

from paircoder_rtl.design.model import Design
from paircoder_rtl.design.outline import outline_of
from paircoder_rtl.design.sources import Sources
from paircoder_rtl.design.tokens import tokens

_MOST_FOLDERS = 2000
_DEFINITION = re.compile(r"`define[ \t]+(\w+)((?:\\\n|.)*)")


def with_own_files(old: Design, new: Design) -> Design:
    """One `-I new/inc` is given for both, and the old design must read `old/inc` where there is one."""
    trees = _trees(old, new)

    def own(path: Path) -> Path:
        whole = path.resolve()
        if any(map(whole.is_relative_to, trees)):
            return path
        above = dict.fromkeys(folder for file in new.files for folder in file.resolve().parents)
        twins = (
            tree / whole.relative_to(folder)
            for folder in above
            if whole.is_relative_to(folder)
            for tree in trees
        )
        return next((twin for twin in twins if twin.exists()), path)

    folders = [*map(own, old.includes), *trees, *old.includes]
    # The trees themselves are where a name such as "data/rom.hex" is found.
    includes = dict.fromkeys(
        sorted(folders, key=lambda each: not any(map(each.resolve().is_relative_to, trees)))
    )
    return replace(old, includes=tuple(includes), data=tuple(map(own, old.data)))


def shared_files(old: Design, new: Design, read: tuple[Sources, Sources]) -> dict[Path, Path | None]:
    """The headers and data that both read, each with another file of its name that one may have meant."""
    sources = {path.resolve() for path in (*old.files, *new.files)}
    also = {path.resolve() for path in read[0].inputs} - sources
    shared: dict[Path, Path | None] = dict.fromkeys(p for p in read[1].inputs if p.resolve() in also)
    for trees in (_trees(old, new), _trees(new, old)) if shared else ():
        foreign = [path for path in shared if not any(map(path.resolve().is_relative_to, trees))]
        for tree in trees if foreign else ():
            for folder, _, names in islice(os.walk(tree), _MOST_FOLDERS):
                for path in (path for path in foreign if path.name in names):
                    rival = Path(folder, path.name)
                    if rival.is_file() and rival.read_bytes().split() != path.read_bytes().split():
                        shared[path] = rival
    return shared


def _trees(design: Design, other: Design) -> list[Path]:
    """The folders that hold its sources and none of the other's, and those above them that mirror its."""
    mine, theirs = ({path.resolve() for path in each.files} for each in (design, other))
    mine, theirs = mine - theirs, theirs - mine
    names = {folder.name for path in theirs for folder in path.parents}
    found: dict[Path, None] = {}
    for path in sorted(mine):
        for folder in path.parents:
            if any(each.is_relative_to(folder) for each in theirs):
                break
            found[folder] = None
            if folder.name not in names:
                break
    return list(found) if theirs else []


def wording(sources: Sources, module: str) -> list[str]:
    """Its tokens, and those of every macro, header and package that it leans on. Empty if there is none."""
    parts: dict[str, list[str]] = defaultdict(list)
    for name in sources.files:
        if name.startswith("src/"):
            text = sources.text(name)
            parts[f'"{name}"'] += (word for _, word in tokens(text))
            for macro in _DEFINITION.finditer(text):
                parts[f"`{macro[1]}"] += (word for _, word in tokens(macro[2].replace("\\\n", " ")))
                parts[f"`{macro[1]}"].append("`define")
            for unit in outline_of(text).units:
                if unit.name == module or unit.kind == "package":
                    parts[unit.name] += unit.body
    found, waiting = {module: None}, [module]
    while waiting:
        words = parts.get(waiting.pop(), [])
        tested = (f"`{macro}" for word, macro in pairwise(words) if word in ("`ifdef", "`ifndef", "`elsif"))
        fresh = [word for word in dict.fromkeys([*words, *tested]) if word in parts and word not in found]
        found |= dict.fromkeys(fresh)
        waiting += fresh
    return [word for name in found for word in parts.get(name, [])]
