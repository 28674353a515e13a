"""Reads the versioned JSON summary of an output folder."""

import json
from pathlib import Path
from typing import TypeVar

from paircoder_rtl.errors import InputError, refuse_newer
from paircoder_rtl.verdict import Record

_Stored = TypeVar("_Stored", bound=Record)


def read_stored(model: type[_Stored], path: Path, *, newest: int, kind: str) -> _Stored:
    """Its `out` becomes the folder that holds it now, wherever that has been moved."""
    try:
        fields = json.loads(path.read_text(encoding="utf-8-sig", errors="replace"))
        refuse_newer(path, fields["schema"], newest)
        return model.model_validate({**fields, "out": path.parent})
    except OSError as error:
        raise InputError(
            f"{path.parent} is not a {kind} folder: cannot read {path.name} ({error.strerror})"
        ) from error
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged or is not a {kind} record") from error
