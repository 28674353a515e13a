"""Print a syntax tree as Verilog that both of Yosys's front ends read the same way.

An immediate assertion stays one, on a line of its own, by which its cell is found again. A concurrent one
becomes a register that takes in its booleans and counts; `formal/sequences.py` builds the rest.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pyslang import parsing

from paircoder_rtl.design.sva.model import ROLE, SAMPLES, Kind, Lowered, Request, Statement, Term
from paircoder_rtl.design.sva.scopes import Names, Scope, UnsupportedError, nodes, separated
from paircoder_rtl.design.sva.terms import Translation, bare

Place = tuple[str, int]

_KINDS: dict[str, Kind] = {"assume": "assume", "restrict": "assume", "cover": "cover"}
_SPELLED_OUT = {
    "$stable": "($past({0}) == ({0}))",
    "$changed": "($past({0}) != ({0}))",
    "$rose": "(|(~$past({0}) & ({0}) & 1'b1))",
    "$fell": "(|($past({0}) & ~({0}) & 1'b1))",
    "$sampled": "({0})",
    "$onehot0": "(~|({{{0}}} & ({{{0}}} - 1'b1)))",
    "$onehot": "((|({0})) && (~|({{{0}}} & ({{{0}}} - 1'b1))))",
}
_LEFT_TO_YOSYS = frozenset(
    "$past $countones $signed $unsigned $bits $clog2 $size $left $right $high $low $anyconst $anyseq".split()  # noqa: SIM905
)
_DRIVEN = {"$initstate": "initstate", "$global_clock": "gclk"}
_ROLES = ("anyconst", "anyseq", "gclk", "allconst", "allseq")
_WAITS = ("TimingControlStatement", "WaitStatement", "ForeverStatement")
_PLAIN = ("SequentialBlockStatement", "ConditionalStatement", "ElseClause")
_NAMES = ("IdentifierName", "IdentifierSelectName", "ScopedName")
_MARK = "\n\0"
"""Starts a line. The number of its place follows, and for an assertion its own number."""


@dataclass
class _Block:
    """The procedural block that is being printed."""

    node: Any
    hoisted: list[str] = field(default_factory=list)
    asserts: bool = False

    @property
    def event(self) -> Any:
        first = self.node.statement
        return getattr(first.timingControl, "expr", None) if first.kind.name == _WAITS[0] else None

    @property
    def edges(self) -> list[Any]:
        events = [] if self.event is None else nodes(self.event, "SignalEventExpression")
        return [each for each in events if each.edge.rawText or each.expr.kind.name == "SystemName"]


class Printer:
    def __init__(
        self, request: Request, place: Callable[[Any], Place], hidden: Mapping[str, set[int]]
    ) -> None:
        """`hidden` are the lines to leave out."""
        self._request, self._place, self._hidden = request, place, hidden
        self._result = Lowered()
        self._places: list[Place] = []
        self._driven: set[str] = set()
        self._block: _Block | None = None
        self._closed = ""
        self._checkers: set[str] = set()
        self._handlers: dict[str, Callable[[Any, Names | None], str]] = {
            kind: handler
            for handler, kinds in (
                (self._module, "ModuleDeclaration InterfaceDeclaration ProgramDeclaration"),
                (self._scoped, "PackageDeclaration GenerateBlock LoopGenerate"),
                (self._procedure, "AlwaysBlock AlwaysFFBlock AlwaysCombBlock AlwaysLatchBlock"),
                (self._procedure, "InitialBlock FinalBlock"),
                (self._member, "ConcurrentAssertionMember ImmediateAssertionMember"),
                (
                    self._assertion,
                    "ImmediateAssertStatement ImmediateAssumeStatement ImmediateCoverStatement",
                ),
                (self._assertion, "AssertPropertyStatement AssumePropertyStatement CoverPropertyStatement"),
                (self._assertion, "CoverSequenceStatement RestrictPropertyStatement ExpectPropertyStatement"),
                (self._dropped, "PropertyDeclaration SequenceDeclaration ClockingDeclaration"),
                (self._dropped, "DefaultClockingReference DefaultDisableDeclaration"),
                (self._checker, "CheckerDeclaration"),
                (self._instantiation, "HierarchyInstantiation BindDirective"),
                (self._declaration, "DataDeclaration NetDeclaration CheckerDataDeclaration"),
                (self._task_call, "ExpressionStatement"),
                (self._call, "InvocationExpression SystemName"),
                (self._name, " ".join(_NAMES)),
                (self._four_state, "CaseEqualityExpression CaseInequalityExpression"),
            )
            for kind in kinds.split()
        }

    def print(self, root: Any) -> Lowered:
        self._scope = Scope(root, None)
        self._checkers = {each.name.valueText for each in self._scope.of_kind("CheckerDeclaration")}
        result, lines = self._result, list[str]()
        for piece in (self._mark(root.getFirstToken()) + self._children(root, None)).split(_MARK)[1:]:
            head, _, text = piece.partition("\0")
            place, *number = map(int, head.split())
            if number:
                result.statements[number[0]].lowered_line = len(lines) + 1
            lines += text.split("\n")
            result.places += [self._places[place]] * (len(lines) - len(result.places))
        result.text = "\n".join([*lines, ""])
        return result

    def _mark(self, token: Any, statement: int | str = "") -> str:
        self._places.append(self._place(token.location))
        return f"{_MARK}{len(self._places) - 1} {statement}\0"

    def _is_hidden(self, token: Any) -> bool:
        if not self._hidden:
            return False
        file, line = self._place(token.location)
        return line in self._hidden.get(file, ())

    def _render(self, node: Any, names: Names | None = None) -> str:
        """`names` is given inside an assertion, whose text comes out on one line."""
        if type(node) is parsing.Token:
            return self._token(node, names)
        handler = self._handlers.get(node.kind.name)
        if handler is None or (names is None and self._is_hidden(node.getFirstToken())):
            return self._children(node, names)
        return handler(node, names)

    def _children(self, node: Any, names: Names | None) -> str:
        return "".join([self._render(child, names) for child in node if child is not None])

    def _token(self, token: Any, names: Names | None) -> str:
        text: str = token.rawText
        if not text or (names is None and self._is_hidden(token)):
            return ""
        if text[0] == "\\":
            text += " "
        elif not self._request.systemverilog and token.kind.name == "Identifier":
            # It may be a keyword of SystemVerilog.
            text = f"\\{text} "
        if names is None and not token.isOnSameLine:
            return self._mark(token) + text
        # A macro's argument may have lost the space before it.
        is_word = text[0].isalpha() and not token.kind.name.endswith("Literal")
        return " " + text if is_word or text[0] in "$_\\" or len(token.trivia) else text

    def _as_member(self, node: Any, text: str) -> str:
        """A generate construct without `begin` takes exactly one member."""
        is_alone = node.parent.kind.name.endswith(("Generate", "Clause", "CaseItem"))
        return f" begin {text} end " if is_alone else f" {text} "

    def _dropped(self, node: Any, _: Names | None) -> str:
        return self._as_member(node, "")

    def _scoped(self, node: Any, _: Names | None) -> str:
        outer, self._scope = self._scope, Scope(node, self._scope)
        text = self._children(node, None)
        self._scope = outer
        return text

    def _module(self, node: Any, _: Names | None) -> str:
        name = node.header.name.valueText
        if name != self._request.top and name in self._request.binders:
            binds = "".join([self._render(member) for member in node.members])
            return f"{self._render(node.header)}{self._render(node.endmodule)}{binds}"
        before = self._scope, self._driven, self._closed
        self._scope, self._driven = Scope(node, self._scope), set()
        head = "".join([self._render(each) for each in (*node.attributes, node.header)])
        if name in self._request.closed:
            self._closed = f"it is inside `{name}`, which the prover does not look into"
        body = "".join([self._render(member) for member in node.members])
        wires = "".join(f' (* {ROLE} = "{role}" *) wire paircoder_{role};' for role in sorted(self._driven))
        self._scope, self._driven, self._closed = before
        checkers = self._request.checker_instances * (name == self._request.top)
        return f"{head}{wires}{body} {checkers}{self._render(node.endmodule)}"

    def _checker(self, node: Any, _: Names | None) -> str:
        before, self._closed = self._closed, "a `checker`"
        first = len(self._result.statements)
        self._children(node, None)
        for statement in self._result.statements[first:]:
            statement.instances = 1
        self._closed = before
        self._checkers.add(node.name.valueText)
        return ""

    def _instantiation(self, node: Any, _: Names | None) -> str:
        is_bind = node.kind.name == "BindDirective"
        if (is_bind and not self._request.own) or (
            (node.instantiation if is_bind else node).getFirstToken().valueText in self._checkers
        ):
            return self._as_member(node, "")
        self._result.has_bind |= is_bind
        return self._children(node, None)

    def _declaration(self, node: Any, _: Names | None) -> str:
        """Yosys's free variables. read_slang knows none of them."""
        if node.kind.name == "CheckerDataDeclaration":
            node, roles = node.data, ["anyconst" if len(node.data.modifiers) else "anyseq"]
        else:
            marks = [spec.name.valueText for each in node.attributes for spec in separated(each.specs)]
            roles = [mark for mark in marks if mark in _ROLES]
        if not roles:
            return self._children(node, None)
        names = Names(self._scope, self._scope)
        kind = re.sub(r"^\s*(reg|logic|bit)\b", "", self._render(node.type, names))
        kind = re.sub(r"^\s*int(eger)?\s*$", "signed [31:0]", kind)
        wires = ", ".join(self._render(each.name, names) for each in separated(node.declarators))
        return f'{self._mark(node.getFirstToken())}(* {ROLE} = "{roles[0]}" *) wire {kind} {wires};'

    def _task_call(self, node: Any, _: Names | None) -> str:
        name = node.expr.getFirstToken().rawText
        return " begin end " if name[0] == "$" and "readmem" not in name else self._children(node, None)

    def _call(self, node: Any, names: Names | None) -> str:
        is_bare = node.kind.name == "SystemName"
        if not is_bare and node.left.kind.name != "SystemName":
            return self._children(node, names)
        name = node.getFirstToken().rawText
        given = [] if is_bare or node.arguments is None else separated(node.arguments.parameters)
        if name in _DRIVEN:
            self._driven.add(_DRIVEN[name])
            return f" {'posedge ' * (name == '$global_clock')}paircoder_{_DRIVEN[name]} "
        if name in _SPELLED_OUT and len(given) == 1:
            return " " + _SPELLED_OUT[name].format(self._render(given[0], names))
        if names and (name not in _LEFT_TO_YOSYS or len(given) > 2):
            known = name in _LEFT_TO_YOSYS or name in _SPELLED_OUT
            raise UnsupportedError(f"`{name}`" + " with a clock or an enable of its own" * known)
        return self._children(node, names)

    def _four_state(self, node: Any, names: Names | None) -> str:
        text = self._children(node, names)
        if names and re.search(r"(?i)'s?([bodh]\s*[\da-f_]*)?[xz?]", text):
            raise UnsupportedError("a comparison with x or z")
        return text

    def _name(self, node: Any, names: Names | None) -> str:
        if names is None:
            return self._children(node, None)
        if node.kind.name == "ScopedName":
            left = (
                self._render(node.left, names)
                if node.separator.rawText == "."
                else self._children(node.left, names)
            )
            if node.getLastToken().valueText in ("triggered", "matched", "ended"):
                raise UnsupportedError(f"`.{node.getLastToken().valueText}`")
            return f"{left}{node.separator.rawText}{self._children(node.right, names).lstrip()}"
        name = node.identifier.valueText
        selects = "".join([self._render(each, names) for each in getattr(node, "selectors", ())])
        given = names.arguments.get(name)
        if isinstance(given, tuple):
            actual = bare(given[0])
            if actual.kind.name.endswith(("SequenceExpr", "PropertyExpr")):
                raise UnsupportedError(f"the sequence `{name}` inside an expression")
            text = self._render(actual, given[1])
            given = text if actual.kind.name in _NAMES else f"({text})"
        elif given is None and names.written.declaration(name):
            raise UnsupportedError(f"the sequence `{name}` inside an expression")
        return f" {given or names.prefix(name) + self._render(node.identifier, names).lstrip()}{selects}"

    def _procedure(self, node: Any, _: Names | None) -> str:
        self._block = block = _Block(node)
        text = self._children(node, None)
        self._block = None
        if node.kind.name == "FinalBlock":
            text = "".join(f"{_MARK}{head}\0" for head in re.findall(r"\0(\d+ \d+)\0", text))
            text = f"initial begin {text} end"
        elif block.asserts and node.kind.name == "InitialBlock":
            # read_slang refuses an `initial` that reads a signal.
            if not nodes(node, "AssignmentExpression", "NonblockingAssignmentExpression", *_WAITS):
                self._driven.add("initstate")
                text = text.replace("initial", "always @* if (paircoder_initstate)", 1)
        elif len(block.edges if block.asserts or "$past" in text else ()) > 1:
            # read_verilog forgets the reset's part in it.
            self._result.prefers_slang = True
        return self._as_member(node, text + "".join(block.hoisted)) if block.hoisted else text

    def _member(self, node: Any, _: Names | None) -> str:
        return self._as_member(node, self._assertion(node.statement, None))

    def _assertion(self, node: Any, _: Names | None) -> str:
        is_member = node.parent.kind.name.endswith("AssertionMember")
        file, line = self._place(node.keyword.location)
        if not self._request.own and file not in self._request.checker_files:
            return "" if is_member else " begin end "
        label = "" if node.label is None else node.label.name.valueText
        statement = Statement(_KINDS.get(node.keyword.rawText, "assert"), label, file, line)
        number = len(self._result.statements)
        self._result.statements.append(statement)
        mark, block = self._mark(node.keyword, number), self._block
        try:
            text = self._lowered(node, statement, number, is_member)
        except UnsupportedError as error:
            statement.unsupported, statement.term, text = str(error), None, ""
        if statement.term and block:
            block.hoisted.append(mark + text + self._mark(node.getLastToken()))
            return " begin end "
        if not statement.term:
            text = f"{('always @*' if text else 'initial') * is_member} begin {text} end"
        return mark + text + self._mark(node.getLastToken())

    def _lowered(self, node: Any, statement: Statement, number: int, is_member: bool) -> str:
        block, around = self._block, [] if is_member else _statements_around(node)
        if self._closed or node.keyword.rawText == "expect":
            raise UnsupportedError(self._closed or "`expect`")
        if block:
            first = block.node.statement
            on_event = first.kind.name == _WAITS[0] and "Delay" not in first.timingControl.kind.name
            on_event = on_event and block.node.kind.name != "InitialBlock"
            if block.node.kind.name == "FinalBlock" or len(nodes(block.node, *_WAITS)) > on_event:
                raise UnsupportedError("an assertion in a block that waits, or in `final`")
        edges = block.edges if block else []
        names = Names(self._scope, self._scope)
        if hasattr(node, "propertySpec"):
            translation = Translation(self._render, self._scope, f"paircoder_argument_{number}")
            inferred = self._render(edges[0], names).strip() if len(edges) == 1 else ""
            term = translation.translate(node.propertySpec, inferred)
            is_plain = term.operator == "boolean" and not translation.declarations
            if not is_plain or translation.clock != inferred or translation.disable:
                statement.term = term if is_member else self._guarded(term, translation, around, inferred)
                return _sampling(translation, f"{SAMPLES}{number}")
            (condition,) = translation.samples
        else:
            condition = self._render(node.expr, names)
        if "$past" in condition and not edges:
            raise UnsupportedError("a sampled value with no clock")
        statement.is_conditional = not is_member and (
            not block or any(each.kind.name not in (_PLAIN[0], _WAITS[0]) for each in around)
        )
        if block:
            block.asserts = True
        return f"{statement.kind} ({condition});"

    def _guarded(self, term: Term, translation: Translation, around: Sequence[Any], clock: str) -> Term:
        """A concurrent assertion in a procedural block starts where the `if`s around it lead to it."""
        block = self._block
        if (
            block is None
            or translation.clock != clock
            or any(each.kind.name not in (*_PLAIN, _WAITS[0]) for each in around)
            or nodes(block.node, "AssignmentExpression", "DataDeclaration")
        ):
            raise UnsupportedError(
                "a concurrent assertion in a procedural block, other than under a clocked `if`"
            )
        names, conditions, is_else = Names(self._scope, self._scope), [], False
        for each in around:
            if each.kind.name == "ConditionalStatement":
                conditions.append(f"{'!' * is_else}({self._render(each.predicate, names)})")
            is_else = each.kind.name == "ElseClause"
        return Term("implies", (translation.boolean(" && ".join(conditions)), term)) if conditions else term


def _statements_around(node: Any) -> list[Any]:
    """From the inside out."""
    found = []
    while (node := node.parent).kind.name.endswith(("Statement", "Clause", "Item")):
        found.append(node)
    return found


def _sampling(translation: Translation, register: str) -> str:
    if not translation.clock:
        raise UnsupportedError("a property with no clock")
    samples = [(f"|({translation.disable or 0})", (0, 1)), *translation.samples.items()]
    loads = "".join(f" {register}[{at + width - 1}:{at}] <= {text};" for text, (at, width) in samples)
    return (
        f"{' '.join(translation.declarations)} (* keep *) reg [{translation.width - 1}:0] {register};"
        f" always @({translation.clock}) begin{loads} end"
    )
