"""What an option can be. Each kind says what a caller may give, and what the code then reads."""

import difflib
import functools
import inspect
import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields
from pathlib import Path
from types import NoneType, UnionType
from typing import (
    Any,
    Generic,
    Literal,
    ParamSpec,
    Self,
    TypeVar,
    Union,
    cast,
    dataclass_transform,
    get_args,
    get_origin,
)

from paircoder_rtl.errors import InputError
from paircoder_rtl.outputs import Format, refuse_loss

PathLike = str | os.PathLike[str]
Rule = tuple[Callable[[Any], bool], str]
"""A test of the value, and the words that follow the option's name when it fails."""

Given = TypeVar("Given")
Read = TypeVar("Read")


class Option(Generic[Given, Read]):
    """A field of `Options`. It is an argument of the function and a flag unless it says otherwise."""

    plain: Any = str
    """Its type in TOML and JSON."""
    empty: Any = None

    def __init__(
        self,
        metavar: str,
        help: str,
        *,
        default: Any = None,
        rule: Rule | None = None,
        flags: str | None = None,
        required: bool = False,
        argument: bool = True,
        toml: bool = False,
        mcp: bool | tuple[str, ...] = False,
        any_domain: bool = False,
    ) -> None:
        """`flags` replaces the spelling made from the name, and "" means none. `mcp` is every tool that
        checks a design, or those named. `any_domain` is for what is not of RTL alone."""
        self.metavar, self.help, self.rule, self.required = metavar, help, rule, required
        self.default = self.empty if default is None else default
        self._flags, self.argument, self.toml, self.mcp = flags, argument, toml, mcp
        self.any_domain = any_domain

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name
        self.flags = (f"--{name.replace('_', '-')}" if self._flags is None else self._flags).split()
        self.label = self.flags[-1] if self.flags else name

    def __get__(self, options: object, owner: type) -> Read:
        if options is None:
            return self  # type: ignore[return-value]
        given = vars(options).get(self.name)
        given = self.default if given is None else given
        return given if given is None else self.convert(given)  # type: ignore[return-value]

    def __set__(self, options: object, given: Given) -> None:
        """Here for its types: they are what a caller may give."""
        raise AttributeError(f"{self.name} cannot be changed")

    def __repr__(self) -> str:
        return repr(self.default)

    @property
    def typed(self) -> Any:
        """Its type on the command line."""
        return self.plain

    def convert(self, given: Any) -> Read:
        return given  # type: ignore[no-any-return]

    def from_flag(self, typed: Any) -> Any:
        return typed

    def from_toml(self, value: Any) -> Any:
        return [value] if isinstance(value, str) and self.plain == list[str] else value

    def broken_rule(self, value: Any) -> str | None:
        return self.rule[1] if self.rule and not self.rule[0](value) else None

    def check(self, value: Any, options: "Options") -> None:
        """Refuse a bad value before any work is done."""
        if broken := self.broken_rule(value):
            raise InputError(f"{self.label} {broken}.")


class Value(Option[Read, Read]):
    """A number, a word, a switch, or one of the words of a `Literal`, as its annotation says."""

    def __set_name__(self, owner: type, name: str) -> None:
        super().__set_name__(owner, name)
        [self.plain] = get_args(inspect.get_annotations(owner)[name])
        if get_origin(self.plain) in (Union, UnionType):
            [self.plain] = set(get_args(self.plain)) - {NoneType}
        if get_origin(self.plain) is Literal:
            *others, last = words = get_args(self.plain)
            self.plain, self.rule = str, (words.__contains__, f"is {', '.join(others)} or {last}")


class Switch(Option[bool, bool]):
    """Its flag turns it from its default."""

    plain, empty = bool, False

    def from_flag(self, typed: bool) -> bool:
        return not self.default


class Words(Option[Sequence[str], tuple[str, ...]]):
    plain, empty = list[str], ()

    def convert(self, given: Sequence[str]) -> tuple[str, ...]:
        return (given,) if isinstance(given, str) else tuple(given)


class Place(Option[PathLike | None, Path | None]):
    """A path that need not exist."""

    def convert(self, given: PathLike) -> Path | None:
        return Path(given) if given else None


class File(Place):
    """A file that is read."""

    def check(self, value: Path, options: "Options") -> None:
        existing([value])


class Report(Place):
    """A file that is written."""

    def __init__(self, written: Format, help: str) -> None:
        super().__init__("FILE", help)
        self.written = written

    def check(self, value: Path, options: "Options") -> None:
        refuse_loss(self.label, value, self.written, options.inputs)
        alike = [path for path in options.paths(Report) if path.resolve() == value.resolve()]
        if len(alike) > 1 and not value.is_relative_to("/dev"):
            raise InputError(f"two reports would be written to {value}. Give each a file of its own.")


class Folder(Place):
    """A folder that is written into."""

    def check(self, value: Path, options: "Options") -> None:
        for file in filter(Path.is_file, (value, *value.parents)):
            raise InputError(f"{self.label} takes a folder, and {file} is a file.")


class Program(Option[PathLike | None, Path | None]):
    """A name on PATH, or a path. A link is not followed: it is what ties a Python to its environment."""

    def convert(self, given: PathLike) -> Path:
        name = os.fspath(given)
        return Path(name).expanduser().absolute() if "/" in name else Path(shutil.which(name) or name)

    def check(self, value: Path, options: "Options") -> None:
        if not shutil.which(value):
            raise InputError(f"{self.label} {value} is not a program. Name one, such as .venv/bin/python.")


class Input(Option[PathLike, Path]):
    """A file or folder that always has a value."""

    def convert(self, given: PathLike) -> Path:
        return Path(given)


class Places(Option[PathLike | Sequence[PathLike], tuple[Path, ...]]):
    plain, empty = list[str], ()

    def convert(self, given: PathLike | Sequence[PathLike]) -> tuple[Path, ...]:
        return tuple(map(Path, [given] if isinstance(given, str | os.PathLike) else given))


class Files(Places):
    """Files that are read."""

    def check(self, value: Sequence[Path], options: "Options") -> None:
        existing(value)


class Pairs(Option[Mapping[str, Read], dict[str, Read]]):
    """NAME=VALUE, repeated."""

    empty: Any = {}
    typed = list[str]
    bare: str | None = None
    """The value of a NAME that stands alone."""

    def __set_name__(self, owner: type, name: str) -> None:
        super().__set_name__(owner, name)
        [value] = get_args(inspect.get_annotations(owner)[name]) or [str]
        self.plain = dict[str, value]  # type: ignore[valid-type]

    def convert(self, given: Mapping[str, Read]) -> dict[str, Read]:
        return dict(given)

    @staticmethod
    def from_toml(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        for name, one in value.items():
            if not isinstance(one, int | float | str):
                raise ValueError(f"{name} should be a number or a string")
        return {name: int(one) if isinstance(one, bool) else one for name, one in value.items()}

    def from_flag(self, typed: list[str]) -> dict[str, str | None]:
        pairs = {}
        for text in typed:
            name, equals, value = text.partition("=")
            if not name.strip() or not (equals or self.bare):
                raise InputError(f"{self.flags[0]} takes NAME=VALUE, not {text!r}.")
            pairs[name.strip()] = value.strip() if equals else self.bare
        return pairs


class Macros(Pairs[str]):
    bare = "1"

    def convert(self, given: Mapping[str, object]) -> dict[str, str]:
        return {name: str(value) for name, value in given.items()}

    @staticmethod
    def from_toml(value: Any) -> Any:
        if isinstance(value, str | list):
            pairs = (str(item).partition("=") for item in ([value] if isinstance(value, str) else value))
            return {name: text if equals else "1" for name, equals, text in pairs}
        if isinstance(value, dict):
            # `ifdef only asks whether a name is defined, so false has to mean absent.
            return {name: "1" if on is True else str(on) for name, on in value.items() if on is not False}
        return value


class Clocks(Option[float | Mapping[str, float] | None, dict[str, float]]):
    """MHz by port. The key "" stands for every clock."""

    plain = dict[str, float]
    empty: Any = {}
    typed = list[str]

    def convert(self, given: Any) -> dict[str, float]:
        return dict(given) if isinstance(given, Mapping) else {"": given}

    def from_toml(self, value: Any) -> Any:
        return self.convert(value)

    def from_flag(self, typed: list[str]) -> dict[str, float]:
        clocks = {}
        for text in typed:
            port, _, megahertz = text.rpartition("=")
            try:
                clocks[port.strip()] = float(megahertz.lower().removesuffix("mhz"))
            except ValueError:
                raise InputError(
                    f"{self.label} takes MHZ or PORT=MHZ, such as 48 or clk=48, not {text!r}."
                ) from None
        return clocks


class BySeat(Pairs[Read]):
    """[SEAT=]VALUE, repeated. The key "" stands for every seat."""

    def __set__(self, options: object, given: Read | Mapping[str, Read]) -> None:
        super().__set__(options, self.convert(given))

    def convert(self, given: Read | Mapping[str, Read]) -> dict[str, Read]:
        return dict(given) if isinstance(given, Mapping) else {"": given}

    def from_toml(self, value: Any) -> Any:  # type: ignore[override]
        return self.convert(value)

    def from_flag(self, typed: list[str]) -> dict[str, Any]:
        kind = get_args(self.plain)[1]
        parts = (text.lower().rpartition("=") for text in typed)
        try:
            return {seat.strip(): kind(value.strip()) for seat, _, value in parts}
        except ValueError:
            raise InputError(f"{self.label} takes {self.metavar}, not {' '.join(typed)!r}.") from None


class TwoPins(Option[tuple[str, str] | None, tuple[str, str] | None]):
    def from_flag(self, typed: str) -> tuple[str, ...]:
        return tuple(typed.split(","))


@dataclass_transform(kw_only_default=True, field_specifiers=(field,))
@dataclass(init=False, repr=False, eq=False)
class Options:
    """A frozen dataclass that remembers what was given.

    Its methods are written once, since generating them for each class would slow the start of every command.
    """

    @classmethod
    def unused(cls) -> tuple[str, ...]:
        """Inherited options that the command refuses, and that its help leaves out."""
        return ()

    def __init_subclass__(cls, kw_only: bool = True) -> None:
        dataclass(cls, init=False, repr=False, eq=False, kw_only=kw_only)

    def __init__(self, *positional: Any, **named: Any) -> None:
        vars(self).update(self.signature().bind(*positional, **named).arguments)
        for each in fields(self):
            if not isinstance(each.default, Option):
                default = each.default if each.default_factory is MISSING else each.default_factory()
                vars(self).setdefault(each.name, default)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._values()})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Options) and self._values() == other._values()

    def _values(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @classmethod
    @functools.cache
    def signature(cls) -> inspect.Signature:
        kind = inspect.Parameter
        return inspect.Signature(
            [
                kind(
                    each.name,
                    kind.KEYWORD_ONLY if each.kw_only else kind.POSITIONAL_OR_KEYWORD,
                    default=kind.empty if getattr(each.default, "required", False) else each.default,
                )
                for each in sorted(fields(cls), key=lambda each: each.kw_only is True)
            ]
        )

    @classmethod
    @functools.cache
    def declared(cls) -> dict[str, Option[Any, Any]]:
        """A class's own come before those that it inherits."""
        found: dict[str, Option[Any, Any]] = {}
        for base in cls.__mro__:
            found |= {n: o for n, o in vars(base).items() if isinstance(o, Option) and n not in found}
        return found

    @property
    def given(self) -> dict[str, Any]:
        """The options that the caller named, as they came."""
        return {name: value for name, value in vars(self).items() if name in self.declared()}

    @classmethod
    def of(cls, other: "Options", **more: Any) -> Self:
        """With those of `other`'s options that this class has too."""
        names = cls.signature().parameters
        return cls(**{name: value for name, value in vars(other).items() if name in names} | more)

    def but(self, **changes: Any) -> Self:
        """Unlike `dataclasses.replace`, it leaves what was not given as not given."""
        return self.of(self, **changes)

    def over(self, defaults: Mapping[str, Any]) -> Self:
        """Tables merge key by key; any other value that was given replaces its default."""
        merged = dict(defaults)
        for name, value in self.given.items():
            if isinstance(value, Mapping) and isinstance(merged.get(name), Mapping):
                merged[name] = {**merged[name], **value}
            elif value is not None:
                merged[name] = value
        return self.but(**merged)

    def paths(self, *kinds: type[Option[Any, Any]]) -> list[Path]:
        """The values of all options of these kinds."""
        values = [getattr(self, n) for n, option in self.declared().items() if isinstance(option, kinds)]
        return [path for one in values if one for path in (one if isinstance(one, tuple) else [one])]

    @property
    def inputs(self) -> list[Path]:
        """Every path that is named and is no output."""
        named = self.paths(Place, Places, Input)
        for path in self.paths(Report, Folder):
            named.remove(path)
        return named

    def check(self) -> None:
        for name, option in self.declared().items():
            if (value := getattr(self, name)) is not None:
                option.check(value, self)


def existing(files: Sequence[Path]) -> tuple[Path, ...]:
    for path in files:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name the files in it, or run `paircoder-rtl gate {path}`.")
        if not path.is_file():
            raise InputError(f"{path} does not exist or is not a regular file. Check the path.")
    return tuple(files)


Arguments = ParamSpec("Arguments")
Taken = TypeVar("Taken", bound=Options)
Result = TypeVar("Result")


def takes(
    kind: Callable[Arguments, Taken],
) -> Callable[[Callable[[Taken], Result]], Callable[Arguments, Result]]:
    """Make the fields of `kind` a function's arguments. Its body gets them as one checked object."""
    own = cast(type[Options], kind)
    hidden = [name for name, option in own.declared().items() if not option.argument]
    shown = [each for each in own.signature().parameters.values() if each.name not in hidden]
    names = [each.name for each in shown]

    def decorate(body: Callable[[Taken], Result]) -> Callable[Arguments, Result]:
        @functools.wraps(body)
        def function(*positional: Arguments.args, **named: Arguments.kwargs) -> Result:
            for name in named.keys() - set(names):
                hint = "".join(f" Did you mean {n!r}?" for n in difflib.get_close_matches(name, names, n=1))
                raise InputError(f"there is no option {name!r}.{hint}")
            options = kind(*positional, **named)
            options.check()
            return body(options)

        function.__signature__ = inspect.signature(body).replace(parameters=shown)  # type: ignore[attr-defined]
        return function

    return decorate
