"""The files that `init` writes."""

import json
import re
from typing import Any

from paircoder_rtl.config import VERSION
from paircoder_rtl.errors import InputError
from paircoder_rtl.gating.discover import Plan

ACTION_FORMS = "OWNER/REPOSITORY@REF on GitHub, https://HOST/PATH.git@REF, or ./FOLDER in your repository"
NO_ORIGIN = (
    "The workflow cannot run yet: this copy of paircoder-rtl came from no place that a runner can reach. "
    f"Delete the workflow, and run paircoder-rtl init --action with {ACTION_FORMS}."
)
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
{fetching}      - uses: {action}
        with:
          path: {path}
"""
# `uses` takes only GitHub's repositories and the job's own folder. The gate passes over hidden folders.
_FETCHING = """\
      - name: Fetch paircoder-rtl
        run: |
          git clone --quiet {url} .paircoder-rtl
          git -C .paircoder-rtl checkout --quiet {ref}
"""
_REFUSING = f"""\
      - name: Say where paircoder-rtl comes from
        run: |
          echo "::error::{NO_ORIGIN}"
          exit 1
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


def workflow(action: str | None, path: str) -> str:
    fetching = ""
    if not action:
        fetching, action = _REFUSING, "./.paircoder-rtl"
    elif elsewhere := re.fullmatch(r"(https://[\w.:/~%-]+)@(\w[\w./-]*)", action):
        fetching, action = _FETCHING.format(url=elsewhere[1], ref=elsewhere[2]), "./.paircoder-rtl"
    elif not re.fullmatch(r"[\w.-]+/[\w./-]+@[\w./-]+|\./[\w./-]*", action):
        raise InputError(f"--action takes {ACTION_FORMS}, not {action!r}")
    return _WORKFLOW.format(fetching=fetching, action=action, path=json.dumps(path))
