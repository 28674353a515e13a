"""The checkers that a design gets without having written any."""

import re
from typing import TYPE_CHECKING

from paircoder_rtl.netlist import names
from paircoder_rtl.oracle.job import Job

if TYPE_CHECKING:
    from paircoder_rtl.design.buses import Found
    from paircoder_rtl.design.checkers import Checker

_OF_ANY_BUS = re.compile("valid|vld|cyc|p_?enable", re.IGNORECASE)


def bus_checkers(job: Job, *, proves_guesses: bool = True) -> "list[Checker]":
    """A guessed pair that is not proved is still assumed where it comes in: a bus may hand it on."""
    if not (found := _found(job)) or not any(proves_guesses or not bus.is_guess for bus in found.buses):
        return []
    from paircoder_rtl.formal.buses.checker import checker
    from paircoder_rtl.oracle.formal.bus_timing import timings

    return [
        checker(bus, found.buses, timing, job.checks.bus_wait, proves=proves_guesses or not bus.is_guess)
        for bus, timing in zip(found.buses, timings(job, found.buses), strict=True)
    ]


def bus_count(job: Job) -> int:
    """Every check asks this, so it reads no more than the ports."""
    return len(found.buses) if (found := _found(job)) else 0


def bus_gaps(job: Job) -> list[str]:
    """What the proofs of the buses leave out, or take on trust."""
    if not (found := _found(job)):
        return []
    from paircoder_rtl.formal.buses.checker import hands_on
    from paircoder_rtl.formal.buses.rules import MOST_HANDED_ON

    gaps = [f"the bus `{name}`, which is declared and matches no port" for name in found.unused]
    if full := [f"`{bus.name}`" for bus in found.buses if bus.kind == "axi"]:
        gaps.append(f"bursts, IDs and progress of the AXI4 bus {', '.join(full)}")
    if job.checks.bus_wait is not None and len(found.buses) > 1:
        gaps.append("waits while another bus of the design is busy, which --bus-wait does not count")
    if far := [f"`{bus.name}`" for bus in found.buses if hands_on(bus, found.buses)]:
        gaps.append(f"more than {MOST_HANDED_ON} requests open at once on {', '.join(far)}")
    if trusted := [f"`{bus.name}`" for bus in found.buses if bus.is_guess and not bus.is_master]:
        gaps.append(f"a sender on {', '.join(trusted)} that does not hold its valid and data until ready")
    return gaps


def _found(job: Job) -> "Found | None":
    if not (job.checks.buses or any(_OF_ANY_BUS.search(port.name) for port in job.ports)):
        return None
    from paircoder_rtl.design.buses import buses

    ports = [it for it in job.ports if not (names.is_clock(it.name) or names.is_bus_reset(it.name))]
    return job.once("buses", lambda: buses(ports, job.checks.buses))
