"""Values too wide to take in at a glance: where they differ, and the part of them that is worth showing."""

from collections.abc import Iterable
from itertools import zip_longest

from paircoder_rtl.debug.account import Difference
from paircoder_rtl.testkit.mismatch import matches

READ_AT_A_GLANCE = 64
_PLACES_TOLD = 3


def focus_of(texts: Iterable[str]) -> int:
    """The lowest digit in which they differ, counted from the right. `-` is like any other."""
    places = zip_longest(*(text[::-1] for text in texts if text), fillvalue="0")
    return next((place for place, digits in enumerate(places) if len(set(digits) - {"-"}) > 1), 0)


def excerpt(text: str, room: int, focus: int) -> str:
    """At most `room` characters, round the digit `focus`. Texts of one length are cut alike."""
    if len(text) <= room:
        return text
    end = len(text) - focus + (room - 4) // 2
    if end >= len(text) - 2:
        return f"..{text[2 - room :]}"
    return f"{text[: room - 2]}.." if end <= room - 2 else f"..{text[end - room + 4 : end]}.."


def difference_of(actual: str, expected: str) -> Difference:
    """From bits. In hexadecimal, unless a digit would hide a mix of known and other bits."""
    width = max(len(actual), len(expected))
    pair = [
        bits.rjust(-(-width // 4) * 4, "0" if bits[0] in "01" else bits[0]) for bits in (actual, expected)
    ]
    got, wanted = ([bits[start : start + 4] for start in range(0, len(bits), 4)] for bits in pair)
    if any(digit.strip("01") and len(set(digit)) > 1 for digit in (*got, *wanted)):
        got, wanted = (list(bits[-width:]) for bits in pair)
    return Difference(
        width=width,
        digit_bits=len(got[0]),
        actual="".join(digit.strip("01")[:1] or f"{int(digit, 2):x}" for digit in got),
        expected="".join(digit.strip("01")[:1] or f"{int(digit, 2):x}" for digit in wanted),
        wrong=[
            place
            for place, both in enumerate(zip(wanted[::-1], got[::-1], strict=True))
            if not matches(*both)
        ],
    )


def in_words(found: Difference) -> str:
    told = [
        f"{found.bits(place, place)} is {found.actual[-1 - place]}, not {found.expected[-1 - place]}"
        for place in found.wrong[:_PLACES_TOLD]
    ]
    unit = "hex digits" if found.digit_bits == 4 else "bits"
    more = "; ..." * (len(found.wrong) > _PLACES_TOLD)
    return f"They differ in {len(found.wrong)} of {len(found.actual)} {unit}: {'; '.join(told)}{more}."
