"""A board that is a simulation, behind a pseudo-terminal."""

import contextlib
import os
import select
import subprocess
import threading
import time
import tty
from collections.abc import Iterator
from pathlib import Path

from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.fpga.harness.link import Line, LinkError, open_port
from paircoder_rtl.fpga.harness.protocol import BITS_PER_BYTE
from paircoder_rtl.sim.configured import configured, configured_for_verilator
from paircoder_rtl.sim.simulator import Build, BuildError, build, own_bench
from paircoder_rtl.toolchain import progress, sandbox

DIVIDER = 2
"""Clock cycles in a UART bit. A real board needs a hundred or more, which would only cost time here."""
_TURN_BYTES = 8
_LATENCY_BYTES = 6 * _TURN_BYTES

# A turn: for each of its byte times read a byte, or 100 for silence; print what the chip sent.
_BENCH = """
module virtual_board;
  reg clk = 0, rx = 1;
  wire tx;
  reg [9:0] sending;
  reg [7:0] heard;
  integer value, bit_number;
  {top} chip (.clk(clk), .rx(rx), .tx(tx));
  initial begin
    #2 forever begin
      repeat ({turn}) begin
        if ($fscanf(32'h8000_0000, "%h", value) != 1) $finish;
        sending = value > 255 ? 10'h3ff : {{1'b1, value[7:0], 1'b0}};
        for (bit_number = 0; bit_number < 10; bit_number = bit_number + 1) begin
          rx = sending[bit_number];
          repeat ({divider}) begin #5 clk = 1; #4 clk = 0; #1; end
        end
      end
      $write("\\n");
      $fflush;
    end
  end
  initial #2 forever begin
    @(negedge tx) #({divider} * 5);
    repeat (8) #({divider} * 10) heard = {{tx === 1'b1, heard[7:1]}};
    #({divider} * 10) if (tx === 1'b1) $write("%h", heard);
  end
endmodule
"""


class _Bridge(threading.Thread):
    """The board's USB bridge: carries bytes between the terminal and the simulated pins."""

    def __init__(self, simulator: subprocess.Popen[bytes], terminal: int) -> None:
        super().__init__(daemon=True)
        self._simulator, self._terminal = simulator, terminal
        self.byte_times = 0

    def run(self) -> None:
        pins_in, pins_out = self._simulator.stdin, self._simulator.stdout
        assert pins_in and pins_out
        with contextlib.suppress(OSError, ValueError):
            while True:
                waiting = select.select([self._terminal], [], [], 0)[0]
                data = os.read(self._terminal, _TURN_BYTES) if waiting else b""
                words = [f"{byte:x}" for byte in data] + ["100"] * (_TURN_BYTES - len(data))
                pins_in.write(f"{' '.join(words)}\n".encode())
                if not (heard := pins_out.readline(1024)):
                    return
                os.write(self._terminal, bytes.fromhex(heard.decode()))
                self.byte_times += _TURN_BYTES


def compiled(netlist: str, top: str, folder: Path, divider: int, timeout: float) -> Build | None:
    """The board on Verilator, which is slow to build and quick to run. None where that cannot be had."""
    bench = _BENCH.format(top=top, divider=divider, turn=_TURN_BYTES)
    (folder / "compiled.v").write_text(configured_for_verilator(bench, netlist), encoding="utf-8")
    try:
        with progress.working("compiling the virtual board", like=progress.size_class(len(netlist))):
            return build(folder, "verilator", ["compiled.v"], "virtual_board", timeout=timeout)
    except (BuildError, UnavailableError):
        return None


@contextlib.contextmanager
def virtual_board(
    netlist: str, top: str, folder: Path, mhz: float, divider: int, timeout: float, made: Build | None = None
) -> Iterator[Line]:
    """Power up `netlist`, whose top has the pins clk, rx and tx. The line's clock is simulated time.

    `made` is what `compiled` gave. Without it the board runs on Icarus.
    """
    bench = _BENCH.format(top=top, divider=divider, turn=_TURN_BYTES)
    made = made or own_bench(folder, "virtual_board", configured(bench, netlist), timeout)
    baud = mhz * 1e6 / divider
    byte_seconds = BITS_PER_BYTE / baud
    deadline = time.monotonic() + timeout

    def now() -> float:
        if (cancelled := sandbox.cancellation.get()) and cancelled.is_set():
            raise sandbox.Cancelled
        if not bridge.is_alive():
            raise LinkError("The virtual board's simulator stopped.")
        if time.monotonic() > deadline:
            raise UnavailableError(
                f"The virtual board took over {timeout:g} s. Raise --timeout, or use a real one."
            )
        return bridge.byte_times * byte_seconds

    with contextlib.ExitStack() as stack:
        ours, theirs = os.openpty()
        stack.callback(os.close, ours)
        stack.callback(os.close, theirs)
        tty.setraw(theirs)
        os.set_blocking(ours, False)
        port = stack.enter_context(open_port(os.ttyname(theirs)))
        with sandbox.start(
            made.command(), folder, readable=made.program.readable, stderr=subprocess.DEVNULL
        ) as simulator:
            bridge = _Bridge(simulator, ours)
            bridge.start()
            stack.callback(bridge.join)
            yield Line(port, baud, _LATENCY_BYTES * byte_seconds, now)
