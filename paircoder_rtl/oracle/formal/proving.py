"""Decide every property of a design, each under the assumptions that bind it."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from paircoder_rtl.design import port_properties
from paircoder_rtl.design.checkers import Checker, Rule
from paircoder_rtl.design.properties import checker_file
from paircoder_rtl.design.testbench import StagedTest
from paircoder_rtl.formal import checking
from paircoder_rtl.formal.checking import Judged
from paircoder_rtl.formal.explicit import UnprovableError
from paircoder_rtl.formal.machine import Machine
from paircoder_rtl.formal.monitors import Watch
from paircoder_rtl.formal.results import PropertyResult
from paircoder_rtl.oracle.formal.excuses import Excuses, covers_named
from paircoder_rtl.oracle.formal.view import Model, UnreadableError, View
from paircoder_rtl.oracle.job import Job
from paircoder_rtl.toolchain import progress
from paircoder_rtl.verdict import Finding

MEMORY_BITS = (1024, 65_536)
"""The largest memory that is looked into at first, and then if a trace depends on one."""


@dataclass
class Decided:
    result: PropertyResult
    watch: Watch
    view: View
    checker: Checker | None
    judged: Judged | None = None
    assumptions: Sequence[Watch] = ()
    is_excused: bool = False
    """It is open for a reason that does not count against the design."""

    @property
    def rule(self) -> Rule:
        return self.checker.rules.get(self.result.label, Rule()) if self.checker else Rule()

    @property
    def test(self) -> StagedTest | None:
        return self.checker.test if self.checker else None

    @property
    def must_trigger(self) -> bool:
        """A rule of a bus may well have nothing to say about some design."""
        return self.result.kind == "assert" and (not self.checker or bool(self.test))


@dataclass
class Proofs:
    decided: list[Decided] = field(default_factory=list)
    contradictory: list[Watch] = field(default_factory=list)
    """Assumptions that cannot all hold."""
    troubles: list[UnprovableError] = field(default_factory=list)
    views: list[View] = field(default_factory=list)
    of_tests: list[Finding] = field(default_factory=list)
    """Why the properties of a test could not be used."""


def prove_all(job: Job, buses: Sequence[Checker]) -> Proofs:
    """The design's assertions, the rules of its buses, and the properties that its tests state."""
    found = [port_properties.checker_of(test, job.elaboration) for test in job.tests]
    stated = [each for each in found if isinstance(each, Checker)]
    seconds = job.checks.solver_seconds / (1 + len(stated))
    proofs = prove(job, buses, seconds, own=True)
    proofs.of_tests += [each for each in found if isinstance(each, Finding)]
    for checker in stated:
        _prove_stated(job, checker, [each for each in buses if not each.is_guess], seconds, proofs)
    return proofs


def _prove_stated(job: Job, checker: Checker, buses: Sequence[Checker], seconds: float, into: Proofs) -> None:
    """Apart from all else, so that a test's assumptions excuse nothing but its own assertions."""
    assert checker.test
    proofs = Proofs()
    _prove_view(job, [*buses, checker], not job.checks.generated, lambda it: it is checker, seconds, proofs)
    into.decided += proofs.decided
    for error in proofs.troubles:
        place = error.place if isinstance(error, UnreadableError) else None
        if place and place[0] == checker_file(len(buses)):
            message = f"{checker.name} cannot be read: {error}"
            into.of_tests.append(checker.test.finding("properties-broken", message, place[1]))
        elif str(error) not in map(str, into.troubles):
            into.troubles.append(error)


def prove(job: Job, checkers: Sequence[Checker], seconds: float, *, own: bool) -> Proofs:
    """`seconds` are for the solver. Without `own`, only the checkers are proved."""
    proofs = Proofs()
    # A model's assumptions could excuse any fault, so they bind only its own assertions.
    is_split = own and bool(checkers) and job.checks.generated
    is_read = _prove_view(
        job, checkers, own, lambda it: not (is_split and it), seconds / (1 + is_split), proofs
    )
    if is_split or (own and checkers and not is_read):
        _prove_view(job, checkers, False, lambda it: True, seconds / (1 + is_split), proofs)
    return proofs


def _prove_view(
    job: Job,
    checkers: Sequence[Checker],
    own: bool,
    is_wanted: Callable[[Checker | None], bool],
    seconds: float,
    proofs: Proofs,
) -> bool:
    try:
        view = View(job, checkers, own=own)
        proofs.views.append(view)
        if not any(is_wanted(view.checker_of(each)) for each in view.statements):
            return True
        model = view.model(MEMORY_BITS[0])
        until = time.monotonic() + seconds
        wanted = [each for each in model.watches if is_wanted(view.checker_of(each.statement))]
        with progress.working(f"proving {len(wanted)} properties", limit=seconds):
            decided = _decide(job, view, model, wanted, until, proofs)
    except UnprovableError as error:
        proofs.troubles.append(error)
        return False
    again = {id(it.watch.statement) for it in decided if it.judged and it.judged.box.startswith("memory#")}
    if again and (left := until - time.monotonic()) > 0:
        try:
            model = view.model(MEMORY_BITS[1])
            wanted = [each for each in model.watches if id(each.statement) in again]
            better = _decide(job, view, model, wanted, time.monotonic() + left, proofs)
            decided = [each for each in decided if id(each.watch.statement) not in again] + better
        except UnprovableError:
            pass
    proofs.decided += sorted(decided, key=lambda each: each.watch.statement.lowered_line)
    return True


def _decide(
    job: Job, view: View, model: Model, wanted: Sequence[Watch], until: float, proofs: Proofs
) -> list[Decided]:
    covers = covers_named(view, model.watches)
    decided = [_undecided(job, view, each) for each in wanted if each not in covers.values()]
    assumptions = [each for each in model.watches if each.statement.kind == "assume"]
    own = [each for each in assumptions if not view.checker_of(each.statement)]
    sure = [it for it in assumptions if not ((checker := view.checker_of(it.statement)) and checker.is_guess)]
    groups: dict[tuple[bool, bool], list[Decided]] = {}
    for each in decided:
        if each.result.outcome == "unknown":
            trusts_guesses = bool(each.checker) and sure != assumptions
            groups.setdefault((trusts_guesses, bool(each.checker) or model.opening.is_needed), []).append(
                each
            )
    for number, ((trusts_guesses, resets), members) in enumerate(groups.items()):
        binding = assumptions if trusts_guesses else sure
        held = model.opening.held(model.circuit, own, always=resets)
        watches = [*binding, *(each.watch for each in members), *covers.values()]
        machine = Machine(model.circuit, watches, held, model.opening.reset)
        now = time.monotonic()
        end = now + (until - now) / (len(groups) - number)
        excuses = Excuses(machine, covers, job.folder("solver"), end)
        settled = excuses.settled(members)
        group = [each for each in members if each.watch not in settled and not each.rule.only_after]
        waiting = [each for each in members if each.rule.only_after]
        checked = checking.check(
            machine,
            [each.watch for each in group],
            job.folder("solver"),
            now + (end - now) * (0.6 if waiting else 1),
            must_trigger=[each.watch for each in group if each.must_trigger],
        )
        proofs.contradictory += binding * checked.is_contradictory
        settled |= {each.watch: each for each in checked.judged} | excuses.waits(waiting)
        decided = [each for each in decided if each.watch in settled or all(each is not it for it in waiting)]
        for each in (it for it in members if it.watch in settled):
            _record(each, settled[each.watch], binding)
            if checked.is_contradictory and each.result.outcome == "proved":
                each.result.outcome, each.result.reason = "vacuous", checking.CONTRADICTORY
    return decided


def _record(each: Decided, judged: Judged, binding: Sequence[Watch]) -> None:
    each.judged, each.assumptions, result = judged, binding, each.result
    result.outcome, result.reason, result.depth = judged.outcome, judged.reason, judged.depth
    result.unit = judged.machine.unit
    if judged.outcome in ("failed", "reached") and any(it.unsupported for it in binding):
        result.outcome, result.depth = "unknown", None
        result.reason = "its trace may break an assumption that is not supported"


def _undecided(job: Job, view: View, watch: Watch) -> Decided:
    statement = watch.statement
    checker = view.checker_of(statement)
    file = job.sources.origin(statement.file) if not checker else checker.test and checker.test.origin
    result = PropertyResult(
        name=watch.name,
        kind=statement.kind,
        outcome="unsupported"
        if watch.unsupported
        else "assumed"
        if statement.kind == "assume"
        else "unknown",
        reason=watch.unsupported,
        file=file,
        line=statement.line if file else None,
        checker=checker.name if checker else "",
        label=statement.label,
    )
    return Decided(result, watch, view, checker)
