"""State machines, with the names of their states.

pyslang expands macros and works out constants. pyverilog then reads only the always blocks, so that
SystemVerilog elsewhere in a file does not stop it. It is started only for what looks like a state machine.
"""

import json
import py_compile
import re
import sys
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path, PureWindowsPath
from typing import Any

from pyslang import Bag, ast, parsing, syntax

from paircoder_rtl.debug.account import Machine
from paircoder_rtl.design.model import Parameters
from paircoder_rtl.design.values import literal
from paircoder_rtl.errors import PaircoderError
from paircoder_rtl.toolchain import cache, sandbox

_INCLUDE = re.compile(r'`include\s*"([^"]*)"')
_CHOICE = re.compile(r"\bcase[xz]?\s*\(\s*(\w+)\s*\)|\b(\w+)\s*==")
_CONSTANT_OR_NAME = r"\s*<=\s*(?:#\s*\d+\s*)?(?:[\w'`:]+\s*;|[^;]*\?)"
# Spellings that pyverilog lacks: package prefixes, casts, block labels at an end, and some keywords.
_BEYOND_PYVERILOG = re.compile(r"\w+::|\w+'(?=\()|(?<=\bend)\s*:\s*\w+|\b(?:unique0?|priority)\b")
_UNSIZED = re.compile(r"(?<!\w)'(?=[0xXzZ])")
_DEEPEST_INCLUDE, _LONGEST_TEXT = 6, 1 << 20
_PARSER = Path(__file__).with_name("machine_parser.py")
_LIMITS = sandbox.Limits(seconds=60, memory_mb=1024)


def state_machines(
    files: Mapping[str, str], work: Path, top: str | None = None, overrides: Parameters | None = None
) -> list[Machine]:
    """Those that can be recognised in this code without comments; none if the parser cannot be run."""
    if not any(_likely_registers(text) for text in files.values()):
        return []
    modules, paths = _modules(_one_text(files), top, overrides or {})
    if not modules:
        return []
    return [
        Machine(signal=f"{path}.{register}", **machine)
        for module, machines in _parsed(modules, work).items()
        for register, machine in machines.items()
        for path in paths[module]
    ]


def _likely_registers(text: str) -> list[str]:
    """Those that select a case or are compared twice, and only ever take a plain value."""
    choices = _CHOICE.findall(text)
    compared = [name for _, name in choices]
    names = dict.fromkeys(case or name for case, name in choices if case or compared.count(name) > 1)
    return [
        name
        for name in names
        if re.search(rf"\b{name}{_CONSTANT_OR_NAME}", text)
        and not re.search(rf"\b{name}\s*<=\s*{name}\s*[-+]", text)
    ]


def _one_text(files: Mapping[str, str]) -> str:
    """Includes are resolved here, among the given files, so that pyslang opens nothing on disk."""
    by_name = {_base(name): text for name, text in files.items()}
    included = {_base(name) for text in files.values() for name in _INCLUDE.findall(text)}
    text = "\n".join(text for name, text in files.items() if _base(name) not in included)
    for _ in range(_DEEPEST_INCLUDE):
        text = _INCLUDE.sub(lambda match: by_name.get(_base(match[1]), "") + "\n", text)
        if len(text) > _LONGEST_TEXT:  # headers may include each other
            break
    return text.replace("`include", "//")


def _base(name: str) -> str:
    return PureWindowsPath(name).name.casefold()


def _modules(
    text: str, top: str | None, overrides: Parameters
) -> tuple[dict[str, Any], dict[str, list[str]]]:
    """What the parser is given for each variant of a module that may hold a machine, and its instances."""
    options = ast.CompilationOptions()
    options.topModules = {top} if top else set()
    options.paramOverrides = [f"{name}={literal(value)}" for name, value in overrides.items()]
    compilation = ast.Compilation(Bag([options]))
    compilation.addSyntaxTree(syntax.SyntaxTree.fromText(text))
    modules: dict[str, Any] = {}
    paths: dict[str, list[str]] = {}
    instances = list(compilation.getRoot().topInstances)
    for instance in instances:
        members = list(instance.body)
        for member in members:
            if member.kind == ast.SymbolKind.Instance:
                instances.append(member)
            elif member.kind in (ast.SymbolKind.GenerateBlock, ast.SymbolKind.GenerateBlockArray):
                members += [] if getattr(member, "isUninstantiated", False) else list(member)
        values = [str(member.value) for member in members if member.kind == ast.SymbolKind.Parameter]
        name = f"{instance.definition.name}_{cache.digest(values)[:8]}"
        if name not in paths:
            blocks = [_spelled(m.syntax) for m in members if m.kind == ast.SymbolKind.ProceduralBlock]
            if registers := _likely_registers("\n".join(blocks)):
                constants = _constants(instance.body, "\n".join(blocks))
                blocks = [_UNSIZED.sub("1'b", _BEYOND_PYVERILOG.sub("", block)) for block in blocks]
                modules[name] = {"blocks": blocks, "registers": registers, "constants": constants}
        paths.setdefault(name, []).append(instance.hierarchicalPath)
    return modules, paths


def _spelled(node: Any) -> str:
    """The block with its macros expanded and its comments gone."""
    words: list[str] = []

    def collect(part: Any) -> None:
        if isinstance(part, parsing.Token):
            words.append((" " if part.trivia else "") + part.rawText)

    node.visit(collect)
    return "".join(words)


def _constants(scope: Any, text: str) -> dict[str, int]:
    values = {}
    for name in sorted(set(re.findall(r"(?<![\w'$])(?:\w+::)?[A-Za-z_]\w*", text))):
        symbol = scope.lookupName(name) if "::" in name else scope.lookupName(f"\\{name} ")
        if symbol is not None and symbol.kind in (ast.SymbolKind.Parameter, ast.SymbolKind.EnumValue):
            number = symbol.value.convertToInt().value
            if number is not None and not number.hasUnknown:
                values[name.rpartition(":")[2]] = int(number)
    return values


def _parsed(modules: Mapping[str, Any], work: Path) -> dict[str, dict[str, Any]]:
    key = cache.digest(version("pyverilog"), version("ply"), sys.implementation.cache_tag)
    cached = cache.fetch("pyverilog", key)
    folder = work / "state-machines"
    tables = cached or folder.absolute() / "tables"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        command = [sys.executable, "-B", "-P", str(_PARSER), str(tables)]
        readable = [cached] if cached else []
        outcome = sandbox.run(
            command, folder, readable=readable, limits=_LIMITS, stdin=json.dumps(modules), split=True
        )
        if outcome.ok and not cached:
            py_compile.compile(
                str(tables / "parsetab.py"), invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH
            )
            cache.store("pyverilog", key, tables)
        return dict(json.loads(outcome.output)) if outcome.ok else {}
    except (PaircoderError, OSError, ValueError):
        return {}
