"""Install one pinned conda-forge package into the user's cache, with no root."""

import os
import re
import shutil
import sys
from pathlib import Path

from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.toolchain.cache import cache_dir

_COMPLETE = ".complete"


def installed(package: str) -> Path | None:
    """The package's prefix, once an installation has run to its end."""
    prefix = _prefix(package)
    return prefix if (prefix / _COMPLETE).exists() else None


def install(package: str) -> Path:
    import asyncio

    from filelock import FileLock

    prefix = _prefix(package)
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(prefix.parent / f"{prefix.name}.lock"):
            if not installed(package):
                print(f"Installing {package} from conda-forge into {prefix}", file=sys.stderr, flush=True)
                # Packages hold their own path, so the prefix is built in place and marked last.
                shutil.rmtree(prefix, ignore_errors=True)
                asyncio.run(_download(package, prefix))
                (prefix / _COMPLETE).touch()
    except Exception as error:  # rattler's errors share no base class
        raise UnavailableError(
            f"could not install {package} into {prefix}: {error}. Check the network and the disk, "
            "set PAIRCODER_CACHE to a folder that you can write, or install the program yourself."
        ) from error
    return prefix


def _prefix(package: str) -> Path:
    root = os.environ.get("PAIRCODER_PROGRAMS") or cache_dir() / "programs"
    return Path(root).absolute() / re.sub(r"[^\w.]+", "-", package)


async def _download(package: str, prefix: Path) -> None:
    import rattler

    downloads = prefix.parent / ".downloads"
    records = await rattler.solve(
        [os.environ.get("PAIRCODER_CONDA_CHANNEL", "conda-forge")],
        [package],
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(
        records, prefix, cache_dir=downloads / "packages", show_progress=sys.stderr.isatty()
    )
