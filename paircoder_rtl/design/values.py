"""Names and parameter values from users and models, checked before any tool sees them."""

import math
import re
from collections.abc import Mapping

from paircoder_rtl.design.model import Parameters, ParameterValue
from paircoder_rtl.errors import InputError

IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_$]*")
_LITERAL = re.compile(
    r"""-?[0-9]*'[sS]?([bB][01xXzZ_]+|[oO][0-7_]+|[dD][0-9_]+|[hH][0-9a-fA-FxXzZ_]+)|"[ !#-\[\]-~]*" """, re.X
)


def identifier(name: str, what: str) -> str:
    if not IDENTIFIER.fullmatch(name):
        raise InputError(f"{name!r} cannot be the name of {what}: use letters, digits and underscores.")
    return name


def escaped(name: str) -> str:
    """Any name as Verilog text, even one that is a keyword in some dialect."""
    return f"\\{name} "


def checked_parameters(parameters: Mapping[str, object]) -> Parameters:
    """Numbers as numbers, so that `8` and "8" are the same set."""
    return {identifier(str(name), "a parameter"): _value(name, value) for name, value in parameters.items()}


def literal(value: ParameterValue) -> str:
    if isinstance(value, int) and not -(2**31) <= value < 2**31:
        # An unsized number has only 32 bits.
        return f"{'-' * (value < 0)}{value.bit_length() + 1}'sh{abs(value):x}"
    return str(value)


def describe(parameters: Parameters) -> str:
    return ", ".join(f"{name}={value}" for name, value in parameters.items())


def _value(name: str, value: object) -> ParameterValue:
    if isinstance(value, int):
        return int(value)
    text = str(value).strip()
    if _LITERAL.fullmatch(text):
        return text
    try:
        return int(text, 0 if text.lower().startswith(("0x", "0b")) else 10)
    except ValueError:
        pass
    try:
        if math.isfinite(number := float(text)):
            # 12e6 is how people write a clock rate, and a real would change integer division.
            return int(number) if "." not in text and number.is_integer() else number
    except ValueError:
        pass
    raise InputError(
        f"parameter {name} cannot be {text!r}. Give a number, a literal such as "
        "8'hFF, or a string in double quotes."
    )
