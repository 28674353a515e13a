"""`paircoder-rtl verify`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from paircoder_rtl.cli.options import DomainName, Html, Json, MachineFlags, RtlFlags, Target, Tests
from paircoder_rtl.cli.output import finish


def command(
    *,
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Source files, or a .f list.")],
    tests: Tests = None,
    against: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Prove equivalence to this design. Repeatable.")
    ] = None,
    rtl: RtlFlags,
    domain: DomainName = "rtl",
    target: Target = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Keep waveforms and built files here.")] = None,
    html: Html = None,
    machine: MachineFlags,
    as_json: Json = False,
) -> None:
    """Check a design with real tools and no model."""
    from paircoder_rtl.api.verify import verify
    from paircoder_rtl.reports.terminal import print_note, print_stage, print_verdict

    verdict = verify(
        files,
        tests=tests or (),
        against=against or (),
        domain=domain,
        target=target,
        out=out,
        html=html,
        on_stage=print_stage,
        on_note=print_note,
        **rtl.options(),
    )
    finish(verdict, as_json, print_verdict)
