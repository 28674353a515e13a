"""Install one pinned conda-forge package into the user's cache, with no root."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.toolchain.cache import cache_dir

_COMPLETE = ".complete"


class NoBuildError(UnavailableError):
    """conda-forge answered, and has none for this platform."""


def platform() -> str:
    """As conda-forge names it, such as linux-aarch64."""
    from rattler import Subdir

    return str(Subdir.current())


def installed(package: str) -> Path | None:
    """The package's prefix, once an installation has run to its end."""
    prefix = _prefix(package)
    return prefix if (prefix / _COMPLETE).exists() else None


def install(package: str) -> Path:
    import asyncio

    with making(package) as (prefix, is_ours_to_make):
        if is_ours_to_make:
            shutil.rmtree(prefix, ignore_errors=True)
            asyncio.run(_download(package, prefix))
    return prefix


@contextmanager
def making(package: str) -> Iterator[tuple[Path, bool]]:
    """Its prefix, locked, and whether it is still to be made."""
    from filelock import FileLock

    prefix = _prefix(package)
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(prefix.parent / f"{prefix.name}.lock"):
            # Packages hold their own path, so the prefix is built in place and marked last.
            yield prefix, not installed(package)
            (prefix / _COMPLETE).touch()
    except UnavailableError:
        raise
    except Exception as error:  # rattler's errors share no base class
        raise UnavailableError(
            f"could not install {package} into {prefix}: {error}. Check the network and the disk, "
            "set PAIRCODER_CACHE to a folder that you can write, or install the program yourself."
        ) from error


def _prefix(package: str) -> Path:
    root = os.environ.get("PAIRCODER_PROGRAMS") or cache_dir() / "programs"
    return Path(root).absolute() / re.sub(r"[^\w.]+", "-", package)


async def _download(package: str, prefix: Path) -> None:
    import rattler
    from rattler.exceptions import SolverError

    downloads = prefix.parent / ".downloads"
    try:
        records = await rattler.solve(
            [os.environ.get("PAIRCODER_CONDA_CHANNEL", "conda-forge")],
            [package],
            gateway=rattler.Gateway(cache_dir=downloads / "index"),
            platforms=[rattler.Subdir(platform()), "noarch"],
            virtual_packages=rattler.VirtualPackage.detect(),
        )
    except SolverError as error:
        raise NoBuildError(
            f"conda-forge has no build of {package} for this machine ({platform()})"
        ) from error
    print(f"Installing {package} from conda-forge into {prefix}", file=sys.stderr, flush=True)
    await rattler.install(
        records, prefix, cache_dir=downloads / "packages", show_progress=sys.stderr.isatty()
    )
