"""`optimize`: the same design, faster or smaller on a board's part, as a patch."""

from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from paircoder_rtl.api.context import read_context, with_context
from paircoder_rtl.api.options import Chosen, choose
from paircoder_rtl.api.pairing import (
    RUNS,
    Pair,
    anchored,
    default_folder,
    open_pair,
    read_spec,
    read_tests,
    read_text,
    settings_from,
    task_from,
)
from paircoder_rtl.api.report import write_run_report
from paircoder_rtl.domains.rtl.preflight import refuse_bad_options
from paircoder_rtl.domains.rtl.project import Project, read_project
from paircoder_rtl.domains.rtl.prompts import render
from paircoder_rtl.errors import InputError, UnavailableError
from paircoder_rtl.models.seat import Reply, Request
from paircoder_rtl.optimizing.figures import Aim
from paircoder_rtl.optimizing.guard import STAGE
from paircoder_rtl.optimizing.result import OptimizeResult
from paircoder_rtl.optimizing.run import Optimization
from paircoder_rtl.optimizing.setup import Setup
from paircoder_rtl.optimizing.tested import GuardDomain
from paircoder_rtl.option_kinds import File, Files, takes
from paircoder_rtl.options import GoalOptions, OptimizeOptions
from paircoder_rtl.pair.events import Event
from paircoder_rtl.pair.folder import RunFolder
from paircoder_rtl.pair.run import open_run
from paircoder_rtl.pair.settings import Settings, Start
from paircoder_rtl.toolchain import sandbox
from paircoder_rtl.toolchain.executor import open_executor
from paircoder_rtl.verdict import StageResult, Verdict


class _NoModel:
    name, vision = "none", False

    def complete(self, request: Request) -> Reply:
        raise UnavailableError("--rounds 0 asks no model")


@takes(OptimizeOptions)
def optimize(options: OptimizeOptions) -> OptimizeResult:
    """Search for a faster or smaller design that is shown to be the same. Files change only with `apply`."""
    if options.rounds == 0:
        return optimize_with(
            options, settings_from(options.but(rounds=1)), nullcontext(Pair(_NoModel(), _NoModel()))
        )
    return optimize_with(options, settings_from(options), open_pair(options))


def optimize_with(
    options: OptimizeOptions,
    settings: Settings,
    models: AbstractContextManager[Pair],
    root: Path | None = None,
) -> OptimizeResult:
    chosen, project = read_request(options, root)
    options, aim, tell = chosen.options, aim_of(chosen.options), options.on_event or (lambda event: None)
    tests, searches = read_tests(options.tests), options.rounds != 0
    spec = read_spec(options.spec, options.on_event) if options.spec else None
    start = Start(
        tests=tests,
        draft_test=read_text(options.draft_test, "test") if options.draft_test else None,
        editing=spec is None,
        write_test=bool(spec or options.draft_test) and searches,
    )
    context = read_context(options, project.sources, project.root)
    with open_executor(options.scheduler, options.jobs) as executor:
        tell(Event("note", "Checking the original"))
        setup = Setup(
            project,
            chosen.checks,
            aim,
            tests,
            executor,
            options.cache,
            chosen.parameter_sets,
            bool(spec),
            context=context,
        )
        if stop := _cannot_start(setup, start, searches):
            return OptimizeResult(
                status=stop[0].status,
                out=RUNS,
                finished=True,
                reason=stop[1],
                verdict=stop[0],
                root=project.root,
                goal=aim.goal,
                latency=aim.latency,
            )
        start = replace(start, draft=setup.original)
        task = task_from(spec or render("no_spec", tests=tests * (aim.latency == "free")), options)
        sought = {
            **GoalOptions.of(options).given,
            "latency": aim.latency,
            "keep": aim.keep,
            "searches": searches,
        }
        task = with_context(replace(task, options={**task.options, **sought, "tune": None}), context)
        settings = replace(settings, method="full", strength=setup.guard.bar)
        with models as pair:
            stem = f"optimize-{setup.checked.top}"
            task = replace(task, out=options.out or default_folder(stem, task, settings, start, "rtl", pair))
            project.refuse_as_folder(task.out)
            RunFolder(task.out).refuse_as_inputs(options.paths(File, Files))
            domain = GuardDomain(setup.domain, setup.guard, tests)
            work = Optimization(setup, project, options.hypotheses * searches, options.tune or not searches)
            with open_run(domain, task, pair.driver, pair.navigator, settings, start, "rtl", tell) as run:
                result = work.carry_out(run)
    with suppress(InputError):
        write_run_report(result)
    chosen.note_in(result.verdict)
    if options.apply and result.patch and result.result and result.status == "pass":
        project.apply(result.result, result.patch)
        result.applied = True
    return result


def read_request(
    options: OptimizeOptions, root: Path | None = None
) -> tuple[Chosen[OptimizeOptions], Project]:
    chosen = choose(options.files, anchored(options))
    if not chosen.checks.board:
        raise InputError("optimize needs --board. `paircoder-rtl boards` lists the boards.")
    for name in filter(options.given.get, options.unused()):
        raise InputError(f"optimize has no use for {options.declared()[name].label}.")
    refuse_bad_options(chosen.design, chosen.checks, chosen.checks.tests)
    sandbox.require_isolation()
    of_the_gate = [
        gap for gap in chosen.not_checked if not chosen.parameter_sets or gap != chosen.not_checked[0]
    ]
    return replace(chosen, not_checked=of_the_gate), read_project(chosen.design, chosen.checks.tests, root)


def aim_of(options: OptimizeOptions) -> Aim:
    try:
        limits = {name.upper(): int(most) for name, most in options.limits.items()}
    except ValueError:
        raise InputError("--limit takes a resource and a whole number, as in DP16KD=2.") from None
    return Aim(
        options.goal or "fmax",
        options.latency,
        bool(options.clock),
        options.max_size,
        options.min_speed,
        limits,
        options.keep,
    )


def _cannot_start(setup: Setup, start: Start, searches: bool) -> tuple[Verdict, str] | None:
    """What no model can change, found before one is asked for."""
    if setup.checked.status != "pass":
        return setup.checked, "the original does not pass its checks"
    if searches and not (start.write_test or start.tests) and (problems := setup.obstacles(setup.plan([]))):
        return Verdict.of(
            [*setup.checked.stages, StageResult.judged(STAGE, problems)]
        ), "there is no guard to be had"
    return None
