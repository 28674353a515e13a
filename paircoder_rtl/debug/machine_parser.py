"""Find state machines in always blocks with pyverilog. Runs as a script, inside the sandbox.

Standard input is JSON: for each module, its always blocks and the values of its constants.
The argument is the folder that holds the parser's tables, or is to receive them.
"""

import json
import sys
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import pyverilog.vparser
from pyverilog.ast_code_generator.codegen import ASTCodeGenerator
from pyverilog.vparser import ast
from pyverilog.vparser.parser import ParseError, VerilogParser

_BASES = {"b": 2, "o": 8, "d": 10, "h": 16}


class Guard(NamedTuple):
    """`subject` is true; with `labels`, it equals one of them. `holds` is False in an else or a default."""

    subject: Any
    holds: bool = True
    labels: tuple[Any, ...] | None = None


class Assignment(NamedTuple):
    target: str
    value: Any
    guards: tuple[Guard, ...]


def assignments(node: Any, guards: tuple[Guard, ...] = ()) -> Iterator[Assignment]:
    if isinstance(node, ast.IfStatement):
        yield from assignments(node.true_statement, (*guards, *conjuncts(node.cond)))
        yield from assignments(node.false_statement, (*guards, guard_of(node.cond)._replace(holds=False)))
    elif isinstance(node, ast.CaseStatement):
        listed = tuple(label for item in node.caselist for label in item.cond or ())
        for item in node.caselist:
            guard = Guard(node.comp, bool(item.cond), tuple(item.cond or listed))
            yield from assignments(item.statement, (*guards, guard))
    elif isinstance(node, ast.Substitution):
        if isinstance(node.left.var, ast.Identifier):
            yield from branches(node.left.var.name, node.right.var, guards)
    elif node is not None:
        for child in node.children():
            yield from assignments(child, guards)


def branches(target: str, value: Any, guards: tuple[Guard, ...]) -> Iterator[Assignment]:
    if isinstance(value, ast.Cond):
        yield from branches(target, value.true_value, (*guards, *conjuncts(value.cond)))
        yield from branches(target, value.false_value, (*guards, guard_of(value.cond)._replace(holds=False)))
    else:
        yield Assignment(target, value, guards)


def conjuncts(condition: Any) -> list[Guard]:
    if isinstance(condition, ast.Land):
        return conjuncts(condition.left) + conjuncts(condition.right)
    return [guard_of(condition)]


def guard_of(condition: Any) -> Guard:
    return (
        Guard(condition.left, True, (condition.right,)) if isinstance(condition, ast.Eq) else Guard(condition)
    )


class Module:
    def __init__(self, trees: list[Any], constants: Mapping[str, int]) -> None:
        self.constants = constants
        self.assignments = [assignment for tree in trees for assignment in assignments(tree)]
        self.generator = ASTCodeGenerator()

    def value(self, node: Any) -> int | None:
        if isinstance(node, ast.Identifier):
            return self.constants.get(node.name)
        if isinstance(node, ast.IntConst):
            digits = node.value.lower().replace("_", "").rpartition("'")[2].removeprefix("s")
            try:
                return int(digits[1:], _BASES[digits[0]]) if "'" in node.value else int(digits)
            except ValueError:
                return None
        return None

    def machine(self, register: str) -> dict[str, Any] | None:
        """A register is a state machine if it takes constants, chosen by the value that it has."""
        taken = [a.value for a in self.assignments if a.target == register and self.value(a.value) is None]
        variables = {register, *(node.name for node in taken if isinstance(node, ast.Identifier))}
        states: dict[int, str] = {}
        edges: dict[tuple[int, int], list[str]] = {}
        initial = None
        for target, value, guards in self.assignments:
            if target not in variables or getattr(value, "name", None) in variables:
                continue
            to = self.state(value, states)
            if to is None:
                if isinstance(value, ast.IntConst):
                    continue  # an X for the states that cannot occur
                return None
            own = [g for g in guards if g.labels is not None and getattr(g.subject, "name", None) == register]
            if not own and initial is None and target == register:
                initial = to
            if not own or not own[-1].holds:
                continue
            # The elses on the way to a state are those of the reset and of other states: mere noise.
            position = guards.index(own[-1])
            kept = [guard for guard in guards[:position] if guard.holds] + list(guards[position + 1 :])
            for label in own[-1].labels or ():
                if (source := self.state(label, states)) is not None:
                    edges.setdefault((source, to), []).append(" && ".join(map(self.text, kept)))
        if len({source for source, _ in edges}) < 2:
            return None
        return {
            "initial": initial,
            "states": dict(sorted(states.items())),
            "edges": [(*pair, " || ".join(dict.fromkeys(when))) for pair, when in edges.items()],
        }

    def state(self, node: Any, states: dict[int, str]) -> int | None:
        value = self.value(node)
        if value is not None and (value not in states or isinstance(node, ast.Identifier)):
            states[value] = getattr(node, "name", str(value))
        return value

    def text(self, guard: Guard) -> str:
        subject = str(self.generator.visit(guard.subject))
        if guard.labels is not None:
            sign, joint = (" == ", " || ") if guard.holds else (" != ", " && ")
            tests = joint.join(subject + sign + self.generator.visit(label) for label in guard.labels)
            return f"({tests})" if len(guard.labels) > 1 else tests
        if isinstance(guard.subject, ast.Ulnot):
            return self.text(Guard(guard.subject.right, not guard.holds))
        return subject if guard.holds else f"!{subject}"


def main() -> None:
    tables = sys.argv[1]
    # PLY looks for its tables as a module beside the parser, and builds them again if there is none.
    pyverilog.vparser.__path__.append(tables)
    parser = VerilogParser(outputdir=tables, debug=False)
    found = {}
    for name, given in json.load(sys.stdin).items():
        trees = []
        for block in given["blocks"]:
            try:
                trees.append(parser.parse(f"module m; {block} endmodule"))
            except ParseError:
                continue
        module = Module(trees, given["constants"])
        found[name] = {each: machine for each in given["registers"] if (machine := module.machine(each))}
    json.dump(found, sys.stdout)


if __name__ == "__main__":
    main()
