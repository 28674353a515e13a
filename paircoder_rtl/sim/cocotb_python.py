"""The Python that a simulator embeds to run cocotb: ours, or the user's own environment."""

import contextlib
import functools
import importlib.util
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.toolchain import sandbox
from paircoder_rtl.toolchain.cache import cache_dir, digest
from paircoder_rtl.toolchain.remedies import pip_line, system_line
from paircoder_rtl.verdict import clip

_DESCRIBE = (
    "import json, sys, cocotb, find_libpython; print(json.dumps([cocotb.__version__, cocotb.__path__[0], "
    "find_libpython.find_libpython(), [p for p in sys.path if p], "
    "[sys.prefix, sys.base_prefix], sys.version_info[:2]]))"
)
_WARM_UP = "import cocotb.clock, _pytest.assertion.rewrite, paircoder_rtl.testkit.hook"


@dataclass(frozen=True)
class CocotbPython:
    executable: Path
    package: Path
    libpython: str
    path: tuple[str, ...] = ()
    prefixes: tuple[Path, ...] = ()
    """Set only for the user's own environment."""
    hooked: bool = True
    """The testkit can load in it, and so watch the test."""

    @property
    def libraries(self) -> Path:
        return self.package / "libs"

    @property
    def icarus_module(self) -> Path:
        return next(self.libraries.glob("libcocotbvpi_icarus.*"))

    @property
    def readable(self) -> list[Path]:
        parts = [prefix / part for prefix in self.prefixes for part in ("bin", "lib", "lib64", "pyvenv.cfg")]
        return [Path(self.libpython), *map(Path, self.path), *parts]

    def environment(self) -> dict[str, str]:
        users = [self.libpython, *(f"{bridge},initialize" for bridge in self.package.glob("simulator.*.so"))]
        return {
            **sandbox.python_environment(),
            "GPI_USERS": ";".join(users),
            "LIBPYTHON_LOC": self.libpython,
            "PYGPI_PYTHON_BIN": str(self.executable),
            "PYTHONPATH": ":".join(self.path or sandbox.this_package()),
            "TOPLEVEL_LANG": "verilog",
            "COCOTB_ANSI_OUTPUT": "0",
            # cocotb configures pytest to explain assertions; unrelated plug-ins would only slow that.
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        }


@functools.cache
def cocotb_python(interpreter: Path | None = None) -> CocotbPython:
    if interpreter is None:
        return _ours()
    from importlib import metadata

    try:
        done = subprocess.run(
            [interpreter, "-I", "-c", _DESCRIBE], capture_output=True, text=True, timeout=120
        )
        version, package, libpython, path, prefixes, language = json.loads(done.stdout)
    except (OSError, subprocess.SubprocessError) as error:
        raise UnavailableError(f"the test's Python, {interpreter}, does not run: {error}") from error
    except ValueError:
        reason = clip(done.stderr.strip().rpartition("\n")[2], 300)
        line = pip_line("cocotb", python=str(interpreter))
        raise UnavailableError(f"{interpreter} cannot import cocotb ({reason}). To install: {line}") from None
    # The hook leans on the internals of one minor version of cocotb.
    hooked = language >= [3, 11] and version.split(".")[:2] == metadata.version("cocotb").split(".")[:2]
    folders = (*([_this_package_alone()] if hooked else []), *path)
    return CocotbPython(
        interpreter.absolute(),
        Path(package),
        _required(libpython),
        folders,
        tuple(map(Path, prefixes)),
        hooked,
    )


def _ours() -> CocotbPython:
    from find_libpython import find_libpython

    spec = importlib.util.find_spec("cocotb")
    if spec is None or spec.origin is None:
        raise UnavailableError("cocotb is not installed. Reinstall paircoder-rtl.")
    package = Path(spec.origin).parent
    # Some installers leave no bytecode, the sandbox cannot write it, and without it every run takes twice
    # as long.
    if not Path(importlib.util.cache_from_source(str(package / "regression.py"))).exists():
        subprocess.run([sys.executable, "-P", "-c", _WARM_UP], capture_output=True)
    return CocotbPython(Path(sys.executable), package, _required(find_libpython()))


def _this_package_alone() -> str:
    """A folder to import it from that holds none of our other packages, which would hide the user's."""
    package = Path(__file__).parents[1]
    link = cache_dir() / "imports" / digest(package)[:16] / package.name
    try:
        link.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(FileExistsError):
            link.symlink_to(package)
    except OSError as error:
        raise UnavailableError(
            f"cannot write {link.parent}: {error.strerror}. "
            "Set PAIRCODER_CACHE to a folder that you can write."
        ) from error
    return str(link.parent)


def _required(libpython: str | None) -> str:
    if libpython is None:
        raise UnavailableError(
            "cocotb needs Python's shared library, and this Python has none. Use one that was built with "
            f"--enable-shared, or for the system's own Python: {system_line('libpython3-dev')}"
        )
    return libpython
