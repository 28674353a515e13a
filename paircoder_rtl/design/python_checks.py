"""Which statements of a cocotb test check an output, and which only look as if they did.

Values are followed by name, across all functions. Which of these statements ran is for the hook to say.
"""

import ast
import contextlib
import warnings
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from paircoder_rtl.design.sources import Sources
from paircoder_rtl.testkit.trace import Spot

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_CHECKING = ("expect", "until", "follow", "transfer", "with_timeout")
_READING = ("read", "until", "receive", "recv", "recv_nowait", "read_nowait")
_STARTING = ("start_soon", "create_task")
_LOUD = ("warning", "warn", "error", "critical")
_LOGGING = (*_LOUD, "info", "debug", "log", "print")
_GOES_ON = (ast.Raise, ast.Assert, ast.Await)


class Flaw(NamedTuple):
    rule: str
    spot: Spot
    message: str
    always: bool = False
    """Otherwise it counts only if its statement ran."""
    unless: frozenset[Spot] = frozenset()
    """It does not count if one of these ran."""


@dataclass
class PythonChecks:
    checks: set[Spot] = field(default_factory=set)
    flaws: list[Flaw] = field(default_factory=list)
    checkers: dict[str, Spot | None] = field(default_factory=dict)
    """Functions that hold a check, or call one that does, and where the test defines them."""


def read_checks(sources: Sources, inputs: Collection[str]) -> PythonChecks:
    trees = {}
    for name in (name for name in sources.origins if name.endswith(".py")):
        with contextlib.suppress(SyntaxError, RecursionError), warnings.catch_warnings(action="ignore"):
            trees[name] = ast.parse(sources.text(name))
    outputs = _Outputs(list(trees.values()), inputs)
    spots: dict[ast.AST, Spot] = {
        node: Spot(name, node.lineno, node.col_offset)
        for name, tree in trees.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.stmt)
    }
    checks = {node: spot for node, spot in spots.items() if _is_check(node, outputs)}
    defined = {each.name: spots[each] for each in outputs.functions}
    flaws = [
        Flaw(rule, spots[place], message, always=rule == "shadowed-test")
        for node in (*trees.values(), *spots)
        for rule, place, message in _flaws(node, outputs)
    ]
    flaws += _cut_off(spots, checks, outputs)
    checkers = {name: defined.get(name) for name in _checkers(outputs.functions)}
    return PythonChecks(set(checks.values()), flaws, checkers)


def _cut_off(spots: dict[ast.AST, Spot], checks: dict[ast.AST, Spot], outputs: "_Outputs") -> Iterator[Flaw]:
    """Checkers that run beside the test, which may end before they get to check."""
    for node, spot in spots.items():
        call = node.value if isinstance(node, ast.Expr | ast.Assign) else None
        if not isinstance(call, ast.Call) or _name(call) not in _STARTING or not call.args:
            continue
        started = [each for each in outputs.functions if each.name == _name(call.args[0])]
        inside = [each for function in started for each in ast.walk(function)]
        # A check under an `if` may be for something that this test does not do.
        optional = {below for each in inside if isinstance(each, ast.If) for below in ast.walk(each)}
        if any(each in checks and each not in optional for each in inside):
            message = f"the test ended before {started[0].name}() checked anything. Await its task."
            yield Flaw(
                "never-awaited", spot, message, unless=frozenset(checks[n] for n in inside if n in checks)
            )


def _name(node: ast.AST) -> str:
    """What a variable, attribute, element or call goes by."""
    if isinstance(node, ast.Call | ast.Subscript | ast.Await | ast.Starred):
        return _name(node.func if isinstance(node, ast.Call) else node.value)
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _calls(node: ast.AST) -> set[str]:
    return {_name(each) for each in ast.walk(node) if isinstance(each, ast.Call)}


class _Outputs:
    def __init__(self, trees: list[ast.Module], inputs: Collection[str]) -> None:
        self._inputs = inputs
        self.values: set[str] = set()
        """Names that hold something read from the design."""
        self.steered: set[str] = set()
        """Names that change when the design decides."""
        self.functions = [node for tree in trees for node in ast.walk(tree) if isinstance(node, _FUNCTIONS)]
        self.parameters = {
            each.name: [argument.arg for argument in each.args.args if argument.arg != "self"]
            for each in self.functions
        }
        nodes = [node for tree in trees for node in ast.walk(tree)]
        calls = [node for node in nodes if isinstance(node, ast.Call)]
        idle = {each for call in calls if _name(call) in _LOGGING for each in ast.walk(call)}
        idle |= {
            call.func.value
            for call in calls
            if _name(call) == "append" and isinstance(call.func, ast.Attribute)
        }
        self.used = {
            _name(node) for node in set(nodes) - idle if isinstance(getattr(node, "ctx", None), ast.Load)
        }
        """Names that are read for more than the log."""
        known = None
        while known != (known := len(self.values) + len(self.steered)):
            for tree in trees:
                self._follow(tree, "", steered=False)

    def reach(self, node: ast.AST) -> bool:
        name = _name(node)
        if isinstance(node, ast.Call) and name == "len":
            return any(_name(each) in self.steered or isinstance(each, ast.Await) for each in node.args)
        if isinstance(node, ast.Attribute) and name == "value":
            # The usual name for a parameter is in capitals.
            return _name(node.value) not in self._inputs and not _name(node.value).isupper()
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
        elif isinstance(node, ast.Call) and _name(node) in self.parameters:
            given = [*zip(self.parameters[_name(node)], node.args, strict=False)]
            given += [(keyword.arg or "", keyword.value) for keyword in node.keywords]
            self.values.update(name for name, value in given if self.reach(value))
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            stores = node.func.attr.startswith(("append", "add", "put", "extend", "insert", "update", "set"))
            flows = [(node.func.value, value) for value in node.args or [node.func] if stores]
        for target, value in flows:
            parts = target.elts if isinstance(target, ast.Tuple | ast.List) else [target]
            names = {part if isinstance(part, str) else _name(part) for part in parts} - {"value", ""}
            self.values |= names if value and self.reach(value) else set()
            self.steered |= names if steered else set()
        if isinstance(node, _FUNCTIONS):
            function, steered = node.name, False
        elif isinstance(node, ast.If | ast.While):
            steered |= self.reach(node.test)
        elif isinstance(node, ast.Try):
            steered |= any(isinstance(each, ast.Assert) and self.reach(each.test) for each in node.body)
        for child in ast.iter_child_nodes(node):
            self._follow(child, function, steered)


def _fails(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Assert):
        return isinstance(statement.test, ast.Constant) and not statement.test.value
    return isinstance(statement, ast.Raise) or (
        isinstance(statement, ast.Expr) and _name(statement.value) == "fail"
    )


def _is_check(node: ast.AST, outputs: _Outputs) -> bool:
    if isinstance(node, ast.Assert):
        return not _is_always_true(node.test) and outputs.reach(node.test)
    if isinstance(node, ast.If):
        return any(map(_fails, [*node.body, *node.orelse])) and outputs.reach(node.test)
    if isinstance(node, ast.Expr | ast.Assign):
        called = _calls(node) - outputs.parameters.keys()
        asserts = any(name.startswith("assert") for name in called) and outputs.reach(node)
        return asserts or not called.isdisjoint(_CHECKING)
    return False


def _is_always_true(test: ast.expr) -> bool:
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.Or):
        return any(map(_is_always_true, test.values))
    if isinstance(test, ast.Tuple | ast.List):
        return any(not isinstance(each, ast.Starred) for each in test.elts)
    if isinstance(test, ast.Compare) and [type(each) for each in test.ops] == [ast.Eq]:
        return ast.dump(test.left) == ast.dump(test.comparators[0]) and _calls(test) <= {"int"}
    is_text = isinstance(test, ast.JoinedStr | ast.GeneratorExp | ast.Lambda)
    return is_text or (isinstance(test, ast.Constant) and bool(test.value))


def _flaws(node: ast.AST, outputs: _Outputs) -> Iterator[tuple[str, ast.stmt, str]]:
    if isinstance(node, ast.Assert) and _is_always_true(node.test) and outputs.reach(node.test):
        remedy = " Write `assert condition, message`, with no brackets around the two."
        message = "this assertion is always true." + remedy * isinstance(node.test, ast.Tuple)
        yield "empty-assertion", node, message
    elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Compare):
        # In cocotb 1, `signal <= value` is a write.
        if not isinstance(node.value.ops[0], ast.LtE) and outputs.reach(node.value):
            yield "empty-assertion", node, "this comparison does nothing. Put `assert` before it."
    elif isinstance(node, ast.If) and (branch := _only_logs_mismatch(node, outputs)):
        yield (
            "hidden-failure",
            branch[0],
            "an output was not what the test expects, and it only noted that. Assert it.",
        )
    elif isinstance(node, ast.Module):
        defined: dict[str, ast.FunctionDef | ast.AsyncFunctionDef] = {}
        for each in (each for each in node.body if isinstance(each, _FUNCTIONS)):
            earlier, defined[each.name] = defined.get(each.name), each
            if earlier and "test" in map(_name, earlier.decorator_list):
                message = f"this test never runs: line {each.lineno} defines {each.name} again. Rename one."
                yield "shadowed-test", earlier, message


def _only_logs_mismatch(node: ast.If, outputs: _Outputs) -> list[ast.stmt]:
    """The branch for an output that differs from a value, if it does no more than log or count it."""
    test, negated = node.test, False
    while isinstance(test, ast.BoolOp) or (isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not)):
        test, negated = (
            (test.values[-1], negated) if isinstance(test, ast.BoolOp) else (test.operand, not negated)
        )
    if not isinstance(test, ast.Compare) or not isinstance(test.ops[0], ast.Eq | ast.NotEq):
        return []
    sides = test.left, test.comparators[0]
    branch = node.body if isinstance(test.ops[0], ast.NotEq) != negated else node.orelse
    inside = [each for statement in branch for each in ast.walk(statement)]
    called = {_name(each) for each in inside if isinstance(each, ast.Call)}
    if not outputs.reach(test) or any(isinstance(each, (*_GOES_ON, ast.If)) for each in inside):
        return []
    # A change, a flag or a named state may be logged for the record, but not as a warning.
    is_level = any(
        (isinstance(side, ast.Constant) and side.value in (0, 1)) or _name(side).isupper() for side in sides
    )
    remembers = {_name(target) for each in inside if isinstance(each, ast.Assign) for target in each.targets}
    is_change = any(_name(side) in remembers for side in sides) or all(
        _name(side) in outputs.values for side in sides
    )
    tallies = {_name(each.target) for each in inside if isinstance(each, ast.AugAssign)}
    tallies |= {
        _name(each.value) for each in inside if isinstance(each, ast.Attribute) and each.attr == "append"
    }
    if is_level or is_change:
        return branch if called & set(_LOUD) else []
    return branch if called & set(_LOGGING) or (tallies and tallies.isdisjoint(outputs.used)) else []


def _checkers(functions: list[ast.FunctionDef | ast.AsyncFunctionDef]) -> set[str]:
    found = {
        each.name for each in functions if any(isinstance(n, ast.Assert | ast.Raise) for n in ast.walk(each))
    }
    found |= set(_CHECKING)
    while more := {each.name for each in functions if each.name not in found and _calls(each) & found}:
        found |= more
    return found
