"""Number a bench's reports, decisions and comparisons, and tag each so that a run shows what it did.

It runs as a script in the sandbox, like the probe that elaborates a design.
"""

import itertools
import json
import sys
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from paircoder_rtl.design.bench.edits import Edits, text_of
from paircoder_rtl.design.bench.flow import (
    COMPARISONS,
    EQUALITIES,
    RELATIONS,
    Body,
    Branching,
    Flow,
    Key,
    Node,
    Said,
    Where,
    bare,
    below,
    children,
    kind,
    strings,
)
from paircoder_rtl.design.bench.levels import Levels, levels_of, literal_level, on_side
from paircoder_rtl.design.bench.model import (
    FORCED,
    LONG,
    MODE,
    PROBE,
    RIGHT,
    STRICT,
    WRONG,
    BenchMap,
    Comparison,
    Decision,
    Expects,
    Process,
    Report,
    Side,
)
from paircoder_rtl.design.slang_probe import Probe, Request, members

_DIFFERENCES = ("Subtract", "BinaryXor")
_LOGIC = ("LogicalAnd", "LogicalOr", "UnaryLogicalNot")
# It counts false, true, X, and X after a known value, and prints a count each time that it has doubled.
# A long run is corrupted only at its start, so that it does not print a failure for every cycle.
# An outcome that is the only one for long is counted as endless, and costs next to nothing from then on.
# The function is static, which is faster. `value` may hold another call of it, and so comes first.
_PROBE = """
reg [{last}:0] {forced}; reg [1:0] {mode}; reg paircoder_ready; integer paircoder_counts [0:{counts}];
reg [1:0] paircoder_usual [0:{last}];
function {probe}(input value, input integer id, input expected_known);
  integer at, count;
  if (paircoder_usual[id] === {{1'b1, value}}) {probe} = value;
  else begin
    if (paircoder_ready !== 1'b1) begin
      paircoder_ready = 1;
      for (at = 0; at <= {counts}; at = at + 1) paircoder_counts[at] = 0;
      if (!$value$plusargs("{mode}=%d", {mode})) {mode} = 0;
      if (!$value$plusargs("{forced}=%b", {forced})) {forced} = 0;
    end
    {probe} = value;
    if (value === 1'b1 || value === 1'b0 || expected_known === 1'b1) begin
      at = 4 * id;
      count = paircoder_counts[at] + paircoder_counts[at + 1];
      at = at + (value === 1'b1 ? 1 : value === 1'b0 ? 0 : count > 0 ? 3 : 2);
      count = paircoder_counts[at] + 1;
      paircoder_counts[at] = count;
      if ((count & (count - 1)) == 0) begin
        if (count == {long} && at % 4 < 2 && paircoder_counts[at ^ 1] == 0 && !{forced}[id]) begin
          paircoder_usual[id] = {{1'b1, value}};
          count = 1 << 30;
        end
        $write("<<~%0d=%0d@%0d>>", at, count, $simtime);
      end
      if ({forced}[id])
        {probe} = {mode} == {right} || ({mode} == {strict} || count > 4096) && value === 1'b1;
    end
  end
endfunction
initial if ({probe}(1'b0, 0, 1'b0)) ;
"""


class Tagger:
    def __init__(self, probe: Probe, top: str, design: list[str]) -> None:
        self.probe, self.top = probe, f"\\{top} "
        root = probe.compile(top).getRoot()
        ports = {
            symbol.definition.name: {
                port.name: port.direction.name if hasattr(port, "direction") else "Interface"
                for port in symbol.body.portList
            }
            for symbol in members(root.topInstances)
            if symbol.kind.name == "Instance"
        }
        declared = [(unit, _module_name(unit)) for unit in children(probe.tree.root)]
        self.units = [unit for unit, name in declared if not name or (name in ports and name not in design)]
        self.top_unit = next(unit for unit, name in declared if name == top)
        self.flow = Flow(self.units, ports, design)
        self.edits = Edits(probe.manager)
        self.map = BenchMap(has_property=any(map(self.flow.steering, self.flow.properties)))
        self._numbers = itertools.count(1)
        self._decisions: dict[Key, int] = {}
        self._compared: dict[Key, list[int]] = {}
        self._feeds = self.flow.upstream(self.flow.inputs, control=False) - self.flow.sources
        self._differences = self._find_differences()
        self._bodies = [self.flow.closed(body) for _, _, body in self.flow.processes]

    def tag(self) -> BenchMap:
        flow = self.flow
        compared, places = self._compared, {}
        for node, where in flow.comparisons:
            if number := self._comparison(node, where):
                compared.setdefault(where.condition, []).append(number)
                places[number] = where
        self._find_neighbours(places)
        self.map.handshakes = sorted({each for one in flow.branchings for each in self._handshakes(one)})
        for branching in flow.branchings:
            if branching in flow.steers and branching.form == "case":
                self._case(branching)
            elif branching in flow.steers and branching.form != "wait":
                self._decision(branching, compared.get(branching, []))
        for said in flow.said:
            self._report(said)
        for number, (form, statement, _) in enumerate(flow.processes):
            self._process(number, form, statement)
        last = next(self._numbers)
        names = {"probe": PROBE, "forced": FORCED, "mode": MODE, "right": RIGHT, "strict": STRICT}
        text = " ".join(_PROBE.format(last=last, counts=4 * last, long=LONG, **names).split())
        self.edits.replace(self.top_unit.endmodule, f"{text} {self.top_unit.endmodule.rawText}")
        self.map.edits = self.edits.by_file(self.units)
        return self.map

    def _place(self, node: Node) -> tuple[str, int]:
        return self.probe.place(node.getFirstToken().location)

    def _find_neighbours(self, places: dict[int, Where]) -> None:
        values: dict[int, list[int]] = {}
        for number, where in places.items():
            if self.map.comparisons[number].expects == "value":
                values.setdefault(where.moment, []).append(number)
        for number, where in places.items():
            if (each := self.map.comparisons[number]).expects == "constant":
                near = values.get(where.moment, [])
                each.beside = [n for n in near if set(places[n].guards) <= set(where.guards)]

    def _handshakes(self, branching: Branching) -> Levels:
        if branching not in self.flow.carries or branching.form == "case":
            return []
        levels = levels_of(self.flow, branching, beside_others=True)
        if branching.form == "wait":
            return [] if self._only_reports(branching.where) else levels + on_side(levels, 0)
        if any(map(self._drives, branching.sides)):
            return levels + on_side(levels, 0)
        if branching in self._compared:
            # `valid && data !== want`, and not `error || data !== want`.
            is_guarded = kind(bare(branching.condition)) == "LogicalAnd"
            return levels if is_guarded and not levels_of(self.flow, branching) else []
        going = (side for side, body in enumerate(branching.sides) if self._uses_the_event(body))
        return [each for side in going for each in on_side(levels, side)]

    def _uses_the_event(self, body: Body) -> bool:
        """It goes on with the test, keeps a value from the design, or comes to the verdict."""
        whole = self.flow.closed(body)
        judges = any(each in self.flow.steers for each in whole.branchings)
        return self._goes_on(body) or judges or bool(self.flow.carried(whole.writes))

    def _only_reports(self, where: Where) -> bool:
        """Whether this is in a process that does no more than wait and print."""
        if where.routine or not where.bodies:
            return False
        whole = self.flow.closed(where.bodies[0])
        judges = any(each in self.flow.steers and each.form != "wait" for each in whole.branchings)
        return not whole.writes and not judges

    def _flags(self, where: Where) -> Levels:
        for above, side in reversed(where.guards):
            if above in self.flow.steers and above.form != "wait":
                if above.form != "if" or above in self._compared or any(map(self._drives, above.sides)):
                    return []
                is_used = self._uses_the_event(above.sides[side])
                return [] if is_used else on_side(levels_of(self.flow, above), side)
        if not self._only_reports(where):
            return []
        waits = (each for each in where.bodies[0].branchings if each.where.moment <= where.moment)
        forms = ("WaitStatement", "TimingControlStatement")
        return [flag for each in waits if kind(each.node) in forms for flag in levels_of(self.flow, each)]

    def _find_differences(self) -> set[Key]:
        """Variables that hold how far an output is from what was expected."""
        direct = {
            key
            for keys, value, where in self.flow.assignments
            if self._subtracts(value, where)
            for key in keys
        }
        return (
            {key for key in self.flow.carries if direct & self.flow.upstream([key], control=False)}
            if direct
            else set()
        )

    def _subtracts(self, node: Node, where: Where) -> bool:
        for each in (each for each in below(node) if kind(each) in _DIFFERENCES):
            sides = [self.flow.reads(side, where) for side in (each.left, each.right)]
            if all(sides) and bool(self.flow.carried(sides[0])) != bool(self.flow.carried(sides[1])):
                return True
        return False

    def _is_difference(self, node: Node, where: Where) -> bool:
        return self._subtracts(node, where) or not self._differences.isdisjoint(self.flow.reads(node, where))

    def _side(self, body: Body) -> Side:
        whole = self.flow.closed(body)
        alarms = any(said.kind in ("alarm", "stop") for said in whole.reports)
        return Side(whole.texts, bool(whole.reports or whole.texts), alarms, sorted(map(str, whole.writes)))

    def _drives(self, body: Body) -> bool:
        return not self._feeds.isdisjoint(self.flow.closed(body).writes)

    def _goes_on(self, body: Body) -> bool:
        """Whether a branch goes on with the test, as opposed to reporting on it."""
        whole = self.flow.closed(body)
        ends = any(said.kind != "print" for said in whole.reports)
        checks = any(each in self.flow.carries and each.form != "?:" for each in whole.branchings)
        return self._drives(body) or checks or (whole.takes_time and not ends)

    def _comparison(self, node: Node, where: Where) -> int | None:
        flow, form = self.flow, kind(node)
        sides = sorted(
            ((side, flow.reads(side, where)) for side in (node.left, node.right)),
            key=lambda side: (not flow.carried(side[1]), not flow.steering(side[1])),
        )
        (actual, got), (expected, wanted) = sides
        if not flow.steering(got) or where.target & self._feeds:
            return None
        is_zero = not wanted and not text_of(expected).rpartition("'")[2].strip("sSbBdDhHoO0_")
        if form in RELATIONS:
            if is_zero or not self._is_difference(actual, where):
                return None
            # A difference is right while it is small, unless the bound is a negative one.
            is_larger = form.startswith("Greater") == (actual is node.left)
            return self._tag(node, where, got, "value", is_larger != (kind(bare(expected)) == "UnaryMinus"))
        # Comparing a port with itself checks nothing.
        if text_of(actual) == text_of(expected):
            return None
        expects: Expects = "constant"
        if not flow.carried(got):
            # Whether a count of zero is good is for the comparisons that feed it to show.
            if is_zero or not got & flow.counters:
                return None
            expects = "tally"
        elif wanted and self._is_history(node, got, wanted):
            return None
        elif wanted or self._is_difference(actual, where):
            expects = "value"
        if (above := where.condition) and above.form == "if":
            otherwise, then = above.sides
            steers = self._goes_on(then) or (form in EQUALITIES and self._drives(otherwise))
            if steers and (
                expects != "value" or (form in EQUALITIES and (where.polls or self._drives(then)))
            ):
                return None
            # `if (full == 1) $display(...)` is `if (full)`: nothing in its shape says which way is right.
            is_level = not wanted and literal_level(expected) is not None
            is_name = not wanted and kind(bare(expected)) in ("IdentifierName", "ScopedName")
            is_alone = above.node.elseClause is None and self._side(then).speaks
            if form in EQUALITIES and expects == "constant" and is_alone and (is_level or is_name):
                return None
        is_pure = not any(kind(each) == "Invocation" or "crement" in kind(each) for each in below(expected))
        known = (
            f"({text_of(expected)}) == ({text_of(expected)})" if is_pure and "Wild" not in form else "1'b1"
        )
        number = self._tag(node, where, got, expects, form in COMPARISONS - EQUALITIES, known)
        if number and expects == "constant":
            self.map.comparisons[number].level = not is_zero
        return number

    def _is_history(self, node: Node, got: set[Key], wanted: set[Key]) -> bool:
        """`q !== last_q` looks for a change, and expects nothing."""
        plain = all(kind(bare(side)) == "IdentifierName" for side in (node.left, node.right))
        same = self.flow.carried(got) == self.flow.carried(wanted)
        return plain and same and not any(map(self.flow.is_formal, got | wanted))

    def _tag(
        self, node: Node, where: Where, got: set[Key], expects: Expects, negated: bool, known: str = "1'b1"
    ) -> int | None:
        if where.combinational and expects != "value":
            return None
        number, invert = next(self._numbers), "!" * negated
        found = Comparison(*self._place(node), _names(self.flow.steering(got)), expects, negated)
        found.polls, found.counted = where.polls, not where.combinational
        if above := where.condition:
            inverted = kind(bare(above.condition)) == "UnaryLogicalNot"
            found.asks_mismatch = negated != inverted
            sides = (
                [self._side(body) for body in above.sides[:2]] if above.form != "case" else [Side(), Side()]
            )
            found.mismatch, found.match = sides[::-1] if found.asks_mismatch else sides
        self.map.comparisons[number] = found
        if where.combinational:
            forced = f"{self.top}.{FORCED}[{number}] === 1'b1 && {self.top}.{MODE} != {STRICT}"
            self.edits.wrap(node, f"({forced} ? {self.top}.{MODE} == {WRONG if negated else RIGHT} : (", "))")
        else:
            self.edits.wrap(node, f"({invert}{self.top}.{PROBE}({invert}(", f"), {number}, {known}))")
        return number

    def _decision(self, branching: Branching, compared: list[int]) -> None:
        flow, where, condition = self.flow, branching.where, bare(branching.condition)
        if where.combinational or kind(condition) == "ConditionalPredicate":
            return
        read = flow.data[branching]
        sides = self._side(branching.sides[0]), self._side(branching.sides[1])
        sides[0].alarms |= branching.form == "assert"
        is_guard = branching.form == "if" and not compared and any(map(self._goes_on, branching.sides))
        if not compared and not is_guard and branching in flow.carries:
            compared = self._bare_comparison(branching, condition, sides)
        self._decisions[branching] = number = next(self._numbers)
        self.map.decisions[number] = Decision(
            *self._place(branching.node),
            _names(flow.steers[branching]),
            sides,
            on_data=branching in flow.carries,
            is_guard=is_guard,
            is_bare=all(key in flow.steers for key in read),
            is_positive_flag=not any(
                kind(each) in ("UnaryLogicalNot", "UnaryBitwiseNot", *RELATIONS) for each in below(condition)
            ),
            is_rule=branching in flow.carries
            and (
                len(flow.carries[branching]) > 1 or any(kind(each) in RELATIONS for each in below(condition))
            ),
            flags=levels_of(flow, branching),
            is_nested=bool(
                flow.steering(flow.guards(where) - {each for each, _ in where.guards if each.form == "wait"})
            ),
            comparisons=compared,
            processes=[n for n, body in enumerate(self._bodies) if branching in body.branchings],
        )
        self.edits.wrap(branching.condition, f"{self.top}.{PROBE}(!(!(", f")), {number}, 1'b1)")

    def _bare_comparison(self, branching: Branching, condition: Node, sides: tuple[Side, Side]) -> list[int]:
        """`if (sum ^ want)` and `if (y < low || y > high)` compare without an equals sign."""
        where, joint, atoms = branching.where, kind(condition), [condition]
        while joint in _LOGIC[:2] and (both := next((atom for atom in atoms if kind(atom) == joint), None)):
            atoms = [*(atom for atom in atoms if atom is not both), bare(both.left), bare(both.right)]
        forms = {kind(atom) for atom in atoms}
        expects: Expects = "constant"
        if forms <= RELATIONS and len(atoms) > 1:
            negated = joint == "LogicalOr"
        elif forms.isdisjoint({*RELATIONS, *COMPARISONS, *_LOGIC}) and joint != "LogicalAnd":
            expects, negated = "value", joint != "UnaryBitwiseNor"
            if not all(self._is_difference(atom, where) for atom in atoms):
                return []
        else:
            return []
        number = self._tag(condition, where, self.flow.data[branching], expects, negated)
        assert number
        found = self.map.comparisons[number]
        found.match, found.mismatch = sides if negated else sides[::-1]
        return [number]

    def _case(self, branching: Branching) -> None:
        """A `case` that sorts a value into expected and other is a comparison. One that names it is not."""
        node, where = branching.node, branching.where
        items = [item for item in children(node) if kind(item) == "StandardCaseItem"]
        default = next((item for item in children(node) if kind(item) == "DefaultCaseItem"), None)
        labels = [label for item in items for label in children(item)[:-1]]
        got = self.flow.reads(node.expr, where)
        computed = any(self.flow.reads(label, where) for label in labels)
        speaking = [body for body in branching.sides[1:] if self._side(body).speaks]
        calls = any(kind(each) == "Invocation" for part in (node.expr, *labels) for each in below(part))
        compares = any(kind(each) in COMPARISONS for each in below(node.expr))
        if where.combinational or calls or compares or node.caseKeyword.rawText != "case":
            return
        if not self.flow.carried(got) or any(map(self._goes_on, branching.sides)):
            return
        if len(labels) != 1 and (default is None or not labels or (len(speaking) > 1 and not computed)):
            return
        number, value, first = next(self._numbers), text_of(node.expr), text_of(labels[0])
        expects: Expects = "value" if computed else "constant"
        found = Comparison(*self._place(node), _names(self.flow.carried(got)), expects)
        found.mismatch, found.match = self._side(branching.sides[0]), self._side(branching.sides[1])
        found.asks_mismatch, found.polls = not speaking and default is not None, where.polls
        if not found.asks_mismatch and default is None and found.match.speaks and not computed:
            return
        self.map.comparisons[number] = found
        listed = " || ".join(f"({value}) === ({text_of(label)})" for label in labels)
        unforced = f"{self.top}.{PROBE}({listed}, {number}, 1'b1) == ({listed})"
        self.edits.wrap(node.expr, f"{unforced} ? (", f") : ({listed}) ? ~({value}) : ({first})")

    def _report(self, said: Said) -> None:
        flow, where = self.flow, said.where
        if said.kind == "call" and not self._only_prints(said.name):
            return
        arguments = children(said.call)[1:] if kind(said.call) == "Invocation" else []
        read = {key for argument in arguments for key in flow.reads(argument, where)}
        inner = flow.closed(flow.routines[said.name]) if said.kind == "call" else Body()
        for each in inner.reports:
            read |= {key for key in flow.reads(each.call, each.where) if not flow.is_formal(key)}
        processes = [n for n, body in enumerate(self._bodies) if self._holds(n, said)]
        guards = {key for key in flow.guards(where) if not self._is_list(key)}
        # A process that only waits and then speaks is steered by what it waits for.
        waited = {key for n in processes if not self._bodies[n].writes for key in self._bodies[n].waits_on}
        guards = {key for key in guards if not (isinstance(key, Branching) and key.form == "wait")} | waited
        above = next((guard for guard in reversed(where.guards) if guard[0].form != "wait"), None)
        number = next(self._numbers)
        self.map.reports[number] = Report(
            "print" if said.kind == "call" else said.kind,  # type: ignore[arg-type]
            *self._place(said.statement),
            texts=strings(said.call) + inner.texts,
            outputs=_names(flow.steering(read | guards | flow.guards(where) - _waits(where))),
            decisions=sorted(
                self._decisions[key] for key in flow.upstream(read | guards) if key in self._decisions
            ),
            branch=(self._decisions[above[0]], bool(above[1]))
            if above and above[0] in self._decisions
            else None,
            steered=bool(flow.steering(guards)),
            conditional=above is not None,
            shows_output=bool(flow.carried(read)),
            shows_tally=any(key in flow.steers and key in flow.counters for key in read),
            shown=_names(key for key in read if isinstance(key, tuple)),
            flags=self._flags(where),
            polls=where.polls,
            last=said.last or any(each.kind in ("finish", "stop") for each in inner.reports),
            processes=processes,
        )
        if said.kind == "stop":
            # Verilator takes $stop for an error, and the tag says which it was.
            self.edits.replace(said.call.getFirstToken(), "$finish")
        elif said.name == "$finish_and_return" and arguments and children(arguments[0]):
            code = text_of(arguments[0])
            self.edits.wrap(
                said.statement, f'if ({code} !== 0) $fatal(1, "exit code %0d", {code}); else ', ""
            )
        if said.name.startswith(("$monitor", "$strobe")) and arguments and children(arguments[0]):
            self.edits.replace(arguments[0].openParen, f'("<<{number}@%0d>>", $simtime, ')
            self.edits.replace(arguments[0].closeParen, ', "<</>>")')
        else:
            self.edits.wrap(said.statement, f"begin {_mark(number)} ", ' $write("<</>>"); end')

    def _holds(self, process: int, said: Said) -> bool:
        own = self.flow.processes[process][2]
        return own in said.where.bodies or said in self._bodies[process].reports

    def _is_list(self, key: Key) -> bool:
        """A `case` in which several items speak gives names to values."""
        if not isinstance(key, Branching) or key.form != "case":
            return False
        return sum(self._side(body).speaks for body in key.sides[1:]) > 1

    def _only_prints(self, routine: str) -> bool:
        """Such a task prints titles and failures alike, so its callers are the places that count."""
        whole = self.flow.closed(self.flow.routines[routine])
        judges = any(each in self.flow.steers for each in whole.branchings)
        return bool(whole.reports) and not whole.takes_time and not judges

    def _process(self, number: int, form: str, statement: Node) -> None:
        body, flow = self._bodies[number], self.flow
        judging = [each for each in body.branchings if each in flow.steers and each.form != "wait"]
        found = Process(
            checks=bool(judging),
            compares=any(each in flow.carries for each in judging),
            waits=bool(flow.steering(body.waits_on)),
            is_branch=form == "branch"
            or any(kind(each) == "ParallelBlockStatement" for each in below(statement)),
            texts=body.texts + ["ERROR" for said in body.reports if said.kind == "alarm"],
        )
        self.map.processes[number] = found
        if form in ("InitialBlock", "branch") and not body.endless and (found.checks or found.waits):
            start, end = next(self._numbers), next(self._numbers)
            self.map.reports[start] = Report("start", *self._place(statement), processes=[number])
            self.map.reports[end] = Report("end", *self._place(statement), processes=[number])
            self.edits.wrap(statement, f"begin {_mark(start, '<</>>')} ", f" {_mark(end, '<</>>')} end")


def _waits(where: Where) -> set[Key]:
    return {each for each, _ in where.guards if each.form == "wait"}


def _mark(number: int, then: str = "") -> str:
    return f'$write("<<{number}@%0d>>{then}", $simtime);'


def _names(keys: Iterable[Any]) -> list[str]:
    return sorted({key[1] for key in keys})


def _module_name(unit: Node) -> str:
    return str(unit.header.name.valueText) if kind(unit) == "ModuleDeclaration" else ""


if __name__ == "__main__":
    asked = json.load(sys.stdin)
    request = Request(**asked["request"])
    sys.setrecursionlimit(10_000)
    parsed = Probe(request, asked["systemverilog"], asked["defines"])
    # A syntax error may be a slip that simulators forgive. If it spoils the tags, the build shows that.
    json.dump(asdict(Tagger(parsed, str(request.top), asked["design"]).tag()), sys.stdout)
