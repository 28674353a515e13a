"""Other values at which to try a parameter."""

import re

from paircoder_rtl.design.model import ParameterValue
from paircoder_rtl.oracle.job import plain_value


def other_values(value: ParameterValue) -> list[ParameterValue]:
    """The likeliest to be legal first. A string or a real number has none."""
    number = plain_value(value)
    if not isinstance(number, int):
        return []
    if number in (0, 1):
        # An address that is 0 by default must stay aligned.
        others = [1 - number, 2 if number else 256]
    elif number & number - 1 == 0 or number % 8 == 0:
        others = [number * 2, number // 2, number + 1]
    else:
        others = [number + 1, number - 1, number * 2]
    if sized := re.match(r"(\d+)'(s?)", str(value), re.IGNORECASE):
        width = int(sized[1])
        others = [256, 1] if number == 0 and width > 8 else others
        return [f"{width}'{sized[2]}d{other}" for other in others if 0 <= other < 1 << width]
    return [other for other in others if abs(other) < 2**31]
