"""Just enough reading of Verilog text to match a solution to its testbench."""

import re
from collections.abc import Callable, Collection

import pyslang

# Comments, strings and escaped identifiers may hold anything, so they are matched first and left alone.
_OPAQUE = r'//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"|\\\S+'
_MODULE_NAME = r"\b(?:macro)?module\s+(?:automatic\s+|static\s+)?([A-Za-z_][\w$]*)"


def substitute(pattern: str, replacement: Callable[[str], str], text: str) -> str:
    """Replace matches in the code only."""
    return re.sub(
        f"{_OPAQUE}|(?P<code>{pattern})",
        lambda found: found[0] if found["code"] is None else replacement(found[0]),
        text,
        flags=re.DOTALL,
    )


def code_only(text: str) -> str:
    """The text at the same length, with comments and strings blanked."""
    return re.sub(_OPAQUE, lambda found: " " * len(found[0]), text, flags=re.DOTALL)


def defined(text: str) -> list[str]:
    return re.findall(_MODULE_NAME, code_only(text))


def instantiated(text: str) -> set[str]:
    names = set()

    def note(node: object) -> None:
        if isinstance(node, pyslang.syntax.HierarchyInstantiationSyntax):
            names.add(node.type.valueText)

    tree = pyslang.syntax.SyntaxTree.fromText(text, pyslang.SourceManager())
    tree.root.visit(note)
    return names


def roots(text: str) -> list[str]:
    used = instantiated(text)
    return [name for name in defined(text) if name not in used]


def inputs(text: str, module: str) -> set[str]:
    compilation = pyslang.ast.Compilation()
    compilation.addSyntaxTree(pyslang.syntax.SyntaxTree.fromText(text, pyslang.SourceManager()))
    ports = [
        port for top in compilation.getRoot().topInstances if top.name == module for port in top.body.portList
    ]
    return {
        port.name for port in ports if getattr(port, "direction", None) == pyslang.ast.ArgumentDirection.In
    }


def rename(text: str, old: str, new: str) -> str:
    return substitute(rf"(?<![\w$]){re.escape(old)}(?![\w$])", lambda _: new, text)


def without_modules(text: str, names: Collection[str]) -> str:
    modules = re.finditer(
        _MODULE_NAME + r".*?(?:\bendmodule\b(?:\s*:\s*\w+)?|\Z)", code_only(text), re.DOTALL
    )
    for module in reversed(list(modules)):
        if module[1] in names:
            text = text[: module.start()] + text[module.end() :]
    return text
