"""Hold each clock of a routed design to its frequency. One that has none, or no figure, is no pass."""

from collections.abc import Mapping
from dataclasses import dataclass

from paircoder_rtl.fpga.flow import Build, ClockTiming, Step
from paircoder_rtl.fpga.registers import ADDED_CLOCK
from paircoder_rtl.netlist.clocks import (
    clock_ports,
    inputs_behind,
    reference_ports,
)
from paircoder_rtl.netlist.cones import upstream
from paircoder_rtl.netlist.model import Netlist
from paircoder_rtl.verdict import Finding, Status


@dataclass(frozen=True)
class Clock:
    name: str
    fmax_mhz: float
    target_mhz: float | None
    is_bound: bool
    """The design's own logic makes this clock, so `target_mhz` is only the most that it can be."""
    path: list[Step]

    @property
    def slack_ns(self) -> float:
        return 1000 / self.target_mhz - 1000 / self.fmax_mhz if self.target_mhz else float("inf")

    @property
    def missed(self) -> bool:
        return self.slack_ns < 0 and not self.is_bound

    @property
    def status(self) -> Status:
        if self.missed:
            return "fail"
        return "pass" if self.target_mhz and self.slack_ns >= 0 else "inconclusive"


def asked(wanted: Mapping[str, float], port: str, design: Netlist, board_mhz: float) -> float:
    """MHz at a clock port. A bare --clock is about the logic, not the reference of the design's own PLL."""
    return wanted.get(port, board_mhz if port in reference_ports(design) else wanted.get("", board_mhz))


def clocks_of(
    routed: Build, mapped: Netlist, at_ports: Mapping[str, float], wanted: Mapping[str, float]
) -> list[Clock]:
    """Least slack first."""
    known = {mapped.by_label.get(net): mhz for net, mhz in (*routed.derived.items(), *at_ports.items())}
    for bit in mapped.aliases:
        if named := [wanted[name] for name in map(_in_design, mapped.labels_of(bit)) if name in wanted]:
            known[bit] = max(known.get(bit, 0), *named)

    def frequency(bit: int, visited: frozenset[int]) -> tuple[float | None, bool]:
        cone = list(upstream(mapped, [bit]))
        if bit in known or any(net in known for net in cone):
            return known.get(bit) or max(known[net] for net in cone if net in known), False
        parents = {clock for net in cone if net in mapped.drivers for clock in mapped.drivers[net].clocks}
        rates = [frequency(parent, visited | parents)[0] for parent in parents - visited]
        # A register changes at most once in a cycle of its own clock.
        return (max(filter(None, rates)) / 2 if rates and None not in rates else None), True

    def judged(timing: ClockTiming) -> Clock:
        bit = mapped.by_label.get(timing.net)
        target, is_bound = frequency(bit, frozenset()) if isinstance(bit, int) else (None, True)
        if timing.net == ADDED_CLOCK:
            target, is_bound = at_ports[ADDED_CLOCK], False
        elif bit in known and timing.net in routed.derived and abs(known[bit] - timing.constraint_mhz) < 0.06:
            target = timing.constraint_mhz  # The log rounds it.
        names = mapped.labels_of(bit or "")
        name = _in_design(next((name for name in names if name != _in_design(name)), timing.net))
        return Clock(name, timing.fmax_mhz, target, is_bound, timing.path)

    clocks = [judged(timing) for timing in routed.clocks]
    fastest = max(clocks, key=lambda clock: clock.target_mhz or 0, default=None)
    makes_clocks = any(cell.makes_clock for cell in mapped.cells)
    if fastest and makes_clocks and (fastest.target_mhz or 0) < 0.99 * wanted.get("", 0):
        # Otherwise --clock would ask nothing of a design that makes its own, slower clock.
        clocks[clocks.index(fastest)] = Clock(fastest.name, fastest.fmax_mhz, wanted[""], False, fastest.path)
    return sorted(clocks, key=lambda clock: (not clock.missed, clock.slack_ns))


def untimed_ports(routed: Build, mapped: Netlist) -> list[str]:
    """Clock ports for which nextpnr gave no figure."""
    bits = [mapped.by_label.get(timing.net) for timing in routed.clocks]
    timed = {port for bit in bits if isinstance(bit, int) for port in inputs_behind(mapped, bit)}
    return [port for port in clock_ports(mapped) if port not in timed]


def gaps(clocks: list[Clock], untimed: list[str]) -> list[Finding]:
    """What keeps the timing from being judged."""
    messages = [
        f"nextpnr found no path between two registers of clock {port}, so it has no Fmax" for port in untimed
    ]
    if not clocks and not untimed:
        messages.append("no logic is left to time after synthesis")
    findings = [Finding(rule="clock-not-timed", blame="tool", message=message) for message in messages]
    for clock in clocks:
        if clock.status == "inconclusive":
            message = (
                f"clock {clock.name} is made inside the design and reaches {clock.fmax_mhz:.1f} MHz, but its "
                f"frequency is not known. Give it with --clock {clock.name}=MHZ"
            )
            findings.append(Finding(rule="clock-not-constrained", blame="tool", message=message))
    return findings


def _in_design(net: str) -> str:
    return net.removeprefix("paircoder_design.")
