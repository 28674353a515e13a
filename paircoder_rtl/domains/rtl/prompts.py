"""The Verilog share of the prompts."""

import re
from functools import partial
from importlib.resources import files
from pathlib import Path

from paircoder_rtl.domains.rtl.rules import has_examples
from paircoder_rtl.pair import seats

render = partial(seats.render, Path(__file__).with_name("templates"))

_SHORT_SPEC = 4000
_MAY_SHOW_VALUES = re.compile(
    r"(?i)\b(?:example|e\.g\.|for instance|such as|table|waveform)|\d[ \t|]+\d|[=-]>|→"
)


def testing(spec: str, plain: bool = False) -> str:
    """For a small module, only the advice that it can use: the rest would cost more than its spec."""
    guide = (files("paircoder_rtl.testkit") / "guide.md").read_text(encoding="utf-8")
    if len(spec) < _SHORT_SPEC and not re.search(r"(?i)(?<!al)ready|clocks|domains", spec):
        guide = guide.partition("\n\nMore:")[0]
    return render(
        "testing", plain=plain, guide=guide, examples=has_examples(spec) or _MAY_SHOW_VALUES.search(spec)
    )
