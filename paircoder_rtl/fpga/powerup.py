"""Does the pinned design come alive from configuration, with nobody pressing reset?"""

import re
from pathlib import Path

from paircoder_rtl.design.sources import Sources
from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.fpga import flow, primitives
from paircoder_rtl.fpga.board_top import RESET_MICROSECONDS, TOP, BoardTop, pin_name
from paircoder_rtl.fpga.pinmap import Connection
from paircoder_rtl.netlist.cones import upstream
from paircoder_rtl.netlist.model import Cell, Netlist, nets
from paircoder_rtl.netlist.resets import resets
from paircoder_rtl.sim.simulator import own_bench
from paircoder_rtl.verdict import Finding, clip

IDLE_CYCLES = 1000
BUSY_CYCLES = 2000
_RESET_CYCLES = 4000
# With no clock pin, the clock may be the iCE40's 10 kHz oscillator.
_RESET_CYCLES_UNCLOCKED = 200_000

_BENCH = """\
`timescale 1ns / 1ps
module paircoder_bench;
  integer cycle = 0, seed = {seed};
  reg busy = 0;
{signals}
  paircoder_reference written ({written});
  {top} mapped ({mapped});
  wire running = {running};
  initial begin
    // Off the clocks' edges, so that both copies see each change on the same side of one.
    #0.137;
    repeat ({reset_cycles}) if (running !== 1'b1) #{period};
{held}
    for (cycle = 0; cycle < {idle} + {busy}; cycle = cycle + 1) begin
      busy = cycle >= {idle};
{stimulus}
      #{period};
{checks}
    end
    $display("paircoder done");
    $finish;
  end
endmodule
"""


def unreset_state(design: Netlist, top: BoardTop, sources: Sources) -> list[Finding]:
    """Registers that only some input puts in their starting state, in a design with no power-on reset."""
    if top.resets:
        return []
    initial = design.initial_values()
    return [
        _needs_reset(design, cell, reset.port, bit, sources)
        for cell, (reset, values) in resets(design).items()
        for bit in [
            q for q, value in zip(cell.drives, values, strict=False) if value == "1" and q not in initial
        ][:1]
    ]


def _needs_reset(design: Netlist, cell: Cell, port: str, bit: int, sources: Sources) -> Finding:
    name = next(iter(design.labels_of(bit)), "a register")
    place = cell.place
    return Finding(
        rule="dead-at-power-up",
        message=f"{name} powers up as 0, and only {port} sets it to its starting value. "
        f"If {port} is a reset, map it with --pin {port}=reset (or reset+btn0); otherwise give the "
        "register an initial value",
        file=sources.origin(place[0]) if place else None,
        line=place[1] if place else None,
    )


def constant_outputs(mapped: Netlist) -> list[Finding]:
    outputs = mapped.port_labels("output", "inout").values()
    # A pad's buffer or an LED driver may stand between a constant and the pin.
    sources = (mapped.drivers.get(bit) for bit in upstream(mapped, nets(outputs)))
    if any(cell is None or not cell.is_logic for cell in sources):
        return []
    message = (
        "with these pins and parameters no output can ever change, and synthesis left nothing. Look for an "
        "input tied to the wrong level, or a counter too narrow for the real clock"
    )
    return [Finding(rule="dead-at-power-up", message=message)]


def simulate(folder: Path, top: BoardTop, *, seed: int, timeout: float) -> list[Finding]:
    """Run the mapped netlist beside the design as written: inputs idle, then all but the resets at random."""
    netlists = "\n".join(
        (folder / name).read_text(errors="replace") for name in (flow.REFERENCE, flow.NETLIST)
    )
    (folder / "cells.v").write_text(primitives.library(top.pins.board.family, netlists))
    outcome = own_bench(folder, "paircoder_bench", _bench(top, seed) + netlists, timeout, ["cells.v"]).run(
        timeout
    )
    said = re.search(r"^paircoder (done|held|differs)(?: (\d+) (\d+))?$", outcome.output, re.MULTILINE)
    if said is None:
        why = f"it ran for over {timeout:g} s" if outcome.timed_out else clip(outcome.output.strip(), 400)
        raise UnavailableError(f"The simulation from power-up did not finish: {why}")
    if said[1] == "done":
        return []
    bit = top.pins.connections[int(said[2])]
    if said[1] == "held":
        message = (
            f"{bit.label} is never released with the board idle: it is on {bit}. A button needs no ~ to be a "
            "reset, a plain pin needs a pull resistor, and a reset must not stop its own clock"
        )
        return [Finding(rule="held-in-reset", message=message)]
    message = (
        f"{said[3]} cycles after power-up, {bit.label} of the mapped netlist differs from the design as "
        "written. Look for a state machine with no reset, or logic that depends on X"
    )
    return [Finding(rule="dead-at-power-up", message=message)]


def _idle(bit: Connection, top: BoardTop) -> int:
    """The level on an input pin that nobody touches. Where nothing says, a reset rests and others are 0."""
    assert bit.resource
    site = bit.resource.pad.site
    wired = next((r for r in top.pins.board.resources.values() if r.pad.site == site), bit.resource)
    if wired.kind in ("button", "switch"):
        return int(wired.active_low)
    if pull := bit.resource.pad.pull or wired.pad.pull:
        return int(pull == "up")
    return 0 if bit.reset_level is None else 1 ^ bit.reset_level ^ bit.inverted


def floating_resets(top: BoardTop) -> list[str]:
    """Reset ports on pins whose level at rest the board file does not know."""
    known = {r.pad.site for r in top.pins.board.resources.values() if r.kind in ("button", "switch", "uart")}
    return [
        bit.label
        for bit in top.pins.connections
        if bit.label in top.resets
        and bit.resource
        and bit.resource.pad.site not in known
        and not bit.resource.pad.pull
    ]


def _bench(top: BoardTop, seed: int) -> str:
    numbered = list(enumerate(top.pins.connections))
    pins = {pin_name(bit): (n, bit) for n, bit in numbered if bit.resource}
    resting = {pin_name(bit) for _, bit in numbered if bit.label in top.resets}
    signals, stimulus, checks = [], [], []
    for pin, (n, bit) in pins.items():
        if bit.port.direction != "input":
            # A difference must last 1 ns, which a race between the two copies does not.
            signals += [
                f"  wire written_{pin}, mapped_{pin};",
                f"  wire #1 differs_{pin} = (written_{pin} ^ mapped_{pin}) === 1'b1;",
            ]
            checks.append(
                f'      if (differs_{pin}) begin $display("paircoder differs {n} %0d", cycle); $finish; end'
            )
            continue
        signals += [
            f"  reg {pin} = {_idle(bit, top)};",
            f"  wire written_{pin} = {pin}, mapped_{pin} = {pin};",
        ]
        if pin in top.clocks:
            signals.append(f"  always #{500 / top.clocks[pin]:.3f} {pin} = !{pin};")
        elif pin not in resting:
            stimulus.append(f"      if (busy && $random(seed) % 16 == 0) {pin} = !{pin};")
    released = {n: f"written.{top.resets[bit.label]}" for n, bit in numbered if bit.label in top.resets}
    mhz = min(top.clocks.values(), default=12)
    return _BENCH.format(
        top=TOP,
        seed=seed,
        signals="\n".join(signals),
        written=", ".join(f".{pin}(written_{pin})" for pin in pins),
        mapped=", ".join(f".{pin}(mapped_{pin})" for pin in pins),
        running=" && ".join(released.values()) or "1'b1",
        reset_cycles=_RESET_CYCLES + round(8 * RESET_MICROSECONDS * mhz)
        if top.clocks
        else _RESET_CYCLES_UNCLOCKED,
        period=f"{2 * round(500 / mhz, 3):.3f}",
        held="\n".join(
            f'    if ({wire} !== 1\'b1) begin $display("paircoder held {n} 0"); $finish; end'
            for n, wire in released.items()
        ),
        idle=IDLE_CYCLES,
        busy=BUSY_CYCLES,
        stimulus="\n".join(stimulus),
        checks="\n".join(checks),
    )
