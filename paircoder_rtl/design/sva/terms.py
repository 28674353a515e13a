"""One concurrent assertion as a `Term`, and the Verilog expressions that it samples."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from paircoder_rtl.design.sva.model import COUNT_BITS, Operator, Term
from paircoder_rtl.design.sva.scopes import Names, Scope, UnsupportedError, separated

_DEEPEST = 40
_UNTYPED = ("ImplicitType", "Untyped", "SequenceType", "PropertyType", "EventType")
_BINARY: dict[str, Operator] = {
    "OrSequenceExpr": "or",
    "OrPropertyExpr": "or",
    "AndSequenceExpr": "and",
    "AndPropertyExpr": "and",
    "ThroughoutSequenceExpr": "throughout",
}


def bare(node: Any) -> Any:
    """The parser wraps each argument as a property, since it cannot tell."""
    while node.kind.name == "SimplePropertyExpr" or (
        node.kind.name == "SimpleSequenceExpr" and node.repetition is None
    ):
        node = node.expr
    return node


class Translation:
    def __init__(self, render: Callable[[Any, Names], str], scope: Scope, prefix: str) -> None:
        self._render, self._scope, self._prefix = render, scope, prefix
        self.samples: dict[str, tuple[int, int]] = {}
        """For each expression, its position and its width. Position 0 is for `disable`."""
        self.width = 1
        self.disable = ""
        self.declarations: list[str] = []
        self._clocks: set[str] = set()
        self._depth = 0

    def translate(self, spec: Any, inferred_clock: str) -> Term:
        names = Names(self._scope, self._scope)
        default = self._scope.clocking(None)
        clock = inferred_clock or (
            self._event(default[0], replace(names, written=default[1])) if default else ""
        )
        term = self._term(spec, names, clock, is_whole=True)
        if len(self._clocks) > 1:
            raise UnsupportedError("a property with several clocks")
        if not self.disable and (disable := self._scope.default_disable()):
            self.disable = self._render(disable[0], replace(names, written=disable[1]))
        return term

    @property
    def clock(self) -> str:
        """Such as `posedge clk`. Empty where there is none."""
        return next(iter(self._clocks), "")

    def boolean(self, text: str) -> Term:
        return Term("boolean", at=self._sample(f"|({text})", 1))

    def _sample(self, text: str, width: int = COUNT_BITS) -> int:
        if text not in self.samples:
            self.samples[text] = self.width, width
            self.width += width
        return self.samples[text][0]

    def _counted(self, operator: Operator, low: str, high: str | None, *parts: Term) -> Term:
        return Term(operator, parts, self._sample(low), None if high is None else self._sample(high))

    def _term(self, node: Any, names: Names, clock: str, is_whole: bool = False) -> Term:
        def part(inner: Any) -> Term:
            return self._term(inner, names, clock)

        node = bare(node)
        kind = node.kind.name
        if kind == "PropertySpec":
            if node.disable is not None:
                if self.disable or not is_whole:
                    raise UnsupportedError("`disable iff` inside a property")
                self.disable = self._render(node.disable.expr, names)
            clock = clock if node.clocking is None else self._event(node.clocking, names)
            return self._term(node.expr, names, clock, is_whole)
        if kind in ("ClockingSequenceExpr", "ClockingPropertyExpr") and node.expr is not None:
            return self._term(node.expr, names, self._event(node.event, names), is_whole)
        if kind in ("SimpleSequenceExpr", "ParenthesizedSequenceExpr", "ParenthesizedPropertyExpr"):
            if getattr(node, "matchList", None) is not None:
                raise UnsupportedError("an assignment or a call inside a sequence")
            if getattr(node, "repetition", None) is None:
                return self._term(node.expr, names, clock, is_whole)
            return self._repeated(part(node.expr), node.repetition, names)
        if kind == "DelayedSequenceExpr":
            term = self.boolean("1'b1") if node.first is None else part(node.first)
            for each in node.elements:
                counts = self._counts(each.delayVal if each.range is None else each.range, each.op, names)
                term = self._counted("delay", *counts, term, part(each.expr))
            return term
        if kind == "ImplicationPropertyExpr":
            left = part(node.left)
            if node.op.rawText == "|=>":
                left = self._counted("delay", "1", "1", left, self.boolean("1'b1"))
            return Term("implies", (left, part(node.right)))
        if kind in _BINARY:
            return Term(_BINARY[kind], (part(node.left), part(node.right)))
        if kind == "UnaryPropertyExpr" and node.op.rawText == "not":
            return Term("not", (part(node.expr),))
        if kind == "ConditionalPropertyExpr":
            then = Term("implies", (part(node.condition), part(node.expr)))
            if node.elseClause is None:
                return then
            otherwise = self.boolean(f"!({self._render(node.condition, names)})")
            return Term("and", (then, Term("implies", (otherwise, part(node.elseClause.expr)))))
        if kind.endswith(("SequenceExpr", "PropertyExpr")):
            word = node.op if hasattr(node, "op") else node.getFirstToken()
            raise UnsupportedError(f"`{word.rawText}`")
        return self._leaf(node, names, clock, is_whole)

    def _leaf(self, node: Any, names: Names, clock: str, is_whole: bool) -> Term:
        inner = node
        while inner.kind.name == "ParenthesizedExpression":
            inner = inner.expression
        called = inner.left if inner.kind.name == "InvocationExpression" else inner
        name, package = "", ""
        if called.kind.name == "IdentifierName":
            name = called.identifier.valueText
        elif called.kind.name == "ScopedName" and called.separator.rawText == "::":
            name, package = called.getLastToken().valueText, called.getFirstToken().valueText
        if not package and isinstance(given := names.arguments.get(name), tuple):
            return self._term(*given, clock, is_whole)
        if (package or name not in names.arguments) and (found := names.written.declaration(name, package)):
            declaration, home = found
            self._depth += 1
            if self._depth > _DEEPEST:
                raise UnsupportedError(f"`{name}` is recursive")
            if len(declaration.variables):
                raise UnsupportedError(f"the local variables of `{name}`")
            body = declaration.seqExpr if hasattr(declaration, "seqExpr") else declaration.propertySpec
            bound = self._bind(declaration, getattr(inner, "arguments", None), names, home)
            term = self._term(body, bound, clock, is_whole)
            self._depth -= 1
            return term
        self._clocks.update(filter(None, [clock]))
        return self.boolean(self._render(node, names))

    def _bind(self, declaration: Any, call: Any, caller: Names, home: Scope) -> Names:
        ports = [] if declaration.portList is None else separated(declaration.portList.ports)
        given = [] if call is None else separated(call.parameters)
        named = {each.name.valueText: each for each in given if each.kind.name == "NamedArgument"}
        if len(given) > len(ports) or named.keys() - {port.name.valueText for port in ports}:
            raise UnsupportedError(f"`{declaration.name.valueText}` has no such argument")
        arguments: dict[str, tuple[Any, Names] | str] = {}
        at_home, kind = Names(home, self._scope), None
        for number, port in enumerate(ports):
            name = port.name.valueText
            if port.local.rawText or len(port.dimensions):
                raise UnsupportedError(f"the kind of argument that `{name}` is")
            kind = port.type if kind is None or str(port.type).strip() else kind
            in_order = given[number] if number < len(given) - len(named) else None
            actual, names = getattr(named.get(name, in_order), "expr", None), caller
            if actual is None and port.defaultValue is None:
                raise UnsupportedError(f"`{name}` is given no value")
            if actual is None:
                actual, names = port.defaultValue.expr, at_home
            is_typed = kind.kind.name not in _UNTYPED or len(getattr(kind, "dimensions", ()))
            arguments[name] = (
                self._cast(self._render(kind, at_home), self._render(actual, names))
                if is_typed
                else (bare(actual), names)
            )
        return replace(at_home, arguments=arguments)

    def _cast(self, kind: str, value: str) -> str:
        words = kind.split()
        if words in (["logic"], ["bit"], ["reg"]):
            return f"$unsigned(1'({value}))"
        if words in (["int"], ["integer"], ["int", "unsigned"]):
            return f"${'un' * (len(words) > 1)}signed(32'({value}))"
        if "$past" in value:
            raise UnsupportedError("a sampled value as an argument with a type")
        name = f"{self._prefix}_{len(self.declarations)}"
        implicit = "wire" * kind.strip().startswith(("[", "signed"))
        self.declarations.append(f"{implicit} {kind} {name}; assign {name} = {value};")
        return name

    def _repeated(self, term: Term, repetition: Any, names: Names) -> Term:
        operator = repetition.op.rawText
        if operator == "=" or (operator == "->" and term.operator != "boolean"):
            raise UnsupportedError(f"`[{operator}N]`")
        if operator == "->":
            (text,) = (text for text, (at, _) in self.samples.items() if at == term.at)
            waiting = self._counted("repeat", "0", None, self.boolean(f"!({text})"))
            term = self._counted("delay", "1", "1", waiting, term)
        return self._counted("repeat", *self._counts(repetition.selector, repetition.op, names), term)

    def _counts(self, node: Any, operator: Any, names: Names) -> tuple[str, str | None]:
        if node is None:
            return "1" if operator.rawText == "+" else "0", None
        if node.kind.name != "SimpleRangeSelect":
            count = self._render(node.expr if node.kind.name == "BitSelect" else node, names)
            return count, count
        high = self._render(node.right, names)
        return self._render(node.left, names), None if high.strip("() ") == "$" else high

    def _event(self, node: Any, names: Names) -> str:
        while node.kind.name in ("EventControlWithExpression", "ParenthesizedEventExpression"):
            node = node.expr
        if node.kind.name == "SignalEventExpression" and node.iffClause is None:
            if node.edge.rawText in ("posedge", "negedge"):
                return f"{node.edge.rawText} {self._render(node.expr, names).strip()}"
            node = node if node.edge.rawText else node.expr
        node = node.eventName if node.kind.name == "EventControl" else node
        if node.kind.name == "SystemName":
            return self._render(node, names)
        if node.kind.name == "IdentifierName":
            if isinstance(given := names.arguments.get(node.identifier.valueText), tuple):
                return self._event(*given)
            if block := names.written.clocking(node.identifier.valueText):
                return self._event(block[0], Names(block[1], self._scope))
        raise UnsupportedError("a clock that is not one `posedge` or `negedge`")
