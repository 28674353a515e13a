"""`paircoder-rtl mcp`."""

import importlib.util
import os
from pathlib import Path
from typing import Annotated

from typer import Argument

from paircoder_rtl.cli.options import Json, MachineFlags
from paircoder_rtl.errors import UnavailableError


def command(
    *,
    folder: Annotated[Path, Argument(help="The only folder whose files the server may use.")] = Path(),
    machine: MachineFlags,
    as_json: Json = False,
) -> None:
    """Serve the checks to a coding agent, over standard input and output."""
    if importlib.util.find_spec("mcp") is None:
        raise UnavailableError("the MCP server needs the `mcp` extra. In a clone, run: pip install '.[mcp]'")
    from paircoder_rtl.mcp.server import build_server

    os.chdir(folder)
    build_server().run("stdio")
