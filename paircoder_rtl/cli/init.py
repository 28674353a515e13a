"""`paircoder-rtl init`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from paircoder_rtl.cli.options import Json
from paircoder_rtl.cli.output import finish

if TYPE_CHECKING:
    from paircoder_rtl.api.init import InitResult


def command(
    *,
    path: Annotated[Path, Argument(metavar="[PATH]", help="The repository's folder.")] = Path(),
    workflow: Annotated[bool, Option("--workflow", help="Also write a GitHub workflow.")] = False,
    action: Annotated[
        str | None, Option(metavar="OWNER/REPOSITORY@REF", help="Where the workflow finds our action.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace files that exist.")] = False,
    as_json: Json = False,
) -> None:
    """Find a repository's designs and tests, and write paircoder.toml."""
    from paircoder_rtl.api.init import init

    finish(init(path, workflow=workflow, action=action, force=force), as_json, _print)


def _print(result: "InitResult") -> None:
    from paircoder_rtl.reports.terminal import printable

    lines = [f"Targets: {', '.join(result.targets)}"] if result.targets else []
    lines += [*(f"Wrote {path}" for path in result.written), *result.notes]
    if result.written:
        lines.append("Next: paircoder-rtl gate")
    print(printable("\n".join(lines)))
