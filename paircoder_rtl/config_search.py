"""Where paircoder.toml is. Apart from its tables, so that a command that finds none need not load them."""

from pathlib import Path

FILE_NAME = "paircoder.toml"


def find_config(start: Path) -> Path | None:
    """The nearest paircoder.toml at or above `start`, looking no higher than the repository."""
    start = start.resolve()
    for folder in (start, *start.parents):
        if (folder / FILE_NAME).is_file():
            return folder / FILE_NAME
        if (folder / ".git").exists():
            break
    return None
