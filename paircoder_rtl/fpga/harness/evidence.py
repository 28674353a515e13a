"""A mismatch on the chip as a waveform, so that it is explained as one in simulation is."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from paircoder_rtl.fpga.harness.dut import lowest_bit
from paircoder_rtl.fpga.harness.link import Mismatch
from paircoder_rtl.fpga.harness.recording import Recording
from paircoder_rtl.fpga.harness.rehearsal import Rehearsed
from paircoder_rtl.sim.vcd import Signal, write_vcd

_STEPS_BEFORE = 64
_MOST_SIGNALS = 600
_UNITS = ("s", "ms", "us", "ns", "ps", "fs")


@dataclass(frozen=True)
class Difference:
    """Values are bits, the most significant first; an expected bit that the test left unchecked is `-`."""

    port: str
    expected: str
    actual: str
    start: int
    time: int


def write_difference(
    recording: Recording,
    rehearsed: Rehearsed,
    mismatch: Mismatch,
    scope: Mapping[str, Signal],
    top: str,
    path: Path,
) -> Difference:
    """Write the simulation's last cycles up to the mismatch, ending on the outputs that the chip gave."""
    waveform, wiring = recording.waveform, recording.wiring
    start, _ = recording.step(rehearsed.ordering, max(mismatch.step - _STEPS_BEFORE, 0))
    time, _ = recording.step(rehearsed.ordering, mismatch.step)
    vector = mismatch.vector

    def bits(value: int, port: str) -> str:
        mask = wiring.output_masks[port]
        return f"{(value & mask) >> lowest_bit(mask):0{mask.bit_count()}b}"

    inside = ((name, signal) for name, signal in scope.items() if signal.kind != "real")
    signals = dict(islice(inside, _MOST_SIGNALS))
    signals |= recording.signals
    steps = dict(waveform.steps(signals, start, time))
    wrong = (mismatch.outputs ^ vector.expected) & vector.mask
    ports = [port for port, mask in wiring.output_masks.items() if mask & wrong]
    steps.setdefault(time, {}).update({port: bits(mismatch.outputs, port) for port in ports})
    widths = {name: signal.width for name, signal in signals.items()}
    thousands, tens = divmod(waveform.timescale.adjusted(), 3)
    write_vcd(path, top, widths, steps.items(), timescale=f"{10**tens} {_UNITS[-thousands]}")

    checked = zip(bits(vector.expected, ports[0]), bits(vector.mask, ports[0]), strict=True)
    expected = "".join(bit if compared == "1" else "-" for bit, compared in checked)
    return Difference(ports[0], expected, bits(mismatch.outputs, ports[0]), start, time)
