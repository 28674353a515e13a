"""The Verilog share of the prompts."""

from functools import partial
from pathlib import Path

from paircoder_rtl.pair import seats

render = partial(seats.render, Path(__file__).with_name("templates"))
