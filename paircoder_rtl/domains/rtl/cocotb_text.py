"""What the text of a generated cocotb test holds. It is parsed, and never run here."""

import ast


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
