"""Play vectors on the design in a simulator before any chip sees them.

A waveform does not say all that a test did: not the order of changes at one instant, nor a value forced
inside the design. Vectors that the design itself fails are a bad recording, and no chip is judged by them.
"""

from dataclasses import dataclass
from pathlib import Path

from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.fpga.harness.dut import MODULE, Dut, HarnessLimit
from paircoder_rtl.fpga.harness.protocol import Vector
from paircoder_rtl.fpga.harness.recording import Ordering, Recording
from paircoder_rtl.sim.configured import configured
from paircoder_rtl.sim.simulator import Build, own_bench
from paircoder_rtl.verdict import clip

_BENCH = """
module rehearsal;
  reg clock = 0, tick;
  reg [{input_top}:0] inputs;
  reg [{output_top}:0] expected, mask, unknown;
  wire [{output_top}:0] outputs;
  integer vectors, results, times, index, number = 0, step = 0;
  {module} dut (clock, inputs, outputs);
  initial begin
    vectors = $fopen("vectors.txt", "r");
    results = $fopen("results.txt", "w");
    while ($fscanf(vectors, "%h %h %h %h %d", inputs, expected, mask, tick, times) == 5) begin
      unknown = 0;
      repeat (times) begin
        #2 if (((outputs ^ expected) & mask & ~unknown) !== 0) begin
          if (|((outputs ^ expected) & mask) === 1'b1) begin
            $fdisplay(results, "wrong %0d %b", step, (outputs ^ expected) & mask);
            $finish;
          end
          for (index = 0; index <= {output_top}; index = index + 1)
            if (mask[index] && outputs[index] !== expected[index]) unknown[index] = 1;
        end
        if (tick) clock = ~clock;
        #1 {release}
        step = step + 1;
      end
      if (unknown) $fdisplay(results, "unknown %0d %b", number, unknown);
      number = number + 1;
    end
    $fdisplay(results, "done %0d 0", step);
    $finish;
  end
endmodule
"""


@dataclass(frozen=True)
class Rehearsed:
    vectors: list[Vector]
    ordering: Ordering
    unknown: int
    """Output bits that were masked somewhere, as only the test's simulator gave them a value."""


def rehearse(recording: Recording, dut: Dut, models: str, folder: Path, timeout: float) -> Rehearsed:
    """The vectors of the ordering that the design agrees with best. `models` are those of its primitives."""
    wiring = dut.wiring
    bench = _BENCH.format(
        module=MODULE,
        input_top=wiring.layout.input_bits - 1,
        output_top=wiring.layout.output_bits - 1,
        release=";" if wiring.both_edges else "clock = 0;",
    )
    build = own_bench(folder, "rehearsal", configured(bench, dut.verilog + models), timeout)
    best, fewest_masked, complaint = None, 0, ""
    for ordering in recording.orderings():
        vectors = recording.vectors(ordering)
        masked = unknown = 0
        for kind, number, bits in _play(build, vectors, timeout):
            if kind == "wrong":
                complaint = complaint or _complaint(recording, ordering, number, bits)
                break
            if kind == "unknown":
                vector = vectors[number]
                vectors[number] = vector._replace(mask=vector.mask & ~bits, expected=vector.expected & ~bits)
                masked, unknown = masked + bits.bit_count() * vector.times, unknown | bits
            elif best is None or masked < fewest_masked:
                best, fewest_masked = Rehearsed(vectors, ordering, unknown), masked
        if best and not fewest_masked:
            break
    if best is None:
        raise HarnessLimit(complaint)
    return best


def _play(build: Build, vectors: list[Vector], timeout: float) -> list[tuple[str, int, int]]:
    with (build.folder / "vectors.txt").open("w", encoding="ascii") as file:
        file.writelines(f"{v.inputs:x} {v.expected:x} {v.mask:x} {v.tick:d} {v.times}\n" for v in vectors)
    outcome = build.run(timeout)
    results = build.folder / "results.txt"
    rows = [line.split() for line in results.read_text(encoding="ascii").splitlines()] if outcome.ok else []
    if not rows or rows[-1][0] == "unknown":
        cause = (
            f"it took over {timeout:g} s; raise --timeout" if outcome.timed_out else clip(outcome.output, 600)
        )
        raise UnavailableError(f"The recorded vectors could not be tried in a simulator: {cause}")
    return [(kind, int(number), int(bits.replace("x", "0"), 2)) for kind, number, bits in rows]


def _complaint(recording: Recording, ordering: Ordering, step: int, bits: int) -> str:
    ports = [name for name, mask in recording.wiring.output_masks.items() if mask & bits]
    time = recording.waveform.time_text(recording.step(ordering, step)[0])
    return (
        f"the ports alone do not reproduce the test: {', '.join(ports)} at {time} depends on a value written "
        "inside the design, on a delay, on an input that races the clock, or on code that synthesis reads "
        "differently"
    )
