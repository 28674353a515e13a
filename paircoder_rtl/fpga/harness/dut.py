"""The design under test as the harness sees it: a clock, a bus of inputs and a bus of outputs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from paircoder_rtl.design.model import Port
from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.fpga.families import FAMILIES
from paircoder_rtl.fpga.harness.protocol import Layout
from paircoder_rtl.fpga.netlist import Cell, Netlist
from paircoder_rtl.toolchain import programs, sandbox
from paircoder_rtl.verdict import clip

MODULE = "paircoder_subject"
_PAD_CELLS = re.compile("|".join(family.pad_cells for family in FAMILIES.values()))


class HarnessLimit(Exception):
    """The design or its test has something that the harness cannot carry. The message names it."""


@dataclass(frozen=True)
class Wiring:
    """Ports are packed in order, the first in the lowest bits."""

    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    clock: str | None = None
    both_edges: bool = False
    """More than the clock's rising edge matters, so each edge is a step of its own."""

    @cached_property
    def layout(self) -> Layout:
        return Layout(max(sum(p.width for p in self.inputs), 1), sum(p.width for p in self.outputs))

    @cached_property
    def input_masks(self) -> dict[str, int]:
        return _masks(self.inputs)

    @cached_property
    def output_masks(self) -> dict[str, int]:
        return _masks(self.outputs)

    @property
    def ports(self) -> list[Port]:
        clock = [Port(name=self.clock, direction="input", width=1)] if self.clock else []
        return [*clock, *self.inputs, *self.outputs]

    def wrapper(self, top: str) -> str:
        """Verilog that gives `top` the three ports that the harness drives.

        It is mapped on its own. Otherwise Yosys moves the harness's registers into the design's block RAM,
        as a read port on the harness's clock, and the chip runs another circuit than the design's.
        """
        connections = [f".\\{self.clock} (clock)"] if self.clock else []
        for bus, masks in (("inputs", self.input_masks), ("outputs", self.output_masks)):
            for name, mask in masks.items():
                connections.append(f".\\{name} ({bus}[{mask.bit_length() - 1}:{lowest_bit(mask)}])")
        return (
            "(* keep_hierarchy *)\n"
            f"module {MODULE} (input wire clock, input wire [{self.layout.input_bits - 1}:0] inputs,\n"
            f"    output wire [{self.layout.output_bits - 1}:0] outputs);\n"
            f"  \\{top} dut ({', '.join(connections)});\n"
            "endmodule\n"
        )


@dataclass(frozen=True)
class Dut:
    wiring: Wiring
    verilog: str
    """The design as Yosys reads it, in one module, and its wrapper."""
    primitives: frozenset[str]


def lowest_bit(mask: int) -> int:
    return (mask & -mask).bit_length() - 1


def examine(design: Path, top: str, timeout: float) -> Dut:
    """Find the clock of the design in the RTLIL file `design`, or raise HarnessLimit."""
    script = (
        f"read_rtlil {design.name}; proc; setattr -unset keep_hierarchy; setattr -mod -unset keep_hierarchy; "
        "flatten; delete t:$print t:$check t:$scopeinfo; opt_expr -keepdc; opt_clean -purge; "
        "hierarchy -auto-top; write_json dut.json; write_verilog -noattr dut.v"
    )
    folder = design.parent
    outcome = sandbox.run(
        [programs.require("yosys"), "-q", "-p", script], folder, limits=sandbox.Limits(timeout)
    )
    if not outcome.ok:
        raise UnavailableError(
            f"Yosys could not prepare the design for the harness: {clip(outcome.output, 600)}"
        )
    netlist = Netlist(folder / "dut.json")
    primitives = frozenset(cell.kind for cell in netlist.cells.values() if not cell.kind.startswith("$"))
    wiring = _wiring(netlist)
    verilog = (folder / "dut.v").read_text(encoding="utf-8", errors="replace")
    return Dut(wiring, verilog + wiring.wrapper(top), primitives)


def _wiring(netlist: Netlist) -> Wiring:
    ports = [
        Port(name=name, direction=port["direction"], width=len(port["bits"]))
        for name, port in netlist.module["ports"].items()
    ]
    cells = netlist.cells.values()
    if inouts := [port.name for port in ports if port.direction == "inout"]:
        raise HarnessLimit(f"the harness cannot drive an inout: {', '.join(inouts)}")
    if makers := sorted({cell.kind for cell in cells if cell.makes_clock}):
        raise HarnessLimit(f"the harness cannot pause a clock that comes from {', '.join(makers)}")
    if pads := sorted({cell.kind for cell in cells if _PAD_CELLS.fullmatch(cell.kind)}):
        raise HarnessLimit(f"the harness takes the place of the pins, which {', '.join(pads)} must sit on")
    outputs = tuple(port for port in ports if port.direction == "output")
    if not outputs:
        raise HarnessLimit("the design has no output to compare")
    clock = _clock(netlist)
    inputs = tuple(port for port in ports if port.direction == "input" and port.name != clock)
    return Wiring(inputs, outputs, clock, both_edges=clock is not None and not _only_rises(netlist, clock))


def _clock(netlist: Netlist) -> str | None:
    """The one input that clocks anything, directly or through gates."""
    cones = [set(netlist.inputs_behind(net)) for net in netlist.clock_nets]
    clocks = {name for cone in cones if len(cone) == 1 for name in cone}
    if len(clocks) > 1:
        raise HarnessLimit(f"the harness has one clock, and these are unrelated: {', '.join(sorted(clocks))}")
    if mixed := [cone for cone in cones if cone and not cone & clocks]:
        raise HarnessLimit(f"the harness cannot tell which of {', '.join(sorted(mixed[0]))} is the clock")
    clock = next(iter(clocks), None)
    if clock and clock not in netlist.module["ports"]:
        raise HarnessLimit(f"the clock {clock} is one bit of a wider port")
    return clock


def _only_rises(netlist: Netlist, clock: str) -> bool:
    [net] = netlist.module["ports"][clock]["bits"]
    if net in netlist.port_bits("output").values():
        return False
    for cell in netlist.cells.values():
        pins = [pin for pin, bits in cell.inputs.items() if net in bits]
        if pins and (len(pins) != cell.clocks.count(net) or not all(_rising(cell, pin) for pin in pins)):
            return False
    return True


def _rising(cell: Cell, pin: str) -> bool:
    settings = cell.parameters
    if cell.kind.startswith("$"):
        return "1" in settings.get("CLK_POLARITY", "")
    inverted = "1" in settings.get("NEG_TRIGGER", "") or settings.get(f"{pin}MUX", "").strip() == "INV"
    return not (inverted or pin.endswith("N") or cell.kind.startswith("SB_DFFN"))


def _masks(ports: Sequence[Port]) -> dict[str, int]:
    masks, shift = {}, 0
    for port in ports:
        masks[port.name] = (1 << port.width) - 1 << shift
        shift += port.width
    return masks
