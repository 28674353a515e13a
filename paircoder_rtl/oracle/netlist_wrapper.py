"""Verilog that puts a synthesized netlist where a test expects the design."""

from typing import Literal

from paircoder_rtl.design.model import Parameters
from paircoder_rtl.design.outline import Unit, without_modules
from paircoder_rtl.design.values import escaped, literal
from paircoder_rtl.netlist.clocks import clock_nets
from paircoder_rtl.netlist.model import Wire
from paircoder_rtl.netlist.synthesis import NETLIST_TOP, Synthesis
from paircoder_rtl.oracle.job import Job

ADDED = ""
"""The key, among replaced files, of text that is compiled after them all."""
_PASSES = 4
"""Rounds of non-blocking assignments in which the gates, whose clock comes later, catch up with the RTL."""
_Outputs = Literal["driven", "forced", "compared"]


def alone(job: Job, synthesis: Synthesis, parameters: Parameters, settled: bool = False) -> dict[str, str]:
    """The netlist under the design's name, with its ports and parameters but none of its inner signals."""
    values = {**job.elaboration.parameters, **parameters}
    # Local parameters are known only at the shipped values.
    local = job.elaboration.local_parameters if job.is_shipped(parameters) else {}
    ports = synthesis.elaborated.ports
    lines = [f"module {job.top}({', '.join(map(escaped, ports))});"]
    lines += [f"parameter {escaped(key)} = {literal(value)};" for key, value in values.items()]
    lines += [f"localparam {escaped(key)} = {literal(value)};" for key, value in local.items()]
    lines += [f"{port.direction} wire {shape(port)} {escaped(key)};" for key, port in ports.items()]
    lines += _instance(synthesis, settled, "driven")
    added = "\n".join([*lines, "endmodule", synthesis.netlist.read_text(encoding="utf-8", errors="replace")])
    if _is_bare(job):
        # The design's other modules go too: a simulator that refused one of them must not see it.
        return {**dict.fromkeys(job.sources.code(), ""), ADDED: added}
    name, _ = _top(job)
    return {name: without_modules(job.sources.text(name), [job.top]), ADDED: added}


def embedded(job: Job, synthesis: Synthesis, outputs: _Outputs) -> dict[str, str]:
    """The design as written, so that a test finds every inner name, with the netlist inside it."""
    name, top = _top(job)
    text, last = job.sources.text(name), top.closing_at
    inside = " ".join(_instance(synthesis, settled=True, outputs=outputs))
    return {
        name: f"{text[:last]} {inside} {text[last:]}",
        ADDED: synthesis.netlist.read_text(encoding="utf-8", errors="replace"),
    }


def _is_bare(job: Job) -> bool:
    """Whether no test has Verilog of its own, which might use the design's packages, macros or modules."""
    return all(
        test.sources.order == job.sources.order and test.test.is_cocotb and test.test.top in (None, job.top)
        for test in job.tests
    )


def _instance(synthesis: Synthesis, settled: bool, outputs: _Outputs) -> list[str]:
    """`settled` reads an undriven input as 0, as a pin would, and lets the logic settle before a clock edge.

    RTL takes `if (x)` as false where gates pass the X on, and sees an input that changes with the clock
    sooner than gates do. Gates may also glitch an output for no time, which a test that waits for its edge
    would see. None of these is a fault of the design.
    """
    clocks = set(clock_nets(synthesis.elaborated))
    lines, connections = [], []
    for index, (name, port) in enumerate(synthesis.elaborated.ports.items()):
        outer, inner, width = escaped(name), f"paircoder_{index}", len(port.bits)
        if port.direction == "input" and settled:
            known = f"paircoder_known_{index}"
            lines.append(
                f"function [{width - 1}:0] {known}(input [{width - 1}:0] bits); integer i; "
                f"for (i = 0; i < {width}; i = i + 1) {known}[i] = bits[i] === 1'b1; endfunction"
            )
            if clocks.intersection(port.bits):
                lines.append(f"reg [{width - 1}:0] {inner}; always @({outer}) {inner} <= {outer};")
            else:
                lines.append(f"wire [{width - 1}:0] {inner} = {known}({outer});")
        elif port.direction == "output" and outputs == "compared":
            lines += _comparison(outer, inner, width)
        elif port.direction == "output" and settled:
            steady = f"paircoder_steady_{index}"
            lines += [
                f"wire [{width - 1}:0] {inner}; reg [{width - 1}:0] {steady};",
                f"`ifdef VERILATOR always @* {steady} = {inner};",
                f"`else always begin #0 {steady} = {inner}; @({inner}); end `endif",
                f"{'initial force' if outputs == 'forced' else 'assign'} {outer} = {steady};",
            ]
        else:
            inner = outer
        connections.append(f".{outer}({inner})")
    return [*lines, f"{NETLIST_TOP} paircoder_gates({', '.join(connections)});"]


def _comparison(outer: str, inner: str, width: int) -> list[str]:
    """Stop the run once a bit of the gates settles at another value than the RTL's, unless that is X."""
    return [
        f"wire [{width - 1}:0] {inner}; wire [{width - 1}:0] {inner}_rtl = {outer};",
        f"reg {inner}_pass = 0; integer {inner}_bit;",
        f"always begin repeat ({_PASSES}) begin {inner}_pass <= !{inner}_pass; @({inner}_pass); end",
        f"#0 for ({inner}_bit = 0; {inner}_bit < {width}; {inner}_bit = {inner}_bit + 1)",
        f"if ({inner}_rtl[{inner}_bit] !== 1'bx && {inner}_rtl[{inner}_bit] !== {inner}[{inner}_bit])",
        f"$fatal; @({inner} or {inner}_rtl); end",
    ]


def shape(port: Wire) -> str:
    left, right = port.index(len(port.bits) - 1), port.index(0)
    return "signed " * port.signed + ("" if left == right == 0 else f"[{left}:{right}]")


def _top(job: Job) -> tuple[str, Unit]:
    if found := job.sources.declaration(job.top, *job.elaboration.modules[job.top]):
        return found
    raise LookupError(job.top)
