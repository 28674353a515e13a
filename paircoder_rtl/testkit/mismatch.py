"""Expected values as bit patterns, and the error that a failed comparison raises."""

import operator
from collections.abc import Callable
from typing import Any

Expected = int | str | None
"""A number, a bit pattern such as `"10--"` in which `-` is a don't-care, or None for any value."""
listeners: list[Callable[[BaseException], None]] = []
"""Told of each Mismatch, even if the test goes on to catch it."""


class Mismatch(AssertionError):
    """The design did not do what the test expects. `evidence` tells the waveform reader where to look."""

    def __init__(self, message: str, **evidence: Any) -> None:
        super().__init__(message)
        self.evidence = evidence
        for listener in listeners:
            listener(self)


def pattern_of(expected: Expected, width: int) -> str:
    """One of 0, 1, x, z and - for each bit. A number too large for the port gives a longer pattern."""
    if expected is None:
        return "-" * width
    if isinstance(expected, str):
        pattern = expected.lower().replace("_", "").replace("?", "-")
        if len(pattern) != width or pattern.strip("01xz-"):
            raise ValueError(f"the pattern {expected!r} must be {width} characters from 0, 1, x, z and -")
        return pattern
    number = operator.index(expected)
    if number < 0:
        width = max(width, (~number).bit_length() + 1)
        number += 1 << width
    return format(number, f"0{width}b")


def matches(pattern: str, bits: str) -> bool:
    if pattern == bits:
        return True
    return len(pattern) == len(bits) and all(
        want in ("-", bit) for want, bit in zip(pattern, bits, strict=True)
    )


def shown(bits: str) -> str:
    """`5`, `200 (0xc8)`, or the bits themselves where some are not 0 or 1."""
    if bits.strip("01"):
        return bits if len(bits) == 1 else f"{len(bits)}'b{bits}"
    number = int(bits, 2)
    if number.bit_length() > 64:
        return f"{number:#x}"
    return str(number) if number < 10 else f"{number} ({number:#x})"
