"""Keep the tests from the user's keys, settings and cached verdicts. Programs and their builds are shared."""

import compileall
import os
import shutil
import tempfile
from pathlib import Path

import paircoder_rtl
from paircoder_rtl.toolchain.cache import cache_dir

_OWNER = "PAIRCODER_TESTS_OWNER"
# Cache entries that follow from a tool's version alone, and take up to a minute to make.
_TOOL_BUILDS = ("wasm", "verilator", "pyverilog")


def pytest_configure():
    # Workers inherit the environment, and so share one cache.
    if _OWNER in os.environ:
        return
    os.environ[_OWNER] = str(os.getpid())
    # The sandbox cannot write bytecode, and without it every simulation compiles the testkit again.
    compileall.compile_dir(paircoder_rtl.__path__[0], quiet=2)
    os.environ.setdefault("PAIRCODER_PROGRAMS", str(cache_dir() / "programs"))
    scratch = tempfile.mkdtemp(prefix="paircoder-tests-")
    for kind in _TOOL_BUILDS:
        (cache_dir() / kind).mkdir(parents=True, exist_ok=True)
        Path(scratch, kind).symlink_to(cache_dir() / kind)
    os.environ["PAIRCODER_CACHE"] = scratch
    os.environ["XDG_CONFIG_HOME"] = scratch
    for name in [name for name in os.environ if name.endswith("_API_KEY") or name.startswith("GITHUB_")]:
        del os.environ[name]


def pytest_collection_modifyitems(items):
    """A long test that started last would leave the other workers idle."""
    items.sort(key=lambda item: item.get_closest_marker("long") is None)


def pytest_unconfigure():
    if os.environ[_OWNER] == str(os.getpid()):
        shutil.rmtree(os.environ["PAIRCODER_CACHE"], ignore_errors=True)
