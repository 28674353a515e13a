"""Wishbone B4, classic and pipelined, from chapters 3 and 4 of its specification."""

from paircoder_rtl.design.buses import Bus
from paircoder_rtl.formal.buses.rules import Count, Must, Offer, Protocol

_WATCHDOG = 8
"""A master that gives up after this many cycles has timed out, which the specification recommends."""


def protocol(bus: Bus, most_open: int, *, is_bridge: bool) -> Protocol:
    is_pipelined = bus.kind == "wishbone-pipelined"
    ends = bus.having("ack err rty")
    answer = f"({' || '.join(ends)})"
    takes = answer if not is_pipelined else "!stall" if "stall" in bus else "1'b1"
    taken = f"(cyc && stb && {takes})"
    waits = f"cyc && stb && !{taken}"
    logic = f"""
        reg [3:0] patience = 0;
        reg was_waiting = 0;
        always @(posedge clk) begin
            patience <= rst || !cyc || {answer} ? 4'd0 : patience + (patience < {_WATCHDOG});
            was_waiting <= !rst && {waits};
        end"""
    # Rule 3.30 has a slave ignore STB without CYC. A bridge hands both on, and relies on its master.
    trusts = "stb |-> cyc" if is_pipelined or is_bridge else ""
    rules = [
        Must(
            "stb_needs_cyc",
            "master",
            "stb",
            "{stb} must not be high without {cyc} (rule 3.25)",
            "stb |-> cyc",
            trusts,
        ),
        Must(
            "stb_holds",
            "master",
            "stb",
            "{stb} must stay high until the slave takes the request",
            f"{waits} |=> stb || !cyc" if is_pipelined else f"{waits} && patience < {_WATCHDOG} |=> stb",
            f"{waits}{' && !err' * ('err' in bus)} |=> cyc && stb",
        ),
    ]
    for signal in bus.having("we adr sel dat cti bte"):
        when = f"{waits} && we" if signal == "dat" and "we" in bus else waits
        text = f"{{{signal}}} must not change while the request waits"
        rules.append(
            Must(f"{signal}_stable", "master", signal, text, f"{when} |=> !cyc || !stb || $stable({signal})")
        )
    if len(ends) > 1:
        text = "only one of " + ", ".join(f"{{{each}}}" for each in ends) + " may be high (rule 3.45)"
        rules.append(Must("one_answer", "slave", "ack", text, f"$onehot0({{{', '.join(ends)}}})"))
    count = Count(most_open, taken, answer, "!cyc")
    more_logic, more = _pipelined(bus, answer, taken, count) if is_pipelined else _classic(bus, answer, taken)
    return Protocol(
        logic + more_logic,
        rules + more,
        [Offer("master", "cyc"), Offer("master", "stb")],
        owed="cyc && (stb ? was_waiting : open != 0)" if is_pipelined else "cyc && stb",
        moves=f"{answer} || {taken}",
        answer="ack",
        active="cyc && stb" if bus.is_master else "cyc",
        debts=[[count]] * is_pipelined,
    )


def _classic(bus: Bus, answer: str, taken: str) -> tuple[str, list[Must]]:
    # Permission 3.35 lets a slave tie ACK high. In a burst of chapter 4 it may raise ACK ahead of STB.
    bursts = "cti == 1 || cti == 2" if "cti" in bus else "0"
    logic = f"""
        reg tied = 1, burst = 0;
        always @(posedge clk) begin
            tied <= tied && ack;
            burst <= !rst && cyc && ({taken} ? {bursts} : burst);
        end"""
    text = (
        "an answer such as {ack} must come once for each request, while {cyc} and {stb} are high (rule 3.35)"
    )
    needs = f"{answer} |-> cyc && stb"
    return logic, [
        Must("ack_needs_request", "slave", "ack", text, f"{needs} || (tied && ack) || burst", needs),
        Must("burst_goes_on", "master", "stb", "", "", "burst |-> cyc && stb" if "cti" in bus else ""),
    ]


def _pipelined(bus: Bus, answer: str, taken: str, count: Count) -> tuple[str, list[Must]]:
    logic = f"""{count.register("open")}
        reg was_cyc = 0, failed = 0;
        always @(posedge clk) begin
            was_cyc <= cyc;
            failed <= !rst && cyc && {"err" if "err" in bus else "1'b0"};
        end"""
    text = "an answer such as {ack} must come once for each request that was taken, and never without one"
    early = "{cyc} falls while requests are unanswered"
    stops = "!stb" if not bus.is_master else "stall" if "stall" in bus else answer
    return logic, [
        Must(
            "ack_needs_request",
            "slave",
            "ack",
            text,
            f"{answer} && (cyc || !was_cyc) |-> cyc && (open != 0 || {taken})",
            f"{answer} |-> open != 0",
        ),
        # Masters in wide use end a cycle early to abort it, and always after an error.
        Must(
            "cyc_holds",
            "master",
            "cyc",
            early,
            f"open != 0 && !failed && patience < {_WATCHDOG} |-> cyc",
            "failed ? !cyc : cyc || open == 0",
            warns=True,
        ),
        Must(
            "one_direction", "master", "we", "", "", "open != 0 && cyc |-> $stable(we)" if "we" in bus else ""
        ),
        Must("counted", "slave" if bus.is_master else "master", "stb", "", "", f"&open |-> {stops}"),
    ]
