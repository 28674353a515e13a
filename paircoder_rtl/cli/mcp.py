"""`paircoder-rtl mcp`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from paircoder_rtl.cli.options import Json
from paircoder_rtl.mcp_server.serving import mcp


def command(
    *,
    folder: Annotated[Path, Argument(help="The only folder whose files the server may use.")] = Path(),
    as_json: Json = False,
) -> None:
    """Serve the checks to a coding agent, over standard input and output."""
    mcp(folder)
