"""When the two seats swap roles."""

import re
from collections.abc import Callable, Sequence

from paircoder_rtl.errors import InputError

Policy = Callable[[Sequence[bool]], bool]
"""Given, for each round so far, whether its review blamed the design: swap now?"""


def parse_policy(text: str) -> Policy:
    policy = "".join(text.lower().split())
    if policy == "never":
        return lambda blamed: False
    if found := re.fullmatch(r"fixed:([1-9]\d{0,5})", policy):
        period = int(found[1])
        return lambda blamed: len(blamed) % period == 0
    if found := re.fullmatch(r"errors:([1-9]\d{0,5})/(\d{1,6})", policy):
        count, window = int(found[1]), int(found[2]) + 1
        if count > window:
            raise InputError(f"--switch {text} can never fire: {window} round(s) cannot hold {count} faults")
        return lambda blamed: sum(blamed[-window:]) >= count
    raise InputError(
        f"unknown switching policy '{text}'; use fixed:K (every K rounds), "
        "errors:N/W (N faults in this round and the W before it) or never"
    )
