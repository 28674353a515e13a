"""A netlist, changed so that a simulator starts it as a configured FPGA starts."""

import re

_EDGE = r"(?:pos|neg)edge [^()]*"
# always @(posedge clk, negedge rst_n) if (!rst_n) q <= 1'h1;
_ASYNCHRONOUS = re.compile(rf"always @\({_EDGE}(?:,| or) {_EDGE}\)\s+(if \([^()]*\)\s+[^;()]*<=[^;]*;)")
_CLOCKED = re.compile(rf"always @\s?\(({_EDGE})\)")


def configured(bench: str, netlist: str) -> str:
    """Nets leave X at time 0, which a simulator takes for edges. On a chip they just have their levels.

    So flip-flops begin to listen at time 1, and an asynchronous reset that is held from the start acts then.
    The bench must do nothing before time 2.
    """
    netlist = re.sub(r"`timescale.*", "", netlist)
    netlist = _ASYNCHRONOUS.sub(lambda block: f"initial #1 {block[1]}\n{block[0]}", netlist)
    return f"`timescale 1ns/1ps\n{bench}\n" + _CLOCKED.sub(r"initial #1 forever @(\1)", netlist)


def configured_for_verilator(bench: str, netlist: str) -> str:
    """The same with a flag, as each process that waits costs Verilator a coroutine."""
    netlist = re.sub(r"`timescale.*", "", netlist)
    netlist = _ASYNCHRONOUS.sub(lambda block: f"always @(posedge power::on) {block[1]}\n{block[0]}", netlist)
    netlist = _CLOCKED.sub(r"always @(\1) if (power::on)", netlist)
    bench = bench.replace("endmodule", "  initial #1 power::on = 1;\nendmodule", 1)
    return (
        f"`timescale 1ns/1ps\n// verilator tracing_off\npackage power; bit on; endpackage\n{bench}\n{netlist}"
    )
