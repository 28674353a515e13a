"""Where tool work runs: this machine's cores, or a Dask cluster that shares no disk with it.

Submit a module-level function whose arguments and result are plain data. Files travel as `Files`.
A cluster runs a task again when its worker dies, so a task must have no effect but its result.
"""

import os
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from paircoder_rtl.errors import InputError, UnavailableError
from paircoder_rtl.toolchain.remedies import extra_line

Files = dict[str, bytes]
"""A folder's content by relative name."""

CONNECT_SECONDS = 15
WORKER_SECONDS = 120


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def open_executor(scheduler: str | None = None, jobs: int | None = None) -> Iterator[Executor]:
    """Threads suffice on one machine, since the tools are separate processes."""
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs must be 1 or more, not {jobs}")
    if scheduler:
        with _cluster(scheduler) as executor:
            yield executor
        return
    pool = ThreadPoolExecutor(jobs or cores(), thread_name_prefix="tools")
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def pack(folder: Path) -> Files:
    """Links stay behind: generated code could point one at a file that it may not read."""
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not path.is_symlink()
    }


def unpack(files: Files, folder: Path) -> None:
    for name, content in files.items():
        relative = PurePosixPath(name)
        if relative.is_absolute() or ".." in relative.parts:
            raise InputError(f"the file name {name} leads outside its folder")
        path = folder / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError as error:
        raise UnavailableError(
            f"--scheduler needs Dask, from the [cluster] extra. To install: {extra_line('cluster')}"
        ) from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except ValueError as error:
        raise InputError(f"--scheduler takes an address such as tcp://HOST:8786, not {address}") from error
    except OSError as error:
        raise UnavailableError(
            f"no Dask scheduler answers at {address}: start one with `dask scheduler`"
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError as error:
            raise UnavailableError(
                f"the scheduler has no worker: start one with `dask worker {address}`"
            ) from error
        yield client.get_executor(pure=False)  # type: ignore[no-untyped-call]
