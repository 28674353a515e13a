"""A bus's rules as a checker: proved on what the design drives, and assumed on what it is given."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from textwrap import dedent

from paircoder_rtl.design.buses import Bus
from paircoder_rtl.design.checkers import Checker, Rule
from paircoder_rtl.formal.buses import apb, axi, stream, wishbone
from paircoder_rtl.formal.buses.rules import MOST_HANDED_ON, MOST_OPEN, Count, Offer, Protocol

DEFAULT_WAIT = 32
_SHORT_WAIT = 6
_FULL_RESET = 3
_PREFIX = {
    "axi-lite": "axil",
    "axi-stream": "axis",
    "wishbone-pipelined": "wishbone",
    "valid-ready": "handshake",
}

# A later reset that is brief, or is only one of several, need not reach everything. No rule is proved
# between such a one and the next full one.
_RESETS = """
reg ran = 0, was_reset = 0, settled = 1;
reg [3:0] held = 0;
always @(posedge clk) begin
    ran <= ran || !all_rst;
    was_reset <= all_rst;
    held <= all_rst ? held + (held < {last}) : 4'd0;
    if (rst) settled <= all_rst && (!ran || held == {last});
end
wire off = rst || !settled;
"""
# A reset could come and go between two edges of this clock, and upset only the other side.
_ONE_RESET = "always @* one_reset: assume (rst == all_rst && !(ran && rst));"
_WAITING = """
reg alone = 1;
reg [2:0] streak = 0;
reg [{top}:0] waited = 0;
wire owed = !off && ({owed});
wire moves = {moves};
wire stuck = owed && !moves && !handed_on && !(lent && !answering) && !rivals && willing;
always @(posedge clk) begin
    alone <= all_rst || (alone && !rivals);
    streak <= stuck ? streak + (streak < 7) : 3'd0;
    waited <= stuck && alone ? waited + (waited < {wait}) : 0;
end
"""


@dataclass(frozen=True)
class Timing:
    """What surrounds a bus, as expressions in the top's scope."""

    clock: str
    """Empty if the design has none."""
    resets: Mapping[str, int]
    """Each port's active level."""
    reset_cycles: int
    clears: Mapping[str, int]
    """Inputs that drop what is under way, as a reset does."""
    has_own_reset: bool
    """One of the resets is named as that of the design or of a bus, and not of some part."""
    has_other_clocks: bool
    side_inputs: Sequence[str]
    """The other one-bit inputs that are on no bus."""
    has_assumptions: bool
    has_valid_output: bool


def checker(bus: Bus, buses: Sequence[Bus], timing: Timing, wait: int | None, *, proves: bool) -> Checker:
    """`wait` is the user's bound on progress. Unless it `proves`, it only assumes."""
    own, made = _protocol(bus, buses), _Module(bus, timing)
    made.lines.append(dedent(own.logic))
    side = "master" if bus.is_master else "slave"
    for must in own.rules:
        if must.side == side and must.holds and proves:
            made.prove(must.label, must.holds, Rule(must.text, port=must.signal, warns=must.warns))
        elif must.side != side and (assumed := must.holds if must.assumed is None else must.assumed):
            made.state("assume", must.label, assumed, "rst")
    for offer in own.offers:
        if offer.side != side:
            made.state("assume", f"{offer.valid}_quiet", f"all_rst || was_reset |-> {offer.valid} == 0")
        elif proves:
            _prove_offer(made, offer, timing)
    others = [each for each in buses if each is not bus]
    if proves and own.owed and not bus.is_master:
        _connect_others(made, [(each, _protocol(each, buses)) for each in others])
        cycles = DEFAULT_WAIT if wait is None else wait
        made.lines.append(
            _WAITING.format(top=cycles.bit_length(), owed=own.owed, moves=own.moves, wait=cycles)
        )
        made.state("cover", "lingers", f"stuck && streak == {min(cycles, _SHORT_WAIT)}")
        # A stream may have to wait for the design's other inputs, and another clock may be ever so slow.
        is_free = not bus.is_stream or {each.is_master for each in others} == {True}
        if is_free and (wait is not None or not timing.has_other_clocks):
            text = f"a request must not wait more than {cycles} cycles while the other side is ready"
            rule = Rule(
                text, port=own.answer, warns=wait is None or timing.has_other_clocks, only_after="lingers"
            )
            made.prove("progress", f"!(stuck && alone && waited == {cycles})", rule)
        # A stream's receiver may refuse for ever, unless it has somewhere to send what it takes.
        passes_on = timing.has_valid_output or any(each.is_master for each in others)
        _prove_no_hang(made, own, timing, warns=bus.is_stream and not passes_on)
    return made.checker()


class _Module:
    def __init__(self, bus: Bus, timing: Timing) -> None:
        self.bus, self._resets = bus, timing.resets
        self.lines = [] if timing.clock else ["(* gclk *) wire clk;"]
        self.lines += [
            _RESETS.format(last=max(timing.reset_cycles, _FULL_RESET) - 1),
            _ONE_RESET * timing.has_other_clocks,
        ]
        self.inputs = {role: (signal.expression, signal.width) for role, signal in bus.signals.items()}
        self.inputs["rst"] = _any(_active({**timing.resets, **timing.clears})), 1
        self.inputs["all_rst"] = " && ".join(_active(timing.resets)) or "1'b0", 1
        self._edge = "negedge" if timing.clock.startswith("!") else "posedge"
        if timing.clock:
            self.inputs["clk"] = timing.clock.removeprefix("!"), 1
        self._rules: dict[str, Rule] = {}

    def state(self, verb: str, label: str, holds: str, disable: str = "") -> None:
        disabled = f"disable iff ({disable}) " * bool(disable)
        self.lines.append(f"{label}: {verb} property (@(posedge clk) {disabled}{holds});")

    def prove(self, label: str, holds: str, rule: Rule) -> None:
        """The rule's text and port name signals as the specification does."""
        bus = self.bus
        self.state("assert", label, holds, "off")
        self._rules[label] = replace(
            rule,
            text=rule.text.format_map({role: f"`{each.port}`" for role, each in bus.signals.items()}),
            finding=f"{_PREFIX.get(bus.kind, bus.kind)}-{label.replace('_', '-')}",
            port=bus.signals[rule.port].port,
            warns=rule.warns or (bus.is_guess and not rule.eventually),
        )

    def checker(self) -> Checker:
        if self._rules:
            # Were the design held in reset, every rule would hold.
            self.state("cover", "out_of_reset", "!off")
        ports = ", ".join(f"input wire [{width - 1}:0] {name}" for name, (_, width) in self.inputs.items())
        source = "\n".join([f"module bus_rules({ports});", *self.lines, "endmodule\n"])
        connections = {name: expression for name, (expression, _) in self.inputs.items()}
        source = source.replace("posedge", self._edge)
        return Checker(
            self.bus.name,
            source,
            connections,
            {},
            self._rules,
            resets=self._resets,
            is_guess=self.bus.is_guess,
        )


def _prove_offer(made: _Module, offer: Offer, timing: Timing) -> None:
    valid = offer.valid
    if timing.resets:
        text = f"{{{valid}}} must be low in the first cycle after a reset"
        rule = Rule(text, port=valid, warns=not timing.has_own_reset)
        made.prove(f"{valid}_quiet_after_reset", f"was_reset |-> {valid} == 0", rule)
    # The design's own assumptions may be what keeps ready high.
    if offer.readies and not timing.has_assumptions and not made.bus.is_guess:
        invited, ready = f"{valid}_invited", _any(offer.readies)
        made.lines.append(f"reg {invited} = 0; always @(posedge clk) {invited} <= {invited} || {ready};")
        made.state("cover", f"{valid}_leads", f"{valid} && !({invited} || {ready})", "off")
        text = (
            f"{{{valid}}} must not wait for {' or '.join(f'{{{each}}}' for each in offer.readies)}. "
            "It never rises first, so a partner that waits for it hangs"
        )
        made.prove(f"{valid}_leads_ready", f"!{valid}", Rule(text, port=valid, unless=f"{valid}_leads"))


def _prove_no_hang(made: _Module, own: Protocol, timing: Timing, *, warns: bool) -> None:
    stuck = "stuck"
    # A hang that no input can end is still one while they toggle, and a wait for an enable is not.
    if (flags := timing.side_inputs) and not timing.has_assumptions:
        made.inputs["side"] = f"{{{', '.join(flags)}}}", len(flags)
        made.lines.append(f"reg [{len(flags) - 1}:0] flipped = 0; always @(posedge clk) flipped <= ~side;")
        stuck = "(stuck && side == flipped)"
    made.state("cover", "goes_on", "owed && moves")
    made.state("cover", "gives_up", "!owed")
    text = "the design hangs. No answer ever comes, though the other side is ready and starts nothing new"
    rule = Rule(
        text,
        port=own.answer,
        warns=warns,
        eventually=True,
        unless="goes_on",
        before="gives_up",
        only_after="lingers",
    )
    made.prove("no_hang", f"!{stuck}", rule)


def hands_on(bus: Bus, buses: Sequence[Bus]) -> bool:
    """It is the far side of a bridge whose answers are proved by counting."""
    counted = ("axi-lite", "wishbone-pipelined")
    is_bridge = any(each.kind in counted and not each.is_master for each in buses)
    return is_bridge and bus.is_master and bus.kind in (*counted, "axi")


def _protocol(bus: Bus, buses: Sequence[Bus]) -> Protocol:
    most_open = MOST_HANDED_ON if hands_on(bus, buses) else MOST_OPEN
    if bus.kind.startswith("wishbone"):
        return wishbone.protocol(bus, most_open, is_bridge=any(each.is_master for each in buses))
    if bus.is_stream:
        return stream.protocol(bus)
    return apb.protocol(bus) if bus.kind == "apb" else axi.protocol(bus, most_open)


def _connect_others(made: _Module, others: Sequence[tuple[Bus, Protocol]]) -> None:
    """What the design's other buses do that excuses it from answering."""
    masters = [(bus, its) for bus, its in others if bus.is_master]
    owing = []
    # The same counts as in those buses' own checkers, so that the solver merges them.
    for number, (bus, counts) in enumerate((bus, each) for bus, its in masters for each in its.debts):
        names = [f"lent{number}_{n}" for n in range(len(counts))]
        for name, count in zip(names, counts, strict=True):
            pins = {f"{name}_{pin}": getattr(count, pin) for pin in ("up", "down", "clear")}
            made.inputs |= {pin: (_in_top(expression, bus), 1) for pin, expression in pins.items()}
            made.lines.append(Count(count.most, *pins).register(name))
        owing.append(" && ".join(f"{name} != 0" for name in names))
    made.lines.append(f"wire lent = {_any(owing)};")
    made.inputs |= {
        "handed_on": (_any([_in_top(its.active, bus) for bus, its in masters]), 1),
        "answering": (_any([_in_top(its.answering, bus) for bus, its in masters]), 1),
        "rivals": (_any([_in_top(its.active, bus) for bus, its in others if not bus.is_master]), 1),
        "willing": (" && ".join(["1'b1", *(_in_top(its.willing, bus) for bus, its in others)]), 1),
    }


def _in_top(expression: str, bus: Bus) -> str:
    def own_bits(role: re.Match[str]) -> str:
        if not (signal := bus.signals.get(role[0])):
            return role[0]
        return f"(({signal.expression} & {{{signal.width}{{1'b1}}}}) != 0)"

    return "(" + re.sub(r"\b[a-z]+\b", own_bits, expression) + ")"


def _active(levels: Mapping[str, int]) -> list[str]:
    return ["!" * (1 - level) + name for name, level in levels.items()]


def _any(terms: Sequence[str]) -> str:
    return " || ".join(terms) or "1'b0"
