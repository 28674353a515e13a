"""`paircoder-rtl fix`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from paircoder_rtl.cli.options import Json, MachineFlags, RtlFlags, Tests
from paircoder_rtl.cli.pairing import PairFlags, finish_run


def command(
    *,
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Source files, or a .f list.")],
    tests: Tests = None,
    change: Annotated[str | None, Option(metavar="WORDS", help="A change to make.")] = None,
    spec: Annotated[Path | None, Option(metavar="FILE", help="What the design should do.")] = None,
    new_ports: Annotated[bool, Option("--new-ports", help="Let the change add ports.")] = False,
    apply: Annotated[bool, Option("--apply", help="Change the files, if the result passes.")] = False,
    pair: PairFlags,
    rtl: RtlFlags,
    machine: MachineFlags,
    as_json: Json = False,
) -> None:
    """Mend a failing design, or change one, and write a patch."""
    from paircoder_rtl.api.fix import fix
    from paircoder_rtl.reports.live import patch_advice

    result = fix(
        files,
        tests=tests or (),
        change=change,
        spec=spec,
        new_ports=new_ports,
        apply=apply,
        **pair.options(rtl),
    )
    finish_run(result, as_json, patch_advice(result, result.patch, result.root, result.applied))
