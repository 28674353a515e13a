"""What the user has forbidden or allowed on this machine, by a flag or by a variable."""

import contextlib
import os
from collections.abc import Iterator

from paircoder_rtl.options import MachineOptions

NO_INSTALL = "PAIRCODER_NO_INSTALL"
NO_ISOLATION = "PAIRCODER_NO_ISOLATION"

# Not a context variable: every thread of the command has to obey.
_flags = [MachineOptions()]


@contextlib.contextmanager
def following(flags: MachineOptions) -> Iterator[None]:
    _flags.append(flags)
    try:
        yield
    finally:
        _flags.pop()


def install_allowed() -> bool:
    return not (_flags[-1].no_install or _is_set(NO_INSTALL))


def isolation_waived() -> bool:
    return _flags[-1].no_isolation or _is_set(NO_ISOLATION)


def _is_set(variable: str) -> bool:
    return os.environ.get(variable, "0") not in ("", "0")
