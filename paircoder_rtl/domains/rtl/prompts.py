"""The Verilog share of the prompts."""

from functools import cache
from pathlib import Path
from typing import Any

import jinja2


def render(name: str, /, **fields: Any) -> str:
    return _templates().get_template(f"{name}.j2").render(fields).strip()


@cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
