"""How much of the UART's byte rate carries vectors, in the simulated time of a virtual board.

The harness is built for the board and read back from its bitstream. The whole exchange counts: the greeting,
framing, waits and the final proof that the comparison works. Replies are late, as from a USB bridge.

    python benchmarks/link_rate.py [--vectors 10000] [--board icebreaker]
"""

import argparse
import random
import sys
import tempfile
from collections import deque
from pathlib import Path

from paircoder_rtl.fpga.boards import load_board
from paircoder_rtl.fpga.harness import building, gateware, unpacking, virtual
from paircoder_rtl.fpga.harness.dut import examine
from paircoder_rtl.fpga.harness.link import BAUD, Line, Link
from paircoder_rtl.fpga.harness.protocol import BITS_PER_BYTE, Vector
from paircoder_rtl.toolchain import programs, sandbox

WIDTH = 16
BRIDGE_SECONDS = 0.016
"""The default latency timer of an FTDI bridge."""
TIMEOUT = 3600
DESIGN = f"""module accumulator(input clk, input [{WIDTH - 1}:0] d, output reg [{WIDTH - 1}:0] q = 0);
  always @(posedge clk) q <= q + d;
endmodule
"""


class SlowBridge:
    def __init__(self, line: Line, delay: float) -> None:
        self.line, self.delay = line, delay
        self.held: deque[tuple[float, bytes]] = deque()

    def write(self, data: bytes) -> None:
        self.line.port.write(data)

    def read(self, size: int) -> bytes:
        if data := self.line.port.read(size):
            self.held.append((self.line.now() + self.delay, data))
        due = b""
        while self.held and self.held[0][0] <= self.line.now():
            due += self.held.popleft()[1]
        return due


def random_vectors(count: int) -> list[Vector]:
    chance, total, vectors = random.Random(1), 0, []
    for _ in range(count):
        addend = chance.getrandbits(WIDTH)
        vectors.append(Vector(addend, total, (1 << WIDTH) - 1, tick=True))
        total = (total + addend) % (1 << WIDTH)
    return vectors


def measure(board_name: str, mode: building.Mode, vectors: list[Vector], folder: Path) -> None:
    (folder / "accumulator.v").write_text(DESIGN)
    script = "read_verilog accumulator.v; hierarchy -top accumulator; write_rtlil design.il"
    sandbox.run([programs.require("yosys"), "-q", "-p", script], folder)
    original = examine(folder / "design.il", "accumulator", TIMEOUT)
    board = load_board(board_name)
    target = building.Target(
        board, building.harness_pads(board, None, is_virtual=True), virtual.DIVIDER, mode, 1, TIMEOUT
    )
    built = building.build_harness(original, 0, target, folder)
    model = unpacking.model_of(built.build, board, gateware.TOP, target.pads, TIMEOUT)
    with virtual.virtual_board(
        model.verilog, gateware.TOP, folder, board.clock.mhz, target.divider, TIMEOUT
    ) as line:
        # As many byte times as the bridge's delay lasts at the real baud rate.
        delay = BRIDGE_SECONDS * BAUD / line.baud
        slow = Line(SlowBridge(line, delay), line.baud, line.latency + delay, line.now)
        link = Link(slow, original.wiring.layout, built.plan.identifier)
        if mismatch := link.run(vectors):
            sys.exit(f"the board disagrees with the vectors: {mismatch}")
        byte_times = line.now() * line.baud / BITS_PER_BYTE
    packed = len(original.wiring.layout.pack(vectors))
    values = len(vectors) * 2 * WIDTH / 8
    print(
        f"{mode:8}{model.kind:10}{packed:>13}{byte_times:>12.0f}{link.retries:>9}"
        f"{packed / byte_times:>9.1%}{values / byte_times:>13.1%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--vectors", type=int, default=10_000)
    parser.add_argument("--board", default="icebreaker")
    arguments = parser.parse_args()
    vectors = random_vectors(arguments.vectors)
    print(f"{len(vectors)} random vectors, {WIDTH} bits in and {WIDTH} out")
    print("mode    model      vector bytes  byte times  retries  vectors  values alone")
    for mode in ("stepped", "burst"):
        with tempfile.TemporaryDirectory() as folder:
            measure(arguments.board, mode, vectors, Path(folder))


if __name__ == "__main__":
    main()
