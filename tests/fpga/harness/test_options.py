"""The options of the test on the chip."""

import pytest

from paircoder_rtl.errors import InputError
from paircoder_rtl.options import RtlOptions
from paircoder_rtl.oracle.checks import Checks


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"on_board": "virtaul"}, "Did you mean `virtual`"),
        ({"on_board": "Virtul", "board": "icebreaker"}, "Did you mean `virtual`"),
        ({"on_board": ""}, "was given nothing"),
        ({"board_mode": "auto"}, "--board-mode needs --on-board"),
        ({"board_mode": "burst", "board": "icebreaker"}, "--board-mode needs --on-board"),
        ({"uart_pins": ("A1", "A2"), "on_board": None}, "--uart-pins needs --on-board"),
    ],
)
def test_options_that_would_run_nothing_on_a_chip_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        RtlOptions(**options).check()


@pytest.mark.parametrize("where", ["virtual", "Virtual", "COM3", "/dev/virtual0"])
def test_a_port_is_not_taken_for_a_typing_error(where):
    options = RtlOptions(on_board=where, board_mode="burst", uart_pins=("A1", "A2"))
    options.check()
    assert Checks.asked(options).on_board == where
