"""`testbench`: a strong test for a design that exists."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from paircoder_rtl.api.options import Chosen, choose
from paircoder_rtl.api.pairing import (
    RUNS,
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
from paircoder_rtl.design.model import Testbench
from paircoder_rtl.design.testbench import stage_test
from paircoder_rtl.domains.rtl import Setup
from paircoder_rtl.domains.rtl.existing import ExistingDesign
from paircoder_rtl.domains.rtl.preflight import refuse_bad_options
from paircoder_rtl.domains.rtl.project import read_project
from paircoder_rtl.errors import InputError
from paircoder_rtl.option_kinds import File, Files, Input, takes
from paircoder_rtl.options import TestbenchOptions
from paircoder_rtl.oracle.check import check
from paircoder_rtl.pair.auditing import audit
from paircoder_rtl.pair.conclusion import write_out
from paircoder_rtl.pair.domain import Candidate
from paircoder_rtl.pair.folder import RunFolder
from paircoder_rtl.pair.record import RunRecord
from paircoder_rtl.pair.run import open_run
from paircoder_rtl.pair.settings import Start
from paircoder_rtl.sim import makefile
from paircoder_rtl.toolchain import sandbox
from paircoder_rtl.verdict import Record


@takes(TestbenchOptions)
def testbench(options: TestbenchOptions) -> RunRecord:
    """Write and strengthen a test for the design in `files`, from the file `spec` and the ports alone.

    The design is never changed. The status is `fail` where the test finds a bug in it.
    """
    for name in filter(options.given.get, options.unused()):
        raise InputError(f"testbench has no use for {options.declared()[name].label}.")
    spec = read_spec(options.spec, options.on_event)
    chosen = choose(options.files, anchored(options))
    options, checks = chosen.options, chosen.checks
    settings = settings_from(options)
    refuse_bad_options(chosen.design, checks, checks.tests)
    sandbox.require_isolation()

    untested = replace(checks, tests=(), mutants=0, min_kill=None, coverage=False, on_board=None)
    before = check(chosen.design, untested, cache=options.cache, on_stage=options.on_stage)
    if not before.top or (lint := before.stage("lint")) is None or lint.status != "pass":
        chosen.note_in(before)
        reason = "no test can be written until the design passes lint"
        return RunRecord(status=before.status, out=RUNS, finished=True, reason=reason, verdict=before)

    chosen = replace(chosen, design=replace(chosen.design, top=before.top))
    project = read_project(chosen.design, checks.tests)
    setup = Setup(
        design=project.design,
        checks=checks,
        mutants=options.given.get("mutants", Setup.mutants),
        cache=options.cache,
        given=project.sources,
        beside=project.contents,
        plain=options.plain,
    )
    start = Start(
        tests=read_tests(options.tests),
        draft=Candidate(files=project.sources),
        draft_test=read_text(options.draft_test, "test") if options.draft_test else None,
        answers=options.answers,
    )
    task = task_from(spec, options)
    task = replace(task, options={**task.options, "plain": options.plain})
    domain, tell = ExistingDesign(setup, before.top), options.on_event or (lambda event: None)
    with open_pair(options) as pair:
        out = options.out or default_folder(f"testbench-{before.top}", task, settings, start, "rtl", pair)
        _refuse_as_folder(out, options, project.root)
        task = replace(task, out=out)
        with open_run(
            domain, task, pair.driver, pair.navigator, settings, start, "rtl", tell, options.ask
        ) as run:
            audit(run)
            record = run.record
            chosen.note_in(record.verdict)
            # The folder holds no copy of the design, which would go stale: the Makefile names the real files.
            write_out(run, None, record.verdict, final=True, more=_stock_files(chosen, record))
    with suppress(InputError):
        write_run_report(record)
    return record


# pytest would take it for a test of any module that imports it.
testbench.__test__ = False  # type: ignore[attr-defined]


def _refuse_as_folder(out: Path, options: TestbenchOptions, root: Path) -> None:
    """Before a reply is paid for."""
    if out.resolve() == root:
        raise InputError(f"--out {out} is the root of your files. Choose a folder for the test, such as tb.")
    folder = RunFolder(out)
    folder.refuse_as_inputs(options.paths(File, Files, Input))
    if not folder.may_write(makefile.NAME):
        raise InputError(f"{out / makefile.NAME} is yours, and is left alone. Choose another --out.")


def _stock_files(chosen: Chosen[TestbenchOptions], record: RunRecord) -> dict[str, bytes]:
    if record.test is None:
        return {}
    design, checks = chosen.design, chosen.checks
    sets = stage_test(Testbench(record.out / record.test, generated=True), design).parameter_sets
    simulated = record.verdict.stage("simulate")
    simulators = simulated.read(_Simulated).simulators if simulated else []
    simulator = "verilator" if "verilator" in simulators else "icarus"
    return makefile.stock_files(
        design, record.out, record.test, sets or [design.parameters], simulator, checks.seed
    )


class _Simulated(Record):
    simulators: list[str] = []
