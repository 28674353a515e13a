"""Declared options as flags. A command takes them as one parameter, `options`, of their class."""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from paircoder_rtl.option_kinds import Option, Options

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object; progress goes to standard error.")]


def with_flags(command: Callable[..., None], *, runs_tools: bool) -> Callable[..., None]:
    """The command as typer should see it."""
    from paircoder_rtl import options
    from paircoder_rtl.reports import progress
    from paircoder_rtl.toolchain import permissions

    own = dict(inspect.signature(command, eval_str=True, locals=vars(options)).parameters)
    kind: type[Options] | None = own.pop("options").annotation if "options" in own else None
    flags = [*(_flags(kind) if kind else ()), *own.values()]
    flags += _flags(options.MachineOptions) * runs_tools

    def expanded(**typed: Any) -> None:
        arguments = {name: typed[name] for name in own} | ({"options": _given(kind, typed)} if kind else {})
        with permissions.following(_given(options.MachineOptions, typed)), progress.shown():
            command(**arguments)

    expanded.__doc__ = command.__doc__
    expanded.__signature__ = inspect.Signature(flags)  # type: ignore[attr-defined]
    expanded.__annotations__ = {flag.name: flag.annotation for flag in flags}
    return expanded


def _flags(kind: "type[Options]") -> list[inspect.Parameter]:
    by_position = [p.name for p in kind.signature().parameters.values() if p.kind != p.KEYWORD_ONLY]
    return [
        _flag(option, by_position=name in by_position, hidden=name in kind.unused())
        for name, option in kind.declared().items()
        if option.flags
    ]


def _flag(option: "Option[Any, Any]", *, by_position: bool, hidden: bool) -> inspect.Parameter:
    """Its default is None, so that what was not typed is not given."""
    text = option.help
    if option.default and option.plain is not bool:
        text += f" Default: {option.default:{'g' * isinstance(option.default, float)}}."
    make, spellings = (typer.Argument, []) if by_position else (typer.Option, option.flags)
    return inspect.Parameter(
        option.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if option.required else None,
        annotation=Annotated[
            option.typed | None, make(*spellings, metavar=option.metavar or None, help=text, hidden=hidden)
        ],
    )


def _given(kind: "type[Options]", typed: dict[str, Any]) -> Any:
    named = {name: option for name, option in kind.declared().items() if typed.get(name) not in (None, [])}
    return kind(**{name: option.from_flag(typed[name]) for name, option in named.items()})
