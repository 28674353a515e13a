"""What a program can rely on, as lines of text: names, arguments, flags, JSON and configuration keys."""

import asyncio
import dataclasses
import importlib
import inspect
import typing

import typer
from pydantic import BaseModel

import paircoder_rtl
from paircoder_rtl.cli.main import COMMANDS, _application
from paircoder_rtl.config import Config
from paircoder_rtl.mcp_server.server import build_server
from paircoder_rtl.verdict import EXIT_CODES

PACKAGES = ("paircoder_rtl", "paircoder_rtl.testkit", "paircoder_rtl.domains")


def names():
    for package in PACKAGES:
        module = importlib.import_module(package)
        for name in module.__all__:
            thing, label = getattr(module, name), f"{package}.{name}"
            yield label
            yield from _members(label, thing) if inspect.isclass(thing) else _arguments(label, thing)


def flags():
    for name in COMMANDS:
        for parameter in typer.main.get_command(_application([name])).commands[name].params:
            shape = "switch" if getattr(parameter, "is_flag", False) else "value"
            shape += " repeatable" * bool(parameter.multiple or parameter.nargs == -1)
            shape += " required" * parameter.required
            is_flag = parameter.param_type_name == "option"
            yield from (f"{name} {flag}: {shape}" for flag in (parameter.opts if is_flag else ["ARGUMENT"]))
    yield from (f"exit {code}: {status}" for status, code in EXIT_CODES.items())


def json_keys():
    for name in paircoder_rtl.__all__:
        function = getattr(paircoder_rtl, name)
        result = typing.get_type_hints(function).get("return") if inspect.isfunction(function) else None
        if inspect.isclass(result) and issubclass(result, BaseModel):
            yield from _members(f"{name}()", result)
            schema = result.model_json_schema(mode="serialization")
            yield from _keys(name, schema, schema)


def configuration_keys():
    schema = Config.model_json_schema()
    yield from _keys("paircoder.toml", schema, schema)


def mcp_tools():
    for tool in asyncio.run(build_server().list_tools()):
        yield tool.name
        for name in tool.input_schema.get("properties", {}):
            yield f"{tool.name}({name})" + " required" * (name in tool.input_schema.get("required", ()))


PARTS = {part.__name__: part for part in (names, flags, json_keys, configuration_keys, mcp_tools)}


def _arguments(label, function):
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        if typing.get_origin(parameter.annotation) is typing.Unpack:
            [table] = typing.get_args(parameter.annotation)
            yield from (f"{label}({name}=) optional" for name in table.__annotations__)
        elif parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            yield f"{label}({parameter.kind.description})"
        else:
            need = "required" if parameter.default is parameter.empty else "optional"
            if parameter.kind is not parameter.POSITIONAL_ONLY:
                yield f"{label}({parameter.name}=) {need}"
            if parameter.kind is not parameter.KEYWORD_ONLY:
                yield f"{label}({parameter.name} at {position}) {need}"


def _members(label, kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("paircoder_rtl")]
    if issubclass(kind, BaseException):
        yield from (f"{label} is a {base.__name__}" for base in kind.__mro__[1:-1])
    if dataclasses.is_dataclass(kind) or any("__init__" in vars(base) for base in ours):
        yield from _arguments(label, kind)
    for name in {name for base in ours for name in (*vars(base), *inspect.get_annotations(base))}:
        if not name.startswith(("_", "model_")):
            yield f"{label}.{name}"
            if inspect.isroutine(member := getattr(kind, name, None)):
                yield from _arguments(f"{label}.{name}", member)


def _keys(path, node, schema):
    if "$ref" in node:
        node = schema["$defs"][node["$ref"].rpartition("/")[2]]
    for choice in node.get("anyOf", ()):
        yield from _keys(path, choice, schema)
    for inner in ("items", "additionalProperties"):
        if isinstance(node.get(inner), dict):
            yield from _keys(f"{path}[]", node[inner], schema)
    for key, value in node.get("properties", {}).items():
        yield f"{path}.{key}"
        yield from _keys(f"{path}.{key}", value, schema)
