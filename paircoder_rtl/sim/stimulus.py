"""Stimulus: what was on a design's ports over time. Mutants, witnesses and the board all take it from here.

In Python it is `Steps`, as a waveform's reader gives them and its writer takes them. In a simulator it is
a file with a line for each change: the time in simulator steps, a 0, then all inputs or outputs as bits.
"""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, repeat
from pathlib import Path
from typing import NamedTuple

from paircoder_rtl.design.model import Port
from paircoder_rtl.design.values import escaped

INPUTS = "inputs.txt"

Bits = dict[str, str]
"""For each port, one of 0, 1, x and z for each bit, the most significant first."""
Steps = Iterable[tuple[int, Bits]]
"""In order of time, the ports that take a value then."""

_ONES = str.maketrans("xz", "00")
_KNOWN = str.maketrans("01xz", "1100")


def of_direction(ports: Sequence[Port], direction: str) -> list[Port]:
    return [port for port in ports if port.direction == direction]


def recorder(top: str, ports: Sequence[Port], direction: str) -> str:
    """`#0` lets logic settle first, so that the order in which ports were written leaves no trace."""
    wire, chosen = f"{direction}s", of_direction(ports, direction)
    names = "".join(f", {escaped(top)}.{escaped(port.name)}" for port in chosen)
    return f"""
  wire [{sum(port.width for port in chosen)}:0] {wire} = {{1'b0{names}}};
  integer {wire}_file;
  initial #0 begin
    {wire}_file = $fopen("{wire}.txt", "w");
    forever begin
      $fdisplay({wire}_file, "%0d %b", $time, {wire});
      $fflush({wire}_file);
      @({wire}) #0;
    end
  end
"""


def player(top: str, ports: Sequence[Port], then: str) -> str:
    """Changes within one time step were reactions to each other, so registers get to update between them."""
    inputs = of_direction(ports, "input")
    registers = "".join(f"  reg [{port.width - 1}:0] played_{n} = 'bz;\n" for n, port in enumerate(inputs))
    forces = "".join(
        f"    force {escaped(top)}.{escaped(p.name)} = played_{n};\n" for n, p in enumerate(inputs)
    )
    targets = "".join(f", played_{n}" for n in range(len(inputs)))
    return f"""
{registers}  reg [{sum(port.width for port in inputs)}:0] line;
  reg spare, delta = 0;
  time due;
  integer played;
  initial #0 begin
{forces}    played = $fopen("{INPUTS}", "r");
    while ($fscanf(played, "%d %b", due, line) == 2) begin
      if (due > $time) #(due - $time);
      else repeat (4) begin delta <= !delta; @(delta); end
      {{spare{targets}}} = line;
    end
    #1 {then}
  end
"""


def packed(bits: str) -> tuple[int, int]:
    """As hardware takes them: the ones, and which bits are known."""
    return int("0" + bits.translate(_ONES), 2), int("0" + bits.translate(_KNOWN), 2)


class Response(NamedTuple):
    """The inputs from `time` on, and what each design made of them before they changed again."""

    time: int
    inputs: Bits
    outputs: list[Bits]


def responses(inputs: Steps, *outputs: Steps) -> Iterator[Response]:
    tagged = [zip(repeat(number), steps) for number, steps in enumerate((inputs, *outputs))]
    now: list[Bits] = [{} for _ in tagged]
    since = 0
    for number, (time, bits) in heapq.merge(*tagged, key=lambda change: change[1][0]):
        if number == 0 and time > since:
            yield Response(since, now[0], now[1:])
            since = time
        now[number] = now[number] | bits
    yield Response(since, now[0], now[1:])


def read(folder: Path, ports: Sequence[Port], direction: str) -> Steps:
    """Each recorded change as the bits of every port. A line that was cut off is left out."""
    ports = of_direction(ports, direction)
    width = sum(port.width for port in ports)
    with (folder / f"{direction}s.txt").open(encoding="ascii", errors="replace") as lines:
        for line in lines:
            time, _, bits = line.rstrip().partition(" ")
            if len(bits) == width + 1 and time.isdigit():
                digits = iter(bits[1:])
                yield int(time), {port.name: "".join(islice(digits, port.width)) for port in ports}
