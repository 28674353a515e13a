"""`--model local`: a llama.cpp server on this machine that lives as long as the run."""

import http.client
import os
import secrets
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO

from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.models.hosted import HostedModel
from paircoder_rtl.models.seat import Confirm, Notify
from paircoder_rtl.models.weights import find_weights
from paircoder_rtl.toolchain import programs
from paircoder_rtl.toolchain.catalog import ProgramSpec

LLAMA_SERVER = ProgramSpec("llama-server", "--model local", package="llama.cpp=9222")
LOADING_SECONDS = 900
SILENCE_SECONDS = 3600
# llama.cpp's own variables, so that a user's values win. A weak model can repeat itself for hours.
DEFAULTS = {"LLAMA_ARG_CTX_SIZE": "32768", "LLAMA_ARG_N_PREDICT": "8192"}

# Standard input closes however this process ends, even by SIGKILL, and then the server's group is stopped.
_UNTIL_INPUT_CLOSES = 'exec 3<&0; (read -r line <&3; kill -KILL 0) & exec "$@"'


@contextmanager
def serve(source: str, notify: Notify, confirm: Confirm) -> Iterator[HostedModel]:
    weights = find_weights(source, notify, confirm)
    program = programs.require(LLAMA_SERVER)
    port, key = _free_port(), secrets.token_hex(16)
    arguments = [str(program.path), "--model", str(weights), "--host", "127.0.0.1", "--port", str(port)]
    notify(f"starting llama.cpp on {weights.name}")
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(
            ["/bin/sh", "-c", _UNTIL_INPUT_CLOSES, "llama", *arguments],
            env={**DEFAULTS, **os.environ, "LLAMA_API_KEY": key},
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
        ) as server,
    ):
        _wait_until_ready(server, port, log, weights)
        yield HostedModel(
            f"local:{weights.stem}",
            notify=notify,
            api_base=f"http://127.0.0.1:{port}/v1",
            api_key=key,
            silence_seconds=SILENCE_SECONDS,
        )


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _wait_until_ready(server: subprocess.Popen[bytes], port: int, log: IO[bytes], weights: Path) -> None:
    deadline = time.monotonic() + LOADING_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        if _healthy(port):
            return
        time.sleep(0.2)
    log.seek(0)
    last_lines = log.read().decode(errors="replace").splitlines()[-6:]
    raise UnavailableError(
        f"llama.cpp could not load {weights}. Check that the file is whole and fits in memory. It said:\n"
        + "\n".join(last_lines)
    )


def _healthy(port: int) -> bool:
    try:
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=5)) as connection:
            connection.request("GET", "/health")
            return connection.getresponse().status == 200
    except (OSError, http.client.HTTPException):
        return False
