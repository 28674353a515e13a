"""One clock domain of the design under test."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from cocotb.clock import Clock
from cocotb.simtime import convert, get_sim_time
from cocotb.triggers import Timer

from paircoder_rtl.testkit.mismatch import Expected, Mismatch, matches, pattern_of, shown

_RESET_CYCLES = 2
_CYCLES_KEPT = 24
_CYCLES_PAST_MISMATCH = 8


class Bench:
    """Starts the clock, and keeps every write and read away from its edges.

    The clock starts low. `tick` returns just after the falling edge, where the next inputs are applied.
    Ports are named by keyword; write `**{"in": 1}` for a name that Python reserves.
    """

    def __init__(self, dut: Any, clock: str | None = None, period_ns: float = 10) -> None:
        self._dut = dut
        self._clock = clock
        self._half = max(int(convert(period_ns / 2, "ns", to="step", round_mode="round")), 5)
        self._period = 2 * self._half
        self._first_edge = get_sim_time() + self._half
        if clock is not None:
            # The clock toggles in C, so waiting for a million cycles is one timer and no Python.
            Clock(self._port(clock), self._period, "step", impl="gpi").start(start_high=False)

    @property
    def cycle(self) -> int:
        """The rising edges so far."""
        return (get_sim_time() - self._first_edge) // self._period + 1

    async def reset(self, port: str, active: int, /, **inputs: int | str) -> None:
        """Apply `inputs`, hold `port` at its `active` level for two cycles, then release it."""
        await self.tick(_RESET_CYCLES, **{**inputs, port: active})
        await self.drive(**{port: 1 - active})

    async def drive(self, /, **inputs: int | str) -> None:
        """Apply inputs and let logic settle, with no clock edge."""
        self._apply(inputs)
        if self._clock is None:
            await Timer(self._period, "step")
            return
        room = self._until_edge()
        if room < 2:
            raise RuntimeError("too many drive() calls within one clock cycle: call tick() between them")
        await Timer(max(room // 4, 1), "step")

    async def tick(self, cycles: int = 1, /, **inputs: int | str) -> None:
        """Apply inputs, pass `cycles` rising edges and let logic settle. Inputs keep their values."""
        if self._clock is None:
            raise ValueError('there is no clock to tick: name it, as in Bench(dut, "clk"), or call drive()')
        if cycles < 0:
            raise ValueError(f"cannot wait for {cycles} cycles")
        if cycles == 0:
            await self.drive(**inputs)
            return
        self._apply(inputs)
        last_edge = self._until_edge() + (cycles - 1) * self._period
        await Timer(last_edge + self._half + self._half // 5, "step")

    def read(self, port: str, /, *, signed: bool = False) -> int:
        """The port's value. An X or Z in it is a failure."""
        bits = self._bits(port)
        if bits.strip("01"):
            raise self._unusable(port, bits, "a known value")
        return int(bits, 2) - (1 << len(bits) if signed and bits[0] == "1" else 0)

    def expect(self, /, **outputs: Expected) -> None:
        """Compare ports now. None is any value, and so is each `-` in a pattern such as `"10--"`."""
        for port, expected in outputs.items():
            if expected is not None:
                pattern, bits = self._compare(port, expected)
                if not matches(pattern, bits):
                    raise self._mismatch(port, pattern, bits)

    async def until(self, within: int, /, **outputs: Expected) -> int:
        """Tick until the ports have these values, for at most `within` cycles. Returns the cycles it took."""
        for waited in range(within + 1):
            if waited:
                await self.tick()
            compared = {port: self._compare(port, expected) for port, expected in outputs.items()}
            wrong = [port for port, pair in compared.items() if not matches(*pair)]
            if not wrong:
                return waited
        raise self._mismatch(wrong[0], *compared[wrong[0]], f" within {within} cycles")

    async def follow(
        self, model: Callable[..., Mapping[str, Expected]], stimulus: Iterable[Mapping[str, int]]
    ) -> None:
        """The scoreboard: one cycle for each set of inputs, after which the outputs are `model(**inputs)`.

        It runs a few cycles past the first mismatch, which is what tells a late output from a wrong one.
        """
        history: dict[str, deque[tuple[int, str, str]]] = {}
        failure: Mismatch | None = None
        cycles_left = _CYCLES_PAST_MISMATCH
        try:
            for inputs in stimulus:
                await (self.tick(**inputs) if self._clock else self.drive(**inputs))
                now = get_sim_time()
                for port, expected in model(**inputs).items():
                    if expected is None:
                        continue
                    pattern, bits = self._compare(port, expected)
                    history.setdefault(port, deque(maxlen=_CYCLES_KEPT)).append((now, pattern, bits))
                    if failure is None and not matches(pattern, bits):
                        failure = self._mismatch(port, pattern, bits)
                if failure is not None and (cycles_left := cycles_left - 1) < 0:
                    break
        finally:
            if failure is not None:
                failure.evidence["samples"] = [list(row) for row in history[failure.evidence["signal"]]]
                raise failure
        if not history:
            raise ValueError(
                "follow() compared nothing: the stimulus is empty or the model expects no output"
            )

    async def _reach_edge(self) -> None:
        """Wait until just before the next rising edge, when every task has applied its inputs."""
        await Timer(max(self._until_edge() - 1, 1), "step")

    def _until_edge(self) -> int:
        return self._period - (get_sim_time() - self._first_edge) % self._period

    def _port(self, name: str) -> Any:
        try:
            return self._dut[name]
        except KeyError:
            raise AttributeError(f"the design has no port named {name!r}", name=name, obj=self._dut) from None

    def _apply(self, inputs: Mapping[str, int | str]) -> None:
        for name, value in inputs.items():
            if name == self._clock:
                raise ValueError(f"{name} is the clock, which Bench drives: call tick() instead")
            self._port(name).value = value

    def _bits(self, port: str) -> str:
        handle = self._port(port)
        value = handle.value
        return pattern_of(value, len(handle)) if isinstance(value, int) else str(value).lower()

    def _compare(self, port: str, expected: Expected) -> tuple[str, str]:
        bits = self._bits(port)
        return pattern_of(expected, len(bits)), bits

    def _mismatch(self, port: str, pattern: str, bits: str, remark: str = "") -> Mismatch:
        if len(pattern) > len(bits):
            remark += f", which needs {len(pattern)} bits where the port has {len(bits)}"
        message = f"{port} is {shown(bits)}, expected {shown(pattern)}{remark}"
        return self._failure(message, port, actual=bits, expected=pattern)

    def _unusable(self, port: str, bits: str, wanted: str) -> Mismatch:
        """The test cannot go on. It compared nothing, so this says nothing of the test's strength."""
        return self._failure(f"{port} is {shown(bits)}, expected {wanted}", port, actual=bits, unchecked=True)

    def _failure(self, message: str, port: str, **values: object) -> Mismatch:
        when = f" (cycle {self.cycle})" if self._clock else ""
        return Mismatch(message + when, signal=port, time=get_sim_time(), clock=self._clock, **values)
