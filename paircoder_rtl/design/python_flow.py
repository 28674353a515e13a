"""Follow the design's outputs through a cocotb test, by name and across all functions."""

import ast
from collections.abc import Collection

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_READING = ("read", "until", "receive", "recv", "recv_nowait", "read_nowait")
LOUD = ("warning", "warn", "error", "critical")
LOGGING = (*LOUD, "info", "debug", "log", "print")


def name_of(node: ast.AST) -> str:
    """What a variable, attribute, element or call goes by."""
    if isinstance(node, ast.Call | ast.Subscript | ast.Await | ast.Starred):
        return name_of(node.func if isinstance(node, ast.Call) else node.value)
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def calls_in(node: ast.AST) -> set[str]:
    return {name_of(each) for each in ast.walk(node) if isinstance(each, ast.Call)}


class Outputs:
    def __init__(self, trees: list[ast.Module], inputs: Collection[str]) -> None:
        self._inputs = inputs
        self.values: set[str] = set()
        """Names that hold something read from the design."""
        self.steered: set[str] = set()
        """Names that change when the design decides."""
        self.functions = [node for tree in trees for node in ast.walk(tree) if isinstance(node, FUNCTIONS)]
        self.parameters = {
            each.name: [argument.arg for argument in each.args.args if argument.arg != "self"]
            for each in self.functions
        }
        nodes = [node for tree in trees for node in ast.walk(tree)]
        calls = [node for node in nodes if isinstance(node, ast.Call)]
        idle = {each for call in calls if name_of(call) in LOGGING for each in ast.walk(call)}
        idle |= {
            call.func.value
            for call in calls
            if name_of(call) == "append" and isinstance(call.func, ast.Attribute)
        }
        self.used = {
            name_of(node) for node in set(nodes) - idle if isinstance(getattr(node, "ctx", None), ast.Load)
        }
        """Names that are read for more than the log."""
        known = None
        while known != (known := len(self.values) + len(self.steered)):
            for tree in trees:
                self._follow(tree, "", steered=False)

    def reach(self, node: ast.AST) -> bool:
        name = name_of(node)
        if isinstance(node, ast.Call) and name == "len":
            return any(name_of(each) in self.steered or isinstance(each, ast.Await) for each in node.args)
        if isinstance(node, ast.Attribute) and name == "value":
            # The usual name for a parameter is in capitals.
            return name_of(node.value) not in self._inputs and not name_of(node.value).isupper()
        if isinstance(node, ast.Call) and name in _READING and name not in self.parameters:
            return not any(
                isinstance(each, ast.Constant) and each.value in self._inputs for each in node.args
            )
        if isinstance(node, ast.Await) and name not in self.parameters and name != "get":
            return True
        return name in self.values or name in self.steered or any(map(self.reach, ast.iter_child_nodes(node)))

    def _follow(self, node: ast.AST, function: str, steered: bool) -> None:
        flows: list[tuple[ast.AST | str, ast.AST | None]] = []
        if isinstance(node, ast.Assign):
            flows = [(target, node.value) for target in node.targets]
        elif isinstance(node, ast.AugAssign | ast.AnnAssign | ast.NamedExpr):
            flows = [(node.target, node.value)]
        elif isinstance(node, ast.For | ast.AsyncFor | ast.comprehension):
            flows = [(node.target, node.iter)] * self.reach(node.iter)
        elif isinstance(node, ast.Return | ast.Yield):
            flows = [(function, node.value)]
        elif isinstance(node, ast.Call) and name_of(node) in self.parameters:
            given = [*zip(self.parameters[name_of(node)], node.args, strict=False)]
            given += [(keyword.arg or "", keyword.value) for keyword in node.keywords]
            self.values.update(name for name, value in given if self.reach(value))
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            stores = node.func.attr.startswith(("append", "add", "put", "extend", "insert", "update", "set"))
            flows = [(node.func.value, value) for value in node.args or [node.func] if stores]
        for target, value in flows:
            parts = target.elts if isinstance(target, ast.Tuple | ast.List) else [target]
            names = {part if isinstance(part, str) else name_of(part) for part in parts} - {"value", ""}
            self.values |= names if value and self.reach(value) else set()
            self.steered |= names if steered else set()
        if isinstance(node, FUNCTIONS):
            function, steered = node.name, False
        elif isinstance(node, ast.If | ast.While):
            steered |= self.reach(node.test)
        elif isinstance(node, ast.Try):
            steered |= any(isinstance(each, ast.Assert) and self.reach(each.test) for each in node.body)
        for child in ast.iter_child_nodes(node):
            self._follow(child, function, steered)
