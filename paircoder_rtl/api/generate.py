"""From a spec to a verified artifact."""

from collections import Counter
from contextlib import nullcontext
from dataclasses import replace

from paircoder_rtl.api.context import read_context, with_context
from paircoder_rtl.api.earlier import read_earlier
from paircoder_rtl.api.options import design_from
from paircoder_rtl.api.pairing import (
    Pair,
    anchored,
    default_folder,
    open_pair,
    read_spec,
    read_tests,
    read_text,
    run_with_report,
    settings_from,
    task_from,
)
from paircoder_rtl.design.model import Testbench
from paircoder_rtl.domains.registry import load_domain
from paircoder_rtl.domains.rtl import RtlDomain, Setup
from paircoder_rtl.domains.rtl.context import Context
from paircoder_rtl.domains.rtl.preflight import refuse_bad_options
from paircoder_rtl.domains.rtl.prompts import render
from paircoder_rtl.errors import InputError
from paircoder_rtl.models.seat import Model, Reply, Request
from paircoder_rtl.models.transcript import read_transcript, recording_of
from paircoder_rtl.option_kinds import takes
from paircoder_rtl.options import GenerateOptions, GoalOptions, OptimizeOptions, PairOptions, RtlOptions
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.pair.assumptions import understood
from paircoder_rtl.pair.domain import Candidate
from paircoder_rtl.pair.events import Event
from paircoder_rtl.pair.questions import chosen
from paircoder_rtl.pair.record import TRANSCRIPT_NAME, RunRecord
from paircoder_rtl.pair.settings import Settings, Start
from paircoder_rtl.toolchain import sandbox

_BOARD_TOP = "board_top"


@takes(GenerateOptions)
def generate(options: GenerateOptions) -> RunRecord:
    """Have the pair write what the file `spec` describes. The same call resumes an interrupted run.

    With `board_top`, words on how to wire the verified module to the board, a second run writes that
    top in the subfolder `board-top`, and its record is the one returned. With `goal`, so is that of
    a second run, in the subfolder `optimize`, that makes the design faster or smaller.
    """
    spec, earlier = read_spec(options.spec, options.on_event), None
    if options.update:
        earlier, options = read_earlier(options.update, spec, options)
    options, name = anchored(options), options.domain.lower()
    draft, board_top = options.draft, options.board_top
    # Under a board top the module's own ports go to no pins.
    own = options.but(pins={}, constraints=None) if board_top else options
    task = task_from(spec, own, options.target)
    if isinstance(options.ask, str):
        raise InputError(f'ask takes a function that puts a question. Did you mean asking="{options.ask}"?')
    settings = replace(settings_from(options), asking=options.asking or ("first" if options.ask else "later"))
    if settings.asking == "never":
        # The other two resume each other, as when a run moves from a terminal to a script.
        task = replace(task, options={**task.options, "asking": "never"})
    start = Start(
        tests=read_tests(options.tests),
        draft=Candidate(files={draft.name: read_text(draft, "draft")}) if draft else None,
        draft_test=read_text(options.draft_test, "test") if options.draft_test else None,
        answers=options.answers,
    )
    if earlier:
        start = replace(start, draft=earlier.design, change_first=True, earlier=earlier)
    if board_top is not None and not (board_top.strip() and options.board):
        raise InputError('--board-top needs --board, and words such as "button 0 counts, the LEDs show it".')
    if GoalOptions.of(options).given and not (options.goal and options.board and not board_top):
        raise InputError("to go on and optimize the design, give --goal and --board, and no --board-top.")
    if options.context and name != "rtl":
        raise InputError(f"--context is for RTL, not for the {name} domain.")
    context = read_context(options, start.draft.files if start.draft else {}) if name == "rtl" else None
    task = with_context(task, context)
    verifier = _rtl_domain(own, start, context) if name == "rtl" else load_domain(name)
    if options.target and name == "rtl":
        raise InputError("--target is for domains that draw a picture, not for RTL.")
    verifier.brief(task)
    sandbox.require_isolation()
    with open_pair(options) as pair:
        out = options.out or default_folder(options.spec.stem, task, settings, start, name, pair)
        record = run_with_report(verifier, name, replace(task, out=out), pair, settings, start, options)
        if board_top and record.status == "pass":
            return _write_board_top(record, board_top, pair, settings, options, context)
        if options.goal and record.status == "pass":
            return _optimize(record, pair, settings, options)
    return record


def _rtl_domain(options: RtlOptions, start: Start, context: Context | None) -> RtlDomain:
    design = design_from((), options)
    checks = replace(Checks.asked(options), generated=True)
    refuse_bad_options(design, checks, [Testbench(test.path) for test in start.tests if test.path])
    return RtlDomain(
        Setup(
            design=design,
            checks=checks,
            mutants=options.given.get("mutants", Setup.mutants),
            cache=options.cache,
            given={**(start.draft.files if start.draft else {}), **start.companions},
            context=context,
        )
    )


def _optimize(design: RunRecord, pair: Pair, settings: Settings, options: GenerateOptions) -> RunRecord:
    from paircoder_rtl.api.optimize import optimize_with

    if options.on_event:
        options.on_event(Event("round", f"The design passes, in {design.out}. Next: its {options.goal}"))
    shared = options.given.keys() & OptimizeOptions.declared().keys() - set(OptimizeOptions.unused())
    asked = OptimizeOptions(**{name: options.given[name] for name in shared}).but(
        files=[design.out / name for name in design.files],
        latency="free",
        draft_test=design.test and design.out / design.test,
        out=design.out / "optimize",
        on_event=options.on_event,
    )
    return optimize_with(asked, settings.after(design), nullcontext(_after(design, pair)), design.out)


def _after(earlier: RunRecord, pair: Pair) -> Pair:
    turns = Counter(exchange.seat for exchange in read_transcript(earlier.out / TRANSCRIPT_NAME))
    return Pair(_Continued(pair.driver, turns), _Continued(pair.navigator, turns))


def _write_board_top(
    module: RunRecord,
    wiring: str,
    pair: Pair,
    settings: Settings,
    options: PairOptions,
    context: Context | None,
) -> RunRecord:
    from paircoder_rtl.fpga.boards import load_board
    from paircoder_rtl.fpga.port_names import guide

    assert module.result is not None
    # With one pin named, every port has to find a pin, or the top goes back to its Driver.
    options = options.but(top=_BOARD_TOP, parameters={}, pins={"clk": "clk", **options.pins})
    settled = [*module.answered, *module.defaults]
    answers = [text for text in options.answers if all(chosen(text, q.options) != q.answer for q in settled)]
    spec = render(
        "board_top",
        name=_BOARD_TOP,
        wiring=wiring,
        guide=guide(load_board(options.board or "")),
        interface=RtlDomain(Setup(context=context)).interface(module.result),
        spec=understood(module) if any(it.options for it in settled) else module.spec,
    )
    start = Start(companions=module.result.files, answers=answers)
    if listener := options.on_event:
        listener(Event("round", f"The module passes, in {module.out}. Next: its board top"))
    return run_with_report(
        _rtl_domain(options, start, context),
        "rtl",
        replace(with_context(task_from(spec, options), context), out=module.out / "board-top"),
        _after(module, pair),
        replace(settings.after(module), asking="never"),
        start,
        options,
    )


class _Continued:
    """Numbers a second run's requests after the first's, since manual and replayed seats go by number."""

    def __init__(self, model: Model, turns: Counter[str]) -> None:
        self.name, self.vision = model.name, model.vision
        self.model, self.turns, self.recording = model, turns, recording_of(model)

    def complete(self, request: Request) -> Reply:
        return self.model.complete(replace(request, turn=request.turn + self.turns[request.seat]))
