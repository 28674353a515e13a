"""AXI4-Stream, from the AMBA AXI-Stream specification (IHI 0051), and a plain valid/ready pair."""

from paircoder_rtl.design.buses import Bus
from paircoder_rtl.formal.buses.rules import Offer, Protocol, channel, kept_bytes


def protocol(bus: Bus) -> Protocol:
    valid, ready = ("valid", "ready") if bus.kind == "valid-ready" else ("tvalid", "tready")
    if ready not in bus:
        return Protocol("", [], [Offer("master", valid)], active=valid)
    payload = [role for role in bus.signals if role not in (valid, ready)]
    payload.sort(key=lambda role: role != "tdata")
    width = bus.signals["tdata"].width if "tdata" in bus else 0
    strobes = [role for role in bus.having("tkeep tstrb") if 8 * bus.signals[role].width == width]
    return Protocol(
        kept_bytes("tdata", width, strobes),
        channel("", "master", valid, ready, payload, strobes),
        [Offer("master", valid, [ready])],
        owed=valid,
        moves=ready,
        answer=ready,
        active=valid,
        willing=ready if bus.is_master else "1",
    )
