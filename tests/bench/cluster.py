"""A real Dask scheduler with two worker processes, on loopback."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from distributed import Client


@dataclass
class Cluster:
    address: str
    workers: list[subprocess.Popen]
    client: Client

    def all_busy(self) -> bool:
        return all(self.client.processing().values())


@contextmanager
def cluster(worker_prefix: Sequence[str] = ()) -> Iterator[Cluster]:
    """`worker_prefix` is a command that each worker runs under."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))

        def start(role: str, *flags: str, prefix: Sequence[str] = ()) -> subprocess.Popen:
            argv = [*prefix, sys.executable, "-m", f"distributed.cli.dask_{role}", *flags]
            argv += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            env = {**os.environ, "DASK_TEMPORARY_DIRECTORY": str(folder)}
            process = subprocess.Popen(argv, cwd=folder, env=env, stderr=subprocess.DEVNULL)
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        note = folder / "scheduler.json"
        scheduler = start("scheduler", "--port", "0", "--scheduler-file", str(note))
        while not (note.exists() and note.read_text().rstrip().endswith("}")):
            assert scheduler.poll() is None, "the scheduler did not start"
            time.sleep(0.1)
        address = json.loads(note.read_text())["address"]
        workers = [
            start("worker", address, "--no-nanny", "--nthreads", "1", prefix=worker_prefix) for _ in range(2)
        ]
        client = stack.enter_context(Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=180)
        yield Cluster(address, workers, client)
