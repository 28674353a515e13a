"""The data folders that the wheel carries: boards, constraints, examples and testbenches."""

from pathlib import Path


def bundled(folder: str) -> Path:
    """The folder inside an installed wheel, or the one copy of it in a checkout."""
    package = Path(__file__).parent
    in_wheel = package / "_bundled" / folder
    return in_wheel if in_wheel.is_dir() else package.parent / folder
