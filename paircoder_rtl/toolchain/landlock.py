"""Isolation that needs no privilege: Landlock for files, seccomp for sockets, a reaper for strays.

It runs as a script, `landlock.py RULES COMMAND...`, so it imports only the standard library.
"""

import contextlib
import ctypes
import json
import os
import signal
import struct
import sys
from pathlib import Path

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_SET_PDEATHSIG, _SET_SECCOMP, _CAPBSET_DROP, _SET_CHILD_SUBREAPER, _SET_NO_NEW_PRIVS = 1, 22, 24, 36, 38

# Version 3 is the first that can forbid truncating a file; 6 keeps signals inside.
_NEEDED_ABI, _SCOPED_ABI = 3, 6
_ALL_ACCESS = (1 << 15) - 1
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _TRUNCATE = 1, 2, 4, 8, 1 << 14
_FILE_ACCESS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE

# By machine: its audit number, and the calls socket and io_uring_setup, which can open sockets too.
_REFUSED_CALLS = {"x86_64": (0xC000003E, (41, 425)), "aarch64": (0xC00000B7, (198, 425))}


def available() -> bool:
    abi: int = ctypes.CDLL(None).syscall(_CREATE_RULESET, None, ctypes.c_size_t(0), 1)
    return abi >= _NEEDED_ABI and os.uname().machine in _REFUSED_CALLS


def _call(function: str, *args: int | bytes | None) -> int:
    wide = [ctypes.c_long(arg) if isinstance(arg, int) else arg for arg in args]
    result: int = getattr(ctypes.CDLL(None, use_errno=True), function)(*wide)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")
    return result


def _confine_files(read: list[str], listed: str, write: str) -> None:
    scopes = 3 if _call("syscall", _CREATE_RULESET, None, 0, 1) >= _SCOPED_ABI else 0
    ruleset = _call("syscall", _CREATE_RULESET, struct.pack("QQQ", _ALL_ACCESS, 0, scopes), 24, 0)
    # Landlock itself keeps the environment and memory of outside processes in /proc unreadable.
    access = dict.fromkeys([*read, "/proc", "/dev/urandom", "/dev/random"], _EXECUTE | _READ_FILE | _READ_DIR)
    access.setdefault(listed, _READ_DIR)
    access |= dict.fromkeys([write, "/dev/null", "/dev/zero"], _ALL_ACCESS)
    for path, allowed in access.items():
        handle = os.open(path, os.O_PATH)
        rule = struct.pack("=Qi", allowed if Path(path).is_dir() else allowed & _FILE_ACCESS, handle)
        _call("syscall", _ADD_RULE, ruleset, 1, rule, 0)
        os.close(handle)
    _call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _refuse_sockets() -> None:
    architecture, calls = _REFUSED_CALLS[os.uname().machine]
    load, if_equal, if_at_least, answer = 0x20, 0x15, 0x35, 0x06
    allow, refuse = (answer, 0, 0, 0x7FFF0000), (answer, 0, 0, 0x50000 | 13)
    steps = [(load, 0, 0, 4), (if_equal, 1, 0, architecture), refuse, (load, 0, 0, 0)]
    steps += [(if_at_least, 0, 1, 0x40000000), refuse]  # the x32 numbers of the same calls
    for call in calls:
        steps += [(if_equal, 0, 1, call), refuse]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in [*steps, allow]))
    _call("prctl", _SET_SECCOMP, 2, struct.pack("HP", len(steps) + 1, ctypes.addressof(code)), 0, 0)


def _drop_capabilities() -> None:
    """Only root has any to drop."""
    for capability in range(64):
        with contextlib.suppress(OSError):
            _call("prctl", _CAPBSET_DROP, capability, 0, 0, 0)


def _kill_descendants() -> None:
    """Orphans come to this process, so killing its children until none is left reaches them all."""
    while True:
        for status in Path("/proc").glob("[0-9]*/stat"):
            with contextlib.suppress(OSError):
                if int(status.read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                    os.kill(int(status.parent.name), signal.SIGKILL)
        try:
            os.wait()
        except ChildProcessError:
            return


def _main(rules_text: str, *command: str) -> int:
    rules = json.loads(rules_text)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    _call("prctl", _SET_PDEATHSIG, signal.SIGTERM, 0, 0, 0)
    _call("prctl", _SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    if os.getppid() != rules["parent"]:
        return 1
    child = os.fork()
    if child == 0:
        _call("prctl", _SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        _drop_capabilities()
        _confine_files(rules["read"], rules["list"], rules["write"])
        _refuse_sockets()
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.execvp(command[0], command)
    try:
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        return code if code >= 0 else 128 - code
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        with contextlib.suppress(ChildProcessError):
            os.waitpid(-1, os.WNOHANG)
            _kill_descendants()


if __name__ == "__main__":
    sys.exit(_main(*sys.argv[1:]))
