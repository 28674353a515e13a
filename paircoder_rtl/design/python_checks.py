"""Which statements of a cocotb test check an output, and which only look as if they did.

Which of these statements ran is for the hook to say.
"""

import ast
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from paircoder_rtl.design.python_flow import FUNCTIONS, LOGGING, LOUD, Outputs, calls_in, name_of
from paircoder_rtl.testkit.trace import Spot

_CHECKING = ("expect", "until", "follow", "transfer", "with_timeout")
_STARTING = ("start_soon", "create_task")
_BROAD = {"BaseException", "Exception", "ValueError", "TypeError"}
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
    swallowing: set[tuple[str, int]] = field(default_factory=set)
    """Each `try` that drops a check if something else is raised."""


def read_checks(trees: Mapping[str, ast.Module], inputs: Collection[str]) -> PythonChecks:
    outputs = Outputs(list(trees.values()), inputs)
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
    flaws += _held_back(spots, checks, outputs)
    flaws += (
        Flaw("empty-assertion", spots[place], "the result of this comparison is never asserted.")
        for place in _dropped_results(outputs, checks, checkers)
    )
    swallowing = {
        (spots[node].file, spots[node].line)
        for node, after in _catching(spots)
        if _swallows(node, after, outputs, checks, checkers)
    }
    return PythonChecks(set(checks.values()), flaws, checkers, swallowing)


def _inside(statements: Iterable[ast.AST]) -> list[ast.AST]:
    return [each for statement in statements for each in ast.walk(statement)]


def _catching(statements: Iterable[ast.AST]) -> Iterator[tuple[ast.Try | ast.With, list[ast.stmt]]]:
    """Each `try` or `with suppress`, and what follows it in its block."""
    for parent in statements:
        for block in (getattr(parent, name, []) for name in ("body", "orelse")):
            for at, node in enumerate(block):
                if isinstance(node, ast.Try) or (
                    isinstance(node, ast.With) and name_of(node.items[0].context_expr) == "suppress"
                ):
                    yield node, block[at + 1 :]


def _swallows(
    node: ast.Try | ast.With,
    after: list[ast.stmt],
    outputs: Outputs,
    checks: Collection[ast.AST],
    checkers: Collection[str],
) -> bool:
    guarded = [*node.body, *getattr(node, "orelse", ())]
    if any(map(_fails, guarded)):
        return False  # It wants the exception.
    handlers: list[tuple[ast.AST | None, list[ast.stmt]]] = (
        [(each.type, each.body) for each in node.handlers]
        if isinstance(node, ast.Try)
        else [(node.items[0].context_expr, [ast.Pass()])]
    )
    for kind, body in handlers:
        names = set(map(name_of, ast.walk(kind))) if kind else {"Exception"}
        # A time-out that ends a loop is how a test drains a queue.
        waits = any("Timeout" in name for name in names) and not isinstance(body[-1], ast.Break)
        inside = _inside(body)
        kept = {name_of(each) for each in inside if isinstance(getattr(each, "ctx", None), ast.Store)}
        answers = any(isinstance(each, ast.Return) and each.value for each in inside)
        is_handled = answers or kept & outputs.used or any(each in checks for each in inside)
        if is_handled or any(map(_fails, body)) or not (waits or names & _BROAD):
            continue
        skipped = _inside(guarded + after * isinstance(body[-1], ast.Continue | ast.Return | ast.Break))
        called = {name_of(each) for each in skipped if isinstance(each, ast.Call)} - {"with_timeout"}
        if not called.isdisjoint(checkers) or any(
            each in checks and "with_timeout" not in calls_in(each) for each in skipped
        ):
            return True
    return False


def _held_back(spots: dict[ast.AST, Spot], checks: dict[ast.AST, Spot], outputs: Outputs) -> Iterator[Flaw]:
    """Checks that the design can keep from running, as a `valid` that never rises does."""
    computed = {node: spot for node, spot in checks.items() if _expects_computed_value(node)}
    # A check of a variable may be of a tally or of a whole list, and so stand for the others.
    indirect = (spot for node, spot in checks.items() if "value" not in map(name_of, ast.walk(node)))
    enough = frozenset([*computed.values(), *indirect])
    for node, spot in spots.items():
        if not isinstance(node, ast.If | ast.For | ast.While) or node in checks:
            continue
        test, inside = node.iter if isinstance(node, ast.For) else node.test, _inside(node.body)
        if name_of(test) == "is_resolvable" and isinstance(node, ast.If):
            if own := frozenset(checks[each] for each in _inside([node]) if each in checks):
                message = "the output was always X or Z here, so the check below never ran."
                yield Flaw("unknown-unchecked", spot, message, unless=own)
        elif any(each in computed for each in inside) and outputs.reach(test):
            message = "the check below never ran: the design did not get that far."
            yield Flaw("checks-nothing", spot, message, unless=enough)


def _expects_computed_value(check: ast.AST) -> bool:
    """As opposed to a flag or a fixed value, such as that after reset."""
    if not isinstance(check, ast.Assert | ast.If):
        return "with_timeout" not in calls_in(check)
    return any(
        not any(
            isinstance(side, ast.Constant) or name_of(side).isupper()
            for side in (each.left, *each.comparators)
        )
        for each in ast.walk(check.test)
        if isinstance(each, ast.Compare)
    )


def _dropped_results(
    outputs: Outputs, checks: Collection[ast.AST], checkers: Collection[str]
) -> Iterator[ast.AST]:
    """Comparisons whose result goes nowhere, in a test that has no check."""

    def compares(node: ast.AST) -> bool:
        return any(
            isinstance(each, ast.Compare)
            and isinstance(each.ops[0], ast.Eq | ast.NotEq)
            and outputs.reach(each)
            for each in ast.walk(node)
        )

    tests = [
        each
        for each in outputs.functions
        if "test" in map(name_of, each.decorator_list)
        and each.name not in checkers
        and not any(node in checks for node in ast.walk(each))
    ]
    judges = {
        each.name
        for each in (outputs.functions if tests else ())
        if compares(each)
        and any(isinstance(node, ast.Return) and _is_truth(node.value) for node in ast.walk(each))
    }
    for test in tests:
        nodes = list(ast.walk(test))
        logged = set(
            _inside(each for each in nodes if isinstance(each, ast.Call) and name_of(each) in LOGGING)
        )
        used = {
            each.id
            for each in set(nodes) - logged
            if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Load)
        }
        used |= {name for each in nodes if isinstance(each, ast.Global) for name in each.names}
        for node in nodes:
            if isinstance(node, ast.Assign):
                dropped = all(isinstance(each, ast.Name) and each.id not in used for each in node.targets)
            else:
                is_idle = isinstance(node, ast.Expr) and name_of(node.value) in {*LOGGING, *judges}
                dropped = is_idle or isinstance(node, ast.Return)
            if dropped and (compares(node) or calls_in(node) & judges):
                yield node


def _is_truth(value: ast.expr | None) -> bool:
    is_literal = isinstance(value, ast.Constant) and isinstance(value.value, bool)
    return is_literal or isinstance(value, ast.Compare | ast.BoolOp)


def _cut_off(spots: dict[ast.AST, Spot], checks: dict[ast.AST, Spot], outputs: Outputs) -> Iterator[Flaw]:
    """Checkers that run beside the test, which may end before they get to check."""
    for node, spot in spots.items():
        call = node.value if isinstance(node, ast.Expr | ast.Assign) else None
        if not isinstance(call, ast.Call) or name_of(call) not in _STARTING or not call.args:
            continue
        started = [each for each in outputs.functions if each.name == name_of(call.args[0])]
        inside = [each for function in started for each in ast.walk(function)]
        # A check under an `if` may be for something that this test does not do.
        optional = {below for each in inside if isinstance(each, ast.If) for below in ast.walk(each)}
        if any(each in checks and each not in optional for each in inside):
            message = f"the test ended before {started[0].name}() checked anything. Await its task."
            yield Flaw(
                "never-awaited", spot, message, unless=frozenset(checks[n] for n in inside if n in checks)
            )


def _fails(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Assert):
        return isinstance(statement.test, ast.Constant) and not statement.test.value
    return isinstance(statement, ast.Raise) or (
        isinstance(statement, ast.Expr) and name_of(statement.value) == "fail"
    )


def _is_check(node: ast.AST, outputs: Outputs) -> bool:
    if isinstance(node, ast.Assert):
        return not _is_always_true(node.test) and outputs.reach(node.test)
    if isinstance(node, ast.If):
        return any(map(_fails, [*node.body, *node.orelse])) and outputs.reach(node.test)
    if isinstance(node, ast.Expr | ast.Assign):
        called = calls_in(node) - outputs.parameters.keys()
        asserts = any(name.startswith("assert") for name in called) and outputs.reach(node)
        return asserts or not called.isdisjoint(_CHECKING)
    return False


def _is_always_true(test: ast.expr) -> bool:
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.Or):
        return any(map(_is_always_true, test.values))
    if isinstance(test, ast.Tuple | ast.List):
        return any(not isinstance(each, ast.Starred) for each in test.elts)
    if isinstance(test, ast.Compare) and [type(each) for each in test.ops] == [ast.Eq]:
        return ast.dump(test.left) == ast.dump(test.comparators[0]) and calls_in(test) <= {"int"}
    if isinstance(test, ast.ListComp):
        return isinstance(test.elt, ast.Compare) and not any(each.ifs for each in test.generators)
    is_text = isinstance(test, ast.JoinedStr | ast.GeneratorExp | ast.Lambda)
    return is_text or (isinstance(test, ast.Constant) and bool(test.value))


def _returns_pair(test: ast.expr, outputs: Outputs) -> bool:
    """As in `return got == want, "why"`."""
    if not isinstance(test.value if isinstance(test, ast.Await) else test, ast.Call):
        return False
    called = _inside(each for each in outputs.functions if each.name == name_of(test))
    values = [each.value for each in called if isinstance(each, ast.Return)]
    return bool(values) and all(
        isinstance(each, ast.Tuple) and any(map(_is_truth, each.elts)) for each in values
    )


def _flaws(node: ast.AST, outputs: Outputs) -> Iterator[tuple[str, ast.stmt, str]]:
    if isinstance(node, ast.Assert) and _is_always_true(node.test) and outputs.reach(node.test):
        remedy = " Write `assert condition, message`, with no brackets around the two."
        message = "this assertion is always true." + remedy * isinstance(node.test, ast.Tuple)
        yield "empty-assertion", node, message
    elif isinstance(node, ast.Assert) and _returns_pair(node.test, outputs):
        yield "empty-assertion", node, f"{name_of(node.test)}() returns a tuple, which is always true."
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
        for each in (each for each in node.body if isinstance(each, FUNCTIONS)):
            earlier, defined[each.name] = defined.get(each.name), each
            if earlier and "test" in map(name_of, earlier.decorator_list):
                message = f"this test never runs: line {each.lineno} defines {each.name} again. Rename one."
                yield "shadowed-test", earlier, message


def _only_logs_mismatch(node: ast.If, outputs: Outputs) -> list[ast.stmt]:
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
    called = {name_of(each) for each in inside if isinstance(each, ast.Call)}
    if not outputs.reach(test) or any(isinstance(each, (*_GOES_ON, ast.If)) for each in inside):
        return []
    # A change, a flag or a named state may be logged for the record, but not as a warning.
    is_level = any(
        (isinstance(side, ast.Constant) and side.value in (0, 1)) or name_of(side).isupper() for side in sides
    )
    remembers = {
        name_of(target) for each in inside if isinstance(each, ast.Assign) for target in each.targets
    }
    is_change = any(name_of(side) in remembers for side in sides) or all(
        name_of(side) in outputs.values for side in sides
    )
    tallies = {name_of(each.target) for each in inside if isinstance(each, ast.AugAssign)}
    tallies |= {
        name_of(each.value) for each in inside if isinstance(each, ast.Attribute) and each.attr == "append"
    }
    if is_level or is_change:
        return branch if called & set(LOUD) else []
    return branch if called & set(LOGGING) or (tallies and tallies.isdisjoint(outputs.used)) else []


def _checkers(functions: list[ast.FunctionDef | ast.AsyncFunctionDef]) -> set[str]:
    found = {
        each.name for each in functions if any(isinstance(n, ast.Assert | ast.Raise) for n in ast.walk(each))
    }
    found |= set(_CHECKING)
    while more := {each.name for each in functions if each.name not in found and calls_in(each) & found}:
        found |= more
    return found
