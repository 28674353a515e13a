"""The way into the loop: open a run folder, run a method in it, and conclude."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from pydantic_core import to_jsonable_python

from paircoder_rtl.errors import InputError, UnavailableError
from paircoder_rtl.models.seat import Model
from paircoder_rtl.models.transcript import Transcript, recording_of
from paircoder_rtl.pair import baselines
from paircoder_rtl.pair.budget import Budget, BudgetSpentError
from paircoder_rtl.pair.conclusion import conclude, save
from paircoder_rtl.pair.domain import Domain, Task
from paircoder_rtl.pair.events import Event, Listener
from paircoder_rtl.pair.folder import open_folder, sha256
from paircoder_rtl.pair.judge import Judge
from paircoder_rtl.pair.loop import pair
from paircoder_rtl.pair.questions import OpenQuestionsError
from paircoder_rtl.pair.record import Method, RunRecord, Update
from paircoder_rtl.pair.seats import BUILDERS, SEAT_A, SEAT_B, TESTER, WITNESS, Seats, UnusableReplyError
from paircoder_rtl.pair.settings import Ask, Settings, Start
from paircoder_rtl.pair.shelf import Reading
from paircoder_rtl.pair.state import Run
from paircoder_rtl.toolchain.stamp import stamp

_METHODS: dict[Method, Callable[[Run], str]] = {
    "full": pair,
    "paper": baselines.paper,
    "one-call": baselines.one_call,
    "self-refine": baselines.self_refine,
}
_DEFAULT_SETTINGS, _FROM_NOTHING = Settings(), Start()


def run_pair(
    domain: Domain,
    task: Task,
    driver: Model,
    navigator: Model,
    settings: Settings = _DEFAULT_SETTINGS,
    start: Start = _FROM_NOTHING,
    *,
    domain_name: str = "",
    listener: Listener = lambda event: None,
    ask: Ask | None = None,
) -> RunRecord:
    """Run in the folder `task.out`, resuming what it holds. Runs in different folders may share threads."""
    with open_run(domain, task, driver, navigator, settings, start, domain_name, listener, ask) as run:
        conclude(run, *carry_out(run, _METHODS[settings.method]))
    return run.record


@contextmanager
def open_run(
    domain: Domain,
    task: Task,
    driver: Model,
    navigator: Model,
    settings: Settings,
    start: Start,
    domain_name: str,
    listener: Listener,
    ask: Ask | None = None,
) -> Iterator[Run]:
    models = {SEAT_A: driver, SEAT_B: navigator, TESTER: navigator, WITNESS: driver}
    brief = domain.brief(task)
    with open_folder(task.out) as folder:
        record = RunRecord(
            out=folder.root,
            user_tests=[test.path.resolve() for test in start.tests if test.path],
            domain=domain_name,
            method=settings.method,
            models={seat: model.name for seat, model in models.items()},
            seed=task.seed,
            options=to_jsonable_python(dict(task.options)),
            stamp=stamp(),
            spec=task.spec,
            identity=identity(task, settings, start, domain_name, driver.name, navigator.name),
        )
        if before := start.earlier:
            record.update = Update(of=before.folder, difference=before.difference)
            record.defaults = list(before.decisions)
        noting = replace(task, on_note=lambda text: listener(Event("note", text)))
        judge = Judge(domain, noting, folder, partial(brief.craft.excused, quotes=record.exemptions))
        if start.draft_test is not None and not judge.has_tests:
            raise InputError("this domain has no tests, so --draft-test cannot be used")
        earlier = folder.prepare(record.identity, settings.fresh)
        budget = Budget(settings, record)
        models |= dict.fromkeys(BUILDERS, driver)
        transcript = Transcript(folder.transcript, [*recording_of(driver), *recording_of(navigator)])
        judge.task = replace(judge.task, is_of_version_1=transcript.version == 1)
        seats = Seats(models, transcript, budget, listener)
        if brief.shelf:
            seats.reading = Reading(brief.shelf, record.sent, lambda text: listener(Event("note", text)))
        run = Run(settings, start, brief, record, folder, judge, seats, budget, listener, ask)
        run.calls_saved = earlier.calls if earlier and earlier.best else -1
        run.checkpoint = partial(save, run)
        save(run)
        yield run


def carry_out(run: Run, method: Callable[[Run], str]) -> tuple[str, bool]:
    """Why the method ended, and whether that was an outage of a model or a tool."""
    outage = False
    try:
        reason = method(run)
    except (BudgetSpentError, OpenQuestionsError, UnusableReplyError) as error:
        reason = str(error)
    except UnavailableError as error:
        reason, outage = str(error).rstrip("."), True
    if run.settings.max_cost is not None and run.record.calls and run.record.cost is None:
        run.tell("note", "The model has no known price, so --max-cost had no effect; use --max-tokens.")
    return reason, outage


def identity(task: Task, settings: Settings, start: Start, *names: str) -> str:
    """A digest of all that shapes the replies. Limits are left out, so a run can resume with higher ones."""
    asked: list[object] = [
        [task.spec, task.seed, dict(task.options), settings.method, settings.switch, names],
        [start.draft, start.draft_test, dict(start.companions), [(t.name, t.text) for t in start.tests]],
        [_content(path) for path in (*task.data, task.target) if path],
    ]
    if start.earlier:
        asked.append([start.earlier.spec, start.earlier.test, start.earlier.decisions])
    return sha256(json.dumps(to_jsonable_python(asked), sort_keys=True).encode())


def _content(path: Path) -> tuple[str, str]:
    return path.name, sha256(path.read_bytes())
