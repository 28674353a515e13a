"""The baseline file: findings that were there before, known by their text and not by their line number."""

import functools
import json
import os
import re
from collections import Counter
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, ValidationError

from paircoder_rtl.design.files import read_source
from paircoder_rtl.errors import InputError, refuse_newer
from paircoder_rtl.verdict import Finding

VERSION = 1
# fifo.v:31:7, line 31, and the serial numbers in Yosys's own names, such as $procdff$113
_POSITION = re.compile(r"(?<=[vhy]):\d[\d.:-]*|\blines? \d+(?:(?:, | and )\d+)*|(?<=\$)\d+")


class Entry(NamedTuple):
    target: str
    stage: str
    rule: str
    severity: str
    file: str
    test: str
    message: str
    source: str
    """The text of the line that the finding points at."""


Baseline = Counter[Entry]


class _Stored(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    version: Literal[1]
    findings: list[Entry]


class Fingerprints:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._lines = functools.cache(_lines)

    def entry(self, target: str, stage: str, finding: Finding) -> Entry:
        file = Path(os.path.relpath(self._root / finding.file, self._root)).as_posix() if finding.file else ""
        line = self._lines(self._root / file)[finding.line - 1 : finding.line] if finding.line else []
        source = re.sub(r"\s+|//.*", "", "".join(line))
        message = " ".join(_POSITION.sub("", finding.message).split())
        return Entry(target, stage, finding.rule, finding.severity, file, finding.test or "", message, source)


def _lines(path: Path) -> list[str]:
    return read_source(path).split("\n") if path.is_file() else []


def read_baseline(path: Path) -> Baseline:
    if not path.exists():
        return Baseline()
    try:
        document = json.loads(read_source(path))
        refuse_newer(path, document.get("version") if isinstance(document, dict) else None, VERSION)
        return Baseline(_Stored.model_validate(document).findings)
    except (json.JSONDecodeError, ValidationError, RecursionError) as error:
        reason = error if isinstance(error, json.JSONDecodeError) else "it is not in the baseline's format"
        raise InputError(
            f"cannot read {path}: {reason}. Restore it, or delete it and use --update-baseline."
        ) from error


def write_baseline(path: Path, baseline: Baseline) -> None:
    """Sorted, one finding a line, so that a review sees exactly what a change accepts."""
    lines = ",\n".join(f"    {json.dumps(entry._asdict())}" for entry in sorted(baseline.elements()))
    partial = path.with_name(f".{path.name}.new")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial.write_text(f'{{\n  "version": {VERSION},\n  "findings": [\n{lines}\n  ]\n}}\n', encoding="utf-8")
    partial.replace(path)
