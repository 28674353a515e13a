"""APB, from the AMBA APB specification (IHI 0024), chapters 3 and 4. A requester may select among several."""

from paircoder_rtl.design.buses import Bus
from paircoder_rtl.formal.buses.rules import Must, Offer, Protocol


def protocol(bus: Bus) -> Protocol:
    ready = "pready" if "pready" in bus else "1'b1"
    logic = f"""
        wire setup = |psel && !penable, access = |psel && penable, done = access && {ready};
        reg goes_on = 0;
        always @(posedge clk) goes_on <= !rst && |psel && !done;"""
    rules = [
        Must(
            "setup_first",
            "master",
            "penable",
            "a transfer must begin with a cycle in which {psel} is high and {penable} is low",
            "access |-> goes_on",
        ),
        Must(
            "access_follows",
            "master",
            "penable",
            "{penable} must rise one cycle after {psel}, which must stay high",
            "setup |=> access",
        ),
        Must(
            "access_holds",
            "master",
            "penable",
            "{psel} and {penable} must stay high until the completer is ready",
            "access && !done |=> access",
        ),
    ]
    for signal in bus.having("paddr pwrite pwdata pstrb pprot" + " psel" * (bus.signals["psel"].width > 1)):
        when = "pwrite && " if signal in ("pwdata", "pstrb") and "pwrite" in bus else ""
        text = f"{{{signal}}} must not change during a transfer"
        holds = f"{when}|psel && !done |=> psel == 0 || $stable({signal})"
        rules.append(Must(f"{signal}_stable", "master", signal, text, holds))
    return Protocol(
        logic,
        rules,
        [Offer("master", "psel")],
        owed="access" if "pready" in bus else "",
        moves=ready,
        answer="pready",
        active="|psel",
    )
