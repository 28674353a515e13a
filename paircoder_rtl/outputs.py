"""What an output may replace: never an input, and never a file that is plainly of another kind."""

import itertools
import re
import shutil
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from paircoder_rtl.errors import InputError

_SOURCES = (".v", ".sv", ".vh", ".svh", ".f", ".py", ".toml", ".hex", ".mem")


@dataclass(frozen=True)
class Format:
    name: str
    start: str
    """A pattern for how such a file begins."""
    suffixes: tuple[str, ...] = ()
    """Those that no other kind of file has."""

    def holds(self, path: Path) -> bool:
        with path.open(encoding="utf-8-sig", errors="replace") as stream:
            start = stream.read(1000).lstrip()
        suffix = path.resolve().suffix.lower()
        if not start:
            return suffix not in _SOURCES
        return suffix in self.suffixes or bool(re.match(self.start, start))


HTML = Format("an HTML page", r"(?i)<!doctype html|<html", (".html", ".htm"))
JUNIT = Format("JUnit XML", r"(<\?xml[^>]*>\s*)?<testsuite")
SARIF = Format("SARIF", r'(?s)\{.*"\$schema":\s*"[^"]*sarif', (".sarif",))
# A README and a spec are Markdown too, so only our own heading will do.
SUMMARY = Format("an earlier summary of the gate", "## paircoder-rtl: ")


def refuse_loss(flag: str, path: Path, written: Format, inputs: Collection[Path] = ()) -> None:
    if path.is_dir():
        raise InputError(f"{flag} {path} is a folder. A report needs a file name.")
    if in_the_way := next((folder for folder in path.parents if folder.is_file()), None):
        raise InputError(f"{flag} {path} cannot be written: {in_the_way} is a file.")
    if is_among(path, inputs):
        raise InputError(f"{flag} {path} would overwrite one of the inputs. Name another file.")
    is_stream = str(path).startswith(("/dev/std", "/dev/fd/"))
    if path.is_file() and not is_stream and not written.holds(path):
        raise InputError(
            f"{flag} {path} would overwrite a file that is not {written.name}. "
            f"Give {flag} the name of the report, or delete that file first."
        )


def is_among(path: Path, files: Collection[Path]) -> bool:
    """Under any name: through a link, or in another letter case."""
    return path.exists() and any(file.exists() and path.samefile(file) for file in files)


def copy_into(folder: Path, source: Path, inputs: Collection[Path]) -> Path:
    """Copy a product, under a numbered name where its own belongs to an input or a link."""
    folder.mkdir(parents=True, exist_ok=True)
    numbered = (f"{source.stem}.{number}{source.suffix}" for number in itertools.count(1))
    places = (folder / name for name in itertools.chain([source.name], numbered))
    free = next(place for place in places if not (place.is_symlink() or is_among(place, inputs)))
    return Path(shutil.copyfile(source, free))
