"""What a name in an assertion stands for: a sequence, a property, a clocking block or an argument."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

_DECLARING = ("Declaration", "DeclarationStatement", "Header")


class UnsupportedError(Exception):
    """The message names the construct."""


def nodes(root: Any, *kinds: str) -> list[Any]:
    found: list[Any] = []
    root.visit(lambda node: found.append(node) if node.kind.name in kinds else None)
    return found


def separated(items: Any) -> list[Any]:
    """Without the commas."""
    return [item for item in items if item.kind.name != "Comma"]


class Scope:
    """A module, a package, a generate block or the whole source."""

    def __init__(self, node: Any, outer: "Scope | None") -> None:
        self.node, self.outer = node, outer
        self.package: str = node.header.name.valueText if node.kind.name == "PackageDeclaration" else ""

    def outwards(self) -> Iterator["Scope"]:
        yield self
        yield from self.outer.outwards() if self.outer else ()

    @cached_property
    def members(self) -> list[Any]:
        found, waiting = [], list(getattr(self.node, "members", ()))
        while waiting:
            found.append(member := waiting.pop())
            if member.kind.name in ("GenerateRegion", "ClockingDeclaration"):
                waiting += member.members if member.kind.name == "GenerateRegion" else member.items
        return found

    def of_kind(self, *kinds: str) -> list[Any]:
        return [member for member in self.members if member.kind.name in kinds]

    @cached_property
    def _packages(self) -> dict[str, "Scope"]:
        if self.outer:
            return self.outer._packages
        return {each.header.name.valueText: Scope(each, self) for each in self.of_kind("PackageDeclaration")}

    @cached_property
    def _named(self) -> dict[str, Any]:
        return {it.name.valueText: it for it in self.of_kind("PropertyDeclaration", "SequenceDeclaration")}

    @cached_property
    def _signals(self) -> set[str]:
        if self.node.kind.name == "LoopGenerate":
            return {self.node.identifier.valueText}
        header = [self.node.header] if hasattr(self.node, "header") else []
        declaring = [
            each
            for each in (*header, *self.members)
            if each.kind.name.endswith(_DECLARING) and not hasattr(each, "header")
        ]
        functions = {str(each.prototype.name).strip() for each in self.of_kind("FunctionDeclaration")}
        return functions | {it.name.valueText for each in declaring for it in nodes(each, "Declarator")}

    def owner(self, name: str) -> "Scope | None":
        return next((scope for scope in self.outwards() if name in scope._signals), None)

    def declaration(self, name: str, package: str = "") -> tuple[Any, "Scope"] | None:
        """Of a sequence or a property."""
        if package:
            home = self._packages.get(package)
            return (home._named[name], home) if home and name in home._named else None
        for scope in self.outwards():
            if name in scope._named:
                return (
                    None if self.owner(name) not in (None, *scope.outwards()) else (scope._named[name], scope)
                )
            for imported in scope._imports:
                if (found := self.declaration(name, imported)) and self.owner(name) is None:
                    return found
        return None

    @cached_property
    def _imports(self) -> list[str]:
        header = self.node.header.imports if hasattr(self.node, "header") else ()
        imports = (*header, *self.of_kind("PackageImportDeclaration"))
        return [item.package.valueText for each in imports for item in separated(each.items)]

    def clocking(self, name: str | None) -> tuple[Any, "Scope"] | None:
        """The event of the clocking block of this name, or of the default one."""
        for scope in self.outwards():
            for block in scope.of_kind("ClockingDeclaration"):
                if block.blockName.valueText == name if name else block.globalOrDefault.rawText == "default":
                    return block.event, scope
            for reference in () if name else scope.of_kind("DefaultClockingReference"):
                return scope.clocking(reference.name.valueText)
        return None

    def default_disable(self) -> tuple[Any, "Scope"] | None:
        found = (
            (it.expr, scope) for scope in self.outwards() for it in scope.of_kind("DefaultDisableDeclaration")
        )
        return next(found, None)


@dataclass(frozen=True)
class Names:
    """How to read a piece of an assertion, which is written in one scope and lowered into another."""

    written: Scope
    lowered: Scope
    arguments: Mapping[str, "tuple[Any, Names] | str"] = field(default_factory=dict)
    """Syntax and how to read it; for an argument with a type, Verilog."""

    def prefix(self, name: str) -> str:
        """What keeps the name's meaning where it is lowered."""
        if self.written is self.lowered:
            return ""
        owner = self.written.owner(name)
        if owner and owner.package:
            return f"{owner.package}::"
        if owner is not self.lowered.owner(name):
            raise UnsupportedError(f"`{name}` means one thing in the property and another where it is used")
        return ""
