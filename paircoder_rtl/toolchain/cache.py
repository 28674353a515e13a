"""The user's cache: folders keyed on their inputs. A damaged entry is a miss."""

import hashlib
import json
import os
import shutil
import tempfile
from pathlib import Path

import platformdirs

_MANIFEST = ".manifest.json"
_ENTRIES_KEPT = 2000
_BYTES_KEPT = 2 << 30


def cache_dir() -> Path:
    chosen = os.environ.get("PAIRCODER_CACHE")
    return Path(chosen).absolute() if chosen else platformdirs.user_cache_path("paircoder-rtl")


def digest(*parts: object) -> str:
    """A key for these inputs. Anything but bytes counts by its repr."""
    total = hashlib.sha256()
    for part in parts:
        total.update(hashlib.sha256(part if isinstance(part, bytes) else repr(part).encode()).digest())
    return total.hexdigest()


def fetch(kind: str, key: str) -> Path | None:
    """The stored folder, if every file in it is as it was stored. Treat it as read-only."""
    entry = cache_dir() / kind / key
    try:
        if json.loads((entry / _MANIFEST).read_bytes())["files"] == _checksums(entry):
            os.utime(entry)
            return entry
    except (OSError, ValueError, KeyError, TypeError):
        pass
    return None


def store(kind: str, key: str, folder: Path) -> None:
    """Copy a folder in, whole or not at all. A cache that cannot be written only costs time."""
    parent = cache_dir() / kind
    try:
        parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".new-", dir=parent) as scratch:
            entry = shutil.copytree(folder, Path(scratch) / "entry", symlinks=True)
            size = sum(path.stat().st_size for path in _files(entry))
            (entry / _MANIFEST).write_text(json.dumps({"bytes": size, "files": _checksums(entry)}))
            if fetch(kind, key) is None:
                shutil.rmtree(parent / key, ignore_errors=True)
                entry.rename(parent / key)
        # Keys are hashes, so this trims on about one store in sixteen.
        if key.endswith("0"):
            _trim(parent)
    except (OSError, ValueError, KeyError):
        pass


def _files(entry: Path) -> list[Path]:
    return [path for path in entry.rglob("*") if path.is_file() and path.name != _MANIFEST]


def _checksums(entry: Path) -> dict[str, str]:
    sums = {}
    for path in _files(entry):
        with path.open("rb") as stream:
            sums[path.relative_to(entry).as_posix()] = hashlib.file_digest(stream, "sha256").hexdigest()
    return sums


def _trim(parent: Path) -> None:
    """Drop the entries that were used longest ago."""
    manifests = sorted(parent.glob(f"*/{_MANIFEST}"), key=lambda path: -path.parent.stat().st_mtime)
    total = 0
    for count, manifest in enumerate(manifests):
        total += json.loads(manifest.read_bytes())["bytes"]
        if count >= _ENTRIES_KEPT or (count and total > _BYTES_KEPT):
            shutil.rmtree(manifest.parent, ignore_errors=True)
