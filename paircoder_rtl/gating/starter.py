"""The files that `init` writes."""

import json
import re
from importlib.metadata import distribution
from typing import Any

from paircoder_rtl.config import VERSION
from paircoder_rtl.errors import InputError
from paircoder_rtl.gating.discover import Plan

UNKNOWN_ACTION = "OWNER/paircoder-rtl@main"
_HEAD = f"version = {VERSION}\n\n[gate]\ndiscover = true  # also check tops and tests that are added later"
_WORKFLOW = """\
name: RTL gate

on: [push, pull_request]

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # a pull request is compared with its base
          submodules: recursive
      - uses: {action}
        with:
          path: {path}
"""


def configuration(plan: Plan) -> str:
    lines = [_HEAD]
    for name, table in plan.tables.items():
        lines.append(f"\n[targets.{_key(name)}]")
        lines += [f"{key} = {_value(value)}" for key, value in table.items()]
        if "constraints" in table and "board" not in table:
            lines.append('# board = ""  # name one from `paircoder-rtl boards` to place and route')
    return "\n".join(lines) + "\n"


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _value(name)


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_key(name)} = {_value(item)}" for name, item in value.items()) + " }"
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    return json.dumps(value, ensure_ascii=False)


def workflow(action: str, path: str) -> str:
    if not re.fullmatch(r"[\w.-]+/[\w./-]+@[\w./-]+|\./[\w./-]*", action):
        raise InputError(f"--action takes OWNER/REPOSITORY@REF or ./FOLDER, not {action!r}")
    return _WORKFLOW.format(action=action, path=json.dumps(path))


def installed_action() -> str:
    """The action in the GitHub repository that this copy was installed from, at the same commit."""
    origin = json.loads(distribution("paircoder-rtl").read_text("direct_url.json") or "{}")
    hosted = re.search(r"github\.com[/:]([\w.-]+/[\w.-]+?)(?:\.git)?/?$", origin.get("url", ""))
    commit = origin.get("vcs_info", {}).get("commit_id")
    return f"{hosted[1]}@{commit}" if hosted and commit else UNKNOWN_ACTION
