"""Runs inside the simulator: plays one list of transfers into a design, and logs those that come out.

Given the original's, it checks each against them. It is copied beside the design and may run
in the user's own Python, so it imports nothing of ours.
"""

import contextlib
import json
import random
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from cocotb.triggers import Timer

_RESET_CYCLES = 8
_QUIET_CYCLES = 1000
_STUCK_CYCLES = 4000
_EXTRA_CYCLES = 100
_SHIFTS = sorted(range(-16, 65), key=abs)
_MOSTLY = 0.75

Beat = dict[str, int]


def _values(rng: random.Random, width: int, literals: list[int]) -> Callable[[], int]:
    """Uniform values seldom hit a corner, or a constant that the design compares with."""
    top = (1 << width) - 1
    corners = [0, 0, top, top, 1, top - 1, top >> 1, (top >> 1) + 1]
    own = [literal for literal in literals if literal <= top] or corners

    def draw() -> int:
        kind = rng.random()
        if kind < 0.2:
            return rng.choice(corners) & top
        if kind < 0.35:
            return rng.choice(own) + rng.choice((0, 0, 0, 1, -1)) & top
        return rng.getrandbits(width if kind < 0.9 else rng.randint(1, width))

    return draw


def _random_traffic(plan: dict[str, Any], rng: random.Random) -> dict[str, Any]:
    draws = {name: _values(rng, width, plan["literals"]) for name, width in plan["inputs"].items()}

    def beat(payload: list[str]) -> Beat:
        values = {name: draws[name]() for name in payload}
        for name in payload:
            if name.lower().endswith(("keep", "strb")):
                values[name] = (1 << plan["inputs"][name]) - 1
            elif name.lower().endswith("last"):
                values[name] = int(rng.random() < 0.1)
        if len(payload) > 1 and rng.random() < 0.05:
            first, second = rng.sample(payload, 2)
            values[first] = values[second] & (1 << plan["inputs"][first]) - 1
        return values

    lists = {
        channel["valid"]: [beat(channel["payload"]) for _ in range(plan["beats"])]
        for channel in plan["channels"]
        if channel["direction"] == "input"
    }
    return {name: draw() for name, draw in draws.items()} | lists


def _kept_lanes(_: str, beat: dict[str, Any], widths: dict[str, int]) -> dict[str, Any]:
    for name in beat:
        data = name[:-4] + "data"
        if name.endswith("keep") and isinstance(beat.get(data), int) and isinstance(beat[name], int):
            lane = widths[data] // widths[name]
            beat[data] &= sum((1 << lane) - 1 << lane * n for n in range(widths[name]) if beat[name] >> n & 1)
    return beat


def _pauses(rng: random.Random, stalls: bool) -> Iterator[bool]:
    """True in each cycle in which this side goes on. Long stalls fill the design, long runs drain it."""
    while True:
        chance = rng.choice((0, 0.2, 0.5, 0.8, 0.95, 1, 1)) if stalls else 1
        for _ in range(rng.choice((3, 20, 80)) if chance == 0 else 150):
            yield rng.random() < chance


class _Side:
    """One channel. With no `valid`, it moves in every cycle."""

    def __init__(self, dut: Any, channel: dict[str, Any], pauses: Iterator[bool]) -> None:
        self.name: str = channel["valid"]
        self.valid = getattr(dut, self.name) if self.name else None
        self.ready = getattr(dut, channel["ready"]) if channel["ready"] else None
        self.ports = {name: getattr(dut, name) for name in channel["payload"]}
        self.pauses = pauses
        self.beats: list[dict[str, Any]] = []
        self.moved = 0
        self.going = False
        self.waiting: dict[str, Any] | None = None


class _Player:
    def __init__(self, dut: Any, plan: dict[str, Any], traffic: dict[str, Any], defined: Any) -> None:
        self.dut, self.plan, self.defined = dut, plan, defined
        self.rng = random.Random(plan["seed"] + 1)
        self.half = Timer(5, "ns")
        self.clock = getattr(dut, plan["clock"])
        self.sources: list[_Side] = []
        self.sinks: list[_Side] = []
        for number, channel in enumerate(plan["channels"]):
            side = _Side(dut, channel, _pauses(random.Random(plan["seed"] + number), plan["stalls"]))
            (self.sources if channel["direction"] == "input" else self.sinks).append(side)
        for source in self.sources:
            source.beats = list(traffic.get(source.name, ()))
            source.ports |= {name: getattr(dut, name) for beat in source.beats for name in beat}
        handshakes = {channel[name] for channel in plan["channels"] for name in ("valid", "ready")}
        for name in plan["inputs"]:
            steady = 0 if name in handshakes else traffic.get(name, 0)
            getattr(dut, name).value = steady if isinstance(steady, int) else 0
        self.expected: dict[str, list[dict[str, Any]]] = plan["expected"]
        self.faults: set[str] = set()
        self.first: dict[str, int] = {}
        self.cycle = self.last = 0

    async def reset(self) -> None:
        for active in (True, False):
            for name, level in self.plan["resets"].items():
                getattr(self.dut, name).value = level if active else 1 - level
            for _ in range(_RESET_CYCLES * active):
                self.clock.value = 0
                await self.half
                self.clock.value = 1
                await self.half

    async def step(self) -> None:
        self.clock.value = 0
        for source in self.sources:
            self._offer(source)
        for sink in self.sinks:
            going = sink.ready is None or next(sink.pauses)
            if sink.ready is not None and going != sink.going:
                sink.ready.value = int(going)
            sink.going = going
        await self.half
        for source in self.sources:
            if source.waiting is not None and self._is_high(source.ready):
                source.waiting = None
                self._moved(source, "input")
        for sink in self.sinks:
            self._take(sink)
        self.clock.value = 1
        await self.half
        self.cycle += 1

    def is_over(self) -> bool:
        idle = self.cycle - self.last
        sent = all(source.moved == len(source.beats) for source in self.sources)
        if any(sink.valid is None for sink in self.sinks):
            return sent
        if not self.expected:
            return idle > (_QUIET_CYCLES if sent else _STUCK_CYCLES)
        if not self.owed() and (not self.plan["whole"] or (sent and idle > _EXTRA_CYCLES)):
            return True
        return idle > _STUCK_CYCLES

    def owed(self) -> list[str]:
        return [
            f"{sink.name} made {sink.moved} transfers where the original makes {len(wanted)}"
            for sink in self.sinks
            if sink.moved < len(wanted := self.expected.get(sink.name, ()))
        ]

    def _fault(self, fault: str) -> None:
        assert not self.expected or fault in self.plan["tolerated"], f"{fault} (cycle {self.cycle})"
        self.faults.add(fault)

    def _compare(self, sink: _Side, beat: dict[str, Any]) -> None:
        wanted = self.expected[sink.name]
        if sink.moved >= len(wanted):
            assert not self.plan["whole"], (
                f"{sink.name} makes more transfers than the original's {len(wanted)}"
            )
            return
        for name, value in wanted[sink.moved].items():
            assert value in (None, beat.get(name)), (
                f"in transfer {sink.moved} of {sink.name}, {name} is {_shown(beat.get(name))} where the "
                f"original gives {_shown(value)}. The last inputs: {self._last_inputs()}"
            )

    def _last_inputs(self) -> str:
        return "; ".join(
            f"{source.name} {number}: " + " ".join(f"{port}={_shown(value)}" for port, value in beat.items())
            for source in self.sources
            for number, beat in list(enumerate(source.beats[: source.moved]))[-8:]
        )

    def _offer(self, source: _Side) -> None:
        if source.waiting is not None:
            return
        going = source.moved < len(source.beats) and (source.valid is None or next(source.pauses))
        if going:
            source.waiting = source.beats[source.moved]
        for name, port in source.ports.items() if going or source.going else ():
            port.value = source.waiting.get(name, 0) if source.waiting is not None else self._junk(port)
        if source.valid is not None and going != source.going:
            source.valid.value = int(going)
        source.going = going

    def _junk(self, port: Any) -> int:
        return self.rng.getrandbits(len(port))

    def _take(self, sink: _Side) -> None:
        beat = None
        if self._is_high(sink.valid):
            beat = self._read(sink)
        if sink.waiting is not None and beat != sink.waiting:
            self._fault(f"{sink.name} falls, or its payload changes, before it is taken")
        sink.waiting = None if sink.going else beat
        if beat is not None and sink.going:
            if sink.name and sink.name in self.expected:
                self._compare(sink, beat)
            sink.beats.append(beat)
            self._moved(sink, "output")

    def _read(self, sink: _Side) -> dict[str, Any]:
        """A field with an unknown bit that `defined` does not mask is None."""
        bits = {name: str(port.value) for name, port in sink.ports.items()}
        low = self.defined(sink.name, {name: _number(text, "0") for name, text in bits.items()})
        if any(text.strip("01") for text in bits.values()):
            high = self.defined(sink.name, {name: _number(text, "1") for name, text in bits.items()})
            return {name: value if high.get(name) == value else None for name, value in low.items()}
        return dict(low)

    def _is_high(self, port: Any) -> bool:
        level = "1" if port is None else str(port.value)
        if level not in "01":
            self._fault("a valid or ready output is unknown (X)")
        return level == "1"

    def _moved(self, side: _Side, direction: str) -> None:
        side.moved += 1
        self.last = self.cycle
        self.first.setdefault(direction, self.cycle)


def _number(bits: str, unknown: str) -> int:
    with contextlib.suppress(ValueError):
        return int(bits, 2)
    return int("".join(bit if bit in "01" else unknown for bit in bits), 2)


def _shown(value: object) -> str:
    return f"{value:#x}" if isinstance(value, int) else "unknown (X)" if value is None else str(value)


def _compare_shifted(wanted: list[dict[str, Any]], got: list[dict[str, Any]]) -> dict[str, int]:
    """With no handshake, an output that mostly is the original's, some cycles later, must always be."""
    delays = {}
    for name in wanted[0]:
        old, new = [beat[name] for beat in wanted], [beat[name] for beat in got]
        cycles = [n for n in range(max(_SHIFTS), len(old) - max(_SHIFTS)) if old[n] is not None]
        moves = [n for n in cycles if old[n] != old[n - 1]]
        matches = {
            shift: sum(old[n] == new[n + shift] != new[n + shift - 1] for n in moves) for shift in _SHIFTS
        }
        delay = max(matches, key=matches.__getitem__)
        if moves and matches[delay] >= _MOSTLY * len(moves):
            delays[name] = delay
            for n in cycles:
                assert old[n] == new[n + delay], (
                    f"{name} follows the original's by {delay} cycles, but in cycle {n + delay} it is "
                    f"{_shown(new[n + delay])} where the original gave {_shown(old[n])}"
                )
    return delays


async def play(dut: Any, plan_file: str, rules: Any) -> None:
    """`rules` is the test whose `traffic` and `defined` say what is legal, or None."""
    plan = json.loads(Path(plan_file).read_text(encoding="utf-8"))
    rng = random.Random(plan["seed"])
    random.seed(plan["seed"])
    traffic = rules.traffic(dut, rng) if rules else _random_traffic(plan, rng)
    defined = getattr(rules, "defined", lambda name, beat: _kept_lanes(name, beat, plan["outputs"]))
    log: dict[str, Any] = {"declined": traffic is None}
    if traffic is not None:
        player = _Player(dut, plan, traffic, defined)
        await player.reset()
        while player.cycle < plan["cycles"] and not player.is_over():
            await player.step()
        if "" in player.expected:
            log["delays"] = _compare_shifted(player.expected[""], player.sinks[0].beats)
        assert not player.owed(), (
            f"after {player.cycle} cycles, {player.owed()[0]}: it is stuck or far slower"
        )
        log |= {
            "cycles": player.last + 1,
            "whole": player.cycle < plan["cycles"],
            "first": player.first,
            "faults": sorted(player.faults),
            "outputs": {} if player.expected else {sink.name: sink.beats for sink in player.sinks},
        }
    Path(plan_file).with_suffix(".log").write_text(json.dumps(log, default=str), encoding="utf-8")
