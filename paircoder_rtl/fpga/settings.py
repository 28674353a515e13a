"""Choices for Yosys and nextpnr that change a design's speed and size, but never what it does."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from paircoder_rtl.errors import InputError
from paircoder_rtl.fpga.families.family import Family

_SEEDS = 2**31


@dataclass(frozen=True)
class BuildSettings:
    """Only words from the family's `knobs` reach a tool, never the user's own text."""

    choices: tuple[tuple[str, str], ...] = ()
    """Names and values in order of name, without those at their default."""
    seed: int | None = None
    """For placement alone. None: the seed of the whole check."""

    @classmethod
    def parse(cls, given: Mapping[str, object], family: Family) -> "BuildSettings":
        """From `--build NAME=VALUE`, or the `build` table of paircoder.toml."""
        words = {name.strip().lower().replace("-", "_"): str(value).strip() for name, value in given.items()}
        seed = words.pop("seed", None)
        words = {name: _word(value) for name, value in words.items()}
        if seed is not None and not (seed.isdecimal() and len(seed) <= 10 and int(seed) < _SEEDS):
            raise InputError(f"--build seed={seed}: a seed is a whole number from 0 to {_SEEDS - 1}.")
        for name, value in words.items():
            if name not in family.knobs:
                known = ", ".join(["seed", *family.knobs])
                raise InputError(f"--build {name}: {family.name} has no such setting. It has {known}.")
            if value not in family.knobs[name].values:
                raise InputError(f"--build {name}={value}: choose {' or '.join(family.knobs[name].values)}.")
        choices = sorted(each for each in words.items() if each[1] != family.knobs[each[0]].default)
        return cls(tuple(choices), None if seed is None else int(seed))

    def as_option(self) -> dict[str, str]:
        """What `parse` takes, and so the `build` argument of `verify`, `gate` and `flash`."""
        return dict(self.choices) | ({} if self.seed is None else {"seed": str(self.seed)})

    def words_for(self, tool: Literal["script", "synthesis", "nextpnr"], family: Family) -> list[str]:
        knobs = [(family.knobs[name], value) for name, value in self.choices]
        return [knob.values[value] for knob, value in knobs if knob.tool == tool]

    def __str__(self) -> str:
        return " ".join(f"--build {name}={value}" for name, value in self.as_option().items())


DEFAULTS = BuildSettings()


def worth_trying(family: Family, goal: Literal["fmax", "area"]) -> list[BuildSettings]:
    """In the order to try them. Which one pays depends on the design. The defaults are not among them."""
    return [BuildSettings.parse(choices, family) for choices in family.worth_trying[goal]]


def _word(value: str) -> str:
    """TOML's true and false arrive as 1 and 0."""
    word = value.lower()
    return {"true": "on", "1": "on", "false": "off", "0": "off"}.get(word, word)
