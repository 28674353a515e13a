"""Follow the design's outputs through a bench, by name and whatever the order of its statements.

This reads pyslang's syntax tree. Its typed tree drops a whole block for one slip that simulators forgive.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Any

from pyslang.parsing import Token

Node = Any
Key = Hashable
"""A variable as (scope, name), a routine's calls as ("call", name), or a Branching."""

EQUALITIES = {"Equality", "CaseEquality", "WildcardEquality"}
COMPARISONS = EQUALITIES | {"Inequality", "CaseInequality", "WildcardInequality"}
RELATIONS = {"LessThan", "LessThanEqual", "GreaterThan", "GreaterThanEqual"}
_NAMES = ("IdentifierName", "IdentifierSelectName", "ScopedName")
_ROUTINES = ("TaskDeclaration", "FunctionDeclaration")
_STEPS = ("Postincrement", "Postdecrement", "UnaryPreincrement", "UnaryPredecrement")
_PRINTS = ("$display", "$write", "$strobe", "$monitor", "$fdisplay", "$fwrite", "$fstrobe", "$fmonitor")
_REPORTS = {name + radix: "print" for name in _PRINTS for radix in ("", "b", "h", "o")} | {
    "$info": "print",
    "$warning": "print",
    "$error": "alarm",
    "$fatal": "alarm",
    "$stop": "stop",
    "$finish": "finish",
    "$finish_and_return": "finish",
}


def kind(node: Node) -> str:
    return str(node.kind.name).removesuffix("Expression")


def children(node: Node) -> list[Node]:
    return [child for child in node if child is not None and not isinstance(child, Token)]


def below(node: Node) -> Iterator[Node]:
    waiting = [node]
    while waiting:
        yield (found := waiting.pop())
        waiting += reversed(children(found))


def bare(node: Node) -> Node:
    """Without parentheses, and the wrappers that an argument or a condition has."""
    wrappers = ("Parenthesized", "ConditionalPredicate", "ConditionalPattern", "OrderedArgument")
    while kind(node) in (*wrappers, "SimplePropertyExpr", "SimpleSequenceExpr") and len(children(node)) == 1:
        node = children(node)[0]
    return node


def strings(node: Node) -> list[str]:
    return [found.literal.rawText[1:-1] for found in below(node) if kind(found) == "StringLiteral"]


@dataclass(eq=False)
class Body:
    """What a branch, routine or process does. `Flow.closed` adds what its calls do."""

    reports: list["Said"] = field(default_factory=list)
    branchings: list["Branching"] = field(default_factory=list)
    writes: set[Key] = field(default_factory=set)
    calls: set[str] = field(default_factory=set)
    texts: list[str] = field(default_factory=list)
    waits_on: set[Key] = field(default_factory=set)
    takes_time: bool = False
    endless: bool = False


@dataclass(frozen=True)
class Where:
    unit: str
    routine: str = ""
    guards: tuple[tuple["Branching", int], ...] = ()
    bodies: tuple[Body, ...] = ()
    """Its routine or process first."""
    polls: bool = False
    combinational: bool = False
    condition: "Branching | None" = None
    target: frozenset[Key] = frozenset()
    """What the expression is assigned to."""
    moment: int = 0
    """The same for statements with no wait, loop or call between them."""


@dataclass(eq=False)
class Branching:
    form: str
    """`if`, `?:`, `assert`, `case` or `wait`, which stands for loops too."""
    node: Node
    condition: Node
    where: Where
    sides: list[Body]
    """False, then true. For a `case`, the default and then each item."""


@dataclass(eq=False)
class Said:
    kind: str
    name: str
    statement: Node
    call: Node
    where: Where
    last: bool = False


class Flow:
    def __init__(
        self, units: Sequence[Node], ports: Mapping[str, Mapping[str, str]], design: Collection[str]
    ) -> None:
        """`units` are all declarations outside the design, and `ports` each module's directions in order."""
        self.ports, self.design = ports, design
        self.data: defaultdict[Key, set[Key]] = defaultdict(set)
        self.control: defaultdict[Key, set[Key]] = defaultdict(set)
        self.sources: set[Key] = set()
        self.inputs: set[Key] = set()
        self.counters: set[Key] = set()
        self.constants: set[str] = set()
        self.assignments: list[tuple[frozenset[Key], Node, Where]] = []
        self.branchings: list[Branching] = []
        self.comparisons: list[tuple[Node, Where]] = []
        self.said: list[Said] = []
        self.properties: list[set[Key]] = []
        self.processes: list[tuple[str, Node, Body]] = []
        self.routines: defaultdict[str, Body] = defaultdict(Body)
        self._declared: defaultdict[str, set[str]] = defaultdict(set)
        self._instances: dict[tuple[str, str], str] = {}
        self._formals: dict[str, dict[Key, str]] = {}
        self._interfaces: dict[str, set[str]] = {}
        self._shared: set[Key] = set()
        self._moment = 0
        scoped = [(unit, self._scope(unit)) for unit in units]
        for unit, scope in scoped:
            self._declare(unit, scope, "")
        for unit, scope in scoped:
            self._walk(unit, Where(scope, combinational=True))
        self.sources |= self._shared - self.data.keys()
        self.carries = self._spread(self.data)
        """For each key, the outputs whose values it holds."""
        self.steers = self._spread(self.data, self.control)

    def reads(self, node: Node, where: Where) -> set[Key]:
        found: set[Key] = set()
        waiting = [node]
        while waiting:
            if kind(node := waiting.pop()) in _NAMES:
                found |= self._keys(node, where)
                waiting += [select for select in below(node) if kind(select) == "ElementSelect"]
            else:
                waiting += children(node)
        return found

    def carried(self, keys: Iterable[Key]) -> set[Key]:
        return {source for key in keys for source in self.carries.get(key, ())}

    def steering(self, keys: Iterable[Key]) -> set[Key]:
        return {source for key in keys for source in self.steers.get(key, ())}

    def upstream(self, keys: Iterable[Key], *, control: bool = True) -> set[Key]:
        found, waiting = set(), list(keys)
        while waiting:
            if (key := waiting.pop()) not in found:
                found.add(key)
                waiting += [*self.data.get(key, ()), *(self.control.get(key, ()) if control else ())]
        return found

    def closed(self, body: Body) -> Body:
        whole, seen, waiting = Body(endless=body.endless), set[str](), [body]
        while waiting:
            part = waiting.pop()
            whole.reports += part.reports
            whole.branchings += part.branchings
            whole.texts += part.texts
            whole.writes |= part.writes
            whole.waits_on |= part.waits_on
            whole.takes_time |= part.takes_time
            whole.endless |= part.endless
            waiting += [self.routines[name] for name in sorted(part.calls - seen)]
            seen |= part.calls
        return whole

    def is_formal(self, key: Key) -> bool:
        return any(key in formals for formals in self._formals.values())

    def _spread(self, *graphs: Mapping[Key, set[Key]]) -> dict[Key, set[Key]]:
        users = defaultdict(list)
        for graph in graphs:
            for key, used in graph.items():
                for each in used:
                    users[each].append(key)
        reached: defaultdict[Key, set[Key]] = defaultdict(set)
        for source in self.sources:
            waiting = [source]
            while waiting:
                if source not in reached[key := waiting.pop()]:
                    reached[key].add(source)
                    waiting += users[key]
        return dict(reached)

    def _scope(self, unit: Node) -> str:
        """Packages, classes and interfaces share one scope, since their names are reached from anywhere."""
        if kind(unit) == "InterfaceDeclaration":
            names = {found.name.valueText for found in below(unit) if kind(found) == "Declarator"}
            self._interfaces[unit.header.name.valueText] = names
        is_own = kind(unit) in ("ModuleDeclaration", "ProgramDeclaration")
        return str(unit.header.name.valueText) if is_own else ""

    def _routine(self, node: Node, unit: str) -> str:
        return f"{unit}:{node.prototype.name.getLastToken().valueText}"

    def _declare(self, node: Node, unit: str, routine: str, direction: str = "") -> None:
        form = kind(node)
        if form == "ClassDeclaration":
            unit = ""
        elif form in _ROUTINES:
            routine = self._routine(node, unit)
            self._formals[routine] = {}
            self._declared[unit].add(routine.partition(":")[2])
        elif form in ("ParameterDeclaration", "EnumType"):
            self.constants |= {each.name.valueText for each in below(node) if kind(each) == "Declarator"}
        elif form == "HierarchyInstantiation":
            for instance in (each for each in below(node) if kind(each) == "InstanceName"):
                self._instances[unit, instance.name.valueText] = node.type.valueText
        elif form in ("FunctionPort", "PortDeclaration") and routine:
            written = {node.getFirstToken().valueText} & {"input", "output", "inout", "ref"}
            direction = [*["input"], *self._formals[routine].values(), *written][-1]
        elif form == "Declarator":
            self._declared[routine or unit].add(node.name.valueText)
            if direction:
                self._formals[routine][routine, node.name.valueText] = direction
        for child in children(node):
            self._declare(child, unit, routine, direction)

    def _path(self, node: Node) -> list[str]:
        if kind(node) == "ScopedName":
            return self._path(node.left) + self._path(node.right)
        return [node.getFirstToken().valueText]

    def _keys(self, node: Node, where: Where) -> set[Key]:
        path = self._path(node)
        return set() if path[-1] in self.constants else {self._key(path, where)}

    def _key(self, path: list[str], where: Where) -> tuple[str, str]:
        unit = where.unit
        if path[1:] and path[0] in self.ports and (unit, path[0]) not in self._instances:
            unit, path = path[0], path[1:]
        while path[1:] and (inner := self._instances.get((unit, path[0]))) and inner not in self._interfaces:
            if inner in self.design:
                self.sources.add(key := (inner, ".".join(path)))
                return key
            unit, path = inner, path[1:]
        if shared := [name for name in path[1:] if name in self._declared[""]]:
            return "", shared[-1]
        if unit == where.unit and path[0] in self._declared[where.routine or unit]:
            return where.routine or unit, path[0]
        return "" if path[0] in self._declared[""] - self._declared[unit] else unit, path[0]

    def _targets(self, node: Node, where: Where) -> frozenset[Key]:
        if kind(node) in _NAMES:
            return frozenset(self._keys(node, where))
        return frozenset(key for child in children(node) for key in self._targets(child, where))

    def guards(self, where: Where) -> set[Key]:
        called: list[Key] = [("call", where.routine)] if where.routine else []
        return {*(branching for branching, _ in where.guards), *called}

    def _assign(self, targets: frozenset[Key], value: Node, where: Where) -> None:
        read = self.reads(value, where)
        # The time after a wait for the design is a measurement of it.
        if where.bodies and any(kind(each) == "SystemName" and "time" in str(each) for each in below(value)):
            read |= where.bodies[0].waits_on
        # In `errors = wrong ? errors + 1 : errors`, the output chooses and is not itself counted.
        if kind(choice := bare(value)) == "Conditional" and targets & read:
            read = self.reads(choice.left, where) | self.reads(choice.right, where)
        self.assignments.append((targets, value, where))
        self._link(targets, read, where)
        self.counters |= targets & read
        self._walk(value, replace(where, target=targets))

    def _link(self, targets: Collection[Key], read: set[Key], where: Where) -> None:
        for target in targets:
            self.data[target] |= read
            self.control[target] |= self.guards(where)
        for body in where.bodies:
            body.writes.update(targets)

    def _branch(self, form: str, node: Node, condition: Node, sides: Sequence[Node], where: Where) -> None:
        self._moment += form == "wait"
        where = replace(where, moment=self._moment)
        branching = Branching(form, node, condition, where, [Body() for _ in sides])
        self.branchings.append(branching)
        self.data[branching] = self.reads(condition, where)
        for target in where.target:
            self.control[target].add(branching)
        for body in where.bodies:
            body.branchings.append(branching)
            body.waits_on |= self.data[branching] if form == "wait" else set()
        if form != "wait":
            self._walk(condition, replace(where, condition=branching))
        for number, (side, body) in enumerate(zip(sides, branching.sides, strict=True)):
            if side is not None:
                guards = (*where.guards, (branching, number))
                self._walk(side, replace(where, guards=guards, bodies=(*where.bodies, body)))
        self._moment += form == "wait"

    def _walk(self, node: Node, where: Where) -> None:
        form = kind(node)
        if form == "ClassDeclaration":
            where = replace(where, unit="")
        if form in _ROUTINES:
            name = self._routine(node, where.unit)
            self._moment += 1
            self._sequence(children(node), Where(where.unit, name, bodies=(self.routines[name],)))
        elif form in ("InitialBlock", "FinalBlock") or (form.startswith("Always") and form.endswith("Block")):
            timing = kind(node.statement) == "TimingControlStatement" and kind(node.statement.timingControl)
            combinational = form == "AlwaysCombBlock" or timing == "ImplicitEventControl"
            inside = Where(where.unit, polls=form.startswith("Always"), combinational=combinational)
            self._process(form, node.statement, inside)
        elif form == "ParallelBlockStatement":
            for item in children(node):
                if kind(item).endswith("Statement"):
                    self._process("branch", item, where)
        elif form == "SequentialBlockStatement":
            self._sequence(children(node), where)
        elif form == "HierarchyInstantiation":
            self._connect(node, where)
        elif form in ("AssertPropertyStatement", "AssumePropertyStatement", "PropertyDeclaration"):
            self.properties.append(self.reads(node, where))
        elif not (self._decides(node, form, where) or self._acts(node, form, where)):
            if form in COMPARISONS | RELATIONS:
                self.comparisons.append((node, replace(where, moment=self._moment)))
            for body in where.bodies if form == "StringLiteral" else ():
                body.texts += strings(node)
            for child in children(node):
                self._walk(child, where)

    def _process(self, form: str, statement: Node, where: Where) -> None:
        self.processes.append((form, statement, body := Body()))
        self._moment += 1
        inside = replace(where, bodies=(body, *where.bodies[1:]))
        self._walk(statement, inside)

    def _sequence(self, items: Sequence[Node], where: Where) -> None:
        since = len(self.said)
        for item in items:
            before = len(self.said)
            self._walk(item, where)
            ends = [
                said for said in self.said[before:] if said.where.guards == where.guards or _is_delay(item)
            ]
            if any(said.kind in ("stop", "finish") for said in ends) and len(ends) == 1:
                for said in self.said[since:before]:
                    inside = (each.node for each, _ in said.where.guards[len(where.guards) :])
                    said.last |= not any("Loop" in kind(statement) for statement in inside)
            if any(said.kind == "print" for said in self.said[before:]):
                since = before
            elif not _is_delay(item):
                since = len(self.said)

    def _decides(self, node: Node, form: str, where: Where) -> bool:
        if form == "ConditionalStatement":
            self._branch("if", node, node.predicate, [node.elseClause, node.statement], where)
        elif form == "Conditional":
            self._branch("?:", node, node.predicate, [node.right, node.left], where)
        elif form in ("ImmediateAssertStatement", "ImmediateAssumeStatement"):
            self._branch(
                "assert", node, node.expr.expression, [node.action.elseClause, node.action.statement], where
            )
        elif form == "CaseStatement":
            items = [item for item in children(node) if kind(item).endswith("CaseItem")]
            default = next((item for item in items if kind(item) == "DefaultCaseItem"), None)
            named = [item for item in items if item is not default]
            at = len(self.branchings)
            self._branch("case", node, node.expr, [default, *named], where)
            for label in (label for item in named for label in children(item)[:-1]):
                self.data[self.branchings[at]] |= self.reads(label, where)
        elif form in ("WaitStatement", "TimingControlStatement", "DoWhileStatement", "LoopStatement"):
            condition = node.timingControl if form == "TimingControlStatement" else node.expr
            is_while = "while" in (node.getFirstToken().valueText, form[2:7].lower())
            for body in where.bodies:
                body.takes_time |= form[0] in "WT"
                body.endless |= is_while and not self.reads(condition, where)
            self._branch(
                "wait", node, condition, [node.statement], replace(where, polls=where.polls or is_while)
            )
        elif form == "ForeverStatement":
            for body in where.bodies:
                body.endless = True
            self._walk(node.statement, replace(where, polls=True))
        elif form == "ForLoopStatement":
            if node.stopExpr is not None:
                self._branch("wait", node, node.stopExpr, [node.statement], where)
            else:
                self._walk(node.statement, where)
        else:
            return False
        return True

    def _acts(self, node: Node, form: str, where: Where) -> bool:
        if form.endswith("Assignment") and hasattr(node, "right"):
            targets = self._targets(node.left, where)
            self._assign(targets, node.right, where)
            self.counters |= set() if form in ("Assignment", "NonblockingAssignment") else targets
        elif form in _STEPS or form.endswith("EventTriggerStatement"):
            self._link(targets := self._targets(node, where), set(), where)
            self.counters |= targets
        elif form == "Declarator" and node.initializer is not None:
            self._assign(frozenset([self._key([node.name.valueText], where)]), node.initializer.expr, where)
        elif form == "ReturnStatement" and node.returnValue is not None:
            self._assign(frozenset([(where.unit, where.routine.partition(":")[2])]), node.returnValue, where)
        elif form == "ExpressionStatement" and kind(node.expr) in (*_NAMES, "SystemName", "Invocation"):
            self._call(node.expr, node, where)
        elif form == "Invocation":
            self._call(node, None, where)
        else:
            return False
        return True

    def _call(self, call: Node, statement: Node, where: Where) -> None:
        callee = call.left if kind(call) == "Invocation" else call
        given = children(call.arguments) if kind(call) == "Invocation" and call.arguments is not None else []
        path = self._path(callee)
        routine = ":".join(self._key(path, replace(where, routine=""))) if kind(callee) in _NAMES else ""
        report = _REPORTS.get(path[0], "call" if routine in self._formals else "")
        where = replace(where, moment=self._moment)
        self._moment += routine in self._formals
        if report and statement is not None:
            self.said.append(said := Said(report, routine or path[0], statement, call, where))
            for body in where.bodies if report != "call" else ():
                body.reports.append(said)
        if routine in self._formals:
            self.control["call", routine] |= self.guards(where)
            for body in where.bodies:
                body.calls.add(routine)
            formals = self._formals[routine]
            for key, argument in zip(formals, given, strict=False):
                named = (routine, argument.name.valueText) if kind(argument) == "NamedArgument" else key
                if formals.get(named) != "output":
                    self.data[named] |= self.reads(argument, where)
                    self.assignments.append((frozenset([named]), argument, where))
                if formals.get(named) != "input":
                    self._link(self._targets(argument, where), {named}, where)
        elif path[0] in ("$sformat", "$swrite", "$cast") and given:
            self._link(self._targets(given[0], where), self.reads(call, where), where)
        elif path[1:] and path[-1] in ("get", "peek", "try_get", "try_peek") and given:
            self._link(self._targets(given[0], where), self._keys(callee, where), where)
        elif path[1:] and path[-1].startswith(("push", "put", "insert", "try_put")):
            self._link(self._keys(callee, where), self.reads(call, where), where)
        for argument in given:
            self._walk(argument, where)

    def _connect(self, node: Node, where: Where) -> None:
        module = node.type.valueText
        ports = self.ports.get(module, {})
        for instance in (each for each in children(node) if kind(each) == "HierarchicalInstance"):
            given = [each for each in children(instance) if kind(each).endswith("PortConnection")]
            wired: dict[str, tuple[Set[Key], Set[Key]]] = {}
            for position, each in enumerate(given):
                if kind(each) == "WildcardPortConnection":
                    wired = {name: 2 * ({self._key([name], where)},) for name in ports} | wired
                elif kind(each) == "NamedPortConnection" and not each.openParen:
                    wired[each.name.valueText] = 2 * ({self._key([each.name.valueText], where)},)
                else:
                    named = kind(each) == "NamedPortConnection"
                    name = each.name.valueText if named else [*ports, *[""] * len(given)][position]
                    wired[name] = self.reads(each, where), self._targets(each, where)
            for name, (read, targets) in wired.items():
                self._wire(module, name, ports.get(name, "In"), read, targets)

    def _wire(self, module: str, port: str, direction: str, read: Set[Key], targets: Set[Key]) -> None:
        if module not in self.design:
            inner = ("" if module in self._interfaces else module, port)
            self.data[inner] |= read if direction != "Out" else set()
            for target in targets if direction != "In" else ():
                self.data[target].add(inner)
        elif direction == "Interface":
            self._shared |= {("", name) for names in self._interfaces.values() for name in names}
        elif direction == "In":
            self.inputs |= read
        else:
            self.sources.update(targets)


def _is_delay(statement: Node) -> bool:
    return kind(statement) == "TimingControlStatement" and kind(statement.timingControl) == "DelayControl"
