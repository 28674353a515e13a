"""All that a page shows of one verdict."""

import base64
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator

from paircoder_rtl.debug.account import Account
from paircoder_rtl.design.files import shown
from paircoder_rtl.fpga.routing_report import ClockDetails, ResourceUse
from paircoder_rtl.reports.html.diagram import Diagram, diagram_of
from paircoder_rtl.reports.html.listing import Listing, Note, listing_of
from paircoder_rtl.reports.html.waveform import Waveform, waveform_of
from paircoder_rtl.toolchain.scratch import temporary_folder
from paircoder_rtl.verdict import Finding, Record, StageResult, Verdict, by_severity

_VERILOG = (".v", ".sv", ".vh", ".svh")
_LARGEST_FILE = 8 << 20
_MOST_DIAGRAMS = 8
_PICTURE_TYPES = {b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg"}


class _Place(Record):
    file: str | None = None
    line: int | None = None
    change: str = ""


class _Drawn(Record):
    """What a page draws from the details of any stage."""

    # A failure that has no waveform leaves an empty entry.
    failures: Annotated[list[Account], BeforeValidator(lambda entries: list(filter(None, entries)))] = []
    survivors: list[_Place] = []
    uncovered: list[_Place] = []


class _Routed(Record):
    resources: list[ResourceUse] = []
    clocks: list[ClockDetails] = []


@dataclass(frozen=True)
class View:
    verdict: Verdict
    findings: list[Finding]
    failures: list[tuple[Account, Waveform | None]]
    undrawn: list[StageResult]
    """Stages whose evidence is only text."""
    pictures: list[tuple[str, str]]
    """A caption and a data URL."""
    listings: list[Listing]
    diagrams: list[Diagram]
    routed: _Routed

    def anchor(self, file: str | None, line: int | None) -> str | None:
        holding = (listing for listing in self.listings if listing.name == file and line in listing.numbers)
        return next((f"{listing.anchor}-{line}" for listing in holding), None)


def view_of(verdict: Verdict, sources: Mapping[str, str], run_folder: Path | None = None) -> View:
    accounts = [account for stage in verdict.stages for account in stage.read(_Drawn).failures]
    route = verdict.stage("route")
    notes: dict[str, list[Note]] = {}
    for file, note in _notes(verdict):
        notes.setdefault(file, []).append(note)
    owner = getattr(verdict, "name", "")
    return View(
        verdict=verdict,
        findings=by_severity(verdict.findings),
        failures=[(account, waveform_of(account.table) if account.table else None) for account in accounts],
        undrawn=[stage for stage in verdict.stages if stage.evidence and not stage.read(_Drawn).failures],
        pictures=list(_pictures(verdict, run_folder)),
        listings=[listing_of(name, text, notes.get(name, []), owner) for name, text in sources.items()],
        diagrams=_diagrams(sources, accounts, verdict.top),
        routed=route.read(_Routed) if route else _Routed(),
    )


def read_sources(verdict: Verdict, root: Path, files: Iterable[Path]) -> dict[str, str]:
    """The given files, and those under `root` that have a note, by the names that findings give them."""
    noted = {(root / file).resolve(): file for file, _ in _notes(verdict)}
    given = [Path(file).resolve() for file in files]
    sources = {}
    for path in dict.fromkeys([*given, *(path for path in noted if path.is_relative_to(root.resolve()))]):
        if path.is_file() and path.stat().st_size <= _LARGEST_FILE:
            name = noted.get(path) or shown(path, root)
            sources[name] = path.read_text(encoding="utf-8-sig", errors="replace")
    return sources


def _notes(verdict: Verdict) -> Iterator[tuple[str, Note]]:
    drawn = [stage.read(_Drawn) for stage in verdict.stages]
    places = [(place, "mutant", "surviving mutant") for each in drawn for place in each.survivors]
    for finding in verdict.findings:
        if finding.file and finding.line and not (places and finding.rule == "mutant-survived"):
            yield finding.file, Note(finding.line, finding.severity, finding.rule, finding.message)
    places += [(place, "note", "never ran") for each in drawn for place in each.uncovered]
    for place, kind, label in places:
        if place.file and place.line:
            yield place.file, Note(place.line, kind, label, place.change)


def _diagrams(sources: Mapping[str, str], accounts: list[Account], top: str | None) -> list[Diagram]:
    verilog = {name: text for name, text in sources.items() if name.lower().endswith(_VERILOG)}
    if not verilog:
        return []
    from paircoder_rtl.debug.machines import state_machines

    with temporary_folder() as work:
        machines = state_machines(verilog, work)
    visited = {run.signal: run.visited for account in reversed(accounts) for run in account.machines}
    machines.sort(
        key=lambda machine: (machine.signal not in visited, not machine.signal.startswith(f"{top}."))
    )
    return [diagram_of(machine, visited.get(machine.signal, [])) for machine in machines[:_MOST_DIAGRAMS]]


def _pictures(verdict: Verdict, run_folder: Path | None) -> Iterator[tuple[str, str]]:
    for attachment in verdict.attachments:
        path = _inside(run_folder, attachment.path) if run_folder else attachment.path
        if attachment.kind == "image" and path and path.is_file() and path.stat().st_size <= _LARGEST_FILE:
            data = path.read_bytes()
            for magic, kind in _PICTURE_TYPES.items():
                if data.startswith(magic):
                    yield attachment.caption, f"data:{kind};base64,{base64.b64encode(data).decode()}"


def _inside(folder: Path, recorded: Path) -> Path | None:
    """A run folder may have been moved since its record named this file."""
    candidates = (folder.joinpath(*recorded.parts[start:]) for start in range(1, len(recorded.parts)))
    return next((p for p in candidates if p.is_file() and p.resolve().is_relative_to(folder.resolve())), None)
