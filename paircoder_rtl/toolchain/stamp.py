"""When a result was made, and by which command."""

import contextvars
import re
import shlex
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

# https://name:secret@host/v1?key=secret
_SECRETS = re.compile(r"(://)(?:[^/\s]*@)?([^?\s]*)\S*")

arguments: contextvars.ContextVar[tuple[str, ...]] = contextvars.ContextVar("arguments", default=())
"""Of the command line, if there is one."""


@dataclass(frozen=True)
class Stamp:
    date: str
    command: str
    versions: dict[str, str]

    @property
    def versions_text(self) -> str:
        return ", ".join(f"{name} {version}" for name, version in self.versions.items())

    def with_tools(self, *tools: Mapping[str, str]) -> "Stamp":
        more = {name: version for each in tools for name, version in each.items()}
        return Stamp(self.date, self.command, self.versions | more)


def stamp() -> Stamp:
    from importlib.metadata import version

    words = [_SECRETS.sub(r"\1\2", word).encode(errors="replace").decode() for word in arguments.get()]
    return Stamp(
        date=datetime.now().astimezone().isoformat(timespec="seconds"),
        command=shlex.join(["paircoder-rtl", *words]) if words else "a call from Python",
        versions={"paircoder-rtl": version("paircoder-rtl"), "python": sys.version.split()[0]},
    )
