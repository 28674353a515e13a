"""The user's project, as the seats get to see it: an overview first, and a file when one of them asks."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from paircoder_rtl.pair.edits import holds_edit
from paircoder_rtl.pair.fields import values
from paircoder_rtl.pair.replies import split_reply

Part = Literal["name", "interface", "whole"]
_PARTS: tuple[Part, ...] = ("name", "interface", "whole")


@dataclass(frozen=True)
class Overview:
    text: str
    parts: Mapping[str, Part]
    """How much of each file the text holds."""


class Shelf(Protocol):
    @property
    def budget(self) -> int:
        """Characters that the seats may ask to read in a run."""

    def overview(self, about: str, is_wide: bool) -> Overview:
        """What `about` names, and if `is_wide` what else might serve."""

    def file(self, name: str) -> tuple[str, str] | None:
        """The name and text of the file that is meant, if it is on the shelf."""


def files_asked(reply: str) -> list[str]:
    """None where the reply also does the work."""
    if holds_edit(reply) or any(block.text.count("\n") > 2 for block in split_reply(reply)[1]):
        return []
    return [
        name.rstrip(". ").strip("`'\"* ") for text in values(reply, "READ FILE") for name in text.split(",")
    ]


class Reading:
    """What the seats of one run have read. A file that is opened stays in the requests that follow."""

    def __init__(self, shelf: Shelf, sent: dict[str, Part], tell: Callable[[str], None]) -> None:
        self._shelf, self._sent, self._tell = shelf, sent, tell
        self._opened: dict[str, str] = {}
        self._readers: set[tuple[bool, str]] = set()
        self._lock = threading.Lock()

    @property
    def left(self) -> int:
        return self._shelf.budget - sum(map(len, self._opened.values()))

    def fields(self, about: str, role: str, short: bool) -> dict[str, object]:
        """For a request that is about to be sent."""
        overview = self._shelf.overview(about, is_wide=role not in ("tester", "navigator") and not short)
        with self._lock:
            opened = {n: text for n, text in self._opened.items() if (role == "tester", n) in self._readers}
            opened = {} if short else opened
            self._list({**overview.parts, **dict.fromkeys(opened, "whole")})
            return {"overview": overview.text, "opened": opened, "left": 0 if short else self.left}

    def open(self, names: Sequence[str], role: str) -> list[str]:
        """Returns why some were not opened."""
        refusals = []
        with self._lock:
            for asked in names:
                found = self._shelf.file(asked) or self._shelf.file(asked.partition(" ")[0].strip("`'\""))
                if found is None:
                    refusals.append(f"{asked[:200]} is not in the context.")
                elif found[0] not in self._opened and len(found[1]) > self.left:
                    refusals.append(f"{found[0]} has {len(found[1]):,} characters, more than are left.")
                else:
                    self._opened[found[0]] = found[1]
                    self._readers.add((role == "tester", found[0]))
        for refusal in refusals:
            self._tell(f"Not read: {refusal}")
        return refusals

    def _list(self, parts: Mapping[str, Part]) -> None:
        more = {
            name: part
            for name, part in parts.items()
            if name not in self._sent or _PARTS.index(part) > _PARTS.index(self._sent[name])
        }
        self._sent.update(more)
        if more:
            self._tell(f"Sending from the context: {listed(more)}")


def listed(sent: Mapping[str, Part], most: int = 8) -> str:
    words = []
    for part, lead in (("whole", "all of"), ("interface", "the interfaces of"), ("name", "the names of")):
        if names := [name for name, how in sent.items() if how == part]:
            shown = names if part == "whole" else names[: most if part == "interface" else 0]
            rest = len(names) - len(shown)
            words.append(f"{lead} {', '.join([*shown, *[f'{rest} more file(s)'] * bool(rest)])}")
    return "; ".join(words)
