"""Choose how this machine isolates a process, and wrap a command accordingly."""

import functools
import json
import os
import site
import subprocess
import sys
import sysconfig
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.toolchain import landlock, programs

Method = Literal["bubblewrap", "landlock", "none"]
CHOICE = "PAIRCODER_SANDBOX"

_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/sys/devices/system/cpu"),
    *("/etc/ld.so.cache", "/etc/ld.so.conf", "/etc/ld.so.conf.d", "/etc/alternatives", "/etc/localtime"),
    *("/etc/fonts", "/var/cache/fontconfig", "/etc/texmf", "/var/lib/texmf", "/etc/chromium.d"),
)
_PRIVATE_TMP_BYTES = str(512 << 20)
_choosing = threading.Lock()


def method() -> Method:
    with _choosing:
        return _choose(os.environ.get(CHOICE, ""))


def wrap(argv: Sequence[str], work: Path, readable: Iterable[Path]) -> list[str]:
    """`argv`, able to write only in `work` and to read only that, the system and `readable`."""
    chosen = method()
    if chosen == "none":
        return list(argv)
    paths = _outermost([*map(Path, _SYSTEM), *_python_paths(), *readable])
    if chosen == "landlock":
        # Python lists the folder above a package to import it, and in a checkout that is not readable.
        rules = {"read": list(map(str, paths)), "list": str(Path(__file__).parents[2])}
        text = json.dumps({**rules, "write": str(work), "parent": os.getpid()})
        return [sys.executable, "-I", "-S", landlock.__file__, text, *argv]
    return [*_bubblewrap(programs.require("bwrap").path, paths, work), *argv]


@functools.cache
def _choose(wanted: str) -> Method:
    if wanted not in ("", "bubblewrap", "landlock", "none"):
        raise UnavailableError(f"{CHOICE} must be bubblewrap, landlock or none, not {wanted!r}.")
    if sys.platform == "linux":
        if wanted in ("", "bubblewrap") and _bubblewrap_works():
            return "bubblewrap"
        if wanted in ("", "landlock") and landlock.available():
            return "landlock"
    return "none"


def _bubblewrap_works() -> bool:
    """Some distributions and most containers forbid it the namespaces that it needs."""
    try:
        command = _bubblewrap(programs.require("bwrap").path, _outermost(map(Path, _SYSTEM)), None)
        return (
            subprocess.run([*command, "/bin/sh", "-c", ":"], capture_output=True, timeout=60).returncode == 0
        )
    except (UnavailableError, OSError, subprocess.SubprocessError):
        return False


def _bubblewrap(bwrap: Path, readable: Iterable[Path], work: Path | None) -> list[str]:
    command = [str(bwrap), "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
    command += ["--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev"]
    for private in ("/tmp", "/dev/shm"):
        command += ["--size", _PRIVATE_TMP_BYTES, "--tmpfs", private]
    for path in readable:
        command += ["--ro-bind", str(path), str(path)]
    if work:
        command += ["--bind", str(work), str(work), "--chdir", str(work)]
    return [*command, "--remount-ro", "/dev", "--remount-ro", "/", "--"]


def _outermost(paths: Iterable[Path]) -> list[Path]:
    """Those that exist, less any inside another: a mount cannot be made on a link in a read-only one."""
    kept: list[Path] = []
    for name in sorted({str(path.absolute()) + os.sep for path in paths}):
        if not (kept and name.startswith(f"{kept[-1]}{os.sep}")) and Path(name).exists():
            kept.append(Path(name))
    return kept


@functools.cache
def _python_paths() -> list[Path]:
    """This interpreter, its packages and ours; not whole prefixes, which may be a project or a home."""
    parts = ("bin", "lib", "lib64", "pyvenv.cfg")
    paths = [Path(prefix) / part for prefix in (sys.prefix, sys.base_prefix) for part in parts]
    paths += [Path(sysconfig.get_path("stdlib")), Path(site.getusersitepackages()), Path(__file__).parents[1]]
    paths += [Path(entry) for entry in sys.path if entry.endswith(("site-packages", "dist-packages"))]
    link = Path(sys.executable)
    while link.is_symlink():
        link = Path(os.path.normpath(link.parent / link.readlink()))
        paths.append(link)
    return [*paths, *(path.resolve() for path in paths)]
