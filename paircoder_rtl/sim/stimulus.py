"""Verilog that records what a test does to a design's ports, and plays the inputs back with no test.

Both files hold a line for each change: the time in simulator steps, then all inputs or outputs as bits.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from paircoder_rtl.design.model import Port
from paircoder_rtl.design.values import escaped

INPUTS = "inputs.txt"
OUTPUTS = "outputs.txt"


def of_direction(ports: Sequence[Port], direction: str) -> list[Port]:
    return [port for port in ports if port.direction == direction]


def bundle(top: str, ports: Sequence[Port], direction: str) -> str:
    """Declares a wire, named `inputs` or `outputs`, that holds all those ports and one bit more."""
    chosen = of_direction(ports, direction)
    names = "".join(f", {escaped(top)}.{escaped(port.name)}" for port in chosen)
    return f"  wire [{sum(port.width for port in chosen)}:0] {direction}s = {{1'b0{names}}};\n"


def recorder(wire: str, file: str, when: str = "1") -> str:
    """`#0` lets logic settle first, so that the order in which ports were written leaves no trace."""
    return f"""
  integer {wire}_file;
  initial #0 if ({when}) begin
    {wire}_file = $fopen("{file}", "w");
    forever begin
      $fdisplay({wire}_file, "%0d %b", $time, {wire});
      $fflush({wire}_file);
      @({wire}) #0;
    end
  end
"""


def player(top: str, ports: Sequence[Port], then: str, when: str = "1") -> str:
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
  initial #0 if ({when}) begin
{forces}    played = $fopen("{INPUTS}", "r");
    while ($fscanf(played, "%d %b", due, line) == 2) begin
      if (due > $time) #(due - $time);
      else repeat (4) begin delta <= !delta; @(delta); end
      {{spare{targets}}} = line;
    end
    #1 {then}
  end
"""


def read(path: Path, ports: Sequence[Port]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each recorded change as the bits of every port. A line that was cut off is left out."""
    width = sum(port.width for port in ports)
    with path.open(encoding="ascii", errors="replace") as lines:
        for line in lines:
            time, _, bits = line.rstrip().partition(" ")
            if len(bits) == width + 1 and time.isdigit():
                digits = iter(bits[1:])
                yield (
                    int(time),
                    {port.name: "".join(next(digits) for _ in range(port.width)) for port in ports},
                )
