"""AXI4-Lite, and the handshakes of full AXI4, from the AMBA AXI specification (IHI 0022), chapter A3."""

from paircoder_rtl.design.buses import Bus
from paircoder_rtl.formal.buses.rules import Count, Must, Offer, Protocol, Side, channel, kept_bytes

_SENDER: dict[str, Side] = {"aw": "master", "w": "master", "b": "slave", "ar": "master", "r": "slave"}
_ANSWERS = {"b": ("aw", "w"), "r": ("ar",)}


def protocol(bus: Bus, most_open: int) -> Protocol:
    is_lite = bus.kind == "axi-lite"
    names = [name for name in _SENDER if f"{name}valid" in bus]
    requests, answers = ([name for name in names if _SENDER[name] == side] for side in ("master", "slave"))
    taken = {name: f"({name}valid && {name}ready)" for name in names}
    ends = {n: f"({taken[n]} && {n}last)" if f"{n}last" in bus else taken[n] for n in names}
    width = bus.signals["wdata"].width if "wdata" in bus else 0
    strobes = [role for role in bus.having("wstrb") if 8 * bus.signals[role].width == width]
    logic, rules, offers = [kept_bytes("wdata", width, strobes)], [], []

    for name in names:
        valid, ready = f"{name}valid", f"{name}ready"
        payload = [role for role in bus.signals if role.startswith(name) and role not in (valid, ready)]
        payload.sort(key=lambda role: role != "wdata")
        rules += channel(name, _SENDER[name], valid, ready, payload, strobes if name == "w" else ())
        # A slave may wait for both address and data, so a master may wait for neither ready.
        offers.append(
            Offer(_SENDER[name], valid, ["awready", "wready"] if is_lite and "w" in name else [ready])
        )

    counts = {name: Count(most_open, ends[name], ends[it]) for it in answers for name in _ANSWERS[it]}
    for answer in answers:
        for name in _ANSWERS[answer]:
            logic += [
                counts[name].register(f"{name}_open"),
                f"reg {name}_held = 0;",
                f"always @(posedge clk) {name}_held <= !rst && {name}valid && !{name}ready;",
            ]
            other: Side = "slave" if bus.is_master else "master"
            stops = f"{name}ready" if bus.is_master else f"{name}valid"
            rules.append(Must(f"{name}_counted", other, stops, "", "", f"&{name}_open |-> !{stops}"))
        rules += _answers_a_request(answer, ends, is_lite)

    if bursts := bus.having("arlen") if "rlast" in bus else []:
        logic.append("reg burst = 0; always @(posedge clk) if (arvalid && arlen != 0) burst <= 1;")
    if "rlast" in bus:
        rules.append(
            Must("single", "slave", "rlast", "", "", f"rvalid{' && !burst' * len(bursts)} |-> rlast")
        )

    wanted = " || ".join(f"{name}valid || {name}_open != 0" for name in requests)
    nothing_new = " && ".join(f"({name}_held || !{name}valid)" for name in requests)
    whole_writes = "aw_open + awvalid == w_open + wvalid" if "aw" in names else "1"
    ready = " && ".join(f"{name}ready" for name in answers)
    return Protocol(
        "\n".join(logic),
        rules,
        offers,
        owed=f"({wanted}) && {nothing_new} && {whole_writes} && {ready}" if is_lite else "",
        moves=" || ".join(taken.values()),
        answer=f"{answers[0]}valid",
        active=" || ".join(f"{name}valid" for name in requests),
        willing="1" if bus.is_master else ready,
        debts=[[counts[name] for name in _ANSWERS[answer]] for answer in answers],
        answering=" || ".join(f"{name}valid" for name in answers),
    )


def _answers_a_request(answer: str, ends: dict[str, str], is_lite: bool) -> list[Must]:
    valid, what = f"{answer}valid", "write's address and data have" if answer == "b" else "read's address has"
    earlier = " && ".join(f"{name}_open != 0" for name in _ANSWERS[answer])
    by_now = " && ".join(f"({name}_open != 0 || ({name}_held && {ends[name]}))" for name in _ANSWERS[answer])
    text = f"{{{valid}}} must rise once for each request, and only when the {what} been taken"
    late = f"{{{valid}}} rises in the cycle that takes the request, and AXI allows it only from the next"
    proved = f"{valid} |-> {by_now}" if is_lite else ""
    rules = [Must(f"{valid}_needs_request", "slave", valid, text, proved, f"{valid} |-> {earlier}")]
    # Slaves in wide use see a request, then take and answer it at once. Most masters put up with that.
    early = Must(f"{valid}_early", "slave", valid, late, f"{valid} && {by_now} |-> {earlier}", "", warns=True)
    return [*rules, early] if is_lite else rules
