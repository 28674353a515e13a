"""All that a page shows of one verdict."""

import base64
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator

from paircoder_rtl.debug.account import Account, Machine
from paircoder_rtl.design.files import shown
from paircoder_rtl.design.sources import PRELUDE, without_comments
from paircoder_rtl.formal.results import Formal
from paircoder_rtl.fpga.routing_report import ClockDetails, ResourceUse
from paircoder_rtl.oracle.mutation.survivors import Survivor
from paircoder_rtl.reports.html.diagram import Diagram, diagram_of
from paircoder_rtl.reports.html.listing import Listing, Note, listing_of
from paircoder_rtl.reports.html.waveform import Waveform, waveform_of
from paircoder_rtl.reports.reason import reason_of
from paircoder_rtl.toolchain.scratch import temporary_folder
from paircoder_rtl.verdict import Built, Finding, Record, StageResult, Verdict, by_severity

_VERILOG = (".v", ".sv", ".vh", ".svh")
_LARGEST_FILE = 8 << 20
_MOST_DIAGRAMS = 8
_SURVIVED = "mutant-survived"
_PICTURE_TYPES = {b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg"}


class _Uncovered(Record):
    file: str
    line: int
    reason: str = ""
    never_ran: bool = False
    """Otherwise the line may have run, and one of its branches did not."""


class _Drawn(Record):
    """What a page draws from the details of any stage."""

    # A failure that has no waveform leaves an empty entry.
    failures: Annotated[list[Account], BeforeValidator(lambda entries: list(filter(None, entries)))] = []
    survivors: list[Survivor] = []
    uncovered: list[_Uncovered] = []


class _Routed(Record):
    resources: list[ResourceUse] = []
    clocks: list[ClockDetails] = []


@dataclass(frozen=True)
class View:
    verdict: Verdict
    findings: list[Finding]
    survivors: list[Survivor]
    failures: list[tuple[Account, Waveform | None]]
    undrawn: list[StageResult]
    """Stages whose evidence is only text."""
    pictures: list[tuple[str, str]]
    """A caption and a data URL."""
    listings: list[Listing]
    diagrams: list[Diagram]
    undrawn_machines: list[str]
    routed: _Routed
    formal: Formal
    traces: dict[str, tuple[Account, Waveform | None]]
    """Of failed properties, by name."""

    @property
    def reason(self) -> str:
        return reason_of(self.verdict)

    @property
    def to_change(self) -> tuple[str, int] | None:
        """The likeliest line to blame: for a failed test, the one that drove the wrong value."""
        cause = self.verdict.cause
        stage = next((it for it in self.verdict.stages if cause in it.findings), None)
        if not (cause and stage):
            return None
        places = [(it.file, it.line) for it in stage.findings if it.rule == "failing-driver"]
        is_of_a_test = cause.test and cause.blame == "artifact" and not self._is_built(cause.file)
        if is_of_a_test or cause.rule == "not-equivalent":
            places += [(it.file, it.line) for each in stage.read(_Drawn).failures for it in each.lines]
        else:
            places = []
        return next(
            ((file, line) for file, line in [*places, (cause.file, cause.line)] if file and line), None
        )

    def _is_built(self, file: str | None) -> bool:
        return self.verdict.built is not None and file in self.verdict.built.files

    def anchor(self, file: str | None, line: int | None) -> str | None:
        holding = (listing for listing in self.listings if listing.name == file and line in listing.numbers)
        return next((f"{listing.anchor}-{line}" for listing in holding), None)


def view_of(
    verdict: Verdict, sources: Mapping[str, str], run_folder: Path | None = None, part: str = ""
) -> View:
    """A `part` of a larger page, by this name, shows only the source that has a note."""
    drawn = [stage.read(_Drawn) for stage in verdict.stages]
    accounts = [account for each in drawn for account in each.failures]
    survivors = [survivor for each in drawn for survivor in each.survivors]
    notes: dict[str, list[Note]] = {}
    for file, note in _notes(verdict):
        notes.setdefault(file, []).append(note)
    formal = verdict.stage("formal")
    traces = formal.read(_Drawn).failures if formal else []
    is_round = bool(part and run_folder)
    is_brief = is_round or (part and verdict.status == "pass")
    machines = [] if is_brief else _machines(verdict, sources, accounts)
    return View(
        verdict=verdict,
        findings=by_severity(it for it in verdict.findings if not (survivors and it.rule == _SURVIVED)),
        survivors=survivors,
        failures=[_with_waves(account) for account in accounts if account not in traces],
        formal=formal.read(Formal) if formal else Formal(),
        traces={account.test: _with_waves(account) for account in traces},
        undrawn=[
            stage
            for stage, each in zip(verdict.stages, drawn, strict=True)
            if stage.evidence and not each.failures
        ],
        pictures=list(_pictures(verdict, run_folder)),
        listings=[
            listing_of(name, text, notes.get(name, []), part, brief=is_round)
            for name, text in sources.items()
            if name in notes or not part
        ],
        diagrams=[diagram_of(*each) for each in machines[:_MOST_DIAGRAMS]],
        undrawn_machines=[machine.signal for machine, _ in machines[_MOST_DIAGRAMS:]],
        routed=_routed(verdict),
    )


def read_sources(verdict: Verdict, root: Path, files: Iterable[Path]) -> dict[str, str]:
    """The given files, those that were built, and others under `root` with a note, as findings name them."""
    built = {(root / file).resolve(): file for file in (verdict.built.files if verdict.built else ())}
    named = {(root / file).resolve(): file for file, _ in _notes(verdict)} | built
    given = [Path(file) for file in files]
    named = {path.resolve(): shown(path, root) for path in given} | named
    inside = (path for path in named if path.is_relative_to(root.resolve()))
    return {
        named[path]: path.read_text(encoding="utf-8-sig", errors="replace")
        for path in dict.fromkeys([*built, *(path.resolve() for path in given), *inside])
        if path.is_file() and path.stat().st_size <= _LARGEST_FILE
    }


def _with_waves(account: Account) -> tuple[Account, Waveform | None]:
    return account, waveform_of(account.table) if account.table else None


def _routed(verdict: Verdict) -> _Routed:
    route = verdict.stage("route")
    routed = route.read(_Routed) if route else _Routed()
    for clock in routed.clocks:
        if route and clock.status is None:  # in an older record
            is_met = clock.constraint_mhz and clock.fmax_mhz >= clock.constraint_mhz
            is_missed = clock.constraint_mhz and route.status == "fail"
            clock.status = "pass" if is_met else "fail" if is_missed else "inconclusive"
    return routed


def _notes(verdict: Verdict) -> Iterator[tuple[str, Note]]:
    """What to change comes first."""
    drawn = [(stage, stage.read(_Drawn)) for stage in verdict.stages]
    told = {_SURVIVED for _, each in drawn if each.survivors} | {
        "uncovered" for _, it in drawn if it.uncovered
    }
    placed = [
        (it.file, Note(it.line, it.tone, it.rule, it.message.strip().partition("\n")[0]))
        for it in by_severity(verdict.findings)
        if it.file and it.line and it.rule not in told
    ]
    yield from placed
    noted = {(file, note.line) for file, note in placed if note.kind != "warning"}
    for stage, each in drawn:
        for line in (line for account in each.failures for line in account.lines):
            if (line.file, line.line) not in noted:
                yield line.file, Note(line.line, "note", stage.name, "this line bears on the failure")
    for clock in _routed(verdict).clocks:
        for step in clock.sources if clock.status == "fail" else ():
            if step.file and step.line:
                yield step.file, Note(step.line, "note", f"critical path of {clock.name}", step.what)
    for _, each in drawn:
        for survivor in each.survivors:
            yield survivor.file, Note(survivor.line, "mutant", "surviving mutant", survivor.change)
        for it in each.uncovered:
            label, text = ("never ran", "") if it.never_ran else ("not covered", it.reason)
            yield it.file, Note(it.line, "note", label, text)


def _machines(
    verdict: Verdict, sources: Mapping[str, str], accounts: list[Account]
) -> list[tuple[Machine, list[int]]]:
    """A machine on the way to a failure is drawn as it was simulated, and the rest as they are shipped."""
    runs = {run.signal: run for account in reversed(accounts) for run in account.machines}
    machines = {signal: run.machine for signal, run in runs.items() if run.machine}
    # A bench puts the design under its own name.
    benched = [it.edges for it in machines.values() if not it.signal.startswith(f"{verdict.top}.")]
    for machine in _shipped_machines(verdict, sources):
        if machine.edges not in benched:
            machines.setdefault(machine.signal, machine)
    return [(machine, runs[name].visited if name in runs else []) for name, machine in machines.items()]


def _shipped_machines(verdict: Verdict, sources: Mapping[str, str]) -> list[Machine]:
    built = verdict.built or Built(files=[name for name in sources if name.lower().endswith(_VERILOG)])
    code = {name: without_comments(sources[name]) for name in built.files if name in sources}
    if not code:
        return []
    from paircoder_rtl.debug.machines import state_machines

    macros = "".join(f"`define {name} {value}\n" for name, value in built.defines.items())
    with temporary_folder() as work:
        return state_machines({PRELUDE: macros, **code}, work, verdict.top, built.overrides)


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
