"""Temporary folders. Those that a killed run leaves behind are cleared by a later one."""

import contextlib
import fcntl
import functools
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from pathlib import Path

_PREFIX = "paircoder-"
# Set once the lock is held, so it tells our folders from a user's of a like name, and from one being made.
_MARK = stat.S_IFDIR | stat.S_ISVTX | stat.S_IRWXU


@contextlib.contextmanager
def temporary_folder(parent: Path | None = None) -> Iterator[Path]:
    """It is locked while in use, and the kernel drops that lock however the process ends."""
    parent = parent or Path(tempfile.gettempdir())
    _clear_once(parent)
    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent, ignore_cleanup_errors=True) as name,
        contextlib.ExitStack() as held,
    ):
        # A file system without locks only goes uncleared.
        with contextlib.suppress(OSError):
            held.enter_context(_locked(Path(name)))
            Path(name).chmod(stat.S_IMODE(_MARK))
        yield Path(name)


def clear_abandoned(parent: Path) -> None:
    for folder in parent.glob(f"{_PREFIX}*"):
        with contextlib.suppress(OSError):
            status = folder.lstat()
            if (status.st_mode, status.st_uid) == (_MARK, os.getuid()):
                with _locked(folder):
                    shutil.rmtree(folder, ignore_errors=True)


_clear_once = functools.cache(clear_abandoned)


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
