"""The user's project beside a design: what seats are told of it, and which of its files a design needs."""

import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from paircoder_rtl.design.interfaces import interface_of
from paircoder_rtl.design.model import Design
from paircoder_rtl.design.outline import Outline, Unit, outline_of
from paircoder_rtl.design.sections import without_units
from paircoder_rtl.domains.rtl.prompts import render
from paircoder_rtl.pair.replies import MalformedReplyError
from paircoder_rtl.pair.shelf import Overview, Part
from paircoder_rtl.verdict import clip

# In characters, for each request.
_NAMED, _LIKELY, _NAMES, _ONE_INTERFACE = 24_000, 6_000, 12_000, 8_000
_NAME = re.compile(r"[A-Za-z_][\w$]*")
_WORD = re.compile(r"[a-z]{3,}")


@dataclass(frozen=True)
class Needs:
    """The part of the context that one design is built with."""

    design: Design
    """By the files' real paths. `reused` has all that is read, headers and data too."""
    names: Mapping[Path, str]
    """What findings call each file and include folder."""
    contents: Mapping[str, bytes]


@dataclass(frozen=True, eq=False)
class Context:
    sources: Mapping[str, str]
    """Verilog, by the names that seats see."""
    outlines: Mapping[str, Outline]
    offered: Collection[str]
    """Without benches and models, which are not for a design to use."""
    notes: Mapping[str, str]
    """Sent whole, with every request."""
    documents: Mapping[str, str]
    """Sent only if a seat asks."""
    needs: Callable[[Mapping[str, str]], Needs]
    budget: int
    paths: Sequence[Path]
    """As they were named."""
    digest: str

    @cached_property
    def _units(self) -> dict[str, tuple[str, Unit]]:
        ordered = sorted(self.outlines, key=self.offered.__contains__)
        return {unit.name: (name, unit) for name in ordered for unit in self.outlines[name].units}

    def file(self, name: str) -> tuple[str, str] | None:
        """Only a lookup: no name of a seat's reaches the disk."""
        texts = {**self.documents, **self.notes, **self.sources}
        name = name.replace("\\", "/").removeprefix("./")
        alike = [it for it in texts if it == name] or [it for it in texts if f"/{it}".endswith(f"/{name}")]
        alike = alike or ([self._units[name][0]] if name in self._units else [])
        return (alike[0], texts[alike[0]]) if alike else None

    def overview(self, about: str, is_wide: bool) -> Overview:
        about = about.replace("\\_", "_")
        words = set(_NAME.findall(" ".join([about, *self.notes.values()])))
        ranked = self._by_likeness(about)
        named = [name for name in ranked if words & self._handles(name)]
        named.sort(key=lambda name: not set(_NAME.findall(about)) & self._handles(name))
        interfaces = _fitting({name: self._interface(name) for name in named[:60]}, _NAMED)
        others = [name for name in ranked if name not in interfaces] if is_wide else []
        interfaces |= _fitting({name: self._interface(name) for name in others[:12]}, _LIKELY)
        rest = [name for name in (*others, *self.documents) if name not in interfaces] if is_wide else []
        names = _fitting({name: self._line(name) for name in rest}, _NAMES)
        text = render(
            "context",
            is_wide=is_wide,
            notes=self.notes,
            interfaces=interfaces,
            names=sorted(names.values()),
            unlisted=len(rest) - len(names),
        )
        parts: dict[str, Part] = dict.fromkeys(self.notes, "whole")
        parts |= {name: "interface" if self.outlines[name].modules else "whole" for name in interfaces}
        return Overview(text, parts | dict.fromkeys(names, "name"))

    def without_copies(
        self, files: Mapping[str, str], own: Collection[str]
    ) -> tuple[dict[str, str], list[str]]:
        """The project's module takes the place of a seat's version of it. Also gives a note on each."""
        kept, notes = {}, []
        for name, text in files.items():
            copies = [u for u in outline_of(text).units if u.name in self._units and u.name not in own]
            copies = [unit for unit in copies if self._units[unit.name][0] in self.offered]
            for unit in copies:
                home, theirs = self._units[unit.name]
                if unit.ports != theirs.ports:
                    raise MalformedReplyError(
                        f"The project has a {theirs.kind} {unit.name}, in {home}, with other ports. "
                        "Use that one as it is, or give yours another name."
                    )
                notes.append(f"A seat's own {unit.name} was left out: the design uses the one in {home}.")
            rest = without_units(text, [unit.name for unit in copies])
            if rest.strip() or not copies:
                kept[name] = rest
        return kept, notes

    def _handles(self, name: str) -> set[str]:
        """The words by which a spec or a design would call for this file."""
        outline = self.outlines[name]
        handles = {unit.name for unit in outline.units}
        return handles if outline.modules else {*handles, *outline.macros_defined, PurePosixPath(name).stem}

    def _interface(self, name: str) -> str:
        return clip(interface_of(self.sources[name]), _ONE_INTERFACE)

    def _line(self, name: str) -> str:
        units = [unit.name for unit in self.outlines[name].units] if name in self.outlines else []
        return (
            name if units in ([], [PurePosixPath(name).stem]) else clip(f"{name}: {', '.join(units)}", 4000)
        )

    def _by_likeness(self, about: str) -> list[str]:
        """By the words that a file's names share with `about`. A word that few files have counts most."""
        wanted = set(_WORD.findall(about.lower()))
        shared = {
            name: wanted.intersection(_WORD.findall(" ".join(self._handles(name)).lower()))
            for name in self.offered
        }
        counts = Counter(word for words in shared.values() for word in words)
        scores = {name: math.fsum(1 / counts[word] for word in words) for name, words in shared.items()}
        return sorted(scores, key=lambda name: (-scores[name], bool(self.outlines[name].modules), name))


def _fitting(texts: Mapping[str, str], room: int) -> dict[str, str]:
    kept = {}
    for name, text in texts.items():
        if len(text) < room:
            kept[name] = text
            room -= len(text) + 1
    return kept
