"""`paircoder-rtl generate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from paircoder_rtl.cli.options import DomainName, Json, MachineFlags, RtlFlags, Target, Tests
from paircoder_rtl.cli.pairing import PairFlags, finish_run


def command(
    *,
    spec: Annotated[Path, Argument(metavar="SPEC", help="A text file that says what to build.")],
    pair: PairFlags,
    tests: Tests = None,
    draft: Annotated[Path | None, Option(metavar="FILE", help="Start from this first draft.")] = None,
    draft_test: Annotated[
        Path | None, Option(metavar="FILE", help="Start from this test, which the seats may dispute.")
    ] = None,
    rtl: RtlFlags,
    board_top: Annotated[
        str | None, Option(metavar="WORDS", help="Also write a top for --board, wired as these words say.")
    ] = None,
    domain: DomainName = "rtl",
    target: Target = None,
    machine: MachineFlags,
    as_json: Json = False,
) -> None:
    """Turn a spec into a design, its test and a verdict."""
    from paircoder_rtl.api.generate import generate

    record = generate(
        spec,
        tests=tests or (),
        domain=domain,
        target=target,
        draft=draft,
        draft_test=draft_test,
        board_top=board_top,
        **pair.options(rtl),
    )
    finish_run(record, as_json)
