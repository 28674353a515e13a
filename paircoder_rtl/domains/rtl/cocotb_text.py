"""What the text of a generated cocotb test holds. It is parsed, and never run here."""

import ast
from collections.abc import Collection, Iterable
from itertools import count

from paircoder_rtl.netlist.cones import reach

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_IMPORTS = (ast.Import, ast.ImportFrom)
_CHECKING = (".expect", ".follow", ".until", "transfer")


def examples(test: str) -> list[str]:
    """The rows of its `EXAMPLES`."""
    rows: list[str] = []
    for node in _statements(test):
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            if ast.unparse(target) == "EXAMPLES":
                whole = node.value
                rows += map(ast.unparse, whole.elts if isinstance(whole, ast.List | ast.Tuple) else [whole])
    return rows


def _statements(test: str) -> list[ast.stmt]:
    try:
        return ast.parse(test).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []


def cases(test: str) -> list[str]:
    return [node.name for node in _statements(test) if isinstance(node, _FUNCTIONS) and _is_case(node)]


def carried(old: str, new: str, retired: Collection[str]) -> tuple[str, list[str]]:
    """The new test, followed by each old case whose checks it lost; and the names of those.

    They bring the helpers that they had, under other names where the new test has changed them.
    """
    before, after = _statements(old), _statements(new)
    lost = [
        name
        for name in cases(old)
        if name not in retired and _checks(_needed(after, [name])) < max(_checks(_needed(before, [name])), 1)
    ]
    lost = [name for name in lost if not _is_alike(before, after, name)]
    taken = {name for node in after for name in _bound(node)}
    needed = _needed(before, [*lost, *({"PARAMETERS"} - taken)])
    present = set(map(ast.dump, after))
    imports = [node for node in needed if isinstance(node, _IMPORTS) and ast.dump(node) not in present]
    added = [
        node
        for node in needed
        if not isinstance(node, _IMPORTS) and not all(_is_alike(before, after, name) for name in _bound(node))
    ]
    if not added:
        return new, []
    renames = {}
    for name in taken.intersection(name for node in added for name in _bound(node)):
        renames[name] = next(it for n in count(1) if (it := name + "_before" * n) not in taken)
    for part in (part for node in added for part in ast.walk(node)):
        if isinstance(part, ast.Name):
            part.id = renames.get(part.id, part.id)
        elif isinstance(part, ast.Global):
            part.names = [renames.get(name, name) for name in part.names]
        elif isinstance(part, _DEFINITIONS) and part in added:
            part.name = renames.get(part.name, part.name)
    parts = [new.rstrip(), "# From the test before the spec changed.", *map(ast.unparse, [*imports, *added])]
    return "\n\n\n".join(parts) + "\n", lost


def _is_case(node: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    called = (it.func if isinstance(it, ast.Call) else it for it in node.decorator_list)
    return any(ast.unparse(it).rpartition(".")[2] in ("test", "parametrize") for it in called)


def _bound(node: ast.stmt) -> set[str]:
    """The names that a statement of the module defines, or fills as `TABLE[n] = ...` does."""
    if isinstance(node, _DEFINITIONS):
        return {node.name}
    if isinstance(node, _IMPORTS):
        return {(alias.asname or alias.name).partition(".")[0] for alias in node.names}
    stored = (it for it in ast.walk(node) if isinstance(getattr(it, "ctx", None), ast.Store))
    return {part.id for it in stored for part in ast.walk(it) if isinstance(part, ast.Name)}


def _needed(module: list[ast.stmt], names: Iterable[str]) -> list[ast.stmt]:
    """The statements that these names rest on, in their order."""

    def used(name: str) -> list[str]:
        nodes = (part for node in module if name in _bound(node) for part in ast.walk(node))
        return [part.id for part in nodes if isinstance(part, ast.Name)]

    reached = reach(names, used)
    return [node for node in module if _bound(node) & reached]


def _is_alike(before: list[ast.stmt], after: list[ast.stmt], name: str) -> bool:
    old, new = (
        [ast.dump(node) for node in _needed(module, [name]) if not isinstance(node, _IMPORTS)]
        for module in (before, after)
    )
    return old == new


def _checks(nodes: list[ast.stmt]) -> int:
    """Each `assert`, and each output that the kit is told to expect."""
    parts = [part for node in nodes for part in ast.walk(node)]
    calls = [it for it in parts if isinstance(it, ast.Call) and ast.unparse(it.func).endswith(_CHECKING)]
    return sum(isinstance(it, ast.Assert) for it in parts) + sum(len(it.keywords) or 1 for it in calls)
