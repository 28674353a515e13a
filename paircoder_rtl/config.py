"""paircoder.toml: settings for `generate`, and the targets of the gate."""

import difflib
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import platformdirs
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    create_model,
    model_validator,
)

from paircoder_rtl.config_search import FILE_NAME as FILE_NAME
from paircoder_rtl.config_search import find_config as find_config
from paircoder_rtl.errors import InputError, refuse_newer
from paircoder_rtl.option_kinds import Macros, Option, Options, Pairs
from paircoder_rtl.options import ContextOptions, LoopOptions, RtlOptions

VERSION = 1


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | dict) else value


def _as_tests(value: Any) -> Any:
    if not isinstance(value, str | dict | list):
        return value
    return [{"file": item} if isinstance(item, str) else item for item in _as_list(value)]


Words = Annotated[list[str], BeforeValidator(_as_list)]
Defines = Annotated[dict[str, str], BeforeValidator(Macros.from_toml)]
Parameters = Annotated[dict[str, int | float | str], BeforeValidator(Pairs.from_toml)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Count = Annotated[int, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]


class Table(BaseModel):
    """A table of the file. A key that it does not know is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        known = sorted(cls.model_fields)
        for key in table if isinstance(table, dict) else ():
            if key not in known:
                close = difflib.get_close_matches(key.lower(), known, n=1)
                hint = f"did you mean '{close[0]}'?" if close else f"the keys here are {', '.join(known)}"
                raise ValueError(f"unknown key '{key}'; {hint}")
        return table


def _with_keys_of(kind: type[Options]) -> Callable[[type[Table]], type[Table]]:
    """Add a key for each option that is declared with `toml=True`."""

    def key(option: Option[Any, Any]) -> Any:
        def checked(value: Any) -> Any:
            if broken := option.broken_rule(value):
                raise ValueError(f"{option.name} {broken}")
            return value

        return Annotated[
            option.plain, BeforeValidator(option.from_toml), AfterValidator(checked)
        ] | None, None

    keys = {name: key(option) for name, option in kind.declared().items() if option.toml}
    return lambda table: create_model(table.__name__, __base__=table, __module__=table.__module__, **keys)


@_with_keys_of(ContextOptions)
@_with_keys_of(LoopOptions)
class GenerateSettings(Table):
    @property
    def options(self) -> LoopOptions:
        return LoopOptions(**self.model_dump(exclude=set(ContextOptions.declared()), exclude_none=True))

    @property
    def context_options(self) -> ContextOptions:
        """Their paths are still patterns, relative to the file."""
        return ContextOptions(**self.model_dump(include=set(ContextOptions.declared()), exclude_none=True))


class TestSettings(Table):
    """A cocotb test, a plain bench, a cocotb Makefile, or a command of the user's."""

    file: str | None = None
    command: str | None = None
    top: str | None = None
    sources: Words = []
    parameter_sets: list[Parameters] = []
    python: str | None = None
    defines: Defines = {}
    environment: dict[str, str] = {}
    plusargs: Words = []
    folder: str = "."

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if bool(self.file) == bool(self.command and self.command.strip()):
            raise ValueError("a test needs either 'file' or 'command'")
        own = {"command", "folder"}
        strays = self.model_fields_set & own if self.file else self.model_fields_set - own - {"environment"}
        if strays:
            raise ValueError(f"'{min(strays)}' does not go with '{'file' if self.file else 'command'}'")
        return self


class Budgets(Table):
    max_luts: Count | None = None
    max_flip_flops: Count | None = None
    min_fmax_mhz: Positive | None = None
    min_kill: Share | None = None
    max_lut_growth_percent: Amount | None = None
    max_flip_flop_growth_percent: Amount | None = None
    max_fmax_loss_percent: Amount | None = None
    max_kill_loss: Share | None = None


@_with_keys_of(RtlOptions)
class TargetSettings(Table):
    """What is left out comes from `[defaults]`, then from the `project` file."""

    project: str | None = None
    project_target: str | None = None
    files: Words = []
    search: Words = []
    parameter_sets: list[Parameters] = []
    tests: Annotated[list[TestSettings], BeforeValidator(_as_tests)] | None = None
    budgets: Budgets = Field(default_factory=Budgets)
    equivalent: bool = False

    @property
    def options(self) -> RtlOptions:
        """Their paths are still patterns, relative to the file."""
        return RtlOptions(**self.model_dump(include=set(RtlOptions.declared()), exclude_none=True))

    def over(self, defaults: "TargetSettings") -> "TargetSettings":
        """Tables merge key by key; any other value of this target replaces the default."""
        merged = defaults.model_dump(exclude_unset=True)
        for key, value in self.model_dump(exclude_unset=True).items():
            merged[key] = merged.get(key, {}) | value if isinstance(value, dict) else value
        return TargetSettings.model_validate(merged)


class Waiver(Table):
    rule: str
    reason: str
    target: str = "*"
    file: str = "*"
    message: str = ""
    count: Annotated[int, Field(ge=1)] = 1
    """How many findings of a target it covers, so that it cannot hide one more."""

    @model_validator(mode="after")
    def _has_a_reason(self) -> Self:
        if not self.reason.strip():
            raise ValueError("a waiver needs a reason")
        return self


class GateSettings(Table):
    discover: bool | None = None
    """None: only when the file names no target."""
    exclude: Words = []
    baseline: str = "paircoder-baseline.json"


class Config(Table):
    version: Literal[1] = 1
    generate: GenerateSettings = Field(default_factory=GenerateSettings)
    gate: GateSettings = Field(default_factory=GateSettings)
    defaults: TargetSettings = Field(default_factory=TargetSettings)
    targets: dict[str, TargetSettings] = {}
    waivers: list[Waiver] = []


def load_config(start: Path) -> Config:
    """The project's settings. The user's own file fills in what `[generate]` leaves out."""
    found = find_config(start)
    config = read_config(found) if found else Config()
    personal = platformdirs.user_config_path("paircoder-rtl") / FILE_NAME
    if not personal.is_file():
        return config
    generate = read_config(personal).generate.model_copy(
        update=config.generate.model_dump(exclude_unset=True)
    )
    return config.model_copy(update={"generate": generate})


def read_toml(path: Path, newest: int) -> dict[str, Any]:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig", errors="replace"))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid UTF-8 TOML: {error}") from error
    refuse_newer(path, table.get("version"), newest)
    return table


def read_config(path: Path) -> Config:
    table = read_toml(path, VERSION)
    try:
        return Config.model_validate(table)
    except ValidationError as error:
        raise InputError("\n".join(f"{path}: {_problem(problem)}" for problem in error.errors())) from error


def _problem(problem: Mapping[str, Any]) -> str:
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"]).strip(
        "."
    )
    message: str = problem["msg"].removeprefix("Value error, ")
    if problem["type"] in ("dict_type", "model_type"):
        message = f"should be a table, such as [{place}{'.NAME' if place == 'targets' else ''}]"
    return f"{place}: {message}" if place else message
