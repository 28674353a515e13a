"""Seeded random properties on a random trace: the cycles at which each fails, by us and by two judges."""

import random
import re
from typing import NamedTuple

from paircoder_rtl.formal.machine import Machine
from paircoder_rtl.oracle.checks import Checks
from paircoder_rtl.oracle.formal.view import View
from paircoder_rtl.sim.simulator import build
from tests.formal.support import design, job_of

WIDTHS = {"rst": 1, "a": 1, "b": 1, "c": 1, "v": 3}
QUIET_CYCLES = 4
"""Of reset with all else at 0, since what `$past` gives before the first tick is open."""
BOOLEANS = (
    *("a", "b", "c", "!a", "!b", "(a || c)", "(b && !c)", "(v > 2)", "$past(a)", "$past(b, 2)"),
    *("$rose(a)", "$fell(b)", "$rose(v[0])", "$stable(c)", "$stable(v)", "$changed(b)"),
    *("$onehot(v)", "$onehot0(v)", "(v != $past(v))"),
)
ONCE = range(1, 2)
NAMED = """
  sequence then_next(x, y); x ##1 y; endsequence
  property answered(x, y); x |=> y; endproperty
"""


class Step(NamedTuple):
    """`##[delay] boolean [*times]`"""

    delay: range
    boolean: str
    times: range


class Property(NamedTuple):
    left: list[Step]
    gap: int
    right: list[Step]
    is_disabled: bool

    def __str__(self):
        both = [_text(self.left), _text(self.right)]
        is_named = self.gap and all(text in BOOLEANS for text in both)
        body = "answered({}, {})" if is_named else "{} |=> {}" if self.gap else "{} |-> {}"
        return "disable iff (rst) " * self.is_disabled + body.format(*both)

    @property
    def misleads_verilator(self):
        """Version 5.052 follows one branch of most ranges, and loses attempts of longer sequences."""
        branches = any(it.delay[1:] for it in (*self.left, *self.right[:-1]))
        is_long = len(self.right) > 2 or (self.left[0].delay[0] and len(self.right) > 1)
        return bool(branches or is_long or any(it.times[1:] for it in self.right))

    def failing_cycles(self, is_true, cycles):
        """Straight from the standard: each attempt by itself, with no automaton."""
        found = set()
        for start in range(QUIET_CYCLES, cycles - 25):
            for end in _run(self.left, start, is_true)[0]:
                matches, deaths = _run(self.right, end + self.gap, is_true)
                if not matches:
                    was_reset = any(is_true("rst", cycle) for cycle in range(start, max(deaths) + 1))
                    found |= set() if self.is_disabled and was_reset else {max(deaths)}
        return found


def _text(steps):
    def count(span):
        return f"{span[0]}:{span[-1]}" if span[1:] else span[0]

    if [(it.delay, it.times) for it in steps] == [(range(1), ONCE), (ONCE, ONCE)]:
        return f"then_next({steps[0].boolean}, {steps[1].boolean})"
    words = []
    for delay, boolean, times in steps:
        words += [f"##[{count(delay)}]" if delay[1:] else f"##{delay[0]}"] * bool(words or delay[-1])
        words += [boolean, *[f"[*{count(times)}]"] * (times != ONCE)]
    return " ".join(words)


def _run(steps, start, is_true):
    """The cycles at which a sequence matches, and those at which a thread of it dies."""
    ends, deaths = {start}, set()
    for delay, boolean, times in steps:
        starts, ends = {end + wait for end in ends for wait in delay}, set()
        for first in starts:
            for cycle in range(first, first + times[-1]):
                if not is_true(boolean, cycle):
                    deaths.add(cycle)
                    break
                ends |= {cycle} if cycle - first + 1 in times else set()
    return ends, deaths


def properties(seed, count):
    pick = random.Random(seed)

    def span(least, plain):
        low = pick.randint(least, 2)
        return pick.choice([plain, plain, range(low + 1, low + 2), range(low, low + pick.randint(2, 3))])

    def sequence(most):
        steps = [Step(span(0, range(1)), pick.choice(BOOLEANS), ONCE)]
        steps += [Step(span(0, ONCE), pick.choice(BOOLEANS), ONCE) for _ in range(pick.randint(0, most))]
        # One step may repeat, where no delay before it is a range.
        at = pick.randrange(len(steps))
        if not any(it.delay[1:] for it in steps):
            steps[at] = steps[at]._replace(times=span(1, ONCE))
        return steps

    return [
        Property(sequence(1), pick.getrandbits(1), sequence(2), pick.random() < 0.5) for _ in range(count)
    ]


def trace(seed, cycles):
    pick = random.Random(seed)
    rows = [dict.fromkeys(WIDTHS, 0) | {"rst": 1}] * QUIET_CYCLES
    for _ in range(cycles):
        row = {name: pick.getrandbits(width) for name, width in WIDTHS.items()}
        rows.append(row | {"rst": int(pick.random() < 0.05)})
    return rows


def compared(folder, asked, rows):
    """For each property, the cycles at which it fails: by us, by Verilator, and by the standard.

    The last reads the value of each boolean from Verilator.
    """
    plain = ["rst", *BOOLEANS]
    texts = [*plain, *map(str, asked)]
    ports = ", ".join(f"input [{width - 1}:0] {name}" for name, width in WIDTHS.items())
    checks = "".join(
        f'  p{n}: assert property (@(posedge clk) {text}) else $display("broken {n} %0d", $time / 10);\n'
        for n, text in enumerate(texts)
    )
    source = design(folder, f"module top(input clk, {ports});{NAMED}{checks}endmodule\n", "top.sv")
    ours, theirs = _lowered(source, rows), _simulated(folder, rows)
    window = set(range(QUIET_CYCLES + 25, len(rows) - 25))

    def is_true(boolean, cycle):
        return (plain.index(boolean), cycle) not in theirs

    for n, each in enumerate(asked, len(plain)):
        sides = ({cycle for m, cycle in side if m == n} for side in (ours, theirs))
        yield each, *(cycles & window for cycles in (*sides, each.failing_cycles(is_true, len(rows))))


def _lowered(source, rows):
    model = View(job_of(source, Checks(formal=True)), [], own=True).model(0)
    assert not any(watch.unsupported for watch in model.watches)
    machine = Machine(model.circuit, model.watches)
    goals = {int(it.statement.label[1:]): machine.goal(it, it.hit) for it in model.watches}
    places = {node: (name, n) for name in WIDTHS for n, node in enumerate(machine.inputs[name])}
    columns = [places.get(node) for node in machine.aig.inputs]
    steps = [[row[it[0]] >> it[1] & 1 if it else 0 for it in columns] for row in rows]
    run = enumerate(machine.aig.run(steps))
    return {(n, cycle) for cycle, values in run for n, goal in goals.items() if values[goal]}


def _simulated(folder, rows):
    words = ("".join(f"{row[name]:0{width}b}" for name, width in WIDTHS.items()) for row in rows)
    (folder / "rows.txt").write_text("\n".join(words) + "\n")
    (folder / "bench.sv").write_text(f"""module bench;
  reg clk = 0; {" ".join(f"reg [{width - 1}:0] {name};" for name, width in WIDTHS.items())}
  reg [{sum(WIDTHS.values()) - 1}:0] rows [0:{len(rows) - 1}];
  top it(.*);
  initial begin
    $readmemb("rows.txt", rows);
    foreach (rows[n]) begin {{{", ".join(WIDTHS)}}} = rows[n]; #4 clk = 1; #4 clk = 0; #2; end
    $finish;
  end
endmodule
""")
    quickly = ["--output-split", "0", "-CFLAGS", "-O0"]
    done = build(folder, "verilator", ["top.sv", "bench.sv"], "bench", flags=quickly).run(60)
    assert done.ok, done.output[-500:]
    return {(int(n), int(cycle)) for n, cycle in re.findall(r"broken (\d+) (\d+)", done.output)}
