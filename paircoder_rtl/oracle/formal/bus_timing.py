"""Which clock each bus of a design runs on, what resets it, and which other inputs can hold it up."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from paircoder_rtl.design.buses import Bus
from paircoder_rtl.design.handshakes import channels
from paircoder_rtl.errors import InputError
from paircoder_rtl.formal.buses.checker import Timing
from paircoder_rtl.formal.circuit import Circuit
from paircoder_rtl.formal.explicit import UnprovableError
from paircoder_rtl.formal.opening import Opening
from paircoder_rtl.formal.resets import NO_RESET
from paircoder_rtl.netlist import names
from paircoder_rtl.netlist.clocks import clock_ports, inputs_behind, on_rising_edge
from paircoder_rtl.netlist.cones import downstream, upstream
from paircoder_rtl.netlist.model import Netlist, nets
from paircoder_rtl.oracle.job import Job


def timings(job: Job, buses: Sequence[Bus]) -> Iterator[Timing]:
    synthesis = job.synthesis()
    netlist = synthesis.elaborated if synthesis.is_elaborated else None
    on_buses = {signal.port for bus in buses for signal in bus.signals.values()}
    flags = [
        port.name
        for port in job.ports
        if port.direction == "input" and port.width == 1 and port.name not in on_buses
    ]
    flags = [name for name in flags if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII)]
    used = clock_ports(netlist) if netlist else []
    clocks = used or list(filter(names.is_clock, flags))
    levels = {name: names.active_level(name) for name in flags if names.is_bus_reset(name)}
    found = NO_RESET
    if netlist:
        with contextlib.suppress(UnprovableError):
            circuit = Circuit.lower(netlist.copy(), job.folder("resets"), job.checks.timeout, largest=0)
            found = Opening.of(circuit).reset
    levels |= found.levels
    levels = levels or {name: names.active_level(name) for name in flags if names.is_clear(name)}
    resets = {name: level for name, level in levels.items() if name in flags}
    clears = {
        name: names.active_level(name) for name in flags if names.drops_work(name) and name not in resets
    }
    for bus in buses:
        if bus.clock and bus.clock not in (*flags, *clocks):
            raise InputError(f"the bus {bus.name} names the clock `{bus.clock}`, which is no one-bit input.")
        clock = bus.clock or _clock(bus, netlist, clocks)
        yield Timing(
            clock="!" * bool(netlist and _falls(netlist, clock)) + clock,
            resets=resets,
            reset_cycles=found.cycles,
            clears=clears,
            has_own_reset=any(map(names.is_bus_reset, resets)),
            has_other_clocks=bool(set(used) - {clock}),
            side_inputs=[name for name in flags if name not in (*resets, *clears, *clocks, clock)],
            has_assumptions=any(b"assume" in job.sources.files[name] for name in job.sources.origins),
            has_valid_output=any(each.direction == "output" for each in channels(job.ports)),
        )


def _clock(bus: Bus, netlist: Netlist | None, clocks: Sequence[str]) -> str:
    """That of most of the registers next to its flags; where there are none, the one named most like it."""
    votes = Counter[str]()
    if netlist and len(clocks) > 1:
        for signal in bus.signals.values():
            port = netlist.ports[signal.port]
            bits = nets(port.bits[signal.shift : signal.shift + 1]) if signal.width == 1 else []
            if port.direction == "input":
                cells = {cell for bit in downstream(netlist, bits) for cell in netlist.readers[bit]}
            else:
                cells = {netlist.drivers[bit] for bit in upstream(netlist, bits) if bit in netlist.drivers}
            votes.update(inputs_behind(netlist, *{net for cell in cells for net in cell.clocks}))

    def rank(clock: str) -> tuple[int, float]:
        return votes[clock], SequenceMatcher(None, bus.name, clock.lower()).ratio()

    return max(clocks, key=rank, default="")


def _falls(netlist: Netlist, clock: str) -> bool:
    net = netlist.by_label.get(clock)
    pins = [(cell, pin) for cell in netlist.cells for pin in cell.clock_pins if cell.pins[pin] == [net]]
    return bool(pins) and not any(on_rising_edge(cell, pin) for cell, pin in pins)
