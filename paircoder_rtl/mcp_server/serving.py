"""Start the MCP server. This module loads without the SDK, so that its absence gets a remedy."""

import contextlib
import importlib.util
import os

from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.toolchain.remedies import extra_line


def mcp(folder: str | os.PathLike[str] = ".") -> None:
    """Serve over standard input and output until the client leaves, working in `folder` meanwhile."""
    if importlib.util.find_spec("mcp") is None:
        raise UnavailableError(f"the MCP server needs the `mcp` extra. To install: {extra_line('mcp')}")
    from paircoder_rtl.mcp_server.server import build_server

    with contextlib.chdir(folder):
        build_server().run("stdio")
