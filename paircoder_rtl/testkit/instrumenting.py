"""Add to a test's syntax tree the calls by which `checking.py` learns what ran and what was caught."""

import ast
from collections.abc import Iterator

_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def expecting_failure(module: ast.Module) -> Iterator[int]:
    """The lines under `with pytest.raises(...)`, or in a `try` that fails the test if its body does not."""
    for node in ast.walk(module):
        if isinstance(node, ast.With | ast.Try) and (
            _enters(node, "raises")
            or any(isinstance(each, ast.Raise | ast.Assert) for each in getattr(node, "orelse", ()))
        ):
            yield from range(node.body[0].lineno, (node.body[-1].end_lineno or 0) + 1)


def _catches(node: ast.AST) -> bool:
    return bool(node.handlers) if isinstance(node, ast.Try) else _enters(node, "suppress")


def instrument(module: ast.Module, file: str) -> None:
    nodes = list(ast.walk(module))
    catching = list(_catching(module, None))
    before: dict[ast.AST, list[ast.stmt]] = {}
    entered = []
    for node, loop in catching:
        retries, polls = bool(loop and _retries(node, loop)), isinstance(loop, ast.While)
        name = f"_paircoder_try_{node.lineno}"
        made = f"{name} = _paircoder_attempts{(file, node.lineno, retries, polls)!r}"
        before.setdefault(loop or node, []).extend(_parsed(made, node))
        entered.append((node, _parsed(f"with {name}: pass", node)[0]))
    for parent in nodes:
        for name in ("body", "orelse", "finalbody"):
            if isinstance(block := getattr(parent, name, None), list):
                is_branch = isinstance(parent, ast.If)
                block[:] = [
                    new
                    for old in block
                    for new in (*before.get(old, ()), *_noted(old, file, is_branch and old is block[0]))
                ]
    for node, around in entered:
        assert isinstance(around, ast.With)
        around.body, node.body = node.body, [around]


def _enters(node: ast.AST, word: str) -> bool:
    items = node.items if isinstance(node, ast.With) else []
    return any(word in ast.unparse(item.context_expr).partition("(")[0].lower() for item in items)


def _catching(node: ast.AST, loop: ast.stmt | None) -> Iterator[tuple[ast.Try | ast.With, ast.stmt | None]]:
    """Each statement that catches exceptions, with the loop around it."""
    if isinstance(node, ast.Try | ast.With) and _catches(node):
        yield node, loop
    inner = node if isinstance(node, _LOOPS) else None if isinstance(node, _SCOPES) else loop
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from _catching(child, inner)


def _retries(node: ast.Try | ast.With, loop: ast.stmt) -> bool:
    """Whether the loop ends once the body has gone through. A loop over vectors goes on."""
    assert isinstance(loop, _LOOPS)
    if any(isinstance(each, ast.Continue) for statement in node.body for each in ast.walk(statement)):
        return False
    success = [*node.body, *getattr(node, "orelse", ())]
    handlers = node.handlers if isinstance(node, ast.Try) else []
    if handlers and node in loop.body and all(isinstance(each.body[-1], ast.Continue) for each in handlers):
        success += loop.body[loop.body.index(node) + 1 :]
    test = ast.walk(loop.test) if isinstance(loop, ast.While) else ()
    awaited = {each.id for each in test if isinstance(each, ast.Name)}
    return any(
        isinstance(each, ast.Break | ast.Return)
        or (
            isinstance(each, ast.Assign)
            and isinstance(each.value, ast.Constant)
            and ast.unparse(each.targets[0]) in awaited
        )
        for each in success
    )


def _parsed(code: str, at: ast.stmt) -> list[ast.stmt]:
    module = ast.parse(code)
    for node in ast.walk(module):
        ast.copy_location(node, at)
    return module.body


def _noted(statement: ast.stmt, file: str, opens_branch: bool) -> list[ast.stmt]:
    value = statement.value if isinstance(statement, ast.Expr | ast.Assign | ast.Return) else None
    may_fail = isinstance(value, ast.Call | ast.Await) or isinstance(statement, ast.Assert | ast.Raise)
    decides = isinstance(value, ast.Compare | ast.BoolOp | ast.IfExp) or isinstance(
        statement, (ast.If, *_LOOPS)
    )
    if not (opens_branch or may_fail or decides):
        return [statement]
    (note,) = _parsed(f"_paircoder_ran({(file, statement.lineno, statement.col_offset)!r})", statement)
    if not may_fail:
        return [note, statement]
    (guard,) = _parsed("try: pass\nexcept AssertionError: _paircoder_failed(); raise", statement)
    assert isinstance(guard, ast.Try)
    guard.body = [statement]
    if not isinstance(statement, ast.Assert):
        return [note, guard]
    # An assertion that raised something else, as on an X, checked nothing.
    if not isinstance(statement.test, ast.Name):
        return [guard, note]
    held = f"_paircoder_held({statement.test.id}, {file!r}, {statement.lineno})"
    return [guard, note, *_parsed(held, statement)]
