"""Load a built harness into a board, real or virtual, and play vectors on it."""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from paircoder_rtl.fpga import programmers
from paircoder_rtl.fpga.harness import gateware, unpacking, virtual
from paircoder_rtl.fpga.harness.building import Built, Target
from paircoder_rtl.fpga.harness.dut import HarnessLimit
from paircoder_rtl.fpga.harness.link import BAUD, Line, Link, LinkError, Mismatch, open_port
from paircoder_rtl.fpga.harness.protocol import BITS_PER_BYTE, BURST_VECTORS, Vector, short_runs
from paircoder_rtl.toolchain import progress

VIRTUAL = "virtual"
Kind = Literal["physical", "bitstream", "netlist"]

_CYCLES_SIMULATED_EACH_SECOND = {"bitstream": 40_000, "netlist": 5_000, "compiled": 200_000}
"""For a small design. Good only for telling seconds from hours."""
_WORTH_COMPILING = 15
"""Seconds on Icarus. Verilator takes about ten to build a harness."""
_HOPELESS = 2
"""An estimate this many times the time limit is not worth the wait."""
_GREETING_BYTES = 200
_REAPPEAR_SECONDS = 5


@dataclass(frozen=True)
class Played:
    kind: Kind
    mismatch: Mismatch | None
    retries: int
    why_netlist: str = ""


def play(
    built: Built, vectors: Sequence[Vector], target: Target, where: str, notify: Callable[[str], None]
) -> Played:
    """`where` is `virtual` or a serial port. Trouble with the board raises UnavailableError."""
    plan, board = built.plan, target.board
    wire_bytes = len(plan.wiring.layout.pack(vectors)) + _GREETING_BYTES
    steps = sum(vector.times for vector in vectors)
    cycles = wire_bytes * BITS_PER_BYTE * plan.divider + steps * plan.pace * board.clock.mhz / built.mhz(
        board
    )
    kind: Kind
    if where == VIRTUAL:
        model = unpacking.model_of(built.build, board, gateware.TOP, target.pads, target.timeout)
        kind, why_netlist = model.kind, model.why_netlist
        power, seconds = _virtual_board(built, model, target, cycles, steps)
    else:
        kind, why_netlist, seconds = "physical", "", cycles / (board.clock.mhz * 1e6)
        power = _physical_board(built, target, where, notify)
    place = describe(kind, board.name)
    notify(f"{steps} steps in {wire_bytes} bytes: expect about {max(seconds, 1):.0f} s on {place}")
    with power as line, progress.working("bytes played", total=wire_bytes, expected=seconds) as work:
        link = Link(line, plan.wiring.layout, plan.identifier)
        work.count = lambda: link.taken
        return Played(kind, link.run(vectors), link.retries, why_netlist)


def _virtual_board(
    built: Built, model: unpacking.Model, target: Target, cycles: float, steps: int
) -> tuple[contextlib.AbstractContextManager[Line], float]:
    """With the seconds to expect."""
    folder, divider, mhz = built.build.folder, built.plan.divider, target.board.clock.mhz
    if built.plan.pll:
        # Its clock runs all the time, on less of the harness.
        cycles *= 1 + built.plan.pll.mhz / mhz / 2
    seconds, quickest = (cycles / _CYCLES_SIMULATED_EACH_SECOND[way] for way in (model.kind, "compiled"))
    made = None
    if seconds > min(_WORTH_COMPILING, target.timeout / 2) and quickest <= _HOPELESS * target.timeout:
        made = virtual.compiled(model.verilog, gateware.TOP, folder, divider, target.timeout)
    if not made and seconds > _HOPELESS * target.timeout:
        raise HarnessLimit(
            f"its {steps} steps would take at least {quickest:.0f} s on a virtual board; raise --timeout, "
            "scale the design down with a parameter, or use a real board"
        )
    power = virtual.virtual_board(model.verilog, gateware.TOP, folder, mhz, divider, target.timeout, made)
    return power, quickest if made else seconds


def require_port(where: str) -> None:
    """So that a mistyped port costs neither a build nor the design in a board's flash."""
    if where != VIRTUAL:
        with open_port(where):
            pass


def describe(kind: Kind, board: str) -> str:
    return f"a physical {board}" if kind == "physical" else f"a simulation of the {board} {kind}"


def cycles_at_full_rate(vectors: Sequence[Vector]) -> int:
    """In bursts, the clock edges that come one period after another edge."""
    count, ticked = 0, False
    for number, run in enumerate(short_runs(vectors)):
        if run.tick:
            count += run.times - (not ticked or number % BURST_VECTORS == 0)
        ticked = run.tick
    return count


@contextlib.contextmanager
def _physical_board(built: Built, target: Target, name: str, notify: Callable[[str], None]) -> Iterator[Line]:
    assert built.build.bitstream
    loading = programmers.plan(target.board, built.build.bitstream)
    notify(loading.notice)
    programmers.load(loading)
    # Where one USB chip both programs and carries the UART, its port vanishes while the programmer has it.
    deadline = time.monotonic() + _REAPPEAR_SECONDS
    while True:
        try:
            port = open_port(name)
            break
        except LinkError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)
    with port:
        yield Line(port, BAUD)
