"""One circuit as a graph that steps through time, for as long as its assumptions hold.

A step is a cycle where input ports clock every register that matters, each on one edge: the inputs change,
asynchronous resets act, the properties are judged, and then any of the clocks tick. Otherwise a step is a
sample of all inputs, clocks among them, and an edge between two samples loads what the first one offered.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Literal

from paircoder_rtl.formal.aig import FALSE, TRUE, Aig
from paircoder_rtl.formal.circuit import Circuit, Register, Values
from paircoder_rtl.formal.explicit import UnprovableError
from paircoder_rtl.formal.miter import InputBit
from paircoder_rtl.formal.monitors import CONSTANT, FIRST, SETTLING, STEP, Watch, is_past
from paircoder_rtl.formal.resets import NO_RESET, Reset, forced
from paircoder_rtl.netlist import names

_LONGEST_RIPPLE = 40


class Machine:
    def __init__(
        self,
        circuit: Circuit,
        watches: Sequence[Watch],
        held: Reset = NO_RESET,
        before: Reset = NO_RESET,
        *,
        as_observer: bool = False,
    ) -> None:
        """`held` is the first reset. `$past` takes `before` to have been active until the first cycle.

        An observer steps by samples, and is told SETTLING from outside.
        """
        self.aig = aig = Aig()
        self.circuit, self.held = circuit, held
        self._started = self._kept(lambda _: TRUE)
        read = [literal for each in watches for literal in (each.hit, each.triggered)]
        clocks = {each.clock for each in watches if each.clock is not None}
        self.relevant = circuit.behind([*read, *clocks])
        """The nodes of the circuit that the properties depend on."""
        self._ports = {
            node: (name, n) for name, bits in circuit.inputs.items() for n, node in enumerate(bits)
        }
        self._step = circuit.inputs[STEP][0] if STEP in circuit.inputs else None
        registers = [each for each in circuit.registers if each.output in self.relevant]
        clocks |= {each.clock for each in registers if not each.is_latch}
        self._clocks = sorted(clocks - {FALSE, TRUE})
        self.by_cycles = not as_observer and self._is_plain(registers, read)
        self.unit: Literal["cycle", "step"] = "cycle" if self.by_cycles and len(self._clocks) < 2 else "step"
        self.edges: dict[InputBit, int] = {
            self._ports[clock & ~1]: ~clock & 1 for clock in self._clocks if self.by_cycles
        }
        """Where a step is a cycle, the level that each clock goes to. Its input is 1 where it ticks."""
        self.inputs = self._inputs(as_observer)
        assumptions = [each for each in watches if each.statement.kind == "assume"]
        self.power_up = {each.output: aig.input() for each in circuit.registers if each.initial is None}
        first = self._first_state(assumptions, before)
        self.now = self._cycle(first) if self.by_cycles else self._sample(first)
        """What each literal of the circuit is at this step."""
        broken = {each: self.at_tick(each, each.hit) for each in assumptions}
        has_broken = self._kept(lambda was: aig.any([was, *broken.values()])) if broken else FALSE
        self.allowed = aig.any([has_broken, *broken.values()]) ^ 1
        """Every assumption has held, in this step too."""
        late = (literal for each, literal in broken.items() if self._is_late(each))
        self._allowed_at_edge = aig.any([has_broken, *late]) ^ 1
        self._assumed_clocks = {each.clock for each in assumptions if each.clock is not None}

    def at_tick(self, watch: Watch, literal: int) -> int:
        if watch.clock is None:
            return self.now[literal]
        value = self._earlier(self.now[literal]) if self._is_late(watch) else self.now[literal]
        return self.aig.both(self._ticks(watch.clock), value)

    def goal(self, watch: Watch, literal: int) -> int:
        """The literal is 1 where the watch looks, on a trace that the assumptions allow."""
        allowed = self._allowed_at_edge if self._is_late(watch) else self.allowed
        return self.aig.both(allowed, self.at_tick(watch, literal))

    def lasts(self, cycles: int) -> int:
        """The assumptions have held for so many ticks of each of their clocks, after the reset."""
        aig = self.aig
        has_ticked = {clock: aig.register() for clock in self._assumed_clocks}
        seen = {clock: aig.either(was, self._ticks(clock)) for clock, was in has_ticked.items()}
        advances = aig.all(seen.values())
        for clock, register in has_ticked.items():
            aig.next[register] = aig.both(seen[clock], advances ^ 1)
        done = self.inputs[SETTLING][0] ^ 1
        for _ in range(cycles):
            register = aig.register()
            aig.next[register], done = aig.either(register, aig.both(advances, done)), register
        return aig.both(self.allowed, done)

    def for_ever(self, watch: Watch) -> tuple[int, int]:
        """The machine is back in a state since which the watch was hit at every tick; it is in that loop."""
        aig = self.aig
        relieved = self.at_tick(watch, watch.hit ^ 1)
        own = [] if watch.clock is None else [watch.clock]
        ticks = [self._ticks(each) for each in {*own, *(it for it in self._clocks if it & ~1 in self._ports)}]
        state = sorted(aig.cone([relieved, self.allowed, *ticks]) & aig.next.keys())
        begins = aig.input()
        looping = self._kept(lambda was: aig.both(aig.either(was, begins), relieved ^ 1))
        same = []
        for register in state:
            copy = aig.register()
            aig.next[copy] = aig.choose(looping, copy, register)
            same.append(aig.differ(copy, register) ^ 1)
        for tick in ticks:
            seen = aig.register()
            aig.next[seen] = aig.either(aig.both(looping, seen), tick)
            same.append(seen)
        return aig.all([looping, self.allowed, *same]), looping

    def unmodelled(self) -> set[int]:
        """The nodes that no property needs, and that this model of time gets wrong."""
        if not self.by_cycles:
            return self.circuit.after({it.output for it in self.circuit.registers} & self._unsettled)
        sources = self.circuit.sources()
        clocks = {clock & ~1 for clock in self._clocks}
        odd = {
            it.output
            for it in self.circuit.registers
            if it.is_latch or it.clock not in (*self._clocks, FALSE)
        }
        odd |= {it.output for it in self.circuit.registers if it.data & ~1 in clocks} | self._unsettled
        odd |= {gate for gate in self.circuit.logic.gates.values() if clocks.intersection(sources[gate])}
        return self.circuit.after(odd) | clocks

    def _is_plain(self, registers: Sequence[Register], read: Iterable[int]) -> bool:
        nodes = {clock & ~1 for clock in self._clocks}
        if len(nodes) < len(self._clocks) or not nodes <= self._ports.keys():
            return False
        if any(each.is_latch for each in registers) or (self._step in nodes and len(nodes) > 1):
            return False
        pins = (pin for each in registers for pin in (each.data, each.set, each.clear))
        return nodes.isdisjoint(self.circuit.support([*read, *pins]))

    def _is_late(self, watch: Watch) -> bool:
        """It is judged one step after it sampled."""
        return not self.by_cycles and watch.clock not in (None, self._step)

    def _kept(self, following: Callable[[int], int]) -> int:
        register = self.aig.register()
        self.aig.next[register] = following(register)
        return register

    def _earlier(self, literal: int) -> int:
        """0 in the first step."""
        return self._kept(lambda _: literal)

    def _ticks(self, clock: int) -> int:
        if self.by_cycles:
            return self.now[clock & ~1]
        if clock == self._step:
            return TRUE
        return self.aig.both(self.now[clock], self._earlier(self.now[clock] ^ 1))

    def _inputs(self, as_observer: bool) -> Values:
        aig, circuit = self.aig, self.circuit
        inputs = {name: [aig.input() for _ in bits] for name, bits in circuit.inputs.items()}
        inputs[FIRST] = [self._started ^ 1]
        if as_observer:
            return inputs
        for name in filter(lambda name: name.startswith(CONSTANT), inputs):
            for position, offered in enumerate(inputs[name]):
                register = aig.register()
                inputs[name][position] = aig.next[register] = aig.choose(self._started, register, offered)
        steps = self.held.cycles if self.by_cycles else 2 * self.held.cycles + bool(self.held.cycles)
        has_passed = TRUE
        for _ in range(steps):
            has_passed = self._earlier(has_passed)
        settling = has_passed ^ 1
        inputs[SETTLING] = [settling]
        for name, level in self.held.levels.items():
            inputs[name] = [aig.choose(settling, level, inputs[name][0])]
        phase = TRUE if self.by_cycles else self._kept(lambda was: aig.both(settling, was ^ 1))
        for name, position in sorted(self.clock_ports()):
            is_free = len(self.edges) != 1
            inputs[name][position] = aig.choose(settling, phase, inputs[name][position]) if is_free else TRUE
        return inputs

    def clock_ports(self) -> set[InputBit]:
        """Of a gate's inputs, only the one that is named as a clock."""
        direct = {clock & ~1 for clock in self._clocks}
        behind = self.circuit.support(self._clocks) & self._ports.keys()
        return {
            self._ports[node]
            for node in behind
            if node in direct or names.mentions_clock(self._ports[node][0])
        }

    def _first_state(self, assumptions: Sequence[Watch], before: Reset) -> list[int]:
        """Before the first tick `$past` sees registers as they power up, the reset, and other inputs at 0.

        In an assumption it sees anything: `assume ($stable(mode))` must not tie `mode` to 0.
        """
        circuit = self.circuit
        state = [self.power_up[it.output] if it.initial is None else it.initial for it in circuit.registers]
        past = {it.output: it for it in circuit.registers if it.initial is None and is_past(it)}
        if not past:
            return state
        free = circuit.behind(each.hit for each in assumptions)
        inputs = {
            name: bits if name.startswith(CONSTANT) else [before.levels.get(name, FALSE)] * len(bits)
            for name, bits in self.inputs.items()
        }
        earlier = circuit.copy(self.aig, inputs, state)
        for number, register in enumerate(circuit.registers):
            if register.output in past and register.output not in free:
                oldest = register
                while oldest.data in past and oldest.data not in free and past[oldest.data] is not register:
                    oldest = past[oldest.data]
                state[number] = earlier[oldest.data]
        return state

    def _stored(self, first: Sequence[int]) -> tuple[list[int], Callable[[Iterable[int]], None]]:
        """Registers that begin at these values, and the function that loads them."""
        aig = self.aig
        cells = [(aig.register(), value if value <= TRUE else 0) for value in first]

        def load(values: Iterable[int]) -> None:
            for (register, inverted), value in zip(cells, values, strict=True):
                aig.next[register] = value ^ inverted

        pairs = zip(cells, first, strict=True)
        return [
            it ^ value if value <= TRUE else aig.choose(self._started, it, value) for (it, _), value in pairs
        ], load

    def _settled(self, state: list[int], react: Callable[[int, Mapping[int, int]], int]) -> dict[int, int]:
        """Let resets and edges ripple through the registers. Equal gates are shared, so an end shows."""
        registers = self.circuit.registers
        for _ in range(_LONGEST_RIPPLE):
            new = self.circuit.copy(self.aig, self.inputs, state)
            before, state = state, [react(number, new) for number in range(len(registers))]
            self._unsettled = {it.output for it, a, b in zip(registers, before, state, strict=True) if a != b}
            if self._unsettled.isdisjoint(self.relevant):
                return new
        name = next(it.name for it in registers if it.output in self._unsettled & self.relevant)
        raise UnprovableError(
            f"`{name}` takes part in a loop through a clock, a latch or an asynchronous reset"
        )

    def _cycle(self, first: Sequence[int]) -> dict[int, int]:
        aig, registers = self.aig, self.circuit.registers
        stored, load = self._stored(first)
        new = self._settled(stored, lambda n, new: forced(aig, registers[n], new, stored[n]))
        loaded = (aig.choose(new[it.clock & ~1], new[it.data], new[it.output]) for it in registers)
        load(forced(aig, each, new, value) for each, value in zip(registers, loaded, strict=True))
        return new

    def _sample(self, first: Sequence[int]) -> dict[int, int]:
        aig, registers = self.aig, self.circuit.registers
        (kept, keep), (offered, offer) = self._stored(first), self._stored(first)
        clocks = list(dict.fromkeys(each.clock for each in registers))
        levels, remember = self._stored([TRUE] * len(clocks))
        was = dict(zip(clocks, levels, strict=True))

        def react(number: int, new: Mapping[int, int]) -> int:
            each = registers[number]
            if each.is_latch:
                return forced(aig, each, new, aig.choose(new[each.clock], new[each.data], kept[number]))
            rose = TRUE if each.clock == self._step else aig.both(new[each.clock], was[each.clock] ^ 1)
            return forced(aig, each, new, aig.choose(rose, offered[number], kept[number]))

        new = self._settled(kept, react)
        keep(new[each.output] for each in registers)
        offer(forced(aig, each, new, new[each.data]) for each in registers)
        remember(new[clock] for clock in clocks)
        return new
