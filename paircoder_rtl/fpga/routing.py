"""Place and route a design: on its pins where all are known, otherwise between registers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from paircoder_rtl.design.elaborate import Elaboration
from paircoder_rtl.errors import InputError
from paircoder_rtl.fpga import board_top, flow, frequency, pinmap, powerup, primitives, registers, timing
from paircoder_rtl.fpga.boards import Board, load_board
from paircoder_rtl.fpga.families import ROOMIEST
from paircoder_rtl.fpga.pll import same_frequency
from paircoder_rtl.fpga.routing_report import RouteDetails, RoutingReport
from paircoder_rtl.fpga.settings import DEFAULTS, BuildSettings
from paircoder_rtl.netlist.clocks import (
    clock_nets,
    clock_ports,
    reference_ports,
)
from paircoder_rtl.netlist.model import Netlist
from paircoder_rtl.netlist.yosys import Reader
from paircoder_rtl.verdict import Attachment, Finding, StageResult, status_of

STAGE = "route"


@dataclass(frozen=True)
class Request:
    reader: Reader
    elaboration: Elaboration
    board: Board
    clocks: Mapping[str, float] = field(default_factory=dict)
    pins: Mapping[str, str] = field(default_factory=dict)
    constraints: Path | None = None
    seed: int = 1
    timeout: float = 300
    to_flash: bool = False
    """Every port needs a pin, a PLL makes the clock that is asked for, and faults still get a bitstream."""
    board_was_named: bool = True
    settings: BuildSettings = DEFAULTS
    cached: bool = False
    """Keep and reuse what the tools make of a design between registers."""

    @property
    def insists_on_pins(self) -> bool:
        return self.to_flash or bool(self.pins or self.constraints)


def choose_board(name: str | None, found: Elaboration, *, pinned: bool) -> Board:
    """With no name, a large part, so that size is seldom the limit, of the family that the design can use."""
    if name:
        return load_board(name)
    if pinned:
        raise InputError("--pin and --constraints need --board. `paircoder-rtl boards` lists the boards.")
    vendor = primitives.for_modules({*found.unknown_modules, *found.used_modules} - found.modules.keys())
    return load_board((vendor.family if vendor else ROOMIEST).default_board)


def route(request: Request, folder: Path) -> StageResult:
    """The attachments are files in `folder`."""
    board, found = request.board, request.elaboration
    design = flow.export(request.reader, folder)
    if refusal := check_design(request, design):
        return StageResult.judged(STAGE, [refusal], summary=refusal.message)
    if found.compound_ports and not request.insists_on_pins:
        return _between_registers(request, design, folder)
    if found.compound_ports:
        raise InputError(
            f"{', '.join(found.compound_ports)}: an interface or array cannot take pins. Wrap the top."
        )
    pins = pinmap.map_ports(board, found.ports, design, request.pins, request.constraints)
    if request.insists_on_pins:
        pins.require_complete()
        return _on_pins(request, design, pins, folder)
    if request.board_was_named and _names_suffice(request, design, pins):
        return _on_pins(request, design, pins, folder)
    return _between_registers(request, design, folder)


def check_design(request: Request, design: Netlist) -> Finding | None:
    """What keeps the design from being built for the board at all."""
    vendor = primitives.for_modules({cell.type for cell in design.cells})
    if vendor and vendor.family.name != request.board.family.name:
        names = ", ".join(sorted(vendor.modules))
        message = f"{names}: {vendor.family.name} primitives, which the {request.board.part} lacks"
        return Finding(rule="wrong-family", message=message)
    clocks = {name for bit in clock_nets(design) for name in design.labels_of(bit)}
    clocks |= {*clock_ports(design), *reference_ports(design)}
    for name in request.clocks.keys() - {"", *(clocks or design.port_labels("input"))}:
        known = ", ".join(sorted(clocks)[:10]) or "none"
        raise InputError(f"--clock {name}=...: the design has no clock of that name. Its clocks: {known}.")
    return None


def _names_suffice(request: Request, design: Netlist, pins: pinmap.PinMap) -> bool:
    """The names give every pin, and the board gives the clock that is asked for."""
    sites = [bit.resource.pad.site for bit in pins.connections if bit.resource]
    clocked = {bit.label for bit in pins.connections if bit.resource and bit.resource.kind == "clock"}
    return (
        not pins.unmapped
        and len(sites) == len(set(sites))
        and bool(clock_nets(design))
        and clocked.issuperset(clock_ports(design))
        and all(
            same_frequency(timing.asked(request.clocks, port, design, mhz), mhz)
            for port in clocked
            for mhz in [request.board.clock.mhz]
        )
    )


def map_alone(request: Request, folder: Path) -> None:
    """Map the exported design as it is, with no board top around it."""
    flow.synthesize(
        folder,
        request.board,
        [flow.DESIGN],
        request.reader.top,
        timeout=request.timeout,
        settings=request.settings,
        timing_only=True,
        cached=request.cached,
    )


def route_enclosed(
    request: Request, design: Netlist, folder: Path, *, pack_only: bool = False
) -> RoutingReport:
    """Place and route what `map_alone` made, between registers."""
    board = request.board
    mapped = Netlist.load(folder / flow.MAPPED)
    enclosed = registers.enclose(mapped, board.family, folder / "enclosed.json")
    at_ports = {
        port: timing.asked(request.clocks, port, design, board.clock.mhz)
        for port in (*clock_ports(mapped), *reference_ports(mapped))
    }
    if enclosed.added_clock:
        at_ports[registers.ADDED_CLOCK] = max(request.clocks.values(), default=board.clock.mhz)
    # A PLL that is fed from its own pad can only be placed once that pad is.
    on_pad = [port for port in reference_ports(mapped) if mapped.by_label[port] in mapped.pad_nets]
    pads = {port: board.pad_at(board.clock.pin) for port in on_pad[:1]}
    if board.family.pad_buffers:
        sites = dict.fromkeys(resource.pad.site for resource in board.resources.values())
        in_order = sorted(enclosed.ports, key=lambda port: port not in at_ports)
        pads = {port: board.pad_at(site) for port, site in zip(in_order, sites, strict=False)}
    routed = flow.place_and_route(
        folder,
        board,
        pads,
        at_ports,
        seed=request.seed,
        timeout=request.timeout,
        netlist="enclosed.json",
        any_pins=True,
        settings=request.settings,
        pack_only=pack_only,
        cached=request.cached,
    )
    clocks = timing.clocks_of(routed, mapped, at_ports, request.clocks)
    return RoutingReport(
        board, routed, mapped, request.reader.sources, request.elaboration, clocks, enclosed.registers
    )


def _between_registers(request: Request, design: Netlist, folder: Path) -> StageResult:
    board = request.board
    map_alone(request, folder)
    report = route_enclosed(request, design, folder)
    return StageResult.judged(
        STAGE,
        [*report.faults[0], *report.gaps],
        summary=f"{report.summary}; timed between {report.added} added registers",
        metrics=report.metrics,
        evidence=report.evidence,
        details=report.details.model_dump(),
        not_checked=[
            "pins: registers stood in for them, so no bitstream was made",
            *(
                []
                if request.board_was_named
                else [f"any part but the {board.part}, the default without --board"]
            ),
            *report.untimed_paths,
        ],
        attachments=report.attachments(),
    )


def _on_pins(request: Request, design: Netlist, pins: pinmap.PinMap, folder: Path) -> StageResult:
    board, sources = request.board, request.reader.sources
    if inner_clock := board_top.inner_clock(design):
        flow.export(request.reader, folder, inner_clock=inner_clock)
    top = board_top.wrap(request.reader.top, design, pins, request.clocks, add_pll=request.to_flash)
    (folder / board_top.FILE).write_text(top.verilog, encoding="utf-8")
    files = [flow.DESIGN, board_top.FILE]
    flow.synthesize(
        folder,
        board,
        files,
        board_top.TOP,
        timeout=request.timeout,
        from_zero=True,
        settings=request.settings,
    )
    mapped = Netlist.load(folder / flow.MAPPED)
    routed = flow.place_and_route(
        folder,
        board,
        top.pads,
        top.clocks,
        seed=request.seed,
        timeout=request.timeout,
        settings=request.settings,
    )
    clocks = timing.clocks_of(routed, mapped, top.clocks, {} if top.source else request.clocks)
    report = RoutingReport(board, routed, mapped, sources, request.elaboration, clocks)
    details = report.details
    details.pins = {bit.label: str(bit) for bit in pins.connections}
    result = StageResult(
        name=STAGE,
        status="fail",
        summary=report.summary + (f"; {top.source.description}" if top.source else ""),
        metrics=report.metrics,
        findings=report.faults[0],
        evidence=report.evidence,
        details=details.model_dump(),
        attachments=report.attachments(),
    )
    if not routed.fits:
        return result
    if clocks and not timing.untimed_ports(routed, mapped):
        result.findings += timing.gaps(clocks, [])
    else:
        timed = _add_timing_between_registers(result, request, design, folder / "between")
        details.clocks, details.timing = timed.clocks, timed.timing
    result.not_checked += ["the delays to and from the pins", *report.untimed_paths]
    result.not_checked += [
        f"`{statement}` of the constraints file, which was left out" for statement in pins.file.ignored
    ]
    result.not_checked += [
        f"the level of {port}'s pin at rest: it has no pull resistor" for port in powerup.floating_resets(top)
    ]

    if board.family.block_ram_wakes_late and result.metrics.get("block_rams") and not top.resets:
        result.not_checked.append(
            "the first 3 microseconds, in which block RAM reads as zero: the design has no reset to wait in"
        )

    made_inside = routed.derived.values() if inner_clock else []
    faults = _wrong_frequency(request, top, [*top.delivered.values(), *made_inside])
    faults += powerup.unreset_state(design, top, sources)
    vendor = primitives.for_modules({cell.type for cell in design.cells})
    if vendor and vendor.unmodelled:
        result.not_checked.append(f"power-up: nothing models {', '.join(sorted(vendor.unmodelled))}")
    else:
        simulated = powerup.simulate(folder, top, seed=request.seed, timeout=request.timeout)
        faults += simulated or powerup.constant_outputs(mapped)
        details.power_up_cycles = powerup.IDLE_CYCLES + powerup.BUSY_CYCLES
    # Where the names alone chose the pins, nobody has claimed that the design is ready for this board.
    severity = "error" if request.insists_on_pins else "warning"
    result.findings += [fault.model_copy(update={"severity": severity}) for fault in faults]
    result.status, result.details = status_of(result.findings), details.model_dump()

    at_pin = top.clocks.get(f"pin_{board.clock.pin}", board.clock.mhz)
    if not same_frequency(at_pin, board.clock.mhz):
        result.not_checked.append(f"the bitstream: {at_pin:g} MHz needs the PLL that `flash` adds")
    elif request.to_flash or (result.status == "pass" and not faults):
        bitstream = flow.pack(routed, board, request.timeout).bitstream
        assert bitstream
        result.attachments.append(Attachment(kind="bitstream", path=bitstream, caption=board.name))
    return result


def _add_timing_between_registers(
    result: StageResult, request: Request, design: Netlist, folder: Path
) -> RouteDetails:
    """Logic that lies only between pins, or between a pin and a register, has no Fmax as it is."""
    folder.mkdir()
    (folder / flow.DESIGN).write_bytes((folder.parent / flow.DESIGN).read_bytes())
    timed = _between_registers(request, design, folder)
    result.summary = timed.summary
    result.metrics |= {name: value for name, value in timed.metrics.items() if name == "fmax_mhz"}
    result.findings = [*result.findings, *timed.findings]
    result.evidence += timed.evidence
    result.attachments[1:] = timed.attachments[1:]
    return timed.read(RouteDetails)


def _wrong_frequency(request: Request, top: board_top.BoardTop, available: list[float]) -> list[Finding]:
    if not available:
        return []
    found = request.elaboration
    parameters = {**found.parameters, **found.local_parameters, **found.inner_parameters}
    assumed = dict(frequency.mismatches(parameters, available))
    for port, given in top.delivered.items():
        if (named := frequency.in_port_name(port)) and not same_frequency(named, given):
            assumed[port] = named
    rates = " and ".join(f"{mhz:.5g}" for mhz in dict.fromkeys(available))
    # One is enough: the others are most often the same value, passed down.
    return [
        Finding(
            rule="wrong-clock",
            message=f"{name} says that the clock is {mhz:.6g} MHz, but on {request.board.name} it is "
            + f"{rates} MHz. "
            + (f"Correct it with --param {name}=VALUE" if name in found.parameters else "Correct it")
            + f", or pass --clock {mhz:.6g} to `flash` for a PLL",
        )
        for name, mhz in list(assumed.items())[:1]
    ]
