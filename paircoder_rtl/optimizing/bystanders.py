"""Modules that share the design's files, and are no part of it or not only. No guard speaks for them."""

from collections.abc import Iterable, Mapping

from paircoder_rtl.design.outline import Unit, outline_of
from paircoder_rtl.design.tokens import edited
from paircoder_rtl.netlist.cones import reach
from paircoder_rtl.verdict import Finding


def outside(files: Mapping[str, str], top: str) -> set[str]:
    """Those that the top does not use under any macro or parameter."""
    units = _units(files)
    by_macros = {word for text in files.values() for word in outline_of(text).outer_words}
    return units.keys() - _used(units, {top, *(by_macros & units.keys())})


def without_outsiders(files: Mapping[str, str], top: str) -> dict[str, str]:
    """For a seat to read."""
    others = outside(files, top)
    note = "// {0.kind} {0.name} is here, and is no part of the design"
    return {
        name: edited(
            text, [(*it.span, note.format(it)) for it in outline_of(text).units if it.name in others]
        )
        for name, text in files.items()
    }


def disturbed(original: Mapping[str, str], candidate: Mapping[str, str], top: str) -> list[Finding]:
    old, new, others = _units(original), _units(candidate), outside(original, top)
    findings = []
    for name in sorted(_used({key: it for key, it in old.items() if key != top}, others)):
        if [it.body for it in old[name]] != [it.body for it in new.get(name, [])]:
            why = "is no part of" if name in others else "is also used outside"
            message = f"{name} {why} {top}, and must stay. For a changed copy, add a module of another name."
            findings.append(Finding(rule="other-module-changed", message=message))
    return findings


def _units(files: Mapping[str, str]) -> dict[str, list[Unit]]:
    """A name may be declared once in each branch of an `ifdef."""
    units: dict[str, list[Unit]] = {}
    for text in files.values():
        for unit in outline_of(text).units:
            units.setdefault(unit.name, []).append(unit)
    return units


def _used(units: Mapping[str, list[Unit]], roots: Iterable[str]) -> set[str]:
    def mentioned(name: str) -> list[str]:
        return [word for unit in units.get(name, []) for word in unit.words if word in units]

    return set(reach(roots, mentioned))
