"""Reasoning effort and temperature, for each seat."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal, TypeVar

from paircoder_rtl.models.seat import Model, Reply, Request
from paircoder_rtl.models.transcript import recording_of
from paircoder_rtl.options import SEATS, ModelOptions

Side = Literal["driver", "navigator"]
"""The seats of --model, and those of --navigator-model."""
T = TypeVar("T")
Taken = TypeVar("Taken", bound=ModelOptions)


def with_configured(options: Taken, configured: ModelOptions) -> Taken:
    """A flag replaces the file's whole setting, so that `--effort low` holds for every seat."""
    return options.but(
        effort=options.effort or configured.effort, temperature=options.temperature or configured.temperature
    )


def tuned(model: Model, side: Side, options: ModelOptions) -> Model:
    return _Tuned(model, side, options) if label(side, options) else model


def label(side: Side, options: ModelOptions) -> str:
    """Follows the model's name, so that a run with other settings is another run."""
    said = [
        f"{name} {f'{seat}=' if seat else ''}{value}"
        for name, given in (("effort", options.effort), ("temperature", options.temperature))
        for seat, value in sorted(given.items())
        if seat in ("", side, *SEATS[side])
    ]
    return f" ({', '.join(said)})" if said else ""


class _Tuned:
    def __init__(self, model: Model, side: Side, options: ModelOptions) -> None:
        self.name, self.vision = model.name + label(side, options), model.vision
        self._model, self._side, self._options = model, side, options
        self.recording = recording_of(model)

    def complete(self, request: Request) -> Reply:
        def chosen(given: Mapping[str, T]) -> T | None:
            return next((given[key] for key in (request.seat, self._side, "") if key in given), None)

        effort, temperature = chosen(self._options.effort), chosen(self._options.temperature)
        return self._model.complete(replace(request, effort=effort, temperature=temperature))
