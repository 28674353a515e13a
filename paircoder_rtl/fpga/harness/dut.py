"""The design under test as the harness sees it: a clock, a bus of inputs and a bus of outputs."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from paircoder_rtl.design.model import Port
from paircoder_rtl.errors import UnavailableError
from paircoder_rtl.fpga import pll, primitives
from paircoder_rtl.fpga.boards import Board
from paircoder_rtl.fpga.families import FAMILIES
from paircoder_rtl.fpga.harness.protocol import Layout
from paircoder_rtl.netlist.clocks import (
    clock_nets,
    inputs_behind,
    on_rising_edge,
)
from paircoder_rtl.netlist.model import Netlist, Wire, nets
from paircoder_rtl.netlist.yosys import FLATTEN, run_script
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
    whole: Netlist
    """With its PLLs and oscillators. `verilog` has none: what they put out is among its inputs."""

    @property
    def clock_makers(self) -> list[str]:
        return sorted({cell.type for cell in self.whole.cells if cell.makes_clock})

    def clock_mhz(self, board: Board, wanted: Mapping[str, float]) -> float | None:
        """What its own PLL makes on this board, or else what --clock asks for."""
        clock = self.wiring.clock or ""
        net = _made_nets(self.whole).get(clock, 0)
        return pll.made_clocks(self.whole, board, wanted).get(net) or wanted.get(clock) or wanted.get("")


def lowest_bit(mask: int) -> int:
    return (mask & -mask).bit_length() - 1


def examine(design: Path, top: str, timeout: float) -> Dut:
    """Find the clock of the design in the RTLIL file `design`, or raise HarnessLimit."""
    script = [f"read_rtlil {design.name}; proc", *FLATTEN, "opt_expr -keepdc; opt_clean -purge"]
    folder, write = design.parent, "write_verilog -noattr dut.v"
    _run(folder, [*script, "hierarchy -auto-top; write_json dut.json", write], timeout)
    netlist = whole = Netlist.load(folder / "dut.json")
    if any(cell.makes_clock for cell in whole.cells):
        # Only their declarations say which pins are outputs.
        vendor = primitives.for_modules({cell.type for cell in whole.cells})
        (folder / "boxes.v").write_text(vendor.blackboxes if vendor else "", encoding="utf-8")
        _run(folder, ["read_json dut.json; read_verilog -sv boxes.v; write_json whole.json"], timeout)
        whole = Netlist.load(folder / "whole.json")
        netlist = _without_clock_makers(whole)
        (folder / "cut.json").write_text(netlist.text(), encoding="utf-8")
        _run(folder, ["read_json cut.json", write], timeout)
    wiring = _wiring(netlist)
    verilog = (folder / "dut.v").read_text(encoding="utf-8", errors="replace")
    return Dut(wiring, verilog + wiring.wrapper(top), whole)


def _run(folder: Path, script: list[str], timeout: float) -> None:
    outcome = run_script(folder, script, timeout)
    if not outcome.ok:
        raise UnavailableError(
            f"Yosys could not prepare the design for the harness: {clip(outcome.output, 600)}"
        )


def _made_nets(netlist: Netlist) -> dict[str, int]:
    """The outputs of PLLs and oscillators, by the names that a waveform has for them, such as `pll.LOCK`."""
    return {
        f"{cell.name}.{pin}": net
        for cell in netlist.cells
        for pin, bits in cell.pins.items()
        if cell.makes_clock and cell.is_output(pin)
        for net in nets(bits)
    }


def _without_clock_makers(whole: Netlist) -> Netlist:
    """A PLL cannot pause, so its outputs become inputs, and the inputs that fed only it go."""
    cut = replace(whole, cells=[cell for cell in whole.cells if not cell.makes_clock], nets=dict(whole.nets))
    used = {*nets(*(cell.inputs() for cell in cut.cells), whole.port_labels("output", "inout").values())}
    cut.ports = {name: port for name, port in whole.ports.items() if used.intersection(port.bits)}
    cut.ports |= {name: port for name, port in whole.ports.items() if port.direction != "input"}
    for name, net in _made_nets(whole).items():
        if net in used:
            cut.ports[name], cut.nets[name] = Wire([net], "input"), Wire([net])
    return cut


def _wiring(netlist: Netlist) -> Wiring:
    ports = [
        Port(name=name, direction=port.direction, width=len(port.bits))
        for name, port in netlist.ports.items()
    ]
    cells = netlist.cells
    if inouts := [port.name for port in ports if port.direction == "inout"]:
        raise HarnessLimit(f"the harness cannot drive an inout: {', '.join(inouts)}")
    if pads := sorted({cell.type for cell in cells if _PAD_CELLS.fullmatch(cell.type)}):
        raise HarnessLimit(f"the harness takes the place of the pins, which {', '.join(pads)} must sit on")
    outputs = tuple(port for port in ports if port.direction == "output")
    if not outputs:
        raise HarnessLimit("the design has no output to compare")
    clock = _clock(netlist)
    inputs = tuple(port for port in ports if port.direction == "input" and port.name != clock)
    return Wiring(inputs, outputs, clock, both_edges=clock is not None and not _only_rises(netlist, clock))


def _clock(netlist: Netlist) -> str | None:
    """The one input that clocks anything, directly or through gates."""
    cones = [set(inputs_behind(netlist, net)) for net in clock_nets(netlist)]
    clocks = {name for cone in cones if len(cone) == 1 for name in cone}
    if len(clocks) > 1:
        raise HarnessLimit(f"the harness has one clock, and these are unrelated: {', '.join(sorted(clocks))}")
    if mixed := [cone for cone in cones if cone and not cone & clocks]:
        raise HarnessLimit(f"the harness cannot tell which of {', '.join(sorted(mixed[0]))} is the clock")
    clock = next(iter(clocks), None)
    if clock and clock not in netlist.ports:
        raise HarnessLimit(f"the clock {clock} is one bit of a wider port")
    return clock


def _only_rises(netlist: Netlist, clock: str) -> bool:
    [net] = netlist.ports[clock].bits
    if net in netlist.port_labels("output").values():
        return False
    pins = [(cell, pin) for cell in netlist.readers[net] for pin, bits in cell.pins.items() if net in bits]
    return all(pin in cell.clock_pins and on_rising_edge(cell, pin) for cell, pin in pins)


def _masks(ports: Sequence[Port]) -> dict[str, int]:
    masks, shift = {}, 0
    for port in ports:
        masks[port.name] = (1 << port.width) - 1 << shift
        shift += port.width
    return masks
