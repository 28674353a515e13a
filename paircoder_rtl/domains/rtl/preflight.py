"""Mistakes in the user's options, refused before a reply is paid for or a design is blamed for them."""

import re
from collections.abc import Sequence

from paircoder_rtl.design.model import Design, Testbench
from paircoder_rtl.design.values import checked_parameters, identifier
from paircoder_rtl.errors import InputError
from paircoder_rtl.fpga.boards import load_board
from paircoder_rtl.fpga.settings import BuildSettings
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.sim.cocotb_python import cocotb_python

_RESOURCE = re.compile(r"(?<![\w'])(?!(?:open|reset|osc)\b)[a-z][\w:]*")


def refuse_bad_options(design: Design, checks: Checks, tests: Sequence[Testbench]) -> None:
    for test in tests:
        if test.path.suffix.lower() not in (".py", ".v", ".sv"):
            raise InputError(f"{test.path} is neither a cocotb test (.py) nor a Verilog bench (.v, .sv).")
    for folder in design.includes:
        if not folder.is_dir():
            raise InputError(f"the include folder {folder} does not exist. Check -I.")
    for name in design.defines:
        identifier(name, "a macro")
    if design.top:
        identifier(design.top, "a top module")
    checked_parameters(design.parameters)
    if checks.python:
        cocotb_python(checks.python)
    if checks.board:
        board = load_board(checks.board)
        BuildSettings.parse(checks.build, board.family)
        for name in (name for text in checks.pins.values() for name in _RESOURCE.findall(text.lower())):
            if not board.group(name):
                board.resource(name)
    elif checks.on_board not in (None, "virtual") or checks.pins or checks.constraints:
        raise InputError(
            "A serial port, --pin and --constraints need --board. `paircoder-rtl boards` lists them."
        )
