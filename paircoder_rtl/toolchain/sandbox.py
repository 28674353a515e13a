"""Run a program isolated, with a clean environment and caps on time, memory and output."""

import atexit
import contextlib
import os
import selectors
import signal
import site
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.toolchain import isolation, permissions
from paircoder_rtl.toolchain.programs import Program

Argument = str | Path | Program

cancellation: ContextVar[threading.Event | None] = ContextVar("cancellation", default=None)
"""Set the event, and every `run` in this context stops with Cancelled."""

_POLL_SECONDS = 0.1
_running: set[subprocess.Popen[bytes]] = set()


class Cancelled(BaseException):
    """The caller no longer wants the result."""


@dataclass(frozen=True)
class Limits:
    seconds: float = 300.0
    memory_mb: int | None = 4096
    """For each process. None for a program that reserves far more than it uses, as sanitizers do."""
    output_mb: float = 16
    file_mb: int = 2048
    may_reserve: bool = False
    """`run` counts only the memory in use, and looks twice a second. An emulator reserves gigabytes."""


@dataclass(frozen=True)
class Outcome:
    returncode: int
    """A death by signal N shows as 128 + N."""
    output: str
    errors: str
    seconds: float
    timed_out: bool = False
    overflowed: bool = False

    @property
    def ok(self) -> bool:
        return self.returncode == 0 and not self.timed_out and not self.overflowed


def require_isolation() -> None:
    """Call before running anything that a model wrote."""
    if isolation.method() == "none" and not permissions.isolation_waived():
        raise UnavailableError(
            "this machine gives no isolation (neither bubblewrap nor Landlock works), and generated code "
            "could read your files and reach the network. Pass --no-isolation to run it all the same."
        )


@contextlib.contextmanager
def start(
    argv: Sequence[Argument],
    work: Path,
    *,
    readable: Iterable[Path] = (),
    env: Mapping[str, str] | None = None,
    limits: Limits = Limits(),
    stdin: int | IO[bytes] = subprocess.PIPE,
    stderr: int | IO[bytes] = subprocess.STDOUT,
) -> Iterator[subprocess.Popen[bytes]]:
    """A running process, gone with all its children on exit. The caller caps its time and output."""
    work = work.absolute()
    (work / ".tmp").mkdir(exist_ok=True)
    tools = [argument for argument in argv if isinstance(argument, Program)]
    words = [str(argument.path if isinstance(argument, Program) else argument) for argument in argv]
    visible = [*readable, *(path for tool in tools for path in tool.readable)]
    try:
        process = subprocess.Popen(
            isolation.wrap(_limited(words, limits), work, visible),
            cwd=work,
            env=_with_libpython({**_environment(work, tools), **(env or {})}),
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            bufsize=0,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        raise UnavailableError(f"could not start {words[0]}: {error}") from error
    _running.add(process)
    try:
        with process:
            try:
                yield process
            finally:
                _stop(process)
    finally:
        _running.discard(process)
        _remove_ways_out(work)


def run(
    argv: Sequence[Argument],
    work: Path,
    *,
    readable: Iterable[Path] = (),
    env: Mapping[str, str] | None = None,
    limits: Limits = Limits(),
    stdin: str = "",
    split: bool = False,
    give_up: Callable[[], bool] | None = None,
) -> Outcome:
    """Run to the end. Standard error is part of `output` unless `split`. `give_up` can call time early."""
    began = time.monotonic()
    stderr = subprocess.PIPE if split else subprocess.STDOUT

    looked = began

    def out_of_time() -> bool:
        nonlocal looked
        if limits.may_reserve and limits.memory_mb and time.monotonic() > looked + 0.5:
            looked = time.monotonic()
            if _most_resident_mb(process.pid) > limits.memory_mb:
                _stop(process)
        return time.monotonic() > began + limits.seconds or bool(give_up and give_up())

    with tempfile.TemporaryFile() as given:
        given.write(stdin.encode())
        given.seek(0)
        with start(
            argv, work, readable=readable, env=env, limits=limits, stdin=given, stderr=stderr
        ) as process:
            streams, timed_out, overflowed = _collect(process, out_of_time, limits.output_mb * 2**20)
    output, errors = (stream.decode(errors="replace") for stream in streams)
    code = process.returncode
    return Outcome(
        code if code >= 0 else 128 - code, output, errors, time.monotonic() - began, timed_out, overflowed
    )


def _most_resident_mb(session: int) -> float:
    """Of the largest process in the session."""
    pages = 0
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError, IndexError):
            fields = (folder / "stat").read_bytes().rpartition(b")")[2].split()
            if int(fields[3]) == session:
                pages = max(pages, int(fields[21]))
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def _collect(
    process: subprocess.Popen[bytes], out_of_time: Callable[[], bool], most_bytes: float
) -> tuple[list[bytearray], bool, bool]:
    streams = [bytearray(), bytearray()]
    cancelled = cancellation.get()
    with selectors.DefaultSelector() as selector:
        for pipe, stream in zip((process.stdout, process.stderr), streams, strict=True):
            if pipe:
                selector.register(pipe, selectors.EVENT_READ, stream)
        while True:
            if cancelled and cancelled.is_set():
                raise Cancelled
            overflowed = sum(map(len, streams)) > most_bytes
            if overflowed or out_of_time():
                return streams, not overflowed, overflowed
            if not selector.get_map():
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL_SECONDS)
            ended = process.poll() is not None
            ready = selector.select(0 if ended else _POLL_SECONDS) if selector.get_map() else []
            if ended and not ready:
                return streams, False, False
            for key, _ in ready:
                if chunk := os.read(key.fd, 1 << 16):
                    key.data.extend(chunk)
                else:
                    selector.unregister(key.fileobj)


def _limited(words: list[str], limits: Limits) -> list[str]:
    """The shell sets the limits, since Python cannot safely do so between fork and exec in threads."""
    caps = f"ulimit -c 0; ulimit -f {limits.file_mb * 2048};"
    if limits.memory_mb and not limits.may_reserve:
        caps += f" ulimit -d {limits.memory_mb * 1024};"
    return ["/bin/sh", "-c", f'{{ {caps} }} 2>/dev/null; exec "$@"', "sandbox", *words]


def _environment(work: Path, tools: Sequence[Program]) -> dict[str, str]:
    folders = [*(tool.path.resolve().parent for tool in tools), Path(sys.executable).parent]
    return {
        "PATH": os.pathsep.join([*map(str, folders), "/usr/local/bin", "/usr/bin", "/bin"]),
        "HOME": str(work / ".tmp"),
        "TMPDIR": str(work / ".tmp"),
        # Yosys waits for ABC to echo a command, and for ever if readline wraps that echo.
        "COLUMNS": "4096",
        "LANG": "C.UTF-8",
        "PYTHONHASHSEED": "0",
    }


def _with_libpython(env: dict[str, str]) -> dict[str, str]:
    """A Python that was moved, as on many GitHub runners, starts only with its folder in LD_LIBRARY_PATH."""
    own = Path(sys.base_prefix, "lib")
    folders = os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)
    if not any(os.path.realpath(folder) == os.path.realpath(own) for folder in folders if folder):
        return env
    return {**env, "LD_LIBRARY_PATH": os.pathsep.join(filter(None, [env.get("LD_LIBRARY_PATH"), str(own)]))}


def _stop(process: subprocess.Popen[bytes]) -> None:
    # SIGTERM first: the Landlock launcher then kills the children that left its process group.
    if process.poll() is None:
        process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(5)
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


def _remove_ways_out(work: Path) -> None:
    """We go on to read and write here unconfined: a planted link would lead us out, a pipe hang us."""
    inside = work.resolve()
    with contextlib.suppress(OSError):
        folders = [str(work)]
        while folders:
            for entry in list(os.scandir(folders.pop())):
                with contextlib.suppress(OSError):
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
                    elif not entry.is_file(follow_symlinks=False):
                        target = Path(os.path.realpath(entry.path))
                        if not (entry.is_symlink() and target.is_relative_to(inside)):
                            Path(entry.path).unlink()


@atexit.register
def _stop_all() -> None:
    for process in list(_running):
        _stop(process)


def python_environment() -> dict[str, str]:
    """Lets this interpreter find packages installed for the user, though HOME points elsewhere."""
    return {"PYTHONUSERBASE": site.getuserbase()}


def this_package() -> list[str]:
    """Where this copy of the package lies, if the interpreter would not find it by itself."""
    parent = Path(__file__).parents[2]
    return [] if parent.name.endswith("-packages") else [str(parent)]
