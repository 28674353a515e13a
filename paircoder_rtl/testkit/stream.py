"""Ready/valid handshakes."""

import random
from collections.abc import Iterable, Sequence

import cocotb

from paircoder_rtl.testkit.bench import Bench


class Stream:
    """Three ports of a handshake. A word moves at each rising edge that finds `valid` and `ready` high.

    Waiting more than `patience` cycles for the design is a failure.
    """

    def __init__(self, bench: Bench, valid: str, ready: str, data: str, *, patience: int = 1000) -> None:
        self._bench = bench
        self._valid, self._ready, self._data = valid, ready, data
        self._patience = patience

    async def send(self, words: Iterable[int], *, idle: float = 0.0) -> None:
        """Offer each word until it is taken. `idle` is the chance of an empty cycle before a word."""
        bench = self._bench
        for word in words:
            while random.random() < idle:
                await bench.tick(**{self._valid: 0})
            for waited in range(self._patience + 1):
                bench._apply({self._valid: 1, self._data: word})
                await bench._reach_edge()
                taken = self._is_high(self._ready, waited)
                await bench.tick()
                if taken:
                    break
        await bench.drive(**{self._valid: 0})

    async def receive(self, count: int, *, stall: float = 0.0) -> list[int]:
        """Take `count` words. `stall` is the chance that `ready` is low in a cycle."""
        words = [await self._take(None, stall) for _ in range(count)]
        await self._bench.drive(**{self._ready: 0})
        return words

    async def expect(self, words: Iterable[int], *, stall: float = 0.0) -> None:
        """Take words and compare each as it is offered."""
        for word in words:
            await self._take(word, stall)
        await self._bench.drive(**{self._ready: 0})

    async def _take(self, expected: int | None, stall: float) -> int:
        bench = self._bench
        offered: int | None = None
        waited = 0
        while True:
            ready = int(random.random() >= stall)
            bench._apply({self._ready: ready})
            await bench._reach_edge()
            if offered is not None:
                # A word that was offered must stay until it is taken.
                bench.expect(**{self._valid: 1, self._data: offered})
            elif self._is_high(self._valid, waited):
                bench.expect(**{self._data: expected})
                offered = bench.read(self._data)
            await bench.tick()
            if offered is not None and ready:
                return offered
            waited += 1

    def _is_high(self, port: str, waited: int) -> bool:
        high = self._bench.read(port) == 1
        if not high and waited >= self._patience:
            raise self._bench._mismatch(port, "1", "0", f" within {self._patience} cycles")
        return high


async def transfer(
    source: Stream,
    sink: Stream,
    words: Sequence[int],
    expected: Sequence[int] | None = None,
    *,
    idle: float = 0.3,
    stall: float = 0.3,
) -> None:
    """Send `words` and check that `expected` (by default the same) come out, with random pauses."""
    sending = cocotb.start_soon(source.send(words, idle=idle))
    await sink.expect(words if expected is None else expected, stall=stall)
    await sending
