"""The properties that a cocotb test states about the top's ports, in its string `PROPERTIES`."""

import ast

from paircoder_rtl.design.checkers import Checker
from paircoder_rtl.design.elaborate import Elaboration
from paircoder_rtl.design.testbench import StagedTest
from paircoder_rtl.design.tokens import tokens
from paircoder_rtl.design.values import literal
from paircoder_rtl.verdict import Finding

NAME = "PROPERTIES"
_REACHING_OUT = frozenset(("module", "endmodule", "interface", "program", "package", "bind", "defparam"))


def checker_of(test: StagedTest, top: Elaboration) -> Checker | Finding | None:
    """A module that sees only the ports, with its lines where the test has them. Or what is wrong."""
    tree = test.trees.get(f"{test.module}.py")
    if tree is None or test.test.top not in (None, top.top):
        return None
    values = [
        node.value
        for node in tree.body
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value
        if ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target) == NAME
    ]
    value = values[-1] if values else None
    text = value.value if isinstance(value, ast.Constant) and isinstance(value.value, str) else ""
    words = [word for _, word in tokens(text)]
    line = value.lineno if value else None
    # The user's own test may have another use for the name.
    if not test.test.generated and {"assert", "cover"}.isdisjoint(words):
        return None
    if test.test.generated and "assert" not in words:
        message = f'the test needs a literal {NAME} = r"""...""" with SystemVerilog assertions on the ports'
        return test.finding("no-properties", message, line)
    if stray := next((word for word in words if word in _REACHING_OUT or word[0] == "`"), None):
        message = f"{NAME} is the inside of a module, whose ports are already declared. Take out `{stray}`."
        return test.finding("properties-broken", message, line)
    ports = ", ".join(f"input {'signed ' * it.signed}[{it.width - 1}:0] \\{it.name} " for it in top.ports)
    constants = "".join(
        f" localparam {name} = {literal(value)};" for name, value in top.parameters.items() if name in words
    )
    lines_above = "\n" * ((line or 1) - 1)
    source = f"module properties({ports});{constants}{lines_above}{text}\nendmodule"
    return Checker(NAME, source, {f"\\{it.name} ": f"\\{it.name} " for it in top.ports}, test=test)
