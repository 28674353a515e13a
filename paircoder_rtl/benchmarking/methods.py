"""The methods that a benchmark compares, by the names that users give them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from paircoder_rtl.benchmarking.results import ONE_CALL
from paircoder_rtl.errors import InputError
from paircoder_rtl.pair import record
from paircoder_rtl.pair.settings import Settings

_LOOPS: dict[str, record.Method] = {
    ONE_CALL: "one-call",
    "self-refine": "self-refine",
    "paper": "paper",
    "ours": "full",
}
_SWITCHING = ("paper", "ours")


@dataclass(frozen=True)
class Method:
    name: str
    """With its switching policy, where that is not the default: `ours@never`."""
    settings: Settings


def methods_from(
    names: Sequence[str], switches: Sequence[str], rounds: int, max_tokens: int | None
) -> list[Method]:
    """One call always comes first, since it writes the draft that the others start from."""
    words = (word.strip().lower() for name in names for word in name.split(","))
    wanted = {ONE_CALL, *("ours" if word == "full" else word for word in words)}
    if unknown := wanted - _LOOPS.keys():
        raise InputError(f"there is no method named {min(unknown)!r}. Choose from: {', '.join(_LOOPS)}")
    if switches and wanted.isdisjoint(_SWITCHING):
        raise InputError(f"--switch applies only to the methods {' and '.join(_SWITCHING)}")
    usual = Settings(rounds=rounds, max_tokens=max_tokens)
    policies = dict.fromkeys(switch.lower().replace(" ", "") for switch in switches or [usual.switch])
    return [
        Method(
            name if policy == usual.switch else f"{name}@{policy}", replace(usual, method=loop, switch=policy)
        )
        for name, loop in _LOOPS.items()
        if name in wanted
        for policy in (policies if name in _SWITCHING else [usual.switch])
    ]


def place_of(problem: str, method: str, sample: int) -> Path:
    """Where a run goes, under the results folder and under a manual seat's."""
    return Path(problem, re.sub("[:/]", "-", method) + (f".{sample}" if sample > 1 else ""))
