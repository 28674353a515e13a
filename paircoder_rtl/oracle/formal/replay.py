"""A trace as a cocotb test, which fails for as long as the design breaks the property on those inputs.

No simulator reads every assertion, and `ifdef FORMAL hides their helper logic. So the test carries the
property as gates, and feeds them the design's own signals.
"""

import re
import textwrap
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, replace
from importlib.resources import files
from itertools import islice

from paircoder_rtl.formal.explicit import PAD, UnprovableError
from paircoder_rtl.formal.machine import Machine
from paircoder_rtl.formal.traces import Trace
from paircoder_rtl.oracle.formal.proving import MEMORY_BITS, Decided
from paircoder_rtl.oracle.job import Job

_TURNS = 20
"""Of a loop that can go on for ever."""
_MOST_GATES = 200_000
# Simulators do not agree on the names of generate blocks.
_REACHABLE = re.compile(r"(?!.*genblk)[A-Za-z_]\w*(\.[A-Za-z_]\w*)*")


@dataclass(frozen=True)
class Replay:
    text: str
    reads: list[str]
    """The signals that the property itself looks at."""


def replay_of(job: Job, decided: Decided, trace: Trace) -> Replay:
    synthesis, view, statement = job.synthesis(), decided.view, decided.watch.statement
    inner = synthesis.elaborated.nets if synthesis.is_elaborated else {}
    visible = {port.name for port in job.ports} | set(filter(_REACHABLE.fullmatch, inner))
    wait = decided.watch.waits_for_reset
    circuit, watches = job.once(
        ("observers", view, wait), lambda: view.observers(visible, MEMORY_BITS[1], wait=wait)
    )
    circuit = copy(circuit)
    circuit.registers = [
        replace(it, initial=max((trace.first_state.get(name, 0) for name in it.aliases), default=0))
        if it.initial is None
        else it
        for it in circuit.registers
    ]
    binding = {id(each.statement) for each in decided.assumptions}
    own = [each for each in watches if each.statement is statement]
    machine = Machine(
        circuit, [*own, *(it for it in watches if id(it.statement) in binding)], as_observer=True
    )
    aig = machine.aig
    broken = aig.any(machine.goal(each, each.hit) for each in own)
    met = aig.any([machine.allowed ^ 1, *(machine.at_tick(each, each.hit ^ 1) for each in own)])
    nodes = aig.cone([broken, met])
    if len(nodes) > _MOST_GATES:
        raise UnprovableError("the property is too large to replay")
    used = {name: bits for name, bits in machine.inputs.items() if any(bit in nodes for bit in bits)}
    used = {name: bits for name, bits in used.items() if set(bits) <= set(aig.inputs)}
    inputs = [port.name for port in job.ports if port.direction == "input" and port.name in trace.widths]
    moments = list(trace.moments(again=_TURNS))
    driven = [*inputs, *(name for name in used if name[0] == "$" and not name.startswith(PAD))]
    changes, before = [], dict[str, int]()
    for _, values in moments:
        now = {name: values.get(name, 0) for name in driven}
        changes.append({name: value for name, value in now.items() if before.get(name) != value})
        before = now
    assert decided.judged
    constants = {
        "PROPERTY": repr(decided.result.name + f": {decided.rule.text}" * bool(decided.rule.text)),
        "CLOCKS": repr(sorted({name for name, _ in decided.judged.machine.clock_ports()} & set(inputs))),
        "POWER_UP": repr({name: value for name, value in trace.power_up.items() if name in visible or value}),
        "CHANGES": "[\n" + "".join(f"    {each!r},\n" for each in changes) + "]",
        "LOOP": repr(None if trace.loop is None else [step for step, _ in moments].index(trace.loop) + 1),
        "SIGNALS": repr({name: (bits[0], len(bits)) for name, bits in used.items()}),
        "GATES": _wrapped("[]", (f"({gate},{a},{b})" for (a, b), gate in aig.gates.items() if gate in nodes)),
        "REGISTERS": _wrapped("{}", (f"{node}:{data}" for node, data in aig.next.items() if node in nodes)),
        "BROKEN, MET": f"{broken}, {met}",
    }
    template = (files(__package__) / "replay_test.txt").read_text(encoding="utf-8")
    text = re.sub(
        r"(?m)^([A-Z_, ]+) = \.\.\.$", lambda found: f"{found[1]} = {constants[found[1]]}", template
    )
    looked_at = circuit.behind(each.hit for each in own)
    reads = (
        name for name, bits in circuit.inputs.items() if name in visible and looked_at.intersection(bits)
    )
    return Replay(text, list(islice(reads, 64)))


def _wrapped(brackets: str, items: Iterable[str]) -> str:
    lines = textwrap.wrap(", ".join(items), 106, break_long_words=False, break_on_hyphens=False)
    return "\n    ".join([brackets[0], *lines]) + f"\n{brackets[1]}"
