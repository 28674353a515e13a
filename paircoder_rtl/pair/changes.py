"""What changed from one candidate to the next."""

import difflib
from collections.abc import Mapping
from typing import NamedTuple

_ALIKE = 0.4


class FileChange(NamedTuple):
    old_name: str | None
    """None for a new file."""
    new_name: str | None
    """None for one that was dropped."""
    before: str
    after: str

    @property
    def diff(self) -> list[str]:
        """Its hunks. A file that is new or dropped has none."""
        if not (self.old_name and self.new_name):
            return []
        return list(
            difflib.unified_diff(self.before.splitlines(), self.after.splitlines(), n=1, lineterm="")
        )[2:]

    def __str__(self) -> str:
        if not self.new_name:
            return f"dropped {self.old_name}"
        if not self.old_name:
            return f"wrote {self.new_name}: {len(self.after.splitlines())} line(s)"
        signs = [line[0] for line in self.diff]
        what = "changed" if self.old_name == self.new_name else f"renamed {self.old_name} to"
        return f"{what} {self.new_name}: +{signs.count('+')} -{signs.count('-')}"


def changes_between(before: Mapping[str, str], after: Mapping[str, str]) -> list[FileChange]:
    """A new file that is like one that is gone counts as renamed. So does the only one of each."""
    gone = [name for name in before if name not in after]
    new = [name for name in after if name not in before]
    ratios = [
        (difflib.SequenceMatcher(None, before[old].splitlines(), after[name].splitlines()).ratio(), old, name)
        for old in gone
        for name in new
    ]
    earlier = {name: name for name in after if name in before}
    for ratio, old, name in sorted(ratios, reverse=True):
        if (ratio >= _ALIKE or len(ratios) == 1) and name not in earlier and old not in earlier.values():
            earlier[name] = old
    changes = [
        FileChange(earlier.get(name), name, before[earlier[name]] if name in earlier else "", text)
        for name, text in after.items()
        if text != before.get(name)
    ]
    return changes + [FileChange(old, None, before[old], "") for old in gone if old not in earlier.values()]
