"""Append-only JSON Lines files that survive a kill in the middle of a write."""

import json
import os
from pathlib import Path
from typing import TypeVar

from paircoder_rtl.errors import InputError, refuse_newer
from paircoder_rtl.verdict import Record

SCHEMA = 1
Entry = TypeVar("Entry", bound=Record)


def read(path: Path, kind: type[Entry], what: str, newest: int = SCHEMA) -> list[Entry]:
    """Every whole line. `what` names the format in messages."""
    try:
        lines = path.read_text(encoding="utf-8-sig", errors="replace").split("\n")
    except OSError as error:
        raise InputError(f"cannot read the {what} {path}: {error.strerror}") from error
    entries = []
    for number, line in enumerate(lines, 1):
        if not line.strip() or (number == len(lines) and _is_torn(line)):
            continue
        try:
            fields = json.loads(line)
            refuse_newer(f"the {what} {path}", fields["schema"], newest)
            entries.append(kind.model_validate(fields))
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{path}:{number} is not a line of a {what}: the file is damaged or of another kind"
            ) from error
    return entries


def append(path: Path, entry: Record) -> None:
    """The line is on disk when this returns."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as file:
        file.seek(max(file.tell() - 1, 0))
        if file.read(1) not in (b"", b"\n"):
            file.seek(0)
            whole, end_of_line, last = file.read().rpartition(b"\n")
            if _is_torn(last.decode("utf-8-sig", "replace")):
                file.truncate(len(whole + end_of_line))
            else:
                file.write(b"\n")
        file.write(entry.model_dump_json().encode() + b"\n")
        file.flush()
        os.fsync(file.fileno())


def _is_torn(line: str) -> bool:
    try:
        json.loads(line)
    except ValueError:
        return '{"schema":'.startswith(line[:10])
    return False
